//! Wrong transformations that a plausible prover accepts.

use copyproof_mir::parse;
use copyproof_oracle::{Settings, SolverUse, Verdict, judge};

#[test]
fn none_is_proved() {
    let [before, after] =
        [include_str!("wrong_pairs/before.mir"), include_str!("wrong_pairs/after.mir")]
            .map(|text| parse(text).unwrap().functions);
    assert_eq!((before.len(), after.len()), (12, 12));
    for (before, after) in before.iter().zip(&after) {
        for solver in [SolverUse::WhenNeeded, SolverUse::Always] {
            let mut settings = Settings::default();
            settings.solver = solver;
            let verdict = judge(before, after, &settings).verdict;
            let is_excuse = [
                Verdict::Proved,
                Verdict::InvalidInput,
                Verdict::OracleConflict,
                Verdict::Unsupported,
            ];
            assert!(!is_excuse.contains(&verdict), "{} is {verdict}", before.name);
        }
    }
}
