//! What LLVM says of AArch64, as `tables/regenerate` wrote it down.
//!
//! | Line | Meaning |
//! |---|---|
//! | `class NAME REGISTER...` | A register class and its members |
//! | `mask NAME REGISTER...` | A register mask and what it preserves |
//! | `opcodes PROPERTY... \| OPERAND... \| IMPLICIT...` | What holds for the opcodes on the indented lines below |
//!
//! An operand is its class, or `_` if it is no register. `=` before it marks a def, and `~N` after
//! it a tie to operand N.

use std::str::SplitWhitespace;

const TEXT: &str = include_str!("../tables/llvm.txt");

/// The name and the registers on each line that starts with `kind`.
pub(crate) fn register_lists(
    kind: &'static str,
) -> impl Iterator<Item = (&'static str, SplitWhitespace<'static>)> {
    TEXT.lines().take_while(|line| !line.starts_with("opcodes")).filter_map(move |line| {
        let mut words = line.split_whitespace();
        (words.next()? == kind).then_some((words.next()?, words))
    })
}

/// Each opcode's name, with the rest of its `opcodes` line.
pub(crate) fn opcodes() -> impl Iterator<Item = (&'static str, &'static str)> {
    TEXT.split("\nopcodes").skip(1).flat_map(|group| {
        let (signature, names) = group.split_once('\n').unwrap_or_default();
        names.split_whitespace().map(move |name| (name, signature))
    })
}
