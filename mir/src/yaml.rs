//! The YAML around a function's body, as a tree.

use std::fmt::{self, Display, Formatter, Write};

use rustc_hash::FxHashMap;
use saphyr_parser::{Event, Marker, Parser, ScalarStyle};

use crate::parse::limits::{MOST_NESTING, past_limit};
use crate::{Attribute, Function, ParseError, Position};

/// How many nodes aliases may copy. Each can double the tree.
const MOST_COPIED: usize = 100_000;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) value: Value,
    pub(crate) position: Position,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Scalar(String),
    List(Vec<Node>),
    /// Keys, which are scalars, and their values.
    Map(Vec<(Node, Node)>),
}

/// One YAML document.
pub(crate) struct Document {
    /// `None` if it holds nothing but comments.
    pub(crate) root: Option<Node>,
    pub(crate) has_aliases: bool,
}

/// A list or a map whose end has yet to come.
struct Open {
    is_map: bool,
    anchor: usize,
    position: Position,
    children: Vec<Node>,
}

pub(crate) fn read(text: &str) -> Result<Document, ParseError> {
    let position = |at: &Marker| Position { line: at.line() as u32, column: at.col() as u32 + 1 };
    let (mut open, mut anchored) = (Vec::<Open>::new(), FxHashMap::<usize, Node>::default());
    let (mut root, mut copied) = (None, 0);
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| {
            let message = match error.info() {
                "recursion limit exceeded" => past_limit(MOST_NESTING, "nested brackets"),
                problem => format!("this is not the YAML of a machine function: {problem}"),
            };
            ParseError { position: position(error.marker()), message }
        })?;
        let position = position(&span.start);
        let refuse = |message: String| Err(ParseError { position, message });
        let (anchor, node) = match event {
            Event::Scalar(text, style, anchor, _) => {
                let is_absent = style == ScalarStyle::Plain && span.is_empty();
                let text = if is_absent { String::new() } else { text.into() };
                (anchor, Node { value: Value::Scalar(text), position })
            }
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                if open.len() == MOST_NESTING {
                    return refuse(past_limit(MOST_NESTING, "nested brackets"));
                }
                let is_map = matches!(event, Event::MappingStart(..));
                open.push(Open { is_map, anchor, position, children: Vec::new() });
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let whole = open.pop().expect("the parser ends only what it has started");
                (whole.anchor, whole.close())
            }
            Event::Alias(anchor) => match anchored.get(&anchor).map(|node| (node, node.extent())) {
                Some((node, (nodes, depth))) => {
                    copied += nodes;
                    if copied > MOST_COPIED || open.len() + depth > MOST_NESTING {
                        return refuse(past_limit(MOST_COPIED, "values copied by aliases"));
                    }
                    (0, node.clone())
                }
                None => return refuse("this alias stands inside its own anchor".into()),
            },
            _ => continue,
        };
        if anchor != 0 {
            anchored.insert(anchor, node.clone());
        }
        match open.last_mut() {
            Some(parent) => parent.children.push(node),
            None => root = Some(node),
        }
    }
    Ok(Document { root, has_aliases: copied > 0 })
}

impl Open {
    fn close(self) -> Node {
        let mut children = self.children.into_iter();
        let value = match self.is_map {
            true => {
                Value::Map(std::iter::from_fn(|| children.next().zip(children.next())).collect())
            }
            false => Value::List(children.collect()),
        };
        Node { value, position: self.position }
    }
}

impl Node {
    pub(crate) fn new(value: Value) -> Self {
        Self { value, position: Position { line: 1, column: 1 } }
    }

    pub(crate) fn scalar(text: impl Into<String>) -> Self {
        Self::new(Value::Scalar(text.into()))
    }

    /// How many nodes it has, and how deep they lie.
    fn extent(&self) -> (usize, usize) {
        let pairs = self.entries().iter().flat_map(|(key, value)| [key, value]);
        let children = self.items().iter().chain(pairs).map(Self::extent);
        children.fold((1, 1), |(nodes, depth), child| (nodes + child.0, depth.max(child.1 + 1)))
    }

    pub(crate) fn text(&self) -> Option<&str> {
        if let Value::Scalar(text) = &self.value { Some(text) } else { None }
    }

    /// None, unless it is a list.
    pub(crate) fn items(&self) -> &[Self] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    /// None, unless it is a map.
    pub(crate) fn entries(&self) -> &[(Self, Self)] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Self> {
        self.entries().iter().find(|(own, _)| own.text() == Some(key)).map(|(_, value)| value)
    }

    pub(crate) fn expected(&self, what: &str) -> ParseError {
        let found: String = self.to_string().chars().take(40).collect();
        ParseError { position: self.position, message: format!("expected {what}, found `{found}`") }
    }

