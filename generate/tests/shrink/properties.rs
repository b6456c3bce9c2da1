//! What holds for every candidate of generated functions.

use copyproof_generate::{Config, seeded};
use copyproof_mir::analysis::Footprint;
use copyproof_mir::{Abi, AbiOptions, Form, Function, Instruction, Operation, parse};

use crate::candidates;
use crate::text::flaws;

pub(crate) fn generated(count: u64) -> impl Iterator<Item = (Form, Function)> {
    [Form::Allocated, Form::Ssa, Form::NoPhis, Form::TwoAddress].into_iter().flat_map(move |form| {
        let config = Config { form, ..Config::default() };
        (0..count).map(move |index| (form, seeded(&config, 7, index)))
    })
}

/// How many `undef` uses and IMPLICIT_DEFs it has.
fn undefined_sources(function: &Function) -> [usize; 2] {
    let uses = function.instructions().flat_map(Instruction::regs).filter(|o| !o.is_def && o.undef);
    let defs = function.instructions().filter(|i| i.operation() == Operation::ImplicitDef);
    [uses.count(), defs.count()]
}

#[test]
fn candidates_are_well_formed_and_no_longer_and_add_nothing_undefined() {
    for (form, function) in generated(3) {
        let [uses, defs] = undefined_sources(&function);
        for candidate in candidates(&function, form) {
            let reread = parse(&candidate.to_string()).unwrap().functions.remove(0);
            assert_eq!(flaws(&reread, form), [], "{candidate}");
            assert!(candidate.instruction_count() <= function.instruction_count());
            let [new_uses, new_defs] = undefined_sources(&candidate);
            // An `undef` copy may become an IMPLICIT_DEF.
            assert!(
                new_uses <= uses && new_uses + new_defs <= uses + defs,
                "{function}{candidate}"
            );
        }
    }
}

/// Whether some read takes a hardware register that its block hasn't been given or written.
fn reads_empty_register(function: &Function) -> bool {
    let always_live = Abi::of(function, &AbiOptions::default()).always_live();
    function.blocks.iter().any(|block| {
        let mut held = block.live_in_units();
        block.instructions.iter().map(Footprint::of).any(|footprint| {
            let is_short = !(held | always_live).contains_all(footprint.reads);
            held = footprint.defined_after(held);
            is_short
        })
    })
}

#[test]
fn no_candidate_reads_a_tuple_that_has_lost_a_member() {
    for (form, function) in generated(8).filter(|(_, f)| !reads_empty_register(f)) {
        let culprit = candidates(&function, form).take(150).find(reads_empty_register);
        assert_eq!(culprit.map(|candidate| candidate.to_string()), None, "{function}");
    }
}

#[test]
fn the_same_function_gives_the_same_candidates() {
    for (form, function) in generated(2) {
        let texts = || candidates(&function, form).take(40).map(|one| one.to_string());
        assert!(texts().eq(texts()));
    }
}

#[test]
fn no_function_comes_back_even_when_the_mildest_step_is_always_taken() {
    for (form, function) in generated(12).filter(|(_, f)| f.instruction_count() <= 12) {
        let mildest = |function: &Function| candidates(function, form).last();
        let mut seen = std::collections::HashSet::new();
        for step in std::iter::successors(Some(function), mildest) {
            assert!(seen.insert(step.to_string()), "{step}");
        }
    }
}
