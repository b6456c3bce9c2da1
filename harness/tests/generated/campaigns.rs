//! Campaigns on the built-in passes, with and without seeded faults.

use copyproof_harness::oracle::Verdict;
use copyproof_harness::{Campaign, Chain, Fault, Finding, Limit, PassKind, Tally, TargetChoice};

fn campaign(chain: &str, fault: Option<Fault>, count: u64) -> (Tally, Vec<Finding>) {
    let (mut target, out) = (TargetChoice::default(), tempfile::tempdir().unwrap());
    target.fault = fault;
    let chains = vec![chain.parse::<Chain>().unwrap()];
    let mut campaign = Campaign::new(target, chains, 1, out.path().into());
    (campaign.limit, campaign.fail_fast) = (Limit::Count(count), true);
    campaign.reduce = fault.is_none();
    campaign.run(&()).unwrap()
}

fn all_proved(chain: &str, count: u64) -> Tally {
    let (tally, findings) = campaign(chain, None, count);
    assert!(findings.is_empty(), "{}\n{}", findings[0].reason, findings[0].explanation);
    assert_eq!(tally.verdicts, [(Verdict::Proved, count)].into(), "{chain}");
    tally
}

#[test]
fn every_mechanism_fires_and_is_proved() {
    for pass in PassKind::ALL {
        let tally = all_proved(pass.name(), 4000);
        for (mechanism, count) in &tally.mechanisms[pass] {
            assert!(*count > 0, "no generated function reaches {mechanism} of {}", pass.name());
        }
    }
}

#[test]
fn both_chains_are_proved() {
    for phis in ["phi-node-elimination", "strong-phi-elimination"] {
        all_proved(&format!("peephole-opt,{phis},twoaddressinstruction,register-coalescer"), 1000);
    }
}

#[test]
fn every_seeded_fault_is_caught() {
    for fault in Fault::all() {
        let (_, findings) = campaign(fault.pass(), Some(fault), 100_000);
        let verdicts: Vec<_> = findings.iter().map(|finding| finding.verdict).collect();
        let is_caught = !verdicts.is_empty() && !verdicts.contains(&Verdict::OracleConflict);
        assert!(is_caught, "{}: {verdicts:?}", fault.name());
    }
}
