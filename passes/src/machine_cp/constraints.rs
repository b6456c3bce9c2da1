//! Whether an operand may name another register, as far as its own instruction is concerned.

use copyproof_mir::opcode::{Addressing, Role};
use copyproof_mir::{Instruction, Operation, PhysReg, RegOperand};

use super::context::Context;
use crate::Fault;

impl Context<'_> {
    /// Whether operand `index` is free to change, whatever it changes to.
    pub(super) fn is_renamable(&self, instruction: &Instruction, index: usize) -> bool {
        let operand = instruction.reg(index);
        let allocated = operand.phys().is_some_and(|reg| !self.is_reserved(reg));
        let tied = self.guards(Fault::IgnoreTie) && instruction.is_tied(index);
        operand.renamable && !operand.implicit && allocated && !tied
    }

    /// Whether `instruction` stays well-formed, and does the same, with `reg` as operand `index`.
    pub(super) fn may_rename(&self, instruction: &Instruction, index: usize, reg: PhysReg) -> bool {
        self.is_renamable(instruction, index)
            && self.fits(instruction, index, reg)
            && !self.collides(instruction, index, reg)
    }

    fn fits(&self, instruction: &Instruction, index: usize, reg: PhysReg) -> bool {
        if let Some(spec) = instruction.spec(index) {
            let outside = self.guards(Fault::IgnoreRegisterClass) && !spec.class.contains(reg);
            // As the offset of a post-indexed NEON access, `$xzr` stands for the access's size.
            let advances = matches!(instruction.operation(), Operation::Memory(access)
                if access.addressing == Addressing::BaseThenAdvance);
            return !(outside || advances && spec.role == Role::Offset && reg.is_zero());
        }
        let Some(old) = instruction.reg(index).phys() else { return false };
        match (instruction.operation(), index) {
            (Operation::Copy | Operation::ImplicitDef, 0) => reg.shape() == old.shape(),
            (Operation::Copy, _) => instruction.reg(0).phys().is_some_and(|destination| {
                // A copy between banks is slower, so none is made where there was none.
                let banks = [destination.shape().bank, old.shape().bank];
                banks.contains(&reg.shape().bank) && can_lower_copy(destination, reg)
            }),
            // The others, such as KILL and SUBREG_TO_REG, rely on where their operands are.
            _ => false,
        }
    }

    /// Whether `reg` as operand `index` would overlap an operand that it must stay apart from.
    fn collides(&self, instruction: &Instruction, index: usize, reg: PhysReg) -> bool {
        let renamed = instruction.reg(index);
        let must_differ = |other: &RegOperand| match (renamed.is_def, other.is_def) {
            (true, true) => true,
            (false, false) => false,
            _ => {
                self.guards(Fault::IgnoreEarlyClobber)
                    && (renamed.early_clobber || other.early_clobber)
            }
        };
        instruction.indexed_regs().any(|(at, other)| {
            at != index && other.units().intersects(reg.units()) && must_differ(other)
        })
    }
}

fn can_lower_copy(destination: PhysReg, source: PhysReg) -> bool {
    destination.shape().can_copy_from(source.shape())
        && destination.lanes().can_be_copied_from(&source.lanes())
}
