//! The blocks of a function.

use index_vec::IndexVec;

use super::Result;
use super::instruction::{self, physical_register};
use super::names::Names;
use super::span::Span;
use crate::{Block, BlockId, InstructionFlags};

pub(super) fn read<'t>(
    lines: &[Span<'t>],
    names: &mut Names<'t>,
) -> Result<IndexVec<BlockId, Block>> {
    let mut sections: Vec<(Block, Vec<Span>)> = Vec::new();
    for line in lines {
        let line = without_comment(*line)?;
        if line.text.starts_with("bb.") {
            let block = header(line)?;
            names.declare_block(block.number, line)?;
            sections.push((block, Vec::new()));
        } else if !line.is_empty() {
            let (_, contents) = sections.last_mut().ok_or_else(|| line.expected("`bb.0:`"))?;
            contents.push(line);
        }
    }
    let fill = |(mut block, lines): (Block, Vec<Span<'t>>)| {
        lines.into_iter().try_for_each(|line| add_line(&mut block, line, names))?;
        Ok(block)
    };
    sections.into_iter().map(fill).collect()
}

fn without_comment(line: Span) -> Result<Span> {
    let comment = if line.text.contains(';') { line.find_outside_brackets(b";")? } else { None };
    Ok(line.until(comment.unwrap_or(line.text.len())).trim())
}

fn header(line: Span) -> Result<Block> {
    let (digits, rest) = line.from("bb.".len()).take_while(|byte| byte.is_ascii_digit());
    let number = digits.number("a block number")?;
    let end = rest.from(rest.text.len());
    let label =
        rest.text.strip_suffix(':').ok_or_else(|| end.expected("`:` after the block's label"))?;
    let label = (!label.is_empty()).then(|| label.into());
    Ok(Block { number, label, position: Some(line.position()), ..Block::default() })
}

fn add_line<'t>(block: &mut Block, line: Span<'t>, names: &mut Names<'t>) -> Result<()> {
    if let Some(list) = line.strip("liveins:") {
        for item in list.items()? {
            let name = item.strip("$").ok_or_else(|| item.expected("a physical register"))?;
            // A lane mask after the name says that only a part is live.
            let known = if name.text.contains(':') { None } else { physical_register(name)? };
            match known {
                Some(reg) => block.live_ins.push(reg),
                None => block.other_live_ins.push(item.text.into()),
            }
        }
    } else if let Some(list) = line.strip("successors:") {
        let successors = block.listed_successors.get_or_insert_default();
        for item in list.items()? {
            let (id, rest) = names.block(item)?;
            successors.push((id, probability(rest)?));
        }
    } else if line.text == "}" {
        let last =
            block.instructions.last_mut().ok_or_else(|| line.error("`}` closes no bundle"))?;
        last.flags.set(InstructionFlags::CLOSES_BUNDLE);
    } else {
        block.instructions.push(instruction::read(line, names)?);
    }
    Ok(())
}

fn probability(text: Span) -> Result<Option<u32>> {
    if text.is_empty() {
        return Ok(None);
    }
    let digits = text.text.trim().strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let value = digits.and_then(|digits| match digits.strip_prefix("0x") {
        Some(hex) => u32::from_str_radix(hex, 16).ok(),
        None => digits.parse().ok(),
    });
    value.map(Some).ok_or_else(|| text.expected("a branch probability in brackets"))
}
