//! Time and memory at 1, 10 and 100 times the usual size of a function.

use std::time::Instant;

use anyhow::Result;
use copyproof_harness::mir::parse;

use crate::clock::{COPYPROOF, run};
use crate::files::function_with_one_bug;

const USUAL_SIZE: usize = 40;

/// How many instructions the parser and the prover get, in functions of each size.
const IN_ALL: usize = 200_000;

pub(crate) fn table() -> Result<()> {
    println!(
        "\n| Instructions | Parser | `check`, prover alone | `reduce` through llc |\n|---|---|---|---|"
    );
    for size in [1, 10, 100].map(|times| times * USUAL_SIZE) {
        let (function, count) = (function_with_one_bug(size), IN_ALL / size);
        let named = |number| function.replace("name: f", &format!("name: f{number}"));
        let text: String = (0..count).map(named).collect();
        let start = Instant::now();
        parse(&text)?;
        let parser = start.elapsed().as_secs_f64();
        std::fs::write("many.mir", text)?;
        std::fs::write("one.mir", function)?;
        let check = run(COPYPROOF, "check many.mir --pass machine-cp --oracles prover --jobs 1")?;
        let reduce = run(COPYPROOF, "reduce one.mir --pass machine-cp --llc llc-19")?;
        let [parser, prover] = [parser, check.seconds].map(|seconds| 1e3 * seconds / count as f64);
        println!(
            "| {size} | {parser:.3} ms | {prover:.2} ms, {:.0} MB | {:.2} s, {:.0} MB |",
            check.megabytes, reduce.seconds, reduce.megabytes
        );
    }
    Ok(())
}
