//! `junit.xml`: a test for each pass, finding, fixed bug, step and problem.

use std::collections::BTreeMap;

use copyproof_oracle::Verdict;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::Overview;

pub(super) fn document(overview: &Overview) -> String {
    let mut suites = BTreeMap::new();
    let mut add = |suite: &str, name: &str, mut status: TestCaseStatus, message: &str| {
        status.set_message(message);
        let mut test = TestCase::new(name, status);
        test.set_classname(suite);
        suites
            .entry(suite.to_string())
            .or_insert_with(|| TestSuite::new(suite))
            .add_test_case(test);
    };
    let failure = || TestCaseStatus::non_success(NonSuccessKind::Failure);
    for (pass, tally) in &overview.summary.passes {
        let status = match tally.verdicts.contains_key(&Verdict::Proved) {
            true => TestCaseStatus::success(),
            false => TestCaseStatus::skipped(),
        };
        add(pass, "campaign", status, "no function was proved");
    }
    for finding in &overview.summary.findings {
        let standing = overview.status(finding);
        let mut status = if standing == "new" { failure() } else { TestCaseStatus::skipped() };
        status.set_type(finding.verdict.name());
        status.set_description(format!("{}\n{}", finding.path.display(), finding.explanation));
        let message = format!("{standing}: {}: {}", finding.verdict, finding.reason);
        add(&finding.chain.to_string(), &finding.id, status, &message);
    }
    for example in &overview.undecided {
        let message = format!("{}: {}", example.verdict, example.reason);
        add(&example.chain.to_string(), &example.id, TestCaseStatus::skipped(), &message);
    }
    for absent in &overview.absent {
        let status =
            if absent.is_fixed { TestCaseStatus::success() } else { TestCaseStatus::skipped() };
        add("known", &absent.path.to_string_lossy(), status, &absent.remark);
    }
    for (name, code, outcome) in overview.steps() {
        let status = match outcome {
            "passed" => TestCaseStatus::success(),
            "undecided" => TestCaseStatus::skipped(),
            _ => failure(),
        };
        add("steps", name, status, &format!("it exited with code {code}"));
    }
    for problem in &overview.problems {
        add("problems", problem, TestCaseStatus::non_success(NonSuccessKind::Error), problem);
    }
    let mut report = Report::new("copyproof");
    report.add_test_suites(suites.into_values());
    report.to_string().expect("a string takes any text")
}
