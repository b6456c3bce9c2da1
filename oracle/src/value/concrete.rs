//! Bit vectors as numbers.

use super::Bits;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Concrete {
    pub(crate) value: u128,
    width: u8,
}

/// The low `width` bits, for a width of 1 to 128.
pub(crate) fn low_mask(width: u8) -> u128 {
    // A shift of 128 bits takes several instructions.
    static MASKS: [u128; 256] = {
        let (mut masks, mut width) = ([u128::MAX; 256], 0);
        while width < 128 {
            masks[width] = (1 << width) - 1;
            width += 1;
        }
        masks
    };
    MASKS[usize::from(width)]
}

impl Concrete {
    fn with(&self, value: u128) -> Self {
        Self::constant(self.width, value)
    }
}

impl Bits for Concrete {
    fn constant(width: u8, value: u128) -> Self {
        Self { value: value & low_mask(width), width }
    }

    fn as_constant(&self) -> Option<u128> {
        Some(self.value)
    }

    fn width(&self) -> u8 {
        self.width
    }

    fn extract(&self, lowest: u8, width: u8) -> Self {
        debug_assert!(lowest + width <= self.width);
        Self::constant(width, self.value >> lowest)
    }

    fn concat(&self, low: &Self) -> Self {
        Self { value: self.value << low.width | low.value, width: self.width + low.width }
    }

    fn under(&self, bits: u8, high: &Self) -> Self {
        Self { value: high.value ^ (high.value ^ self.value) & low_mask(bits), ..*self }
    }

    fn sign_extend(&self, width: u8) -> Self {
        let spare = 128 - self.width;
        Self::constant(width, ((self.value << spare) as i128 >> spare) as u128)
    }

    fn not(&self) -> Self {
        self.with(!self.value)
    }

    fn and(&self, other: &Self) -> Self {
        debug_assert_eq!(self.width, other.width);
        Self { value: self.value & other.value, ..*self }
    }

    fn or(&self, other: &Self) -> Self {
        debug_assert_eq!(self.width, other.width);
        Self { value: self.value | other.value, ..*self }
    }

    fn xor(&self, other: &Self) -> Self {
        debug_assert_eq!(self.width, other.width);
        Self { value: self.value ^ other.value, ..*self }
    }

    fn add(&self, other: &Self) -> Self {
        debug_assert_eq!(self.width, other.width);
        self.with(self.value.wrapping_add(other.value))
    }

    fn multiply(&self, other: &Self) -> Self {
        self.with(self.value.wrapping_mul(other.value))
    }

    fn divide(&self, other: &Self) -> Self {
        self.with(self.value.checked_div(other.value).unwrap_or(u128::MAX))
    }

    fn is_nonzero(&self) -> Self {
        Self { value: (self.value != 0).into(), width: 1 }
    }

    fn below(&self, other: &Self) -> Self {
        Self { value: (self.value < other.value).into(), width: 1 }
    }

    fn choose(&self, then: &Self, otherwise: &Self) -> Self {
        if self.value == 1 { *then } else { *otherwise }
    }
}
