//! Arithmetic, comparisons and shifts on partly undefined values.

use copyproof_mir::opcode::ShiftOp;

use super::{Bits, Value};

impl<B: Bits> Value<B> {
    /// A bit of the sum is defined when its inputs are, and the carry into it is the same with
    /// every undefined bit clear as with every one set. That is exact.
    pub(crate) fn add_with_carry(&self, other: &Self, carry: &Self) -> Self {
        let carry = carry.resize(self.width(), false);
        let lowest = self.bits.add(&other.bits).add(&carry.bits);
        if [self, other, &carry].iter().all(|value| value.is_surely_defined()) {
            return Self::defined(lowest);
        }
        let highest = self.highest().add(&other.highest()).add(&carry.highest());
        let undefined = lowest.xor(&highest).or(&self.undefined).or(&other.undefined);
        Self::new(lowest, undefined)
    }

    pub(crate) fn add(&self, other: &Self) -> Self {
        self.add_with_carry(other, &Self::zero(1))
    }

    pub(crate) fn subtract(&self, other: &Self) -> Self {
        self.add_with_carry(&other.not(), &Self::constant(1, 1))
    }

    pub(crate) fn add_or_subtract(&self, other: &Self, subtract: bool) -> Self {
        if subtract { self.subtract(other) } else { self.add(other) }
    }

    pub(crate) fn negate(&self) -> Self {
        Self::zero(self.width()).subtract(self)
    }

    pub(crate) fn absolute(&self) -> Self {
        self.sign().choose(&self.negate(), self)
    }

    /// An undefined bit of one factor spoils the product from its own place upwards, moved up by
    /// the other factor's trailing zeros.
    pub(crate) fn multiply(&self, other: &Self) -> Self {
        let product = self.bits.multiply(&other.bits);
        let first_spoilt = |a: &Self, b: &Self| a.undefined.multiply(&b.highest());
        let spoilt = first_spoilt(self, other).or(&first_spoilt(other, self));
        let negated = spoilt.not().add(&B::constant(self.width(), 1));
        Self::new(product, spoilt.or(&negated))
    }

    /// Unsigned, and zero when dividing by zero.
    pub(crate) fn divide(&self, other: &Self) -> Self {
        let spoilt = self.undefined.or(&other.undefined).is_nonzero().sign_extend(self.width());
        let quotient = Self::new(self.bits.divide(&other.bits), spoilt);
        let surely_zero = self.highest().is_nonzero().and(&other.highest().is_nonzero()).not();
        Self::defined(surely_zero).choose(&Self::zero(self.width()), &quotient)
    }

    pub(crate) fn is_zero(&self) -> Self {
        let surely_nonzero = self.bits.is_nonzero();
        Self::new(surely_nonzero.not(), self.undefined.is_nonzero().and(&surely_nonzero.not()))
    }

    pub(crate) fn less_than(&self, other: &Self, signed: bool) -> Self {
        if signed {
            let sign = Self::constant(self.width(), 1 << (self.width() - 1));
            return self.xor(&sign).less_than(&other.xor(&sign), false);
        }
        let surely = self.highest().below(&other.bits);
        if self.is_surely_defined() && other.is_surely_defined() {
            return Self::defined(surely);
        }
        Self { undefined: self.bits.below(&other.highest()).and(&surely.not()), bits: surely }
    }

    /// `amount` may be the whole width.
    pub(crate) fn shift(&self, op: ShiftOp, amount: u8) -> Self {
        let (width, kept) = (self.width(), self.width() - amount);
        match op {
            _ if amount == 0 => self.clone(),
            ShiftOp::SignedRight if kept == 0 => self.sign().resize(width, true),
            ShiftOp::Left | ShiftOp::Right if kept == 0 => Self::zero(width),
            ShiftOp::Left => self.extract(0, kept).concat(&Self::zero(amount)),
            ShiftOp::Right => self.extract(amount, kept).resize(width, false),
            ShiftOp::SignedRight => self.extract(amount, kept).resize(width, true),
            ShiftOp::Rotate => self.window(self, amount),
        }
    }

    /// By `amount` modulo the width, as a barrel shifter does it.
    pub(crate) fn shift_by(&self, op: ShiftOp, amount: &Self) -> Self {
        let stages = 0..self.width().ilog2() as u8;
        stages.fold(self.clone(), |value, bit| {
            amount.bit(bit).choose(&value.shift(op, 1 << bit), &value)
        })
    }

    /// One register's worth of bits from `start` upwards, of `high` laid above `self`.
    pub(crate) fn window(&self, high: &Self, start: u8) -> Self {
        match start {
            0 => self.clone(),
            _ => high.extract(0, start).concat(&self.extract(start, self.width() - start)),
        }
    }
}
