//! One description for every instruction that only moves values: which part goes where.

use copyproof_mir::opcode::IntegerOp;
use copyproof_mir::{Function, Instruction, Operation};

use super::part::Part;

/// What an instruction does with one of its sources.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    /// A part of the result.
    pub(super) to: Part,
    pub(super) from: Part,
    /// The source's place among the operands.
    pub(super) operand: usize,
    pub(super) is_undef: bool,
    /// Whether a real instruction does it, and so zeroes the bits above a narrow result.
    pub(super) is_real: bool,
}

impl Transfer {
    /// The transfers of `instruction`: none, unless moving values is all that it does.
    ///
    /// A later one overrides an earlier one, except in a PHI, which has one for each edge.
    pub(super) fn all_of(function: &Function, instruction: &Instruction) -> Vec<Self> {
        let whole = |operand| {
            let source = instruction.reg(operand);
            let (to, from) = (Part::of(function, instruction.reg(0)), Part::of(function, source));
            Self { to, from, operand, is_undef: source.undef, is_real: false }
        };
        let index_after = |operand: usize| {
            instruction.operands[operand + 1].sub_reg().expect("the verifier checks indices")
        };
        let inserted = |operand| {
            let transfer = whole(operand);
            Self { to: transfer.to.select(index_after(operand)), ..transfer }
        };
        let count = instruction.explicit().len();
        match instruction.operation() {
            Operation::Copy => vec![whole(1)],
            Operation::Phi => (1..count).step_by(2).map(whole).collect(),
            Operation::RegSequence => (1..count).step_by(2).map(inserted).collect(),
            Operation::InsertSubreg => vec![whole(1), inserted(2)],
            Operation::SubregToReg => vec![inserted(count - 2)],
            Operation::ExtractSubreg => {
                let transfer = whole(1);
                vec![Self { from: transfer.from.select(index_after(1)), ..transfer }]
            }
            Operation::Integer(IntegerOp::MoveBits) => {
                vec![Self { is_real: true, ..whole(1) }]
            }
            _ if instruction.is_move() => {
                // With no bits to zero, an X move is a COPY in all but name.
                let transfer = whole(2);
                vec![Self { is_real: transfer.to.shape().is_narrow(), ..transfer }]
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn changes_bank(&self) -> bool {
        self.to.bank != self.from.bank
    }

    /// Whether it fills only the low bits of the result's members.
    pub(super) fn widens(&self, function: &Function) -> bool {
        self.to.bits < function.whole_lanes(self.to.reg).shape.bits
    }
}
