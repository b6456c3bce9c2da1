//! Keeps debug instructions from showing a wrong value.
//!
//! They extend no interval, so a join is free to reuse a lane that one of them still names.

use copyproof_mir::{Operand, UnitSet};

use super::{Draft, Mechanism};
use crate::analysis::{Phase, Step, virtual_cells};

/// Turns each operand of the debug instruction at `step` whose value is gone into `$noreg`.
/// The last def of each register in `unwritten` has been erased.
pub(super) fn drop_lost_values(draft: &mut Draft, step: Step, unwritten: UnitSet) {
    for index in 0..draft[step].operands.len() {
        let units = draft[step].operands[index].reg().map(|operand| operand.units());
        if units.is_some_and(|units| units.intersects(unwritten)) || is_lost(draft, step, index) {
            draft[step].operands[index] = Operand::NoReg;
            draft.context.counts.fire(Mechanism::DropDebugValue);
        }
    }
}

fn is_lost(draft: &Draft, step: Step, index: usize) -> bool {
    let Some(operand) = draft[step].operands[index].reg() else { return false };
    let cells = virtual_cells(draft.function, operand);
    if cells.is_empty() || operand.undef {
        return false;
    }
    let slot = step.at(Phase::Before);
    let lanes = cells.into_iter().zip(draft.versions.read_by(step, index));
    let mut defined = lanes.filter(|(_, id)| draft.versions.all[*id].is_defined).peekable();
    defined.peek().is_none()
        || !defined.all(|(cell, id)| {
            let is_occupied = draft.groups.range(cell).at(slot).is_some();
            is_occupied && draft.intervals.reaches(id, slot)
                || draft.holder(cell, slot, draft.values[id]).is_some()
        })
}
