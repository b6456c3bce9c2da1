//! Two-address lowering: gives tied operands one register, and turns REG_SEQUENCE and
//! INSERT_SUBREG into copies to sub-registers.
//!
//! - [`commute`] and [`reschedule`] try to make each tied input die at its instruction, so that
//!   the coalescer can remove its copy;
//! - [`ties`] and [`pieces`] then write the copies.
//!
//! The input need not be in SSA form. After strong PHI elimination an instruction may read the
//! register that it defines, which must then not be written ahead of it.

mod commute;
mod pieces;
mod reschedule;
mod ties;

use copyproof_mir::analysis::{Cfg, LiveCells, Liveness};
use copyproof_mir::{Abi, Function, Instruction, Operation, RegOperand};

use crate::fresh::FreshRegisters;
use crate::mechanism::{Counts, mechanisms};
use crate::{Fault, Options, properties};

mechanisms! {
    CopyTied = "copy-tied": "A tied input is copied to its result.",
    TieUndef = "tie-undef": "A tied `undef` input names its result, with no copy.",
    ReuseCopy = "reuse-copy": "Another read of a tied input reads the copy.",
    Detour = "detour": "A result is built in a new register, and copied out.",
    LowerInsertSubreg = "lower-insert-subreg": "An INSERT_SUBREG becomes copies.",
    LowerRegSequence = "lower-reg-sequence": "A REG_SEQUENCE becomes copies.",
    Commute = "commute": "A bitwise select ties another of its inputs.",
    Sink = "sink": "An instruction moves below the last read of its tied input.",
    Hoist = "hoist": "The last read of a tied input moves above the tie.",
}

/// Writes one block anew.
struct Lowering<'a> {
    /// Its block at hand is empty meanwhile.
    function: &'a mut Function,
    fresh: &'a mut FreshRegisters,
    options: &'a Options,
    counts: &'a Counts,
    output: Vec<Instruction>,
}

pub(crate) fn run(function: &mut Function, _: &Abi, options: &Options, counts: &Counts) {
    let liveness = Liveness::of(function, &Cfg::of(function));
    let mut fresh = FreshRegisters::of(function);
    for block in function.blocks.indices() {
        if !function.blocks[block].instructions.iter().any(needs_lowering) {
            continue;
        }
        let mut instructions = std::mem::take(&mut function.blocks[block].instructions);
        mark_last_reads(function, &mut instructions, liveness.at_end(block));
        // Going backwards, whatever moves has had its turn.
        for index in (0..instructions.len()).rev() {
            commute::tie_dying_input(&mut instructions[index], options, counts);
            reschedule::end_tied_input(&mut instructions, index, options, counts);
        }
        let output = Vec::with_capacity(instructions.len());
        let mut lowering = Lowering { function, fresh: &mut fresh, options, counts, output };
        instructions.into_iter().for_each(|instruction| lowering.lower(instruction));
        function.blocks[block].instructions = lowering.output;
    }
    properties::leave_ssa(function);
}

fn needs_lowering(instruction: &Instruction) -> bool {
    matches!(instruction.operation(), Operation::InsertSubreg | Operation::RegSequence)
        || ties::unmet(instruction).next().is_some()
}

/// Sets `killed` on exactly the last reads of virtual registers. The flags only guide choices, and
/// are not kept exact as code moves.
fn mark_last_reads(function: &Function, instructions: &mut [Instruction], mut live: LiveCells) {
    for instruction in instructions.iter_mut().rev().filter(|instruction| !instruction.is_debug()) {
        for index in 0..instruction.operands.len() {
            let read = instruction.operands[index].reg().filter(|operand| operand.reads());
            if let Some(reg) = read.and_then(RegOperand::virt) {
                let lives_on = live.outlives(function, instruction, &RegOperand::read(reg));
                instruction.reg_mut(index).ends_value = !lives_on;
            }
        }
        live.step_back(function, instruction);
    }
}

impl Lowering<'_> {
    fn lower(&mut self, mut instruction: Instruction) {
        // An instruction's reads may now happen one after another.
        if self.options.guards(Fault::TwoAddressKeepKill) {
            let is_lowered = needs_lowering(&instruction);
            let uses = instruction.regs_mut().filter(|operand| !operand.is_def);
            uses.filter(|o| is_lowered || o.virt().is_some()).for_each(|o| o.ends_value = false);
        }
        match instruction.operation() {
            Operation::InsertSubreg | Operation::RegSequence => self.lower_pieces(instruction),
            _ => self.lower_ties(instruction),
        }
    }
}
