//! Cuts a file into its embedded IR and its functions, and reads the YAML of each function.
//!
//! Each function is a YAML document of its own, so that a mistake in one costs no other its
//! verdict. The lines under `body: |` go straight to the reader of blocks, with their positions.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::names::Names;
use super::registers::RegisterList;
use super::span::Span;
use super::{ParseError, Result, Unreadable, body};
use crate::pools::Constant;
use crate::yaml::{self, Node, Value};
use crate::{Attribute, Frame, Function, JumpTable, Module, Position};

/// Looks at the lines of a function before they are read.
type Gate = fn(&[Span]) -> Result<()>;

/// A text with so many is hardly MIR, and the rest of it is left unread.
const MOST_UNREADABLE: usize = 10_000;

/// The lines of one function, without blank ones and YAML's comments.
#[derive(Default)]
struct Lines<'t> {
    yaml: Vec<Span<'t>>,
    /// `None` unless the body is a literal block.
    body: Option<Vec<Span<'t>>>,
}

/// `text` starts on line `first_line`. The functions lack their declarations.
pub(super) fn read(text: &str, first_line: u32, gate: Gate) -> (Module, Vec<Unreadable>) {
    let (mut module, mut unreadable) = (Module::default(), Vec::new());
    let mut seen = FxHashSet::default();
    let mut lines =
        Span::lines_from(text.strip_prefix('\u{feff}').unwrap_or(text), first_line).peekable();
    while let Some(next) = lines.peek() {
        if unreadable.len() == MOST_UNREADABLE {
            let error = next.error("too many functions can't be read; the rest are left out");
            unreadable.push(Unreadable { name: String::new(), error });
            break;
        }
        let marker = lines.next_if(is_marker).map(|marker| marker.from(3).trim());
        if marker.is_some_and(|rest| rest.text.starts_with('|')) {
            let mut ir = String::new();
            while let Some(line) = lines.next_if(|line| !is_marker(line)) {
                ir.extend([line.text, "\n"].into_iter().filter(|_| !line.text.starts_with('#')));
            }
            module.embedded_ir = Some(ir.into());
            continue;
        }
        let own = Lines::take(marker.filter(|rest| rest.text.starts_with('{')), &mut lines);
        let Some(first) = own.yaml.first() else { continue };
        let outcome = own.function(gate).and_then(|function| {
            match function.name.is_empty() || seen.insert(function.name.clone()) {
                true => Ok(function),
                false => Err(first.error(format!("function `{}` is defined twice", function.name))),
            }
        });
        match outcome {
            Ok(function) => module.functions.push(function),
            Err(error) => unreadable.push(Unreadable { name: own.name(), error }),
        }
    }
    (module, unreadable)
}

fn is_marker(line: &Span) -> bool {
    line.text.starts_with("---") || line.text.starts_with("...")
}

/// What follows the colon, if `line` starts with the top-level `key`.
fn after_key<'t>(line: &Span<'t>, key: &str) -> Option<Span<'t>> {
    Some(line.strip(key)?.trim().strip(":")?.trim())
}

impl<'t> Lines<'t> {
    /// Takes lines up to the next marker. Functions that are pasted one after another may have
    /// none between them.
    fn take(
        first: Option<Span<'t>>,
        lines: &mut std::iter::Peekable<impl Iterator<Item = Span<'t>>>,
    ) -> Self {
        let mut own = Self { yaml: first.into_iter().collect(), body: None };
        let (mut has_name, mut is_in_body) = (false, false);
        let is_name = |line: &Span| after_key(line, "name").is_some();
        while let Some(line) = lines
            .next_if(|line| !(is_marker(line) || has_name && own.body.is_some() && is_name(line)))
        {
            if line.is_empty() || line.trim().text.starts_with('#') {
                continue;
            }
            is_in_body &= line.text.starts_with([' ', '\t']);
            if let Some(body) = own.body.as_mut().filter(|_| is_in_body) {
                body.push(line);
                continue;
            }
            has_name |= is_name(&line);
            if after_key(&line, "body").is_some_and(|value| value.text.starts_with('|')) {
                (own.body, is_in_body) = (own.body.or(Some(Vec::new())), true);
            }
            if !line.text.starts_with("%YAML") {
                own.yaml.push(line);
            }
        }
        own
    }

    /// The name of a function that can't be read, as far as its own line tells.
    fn name(&self) -> String {
        let line = self.yaml.iter().find(|line| after_key(line, "name").is_some());
        let root = line.and_then(|line| yaml::read(line.text).ok()?.root);
        root.and_then(|root| Some(root.get("name")?.text()?.into())).unwrap_or_default()
    }

