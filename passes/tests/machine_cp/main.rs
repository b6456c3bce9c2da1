//! Text in, snapshot out. `UPDATE_EXPECT=1 cargo test` rewrites the snapshots.
//!
//! To keep the texts short, `%x0` stands for `renamable $x0` and `RET` for `RET_ReallyLR`, and a
//! function's first block needs no label.

mod backward;
mod dead;
mod debug;
mod faults;
mod forward;
mod redundant;
mod spill;

use copyproof_mir::{Abi, AbiOptions, Form, Function, parse, verify};
use copyproof_passes::{BuiltinPass, Fault, Options};
use expect_test::Expect;

const PLAIN: Options = Options { moves_are_copies: false, keep_spill_chains: false, fault: None };
const MOVES: Options = Options { moves_are_copies: true, ..PLAIN };

#[track_caller]
fn check(options: Options, body: &str, expected: Expect) {
    expected.assert_eq(&run(read(body), options));
}

#[track_caller]
fn check_unchanged(options: Options, body: &str) {
    assert_eq!(run(read(body), options), show(&read(body)));
}

/// Checks what the pass leaves with `fault`, which must not be what it leaves without.
#[track_caller]
fn check_fault(fault: Fault, body: &str, expected: Expect) {
    let faulty = run(read(body), Options { fault: Some(fault), ..MOVES });
    assert_ne!(faulty, run(read(body), MOVES));
    expected.assert_eq(&faulty);
}

/// The pass's output, followed by the rules that it breaks. Only a fault may break any.
#[track_caller]
fn run(mut function: Function, options: Options) -> String {
    let abi = Abi::of(&function, &AbiOptions::default());
    assert_eq!(verify(&function, &abi, Form::Allocated), [], "the input is ill-formed");
    BuiltinPass::named("machine-cp").unwrap().run(&mut function, &abi, &options);
    let flaws = verify(&function, &abi, Form::Allocated);
    assert!(flaws.is_empty() || options.fault.is_some(), "{flaws:#?}");
    flaws.iter().fold(show(&function), |text, flaw| format!("{text}breaks {:?}\n", flaw.rule))
}

fn read(body: &str) -> Function {
    let body = body.replace('%', "renamable $").replace("RET ", "RET_ReallyLR ");
    let text = format!("name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    {body}\n");
    parse(&text).unwrap().functions.remove(0)
}

fn show(function: &Function) -> String {
    let body = function.body().to_string();
    let body = body.replace("renamable $", "%").replace("RET_ReallyLR", "RET");
    let lines = body.lines().skip(1).map(str::trim);
    lines.filter(|line| !line.starts_with("liveins:")).flat_map(|line| [line, "\n"]).collect()
}
