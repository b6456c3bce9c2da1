//! Gets at the text of a file, however it was saved or pasted. Lines keep their numbers.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;
use std::sync::OnceLock;

use crate::{Error, Result};

/// The largest file that is read. The dump of a large C file has a few megabytes.
const MOST_BYTES: u64 = 256 << 20;
const MOST_LINES: usize = 10_000_000;

/// All of standard input. It can be read only once, and several callers look at it.
pub(crate) fn standard_input() -> Result<&'static [u8]> {
    static BYTES: OnceLock<Vec<u8>> = OnceLock::new();
    if let Some(bytes) = BYTES.get() {
        return Ok(bytes);
    }
    let bytes = read_all(std::io::stdin(), "-".as_ref())?;
    Ok(BYTES.get_or_init(|| bytes))
}

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    if path == Path::new("-") {
        return standard_input().map(Vec::from);
    }
    let file = std::fs::File::open(path).map_err(Error::at(path))?;
    match file.metadata() {
        Ok(about) if about.len() > MOST_BYTES => Err(too_large(path)),
        _ => read_all(file, path),
    }
}

fn read_all(source: impl Read, path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(MOST_BYTES + 1).read_to_end(&mut bytes).map_err(Error::at(path))?;
    if bytes.len() as u64 > MOST_BYTES { Err(too_large(path)) } else { Ok(bytes) }
}

fn too_large(path: &Path) -> Error {
    Error::Usage(format!(
        "{}: it is larger than {} MiB, the limit for a file",
        path.display(),
        MOST_BYTES >> 20
    ))
}

/// A file, or standard input for `-`, in UTF-8 or UTF-16.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    decode(path, read_bytes(path)?)
}

pub(crate) fn decode(path: &Path, bytes: Vec<u8>) -> Result<String> {
    let not_text = |line| Error::on_line(path, line, "this is not UTF-8 or UTF-16 text");
    let unit_of: Option<fn([u8; 2]) -> u16> = match bytes[..] {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..] => Some(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0x7f, ..] => Some(u16::from_be_bytes),
        _ => None,
    };
    let mut text = match unit_of {
        Some(unit_of) => {
            let mut text = String::new();
            for letter in char::decode_utf16(bytes.as_chunks().0.iter().copied().map(unit_of)) {
                text.push(letter.map_err(|_| not_text(1 + text.matches('\n').count()))?);
            }
            text
        }
        None => String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            not_text(1 + valid.iter().filter(|byte| **byte == b'\n').count())
        })?,
    };
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    if text.contains('\r') && !text.contains('\n') {
        text = text.replace('\r', "\n");
    }
    if text.len() > MOST_LINES && text.lines().nth(MOST_LINES).is_some() {
        let problem = format!("this is past the limit of {MOST_LINES} lines in a file");
        return Err(Error::on_line(path, MOST_LINES + 1, problem));
    }
    Ok(text)
}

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
