//! One unit of a campaign's work: a range of functions, judged batch by batch.
//!
//! With a count, failures are dealt with at points that only the epoch's own functions decide. So an epoch that is
//! done again finds the same.

mod baseline;
mod screen;

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use copyproof_mir::Function;
use copyproof_oracle::{Settings, SolverUse, Verdict};

use super::dice::steady_hash;
use super::feedback::{Corpus, edits};
use super::options::Checkers;
use super::running::Running;
use super::shrinker::{Hit, Shrinker};
use super::source::InputSource;
use super::triage::Triage;
use super::{Stats, Tally};
use crate::check::{Case, Checked, Checker};
use crate::error::Result;
use crate::target::{Failure, Residents, RunOptions};

/// Z3 checks every block of the proof of one function in so many.
const AUDIT_EVERY: u64 = 512;

/// A program that must be started costs much for each batch, but an epoch only learns between them.
const BATCH_OF_A_PROGRAM: u64 = 250;
const BATCH_IN_PROCESS: u64 = 50;

/// Failures share runs of a program, so they wait until they are so many. Against the clock, no longer than this.
const FAILURES_TOGETHER: usize = 48;
const LONGEST_WAIT: Duration = Duration::from_secs(1);

pub(super) struct Epoch<'e> {
    running: &'e Running<'e>,
    checkers: &'e Checkers<'e>,
    source: &'e InputSource,
    residents: &'e Residents,
    round: u64,
    options: Vec<String>,
    checker: Arc<Checker>,
    corpus: Corpus,
    own_triage: Mutex<Triage>,
    /// Whether LLVM's verifier gets a run of its own, after the oracles.
    verifies_last: bool,
    /// Those that wait to be put down to findings, and since when.
    failures: Vec<Hit>,
    last_bucketed: Instant,
    /// Of the batches that are done.
    pub(super) stats: Stats,
}

/// What has been counted of the batch that is under way.
#[derive(Default)]
struct Batch {
    /// The index of its first function.
    first: u64,
    stats: Stats,
    tally: Tally,
}

/// The verdict on the function at `place` in its batch.
struct Screened {
    place: usize,
    checked: Checked,
    /// The baseline's result, if that differs.
    theirs: Option<Function>,
}

impl Batch {
    fn index(&self, place: usize) -> u64 {
        self.first + place as u64
    }
}

impl<'e> Epoch<'e> {
    pub(super) fn new(
        running: &'e Running,
        checkers: &'e Checkers,
        source: &'e InputSource,
        residents: &'e Residents,
        round: u64,
    ) -> Result<Self> {
        let options = checkers.options(running.seed, round)?;
        let checker = checkers.hasty(&options)?;
        let (corpus, own_triage, verifies_last, failures, stats) = Default::default();
        let last_bucketed = Instant::now();
        Ok(Self {
            running,
            checkers,
            source,
            residents,
            round,
            options,
            checker,
            corpus,
            own_triage,
            verifies_last,
            failures,
            last_bucketed,
            stats,
        })
    }

    /// Says whether it got through all of `indices`.
    pub(super) fn run(&mut self, indices: Range<u64>) -> Result<bool> {
        let outcome = self.run_batches(indices);
        let bucketed = self.bucket();
        outcome.and_then(|is_whole| bucketed.map(|()| is_whole))
    }

