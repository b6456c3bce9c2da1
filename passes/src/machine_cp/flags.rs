//! Clears the `killed` and `dead` flags of values that now live longer.

use copyproof_mir::analysis::Footprint;
use copyproof_mir::{Instruction, RegOperand, UnitSet};
use smallvec::SmallVec;

use super::body::Body;
use super::context::Context;
use crate::Fault;

/// A missing flag is always right, so none is added.
pub(super) fn clear_stale(body: &mut Body, context: &Context) {
    if !context.guards(Fault::KeepStaleFlags) {
        return;
    }
    let mut live = body.boundary.live_out;
    for at in body.indices().rev() {
        let Some(instruction) = body.get(at) else { continue };
        // Flags on reserved registers, as in `dead $xzr`, mean nothing and may stay.
        let needed = live - context.abi.reserved;
        let stale: SmallVec<[usize; 4]> = instruction
            .indexed_regs()
            .filter(|(_, operand)| operand.ends_value && outlives(operand, instruction, needed))
            .map(|(index, _)| index)
            .collect();
        live = context.live_before(instruction, live);
        stale.into_iter().for_each(|index| body.operand_mut(at, index).ends_value = false);
    }
}

/// Whether what is `needed` after `instruction` includes the value of `operand`.
fn outlives(operand: &RegOperand, instruction: &Instruction, needed: UnitSet) -> bool {
    let replaced = if operand.is_def {
        let live_defs = instruction.defs().filter(|def| !def.ends_value);
        live_defs.fold(UnitSet::EMPTY, |all, def| all | def.units())
    } else {
        let footprint = Footprint::of(instruction);
        footprint.defs | footprint.overwrites
    };
    (operand.units() - replaced).intersects(needed)
}
