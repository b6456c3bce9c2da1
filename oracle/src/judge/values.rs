//! Decides whether two functions that both have a meaning agree, cheapest oracle first.

use std::cell::OnceCell;

use copyproof_mir::{Instruction, Operation};

use super::explain::explain;
use super::hardware::Hardware;
use super::{Settings, SolverUse, undef_aliases};
use crate::budget::{Budget, Work};
use crate::machine::Program;
use crate::prove::{Audit, Effort, Gap, Parting, Proof, Solving, locate, prove};
use crate::refute::{Pair, Trial, search, steer, trials};
use crate::verdict::{FirstDifference, Judgement, Oracle, Verdict};
use crate::{Cause, Conflict, Obstacle, Side};

/// Inputs that put a proof to the test: one of each style.
const TRIALS_OF_PROOF: usize = 3;

/// Inputs that are tried before Z3 is asked for a proof, and in all.
const EARLY_TRIALS: usize = 8;
const MOST_TRIALS: usize = 200;

/// Up to this many instructions, all of a function's paths are searched with Z3.
const SMALL: usize = 400;

pub(super) fn compare(pair: Pair, settings: &Settings) -> Judgement {
    let judge = Judge::new(pair, settings);
    let mut judgement = judge.decide().unwrap_or_else(|(conflict, reason)| {
        Judgement::because(Verdict::OracleConflict, Cause::Conflict(conflict), reason)
    });
    if judgement.verdict != Verdict::Proved && settings.locates {
        let functions = pair.map(|side| side.prepared.given);
        judgement.first_difference =
            judge.parting().map(|own| Box::new(FirstDifference::at(functions, own.at)));
    }
    judgement
}

pub(super) fn cross_examine(pair: Pair) -> (Option<String>, bool) {
    const TRIALS: usize = 32;
    let differing = trials(pair, 0).take(TRIALS).find(|trial| trial.difference.is_some());
    let is_proved = Judge::new(pair, &Settings::default()).is_provable(pair);
    (differing.map(|trial| explain(pair, &trial, None).0), is_proved)
}

pub(super) struct Judge<'f> {
    pub(super) pair: Pair<'f>,
    settings: &'f Settings,
    /// Each is shared by all the work of its kind.
    proofs: Budget,
    pub(super) trials: Budget,
    exploring: Budget,
    parting: OnceCell<Option<Parting>>,
}

/// An error is a conflict between the oracles.
pub(super) type Decision = Result<Judgement, (Conflict, String)>;

fn unproved(obstacle: Obstacle, reason: String) -> Judgement {
    Judgement::because(Verdict::Unproved, Cause::NoProof(obstacle), reason)
}

fn is_call_without_mask(instruction: &Instruction) -> bool {
    instruction.operation() == Operation::Call && instruction.mask().is_none()
}

impl<'f> Judge<'f> {
    fn new(pair: Pair<'f>, settings: &'f Settings) -> Self {
        let budget = |work| Budget::new(work, pair[0].length(), settings.budget.max(1));
        let [proofs, trials, exploring] =
            [Work::FullProof, Work::Trials, Work::Exploring].map(budget);
        Self { pair, settings, proofs, trials, exploring, parting: OnceCell::new() }
    }

    fn budget(&self, work: Work) -> Budget {
        Budget::new(work, self.pair[0].length(), self.settings.budget.max(1))
    }

    fn uses(&self, oracle: Oracle) -> bool {
        self.settings.oracles.contains(&oracle)
    }

    fn parting(&self) -> Option<&Parting> {
        self.parting.get_or_init(|| locate(self.pair, &self.budget(Work::Locating))).as_ref()
    }

