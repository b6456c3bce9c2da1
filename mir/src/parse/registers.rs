//! Reads a function's `registers:` just as llc prints them. They are most of its YAML, and a YAML parser
//! takes longer over them than the rest of ours does over the body.

use std::ops::Range;

use super::span::Span;

/// The list, among the lines of a function's YAML.
#[derive(Default)]
pub(super) struct RegisterList<'t> {
    pub(super) lines: Range<usize>,
    /// The number and the class of each.
    pub(super) entries: Vec<[Span<'t>; 2]>,
}

impl<'t> RegisterList<'t> {
    /// It is empty unless every line of it is in the usual form.
    pub(super) fn among(yaml: &[Span<'t>]) -> Self {
        let read = || {
            let start = 1 + yaml.iter().position(|line| line.text == "registers:")?;
            let is_key = |line: &Span| line.text.starts_with(|c: char| c.is_ascii_alphabetic());
            let lines = yaml[start..].iter().take_while(|line| !is_key(line));
            let entries: Vec<_> = lines.copied().map(entry).collect::<Option<_>>()?;
            Some(Self { lines: start..start + entries.len(), entries })
        };
        read().unwrap_or_default()
    }
}

fn entry(line: Span) -> Option<[Span; 2]> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let (number, rest) = line.strip("  - { id: ")?.take_while(|byte| byte.is_ascii_digit());
    let (class, mut rest) = rest.strip(", class: ")?.take_while(is_plain);
    if let Some(hint) = rest.strip(", preferred-register: '") {
        rest = hint.take_while(|byte| is_plain(byte) || b"$%".contains(&byte)).1.strip("'")?;
    }
    // To YAML, a leading zero makes a number octal.
    let is_decimal = (1..10).contains(&number.text.len())
        && (number.text == "0" || !number.text.starts_with('0'));
    let is_whole = [" }", ", flags: [  ] }"].contains(&rest.text);
    (is_decimal && !class.is_empty() && is_whole).then_some([number, class])
}
