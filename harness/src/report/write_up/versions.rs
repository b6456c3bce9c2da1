//! Which installed versions of LLVM have a bug.

use std::time::Duration;

use copyproof_mir::Function;
use copyproof_oracle::Verdict;

use super::Bug;
use super::markdown::code;
use crate::check::{Versions, verdict_on};
use crate::error::Result;
use crate::target::{Llc, TargetChoice};

/// What a version gets after the time is up, if the test still lacks a right result.
const OVERTIME: Duration = Duration::from_secs(1);

pub(super) struct Row {
    pub(super) llc: Llc,
    pub(super) answer: Answer,
    /// Its result, if that is proved.
    pub(super) right_result: Option<Function>,
    outcome: String,
}

/// Whether a version has the bug.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Answer {
    Yes,
    /// It fails with another verdict.
    Differently,
    No,
    Untried,
}

/// One row for each version, oldest first. `own` is the llc that showed the failure.
pub(super) fn try_each(failure: &Bug, own: &Llc, known_in: Option<&[u32]>) -> Result<Vec<Row>> {
    let outcome = failure.checked.judgement.verdict.to_string();
    let mut rows = vec![Row { llc: own.clone(), answer: Answer::Yes, right_result: None, outcome }];
    let has_known_bug = |llc: &Llc| known_in.is_some_and(|all| all.contains(&llc.version));
    // The nearest are the likeliest to give what a fix would.
    let mut others: Vec<_> = Llc::installed().collect();
    others.sort_by_key(|llc| (has_known_bug(llc), llc.version.abs_diff(own.version)));
    let is_hang = failure.checked.judgement.verdict == Verdict::Hung;
    for llc in others {
        if rows.iter().any(|row| row.llc.version == llc.version) {
            continue;
        }
        // A version that has the known bug may still get this case right.
        let is_worth_it = !has_known_bug(&llc) || !failure.makes_llc_fail();
        let is_needed = is_worth_it && rows.iter().all(|row| row.right_result.is_none());
        let overtime = (is_needed && !is_hang).then(|| OVERTIME.min(failure.choice.timeout));
        let timeout = if known_in.is_some() && !is_needed {
            Err("the bug is known")
        } else if failure.needs_pipeline {
            Err("only llc's whole pipeline shows it")
        } else {
            failure.time_left().max(overtime).ok_or("the time was up")
        };
        rows.push(try_on(failure, llc, timeout)?);
    }
    rows.sort_by_key(|row| row.llc.version);
    Ok(rows)
}

/// An error for `timeout` says why the version is not to be tried.
fn try_on(failure: &Bug, llc: Llc, timeout: std::result::Result<Duration, &str>) -> Result<Row> {
    let row = |answer, outcome| Row { llc: llc.clone(), answer, right_result: None, outcome };
    let untried = |why: &str| Ok(row(Answer::Untried, format!("not tried: {why}")));
    let timeout = match timeout {
        Ok(timeout) => timeout,
        Err(why) => return untried(why),
    };
    let choice = TargetChoice { timeout, ..failure.choice.on_llc(&llc.path) };
    let checked = verdict_on(&choice, &failure.header.chain, &failure.settings, &failure.module)?;
    let (verdict, reason) = (checked.judgement.verdict, code(&checked.judgement.reason));
    Ok(match verdict {
        Verdict::Hung if timeout < failure.choice.timeout => return untried("the time was up"),
        Verdict::InvalidInput => return untried(&reason),
        Verdict::Proved => {
            Row { right_result: checked.after, ..row(Answer::No, verdict.to_string()) }
        }
        _ if verdict == failure.checked.judgement.verdict => row(Answer::Yes, verdict.to_string()),
        _ => row(
            if verdict.is_failure() { Answer::Differently } else { Answer::No },
            format!("{verdict}: {reason}"),
        ),
    })
}

/// The versions that give the same verdict, and the others.
pub(super) fn lists(rows: &[Row]) -> (Vec<u32>, Versions) {
    let with = |answer| {
        rows.iter().filter(|row| row.answer == answer).map(|row| row.llc.version).collect()
    };
    (
        with(Answer::Yes),
        Versions { fail_differently: with(Answer::Differently), unaffected: with(Answer::No) },
    )
}

pub(super) fn table(rows: &[Row]) -> String {
    let line = |Row { llc, answer, outcome, .. }: &Row| {
        let answer = match answer {
            Answer::Yes => "yes",
            Answer::Differently => "fails differently",
            Answer::No => "no",
            Answer::Untried => "unknown",
        };
        format!("| {} | {answer} | {} |\n", llc.version, outcome.replace('|', "\\|"))
    };
    format!(
        "| LLVM | Has it | Verdict |\n|---|---|---|\n{}",
        rows.iter().map(line).collect::<String>()
    )
}
