//! The prover's soundness on mutants of right results: `cargo bench --bench mutants -- COUNT FIRST`.

use std::collections::BTreeMap;
use std::time::Instant;

use copyproof_harness::fuzz_targets::mutant;
use rand::{RngCore, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

fn main() {
    let mut numbers = std::env::args().filter_map(|arg| arg.parse::<u64>().ok());
    let (count, first) = (numbers.next().unwrap_or(1_000_000), numbers.next().unwrap_or(0));
    let judge = |number: u64| {
        let (mut rng, mut bytes) = (Pcg64Mcg::seed_from_u64(number), [0; 2000]);
        loop {
            rng.fill_bytes(&mut bytes);
            match mutant(&bytes) {
                Ok(None) => {}
                Ok(Some(mutant)) => return (mutant.is_told_apart, mutant.is_proved),
                Err(report) => panic!("mutant {number}: {report}"),
            }
        }
    };
    let (start, mut tally) = (Instant::now(), BTreeMap::<_, u64>::new());
    let outcomes: Vec<_> = (first..first + count).into_par_iter().map(judge).collect();
    outcomes.into_iter().for_each(|outcome| *tally.entry(outcome).or_default() += 1);
    println!("{count} mutants in {:.0?}; none is both told apart and proved", start.elapsed());
    for ((is_told_apart, is_proved), count) in tally {
        println!("{count:>9}  told apart: {is_told_apart:<5}  proved: {is_proved}");
    }
}
