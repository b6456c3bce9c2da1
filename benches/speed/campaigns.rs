//! The rows about fuzzing.

use anyhow::{Context, Result};

use crate::clock::{COPYPROOF, Cost, run};
use crate::peer;

const CHAIN: &str = "peephole-opt,phi-node-elimination,twoaddressinstruction,register-coalescer";

fn fuzz(flags: &str) -> Result<Cost> {
    _ = std::fs::remove_dir_all("out");
    run(COPYPROOF, &format!("fuzz --seed 1 --out out --format json {flags}"))
}

pub(crate) fn built_in() -> Result<()> {
    let theirs = peer::instructions_per_second()?;
    for (work, flags) in [
        ("Built-in `machine-cp`, all oracles", "--pass machine-cp --count 12000"),
        ("The same, prover alone", "--pass machine-cp --count 24000 --oracles prover"),
        ("Built-in chain, prover alone", &format!("--pass {CHAIN} --count 4000 --oracles prover")),
    ] {
        let cost = fuzz(&format!("{flags} --jobs 1"))?;
        let ours = cost.summary("instructions")? / cost.seconds;
        let ratio = ours / theirs;
        println!("| {work} | {ours:.0} instructions/s | regalloc2: {theirs:.0} | {ratio:.2} |");
    }
    Ok(())
}

pub(crate) fn llc() -> Result<()> {
    const COUNT: usize = 6000;
    let flags = format!("--pass machine-cp --llc llc-22 --no-vary --count {COUNT}");
    let [functions, _] = run(COPYPROOF, &format!("gen --seed 1 {flags}"))?.printed;
    let functions: Vec<&str> = functions.split_inclusive("\n...\n").collect();
    // One result that its verifier rejects would end a batch early, so llc gets the others.
    std::fs::write("all.mir", functions.concat())?;
    let verdicts = run(COPYPROOF, "check all.mir --pass machine-cp --llc llc-22 --oracles prover")?;
    let is_accepted = |function: &&str| {
        let name =
            function.lines().find_map(|line| line.strip_prefix("name: ")).unwrap_or_default();
        verdicts.printed[0].contains(&format!(" {name} (machine-cp): proved"))
    };
    let accepted: Vec<&str> = functions.iter().copied().filter(is_accepted).collect();
    let mut seconds = 0.0;
    for batch in accepted.chunks(1000) {
        std::fs::write("batch.mir", batch.concat())?;
        let flags = "-mtriple=aarch64-linux-gnu -run-pass=machine-cp -verify-machineinstrs";
        seconds += run("llc-22", &format!("{flags} -simplify-mir -o - batch.mir"))?.seconds;
    }
    let theirs = accepted.len() as f64 / seconds;
    for (work, oracles) in
        [("llc-22 campaign, all oracles", ""), ("The same, prover alone", "--oracles prover")]
    {
        let cost = fuzz(&format!("{flags} --no-feedback --no-reduce --jobs 1 {oracles}"))?;
        let ours = COUNT as f64 / cost.seconds;
        let ratio = ours / theirs;
        println!("| {work} | {ours:.0} functions/s | llc alone: {theirs:.0} | {ratio:.2} |");
    }
    Ok(())
}

pub(crate) fn jobs() -> Result<()> {
    let wall = |jobs| fuzz(&format!("--pass machine-cp --count 24000 --jobs {jobs}"));
    let (one, two) = (wall(1)?.wall_seconds, wall(2)?.wall_seconds);
    println!("| `--jobs 2`, wall time | {two:.1} s | `--jobs 1`: {one:.1} s | {:.2} |", one / two);
    Ok(())
}

pub(crate) fn libfuzzer() -> Result<()> {
    const RUNS: f64 = 20_000.0;
    let project = shlex::try_quote(concat!(env!("CARGO_MANIFEST_DIR"), "/fuzz"))?;
    let corpus = std::path::absolute("corpus")?;
    std::fs::create_dir_all(&corpus)?;
    let corpus = shlex::try_quote(corpus.to_str().context("the folder's name is not text")?)?;
    let fuzz = |runs| {
        let target = format!("--fuzz-dir {project} machine_cp {corpus}");
        run("cargo", &format!("fuzz run {target} -- -seed=1 -runs={runs}"))
    };
    fuzz(0.0)?;
    let (idle, cost) = (fuzz(0.0)?, fuzz(RUNS)?);
    anyhow::ensure!(cost.printed[1].contains("Done "), "cargo fuzz did not finish");
    let rate = RUNS / (cost.seconds - idle.seconds);
    println!("| `cargo fuzz run machine_cp` | {rate:.0} runs/s | | |");
    Ok(())
}