    /// In each spelling that LLVM reads.
    pub(crate) fn boolean(&self) -> Result<bool, ParseError> {
        match self.text().map(str::to_ascii_lowercase).as_deref() {
            Some("true" | "yes" | "y" | "on") => Ok(true),
            Some("false" | "no" | "n" | "off") => Ok(false),
            _ => Err(self.expected("`true` or `false`")),
        }
    }

    /// In any base that LLVM reads.
    pub(crate) fn number<T: TryFrom<i128>>(&self) -> Result<T, ParseError> {
        let read = |text: &str| {
            let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
            let (radix, digits) = match digits.as_bytes() {
                [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
                [b'0', b'o', ..] => (8, &digits[2..]),
                [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
                [b'0', _, ..] => (8, digits),
                _ => (10, digits),
            };
            T::try_from(sign * i128::from(u64::from_str_radix(digits, radix).ok()?)).ok()
        };
        self.text().and_then(read).ok_or_else(|| self.expected("a number"))
    }

    /// The value of `key`, if it is given, as `read` takes it.
    pub(crate) fn field<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Self) -> Result<T, ParseError>,
    ) -> Result<Option<T>, ParseError> {
        self.get(key).map(read).transpose()
    }

    /// Lets `keep` change or drop each entry of each map, outermost first.
    pub(crate) fn retain_entries(&mut self, keep: &mut impl FnMut(&mut String, &mut Self) -> bool) {
        match &mut self.value {
            Value::Scalar(_) => {}
            Value::List(items) => items.iter_mut().for_each(|item| item.retain_entries(keep)),
            Value::Map(entries) => entries.retain_mut(|(key, value)| {
                let is_kept = match &mut key.value {
                    Value::Scalar(key) => keep(key, value),
                    _ => true,
                };
                value.retain_entries(keep);
                is_kept
            }),
        }
    }
}

/// On one line, in flow style.
impl Display for Node {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let separator = |place: usize| if place == 0 { " " } else { ", " };
        match &self.value {
            Value::Scalar(text) => quoted(text).fmt(f),
            Value::List(items) => {
                f.write_char('[')?;
                let mut items = items.iter().enumerate();
                items.try_for_each(|(place, item)| write!(f, "{}{item}", separator(place)))?;
                f.write_str(" ]")
            }
            Value::Map(entries) => {
                f.write_char('{')?;
                for (place, (key, value)) in entries.iter().enumerate() {
                    write!(f, "{}{key}: {value}", separator(place))?;
                }
                f.write_str(" }")
            }
        }
    }
}

/// `text` as a scalar, with quotes and escapes where it needs them.
pub(crate) fn quoted(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
        let needs_escape = |c: char| c.is_control() || "\u{a0}\u{2028}\u{2029}\u{feff}".contains(c);
        if text.chars().all(is_plain) && text.contains(|c| c != '-') {
            f.write_str(text)
        } else if !text.contains(needs_escape) {
            write!(f, "'{}'", text.replace('\'', "''"))
        } else {
            f.write_char('"')?;
            text.chars().try_for_each(|c| match c {
                '"' | '\\' => write!(f, "\\{c}"),
                _ if needs_escape(c) => write!(f, "\\u{:04x}", u32::from(c)),
                _ => f.write_char(c),
            })?;
            f.write_char('"')
        }
    })
}

impl Attribute {
    pub(crate) fn of(key: &str, value: &Node) -> Self {
        Self { key: key.into(), value: format!(" {value}") }
    }

    /// `None` if its text is not YAML. That of a function that was read always is.
    pub(crate) fn tree(&self) -> Option<Node> {
        let root = read(&format!("key:{}", self.value)).ok()?.root?;
        let Value::Map(mut entries) = root.value else { return None };
        Some(entries.pop()?.1)
    }

    /// Lets `keep` change or drop the entries nested in it. Its text stays as it was written, unless
    /// one does change.
    pub(crate) fn retain_entries(&mut self, mut keep: impl FnMut(&mut String, &mut Node) -> bool) {
        let Some(mut tree) = self.tree() else { return };
        let before = tree.to_string();
        tree.retain_entries(&mut keep);
        if tree.to_string() != before {
            *self = Self::of(&self.key, &tree);
        }
    }
}

impl Function {
    /// The value of the top-level `key`.
    pub(crate) fn tree(&self, key: &str) -> Option<Node> {
        self.attributes.iter().find(|own| own.key == key)?.tree()
    }

    /// The value of a top-level key such as `isSSA`, if the function gives one.
    pub fn property(&self, key: &str) -> Option<bool> {
        self.attribute(key)?.parse().ok().or_else(|| self.tree(key)?.boolean().ok())
    }
}
