//! Keeps the zeros that real instructions leave above narrow results.
//!
//! Copies within a bank pass those zeros on, and a SUBREG_TO_REG or the like may expose them much
//! later. Bypassing a copy never loses any: within a bank it changes nothing, and across banks it
//! promised none. Bypassing a real move does, unless the new source has them too.

use copyproof_mir::{Function, Instruction, Operation, Reg, VirtReg};
use index_vec::index_vec;
use rustc_hash::FxHashSet;

use super::transfer::Transfer;
use crate::{Fault, Options};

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

/// The virtual registers whose hidden upper bits may come to be read.
pub(super) struct Exposed(FxHashSet<VirtReg>);

impl Exposed {
    /// Works back from each place that exposes upper bits, along the copies that carry them.
    pub(super) fn of(function: &Function, options: &Options) -> Self {
        let mut carried_from = index_vec![Vec::new(); function.virtuals.len()];
        let mut pending = Vec::new();
        for instruction in function.instructions() {
            for transfer in Transfer::all_of(function, instruction) {
                let Reg::Virt(source) = transfer.from.reg else { continue };
                // A W move carries them too, if LLVM takes it for a COPY.
                if transfer.changes_bank() || transfer.is_real && !instruction.is_move() {
                    continue;
                }
                let widens = transfer.to.bits < function.shape(instruction.reg(0)).bits;
                match transfer.to.reg {
                    Reg::Virt(result) if !widens => carried_from[result].push(source),
                    // A physical register can be read later under a wider name.
                    _ => pending.push(source),
                }
            }
        }
        let mut exposed = FxHashSet::default();
        while let Some(reg) = pending.pop() {
            if exposed.insert(reg) && options.guards(Fault::TrackDirectExposureOnly) {
                pending.append(&mut carried_from[reg]);
            }
        }
        Self(exposed)
    }

    /// What the source of `transfer` must promise, and so any that takes its place.
    pub(super) fn need_of(&self, function: &Function, transfer: &Transfer) -> Zeros {
        let widens = transfer.to.bits < function.whole_lanes(transfer.to.reg).shape.bits;
        let is_hidden = matches!(transfer.to.reg, Reg::Virt(result) if !self.0.contains(&result));
        if is_hidden && !widens { Zeros::Unneeded } else { Zeros::Inherited.before(transfer) }
    }

    /// Records that a rewritten instruction now relies on the zeros that the def of `reg` leaves.
    pub(super) fn insert(&mut self, reg: VirtReg) {
        self.0.insert(reg);
    }
}
