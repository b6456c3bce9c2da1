//! One unit of a campaign's work: judge a range of functions, then shrink a few of the failures.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Instant;

use copyproof_mir::Function;
use copyproof_oracle::{SolverUse, Verdict};

use super::findings::origin;
use super::{Limit, Running};
use crate::check::BATCH;
use crate::signature::{cause, id_by_cause};
use crate::target::Manner;
use crate::{Checked, Checker, Result, reduce};

/// Z3 checks every block of the proof of one function in so many.
const AUDIT_EVERY: u64 = 512;

/// How many failures with one symptom are shrunk in an epoch, where only shrinking tells their
/// causes apart. The others count as further hits.
const SHRUNK_PER_SYMPTOM: usize = 3;

/// What can be told of a failure before it is shrunk: its verdict and cause, and whether a wrong
/// value is undefined.
pub(super) type Symptom = (Verdict, String, bool);

pub(super) struct Epoch<'e> {
    running: &'e Running<'e>,
    checker: &'e Checker,
    failures: BTreeMap<Symptom, Vec<(Function, Checked)>>,
}

impl<'e> Epoch<'e> {
    pub(super) fn new(running: &'e Running, checker: &'e Checker) -> Self {
        Self { running, checker, failures: BTreeMap::new() }
    }

    pub(super) fn run(mut self, indices: Range<u64>) -> Result<()> {
        // A built-in pass gains nothing from batches, and small ones stay in the cache.
        let batch = if self.checker.target.is_in_process() { 50 } else { BATCH };
        let mut outcome = Ok(());
        for first in indices.clone().step_by(batch) {
            if outcome.is_ok() && !self.running.is_over() {
                outcome = self.judge_batch(first..indices.end.min(first + batch as u64));
            }
            if self.running.campaign.fail_fast {
                self.file_failures()?;
            }
        }
        self.file_failures().and(outcome)
    }

    fn judge_batch(&mut self, indices: Range<u64>) -> Result<()> {
        let Self { running, checker, .. } = *self;
        let functions: Vec<_> =
            indices.clone().map(|index| checker.generate(running.campaign.seed, index)).collect();
        let settings = |offset: usize| {
            let mut settings = checker.settings.clone();
            if settings.solver == SolverUse::WhenNeeded
                && (indices.start + offset as u64).is_multiple_of(AUDIT_EVERY)
            {
                settings.solver = SolverUse::Audit;
            }
            settings
        };
        let transformed = checker.transform(
            &functions,
            settings,
            Manner { deadline: running.end, ..Manner::default() },
        )?;
        let in_time = functions.iter().zip(transformed).take_while(|_| !running.is_over());
        let judged: Vec<_> =
            in_time.filter_map(|(function, one)| Some((function, checker.judge(one)?))).collect();

        let (tally, findings) = &mut *running.results();
        for (function, checked) in judged {
            tally.count(function, &checked);
            match checked.judgement.verdict {
                Verdict::Proved => {}
                verdict if verdict.is_failure() => self
                    .failures
                    .entry(symptom(&checked))
                    .or_default()
                    .push((function.clone(), checked)),
                _ => findings.keep_undecided(checker, function, &checked)?,
            }
        }
        running.progress.advanced(tally, findings.len());
        Ok(())
    }

    fn file_failures(&mut self) -> Result<()> {
        let Self { running, checker, .. } = *self;
        for (symptom, mut failures) in std::mem::take(&mut self.failures) {
            // A small function shrinks soonest.
            failures.sort_by_key(|(function, _)| function.instruction_count());
            let (mut unfiled, mut latest) = (failures.len() as u64, None);
            let key = (checker.chain.to_string(), symptom);
            let id = id_by_cause(&checker.chain, &failures[0].1.judgement);
            let most_shrunk = if id.is_some() { 1 } else { SHRUNK_PER_SYMPTOM };
            for (function, checked) in failures.into_iter().take(most_shrunk) {
                if id.as_ref().is_some_and(|id| running.results().1.has_better(id, &function)) {
                    latest = id;
                    break;
                }
                // Against the clock, a common bug must not starve the search.
                if let Limit::Time(_) = running.campaign.limit
                    && let Some(id) = running.results().1.stand_in(&key, running.is_over())
                {
                    latest = Some(id);
                    break;
                }
                latest = Some(self.file(&key, function, checked)?);
                unfiled -= 1;
            }
            latest.iter().for_each(|id| running.results().1.add_hits(id, unfiled));
        }
        Ok(())
    }

    /// Shrinks one failure and records it. Returns the id of its finding.
    fn file(
        &self,
        key: &(String, Symptom),
        function: Function,
        checked: Checked,
    ) -> Result<String> {
        let (running, campaign, start) = (self.running, self.running.campaign, Instant::now());
        // Each step that keeps a hang costs the whole time limit.
        let deadline =
            running.shrinking_deadline().or((checked.judgement.verdict == Verdict::Hung)
                .then(|| start + 3 * campaign.target.timeout));
        let mut checker = self.checker.clone();
        if checked.judgement.verdict == Verdict::OracleConflict {
            checker.settings.solver = SolverUse::Audit;
        }
        let origin = id_by_cause(&checker.chain, &checked.judgement).map(|_| origin(&function));
        let (module, checked) = if campaign.reduce {
            reduce(&checker, function.into(), checked, deadline)?
        } else {
            (function.into(), checked)
        };
        let findings = &mut running.results().1;
        let (finding, is_new) = findings.add(&checker, &module.functions[0], &checked, origin)?;
        if is_new {
            running.progress.found(&finding);
        }
        if campaign.fail_fast && !finding.known && !campaign.allowed.contains(&finding.verdict) {
            running.stop();
        }
        findings.note_shrinking(key.clone(), &finding.id, start.elapsed());
        Ok(finding.id)
    }
}

fn symptom(checked: &Checked) -> Symptom {
    let value = checked
        .judgement
        .counterexample
        .as_ref()
        .and_then(|counterexample| counterexample.value.as_ref());
    let is_undefined =
        value.is_some_and(|value| value.interpreter[1].undefined & value.lost_bits != 0);
    (checked.judgement.verdict, cause(&checked.judgement), is_undefined)
}
