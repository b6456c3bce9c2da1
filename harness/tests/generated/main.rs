//! Seeded, quick slices of what the campaigns and fuzz targets do at length.

mod campaigns;
mod fuzz_targets;
mod grouping;
mod opcodes;

use rand::{RngCore, SeedableRng};
use rand_pcg::Pcg64Mcg;

/// `count` strings of `length` random bytes.
fn random_bytes(seed: u64, count: usize, length: usize) -> impl Iterator<Item = Vec<u8>> {
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    (0..count).map(move |_| {
        let mut bytes = vec![0; length];
        rng.fill_bytes(&mut bytes);
        bytes
    })
}
