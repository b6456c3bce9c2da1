//! Limits on work. They count steps and not seconds, so a verdict is the same on every machine.

use std::sync::atomic::{AtomicU64, Ordering};

/// What one kind of work on one pair may still cost. A unit is about a microsecond.
pub(crate) struct Budget(AtomicU64);

/// The kinds of work that have a limit.
#[derive(Clone, Copy)]
pub(crate) enum Work {
    /// A proof with Z3, before any long search for an input.
    QuickProof,
    /// Every way to a proof that is left after that.
    FullProof,
    Audit,
    /// Finding where a failed proof began.
    Locating,
    /// Runs on random and chosen inputs.
    Trials,
    /// The search for an input that reaches one place.
    Steering,
    /// The search of all paths of a small function.
    Exploring,
}

impl Budget {
    /// For a function of `size` instructions. `factor` is the user's.
    pub(crate) fn new(work: Work, size: usize, factor: u32) -> Self {
        let (fixed, each) = match work {
            Work::QuickProof => (600_000, 60),
            Work::FullProof => (5_000_000, 200),
            Work::Audit => (30_000_000, 5000),
            Work::Locating => (300_000, 20),
            Work::Trials => (200_000, 20),
            Work::Steering => (2_000_000, 40),
            Work::Exploring => (3_000_000, 0),
        };
        Self(AtomicU64::new((fixed + each * size as u64).saturating_mul(factor.into())))
    }

    pub(crate) fn left(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.left() == 0
    }

    pub(crate) fn spend(&self, units: usize) {
        self.0.store(self.left().saturating_sub(units as u64), Ordering::Relaxed);
    }
}