    fn full_effort(&self) -> Effort<'_> {
        Effort { solving: Solving::All, budget: &self.proofs, audit: None, relation: false }
    }

    /// Whether there is a proof for `pair`, which is this one as read in some way.
    pub(super) fn is_provable(&self, pair: Pair) -> bool {
        [Solving::None, Solving::All]
            .into_iter()
            .any(|solving| prove(pair, Effort { solving, ..self.full_effort() }).is_ok())
    }

    fn prove(&self, solving: Solving, budget: &Budget) -> Result<Proof, Option<Gap>> {
        let audit =
            (self.settings.solver != SolverUse::WhenNeeded).then(|| self.budget(Work::Audit));
        let effort =
            Effort { solving, budget, audit: audit.as_ref(), relation: self.settings.relation };
        if self.uses(Oracle::Prover) { prove(self.pair, effort).map_err(Some) } else { Err(None) }
    }

    /// Trials of `pair`, for as long as their budget lasts.
    pub(super) fn trials<'t>(
        &'t self,
        pair: Pair<'t>,
        seed: u64,
    ) -> impl Iterator<Item = Trial> + 't {
        let mut all = trials(pair, seed);
        std::iter::from_fn(move || {
            if self.trials.is_spent() { None } else { Some(all.next()?.charged_to(&self.trials)) }
        })
    }

    fn decide(&self) -> Decision {
        let (mut untried, mut tried) = (None, Vec::new());
        let mut try_more = |count| {
            for trial in untried.get_or_insert_with(|| self.trials(self.pair, 0)).take(count) {
                if trial.difference.is_some() {
                    return Some(trial);
                }
                // Only the search of a small function starts from them.
                tried.extend((self.is_small() || tried.is_empty()).then_some(trial));
            }
            None
        };
        let mut gap = None;
        for solving in [Solving::None, Solving::Needed, Solving::All] {
            let quick = self.budget(Work::QuickProof);
            match self.prove(solving, if solving == Solving::All { &self.proofs } else { &quick }) {
                Ok(proof) => return self.test_proof(proof),
                Err(reason) => gap = reason,
            }
            if let Some(gap) = gap.as_ref().filter(|_| !self.settings.refutes) {
                if solving == Solving::None && try_more(TRIALS_OF_PROOF).is_none() {
                    continue;
                }
                return Ok(unproved(gap.obstacle, gap.describe(self.pair[0].prepared.given)));
            }
            let found = match solving {
                Solving::None => try_more(EARLY_TRIALS),
                Solving::Needed if self.is_small() => None,
                Solving::Needed => self.steered(self.pair),
                Solving::All => try_more(MOST_TRIALS - EARLY_TRIALS),
            };
            if let Some(trial) = found {
                return self.refute(trial, gap);
            }
            // The two could differ only on an input that the function may have promised not to get.
            if let Some(gap) = gap.as_ref().filter(|own| own.obstacle == Obstacle::Aliasing) {
                return Ok(self.stuck(gap, ""));
            }
        }
        self.hardware().map(|own| own.run(&tried[..EARLY_TRIALS.min(tried.len())])).transpose()?;
        let Some(gap) = gap else {
            let reason = "no input shows a difference, and the prover was left out".into();
            return Ok(unproved(Obstacle::ProverLeftOut, reason));
        };
        if let Some(judgement) = undef_aliases::parted(self.pair, self.full_effort()) {
            return Ok(judgement);
        }
        let found = match self.is_small() {
            true => self.explore(self.pair, tried).or_else(|| self.steered(self.pair)),
            false => self.forced(),
        };
        match found {
            Some(trial) => self.refute(trial, Some(gap)),
            None => Ok(self.stuck(&gap, "")),
        }
    }

    fn is_small(&self) -> bool {
        self.pair[0].length() <= SMALL
    }

    /// An input that leads to where the proof failed, and on which `pair` differs.
    pub(super) fn steered(&self, pair: Pair) -> Option<Trial> {
        let route = &self.parting().filter(|_| self.uses(Oracle::Prover))?.route;
        steer(pair, route, false, &self.budget(Work::Steering))
    }

    /// A run that reaches that place against some of its branches. Both sides must have the same.
    fn forced(&self) -> Option<Trial> {
        let is_branch = |own: &&Instruction| matches!(own.operation(), Operation::Branch(_));
        let [ours, theirs] =
            self.pair.map(|side| side.function.instructions().filter(is_branch).count());
        let route = &self.parting().filter(|own| ours == theirs && own.is_in_step)?.route;
        steer(self.pair, route, true, &self.budget(Work::Steering))
    }

    pub(super) fn explore(&self, pair: Pair, seeds: Vec<Trial>) -> Option<Trial> {
        if self.is_small() { search(pair, seeds, &self.exploring) } else { self.steered(pair) }
    }

    fn stuck(&self, gap: &Gap, condition: &str) -> Judgement {
        let original = self.pair[0].prepared.given;
        let more = if self.proofs.is_spent() {
            "; the budget ran out, and --budget raises it"
        } else {
            ""
        };
        let reason =
            format!("{}{condition}, and no input shows a difference{more}", gap.describe(original));
        unproved(gap.obstacle, reason).about((Side::Original, original), gap.at[0], None)
    }

    pub(super) fn hardware(&self) -> Option<Hardware<'_>> {
        self.uses(Oracle::Unicorn).then(|| Hardware::of(self.pair))?
    }

    /// LLVM and the hardware read some instructions differently. A proof must hold either way.
    fn doubt(&self) -> Option<Judgement> {
        let has = |kind: fn(&Instruction) -> bool| self.pair[1].function.instructions().any(kind);
        let readings = [
            has(Program::is_ambiguous_move).then(|| {
                let pair = self.pair.map(|side| Program { moves_are_copies: true, ..side });
                (pair, " if a W move without an implicit-def is a plain copy, as it is to LLVM")
            }),
            has(is_call_without_mask).then(|| {
                let pair = self.pair.map(|side| Program { calls_clobber: true, ..side });
                (pair, " if a call without a mask destroys what the standard convention allows")
            }),
            (!self.pair[1].prepared.widened.is_empty()).then(|| {
                let pair = self.pair.map(|side| Program { calls_spoil_zeros: true, ..side });
                (pair, " if a call destroys the zeros above a narrow vector register")
            }),
        ];
        let (pair, condition) =
            readings.into_iter().flatten().find(|(pair, _)| !self.is_provable(*pair))?;
        let differing =
            self.trials(pair, 0).take(EARLY_TRIALS).find(|trial| trial.difference.is_some());
        Some(match differing.filter(|_| pair[0].calls_clobber) {
            Some(trial) => {
                let (reason, counterexample) = explain(pair, &trial, None);
                let suspect = Judgement::because(
                    Verdict::Suspect,
                    Cause::Difference,
                    format!("{reason}, but only{condition}"),
                );
                Judgement {
                    counterexample: Some(Box::new(counterexample)),
                    confirmed_by: vec![Oracle::Interpreter],
                    ..suspect
                }
            }
            None => self.stuck(
                &prove(pair, Effort { solving: Solving::None, ..self.full_effort() }).err()?,
                condition,
            ),
        })
    }

    fn test_proof(&self, proof: Proof) -> Decision {
        let mut judgement = Judgement::new(Verdict::Proved, "");
        match proof.audit {
            Audit::Refuted(place) => {
                return Err((Conflict::Audit, format!("Z3 rejects the structural proof {place}")));
            }
            Audit::Undecided(place) if self.settings.solver == SolverUse::Always => {
                return Ok(unproved(
                    Obstacle::SolverLimit,
                    format!("Z3 reached its limit {place}"),
                ));
            }
            Audit::Undecided(_) => {}
            Audit::NoObjection => judgement.audited = self.settings.solver != SolverUse::WhenNeeded,
        }
        if let Some(doubt) = self.doubt() {
            return Ok(doubt);
        }
        judgement.warnings = proof.warnings.iter().map(|own| own.warning.clone()).collect();
        (judgement.relation, judgement.stale_debug_values) = (proof.relation, proof.warnings);
        judgement.confirmed_by.push(Oracle::Prover);
        if self.settings.tests_proofs
            && (self.uses(Oracle::Interpreter) || self.uses(Oracle::Unicorn))
        {
            let tried: Vec<Trial> = trials(self.pair, 0).take(TRIALS_OF_PROOF).collect();
            if let Some(trial) = tried.iter().find(|trial| trial.difference.is_some()) {
                let difference = explain(self.pair, trial, None).0;
                return Err((
                    Conflict::Interpreter,
                    format!("proved, but in the interpreter {difference}"),
                ));
            }
            judgement.confirmed_by.push(Oracle::Interpreter);
            let sightings = self.hardware().map(|hardware| hardware.run(&tried)).transpose()?;
            judgement.confirmed_by.extend(sightings.map(|_| Oracle::Unicorn));
        }
        Ok(judgement)
    }
}
