//! Reads what a failing llc wrote to standard error.

use copyproof_oracle::Verdict;

use super::batch::{Culprit, Failure, Trouble};
use super::process::{End, Finished};

/// The verdict on a pass that brought llc down, the function that it was working on, and why.
pub(crate) fn death(finished: &Finished) -> (Verdict, Option<String>, String) {
    let Failure { culprit, message, .. } = diagnose(finished);
    let name = if let Some(Culprit::Named(name)) = culprit { Some(name) } else { None };
    match finished.end {
        End::TimedOut => {
            (Verdict::Hung, name, "the pass was still running at the time limit".into())
        }
        _ => (Verdict::Crashed, name, message),
    }
}

pub(super) fn diagnose(finished: &Finished) -> Failure {
    let errors = &finished.errors;
    let after =
        |prefix: &str| errors.lines().find_map(|line| Some(line.split_once(prefix)?.1.trim()));
    let named = |name: &str| Culprit::Named(name.into());
    let running = after("Running pass '").and_then(|_| after("' on function '@"));
    let running = running.map(|name| named(name.trim_end_matches('\'').trim_matches('"')));

    if let Some(problem) = after("*** Bad machine code: ") {
        let problem = problem.trim_end_matches(['*', ' ']);
        // The parser verifies each function too, but not from inside a pass.
        let (trouble, what) =
            if running.is_some() && !errors.contains("# After Live Interval Analysis") {
                (Trouble::Objection, "result")
            } else {
                (Trouble::Refusal, "original")
            };
        let message = format!("LLVM's verifier rejects the {what}: {problem}");
        return Failure { trouble, culprit: after("- function:").map(named), message };
    }
    if let Some(problem) = after("error: ").filter(|_| running.is_none()) {
        let place = after("<stdin>:").and_then(|rest| rest.split(':').next()?.parse().ok());
        let problem = problem.strip_prefix("<stdin>:").map_or(problem, |rest| {
            rest.trim_start_matches(|c: char| c.is_ascii_digit() || ": ".contains(c))
        });
        return Failure {
            trouble: Trouble::Refusal,
            culprit: place.map(Culprit::OnLine),
            message: format!("llc cannot load it: {problem}"),
        };
    }
    let cause = after("LLVM ERROR: ").or(after("Assertion ")).or(after("UNREACHABLE executed"));
    let message = format!(
        "llc {}{}",
        finished.end.describe(),
        cause.map(|cause| format!(": {cause}")).unwrap_or_default()
    );
    Failure { trouble: Trouble::Crash, culprit: running, message }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn diagnosis(end: End, errors: &str) -> (Trouble, Option<Culprit>, String) {
        let failure = diagnose(&Finished { end, output: String::new(), errors: errors.into() });
        (failure.trouble, failure.culprit, failure.message)
    }

    #[test]
    fn a_failed_assertion_is_a_crash_with_its_condition() {
        let errors = "llc: X.cpp:7: void f(): Assertion `Live && \"error: gone\"' failed.\n2.\tRunning pass 'P' on function '@f7'\n";
        let expected = "llc aborted: `Live && \"error: gone\"' failed.";
        assert_eq!(
            diagnosis(End::Signal(6), errors),
            (Trouble::Crash, Some(Culprit::Named("f7".into())), expected.into())
        );
    }

    #[test]
    fn a_syntax_error_names_its_line() {
        let errors = "error: <stdin>:12:5: unknown machine instruction name 'Q'\n";
        let expected = "llc cannot load it: unknown machine instruction name 'Q'";
        assert_eq!(
            diagnosis(End::Code(1), errors),
            (Trouble::Refusal, Some(Culprit::OnLine(12)), expected.into())
        );
    }
}