    /// The place in the file of a place in the YAML alone.
    fn in_file(&self, at: Position) -> Position {
        let line = self.yaml[(at.line as usize).clamp(1, self.yaml.len()) - 1].position();
        Position { line: line.line, column: line.column + at.column - 1 }
    }

    fn function(&self, gate: Gate) -> Result<Function> {
        gate(&self.yaml)?;
        let (mut names, list) = (Names::default(), RegisterList::among(&self.yaml));
        for [number, class] in &list.entries {
            let reg = names.virtual_register(number.text, class.position());
            names.set_class(reg, class.text, class.position())?;
        }
        let (mut function, quoted_body) = self
            .header(&mut names, list.lines)
            .map_err(|error| ParseError { position: self.in_file(error.position), ..error })?;
        let quoted_lines =
            quoted_body.iter().flat_map(|(text, at)| Span::lines_from(text, at.line));
        let quoted_lines: Vec<_> = quoted_lines.collect();
        let lines = self.body.as_ref().unwrap_or(&quoted_lines);
        gate(lines)?;
        function.blocks = body::read(lines, &mut names)?;
        function.virtuals = names.into_virtuals()?;
        Ok(function)
    }

    /// All but the blocks, and the body with its position if it is a scalar of another style. The list of
    /// registers on the lines `known` has been read already.
    fn header(
        &self,
        names: &mut Names,
        known: Range<usize>,
    ) -> Result<(Function, Option<(String, Position)>)> {
        // LLVM takes a tab after a colon, and YAML doesn't.
        let lines = self.yaml.iter().enumerate();
        let text: String = lines
            .flat_map(|(at, line)| [if known.contains(&at) { "" } else { line.text }, "\n"])
            .collect();
        let document = yaml::read(&text.replace(":\t", ": "))?;
        let root = document.root.unwrap_or_else(|| Node::scalar(""));
        let Value::Map(entries) = &root.value else {
            return Err(root.expected("a key of a machine function, such as `name:`"));
        };
        let error = |at: &Node, message: String| ParseError { position: at.position, message };
        let (mut function, mut keys, mut body) = (Function::new(""), FxHashSet::default(), None);
        function.tracks_liveness = false;
        for (place, (key_node, value)) in entries.iter().enumerate() {
            let key = key_node.text().ok_or_else(|| key_node.expected("a key"))?;
            if !keys.insert(key) {
                return Err(error(key_node, format!("`{key}` is given twice in one function")));
            }
            match key {
                "name" => {
                    function.name = value.text().ok_or_else(|| value.expected("a name"))?.into();
                    function.position = Some(self.in_file(key_node.position));
                }
                "tracksRegLiveness" => function.tracks_liveness = value.boolean()?,
                "body" => {
                    let text = value.text().ok_or_else(|| value.expected("`|` after `body:`"))?;
                    body = Some((text.to_string(), self.in_file(value.position)));
                }
                _ => {
                    let next = entries.get(place + 1).map(|(key, _)| key);
                    let is_known = key == "registers" && !known.is_empty();
                    let is_nested = value.text().is_none() && !document.has_aliases;
                    let written = self.as_written(key_node, next).filter(|_| is_known || is_nested);
                    let as_written = |value| Attribute { key: key.into(), value };
                    function
                        .attributes
                        .push(written.map_or_else(|| Attribute::of(key, value), as_written));
                }
            }
        }
        if function.position.is_none() {
            return Err(error(&root, "this function has no `name:`".into()));
        }
        check_views(&root)?;
        for entry in root.get("registers").map_or(&[][..], Node::items) {
            if let Some((id, class)) = entry.field("id", Node::number)?.zip(entry.get("class")) {
                let name = class.text().ok_or_else(|| class.expected("a register class"))?;
                let reg = names.virtual_register(&u32::to_string(&id), class.position);
                names.set_class(reg, name, class.position)?;
            }
        }
        Ok((function, body))
    }

    /// The text after the colon of `key`, up to the `next` key, if each starts a line.
    fn as_written(&self, key: &Node, next: Option<&Node>) -> Option<String> {
        let line_of =
            |key: &Node| (key.position.column == 1).then(|| key.position.line as usize - 1);
        let end = next.map_or(Some(self.yaml.len()), line_of)?;
        let (first, nested) = self.yaml.get(line_of(key)?..end)?.split_first()?;
        let first = first.strip(key.text()?)?.trim().strip(":")?;
        let lines = nested.iter().flat_map(|line| ["\n", line.text]);
        Some([first.text].into_iter().chain(lines).collect::<String>().replace(":\t", ": "))
    }
}

/// Refuses what the typed views of a function could make nothing of.
fn check_views(root: &Node) -> Result<()> {
    Frame::read(Function::FRAME_KEYS.map(|key| root.get(key)))?;
    root.field("jumpTable", JumpTable::read_all)?;
    root.field("constants", Constant::read_all).map(drop)
}
