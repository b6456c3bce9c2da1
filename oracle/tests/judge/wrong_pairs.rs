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

/// Each file of `holes/` is an original, with `-` and `+` lines that make it a wrong result.
#[test]
fn no_hole_is_proved_though_its_original_is() {
    let files =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/judge/holes")).unwrap();
    let files: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    assert!(files.len() >= 40);
    let mut wrong = Vec::new();
    for path in files {
        let text = std::fs::read_to_string(&path).unwrap();
        let [before, after] = ['-', '+'].map(|own| {
            let lines = text.lines().filter(|line| line.starts_with([' ', own]));
            let text: String = lines.flat_map(|line| [line.get(2..).unwrap_or(""), "\n"]).collect();
            parse(&text).unwrap().functions.remove(0)
        });
        let mut sparing = Settings::default();
        sparing.tests_unchanged = false;
        let [same, changed] = [(&before, Settings::default()), (&after, sparing)]
            .map(|(side, settings)| judge(&before, side, &settings).verdict);
        if same != Verdict::Proved || matches!(changed, Verdict::Proved | Verdict::OracleConflict) {
            wrong.push((path, same, changed));
        }
    }
    assert_eq!(wrong, []);
}
