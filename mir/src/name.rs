//! The names of LLVM IR and of symbols, which may be quoted and escaped.

use std::borrow::Cow;
use std::fmt::Write;

/// Reads `PREFIX` and a number, as in `%stack.2`, and returns what follows.
pub(crate) fn numbered<'t>(text: &'t str, prefix: &str) -> Option<(u32, &'t str)> {
    let rest = text.strip_prefix(prefix)?;
    let (digits, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}

/// The `target-flags(...) ` that an operand may start with, and the rest of it.
pub(crate) fn split_target_flags(operand: &str) -> (&str, &str) {
    let end = operand.find(')').filter(|_| operand.starts_with("target-flags"));
    let rest = end.map_or(operand, |end| operand[end + 1..].trim_start());
    operand.split_at(operand.len() - rest.len())
}

/// The name at the start of `text` as it is written, with any quotes, and what follows it.
pub(crate) fn split_name(text: &str) -> (&str, &str) {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-._$".contains(byte);
    text.split_at(match text.strip_prefix('"').and_then(|rest| rest.find('"')) {
        Some(length) => length + 2,
        None => text.bytes().take_while(is_plain).count(),
    })
}

fn bytes_of(written: &str) -> Vec<u8> {
    let mut rest = written.trim_matches('"').as_bytes();
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    std::iter::from_fn(|| {
        let escaped = match rest {
            [b'\\', b'\\', ..] => Some((b'\\', 2)),
            [b'\\', high, low, ..] => {
                digit(high).zip(digit(low)).map(|(h, l)| ((16 * h + l) as u8, 3))
            }
            _ => None,
        };
        let (byte, length) = escaped.unwrap_or((*rest.first()?, 1));
        rest = &rest[length..];
        Some(byte)
    })
    .collect()
}

/// The name that LLVM IR writes as `written`, such as `größe` for `"gr\C3\B6\C3\9Fe"`.
pub fn unescape_name(written: &str) -> String {
    String::from_utf8_lossy(&bytes_of(written)).into()
}

/// How LLVM writes `name`.
pub(crate) fn escape(name: &[u8]) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-._".contains(byte);
    let quote = match name.first() {
        Some(first) if !first.is_ascii_digit() && name.iter().all(is_plain) => "",
        _ => "\"",
    };
    let mut text = String::from(quote);
    for byte in name {
        match byte {
            b'\\' => text.push_str("\\\\"),
            b' '..=b'~' if *byte != b'"' => text.push(char::from(*byte)),
            _ => _ = write!(text, "\\{byte:02X}"),
        }
    }
    text + quote
}

/// An operand such as `@"f"+8` as llc would print it, so that equal symbols have equal texts. Any
/// other operand stays as it is.
pub(crate) fn usual_spelling(operand: &str) -> Cow<'_, str> {
    let (flags, symbol) = split_target_flags(operand);
    let Some(rest) = symbol.strip_prefix(['@', '&']) else { return operand.into() };
    let (name, offset) = split_name(rest);
    if offset.is_empty() && !name.contains(['"', '$']) {
        return operand.into();
    }
    // A global that has a number for want of a name is not the one whose name is that number.
    let is_unnamed = name.bytes().all(|byte| byte.is_ascii_digit());
    let name = if is_unnamed { name.into() } else { escape(&bytes_of(name)) };
    let offset = match offset.replace(' ', "").parse::<i64>() {
        Ok(0) => String::new(),
        Ok(bytes) => format!(" {} {}", if bytes < 0 { '-' } else { '+' }, bytes.unsigned_abs()),
        Err(_) => offset.into(),
    };
    format!("{flags}{}{name}{offset}", &symbol[..1]).into()
}

/// `text`, with each unnamed global such as `@0` named after its number: `@"0"`.
pub(crate) fn with_globals_named(text: &str) -> String {
    let mut named = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        // Every other piece lies between quotes.
        for (place, piece) in line.split_inclusive('"').enumerate() {
            for (index, part) in piece.split('@').enumerate() {
                named.extend((index > 0).then_some('@'));
                match numbered(part, "").filter(|_| index > 0 && place % 2 == 0) {
                    Some((number, rest)) => _ = write!(named, "\"{number}\"{rest}"),
                    None => named.push_str(part),
                }
            }
        }
    }
    named
}
