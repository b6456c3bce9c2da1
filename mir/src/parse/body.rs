//! The blocks of a function.

use std::borrow::Cow;

use index_vec::IndexVec;

use super::Result;
use super::instruction::{self, physical_register};
use super::names::Names;
use super::span::Span;
use crate::{Block, BlockId, InstructionFlags};

pub(super) fn read(lines: &[Span], names: &mut Names) -> Result<IndexVec<BlockId, Block>> {
    let texts = lines.iter().map(|line| without_comments(*line)).collect::<Result<Vec<_>>>()?;
    let mut sections: Vec<(Block, Vec<Span>)> = Vec::new();
    for (line, text) in lines.iter().zip(&texts) {
        let mut line = line.with_text(text).trim();
        if line.text.starts_with("bb.") {
            let (block, rest) = header(line)?;
            names.declare_block(block.number, line)?;
            sections.push((block, Vec::new()));
            line = rest;
        }
        if !line.is_empty() {
            let (_, contents) = sections.last_mut().ok_or_else(|| line.expected("`bb.0:`"))?;
            contents.push(line);
        }
    }
    let fill = |(mut block, lines): (Block, Vec<Span>)| {
        lines.into_iter().try_for_each(|line| add_line(&mut block, line, names))?;
        Ok(block)
    };
    sections.into_iter().map(fill).collect()
}

/// The text of `line` up to any `;`, with spaces for each `/* */` so that columns stay.
///
/// A comment such as that of `3866633 /* reguse:GPR64common */` stays too. Each version of LLVM
/// numbers the classes in its own way, so only the comment says which is meant.
fn without_comments(line: Span<'_>) -> Result<Cow<'_, str>> {
    let end = if line.text.contains(';') { line.find_outside_brackets(b";")? } else { None };
    let mut text = Cow::from(&line.text[..end.unwrap_or(line.text.len())]);
    if !text.contains("/*") {
        return Ok(text);
    }
    let (original, mut at) = (&line.text[..text.len()], 0);
    let is_assembly = original.contains("INLINEASM");
    while let Some(found) = original[at..].find(['"', '`', '/']).map(|offset| at + offset) {
        let (opener, rest) = original[found..].split_at(1);
        let closer =
            if opener == "/" { rest.starts_with('*').then_some("*/") } else { Some(opener) };
        let inside = closer.and_then(|closer| Some(&rest[..rest.find(closer)? + closer.len()]));
        at = found + 1 + inside.map_or(0, str::len);
        let names_constraint = |comment: &str| {
            let words = comment.trim_start_matches(['*', ' ']);
            let follows_number =
                original[..found].trim_end().ends_with(|c: char| c.is_ascii_digit());
            let kinds = ["reguse:", "regdef:", "regdef-ec:", "mem:"];
            is_assembly && follows_number && kinds.iter().any(|kind| words.starts_with(kind))
        };
        if opener == "/" && inside.is_some_and(|comment| !names_constraint(comment)) {
            text.to_mut().replace_range(found..at, &" ".repeat(at - found));
        }
    }
    Ok(text)
}

/// Also returns what follows the colon.
fn header(line: Span) -> Result<(Block, Span)> {
    let (digits, rest) = line.from("bb.".len()).take_while(|byte| byte.is_ascii_digit());
    let number = digits.number("a block number")?;
    let missing = || rest.from(rest.text.len()).expected("`:` after the block's label");
    let colon = rest.find_outside_brackets(b":")?.ok_or_else(missing)?;
    let label = Some(rest.text[..colon].trim_end()).filter(|label| !label.is_empty());
    let block = Block { number, label: label.map(Into::into), ..Block::default() };
    Ok((Block { position: Some(line.position()), ..block }, rest.from(colon + 1).trim()))
}

fn add_line(block: &mut Block, mut line: Span, names: &mut Names) -> Result<()> {
    if let Some(list) = line.strip("liveins").and_then(|rest| rest.trim().strip(":")) {
        return list.items()?.into_iter().try_for_each(|item| add_live_in(block, item));
    }
    if let Some(list) = line.strip("successors").and_then(|rest| rest.trim().strip(":")) {
        let successors = block.listed_successors.get_or_insert_default();
        for item in list.items()? {
            let (id, rest) = names.block(item)?;
            successors.push((id, probability(rest)?));
        }
        return Ok(());
    }
    // An instruction may follow a bundle's brace on the same line.
    while !line.is_empty() {
        if let Some(rest) = line.strip("}") {
            let last = block.instructions.last_mut();
            let last = last.ok_or_else(|| line.error("`}` closes no bundle"))?;
            last.flags.set(InstructionFlags::CLOSES_BUNDLE);
            line = rest.trim();
            continue;
        }
        let brace = if line.text.contains('{') { line.find_outside_brackets(b"{")? } else { None };
        let mut instruction =
            instruction::read(line.until(brace.unwrap_or(line.text.len())).trim(), names)?;
        if brace.is_some() {
            instruction.flags.set(InstructionFlags::OPENS_BUNDLE);
        }
        block.instructions.push(instruction);
        line = line.from(brace.map_or(line.text.len(), |brace| brace + 1)).trim();
    }
    Ok(())
}

fn add_live_in(block: &mut Block, item: Span) -> Result<()> {
    let name = item.strip("$").ok_or_else(|| item.expected("a physical register"))?;
    // A lane mask after the name says that only a part is live.
    let known = if name.text.contains(':') { None } else { physical_register(name)? };
    match known {
        Some(reg) => block.live_ins.push(reg),
        None => block.other_live_ins.push(item.text.replace(' ', "").into()),
    }
    Ok(())
}

fn probability(text: Span) -> Result<Option<u32>> {
    if text.is_empty() {
        return Ok(None);
    }
    let digits = text.text.trim().strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let value = digits.map(str::trim).and_then(|digits| match digits.strip_prefix("0x") {
        Some(hex) => u32::from_str_radix(hex, 16).ok(),
        None => digits.parse().ok(),
    });
    value.map(Some).ok_or_else(|| text.expected("a branch probability in brackets"))
}
