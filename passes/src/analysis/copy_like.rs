//! The instructions of two-address code that only move lanes.

use copyproof_mir::{Function, Instruction, Lanes, Operand, Operation, RegOperand};

/// A COPY, SUBREG_TO_REG or EXTRACT_SUBREG, with its sub-register indices applied.
#[derive(Clone, Copy)]
pub(crate) struct CopyLike {
    pub(crate) def: RegOperand,
    pub(crate) source: RegOperand,
    pub(crate) to: Lanes,
    pub(crate) from: Lanes,
}

impl CopyLike {
    /// `None` for one with implicit operands too, since those give it further effects.
    pub(crate) fn of(function: &Function, instruction: &Instruction) -> Option<Self> {
        use Operand::{Reg, SubReg};
        let (def, source, inserted, extracted) =
            match (instruction.operation(), &instruction.operands[..]) {
                (Operation::Copy, [Reg(def), Reg(source)]) => (def, source, None, None),
                (Operation::SubregToReg, [Reg(def), .., Reg(source), SubReg(index)]) => {
                    (def, source, Some(*index), None)
                }
                (Operation::ExtractSubreg, [Reg(def), Reg(source), SubReg(index)]) => {
                    (def, source, None, Some(*index))
                }
                _ => return None,
            };
        let lanes = |operand, index: Option<_>| {
            let whole = function.try_lanes(operand)?;
            index.map_or(Some(whole), |index| whole.part(index))
        };
        let (to, from) = (lanes(def, inserted)?, lanes(source, extracted)?);
        Some(Self { def: *def, source: *source, to, from })
    }

    /// Whether it stays within one bank, so that it needs no instruction if its registers coincide.
    pub(crate) fn is_within_bank(&self) -> bool {
        self.to.shape == self.from.shape
    }
}
