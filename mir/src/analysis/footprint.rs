//! The hardware registers that an instruction touches.

use crate::{Instruction, Opcode, Operand, Reg, RegOperand, Unit, UnitSet};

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
    /// From its operands and its register mask.
    pub fn of(instruction: &Instruction) -> Self {
        let (mut all, mut mask) = (Self::default(), None);
        let (takes_values, is_kill) = (!instruction.is_debug(), instruction.opcode == Opcode::KILL);
        for operand in &instruction.operands {
            match operand {
                Operand::Reg(operand @ RegOperand { reg: Reg::Phys(reg), .. }) => {
                    let units = reg.units();
                    if operand.is_def {
                        all.defs |= units;
                        // An implicit def leaves alone the bits that it doesn't name, and KILL all.
                        // Assembly may write all of a register that it names by any part.
                        let is_partial = operand.implicit && reg.shape().is_narrow();
                        if !is_kill && (!is_partial || instruction.is_assembly()) {
                            all.overwrites |= units;
                        }
                    } else if takes_values && !operand.undef {
                        all.reads |= units;
                    }
                }
                Operand::Mask(own) => mask = mask.or(Some(own)),
                _ => {}
            }
        }
        let unnamed = instruction.unnamed_defs();
        all.defs |= unnamed;
        all.overwrites |= unnamed;
        all.changes = all.defs;
        if let Some(mask) = mask {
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
