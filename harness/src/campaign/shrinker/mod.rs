//! Turns an epoch's failures into findings.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use copyproof_mir::Function;
use copyproof_oracle::{Judgement, SolverUse, Verdict};

use super::Campaign;
use super::feedback::{Corpus, Edit, edits};
use super::folder::Rank;
use super::options::Checkers;
use super::running::Running;
use super::triage::{Budget, Presentation, Triage};
use crate::check::{Case, Checked, Checker, Symptom, reduce, verdict_on};
use crate::error::Result;
use crate::target::{Failure, TargetChoice, is_harmless, is_interrupted};

/// A function that fails.
#[derive(Clone)]
pub(super) struct Hit {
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
    pub(super) fn bucket(&self, failure: Hit) -> Result<String> {
        let (running, chain, start) = (self.running, &self.checkers.chain, Instant::now());
        let triage = || self.triage.lock().expect("no worker panics with the lock held");
        if failure.checked.judgement.verdict == Verdict::Hung {
            return self.bucket_hang(failure);
        }
        if let Some((alone, failure)) = self.in_prelude(&failure)? {
            return alone.bucket(failure);
        }
        let budget = match running.end {
            None => Budget::Counted,
            Some(_) if running.is_over() => Budget::Timed(Duration::ZERO),
            Some(_) => Budget::Timed(running.effort()),
        };
        let (symptom, its_edits) = (Presentation::of(chain, &failure.checked), failure.edits());
        // Where the cause alone gives the id, cases are ranked as they were before shrinking. Only
        // a failure that is smaller than all earlier ones then needs it.
        let by_cause = Symptom::of(&failure.checked).id_without_case(chain);
        let origin = by_cause
            .as_ref()
            .map(|_| Rank::of(&failure.options, &failure.function, "").with_age(&failure.checked));
        let guess = match by_cause {
            Some(id) => running.folder().findings.rank(&id).and_then(|best| {
                let is_first_new =
                    best.is_old && triage().guess(&symptom, &its_edits, budget).is_none();
                let is_wanted = !failure.checked.is_old()
                    && (is_first_new
                        || origin < Some(best) && triage().has_room_for_repeats(budget));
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

    /// A failure of the pass that only prepares the input is that pass's own, with the id that it has
    /// in a campaign on that.
    fn in_prelude(&self, failure: &Hit) -> Result<Option<(Self, Hit)>> {
        let chain = &self.checkers.chain;
        let is_in_prelude = !self.running.campaign.chains.contains(chain)
            && failure.checked.stage == Some(chain.rows()[0]);
        let Some(checkers) = self.checkers.first.as_deref().filter(|_| is_in_prelude) else {
            return Ok(None);
        };
        // This one run is worth being late, or the failure would pass for a new one of the chain.
        let again = checkers.hasty(&failure.options)?.check_one(&failure.function, None)?;
        let again = again.filter(|checked| checked.judgement.verdict.is_failure());
        let again = again.map(|checked| Checked { baseline: failure.checked.baseline, ..checked });
        Ok(again.map(|checked| (Self { checkers, ..*self }, Hit { checked, ..failure.clone() })))
    }

    /// The verdict on a function that outlasted the campaign's patience. Only a chain's first hang
    /// is given the user's whole time limit.
    pub(super) fn wait_out(&self, function: &Function, is_old: bool) -> Result<Checked> {
        let (running, patience) = (self.running, self.checkers.patience);
        let timeout = running.campaign.target.timeout;
        let hung = Failure::Hung(patience);
        if patience == timeout || self.known_hang().is_some_and(|(_, was_old)| is_old || !was_old) {
            return Ok(Checked::bare(hung.judgement()));
        }
        let can_wait = running.budget() / 4 >= timeout || running.folder().findings.len() == 0;
        let checker = self.checkers.patient(self.options)?;
        let checked = if can_wait { checker.check_one(function, running.end)? } else { None };
        let reason = format!("{hung}, and the campaign was too short to wait for its time limit");
        let undecided = Judgement::because(Verdict::Unproved, hung.cause(), reason);
        Ok(checked.unwrap_or(Checked::bare(undecided)))
    }

    /// The chain's finding of a hang, and whether that is old.
    pub(super) fn known_hang(&self) -> Option<(String, bool)> {
        self.running.folder().findings.hang_of(&self.checkers.chain)
    }

    fn bucket_hang(&self, mut failure: Hit) -> Result<String> {
        if let Some((id, _)) =
            self.known_hang().filter(|(_, was_old)| failure.checked.is_old() || !was_old)
        {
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
                failure = Hit { checked, ..shrunk };
            }
        }
        self.record(&failure, None)
    }

    fn shrink(&self, failure: Hit, deadline: Option<Instant>) -> Result<Hit> {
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
    fn drop_options(&self, mut failure: Hit, deadline: Option<Instant>) -> Result<Hit> {
        let mut place = 0;
        while place < failure.options.len() {
            let mut options = failure.options.clone();
            options.remove(place);
            match self.checkers.hasty(&options)?.check_one(&failure.function, deadline)? {
                Some(checked) if Symptom::of(&checked) == Symptom::of(&failure.checked) => {
                    (failure, place) = (Hit { checked, options, ..failure }, 0);
                }
                _ => place += 1,
            }
        }
        Ok(failure)
    }

    /// True too where that would take long, or can't be told.
    fn repeats(&self, checker: &Checker, Hit { function, checked, .. }: &Hit) -> bool {
        if checked.judgement.verdict == Verdict::Hung || checker.target.is_in_process() {
            return true;
        }
        let again = checker.check_one(function, self.running.shrinking_deadline());
        again.ok().flatten().is_none_or(|again| again.judgement.verdict.is_failure())
    }

    fn record(&self, failure: &Hit, origin: Option<Rank>) -> Result<String> {
        let Hit { function, checked, options } = failure;
        let rank = origin.unwrap_or_else(|| Rank::of(options, function, function.body()));
        let (checker, mut checked) = (self.checkers.hasty(options)?, [checked.clone()]);
        match checker.ask_baseline(&function.clone().into(), &mut checked) {
            Err(_) if is_interrupted() => {}
            outcome => outcome?,
        }
        let [checked] = &checked;
        let case = Case::record(Default::default(), &checker, function.clone().into(), checked);
        let (finding, is_new) = self.running.record(
            self.with_known_ir(self.with_listed_flags(case, failure), failure)?,
            checked,
            rank,
        )?;
        if is_new && !self.repeats(&checker, failure) {
            self.running.progress.warned(&format!(
                "{} did not fail when it was run again: the target's answers vary, and the \
                 case holds the one that was seen",
                finding.id
            ));
        }
        Ok(finding.id)
    }

    /// `case` without those of the user's flags that a file may not give llc, unless the failure needs them.
    fn with_listed_flags(&self, mut case: Case, failure: &Hit) -> Case {
        let Campaign { target, settings, .. } = self.running.campaign;
        let header = case.header.as_mut().expect("it has just been recorded");
        let Some(llc) =
            target.llc.as_ref().filter(|_| !header.llc_args.iter().all(|arg| is_harmless(arg)))
        else {
            return case;
        };
        let llc_args: Vec<_> =
            header.llc_args.iter().filter(|arg| is_harmless(arg)).cloned().collect();
        let choice =
            TargetChoice { llc_args, timeout: self.checkers.patience, ..target.on_llc(llc) };
        let again = verdict_on(&choice, &header.chain, settings, &case.module);
        if again.is_ok_and(|own| Symptom::of(&own) == Symptom::of(&failure.checked)) {
            header.llc_args = choice.llc_args;
        }
        case
    }

    /// `case` with the LLVM IR of a known case of the same cause, and with the flags that this needs. The write-up
    /// then tries that IR on this llc.
    fn with_known_ir(&self, case: Case, failure: &Hit) -> Result<Case> {
        let ids = case.finding_ids();
        let known = self
            .running
            .with_ir
            .get(&ids[0])
            .filter(|_| self.running.campaign.target.llc.is_some());
        let Some((known, own)) = known.zip(case.header.as_ref()) else { return Ok(case) };
        let is_new = |arg: &&String| is_harmless(arg) && !own.llc_args.contains(arg);
        let options: Vec<_> =
            failure.options.iter().chain(known.llc_args.iter().filter(is_new)).cloned().collect();
        let Ok(checker) = self.checkers.hasty(&options) else { return Ok(case) };
        let Some(checked) =
            checker.check_one(&failure.function, self.running.shrinking_deadline())?
        else {
            return Ok(case);
        };
        let mut raised =
            Case::record(case.path.clone(), &checker, failure.function.clone().into(), &checked);
        raised.header.iter_mut().for_each(|header| header.ir.clone_from(&known.ir));
        Ok(if raised.finding_ids() == ids { raised } else { case })
    }
}

impl Hit {
    fn edits(&self) -> Vec<Edit> {
        self.checked.after.as_ref().map(|after| edits(&self.function, after)).unwrap_or_default()
    }
}
