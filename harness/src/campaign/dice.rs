//! Hashes and random numbers that repeat exactly.

use std::hash::{Hash, Hasher};

use rand_pcg::Pcg64Mcg;

/// The same on every run and machine.
pub(super) fn steady_hash(value: impl Hash) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Random numbers that depend on `purpose` alone.
pub(super) fn dice_for(purpose: impl Hash) -> Pcg64Mcg {
    rand::SeedableRng::seed_from_u64(steady_hash(purpose))
}
