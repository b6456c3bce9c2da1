//! Gets the verdicts on a batch with as few runs of llc as will do.

use std::time::Instant;

use copyproof_mir::Function;
use copyproof_oracle::Verdict;

use super::{Batch, Epoch, Screened};
use crate::check::{Checked, Checker, Transformed};
use crate::error::Result;
use crate::target::RunOptions;

/// One function in so many goes through a chain stage by stage, even if it is right from end to end.
const STAGED_EVERY: u64 = 8;

/// Each result that LLVM's verifier rejects costs a new llc. Once that is more than one in so many, it is cheaper
/// to run each function twice, and to keep from the verifier the results that are known to be wrong.
const REJECTED_AT_MOST_EVERY: usize = 60;

impl Epoch<'_> {
    /// One for each function of `batch` that there was time for.
    pub(super) fn screen(
        &mut self,
        batch: &mut Batch,
        functions: &[Function],
        options: RunOptions,
    ) -> Result<Vec<Screened>> {
        let (checker, mut verdicts) = (self.checker.clone(), vec![None; functions.len()]);
        // A chain is run once for each stage, which only a function needs that isn't proved from end to end.
        if let Some(span) = checker.as_span() {
            let places = (0..functions.len())
                .filter(|place| !batch.index(*place).is_multiple_of(STAGED_EVERY));
            for (place, checked) in
                self.judge_some(batch, &span, (functions, places.collect()), options)?.0
            {
                verdicts[place] = Some(checked).filter(Checked::is_proved);
            }
        }
        let open: Vec<_> =
            (0..functions.len()).filter(|place| verdicts[*place].is_none()).collect();
        let first = RunOptions { without_verifier: self.verifies_last, ..options };
        let (judged, rejected) =
            self.judge_some(batch, &checker, (functions, open.clone()), first)?;
        judged.into_iter().for_each(|(place, checked)| verdicts[place] = Some(checked));
        if self.verifies_last {
            let may_change = |own: &Checked| {
                own.after.is_some()
                    && !own.outranks_verifier()
                    && own.judgement.verdict != Verdict::OracleConflict
            };
            let places: Vec<_> = open
                .into_iter()
                .filter(|place| verdicts[*place].as_ref().is_some_and(may_change))
                .collect();
            let deadline = self.running.shrinking_deadline();
            let options = RunOptions { only_verifies: true, deadline, ..options };
            let transformed =
                self.transform_some(batch, &checker, (functions, &places), options)?;
            for (place, own) in places.into_iter().zip(transformed) {
                if own.is_abandoned() {
                    // Only a failure stands without the verifier's word.
                    verdicts[place].take_if(|checked| !checked.judgement.verdict.is_failure());
                } else if let Some(checked) = batch.stats.timing("judging", || checker.judge(own)) {
                    verdicts[place] = Some(checked);
                }
            }
        } else {
            // Shrinking has the verifier see the others. A chain's later stages can't run without the results.
            let may_wait = self.running.campaign.reduce && checker.chain.rows().len() == 1;
            self.verifies_last = may_wait && rejected * REJECTED_AT_MOST_EVERY > functions.len();
        }
        let screened = |(place, checked): (usize, Option<Checked>)| {
            Some(Screened { place, checked: checked?, theirs: None })
        };
        Ok(verdicts.into_iter().enumerate().filter_map(screened).collect())
    }

    /// The verdicts on the functions at `places`, and how many of them LLVM's verifier has rejected.
    fn judge_some(
        &self,
        batch: &mut Batch,
        checker: &Checker,
        (functions, places): (&[Function], Vec<usize>),
        options: RunOptions,
    ) -> Result<(Vec<(usize, Checked)>, usize)> {
        let transformed = self.transform_some(batch, checker, (functions, &places), options)?;
        let rejected = transformed.iter().filter(|own| own.is_rejected()).count();
        let in_time = places
            .into_iter()
            .zip(transformed)
            .filter(|(_, own)| !self.running.is_late() || own.has_failed() || own.is_rejected());
        let judged = in_time.filter_map(|(place, own)| Some((place, checker.judge(own)?)));
        Ok((batch.stats.timing("judging", || judged.collect()), rejected))
    }

    fn transform_some<'f>(
        &self,
        batch: &mut Batch,
        checker: &Checker,
        (functions, places): (&'f [Function], &[usize]),
        options: RunOptions,
    ) -> Result<Vec<Transformed<'f>>> {
        let settings = |number: usize| self.settings(checker, batch.index(places[number]));
        let (start, chosen) = (Instant::now(), places.iter().map(|place| &functions[*place]));
        let transformed = checker.transform(chosen, settings, options)?;
        batch.stats.spend("transforming", start);
        Ok(transformed)
    }
}
