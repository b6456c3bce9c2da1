//! Bit vectors in which each bit is a value or undefined.
//!
//! A [`Value`] pairs its bits with a mask of the undefined ones. Both are [`Bits`]: numbers for
//! the interpreter, terms for Z3. So the two agree on how undefinedness spreads by construction.
//!
//! Every operation here is *monotone*: defining more bits of an input never changes or undefines
//! a defined bit of the result. The prover's structural steps rest on that.

mod arithmetic;
mod concrete;
mod fingerprint;
mod known;
#[cfg(test)]
mod tests;

pub(crate) use concrete::{Concrete, low_mask};
pub(crate) use fingerprint::Fingerprint;
pub use known::Known;

/// Plain bit vectors of 1 to 128 bits. Binary operations take operands of one width.
pub(crate) trait Bits: Clone {
    fn constant(width: u8, value: u128) -> Self;
    /// The value, if it is known without solving.
    fn as_constant(&self) -> Option<u128>;
    fn width(&self) -> u8;
    fn extract(&self, lowest: u8, width: u8) -> Self;
    /// `self` above `low`.
    fn concat(&self, low: &Self) -> Self;
    /// The low `bits` of `self`, under the other bits of `high`.
    fn under(&self, bits: u8, high: &Self) -> Self {
        match self.width().saturating_sub(bits) {
            0 => self.clone(),
            rest => high.extract(bits, rest).concat(&self.extract(0, bits)),
        }
    }
    fn sign_extend(&self, width: u8) -> Self;
    fn not(&self) -> Self;
    fn and(&self, other: &Self) -> Self;
    fn or(&self, other: &Self) -> Self;
    fn xor(&self, other: &Self) -> Self;
    fn add(&self, other: &Self) -> Self;
    fn multiply(&self, other: &Self) -> Self;
    /// Unsigned. Division by zero gives all ones.
    fn divide(&self, other: &Self) -> Self;
    /// One bit.
    fn is_nonzero(&self) -> Self;
    /// One bit: whether `self` is less than `other`, unsigned.
    fn below(&self, other: &Self) -> Self;
    /// `then` if this one bit is set.
    fn choose(&self, then: &Self, otherwise: &Self) -> Self;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Value<B> {
    /// Zero wherever it is undefined.
    bits: B,
    undefined: B,
}

impl<B: Bits> Value<B> {
    pub(crate) fn new(bits: B, undefined: B) -> Self {
        Self { bits: bits.and(&undefined.not()), undefined }
    }

    pub(crate) fn defined(bits: B) -> Self {
        Self { undefined: B::constant(bits.width(), 0), bits }
    }

    pub(crate) fn constant(width: u8, value: u128) -> Self {
        Self::defined(B::constant(width, value))
    }

    pub(crate) fn zero(width: u8) -> Self {
        Self::constant(width, 0)
    }

    pub(crate) fn undefined(width: u8) -> Self {
        Self { bits: B::constant(width, 0), undefined: B::constant(width, u128::MAX) }
    }

    pub(crate) fn bits(&self) -> &B {
        &self.bits
    }

    pub(crate) fn undefined_bits(&self) -> &B {
        &self.undefined
    }

    /// One of the values that it may be: its undefined bits are those of `garbage`, which is as wide.
    pub(crate) fn filled_with(&self, garbage: &B) -> Self {
        Self::defined(self.bits.or(&garbage.and(&self.undefined)))
    }

    pub(crate) fn width(&self) -> u8 {
        self.bits.width()
    }

    fn is_surely_defined(&self) -> bool {
        self.undefined.as_constant() == Some(0)
    }

    /// Its bits with the undefined ones set.
    fn highest(&self) -> B {
        self.bits.or(&self.undefined)
    }

    /// The bits that are defined here, and undefined or different in `other`. None are if `other`
    /// refines `self`.
    pub(crate) fn lost_in(&self, other: &Self) -> B {
        other.undefined.or(&self.bits.xor(&other.bits)).and(&self.undefined.not())
    }

    /// The bits that both define, differently.
    pub(crate) fn disputed_by(&self, other: &Self) -> B {
        self.bits.xor(&other.bits).and(&self.undefined.or(&other.undefined).not())
    }

