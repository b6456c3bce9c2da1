//! What the peephole's file tests must show besides their snapshots.

use std::path::Path;

use copyproof_mir::{Abi, AbiOptions, Form, Function, parse, verify};
use copyproof_passes::{BuiltinPass, Fault, Options};

const PASS: &str = "peephole-opt";

#[test]
fn inputs_and_results_are_in_ssa_form() {
    for function in inputs() {
        assert_eq!(verify(&function, &abi(&function), Form::Ssa), [], "{function}");
        let result = run(&function, None);
        assert_eq!(verify(&result, &abi(&function), Form::Ssa), [], "{result}");
    }
}

#[test]
fn every_safety_condition_decides_some_result() {
    let inputs = inputs();
    for fault in Fault::all().filter(|fault| fault.pass() == PASS) {
        let differs = |input| run(input, Some(fault)).to_string() != run(input, None).to_string();
        assert!(inputs.iter().any(differs), "no file shows {}", fault.name());
    }
}

fn inputs() -> Vec<Function> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files").join(PASS);
    let read = |mechanism| {
        let text = std::fs::read_to_string(folder.join(format!("{mechanism}.mir"))).unwrap();
        parse(&text).unwrap().functions
    };
    BuiltinPass::named(PASS).unwrap().mechanisms.iter().flat_map(read).collect()
}

fn run(input: &Function, fault: Option<Fault>) -> Function {
    let (mut function, options) = (input.clone(), Options { fault, ..Options::default() });
    BuiltinPass::named(PASS).unwrap().run(&mut function, &abi(input), &options);
    function
}

fn abi(function: &Function) -> Abi {
    Abi::of(function, &AbiOptions::default())
}