    fn run_batches(&mut self, indices: Range<u64>) -> Result<bool> {
        let is_in_process = self.checker.target.is_in_process();
        let size = if is_in_process { BATCH_IN_PROCESS } else { BATCH_OF_A_PROGRAM };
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
            self.stats.add(&batch);
            if !self.can_wait() {
                self.bucket()?;
            }
            self.running.announce(&batch);
        }
        Ok(true)
    }

    fn can_wait(&self) -> bool {
        let running = self.running;
        let is_urgent = running.campaign.fail_fast
            || self.failures.iter().any(|own| own.checked.judgement.verdict == Verdict::Hung)
            || running.end.is_some() && self.last_bucketed.elapsed() > LONGEST_WAIT;
        !is_urgent
            && !self.checker.target.is_in_process()
            && self.failures.len() < FAILURES_TOGETHER
    }

    fn bucket(&mut self) -> Result<()> {
        let (failures, start) = (std::mem::take(&mut self.failures), Instant::now());
        for id in self.shrinker().bucket(failures)? {
            *self.stats.hits.entry(id).or_default() += 1;
        }
        self.stats.spend("shrinking", start);
        self.last_bucketed = Instant::now();
        Ok(())
    }

    fn run_batch(&mut self, indices: Range<u64>) -> Result<Stats> {
        let (running, checker) = (self.running, self.checker.clone());
        let mut batch = Batch { first: indices.start, ..Batch::default() };
        let make = |index| self.source.function(running.seed, index, &self.corpus);
        let (functions, are_mutants): (Vec<_>, Vec<_>) =
            batch.stats.timing("generating", || indices.map(make).unzip());
        // A first hang must be waited out while there is time for that.
        let has_hung = self.shrinker().known_hang().is_some();
        let is_first_hang = |failure: &Failure| {
            matches!(failure, Failure::Hung(_)) && running.end.is_some() && !has_hung
        };
        let options = RunOptions {
            deadline: running.end,
            stop_at: Some(&is_first_hang),
            residents: Some(self.residents),
            ..RunOptions::default()
        };
        let screened = match running.campaign.target.baseline {
            Some(_) => self.screen_against_baseline(&mut batch, &functions, options)?,
            None => self.screen(&mut batch, &functions, options)?,
        };

        let Batch { mut stats, mut tally, .. } = batch;
        for Screened { place, mut checked, theirs } in screened {
            let function = &functions[place];
            checked.unrepeated.iter().for_each(|warning| running.warn_once(warning));
            if checked.is_proved() {
                stats.timing("feedback", || self.learn(function, &checked, theirs.as_ref()));
            } else if checked.judgement.verdict == Verdict::Hung {
                let wait = || self.shrinker().wait_out(function, checked.is_old());
                checked = Checked {
                    baseline: checked.baseline,
                    ..stats.timing("waiting for hangs", wait)?
                };
            }
            tally.count(function, &checked);
            tally.count_features(function);
            tally.mutated += u64::from(are_mutants[place]);
            match checked.judgement.verdict {
                Verdict::Proved => {}
                _ if checked.is_old_doubt() => {}
                verdict if verdict.is_failure() => {
                    let (function, options) = (function.clone(), self.options.clone());
                    self.failures.push(Hit { function, checked, options });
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
        stats.passes.insert(checker.chain.to_string(), tally);
        Ok(stats)
    }

    /// How `checker` is to judge function number `index`.
    fn settings(&self, checker: &Checker, index: u64) -> Settings {
        let mut settings = checker.settings.clone();
        settings.locates = false;
        if settings.solver == SolverUse::WhenNeeded && index.is_multiple_of(AUDIT_EVERY) {
            settings.solver = SolverUse::Audit;
        }
        settings
    }

    /// Even without feedback, triage needs to know which edits are common. `theirs` is the baseline's result if
    /// that differs, which is as rare and as promising as any edit.
    fn learn(&mut self, function: &Function, checked: &Checked, theirs: Option<&Function>) {
        let changed = checked.after.as_ref().filter(|_| checked.changed);
        let between = theirs.zip(checked.after.as_ref()).map(|(theirs, ours)| edits(theirs, ours));
        let mut edits = changed.map(|after| edits(function, after)).unwrap_or_default();
        edits.extend(between.into_iter().flatten().map(|edit| steady_hash(("baseline", edit))));
        if self.corpus.observe(&edits) && self.running.has_feedback {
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
            residents: self.residents,
        }
    }
}
