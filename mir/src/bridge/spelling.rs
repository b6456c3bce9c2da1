//! Opcodes that stand for another, where something about the function allows it.

use super::{Bridge, Result, doubt};
use crate::{Block, Function, Instruction, InstructionFlags, JumpTable, Opcode, Operand};

/// The number by which MRS names the thread pointer, `TPIDR_EL0`.
const THREAD_POINTER: i64 = 0xde82;

/// Each narrow jump through a table, and how many instructions apart its targets may lie.
const NARROW_JUMPS: [(&str, u64); 2] = [("JumpTableDest8", 0xff), ("JumpTableDest16", 0xffff)];

impl Bridge<'_> {
    pub(super) fn spell_alike(&mut self) -> Result {
        let [original, result] = self.sides();
        let count = |side: &Function, start: &str| {
            let opaque = side.instructions().filter(|own| own.opcode.side_effects().is_some());
            opaque.filter(|own| own.name().starts_with(start)).count()
        };
        let loses = |name| count(original, name) > count(result, name);
        let narrows = loses("JumpTableDest32");
        // Features may choose another register for it.
        let reads_thread = loses("MOVbaseTLS")
            && [original, result].iter().all(|side| {
                !side.declaration.mentions("+tpidr")
                    && side.instructions().all(|own| own.name() != "MSR" && !own.is_assembly())
            });
        let is_quiet = |own: &Instruction| own.flags.has(InstructionFlags::NO_EXCEPTION);
        // LLVM leaves `nofpexcept` off the conditional compare that it makes of a compare.
        let keeps_quiet = count(result, "FCCMP") > count(original, "FCCMP")
            && original.instructions().filter(|own| own.name().starts_with("FCMP")).all(is_quiet)
            && !original.declaration.has("strictfp");
        if narrows {
            check_reach(result)?;
        }
        let sides = self.functions.iter_mut().filter(|_| narrows || reads_thread || keeps_quiet);
        for own in sides.flat_map(|side| side.to_mut().instructions_mut()) {
            match (own.name(), own.explicit()) {
                ("JumpTableDest8" | "JumpTableDest16", _) if narrows => {
                    own.opcode = Opcode::named("JumpTableDest32");
                }
                ("MRS", [result, Operand::Imm(THREAD_POINTER)]) if reads_thread => {
                    *own = Instruction::new(Opcode::named("MOVbaseTLS"), vec![result.clone()]);
                }
                (name, _) if keeps_quiet && name.starts_with("FCCMP") => {
                    own.flags.set(InstructionFlags::NO_EXCEPTION);
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// A narrow entry holds the distance of its target from the table's first.
fn check_reach(function: &Function) -> Result {
    let tables = function.jump_tables();
    for jump in function.instructions() {
        let Some((_, most)) = NARROW_JUMPS.iter().find(|(name, _)| *name == jump.name()) else {
            continue;
        };
        let number = jump.operands.iter().find_map(Operand::jump_table);
        let table = tables.iter().find(|own| Some(own.number) == number);
        if table.and_then(|own| spread(function, own)).is_none_or(|words| words > *most) {
            return doubt("has a jump table whose entries may be too narrow for its targets");
        }
    }
    Ok(())
}

/// How many instructions lie between the first and the last target at most, if that can be told.
fn spread(function: &Function, table: &JumpTable) -> Option<u64> {
    let is_target = |block: &Block| table.blocks.contains(&block.number);
    let first = function.blocks.raw.iter().position(is_target)?;
    let last = function.blocks.raw.iter().rposition(is_target)?;
    let padding = |block: &Block| {
        let bytes = block.attributes().find_map(|own| own.strip_prefix("align ")?.parse().ok());
        bytes.map_or(0, |bytes: u64| (bytes / 4).saturating_sub(1))
    };
    let code = function.blocks.raw[first..last].iter().flat_map(|block| &block.instructions);
    let words = code.map(words).sum::<Option<u64>>()?;
    Some(
        function.blocks.raw[first..=last]
            .iter()
            .skip(1)
            .map(padding)
            .fold(words, u64::saturating_add),
    )
}

/// How many instructions it becomes at most.
fn words(instruction: &Instruction) -> Option<u64> {
    match instruction.name() {
        name if !instruction.has_code() || name == "JUMP_TABLE_DEBUG_INFO" => Some(0),
        name if name.starts_with("JumpTableDest") => Some(3),
        name if name.starts_with("TCRETURN") || name.starts_with("FMOV") => Some(1),
        "MOVi32imm" | "MOVi64imm" | "COPY" | "MOVaddrJT" => Some(4),
        _ => instruction.opcode.side_effects().is_none_or(|own| !own.is_pseudo).then_some(1),
    }
}
