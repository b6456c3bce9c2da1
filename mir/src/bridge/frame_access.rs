//! Which instructions may touch the function's own part of the stack.

use rustc_hash::FxHashSet;

use crate::analysis::Cfg;
use crate::{AliasFacts, Function, Instruction, Location, Operand, Operation, Unit};

fn accesses_memory(instruction: &Instruction) -> bool {
    matches!(instruction.operation(), Operation::Memory(_))
        || instruction.side_effects().is_some_and(|own| own.loads || own.stores || own.calls)
}

/// Whether an operand is a local object or `$sp`.
pub(super) fn names_frame(instruction: &Instruction) -> bool {
    let is_frame = |operand: &Operand| match operand.reg() {
        Some(own) => !own.implicit && own.units().contains(Unit::SP),
        None => operand.stack_object().is_some_and(|id| !id.is_fixed),
    };
    !instruction.is_debug() && instruction.operands.iter().any(is_frame)
}

/// The accesses that name the frame, and those through a pointer that may have been made from it.
/// `function` has no prologue yet.
pub(super) fn frame_accesses(function: &Function) -> FxHashSet<Location> {
    let is_plain_access =
        |own: &Instruction| matches!(own.operation(), Operation::Memory(op) if !op.writes_back());
    let (direct, pointers): (Vec<_>, Vec<_>) = function
        .located()
        .filter(|(_, own)| names_frame(own))
        .map(|(at, _)| at)
        .partition(|at| is_plain_access(&function[*at]));
    let (facts, constant) = (AliasFacts::of(function), function.constant_loads());
    let later = function.reached_from(&Cfg::of(function), pointers.clone(), |_| false);
    let may_reach = |at: &Location| {
        let own = &function[*at];
        accesses_memory(own) && !constant.contains(at) && !facts.is_outside_frame(own)
    };
    later.into_iter().filter(may_reach).chain(direct).chain(pointers).collect()
}
