//! One unit of a campaign's work: a range of functions, judged batch by batch.
//!
//! A batch's failures are dealt with before the next is made. So an epoch that is cut short has
//! found nothing that the whole epoch wouldn't.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use copyproof_mir::Function;
use copyproof_oracle::{SolverUse, Verdict};

use super::dice::steady_hash;
use super::feedback::{Corpus, edits};
use super::options::Checkers;
use super::running::Running;
use super::shrinker::{Hit, Shrinker};
use super::source::InputSource;
use super::triage::Triage;
use super::{Stats, Tally};
use crate::check::{Case, Checked, Checker, Transformed};
use crate::error::Result;
use crate::target::{Failure, RunOptions};

/// Z3 checks every block of the proof of one function in so many.
const AUDIT_EVERY: u64 = 512;

/// A program costs much to start, but feedback only acts between batches.
const BATCH_OF_A_PROGRAM: u64 = 250;
const BATCH_WITH_NOTHING_BETWEEN: u64 = 1000;
const BATCH_IN_PROCESS: u64 = 50;

pub(super) struct Epoch<'e> {
    running: &'e Running<'e>,
    checkers: &'e Checkers<'e>,
    source: &'e InputSource,
    round: u64,
    options: Vec<String>,
    checker: Arc<Checker>,
    corpus: Corpus,
    own_triage: Mutex<Triage>,
    /// Of the batches that are done.
    pub(super) stats: Stats,
}

impl<'e> Epoch<'e> {
    pub(super) fn new(
        running: &'e Running,
        checkers: &'e Checkers,
        source: &'e InputSource,
        round: u64,
    ) -> Result<Self> {
        let options = checkers.options(running.seed, round)?;
        let checker = checkers.hasty(&options)?;
        let (corpus, own_triage, stats) = Default::default();
        Ok(Self { running, checkers, source, round, options, checker, corpus, own_triage, stats })
    }

    /// Says whether it got through all of `indices`.
    pub(super) fn run(&mut self, indices: Range<u64>) -> Result<bool> {
        let is_in_process = self.checker.target.is_in_process();
        let size = match self.running.campaign.feedback || self.running.end.is_some() {
            _ if is_in_process => BATCH_IN_PROCESS,
            true => BATCH_OF_A_PROGRAM,
            false => BATCH_WITH_NOTHING_BETWEEN,
        };
        let start = Instant::now();
        for first in indices.clone().step_by(size as usize) {
            let is_long =
                first > indices.start && start.elapsed() > self.running.time_for_an_epoch();
            // The time is better spent on a chain that the two builds don't agree on.
            let is_dull = first > indices.start
                && self.running.campaign.target.baseline.is_some()
                && self.running.end.is_some()
                && !self.has_differed();
            if self.running.is_over() || is_long || is_dull {
                return Ok(false);
            }
            let batch = self.run_batch(first..indices.end.min(first + size))?;
            self.running.announce(&batch);
            self.stats.add(&batch);
            self.running.keep_up_with_write_ups()?;
        }
        Ok(true)
    }

