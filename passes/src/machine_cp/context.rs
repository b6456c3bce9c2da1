//! What every step knows about the function as a whole.

use copyproof_mir::analysis::Footprint;
use copyproof_mir::{Abi, Function, PhysReg, UnitSet};

use crate::mechanism::Counts;
use crate::{Fault, Options};

pub(super) struct Context<'a> {
    pub(super) abi: &'a Abi,
    pub(super) options: Options,
    pub(super) counts: &'a Counts,
    /// Reserved registers that the function or its callees may write.
    unstable: UnitSet,
}

impl<'a> Context<'a> {
    pub(super) fn new(
        function: &Function,
        abi: &'a Abi,
        options: &Options,
        counts: &'a Counts,
    ) -> Self {
        let changes = function.instructions().map(|instruction| Footprint::of(instruction).changes);
        let changed = changes.fold(UnitSet::EMPTY, |all, units| all | units);
        // A fault in the handling of moves could not show if moves were left alone.
        let moves_are_copies =
            options.moves_are_copies || options.fault == Some(Fault::IgnoreZeroingMove);
        let options = Options { moves_are_copies, ..*options };
        Self { abi, options, counts, unstable: changed & abi.reserved }
    }

    /// Whether the safety condition that `fault` drops is in force.
    pub(super) fn guards(&self, fault: Fault) -> bool {
        self.options.guards(fault)
    }

    pub(super) fn is_reserved(&self, reg: PhysReg) -> bool {
        reg.units().intersects(self.abi.reserved)
    }

    /// Whether a read of `reg` may move to a later place. Liveness isn't tracked for reserved
    /// registers, so they must be constant.
    pub(super) fn is_stable(&self, reg: PhysReg) -> bool {
        !reg.units().intersects(self.unstable)
    }
}
