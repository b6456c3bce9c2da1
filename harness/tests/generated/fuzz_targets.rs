//! The checks behind the libFuzzer targets, on random bytes.

use copyproof_harness::{PassKind, fuzz_targets};

use crate::random_bytes;

fn passes_on(count: usize, check: impl Fn(&[u8]) -> Result<(), String>) {
    for (number, bytes) in random_bytes(1, count, 2000).enumerate() {
        let length = [2000, 200, number % 100, 3][number % 4];
        check(&bytes[..length]).unwrap_or_else(|report| panic!("{report}"));
    }
}

#[test]
fn each_pass_and_the_chain_are_proved() {
    let names = PassKind::ALL.iter().map(|pass| pass.name().replace('-', "_"));
    for target in names.chain(["chain".into()]) {
        passes_on(200, |bytes| fuzz_targets::pass(&target, bytes));
    }
}

#[test]
fn damaged_text_panics_nothing() {
    passes_on(3000, fuzz_targets::parser);
    passes_on(3000, fuzz_targets::header);
    passes_on(500, fuzz_targets::campaign);
}

#[test]
fn the_interpreter_and_unicorn_agree() {
    passes_on(2000, fuzz_targets::emulator);
}

#[test]
fn no_mutant_that_the_interpreter_tells_apart_is_proved() {
    let (mut told_apart, mut proved) = (0, 0);
    for bytes in random_bytes(2, 4000, 1200) {
        let mutant = fuzz_targets::mutant(&bytes).unwrap_or_else(|report| panic!("{report}"));
        told_apart += usize::from(mutant.is_some_and(|mutant| mutant.is_told_apart));
        proved += usize::from(mutant.is_some_and(|mutant| mutant.is_proved));
    }
    // Either oracle would pass by always saying no.
    assert!(told_apart > 1000 && proved > 300, "{told_apart} told apart, {proved} proved");
}
