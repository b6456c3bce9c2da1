//! Finds things by name in a module's embedded IR.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use crate::name::{split_name, unescape_name};

/// The text, which is indexed when it is first asked for something.
pub(crate) struct EmbeddedIr {
    text: Arc<str>,
    index: OnceLock<Index>,
}

#[derive(Default)]
struct Index {
    /// From `define` to the closing brace, or the line of a `declare`.
    functions: FxHashMap<String, Range<usize>>,
    /// What follows the `=` of each global, type and metadata node, by its name with the sigil.
    others: FxHashMap<String, Range<usize>>,
    /// The lines of the attribute groups, and the heads of the functions that have quoted attributes.
    attributes: String,
}

impl fmt::Debug for EmbeddedIr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} bytes of IR", self.text.len())
    }
}

impl EmbeddedIr {
    pub(crate) fn new(text: Arc<str>) -> Self {
        Self { text, index: OnceLock::new() }
    }

    pub(super) fn function(&self, name: &str) -> Option<&str> {
        Some(&self.text[self.index().functions.get(name)?.clone()])
    }

    /// What `@name`, `%name` or `!name` is defined as.
    pub(super) fn definition(&self, name: &str) -> Option<&str> {
        Some(self.text[self.index().others.get(name)?.clone()].trim())
    }

    pub(crate) fn attributes(&self) -> &str {
        &self.index().attributes
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let (mut index, mut open, mut end) = (Index::default(), None, 0);
            for line in self.text.split_inclusive('\n') {
                let (start, words) = (end, without_comment(line).trim());
                end += line.len();
                if words.starts_with("attributes ")
                    || words.starts_with("define ") && words.contains("\"=")
                {
                    index.attributes += line;
                }
                if let Some((_, rest)) =
                    words.strip_prefix("define ").and_then(|own| own.split_once('@'))
                {
                    open = Some((unescape_name(split_name(rest).0), start));
                } else if let Some((_, rest)) =
                    words.strip_prefix("declare ").and_then(|own| own.split_once('@'))
                {
                    index.functions.insert(unescape_name(split_name(rest).0), start..end);
                } else if let Some((name, _)) = words.split_once(" = ").filter(|_| open.is_none()) {
                    let first = start + line.len() - line.trim_start().len();
                    index.others.insert(name.into(), first + name.len() + 3..first + words.len());
                }
                if let Some((name, start)) = open.take_if(|_| words.ends_with('}')) {
                    index.functions.insert(name, start..end);
                }
            }
            index
        })
    }
}

pub(super) fn without_comment(line: &str) -> &str {
    let mut is_quoted = false;
    let starts_comment = |c: char| {
        is_quoted ^= c == '"';
        c == ';' && !is_quoted
    };
    line.find(starts_comment).map_or(line, |end| &line[..end])
}

/// The parts of `list` between commas that stand outside all brackets and quotes. It ends at a
/// bracket that closes nothing.
pub(super) fn items(list: &str) -> Vec<&str> {
    let (mut all, mut start, mut depth, mut is_quoted) = (Vec::new(), 0, 0u32, false);
    let mut end = list.len();
    for (at, byte) in list.bytes().enumerate() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' if depth == 0 => {
                end = at;
                break;
            }
            b')' | b']' | b'}' | b'>' => depth -= 1,
            b',' if depth == 0 => {
                all.push(list[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    all.extend(Some(list[start..end].trim()).filter(|last| !last.is_empty()));
    all
}

/// Each local name in `text`, with its `%`.
pub(super) fn local_names(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices('%')
        .map(|(at, _)| &text[at..text.len() - split_name(&text[at + 1..]).1.len()])
}
