//! Which installed versions of LLVM have a bug.

use copyproof_oracle::Verdict;

use super::Bug;
use super::markdown::code;
use crate::check::Checker;
use crate::error::{Error, Result};
use crate::target::{Llc, TargetChoice};

pub(super) struct Row {
    pub(super) version: u32,
    /// Whether it gives the same verdict. `None` if it was not tried.
    pub(super) has_it: Option<bool>,
    outcome: String,
}

/// One row for each version, oldest first. `own` is the llc that showed the failure.
pub(super) fn try_each(failure: &Bug, own: &Llc) -> Result<Vec<Row>> {
    let verdict = failure.checked.judgement.verdict;
    let mut rows =
        vec![Row { version: own.version, has_it: Some(true), outcome: verdict.to_string() }];
    for llc in Llc::installed() {
        if rows.iter().all(|row| row.version != llc.version) {
            let (found, outcome) = try_on(failure, &llc)?;
            rows.push(Row {
                version: llc.version,
                has_it: found.map(|own| own == verdict),
                outcome,
            });
        }
    }
    rows.sort_by_key(|row| row.version);
    Ok(rows)
}

fn try_on(failure: &Bug, llc: &Llc) -> Result<(Option<Verdict>, String)> {
    let late = || Ok((None, "not tried: the time was up".into()));
    if failure.needs_pipeline {
        return Ok((None, "not tried: only llc's whole pipeline shows it".into()));
    }
    let Some(timeout) = failure.time_left() else { return late() };
    let choice = TargetChoice { llc: Some(llc.path.clone()), timeout, ..failure.choice.clone() };
    let checker =
        match Checker::new(&choice, failure.header.chain.clone(), failure.settings.clone()) {
            Err(Error::Unavailable(_)) => return Ok((None, "not tried: it lacks a flag".into())),
            other => other?,
        };
    let judgement = checker.check(&failure.module)?.swap_remove(0).judgement;
    let verdict = judgement.verdict;
    Ok(match verdict {
        Verdict::Hung if timeout < failure.choice.timeout => return late(),
        Verdict::InvalidInput => (None, format!("not tried: {}", code(&judgement.reason))),
        Verdict::Proved => (Some(verdict), verdict.to_string()),
        _ if verdict == failure.checked.judgement.verdict => (Some(verdict), verdict.to_string()),
        _ => (Some(verdict), format!("{verdict}: {}", code(&judgement.reason))),
    })
}

pub(super) fn table(rows: &[Row]) -> String {
    let line = |Row { version, has_it, outcome }: &Row| {
        let answer = has_it.map_or("unknown", |has_it| if has_it { "yes" } else { "no" });
        format!("| {version} | {answer} | {} |\n", outcome.replace('|', "\\|"))
    };
    format!(
        "| LLVM | Has it | Verdict |\n|---|---|---|\n{}",
        rows.iter().map(line).collect::<String>()
    )
}
