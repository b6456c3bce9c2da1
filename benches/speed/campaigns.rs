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

/// How many of a campaign's functions llc-22 takes in a second, with its verifier and in batches of 1,000.
fn llc_alone(pass: &str) -> Result<f64> {
    let target = format!("--pass {pass} --llc llc-22");
    let [functions, _] =
        run(COPYPROOF, &format!("gen --seed 1 {target} --no-vary --count 4000"))?.printed;
    let functions: Vec<&str> = functions.split_inclusive("\n...\n").collect();
    // One result that its verifier rejects would end a batch early, so llc gets the others.
    std::fs::write("all.mir", functions.concat())?;
    let verdicts = run(COPYPROOF, &format!("check all.mir {target} --oracles prover"))?;
    let is_accepted = |function: &&str| {
        let name =
            function.lines().find_map(|line| line.strip_prefix("name: ")).unwrap_or_default();
        verdicts.printed[0].contains(&format!(" {name} ({pass}): proved"))
    };
    let accepted: Vec<&str> = functions.iter().copied().filter(is_accepted).collect();
    let mut seconds = 0.0;
    for batch in accepted.chunks(1000) {
        std::fs::write("batch.mir", batch.concat())?;
        let flags = format!("-mtriple=aarch64-linux-gnu -run-pass={pass} -verify-machineinstrs");
        seconds += run("llc-22", &format!("{flags} -simplify-mir -o - batch.mir"))?.seconds;
    }
    Ok(accepted.len() as f64 / seconds)
}

pub(crate) fn llc() -> Result<()> {
    const COUNT: f64 = 20_000.0;
    let corpus = shlex::try_quote(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus"))?;
    for pass in ["machine-cp", "register-coalescer"] {
        let theirs = llc_alone(pass)?;
        let ours = COUNT
            / fuzz(&format!(
                "--pass {pass} --llc llc-22 --known {corpus} --count {COUNT} --jobs 1"
            ))?
            .seconds;
        let work = format!("Default llc-22 campaign on `{pass}`, with `--known corpus`");
        println!(
            "| {work} | {ours:.0} functions/s | llc alone: {theirs:.0} | {:.2} |",
            ours / theirs
        );
    }
    Ok(())
}

pub(crate) fn jobs() -> Result<()> {
    let wall = |jobs| fuzz(&format!("--pass machine-cp --count 24000 --jobs {jobs}"));
    let (one, two) = (wall(1)?.wall_seconds, wall(2)?.wall_seconds);
    println!("| `--jobs 2`, wall time | {two:.1} s | `--jobs 1`: {one:.1} s | {:.2} |", one / two);
    Ok(())
}

/// The seconds of a build from nothing, and the runs in a second. `wrapper` is that of rustc.
fn build_and_fuzz(wrapper: &str) -> Result<[f64; 2]> {
    const RUNS: f64 = 20_000.0;
    let (root, scratch) = (env!("CARGO_MANIFEST_DIR"), tempfile::tempdir()?);
    let folder = scratch.path().to_str().context("the folder's name is not text")?;
    std::fs::create_dir(scratch.path().join("corpus"))?;
    let fuzz = |runs| {
        let (wrapper, runs) = (format!("RUSTC_WRAPPER={wrapper}"), format!("-runs={runs}"));
        let (target, corpus) = (format!("{folder}/target"), format!("{folder}/corpus"));
        let words = [
            "-C",
            root,
            &wrapper,
            "cargo",
            "fuzz",
            "run",
            "--target-dir",
            &target,
            "machine_cp",
            &corpus,
            "--",
            "-seed=1",
            &runs,
        ];
        run("env", &shlex::try_join(words)?)
    };
    let (build, idle, cost) = (fuzz(0.0)?, fuzz(0.0)?, fuzz(RUNS)?);
    anyhow::ensure!(cost.printed[1].contains("Done "), "cargo fuzz did not finish");
    Ok([build.seconds, RUNS / (cost.seconds - idle.seconds)])
}

/// The peer is the same target with every crate instrumented, as `cargo fuzz` has it by itself.
pub(crate) fn libfuzzer() -> Result<()> {
    let ours = build_and_fuzz(concat!(env!("CARGO_MANIFEST_DIR"), "/fuzz/rustc-wrapper"))?;
    let theirs = build_and_fuzz("")?;
    for (place, work, unit) in
        [(1, "`cargo fuzz run machine_cp`", "runs/s"), (0, "Its cold build", "s")]
    {
        let (ours, theirs) = (ours[place], theirs[place]);
        println!(
            "| {work} | {ours:.0} {unit} | all instrumented: {theirs:.0} | {:.2} |",
            ours / theirs
        );
    }
    Ok(())
}
