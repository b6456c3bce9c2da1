//! Limits on work. They count steps and not seconds, so a verdict is the same on every machine.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;

use crate::value::Fingerprint;

/// What one kind of work on one pair may still cost. A unit is about a microsecond.
pub(crate) struct Budget {
    left: AtomicU64,
    /// The answers of Z3 that it has paid for.
    answers: Mutex<FxHashMap<Fingerprint, bool>>,
}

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
        let left = AtomicU64::new((fixed + each * size as u64).saturating_mul(factor.into()));
        Self { left, answers: Mutex::default() }
    }

    /// The answer to `query`. Only the first time does `ask` get it, and pay for it.
    pub(crate) fn once(&self, query: Fingerprint, ask: impl FnOnce() -> bool) -> bool {
        let answers = || self.answers.lock().expect("nothing panics with the lock held");
        let known = answers().get(&query).copied();
        let answer = known.unwrap_or_else(ask);
        answers().insert(query, answer);
        answer
    }

    pub(crate) fn left(&self) -> u64 {
        self.left.load(Ordering::Relaxed)
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.left() == 0
    }

    pub(crate) fn spend(&self, units: usize) {
        self.left.store(self.left().saturating_sub(units as u64), Ordering::Relaxed);
    }
}
