//! Turns an epoch's failures into findings.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use copyproof_mir::Function;
use copyproof_oracle::{Judgement, SolverUse, Verdict};

use super::Checkers;
use super::running::Running;
use super::triage::{Budget, Triage, symptom};
use crate::feedback::{Corpus, Edit, edits};
use crate::folder::Rank;
use crate::interrupt::is_interrupted;
use crate::signature::{cause, id_by_cause};
use crate::{Checked, Checker, Result, reduce};

#[derive(Clone)]
pub(super) struct Failure {
    pub(super) function: Function,
    pub(super) checked: Checked,
    /// The varied options that it was seen with.
    pub(super) options: Vec<String>,
}

pub(super) struct Shrinker<'s> {
    pub(super) running: &'s Running<'s>,
    pub(super) checkers: &'s Checkers<'s>,
    pub(super) options: &'s [String],
    pub(super) corpus: &'s Corpus,
    pub(super) triage: &'s Mutex<Triage>,
}

impl Shrinker<'_> {
    /// The id of the finding that `failure` counts as a hit of. It is shrunk if it may be news.
    pub(super) fn put_down(&self, failure: Failure) -> Result<String> {
        let (running, chain, start) = (self.running, self.checkers.chain, Instant::now());
        let triage = || self.triage.lock().expect("no worker panics with the lock held");
        if failure.checked.judgement.verdict == Verdict::Hung {
            return self.put_down_hang(failure);
        }
        let budget = match running.end {
            None => Budget::Counted,
            Some(_) if running.is_over() => Budget::Timed(Duration::ZERO),
            Some(_) => Budget::Timed(running.effort()),
        };
        let (symptom, its_edits) = (symptom(chain, &failure.checked), failure.edits());
        // Where the cause alone gives the id, cases are ranked as they were before shrinking. Only
        // a failure that is smaller than all earlier ones then needs it.
        let by_cause = id_by_cause(chain, &failure.checked.judgement);
        let origin = by_cause.as_ref().map(|_| Rank::of(&failure.options, &failure.function, ""));
        let guess = match by_cause {
            Some(id) => running.folder().findings.rank(&id).and_then(|best| {
                let is_wanted = origin < Some(best) && triage().has_room_for_repeats(budget);
                (!is_wanted).then_some(id)
            }),
            None => triage().guess(&symptom, &its_edits, budget),
        };
        if let Some(id) = guess {
            return Ok(id);
        }
        let shrunk = self.shrink(failure, running.shrinking_deadline())?;
        let id = self.record(&shrunk, origin)?;
        let mut telltales = shrunk.edits();
        telltales.retain(|edit| its_edits.contains(edit) && self.corpus.is_rare(*edit));
        triage().learn(symptom, &id, &telltales, start.elapsed());
        Ok(id)
    }

    /// The verdict on a function that outlasted the campaign's patience. Only a chain's first hang
    /// is given the user's whole time limit.
    pub(super) fn wait_out(&self, function: &Function) -> Result<Checked> {
        let (running, patience) = (self.running, self.checkers.patience);
        let timeout = running.campaign.target.timeout;
        let still_running = |verdict, limit: Duration, remark: &str| {
            let reason = format!("the pass was still running after {limit:.1?}{remark}");
            Checked::new(Judgement::new(verdict, reason), None, None)
        };
        if patience == timeout || self.known_hang().is_some() {
            return Ok(still_running(Verdict::Hung, patience, ""));
        }
        let can_wait = running.budget() / 4 >= timeout || running.folder().findings.len() == 0;
        let checker = self.checkers.patient(self.options)?;
        let checked = if can_wait { checker.check_one(function, running.end)? } else { None };
        let remark = ", and the campaign was too short to wait for its time limit";
        Ok(checked.unwrap_or_else(|| still_running(Verdict::Unproved, patience, remark)))
    }

    fn known_hang(&self) -> Option<String> {
        self.running.folder().findings.hang_of(self.checkers.chain)
    }

    fn put_down_hang(&self, mut failure: Failure) -> Result<String> {
        if let Some(id) = self.known_hang() {
            return Ok(id);
        }
        let (running, timeout) = (self.running, self.running.campaign.target.timeout);
        let time = (running.budget() / 6).min(timeout.saturating_mul(3));
        if time >= timeout {
            let last = running.shrinking_deadline();
            let deadline = [Instant::now().checked_add(time), last].into_iter().flatten().min();
            let shrunk = self.shrink(failure.clone(), deadline)?;
            // Shrinking was hasty, and may have left something that is only slow.
            let again = self.checkers.patient(&shrunk.options)?.check_one(&shrunk.function, last);
            if let Ok(Some(checked)) = again
                && checked.judgement.verdict == Verdict::Hung
            {
                failure = Failure { checked, ..shrunk };
            }
        }
        self.record(&failure, None)
    }

    fn shrink(&self, failure: Failure, deadline: Option<Instant>) -> Result<Failure> {
        let attempt = |failure| {
            let mut failure = self.drop_options(failure, deadline)?;
            if self.running.campaign.reduce {
                let mut checker = Checker::clone(&*self.checkers.hasty(&failure.options)?);
                if failure.checked.judgement.verdict == Verdict::OracleConflict {
                    checker.settings.solver = SolverUse::Audit;
                }
                let (mut module, checked) =
                    reduce(&checker, failure.function.into(), failure.checked, deadline)?;
                (failure.function, failure.checked) = (module.functions.remove(0), checked);
                failure = self.drop_options(failure, deadline)?;
            }
            Ok(failure)
        };
        match attempt(failure.clone()) {
            // With a count it is met again on resuming. Against the clock it would be lost.
            Err(_) if is_interrupted() && self.running.end.is_some() => Ok(failure),
            outcome => outcome,
        }
    }

    /// Leaves the options of which none can go without mending the failure.
    fn drop_options(&self, mut failure: Failure, deadline: Option<Instant>) -> Result<Failure> {
        let mut place = 0;
        while place < failure.options.len() {
            let mut options = failure.options.clone();
            options.remove(place);
            let kind = |checked: &Checked| (checked.judgement.verdict, cause(&checked.judgement));
            match self.checkers.hasty(&options)?.check_one(&failure.function, deadline)? {
                Some(checked) if kind(&checked) == kind(&failure.checked) => {
                    (failure, place) = (Failure { checked, options, ..failure }, 0);
                }
                _ => place += 1,
            }
        }
        Ok(failure)
    }

    /// True too where that would take long, or can't be told.
    fn repeats(&self, checker: &Checker, Failure { function, checked, .. }: &Failure) -> bool {
        if checked.judgement.verdict == Verdict::Hung || checker.target.is_in_process() {
            return true;
        }
        let again = checker.check_one(function, self.running.shrinking_deadline());
        again.ok().flatten().is_none_or(|again| again.judgement.verdict.is_failure())
    }

    fn record(&self, failure: &Failure, origin: Option<Rank>) -> Result<String> {
        let (running, campaign) = (self.running, self.running.campaign);
        let Failure { function, checked, options } = failure;
        let rank = origin.unwrap_or_else(|| Rank::of(options, function, function.body()));
        let checker = self.checkers.hasty(options)?;
        let (mut finding, is_new) =
            running.folder().findings.add(&checker, function, checked, rank, running.elapsed())?;
        finding.known = running.known.contains(&finding.id);
        if is_new {
            running.progress.found(&finding);
            if !self.repeats(&checker, failure) {
                running.progress.warned(&format!(
                    "{} did not fail when it was run again: the target's answers vary, and the \
                     case holds the one that was seen",
                    finding.id
                ));
            }
        }
        if campaign.fail_fast && !finding.known && !campaign.allowed.contains(&finding.verdict) {
            running.stop();
        }
        Ok(finding.id)
    }
}

impl Failure {
    fn edits(&self) -> Vec<Edit> {
        self.checked.after.as_ref().map(|after| edits(&self.function, after)).unwrap_or_default()
    }
}
