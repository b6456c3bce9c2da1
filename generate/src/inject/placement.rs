//! Mistakes in where instructions stand, and where control goes.

use arbitrary::Unstructured;
use copyproof_mir::analysis::Cfg;
use copyproof_mir::{BlockId, Function, Instruction, Location, Operand, Operation};

use super::{code, pick, pick_instruction};
use crate::shrink::layout::jump;

pub(crate) fn lose_copy(function: &mut Function, u: &mut Unstructured) -> Option<()> {
    let at = pick_instruction(function, u, |i| i.operation() == Operation::Copy || i.is_move())?;
    take(function, at);
    Some(())
}

pub(crate) fn lose_instruction(function: &mut Function, u: &mut Unstructured) -> Option<()> {
    let at = pick_instruction(function, u, |i| !i.operation().is_terminator())?;
    take(function, at);
    Some(())
}

/// Repeats an instruction somewhere later in its block, as a careless rematerialisation does.
pub(crate) fn duplicate(function: &mut Function, u: &mut Unstructured) -> Option<()> {
    let at = pick_instruction(function, u, can_move)?;
    let (repeated, block) = (function[at].clone(), &mut function.blocks[at.block]);
    block.instructions.insert(pick(u, at.index + 1..=block.first_terminator())?, repeated);
    Some(())
}

/// Swaps two neighbours. Those that share no register or memory are a last resort, since
/// their order rarely matters.
pub(crate) fn swap_neighbours(function: &mut Function, u: &mut Unstructured) -> Option<()> {
    let neighbours = code(function).zip(code(function).skip(1));
    let (dependent, independent): (Vec<_>, Vec<_>) = neighbours
        .filter(|((first, a), (second, b))| {
            first.block == second.block && can_move(a) && can_move(b)
        })
        .partition(|((_, a), (_, b))| interact(function, a, b));
    let ((first, _), (second, _)) =
        pick(u, if dependent.is_empty() { independent } else { dependent })?;
    function.blocks[first.block].instructions.swap(first.index, second.index);
    Some(())
}

fn interact(function: &Function, a: &Instruction, b: &Instruction) -> bool {
    let uses_memory = |i: &Instruction| matches!(i.operation(), Operation::Memory(_));
    let clobbers = |a: &Instruction, b: &Instruction| {
        let overlaps = |def| b.regs().any(|o| function.lanes(def).overlaps(&function.lanes(o)));
        a.mask().is_some() || a.defs().any(overlaps)
    };
    uses_memory(a) && uses_memory(b) || clobbers(a, b) || clobbers(b, a)
}

/// Sinks an instruction to the top of a successor, or hoists it to the end of a predecessor.
pub(crate) fn move_across_edge(function: &mut Function, u: &mut Unstructured) -> Option<()> {
    let (at, cfg) = (pick_instruction(function, u, can_move)?, Cfg::of(function));
    let sunk = cfg.successors[at.block].iter().map(|block| (*block, true));
    let hoisted = cfg.predecessors[at.block].iter().map(|block| (*block, false));
    let (to, at_top) = pick(u, sunk.chain(hoisted))?;
    let (moved, block) = (take(function, at), &mut function.blocks[to]);
    let index = if at_top { block.phis().len() } else { block.first_terminator() };
    block.instructions.insert(index, moved);
    Some(())
}

/// Sends a branch to another block that has no PHIs.
pub(crate) fn change_target(function: &mut Function, u: &mut Unstructured) -> Option<()> {
    let at = pick_instruction(function, u, |instruction| instruction.target().is_some())?;
    let fits =
        |id: &BlockId| function.blocks[*id].phis().is_empty() && function[at].target() != Some(*id);
    let target = pick(u, function.blocks.indices().skip(1).filter(fits))?;
    set_target(&mut function[at], target);
    Some(())
}

/// Swaps the two sides of a conditional branch, but not its condition.
pub(crate) fn swap_targets(function: &mut Function, u: &mut Unstructured) -> Option<()> {
    let at = pick_instruction(function, u, |i| matches!(i.operation(), Operation::Branch(_)))?;
    let taken = function[at].target()?;
    let other = function.successors(at.block).into_iter().find(|id| *id != taken)?;
    set_target(&mut function[at], other);
    function.blocks[at.block].instructions.splice(at.index + 1.., [jump(taken)]);
    Some(())
}

/// Omits a register from a block's live-ins, which makes its value undefined there.
pub(crate) fn drop_live_in(function: &mut Function, u: &mut Unstructured) -> Option<()> {
    let blocks = function.blocks.iter_enumerated();
    let all = blocks.flat_map(|(id, block)| (0..block.live_ins.len()).map(move |at| (id, at)));
    let (id, at) = pick(u, all)?;
    function.blocks[id].live_ins.remove(at);
    Some(())
}

pub(crate) fn can_move(instruction: &Instruction) -> bool {
    !instruction.operation().is_terminator() && instruction.operation() != Operation::Phi
}

fn take(function: &mut Function, at: Location) -> Instruction {
    function.blocks[at.block].instructions.remove(at.index)
}

fn set_target(branch: &mut Instruction, target: BlockId) {
    let operands = branch.operands.iter_mut().filter(|operand| operand.block().is_some());
    operands.for_each(|operand| *operand = Operand::Block(target));
}
