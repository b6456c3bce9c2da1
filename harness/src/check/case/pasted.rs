//! Gets at the MIR in a text, however it was pasted. Lines keep their numbers.

use std::borrow::Cow;

/// The MIR in a text that may have come from a bug report: quoted, indented, or in a Markdown
/// fence among prose. YAML forbids tabs in an indent, so they become spaces.
pub(super) fn unwrap_pasted(text: &str) -> Cow<'_, str> {
    let is_plain = text.lines().any(|line| line.starts_with("body:"))
        && !["```", "~~~", "\n\t", " \t", "\u{a0}"].iter().any(|sign| text.contains(sign));
    if is_plain {
        return text.into();
    }
    let text = text.replace('\u{a0}', " ");
    let mut lines: Vec<&str> = text.lines().collect();
    let is_fence = |line: &str| ["```", "~~~"].iter().any(|mark| unquoted(line).starts_with(mark));
    let is_body = |line: &&str| unquoted(line).starts_with("body:");
    if lines.iter().any(|line| is_fence(line)) {
        for part in lines.split_inclusive_mut(|line| is_fence(line)) {
            let is_wanted = part.iter().any(is_body);
            let is_kept = |line: &str| is_wanted && !is_fence(line);
            part.iter_mut().filter(|line| !is_kept(line)).for_each(|line| *line = "");
        }
    }
    let margin = lines
        .iter()
        .copied()
        .find(is_body)
        .map_or("", |line| &line[..line.len() - unquoted(line).len()]);
    let tidy = |line: &&str| {
        let line = line.strip_prefix(margin).unwrap_or_else(|| unquoted(line));
        let rest = line.trim_start_matches([' ', '\t']);
        let step =
            |column: usize, byte: u8| if byte == b'\t' { (column / 8 + 1) * 8 } else { column + 1 };
        format!(
            "{:1$}{rest}\n",
            "",
            line[..line.len() - rest.len()].bytes().fold(0, step).min(u16::MAX.into())
        )
    };
    lines.iter().map(tidy).collect::<String>().into()
}

fn unquoted(line: &str) -> &str {
    line.trim_start_matches([' ', '\t', '>'])
}
