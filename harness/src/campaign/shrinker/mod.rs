//! Turns an epoch's failures into findings.
//!
//! Those that may be news are shrunk in waves. Each wave teaches triage enough to spare most of the rest.

mod hangs;
mod options;
mod record;

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use copyproof_mir::Function;
use copyproof_oracle::{SolverUse, Verdict};

use super::feedback::{Corpus, Edit, edits};
use super::folder::Rank;
use super::options::Checkers;
use super::running::Running;
use super::triage::{Presentation, Triage};
use crate::check::{Checked, Checker, Symptom, reduce_all};
use crate::error::Result;
use crate::target::{Residents, is_interrupted};

/// How many failures are shrunk together, and how many of them may have one presentation.
const WAVE: usize = 16;
const ALIKE_IN_A_WAVE: usize = 4;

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
    pub(super) residents: &'s Residents,
}

/// A failure, with all that can be told of it before it is shrunk.
struct Patient {
    hit: Hit,
    presentation: Presentation,
    rare_edits: Vec<Edit>,
    /// Where the cause alone gives the id: that, and the rank of the case, which is the one before shrinking. Only
    /// a failure that is smaller than all earlier ones then needs shrinking.
    by_cause: Option<(String, Rank)>,
}

impl Patient {
    /// Whether shrinking `other` may well tell what this is.
    fn is_like(&self, other: &Self) -> bool {
        self.presentation == other.presentation
            && (self.by_cause.is_some()
                || self.presentation.is_minor()
                || self.rare_edits.iter().any(|edit| other.rare_edits.contains(edit)))
    }
}

