//! The hardware registers that an instruction touches.

use crate::{Instruction, Operation, Unit, UnitSet};

/// The physical registers that an instruction's operands and mask cover.
#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    /// Registers whose values it takes.
    pub reads: UnitSet,
    /// Registers that it names in a def.
    pub defs: UnitSet,
    /// Registers of whose old value nothing is left.
    pub overwrites: UnitSet,
    /// Registers of which any bit may change.
    pub changes: UnitSet,
}

impl Footprint {
    pub fn of(instruction: &Instruction) -> Self {
        let mut all = Self::default();
        instruction.reads().for_each(|operand| all.reads |= operand.units());
        for def in instruction.defs() {
            let Some(reg) = def.phys() else { continue };
            all.defs |= reg.units();
            // An implicit def leaves alone the bits that it doesn't name, and KILL leaves all.
            let partial = def.implicit && reg.shape().is_narrow();
            if !partial && instruction.operation() != Operation::Kill {
                all.overwrites |= reg.units();
            }
        }
        // A call writes the link register even if it doesn't say so, and masks preserve that.
        if instruction.operation() == Operation::Call {
            all.defs.insert(Unit::LR);
            all.overwrites.insert(Unit::LR);
        }
        all.changes = all.defs;
        if let Some(mask) = instruction.mask() {
            all.overwrites |= mask.destroyed();
            all.changes |= mask.changed();
        }
        all.changes = all.changes - UnitSet::of(Unit::ZERO);
        all
    }

    /// Registers that hold a value after `instruction`, given those that held one before.
    pub fn defined_after(&self, before: UnitSet) -> UnitSet {
        (before - self.overwrites) | self.defs
    }
}
