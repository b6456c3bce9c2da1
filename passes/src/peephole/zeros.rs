//! Keeps the zeros that real instructions leave above narrow results.
//!
//! Copies within a bank pass those zeros on, and a SUBREG_TO_REG or the like may expose them much
//! later. Bypassing a copy never loses any: within a bank it changes nothing, and across banks it
//! promised none. Bypassing a real move does, unless the new source has them too.

use copyproof_mir::{Bank, Instruction, Operation, RegClass};

use super::transfer::Transfer;

/// What a new source must promise about the bits above it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Zeros {
    Unneeded,
    /// Whatever the old source promised. Only copies within one bank have been bypassed so far.
    Inherited,
    /// Zeros from this bit up, which a bypassed move supplied.
    From(u8),
}

impl Zeros {
    /// The need that remains once `transfer` is bypassed too.
    pub(super) fn before(self, transfer: &Transfer) -> Self {
        match self {
            Self::Inherited if transfer.is_real && transfer.to.shape().is_narrow() => {
                Self::From(transfer.to.bits)
            }
            Self::Inherited if transfer.changes_bank() => Self::Unneeded,
            _ => self,
        }
    }

    /// Whether a register of `bits` bits meets the need, given the instruction that defines it.
    pub(super) fn are_met_by(self, def: Option<&Instruction>, bits: u8) -> bool {
        let Self::From(start) = self else { return true };
        // LLVM may take a W move for a COPY, so nothing new may come to rely on its zeros.
        let is_real = |def: &Instruction| {
            use Operation::{Integer, Memory, Vector};
            matches!(def.operation(), Integer(_) | Vector(_) | Memory(_)) && !def.is_move()
        };
        bits <= start && def.is_some_and(is_real)
    }
}

/// Whether a call may destroy the zeros above a register of `class`. It keeps only the low half of `$q8`.
pub(super) fn are_lost_at_calls(class: Option<RegClass>) -> bool {
    class.is_some_and(|own| own.shape.bank == Bank::Vector && own.shape.is_narrow())
}
