//! The built-in passes' strength beside llc-22's: `cargo bench --bench copies -- COUNT`.

use std::collections::HashMap;
use std::time::Duration;

use copyproof_harness::mir::opcode::IntegerOp;
use copyproof_harness::mir::{Function, Instruction, Module, Opcode, Operand, Operation};
use copyproof_harness::{Checker, TargetChoice, generate};

const CHAINS: [&str; 8] = [
    "machine-cp",
    "peephole-opt",
    "phi-node-elimination",
    "strong-phi-elimination",
    "twoaddressinstruction",
    "register-coalescer",
    "phi-node-elimination,twoaddressinstruction,register-coalescer",
    "strong-phi-elimination,twoaddressinstruction,register-coalescer",
];

fn main() {
    let count = std::env::args().find_map(|arg| arg.parse().ok()).unwrap_or(2000);
    let built_in = TargetChoice::default();
    println!("| Pass or chain | Ours | llc-22 | Ratio |\n|---|---|---|---|");
    for chain in CHAINS {
        let inputs = inputs(chain, count);
        let plain = chain.replace("strong-phi", "phi-node");
        let pairs = results(&built_in, chain, &inputs).zip(results(&llc(), &plain, &inputs));
        // A function on which llc crashes or hangs counts for neither.
        let [ours, theirs] = pairs
            .filter_map(|(ours, theirs)| Some([copies(&ours.unwrap()), copies(&theirs?)]))
            .fold([0, 0], |sum, one| [sum[0] + one[0], sum[1] + one[1]]);
        println!("| `{chain}` | {ours} | {theirs} | {:.3} |", ours as f64 / theirs as f64);
    }
    compare_rewrites(count);
}

fn llc() -> TargetChoice {
    let mut target = TargetChoice::default();
    (target.llc, target.timeout) = (Some("llc-22".into()), Duration::from_secs(3));
    target
}

fn inputs(chain: &str, count: usize) -> Module {
    let functions = generate(&llc(), &chain.parse().unwrap(), 1).unwrap().take(count).collect();
    Module { embedded_ir: None, functions }
}

fn results(
    target: &TargetChoice,
    chain: &str,
    inputs: &Module,
) -> impl Iterator<Item = Option<Function>> + use<> {
    let checker = Checker::new(target, chain.parse().unwrap(), Default::default()).unwrap();
    checker.results(inputs).unwrap().into_iter().map(Result::ok)
}

fn copies(function: &Function) -> usize {
    function.instructions().filter(|instruction| instruction.opcode == Opcode::COPY).count()
}

/// How many of the copy-like instructions that llc's peephole rewrites or erases ours does too.
fn compare_rewrites(count: usize) {
    const PASS: &str = "peephole-opt";
    // llc renumbers registers as it reads them, so both passes start from its numbering.
    let mut renumber = TargetChoice::default();
    renumber.exec = Some("llc-22 -mtriple=aarch64 -x mir -run-pass=none -o - -".into());
    let functions = results(&renumber, PASS, &inputs(PASS, count)).flatten().collect();
    let inputs = Module { embedded_ir: None, functions };
    let pairs =
        results(&TargetChoice::default(), PASS, &inputs).zip(results(&llc(), PASS, &inputs));
    let (mut by_llc, mut by_both) = (0, 0);
    for (input, (ours, theirs)) in inputs.functions.iter().zip(pairs) {
        // llc's own printing makes a function that reads the frame pointer ill-formed.
        let Some(results) = ours.zip(theirs) else { continue };
        let [ours, theirs] = [results.0, results.1].map(|result| copy_sources(&result));
        for (def, sources) in copy_sources(input) {
            if theirs.get(&def) != Some(&sources) {
                by_llc += 1;
                by_both += usize::from(ours.get(&def) != Some(&sources));
            }
        }
    }
    println!(
        "\nOf {by_llc} copy-like instructions that llc rewrites or erases, ours does {by_both}."
    );
}

/// The sources of each virtual register that a copy-like instruction defines, by name.
fn copy_sources(function: &Function) -> HashMap<String, Vec<String>> {
    use Operation::{Copy, ExtractSubreg, InsertSubreg, Integer, RegSequence};
    let entry = |instruction: &Instruction| {
        let name = |operand: &Operand| Some(function.show_reg(operand.reg()?).to_string());
        let mut names = instruction.operands.iter().filter_map(name);
        instruction.reg(0).virt().and(names.next()).map(|def| (def, names.collect()))
    };
    let is_copy_like = |instruction: &&Instruction| {
        matches!(
            instruction.operation(),
            Copy | ExtractSubreg | InsertSubreg | RegSequence | Integer(IntegerOp::MoveBits)
        )
    };
    function.instructions().filter(is_copy_like).filter_map(entry).collect()
}
