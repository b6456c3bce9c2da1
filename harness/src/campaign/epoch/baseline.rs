//! Gets the verdicts on a batch where there is a baseline, which runs each function too.

use std::collections::HashSet;
use std::sync::MutexGuard;

use copyproof_mir::Function;
use copyproof_oracle::Verdict;

use super::{Batch, Epoch, Screened};
use crate::check::Transformed;
use crate::error::Result;
use crate::target::RunOptions;

impl<'e> Epoch<'e> {
    /// One for each function of `batch` that there was time for, and that is worth judging.
    pub(super) fn screen_against_baseline(
        &self,
        batch: &mut Batch,
        functions: &[Function],
        options: RunOptions,
    ) -> Result<Vec<Screened>> {
        let (running, checker, first) = (self.running, &*self.checker, batch.first);
        let settings = |place: usize| self.settings(checker, first + place as u64);
        let transformed = batch
            .stats
            .timing("transforming", || checker.transform(functions, settings, options))?;
        let (baseline, mut respelt) = (checker.on_baseline()?, functions.to_vec());
        let mut on_baseline = Vec::new().into_iter();
        if let Some(baseline) = baseline {
            respelt.iter_mut().for_each(|function| baseline.respell(function));
            let options = RunOptions { stop_at: None, ..options };
            let run = || baseline.transform(&respelt, |_| baseline.settings.clone(), options);
            on_baseline = batch.stats.timing("transforming", run)?.into_iter();
        }
        let respeller = baseline
            .filter(|own| own.target.llvm_version() != checker.target.llvm_version())
            .map(|_| checker);

        let mut all = Vec::new();
        for (place, transformed) in transformed.into_iter().enumerate() {
            let there = on_baseline.next();
            let is_alike =
                there.as_ref().is_some_and(|there| transformed.is_like(there, respeller));
            if running.is_late() && !transformed.has_failed() {
                continue;
            } else if is_alike && running.skips_what_is_alike(self.round) {
                batch.tally.same_as_baseline += 1;
                continue;
            }
            let Some(mut checked) = batch.stats.timing("judging", || checker.judge(transformed))
            else {
                continue;
            };
            let verdict = checked.judgement.verdict;
            if !is_alike {
                self.differing().insert(checker.chain.to_string());
            }
            let theirs =
                there.as_ref().filter(|_| !is_alike).and_then(Transformed::result).cloned();
            checked.baseline = match baseline.zip(there) {
                _ if verdict == Verdict::Proved => None,
                _ if is_alike => Some(verdict),
                Some((baseline, there)) => {
                    match batch.stats.timing("judging", || baseline.judge(there)) {
                        Some(there) => Some(there.judgement.verdict),
                        None if verdict.is_failure() => None,
                        None => continue,
                    }
                }
                None => verdict.is_failure().then_some(Verdict::Unsupported),
            };
            all.push(Screened { place, checked, theirs });
        }
        Ok(all)
    }

    fn differing(&self) -> MutexGuard<'e, HashSet<String>> {
        self.running.differing.lock().expect("no worker panics with the lock held")
    }

    pub(super) fn has_differed(&self) -> bool {
        self.differing().contains(&self.checker.chain.to_string())
    }
}
