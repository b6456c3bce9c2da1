//! The meaning of each instruction, written once for every kind of [`Bits`].
//!
//! An instruction is one or more [`Computation`]s, each a pure function from some values to one.
//! Opcodes that compute a value alike, such as SUB and SUBS, share the computation of it.

mod flags;
mod integer;
mod memory;
mod vector;

use copyproof_mir::Operation;
use copyproof_mir::opcode::{IntegerOp, LaneOp, LogicOp, SecondOperand, VectorKind, VectorOp};

use crate::value::{Bits, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Computation {
    pub(crate) operation: Operation,
    pub(crate) port: Port,
    /// The width of the result.
    pub(crate) bits: u8,
    /// The instruction's immediates in order, then zeros.
    pub(crate) immediates: [i64; 3],
    pub(crate) no_wrap: NoWrap,
}

/// Which of an instruction's values a computation gives, and so what its inputs are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Port {
    /// A register that it writes, from those that it reads and then its condition or carry.
    /// For a load: from the loaded pieces, then the registers that it reads.
    Result(u8),
    /// NZCV, from the same inputs.
    Flags,
    /// Whether a branch is taken.
    Condition,
    /// From the base and the offset register.
    Address,
    /// The written-back base, from the same.
    NewBase,
    /// A piece of what a store writes, from its data registers.
    Stored(u8),
}

/// The overflows that make the result poison.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct NoWrap {
    pub(crate) signed: bool,
    pub(crate) unsigned: bool,
}

impl Computation {
    pub(crate) fn evaluate<B: Bits>(&self, inputs: &[Value<B>]) -> Value<B> {
        let result = match self.operation {
            Operation::Integer(op) => integer::evaluate(op, self, inputs),
            Operation::Vector(op) => vector::evaluate(op, self, inputs),
            Operation::Memory(op) => memory::evaluate(op, self, inputs),
            Operation::Branch(op) => flags::is_taken(op, self.immediate(0), &inputs[0]),
            other => unreachable!("{other:?} computes nothing"),
        };
        debug_assert_eq!(result.width(), self.bits, "{self:?}");
        result
    }

    /// An immediate that the verifier has found to be a small count or code.
    fn immediate(&self, index: usize) -> u8 {
        self.immediates[index] as u8
    }

    /// Whether `other` gives the same value from the same inputs, and is poison no more often.
    pub(crate) fn is_refined_by(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.no_wrap, other.no_wrap);
        (ours.signed || !theirs.signed)
            && (ours.unsigned || !theirs.unsigned)
            && *self == Self { no_wrap: ours, ..*other }
    }

    /// Whether it multiplies or divides, which Z3 can't reason about in useful time.
    pub(crate) fn is_nonlinear(&self) -> bool {
        use IntegerOp::{Divide, MultiplyAdd, MultiplyHigh};
        match self.operation {
            Operation::Integer(op) => {
                matches!(op, Divide { .. } | MultiplyAdd { .. } | MultiplyHigh { .. })
            }
            Operation::Vector(op) => {
                matches!(
                    op.kind,
                    VectorKind::Lanewise(LaneOp::Multiply)
                        | VectorKind::Accumulate { op: LaneOp::Multiply, .. }
                )
            }
            _ => false,
        }
    }

    /// BIT and BIF as the BSL that they are, with the order in which that takes their inputs.
    pub(crate) fn as_select(&self) -> Option<(Self, [usize; 3])> {
        let Operation::Vector(op @ VectorOp { kind: VectorKind::BitInsert { invert }, .. }) =
            self.operation
        else {
            return None;
        };
        let operation = VectorOp { kind: VectorKind::BitSelect, ..op }.into();
        Some((Self { operation, ..*self }, vector::insert_as_select(invert)))
    }

    /// Two inputs that can change places without changing the result.
    pub(crate) fn commuting_inputs(&self) -> Option<(usize, usize)> {
        let unshifted = |second| second == SecondOperand::Shifted && self.immediates[0] == 0;
        let commutes = match self.operation {
            Operation::Integer(op) => match op {
                IntegerOp::Arithmetic { subtract: false, second }
                | IntegerOp::Logic { invert: false, second, .. } => unshifted(second),
                IntegerOp::MultiplyAdd { .. } | IntegerOp::MultiplyHigh { .. } => true,
                _ => false,
            },
            Operation::Vector(op) => match op.kind {
                VectorKind::Accumulate { op: LaneOp::Multiply, .. } => return Some((1, 2)),
                VectorKind::Lanewise(op) => matches!(op, LaneOp::Add | LaneOp::Multiply),
                kind => matches!(kind, VectorKind::Logic { invert: false, .. }),
            },
            _ => false,
        };
        commutes.then_some((0, 1))
    }
}

fn logic<B: Bits>(op: LogicOp, invert: bool, a: &Value<B>, b: &Value<B>) -> Value<B> {
    let b = if invert { &b.not() } else { b };
    match op {
        LogicOp::And => a.and(b),
        LogicOp::Or => a.or(b),
        LogicOp::Xor => a.xor(b),
    }
}
