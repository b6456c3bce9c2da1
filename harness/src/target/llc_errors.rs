//! Reads what a failing llc wrote to standard error.
//!
//! A build without backtraces doesn't say which pass was running, so nothing here may need that.

use super::batch::{Culprit, Diagnosis};
use super::failure::{Death, Failure};
use super::process::{End, Finished};

const OUT_OF_REGISTERS: [&str; 3] = [
    "ran out of registers",
    "requires more registers than available",
    "no registers from class available",
];

/// Whether llc reports an error. Some builds go on after one, and still exit with 0.
pub(super) fn has_failed(finished: &Finished) -> bool {
    finished.end != End::Code(0) || finished.errors.lines().any(|line| line.starts_with("error: "))
}

/// Whether it can't be told to stop at a pass. Older versions run some that they don't know by name.
pub(super) fn lacks_name_of_pass(finished: &Finished) -> bool {
    finished.errors.contains("pass is not registered")
}

pub(super) fn diagnose(finished: &Finished) -> Diagnosis {
    let errors = &finished.errors;
    let after =
        |prefix: &str| errors.lines().find_map(|line| Some(line.split_once(prefix)?.1.trim()));
    let named = |name: &str| Culprit::Named(name.into());
    let running = after("Running pass '").and_then(|_| after("' on function '@"));
    let running = running.map(|name| name.strip_suffix('\'').unwrap_or(name));
    let running = running.map(|name| named(&copyproof_mir::unescape_name(name.trim_matches('"'))));

    // Later versions go on after this, and so may fail in other ways too.
    if let Some(line) =
        errors.lines().find(|line| OUT_OF_REGISTERS.iter().any(|words| line.contains(words)))
    {
        let name = line.rsplit_once(" in function '").and_then(|(_, rest)| rest.strip_suffix('\''));
        return Diagnosis { failure: Failure::OutOfRegisters, culprit: name.map(named) };
    }
    if let Some(problem) = after("*** Bad machine code: ") {
        let problem = problem.trim_end_matches(['*', ' ']).into();
        // The parser verifies each function too, but not from inside a pass, and with no banner.
        let banner = errors.lines().find_map(|line| line.strip_prefix("# After "));
        let failure = match banner {
            Some("Live Interval Analysis") => Failure::OriginalRejected(problem),
            None if running.is_none() => Failure::OriginalRejected(problem),
            _ => Failure::ResultRejected(problem),
        };
        return Diagnosis { failure, culprit: after("- function:").map(named) };
    }
    if errors.contains("input module cannot be verified")
        || errors.contains("input module is broken")
        // IR with debug information is verified while it is read.
        || running.is_none() && errors.contains("Broken module found")
    {
        let words = errors.lines().next().unwrap_or_default().into();
        return Diagnosis { failure: Failure::UnloadableIr(words), culprit: None };
    }
    let sanitizer = sanitizer_report(errors);
    let is_orderly = matches!(finished.end, End::Code(_)) && sanitizer.is_none();
    if let Some(problem) = after("error: ").filter(|_| is_orderly && running.is_none()) {
        let line = after("<stdin>:").and_then(|rest| rest.split(':').next()?.parse().ok());
        let problem = problem.strip_prefix("<stdin>:").map_or(problem, |rest| {
            rest.trim_start_matches(|c: char| c.is_ascii_digit() || ": ".contains(c))
        });
        let failure = Failure::Unloadable(problem.into());
        return Diagnosis { failure, culprit: line.map(Culprit::OnLine) };
    }
    let words = after("LLVM ERROR: ").or(after("Assertion ")).or(after("UNREACHABLE executed"));
    let words = words.unwrap_or_default().into();
    let failure = Failure::Died(Death { is_llc: true, end: finished.end, words, sanitizer });
    Diagnosis { failure, culprit: running }
}

/// Such as `AddressSanitizer: heap-use-after-free`.
fn sanitizer_report(errors: &str) -> Option<String> {
    errors.lines().find_map(|line| {
        if let Some((_, problem)) = line.split_once(": runtime error: ") {
            return Some(format!("UndefinedBehaviorSanitizer: {problem}"));
        }
        let (lead, problem) = line.split_once("Sanitizer: ")?;
        let problem = problem.split(" on ").next()?;
        Some(format!("{}Sanitizer: {problem}", lead.rsplit(' ').next()?))
    })
}

#[cfg(test)]
mod tests {
    use copyproof_oracle::Verdict;

    use super::*;

    fn diagnosis(end: End, errors: &str) -> (Verdict, Option<Culprit>, String) {
        let Diagnosis { failure, culprit } =
            diagnose(&Finished { end, output: String::new(), errors: errors.into() });
        (failure.verdict(), culprit, failure.to_string())
    }

    #[test]
    fn a_failed_assertion_is_a_crash_with_its_condition() {
        let errors = "llc: X.cpp:7: void f(): Assertion `Live && \"error: gone\"' failed.\n";
        let expected = "llc aborted: `Live && \"error: gone\"' failed.";
        assert_eq!(diagnosis(End::ABORTED, errors), (Verdict::Crashed, None, expected.into()));
        let traced = format!("{errors}2.\tRunning pass 'P' on function '@\"f\\C3\\A9\"'\n");
        assert_eq!(
            diagnosis(End::ABORTED, &traced),
            (Verdict::Crashed, Some(Culprit::Named("fé".into())), expected.into())
        );
    }

    #[test]
    fn an_error_counts_whatever_the_exit_code() {
        let errors = "error: <unknown>:0:0: ran out of registers during register allocation in function 'f'\n";
        let finished =
            |errors: &str| Finished { end: End::Code(0), output: "".into(), errors: errors.into() };
        assert!(has_failed(&finished(errors)) && !has_failed(&finished("warning: no error: x")));
        assert_eq!(diagnosis(End::Code(0), errors).0, Verdict::Unsupported);
    }

    #[test]
    fn a_syntax_error_names_its_line() {
        let errors = "error: <stdin>:12:5: unknown machine instruction name 'Q'\n";
        let expected = "llc cannot load it: unknown machine instruction name 'Q'";
        assert_eq!(
            diagnosis(End::Code(1), errors),
            (Verdict::InvalidInput, Some(Culprit::OnLine(12)), expected.into())
        );
    }

    #[test]
    fn a_sanitizer_s_report_is_a_crash() {
        for (errors, words) in [
            (
                "X.cpp:3:9: runtime error: shift exponent 64 is too large\n",
                "UndefinedBehaviorSanitizer: shift exponent 64 is too large",
            ),
            (
                "==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x60 at pc 0x55\n",
                "AddressSanitizer: heap-use-after-free",
            ),
        ] {
            let expected = (Verdict::Crashed, None, format!("llc exited with code 1: {words}"));
            assert_eq!(diagnosis(End::Code(1), errors), expected);
        }
    }

    #[test]
    fn the_verifier_s_banner_tells_the_result_from_the_original() {
        let report =
            "# Machine code for function f\n*** Bad machine code: Bad ***\n- function: f\n";
        let verdict = |banner: &str| diagnosis(End::ABORTED, &format!("\n{banner}\n{report}")).0;
        assert_eq!(verdict("# After Machine Copy Propagation Pass"), Verdict::InvalidOutput);
        assert_eq!(verdict("# After Live Interval Analysis"), Verdict::InvalidInput);
        assert_eq!(verdict(""), Verdict::InvalidInput);
    }
}
