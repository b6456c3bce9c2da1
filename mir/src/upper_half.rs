//! LLVM's made-up registers for the bits that a narrow register leaves out, such as `$w2_hi`.
//!
//! Since LLVM 20, liveness analyses name them in implicit operands. No instruction reads or writes
//! one by itself.

use crate::{Operand, PhysReg, Shape, Unit};

/// An implicit operand such as `implicit killed $d1_hi`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UpperHalf {
    /// The hardware register. For `$q1_hi` it is all of `$z1` that lies above `$q1`.
    pub unit: Unit,
    /// Its lowest bit in `unit`.
    pub start: u8,
    /// The bit above its highest.
    pub end: u8,
    /// Whether it is an `implicit-def`.
    pub is_def: bool,
    /// Whether it has the flag `undef`.
    pub is_undef: bool,
}

impl Operand {
    /// The bits that it names, if it is the upper half of a register.
    pub fn upper_half(&self) -> Option<UpperHalf> {
        let Self::Text(text) = self else { return None };
        let (flags, name) = text.strip_suffix("_hi")?.rsplit_once('$')?;
        let is_def = flags.starts_with("implicit-def ");
        let low = PhysReg::from_name(name).filter(|_| is_def || flags.starts_with("implicit "))?;
        let (unit, start, end) = match low.shape() {
            Shape::Q | Shape::Z => (low.unit(0).upper(), 0, 128),
            Shape { bits, count: 1, .. } if low.shape().is_narrow() => {
                (low.unit(0), bits, 2 * bits)
            }
            _ => return None,
        };
        Some(UpperHalf { unit, start, end, is_def, is_undef: flags.contains("undef ") })
    }
}
