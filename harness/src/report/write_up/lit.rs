//! A lit test that fails for as long as the bug is there.

use copyproof_oracle::Verdict;

use super::Bug;
use crate::target::{Llc, join_flags, pass_flags};

/// Not `.mir`, which `replay` would take for one more case. LLVM's lit runs `.test` files too.
pub(super) const FILE: &str = "regression.test";

pub(super) fn test(failure: &Bug, llc: &Llc) -> String {
    let command = command(failure, llc, "%s");
    let judgement = &failure.checked.judgement;
    let summary =
        format!("# {}: {}", judgement.verdict, judgement.reason).replace(char::is_control, " ");
    // lit reads no further than END, so nothing in the function can pass for a command.
    let comments = match wrong_lines(failure, llc) {
        None => format!("# RUN: {command} -o /dev/null\n# END.\n\n{summary}\n"),
        Some(lines) => format!(
            "# RUN: {command} -simplify-mir -o %t\n\
             # RUN: not FileCheck --check-prefix=WRONG --match-full-lines --input-file=%t %s\n\
             # END.\n\n{summary}\n# The test fails while llc gives this result.\n{lines}"
        ),
    };
    format!("{comments}\n{}", failure.module)
}

pub(super) fn flags(failure: &Bug, llc: &Llc) -> Vec<String> {
    pass_flags(
        failure.header.chain.rows(),
        &failure.choice.llc_args,
        Some(llc.version),
        Some(failure.function()),
    )
}

/// The command that runs the pass on `file`, which must be quoted for a shell.
pub(super) fn command(failure: &Bug, llc: &Llc, file: &str) -> String {
    format!("llc {} -verify-machineinstrs -x mir {file}", join_flags(&flags(failure, llc)))
}

/// FileCheck lines that match the result. `None` where llc fails the test by itself.
fn wrong_lines(failure: &Bug, llc: &Llc) -> Option<String> {
    let judgement = &failure.checked.judgement;
    let is_objection = judgement.verdict == Verdict::InvalidOutput && judgement.rule.is_none();
    if is_objection || failure.checked.after.is_none() {
        return None;
    }
    let flags = [flags(failure, llc), ["-simplify-mir", "-o=-"].map(String::from).into()].concat();
    // Only llc's own text is sure to match in every detail, and this one run is worth being late.
    let printed =
        failure.run_llc(llc, &flags, &failure.module, Some(failure.choice.timeout)).ok()?;
    let body = printed.lines().skip_while(|line| !line.starts_with("body:")).skip(1);
    let check = |(index, line): (usize, &str)| match (index, line.trim()) {
        (0, text) => format!("# WRONG{{LITERAL}}: {text}\n"),
        (_, "") => "# WRONG-NEXT: {{  $}}\n".into(),
        (_, text) => format!("# WRONG-NEXT{{LITERAL}}: {text}\n"),
    };
    Some(body.take_while(|line| line.starts_with(' ')).enumerate().map(check).collect())
}