    /// The least defined value that refines both, if they agree where both are defined.
    pub(crate) fn merge(&self, other: &Self) -> Self {
        Self { bits: self.bits.or(&other.bits), undefined: self.undefined.and(&other.undefined) }
    }

    pub(crate) fn extract(&self, lowest: u8, width: u8) -> Self {
        Self {
            bits: self.bits.extract(lowest, width),
            undefined: self.undefined.extract(lowest, width),
        }
    }

    pub(crate) fn bit(&self, index: u8) -> Self {
        self.extract(index, 1)
    }

    pub(crate) fn sign(&self) -> Self {
        self.bit(self.width() - 1)
    }

    pub(crate) fn concat(&self, low: &Self) -> Self {
        Self { bits: self.bits.concat(&low.bits), undefined: self.undefined.concat(&low.undefined) }
    }

    /// Lays `pieces` side by side, the first lowest.
    pub(crate) fn gather(pieces: impl IntoIterator<Item = Self>) -> Self {
        pieces.into_iter().reduce(|low, high| high.concat(&low)).expect("at least one piece")
    }

    /// Element `index`, of `width` bits.
    pub(crate) fn element(&self, width: u8, index: u8) -> Self {
        self.extract(index * width, width)
    }

    pub(crate) fn elements(&self, width: u8) -> impl DoubleEndedIterator<Item = Self> {
        (0..self.width() / width).map(move |index| self.element(width, index))
    }

    /// `self` with the bits from `lowest` up replaced by `field`.
    pub(crate) fn insert(&self, lowest: u8, field: &Self) -> Self {
        let end = lowest + field.width();
        let low = if lowest > 0 { field.concat(&self.extract(0, lowest)) } else { field.clone() };
        if end < self.width() { self.extract(end, self.width() - end).concat(&low) } else { low }
    }

    /// The low `bits` of `self`, under the other bits of `high`, which is as wide.
    pub(crate) fn under(&self, bits: u8, high: &Self) -> Self {
        Self {
            bits: self.bits.under(bits, &high.bits),
            undefined: self.undefined.under(bits, &high.undefined),
        }
    }

    /// Cut or extended to `width` bits.
    pub(crate) fn resize(&self, width: u8, signed: bool) -> Self {
        match width.checked_sub(self.width()) {
            None => self.extract(0, width),
            Some(0) => self.clone(),
            Some(_) if signed => Self {
                bits: self.bits.sign_extend(width),
                undefined: self.undefined.sign_extend(width),
            },
            Some(extra) => Self::zero(extra).concat(self),
        }
    }

    pub(crate) fn not(&self) -> Self {
        Self { bits: self.highest().not(), undefined: self.undefined.clone() }
    }

    pub(crate) fn and(&self, other: &Self) -> Self {
        let doubtful = self.undefined.or(&other.undefined);
        let undefined = doubtful.and(&self.highest()).and(&other.highest());
        Self { bits: self.bits.and(&other.bits), undefined }
    }

    pub(crate) fn or(&self, other: &Self) -> Self {
        let bits = self.bits.or(&other.bits);
        Self { undefined: self.undefined.or(&other.undefined).and(&bits.not()), bits }
    }

    pub(crate) fn xor(&self, other: &Self) -> Self {
        Self::new(self.bits.xor(&other.bits), self.undefined.or(&other.undefined))
    }

    /// `then` if this one bit is set. If it is undefined, the bits on which both agree.
    pub(crate) fn choose(&self, then: &Self, otherwise: &Self) -> Self {
        let bits = self.bits.choose(&then.bits, &otherwise.bits);
        let undefined = self.bits.choose(&then.undefined, &otherwise.undefined);
        if self.is_surely_defined() {
            return Self { bits, undefined };
        }
        let disputed = then.undefined.or(&then.lost_in(otherwise));
        Self::new(bits, self.undefined.choose(&disputed, &undefined))
    }

    /// Undefined throughout unless the one bit `poison` is surely clear.
    pub(crate) fn poisoned_by(&self, poison: &Self) -> Self {
        poison.choose(&Self::undefined(self.width()), self)
    }
}
