//! Sets two functions side by side, and marks the guilty register in them.

use copyproof_mir::{Function, PhysReg};
use diffy::{DiffOptions, Line};

/// The original's line and the result's.
pub(super) type Row = [Cell; 2];

#[derive(Default)]
pub(super) struct Cell {
    /// Whether the other side lacks this line.
    pub(super) differs: bool,
    /// The text, in runs that are the guilty register or not.
    pub(super) pieces: Vec<(String, bool)>,
}

pub(super) fn rows(before: &Function, after: Option<&Function>, guilty: Option<&str>) -> Vec<Row> {
    let [before, after] = [Some(before), after].map(|side| side.map(|own| own.body().to_string()));
    let (before, cell) = (before.unwrap_or_default(), |line: &str, differs| Cell {
        differs,
        pieces: pieces(line.trim_end(), guilty),
    });
    let Some(after) = after.as_ref().filter(|after| **after != before) else {
        let same = |line| after.as_ref().map(|_| cell(line, false)).unwrap_or_default();
        return before.lines().map(|line| [cell(line, false), same(line)]).collect();
    };
    let whole = before.len() + after.len();
    let patch = DiffOptions::new().set_context_len(whole).create_patch(&before, after);
    // An added line goes beside the first removed one that has no partner yet.
    let (mut rows, mut unpaired) = (Vec::<Row>::new(), 0);
    for line in patch.hunks().iter().flat_map(|hunk| hunk.lines()) {
        match line {
            Line::Delete(line) => rows.push([cell(line, true), Cell::default()]),
            Line::Insert(line) => {
                if unpaired == rows.len() {
                    rows.push(Row::default());
                }
                rows[unpaired][1] = cell(line, true);
                unpaired += 1;
            }
            Line::Context(line) => {
                rows.push([cell(line, false), cell(line, false)]);
                unpaired = rows.len();
            }
        }
    }
    rows
}

/// Each `$name` or `%name`, and each other character by itself.
fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let mut rest = &text[first.len_utf8()..];
        if "$%".contains(first) {
            rest = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        }
        let word = &text[..text.len() - rest.len()];
        text = rest;
        Some(word)
    })
}

/// Every view of a physical register is marked, since the bug tends to lie between two of them.
fn pieces(line: &str, guilty: Option<&str>) -> Vec<(String, bool)> {
    let units = |word: &str| Some(PhysReg::from_name(word.strip_prefix('$')?)?.units());
    let mut pieces = Vec::<(String, bool)>::new();
    for word in words(line) {
        let both = units(word).zip(guilty.and_then(units));
        let is_guilty = guilty == Some(word) || both.is_some_and(|(a, b)| a.intersects(b));
        match pieces.last_mut() {
            Some((text, false)) if !is_guilty => text.push_str(word),
            _ => pieces.push((word.into(), is_guilty)),
        }
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_view_of_the_register_is_marked_and_no_other() {
        let marked = |line, guilty| {
            let pieces = pieces(line, Some(guilty)).into_iter();
            pieces.filter(|(_, is_guilty)| *is_guilty).map(|(text, _)| text).collect::<Vec<_>>()
        };
        assert_eq!(marked("$q0_q1 = X $d1, $d10, $x1", "$s1"), ["$q0_q1", "$d1"]);
        assert_eq!(marked("%1.dsub0:dd = COPY %12", "%1"), ["%1"]);
    }
}
