//! Which installed versions of LLVM have a bug.

use copyproof_mir::Function;
use copyproof_oracle::Verdict;

use super::Bug;
use super::markdown::code;
use crate::check::{Versions, verdict_on};
use crate::error::Result;
use crate::target::{Llc, TargetChoice};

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
    // Its test needs one right result, even if the bug is known.
    let others = Llc::installed().map(|llc| llc.version).filter(|version| *version != own.version);
    let unaffected = others.filter(|version| known_in.is_none_or(|all| !all.contains(version)));
    let nearest = unaffected.min_by_key(|version| version.abs_diff(own.version));
    for llc in Llc::installed() {
        let is_wanted = known_in.is_none() || Some(llc.version) == nearest;
        if rows.iter().all(|row| row.llc.version != llc.version) {
            rows.push(try_on(failure, llc, is_wanted)?);
        }
    }
    rows.sort_by_key(|row| row.llc.version);
    Ok(rows)
}

fn try_on(failure: &Bug, llc: Llc, is_wanted: bool) -> Result<Row> {
    let row = |answer, outcome| Row { llc: llc.clone(), answer, right_result: None, outcome };
    let untried = |why: &str| Ok(row(Answer::Untried, format!("not tried: {why}")));
    if !is_wanted {
        return untried("the bug is known");
    } else if failure.needs_pipeline {
        return untried("only llc's whole pipeline shows it");
    }
    let Some(timeout) = failure.time_left() else { return untried("the time was up") };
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
