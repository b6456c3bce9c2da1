//! Runs a campaign, and does its writing for it.

use std::time::Instant;

use copyproof_mir::Function;

use super::write_up::{stored_verdicts, write_up_on};
use super::{WriteUp, explanation};
use crate::campaign::{Author, Campaign, Finding, Learnt, Progress, Summary, Tally};
use crate::check::{Case, Checked};
use crate::error::Result;
use crate::target::TargetChoice;

struct Reports;

impl Author for Reports {
    fn explain(&self, function: &Function, checked: &Checked) -> String {
        explanation(function, checked).to_string()
    }

    fn explain_stored(&self, case: &Case) -> String {
        let checked = stored_verdicts(case).into_iter().next();
        checked.map(|checked| self.explain(&case.module.functions[0], &checked)).unwrap_or_default()
    }

    fn write_up(
        &self,
        case: &Case,
        target: &TargetChoice,
        deadline: Option<Instant>,
        known_in: Option<&[u32]>,
    ) -> Result<Learnt> {
        let WriteUp { llvm_versions, confirmed, evidence, other_versions, .. } =
            write_up_on(case, target, deadline, known_in)?;
        Ok(Learnt { llvm: llvm_versions, confirmed, evidence: Some(evidence), other_versions })
    }
}

impl Campaign {
    /// Like [`Campaign::summarise`], for the counts and the findings alone.
    pub fn run(&self, progress: &dyn Progress) -> Result<(Tally, Vec<Finding>)> {
        self.summarise(progress).map(|summary| (summary.tally, summary.findings))
    }

    /// Runs on the threads of the current `rayon` pool, or resumes if `out` holds this campaign
    /// unfinished. Each finding is on disk from the moment that it is found, even if this fails.
    pub fn summarise(&self, progress: &dyn Progress) -> Result<Summary> {
        crate::campaign::run(self, progress, &Reports)
    }
}
