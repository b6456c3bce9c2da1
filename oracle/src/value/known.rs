//! A concrete, partly undefined value as users see it.

use std::fmt;

use super::{Concrete, Value};

/// A value of `width` bits. It prints in hexadecimal, with `?` for a digit that isn't all defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Known {
    /// In bits.
    pub width: u8,
    /// The value, where it is defined.
    pub bits: u128,
    /// A mask of the bits that are not.
    pub undefined: u128,
}

impl Known {
    pub(crate) fn defined(width: u8, bits: u128) -> Self {
        Self::from(&Value::constant(width, bits))
    }
}

impl From<&Value<Concrete>> for Known {
    fn from(value: &Value<Concrete>) -> Self {
        Self { width: value.width(), bits: value.bits.value, undefined: value.undefined.value }
    }
}

impl fmt::Display for Known {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("0x")?;
        (0..self.width.div_ceil(4)).rev().try_for_each(|digit| {
            match self.undefined >> (4 * digit) & 15 {
                0 => write!(f, "{:x}", self.bits >> (4 * digit) & 15),
                _ => f.write_str("?"),
            }
        })
    }
}