impl Shrinker<'_> {
    /// For each of `failures`, in any order, the id of the finding that it counts as a hit of.
    pub(super) fn bucket(&self, mut failures: Vec<Hit>) -> Result<Vec<String>> {
        // A small function shrinks soonest.
        failures.sort_by_key(|failure| failure.function.instruction_count());
        let (mut ids, mut waiting, mut of_prelude) = (Vec::new(), Vec::new(), Vec::new());
        for failure in failures {
            if failure.checked.judgement.verdict == Verdict::Hung {
                ids.push(self.bucket_hang(failure)?);
            } else if let Some(alone) = self.in_prelude(&failure)? {
                of_prelude.push(alone);
            } else {
                waiting.push(self.admit(failure));
            }
        }
        if let Some(checkers) = self.checkers.first.as_deref() {
            ids.extend(Self { checkers, ..*self }.bucket(of_prelude)?);
        }
        while !waiting.is_empty() {
            let mut wave = Vec::<Patient>::new();
            for patient in std::mem::take(&mut waiting) {
                let alike = wave.iter().filter(|own| own.presentation == patient.presentation);
                if wave.len() == WAVE
                    || alike.count() == ALIKE_IN_A_WAVE
                    || wave.iter().any(|own| patient.is_like(own))
                {
                    waiting.push(patient);
                } else if let Some(id) = self.recognise(&patient)? {
                    ids.push(id);
                } else {
                    wave.push(patient);
                }
            }
            ids.extend(self.diagnose(wave)?);
        }
        Ok(ids)
    }

    fn triage(&self) -> MutexGuard<'_, Triage> {
        self.triage.lock().expect("no worker panics with the lock held")
    }

    fn admit(&self, hit: Hit) -> Patient {
        let chain = &self.checkers.chain;
        let rank = || Rank::of(&hit.options, &hit.function, "").with_age(&hit.checked);
        let by_cause = Symptom::of(&hit.checked).id_without_case(chain).map(|id| (id, rank()));
        let mut rare_edits = hit.edits();
        rare_edits.retain(|edit| self.corpus.is_rare(*edit));
        Patient { presentation: Presentation::of(chain, &hit.checked), rare_edits, by_cause, hit }
    }

    /// The id of its finding, unless it should be shrunk.
    fn recognise(&self, patient: &Patient) -> Result<Option<String>> {
        let (running, budget) = (self.running, self.running.shrinking_budget());
        let guess = || self.triage().guess(&patient.presentation, &patient.rare_edits, budget);
        let Some((id, origin)) = &patient.by_cause else { return Ok(guess()) };
        let best = running.folder().findings.rank(id);
        // Shrinking can't change this id, and the known case is small already.
        if running.known.excuses(id, &running.campaign.target) {
            if best.is_none_or(|best| *origin < best) {
                self.record(&patient.hit, Some(origin.clone()))?;
            }
            return Ok(Some(id.clone()));
        }
        let is_wanted = best.is_none_or(|best| {
            !patient.hit.checked.is_old()
                && (best.is_old && guess().is_none()
                    || *origin < best
                        && self.triage().has_room_for_repeats(&patient.presentation, id, budget))
        });
        Ok((!is_wanted).then(|| id.clone()))
    }

    /// Shrinks and records all of `wave`, and has triage learn from that.
    fn diagnose(&self, wave: Vec<Patient>) -> Result<Vec<String>> {
        let (start, count) = (Instant::now(), wave.len() as u32);
        let hits = wave.iter().map(|patient| patient.hit.clone()).collect();
        let shrunk = self.shrink(hits, self.running.shrinking_deadline())?;
        let (mut ids, took) = (Vec::new(), start.elapsed() / count.max(1));
        // LLVM's verifier may see a function for the first time here, and refuse it.
        for (patient, shrunk) in wave
            .into_iter()
            .zip(shrunk)
            .filter(|(_, own)| own.checked.judgement.verdict.is_failure())
        {
            let (by_cause, origin) = patient.by_cause.unzip();
            let id = self.record(&shrunk, origin)?;
            let told = self.triage().told(&patient.presentation, &patient.rare_edits).cloned();
            if let Some(seemed) = by_cause.or(told) {
                self.triage().note_repeat(seemed, &id, took);
            }
            let mut telltales = shrunk.edits();
            telltales.retain(|edit| patient.rare_edits.contains(edit));
            self.triage().learn(patient.presentation, &id, &telltales, took);
            ids.push(id);
        }
        Ok(ids)
    }

    /// A failure of the pass that only prepares the input is that pass's own, with the id that it has
    /// in a campaign on that.
    fn in_prelude(&self, failure: &Hit) -> Result<Option<Hit>> {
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
        Ok(again.map(|checked| Hit { checked, ..failure.clone() }))
    }

    fn shrink(&self, failures: Vec<Hit>, deadline: Option<Instant>) -> Result<Vec<Hit>> {
        let attempt = |mut failures: Vec<Hit>| {
            self.drop_options(&mut failures, deadline)?;
            if self.running.campaign.reduce {
                self.reduce(&mut failures, deadline)?;
                self.drop_options(&mut failures, deadline)?;
            }
            Ok(failures)
        };
        match attempt(failures.clone()) {
            // With a count they are met again on resuming. Against the clock they would be lost.
            Err(_) if is_interrupted() && self.running.end.is_some() => Ok(failures),
            outcome => outcome,
        }
    }

    fn reduce(&self, failures: &mut [Hit], deadline: Option<Instant>) -> Result<()> {
        let mut groups = BTreeMap::<_, Vec<&mut Hit>>::new();
        for failure in failures {
            let is_conflict = failure.checked.judgement.verdict == Verdict::OracleConflict;
            groups.entry((failure.options.clone(), is_conflict)).or_default().push(failure);
        }
        for ((options, is_conflict), group) in groups {
            let mut checker = Checker::clone(&*self.checkers.hasty(&options)?);
            if is_conflict {
                checker.settings.solver = SolverUse::Audit;
            }
            let starts = group.iter().map(|own| (own.function.clone().into(), own.checked.clone()));
            let shrunk = reduce_all(&checker, starts.collect(), deadline, self.residents)?;
            for (failure, (mut module, checked)) in group.into_iter().zip(shrunk) {
                (failure.function, failure.checked) = (module.functions.remove(0), checked);
            }
        }
        Ok(())
    }
}

impl Hit {
    fn edits(&self) -> Vec<Edit> {
        self.checked.after.as_ref().map(|after| edits(&self.function, after)).unwrap_or_default()
    }
}
