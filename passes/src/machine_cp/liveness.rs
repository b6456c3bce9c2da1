//! Which hardware registers hold a value, and which of those values are still needed.
//!
//! This is more cautious than the verifier's liveness, to which every def ends a value. Here a
//! value lives on wherever any of its bits might.

use copyproof_mir::analysis::Footprint;
use copyproof_mir::{BlockId, Function, Instruction, UnitSet};

use super::context::Context;
use crate::Fault;

/// What the rest of the function gives to a block, and needs from it.
#[derive(Clone, Copy)]
pub(super) struct Boundary {
    pub(super) defined_on_entry: UnitSet,
    pub(super) live_out: UnitSet,
}

impl Boundary {
    pub(super) fn of(function: &Function, id: BlockId, context: &Context) -> Self {
        if !function.tracks_liveness {
            return Self { defined_on_entry: UnitSet::ALL, live_out: UnitSet::ALL };
        }
        let mut live_out = context.abi.always_live();
        if context.guards(Fault::IgnoreLiveOuts) {
            for successor in function.successors(id) {
                live_out |= function.blocks[successor].live_in_units();
            }
        }
        let defined_on_entry = function.blocks[id].live_in_units() | context.abi.reserved;
        Self { defined_on_entry, live_out }
    }
}

impl Context<'_> {
    /// The registers that are live before `instruction`, given those that are live after it.
    pub(super) fn live_before(&self, instruction: &Instruction, after: UnitSet) -> UnitSet {
        let footprint = Footprint::of(instruction);
        // An implicit use, even an `undef` one, carries a value through an implicit def.
        let carriers = instruction.regs().filter(|operand| operand.implicit && !operand.is_def);
        let mut ended = carriers.fold(footprint.overwrites, |ended, used| ended - used.units());
        if !self.guards(Fault::IgnoreHalfPreserved) {
            ended |= footprint.changes - footprint.defs;
        }
        let observed = self.abi.observed_by(instruction.operation()) | self.abi.reserved;
        (after - ended) | footprint.reads | observed
    }

    /// The registers that may be read after `instruction`, given those that could be before it.
    pub(super) fn defined_after(&self, instruction: &Instruction, before: UnitSet) -> UnitSet {
        let footprint = Footprint::of(instruction);
        if !self.guards(Fault::IgnoreRegmask) {
            return before | footprint.defs;
        }
        footprint.defined_after(before) | self.abi.reserved
    }
}
