//! What makes one function simpler than another.

use copyproof_mir::analysis::Cfg;
use copyproof_mir::{Function, Instruction, Operation};

use super::decoration::decorations;
use super::loops::back_edges;

/// A function's size. The fields are compared in order and none can fall forever, so every chain
/// of ever smaller functions ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Size {
    instructions: usize,
    blocks: usize,
    loops: usize,
    intricacy: usize,
    undef_copies: usize,
    lanes: usize,
    decorations: usize,
    live_ins: usize,
}

impl Size {
    pub(super) fn of(function: &Function) -> Self {
        let operands = function.instructions().flat_map(Instruction::regs);
        let classes = function.virtuals.iter().filter_map(|info| Some(info.class?.shape));
        let shapes = operands.filter_map(|operand| Some(function.try_lanes(operand)?.shape));
        Self {
            instructions: function.instruction_count(),
            blocks: function.blocks.len(),
            loops: back_edges(&Cfg::of(function)).len(),
            intricacy: function.instructions().map(intricacy).sum(),
            undef_copies: function.instructions().filter(|own| is_undef_copy(own)).count(),
            lanes: shapes.chain(classes).map(|shape| usize::from(shape.count)).sum(),
            decorations: decorations(function).len(),
            live_ins: function.blocks.iter().map(|b| b.live_in_units().iter().count()).sum(),
        }
    }
}

/// How much a reader must know to follow an instruction.
pub(super) fn intricacy(instruction: &Instruction) -> usize {
    match instruction.operation() {
        Operation::Copy | Operation::ImplicitDef | Operation::Return | Operation::Jump => 0,
        Operation::Integer(_) | Operation::Vector(_)
            if instruction.regs().all(|operand| operand.is_def) =>
        {
            1
        }
        Operation::Memory(_) | Operation::Call | Operation::TailCall | Operation::Unknown => 3,
        _ => 2,
    }
}

pub(super) fn is_undef_copy(instruction: &Instruction) -> bool {
    instruction.operation() == Operation::Copy
        && instruction.operands.len() == 2
        && instruction.reg(1).undef
}