    fn run_batch(&mut self, indices: Range<u64>) -> Result<Stats> {
        let (running, checker, mut batch) = (self.running, self.checker.clone(), Stats::default());
        let make = |index| self.source.function(running.seed, index, &self.corpus);
        let (functions, are_mutants): (Vec<_>, Vec<_>) =
            batch.timing("generating", || indices.clone().map(make).unzip());
        let settings = |offset: usize| {
            let mut settings = checker.settings.clone();
            settings.locates = false;
            if settings.solver == SolverUse::WhenNeeded
                && (indices.start + offset as u64).is_multiple_of(AUDIT_EVERY)
            {
                settings.solver = SolverUse::Audit;
            }
            settings
        };
        // A first hang must be waited out while there is time for that.
        let has_hung = self.shrinker().known_hang().is_some();
        let is_first_hang = |failure: &Failure| {
            matches!(failure, Failure::Hung(_)) && running.end.is_some() && !has_hung
        };
        let run_options = RunOptions {
            deadline: running.end,
            stop_at: Some(&is_first_hang),
            ..RunOptions::default()
        };
        let transformed = batch
            .timing("transforming", || checker.transform(&functions, settings, run_options))?;
        let (baseline, mut respelt) = (checker.on_baseline()?, Vec::new());
        let mut on_baseline = Vec::new().into_iter();
        if let Some(baseline) = baseline {
            respelt.clone_from(&functions);
            respelt.iter_mut().for_each(|function| baseline.respell(function));
            let run_options = RunOptions { stop_at: None, ..run_options };
            on_baseline = batch
                .timing("transforming", || {
                    baseline.transform(&respelt, |_| baseline.settings.clone(), run_options)
                })?
                .into_iter();
        }
        let respeller = baseline
            .filter(|own| own.target.llvm_version() != checker.target.llvm_version())
            .map(|_| &*checker);

        let (mut tally, mut failures) = (Tally::default(), Vec::new());
        for ((function, is_mutant), transformed) in
            functions.iter().zip(are_mutants).zip(transformed)
        {
            let there = on_baseline.next();
            let is_alike =
                there.as_ref().is_some_and(|there| transformed.is_like(there, respeller));
            if running.is_late() && !transformed.has_failed() {
                continue;
            } else if is_alike && running.skips_what_is_alike(self.round) {
                tally.same_as_baseline += 1;
                continue;
            }
            let Some(mut checked) = batch.timing("judging", || checker.judge(transformed)) else {
                continue;
            };
            checked.unrepeated.iter().for_each(|warning| running.warn_once(warning));
            let verdict = checked.judgement.verdict;
            if !is_alike && running.campaign.target.baseline.is_some() {
                self.differing().insert(checker.chain.to_string());
            }
            if verdict == Verdict::Proved {
                let theirs = there.as_ref().filter(|_| !is_alike).and_then(Transformed::result);
                batch.timing("feedback", || self.learn(function, &checked, theirs));
            } else if running.campaign.target.baseline.is_some() {
                checked.baseline = match baseline.zip(there) {
                    _ if is_alike => Some(verdict),
                    Some((baseline, there)) => {
                        match batch.timing("judging", || baseline.judge(there)) {
                            Some(there) => Some(there.judgement.verdict),
                            None if verdict.is_failure() => None,
                            None => continue,
                        }
                    }
                    None => verdict.is_failure().then_some(Verdict::Unsupported),
                };
            }
            if verdict == Verdict::Hung {
                let waited = batch.timing("waiting for hangs", || {
                    self.shrinker().wait_out(function, checked.is_old())
                })?;
                checked = Checked { baseline: checked.baseline, ..waited };
            }
            tally.count(function, &checked);
            tally.count_features(function);
            tally.mutated += u64::from(is_mutant);
            match checked.judgement.verdict {
                Verdict::Proved => {}
                _ if checked.is_old_doubt() => {}
                verdict if verdict.is_failure() => {
                    let (function, options) = (function.clone(), self.options.clone());
                    failures.push(Hit { function, checked, options });
                }
                _ => {
                    let case = |path| {
                        Ok(Some(Case::record(path, &checker, function.clone().into(), &checked)))
                    };
                    running.folder().keep_undecided(&checker.chain, function, &checked, case)?
                }
            }
        }
        self.corpus.prune();

        // A small function shrinks soonest.
        failures.sort_by_key(|failure| failure.function.instruction_count());
        for failure in failures {
            let id = batch.timing("shrinking", || self.shrinker().bucket(failure))?;
            *batch.hits.entry(id).or_default() += 1;
        }
        batch.passes.insert(checker.chain.to_string(), tally);
        Ok(batch)
    }

    fn differing(&self) -> MutexGuard<'e, HashSet<String>> {
        self.running.differing.lock().expect("no worker panics with the lock held")
    }

    fn has_differed(&self) -> bool {
        self.differing().contains(&self.checker.chain.to_string())
    }

    /// Even without feedback, triage needs to know which edits are common. `theirs` is the baseline's result if
    /// that differs, which is as rare and as promising as any edit.
    fn learn(&mut self, function: &Function, checked: &Checked, theirs: Option<&Function>) {
        let changed = checked.after.as_ref().filter(|_| checked.changed);
        let between = theirs.zip(checked.after.as_ref()).map(|(theirs, ours)| edits(theirs, ours));
        let mut edits = changed.map(|after| edits(function, after)).unwrap_or_default();
        edits.extend(between.into_iter().flatten().map(|edit| steady_hash(("baseline", edit))));
        if self.corpus.observe(&edits) && self.running.campaign.feedback {
            self.corpus.keep(function.clone(), edits);
        }
    }

    fn shrinker(&self) -> Shrinker<'_> {
        Shrinker {
            running: self.running,
            checkers: self.checkers,
            options: &self.options,
            corpus: &self.corpus,
            triage: self.running.shared_triage.as_ref().unwrap_or(&self.own_triage),
        }
    }
}
