//! Prints the table of `docs/faults.md`: `cargo bench --bench faults`.

use copyproof_harness::oracle::{Settings, Verdict};
use copyproof_harness::{Campaign, Case, Fault, Limit, TargetChoice, check_pair};
use rayon::prelude::*;

const SEEDS: [u64; 3] = [1, 2, 3];
const MOST_FUNCTIONS: u64 = 100_000;

fn main() {
    println!("| Fault | Pass | Functions | Caught by |\n|---|---|---|---|");
    let faults: Vec<_> = Fault::all().collect();
    faults
        .par_iter()
        .map(|fault| row(*fault))
        .collect::<Vec<_>>()
        .iter()
        .for_each(|row| println!("{row}"));
}

fn row(fault: Fault) -> String {
    // A second thread would run ahead in the next epoch.
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let (mut counts, mut catchers) = (Vec::new(), Vec::new());
    for seed in SEEDS {
        let (functions, by) = one_thread.install(|| first_catch(fault, seed));
        counts.push(if by.is_empty() { "missed".into() } else { functions.to_string() });
        catchers.extend(by);
    }
    catchers.sort_unstable();
    catchers.dedup();
    let (name, pass) = (fault.name(), fault.pass());
    format!("| `{name}` | {pass} | {} | {} |", counts.join(", "), catchers.join(", "))
}

/// How many functions a campaign tries until it has a finding, and what objects to them.
fn first_catch(fault: Fault, seed: u64) -> (u64, Vec<&'static str>) {
    let (mut target, out) = (TargetChoice::default(), tempfile::tempdir().unwrap());
    target.fault = Some(fault);
    let chains = vec![fault.pass().parse().unwrap()];
    let mut campaign = Campaign::new(target, chains, seed, out.path().into());
    (campaign.limit, campaign.fail_fast, campaign.reduce) =
        (Limit::Count(MOST_FUNCTIONS), true, false);
    let (tally, findings) = campaign.run(&()).unwrap();
    let mut catchers = Vec::new();
    for finding in findings {
        let case = Case::read(&finding.path).unwrap();
        match (finding.verdict, case.header.and_then(|header| header.result)) {
            (Verdict::InvalidOutput, _) => catchers.push("verifier"),
            (Verdict::Miscompiled | Verdict::Suspect, Some(result)) => {
                let (_, checked) =
                    check_pair(&case.module, &result, None, &Settings::default()).remove(0);
                let counterexample = checked.judgement.counterexample.unwrap();
                catchers.extend(counterexample.failed_proof.map(|_| "prover"));
                catchers.extend(checked.judgement.confirmed_by.iter().map(|oracle| oracle.name()));
            }
            (verdict, _) => catchers.push(verdict.name()),
        }
    }
    (tally.functions, catchers)
}
