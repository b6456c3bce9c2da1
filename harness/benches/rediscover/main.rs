//! How soon campaigns from nothing find LLVM's known bugs: `cargo bench --bench rediscover`.
//!
//! Arguments after `--`: `--seeds N`, `--seconds N` (of processor time, for each campaign),
//! `--setups LIST`, and a text that the names of the wanted hunts contain.

mod evidence;
mod hunt;

use std::collections::BTreeMap;
use std::process::Command;

use hunt::{HUNTS, Hunt};
use rayon::prelude::*;

/// A name, whether feedback is on, and whether swarm testing is. The first is the default.
const SETUPS: [(&str, bool, bool); 4] = [
    ("swarm", false, true),
    ("both", true, true),
    ("feedback", true, false),
    ("plain", false, false),
];

fn main() {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let value = |flag| args.iter().position(|arg| arg == flag).and_then(|at| args.get(at + 1));
    let number =
        |flag, default| value(flag).map_or(default, |text| text.parse().expect("a number"));
    let seconds = number("--seconds", 60);
    let named = value("--setups").map(|list| list.split(',').collect::<Vec<_>>());
    let setups =
        SETUPS.iter().filter(|setup| named.as_ref().is_none_or(|all| all.contains(&setup.0)));
    let setups: Vec<_> = setups.collect();
    let filter = args.last().filter(|_| args.len() % 2 == 1);
    let hunts = HUNTS.iter().filter(|hunt| filter.is_none_or(|text| hunt.name().contains(text)));
    if value("--only-seed").is_some() {
        let (_, feedback, swarm) = *setups[0];
        return hunts.for_each(|hunt| hunt.run(number("--only-seed", 1), seconds, feedback, swarm));
    }

    let names: Vec<_> = setups.iter().map(|setup| setup.0).collect();
    println!("| Bug | llc | {} |\n|---|---|{}", names.join(" | "), "---|".repeat(names.len()));
    let (hunts, seeds): (Vec<_>, _) = (hunts.collect(), number("--seeds", 5));
    let row = |hunt: &&Hunt| -> Vec<Vec<_>> {
        let run = |setup, seed| times(hunt, setup, seed, seconds);
        names
            .par_iter()
            .map(|setup| (1..=seeds).into_par_iter().map(|seed| run(setup, seed)).collect())
            .collect()
    };
    let mut spent = BTreeMap::<&str, f64>::new();
    for (hunt, columns) in hunts.iter().zip(hunts.par_iter().map(row).collect::<Vec<_>>()) {
        for bug in hunt.bugs {
            let cells: Vec<_> = columns.iter().map(|runs| median(runs, bug, seconds)).collect();
            println!("| `{bug}` | {} | {} |", hunt.version, cells.join(" | "));
        }
        *spent.entry(hunt.pass).or_default() +=
            columns.iter().flatten().map(|run| run["all"]).sum::<f64>();
    }
    println!("\nProcessor seconds in all: {spent:.0?}");
}

/// When one campaign found each bug. It has a process of its own, whose time is its alone.
fn times(hunt: &Hunt, setup: &str, seed: u64, seconds: u64) -> BTreeMap<String, f64> {
    let flags = format!("--only-seed {seed} --seconds {seconds} --setups {setup} {}", hunt.name());
    let output =
        Command::new(std::env::current_exe().unwrap()).args(flags.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8(output.stdout).unwrap();
    eprintln!("{} {setup} seed {seed}: {}", hunt.name(), printed.trim().replace('\n', ", "));
    let lines = printed.lines().filter_map(|line| line.split_once(' '));
    lines.map(|(bug, time)| (bug.into(), time.parse().unwrap())).collect()
}

/// With the number of runs that found it, unless all did.
fn median(runs: &[BTreeMap<String, f64>], bug: &str, seconds: u64) -> String {
    let mut times: Vec<f64> = runs.iter().filter_map(|run| run.get(bug)).copied().collect();
    times.sort_by(f64::total_cmp);
    let middle =
        times.get(runs.len() / 2).map_or(format!("over {seconds}"), |time| format!("{time:.1}"));
    if times.len() == runs.len() {
        middle
    } else {
        format!("{middle} ({} of {})", times.len(), runs.len())
    }
}
