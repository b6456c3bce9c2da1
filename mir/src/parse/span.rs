//! Pieces of a line that remember where they are.

use super::{ParseError, Result};
use crate::Position;

#[derive(Clone, Copy)]
pub(crate) struct Span<'t> {
    pub(crate) text: &'t str,
    line: u32,
    /// The bytes before it on its line.
    offset: usize,
}

impl<'t> Span<'t> {
    /// A text that is in no file.
    pub(crate) fn of(text: &'t str) -> Self {
        Self { text, line: 1, offset: 0 }
    }

    pub(crate) fn lines_from(text: &'t str, first: u32) -> impl Iterator<Item = Self> {
        let numbered = text.lines().zip(first..);
        numbered.map(|(text, line)| Self { text: text.trim_end(), line, offset: 0 })
    }

    /// Another text that starts in the same place.
    pub(crate) fn with_text(self, text: &str) -> Span<'_> {
        Span { text, line: self.line, offset: self.offset }
    }

    pub(crate) fn position(self) -> Position {
        Position { line: self.line, column: self.offset as u32 + 1 }
    }

    pub(crate) fn error(self, message: impl Into<String>) -> ParseError {
        ParseError { position: self.position(), message: message.into() }
    }

    /// An error that says what should have stood here.
    pub(crate) fn expected(self, what: &str) -> ParseError {
        let found: String = self.text.chars().take(40).flat_map(char::escape_debug).collect();
        match found.as_str() {
            "" => self.error(format!("expected {what}")),
            _ => self.error(format!("expected {what}, found `{found}`")),
        }
    }

    pub(crate) fn is_empty(self) -> bool {
        self.text.is_empty()
    }

    pub(crate) fn from(self, start: usize) -> Self {
        Self { text: &self.text[start..], offset: self.offset + start, ..self }
    }

    pub(crate) fn until(self, end: usize) -> Self {
        Self { text: &self.text[..end], ..self }
    }

    pub(crate) fn trim(self) -> Self {
        let start = self.from(self.text.len() - self.text.trim_start().len());
        start.until(start.text.trim_end().len())
    }

    pub(crate) fn strip(self, prefix: &str) -> Option<Self> {
        self.text.starts_with(prefix).then(|| self.from(prefix.len()))
    }

    /// The longest prefix whose bytes all pass `test`, and the rest. `test` must treat all bytes
    /// beyond ASCII alike, so that no character is cut.
    pub(crate) fn take_while(self, test: impl Fn(u8) -> bool) -> (Self, Self) {
        let end = self.text.bytes().take_while(|byte| test(*byte)).count();
        (self.until(end), self.from(end))
    }

    /// The first word and what follows it.
    pub(crate) fn word(self) -> (Self, Self) {
        let (word, rest) = self.take_while(|byte| !byte.is_ascii_whitespace());
        (word, rest.trim())
    }

    /// The offset of the first of `bytes` that stands outside brackets, quotes and `/* */`.
    pub(crate) fn find_outside_brackets(self, bytes: &[u8]) -> Result<Option<usize>> {
        let text = self.text.as_bytes();
        let (mut depth, mut opened, mut at) = (0usize, 0, 0);
        while let Some(&byte) = text.get(at) {
            let closer = match byte {
                _ if depth == 0 && bytes.contains(&byte) => return Ok(Some(at)),
                b'"' => "\"",
                b'`' => "`",
                b'/' if text.get(at + 1) == Some(&b'*') => "*/",
                b'(' | b'<' => {
                    opened = if depth == 0 { at } else { opened };
                    depth += 1;
                    ""
                }
                b')' | b'>' => {
                    let stray = || self.from(at).error("this bracket closes nothing");
                    depth = depth.checked_sub(1).ok_or_else(stray)?;
                    ""
                }
                _ => "",
            };
            at += 1;
            if !closer.is_empty() {
                let open =
                    || self.from(at - 1).error(format!("no closing `{closer}` on this line"));
                at += self.text[at..].find(closer).ok_or_else(open)? + closer.len();
            }
        }
        match depth {
            0 => Ok(None),
            _ => Err(self.from(opened).error("this bracket is never closed")),
        }
    }

    /// The offset of the `::` before the memory operands, or the length if there are none.
    pub(crate) fn memory_operands_start(self) -> Result<usize> {
        let mut start = 0;
        while let Some(colon) = self.from(start).find_outside_brackets(b":")? {
            if self.text[start + colon..].starts_with("::") {
                return Ok(start + colon);
            }
            start += colon + 1;
        }
        Ok(self.text.len())
    }

    /// The first item of a comma-separated list, and the rest if a comma follows it.
    pub(crate) fn first_item(self) -> Result<(Self, Option<Self>)> {
        Ok(match self.find_outside_brackets(b",")? {
            Some(comma) => (self.until(comma).trim(), Some(self.from(comma + 1).trim())),
            None => (self.trim(), None),
        })
    }

    /// The items of a comma-separated list.
    pub(crate) fn items(self) -> Result<Vec<Self>> {
        let mut items = Vec::new();
        let mut rest = Some(self.trim()).filter(|list| !list.is_empty());
        while let Some(list) = rest {
            let (item, after) = list.first_item()?;
            items.push(item);
            rest = after;
        }
        Ok(items)
    }

    pub(crate) fn number<T: std::str::FromStr>(self, what: &str) -> Result<T> {
        self.text.parse().map_err(|_| self.expected(what))
    }
}
