//! The shrinking steps, alone and in a greedy loop.

mod canonical;
mod greedy;
mod properties;
mod steps;
mod text;

use copyproof_generate::shrink_candidates;
use copyproof_mir::{AbiOptions, Form, Function};

const CALL: &str = "BL &ext, csr_aarch64_aapcs, implicit-def $lr, implicit $sp";

fn candidates(function: &Function, form: Form) -> impl Iterator<Item = Function> + use<> {
    shrink_candidates(function, &AbiOptions::default(), form)
}

/// Takes the first candidate that `fails` until there is none. Also returns how many it took.
fn reduce(start: Function, form: Form, fails: impl Fn(&Function) -> bool) -> (Function, usize) {
    assert!(fails(&start), "the predicate must hold at first:\n{start}");
    let next = |function: &Function| candidates(function, form).find(&fails);
    let (rounds, last) = std::iter::successors(Some(start), next).enumerate().last().unwrap();
    (last, rounds)
}
