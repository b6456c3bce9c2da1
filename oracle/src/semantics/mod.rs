//! The meaning of each instruction, written once for every kind of [`Bits`].
//!
//! An instruction is one or more [`Computation`]s, each a pure function from some values to one.
//! Opcodes that compute a value alike, such as SUB and SUBS, share the computation of it.

mod flags;
mod integer;
mod memory;
mod predicate;
mod vector;

use copyproof_mir::opcode::{
    IntegerOp, LaneOp, Layout, LogicOp, SecondOperand, ShiftOp, VectorKind, VectorOp,
};
use copyproof_mir::{InstructionFlags, Operation};

pub(crate) use self::predicate::PredicateOp;
use crate::value::{Bits, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Computation {
    pub(crate) operation: Operation,
    pub(crate) port: Port,
    /// The width of the result.
    pub(crate) bits: u8,
    /// The instruction's immediates in order, then zeros.
    pub(crate) immediates: [i64; 3],
    /// Flags such as `nsw`, which make the result poison when they are false.
    pub(crate) promises: InstructionFlags,
}

/// Which of an instruction's values a computation gives, and so what its inputs are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Port {
    /// A register that it writes, from those that it reads and then its condition or carry.
    /// For a load: from the loaded pieces, then the registers that it reads.
    Result(u8),
    /// NZCV, from the same inputs.
    Flags,
    /// Whether a sum overflows although it promises not to, from the same inputs.
    BrokenPromise,
    /// Whether a branch is taken.
    Condition,
    /// From the base and the offset register.
    Address,
    /// The written-back base, from the same.
    NewBase,
    /// A piece of what a store writes, from its data registers.
    Stored(u8),
    Predicate(PredicateOp),
    /// A value of an instruction whose meaning is unknown. The immediates identify that instruction.
    Opaque {
        output: u8,
        commutes: bool,
    },
    /// Its one input, moved up by so many bits, or down if they are negative.
    Shifted(i8),
    /// The first of two bits if a third is set, where a branch chooses: it is undefined if the third is.
    Decision,
    /// The address of the stack object that the first two immediates identify. The third is its size if
    /// it is gone once the function returns.
    StackObject,
}

impl Computation {
    /// One that belongs to no opcode.
    pub(crate) fn of_port(port: Port, bits: u8) -> Self {
        Self {
            operation: Operation::Unknown,
            port,
            bits,
            immediates: [0; 3],
            promises: Default::default(),
        }
    }

    pub(crate) fn shift(bits: i8) -> Self {
        Self::of_port(Port::Shifted(bits), 128)
    }

    /// An address plus so many bytes.
    pub(crate) fn offset(bytes: i64) -> Self {
        let operation =
            IntegerOp::Arithmetic { subtract: false, second: SecondOperand::Immediate }.into();
        Self { operation, immediates: [bytes, 0, 0], ..Self::of_port(Port::Result(0), 64) }
    }

    /// The first of two inputs if a third, of one bit, is set.
    pub(crate) fn select(bits: u8) -> Self {
        let operation = IntegerOp::Select { invert: false, increment: false }.into();
        Self { operation, ..Self::of_port(Port::Result(0), bits) }
    }

    pub(crate) fn evaluate<B: Bits>(&self, inputs: &[Value<B>]) -> Value<B> {
        match self.port {
            Port::Predicate(op) => return predicate::evaluate(op, inputs),
            Port::Decision => {
                let [taken, other, test] = inputs else {
                    unreachable!("a decision has three inputs")
                };
                return test.and(taken).or(&test.not().and(other)).xor(&test.xor(test));
            }
            Port::Shifted(bits) => {
                let direction = if bits < 0 { ShiftOp::Right } else { ShiftOp::Left };
                return inputs[0].resize(128, false).shift(direction, bits.unsigned_abs());
            }
            _ => {}
        }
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

    /// Whether a promise may make it poison where [`Self::evaluate`] gives a value. Only the
    /// overflow of a sum's result has a settled meaning.
    pub(crate) fn has_doubtful_promise(&self) -> bool {
        !self.promises.is_empty() && (self.port == Port::Flags || !self.promises_only_no_overflow())
    }

    fn promises_only_no_overflow(&self) -> bool {
        use IntegerOp::{Arithmetic, WithCarry};
        matches!(self.operation, Operation::Integer(Arithmetic { .. } | WithCarry { .. }))
            && self
                .promises
                .without(InstructionFlags::NSW)
                .without(InstructionFlags::NUW)
                .is_empty()
    }

    /// What it gives at least, whatever its promises mean.
    pub(crate) fn evaluate_at_worst<B: Bits>(&self, inputs: &[Value<B>]) -> Value<B> {
        if !self.has_doubtful_promise() {
            return self.evaluate(inputs);
        }
        if !self.promises_only_no_overflow() {
            return Value::undefined(self.bits);
        }
        let is_broken = Self { port: Port::BrokenPromise, bits: 1, ..*self }.evaluate(inputs);
        self.evaluate(inputs).poisoned_by(&is_broken)
    }

    /// An immediate that the verifier has found to be a small count or code.
    fn immediate(&self, index: usize) -> u8 {
        self.immediates[index] as u8
    }

    /// Whether `other` gives the same value from the same inputs, and is poison no more often.
    pub(crate) fn is_refined_by(&self, other: &Self) -> bool {
        other.promises.without(self.promises).is_empty()
            && *self == Self { promises: self.promises, ..*other }
    }

    /// Whether it has no meaning to [`Self::evaluate`].
    pub(crate) fn is_opaque(&self) -> bool {
        matches!(self.port, Port::Opaque { .. } | Port::StackObject)
    }

    /// Whether it has carries. Masks of undefined bits are exact for one such operation, but may call
    /// a bit undefined after two in a row that is the same whatever the undefined bits are.
    pub(crate) fn mixes_bits(&self) -> bool {
        use {IntegerOp::*, LaneOp::*, VectorKind::*};
        match self.operation {
            Operation::Integer(op) => matches!(op, Arithmetic { .. } | MultiplyAdd { .. }),
            Operation::Vector(op) => matches!(
                op.kind,
                Lanewise(Add | Subtract | Multiply | Negate) | Accumulate { op: Multiply, .. }
            ),
            _ => matches!(self.port, Port::Address | Port::NewBase),
        }
    }

    /// Whether it is opaque, or multiplies or divides, which Z3 can't reason about in useful time.
    pub(crate) fn is_beyond_solver(&self) -> bool {
        use IntegerOp::{Divide, MultiplyAdd, MultiplyHigh};
        match self.operation {
            Operation::Unknown => self.is_opaque(),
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

    /// The input that it passes on unchanged, given which inputs are zero.
    pub(crate) fn moved_input(&self, is_zero: impl Fn(usize) -> bool) -> Option<usize> {
        let or =
            IntegerOp::Logic { op: LogicOp::Or, invert: false, second: SecondOperand::Shifted };
        match self.operation {
            _ if !self.promises.is_empty() || self.port == Port::Flags => None,
            Operation::Integer(IntegerOp::MoveBits) => Some(0),
            Operation::Memory(op) if matches!(self.port, Port::Result(_)) => {
                (matches!(op.layout, Layout::Plain { .. }) && 8 * op.bytes == self.bits)
                    .then_some(0)
            }
            Operation::Integer(op) if op == or && self.immediates[0] == 0 && is_zero(0) => Some(1),
            _ => None,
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
            Operation::Unknown => matches!(self.port, Port::Opaque { commutes: true, .. }),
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
