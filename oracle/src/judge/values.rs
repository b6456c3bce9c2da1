//! Decides whether two functions that both have a meaning agree, cheapest oracle first.

use super::explain::explain;
use super::hardware::Hardware;
use super::{Settings, SolverUse, guess, undef_aliases};
use crate::execute::Difference;
use crate::machine::Program;
use crate::prove::{Audit, Effort, Gap, Proof, prove};
use crate::refute::{Pair, Trial, search, trials};
use crate::verdict::{Judgement, Oracle, Verdict};
use crate::{Cause, Conflict, Obstacle, Side};

/// Inputs that put a proof to the test: one of each style.
const TRIALS_OF_PROOF: usize = 3;

/// Inputs that are tried before Z3 is asked for a proof, and in all.
const EARLY_TRIALS: usize = 8;
const MOST_TRIALS: usize = 200;

/// How many further inputs are tried for a difference that Unicorn shows too.
const TRIALS_FOR_HARDWARE: usize = 12;

/// How many are tried for a difference that rests on no opaque instruction.
const TRIALS_WITHOUT_GUESS: usize = 16;

pub(super) fn compare(pair: Pair, settings: &Settings) -> Judgement {
    let judge = Judge { pair, settings };
    judge.decide().unwrap_or_else(|(conflict, reason)| {
        Judgement::because(Verdict::OracleConflict, Cause::Conflict(conflict), reason)
    })
}

pub(super) fn cross_examine(pair: Pair) -> (Option<String>, bool) {
    const TRIALS: usize = 32;
    let differing = trials(pair, 0).take(TRIALS).find(|trial| trial.difference.is_some());
    let is_proved = prove(pair, Effort { solver: true, ..Effort::default() }).is_ok();
    (differing.map(|trial| explain(pair, &trial, None).0), is_proved)
}

struct Judge<'f> {
    pair: Pair<'f>,
    settings: &'f Settings,
}

/// An error is a conflict between the oracles.
type Decision = Result<Judgement, (Conflict, String)>;

fn unproved(obstacle: Obstacle, reason: String) -> Judgement {
    Judgement::because(Verdict::Unproved, Cause::NoProof(obstacle), reason)
}

impl Judge<'_> {
    fn uses(&self, oracle: Oracle) -> bool {
        self.settings.oracles.contains(&oracle)
    }

    fn prove(&self, solver: bool) -> Result<Proof, Option<Gap>> {
        let audit = self.settings.solver != SolverUse::WhenNeeded;
        let effort = Effort { solver, audit, relation: self.settings.relation };
        if self.uses(Oracle::Prover) { prove(self.pair, effort).map_err(Some) } else { Err(None) }
    }

    fn decide(&self) -> Decision {
        let (mut untried, mut tried) = (trials(self.pair, 0), Vec::new());
        let mut failed_proof = None;
        for (solver, count) in [(false, EARLY_TRIALS), (true, MOST_TRIALS - EARLY_TRIALS)] {
            match self.prove(solver) {
                Ok(proof) => return self.test_proof(proof),
                Err(reason) => failed_proof = reason,
            }
            for trial in untried.by_ref().take(count) {
                if trial.difference.is_some() {
                    return self.refute(trial, failed_proof);
                }
                tried.push(trial);
            }
        }
        self.hardware().map(|hardware| hardware.run(&tried[..EARLY_TRIALS])).transpose()?;
        let Some(gap) = failed_proof else {
            let reason =
                format!("no difference on {MOST_TRIALS} inputs, and the prover was left out");
            return Ok(unproved(Obstacle::ProverLeftOut, reason));
        };
        if let Some(judgement) = undef_aliases::parted(self.pair) {
            return Ok(judgement);
        }
        match search(self.pair, tried) {
            Some(trial) => self.refute(trial, Some(gap)),
            None => {
                let original = self.pair[0].function;
                let reason = format!("{}, and no input shows a difference", gap.describe(original));
                Ok(unproved(gap.obstacle, reason).about((Side::Original, original), gap.at, None))
            }
        }
    }

    fn hardware(&self) -> Option<Hardware<'_>> {
        self.uses(Oracle::Unicorn).then(|| Hardware::of(self.pair))?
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
        (judgement.relation, judgement.warnings) = (proof.relation, proof.warnings);
        judgement.confirmed_by.push(Oracle::Prover);
        if self.uses(Oracle::Interpreter) || self.uses(Oracle::Unicorn) {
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

    /// The verdict on a pair that differs in `first`, with the most convincing input to be had.
    fn refute(&self, first: Trial, failed_proof: Option<Gap>) -> Decision {
        let lenient = self.pair.map(|program| Program { moves_are_copies: true, ..program });
        let has_moves = self
            .pair
            .iter()
            .any(|side| side.function.instructions().any(Program::is_ambiguous_move));
        let spares_moves = |trial: &Trial| {
            !has_moves || Trial::run(lenient, trial.inputs.clone()).difference.is_some()
        };
        let is_firm = |trial: &Trial| {
            trial.difference.is_some()
                && guess::assumption(self.pair, trial).is_none()
                && spares_moves(trial)
        };
        let firm = if is_firm(&first) {
            Ok(first)
        } else if guess::assumption(self.pair, &first).is_some() {
            trials(self.pair, 1).take(TRIALS_WITHOUT_GUESS).find(is_firm).ok_or(first)
        } else {
            differ_anyway(lenient)
                .map(|trial| Trial::run(self.pair, trial.inputs))
                .filter(is_firm)
                .ok_or(first)
        };
        let (verdict, mut best) = firm
            .map_or_else(|trial| (Verdict::Suspect, trial), |trial| (Verdict::Miscompiled, trial));

        let mut sighting = None;
        if let Some(hardware) = self.hardware() {
            sighting = hardware.run(std::slice::from_ref(&best))?.pop();
            let mut others = trials(self.pair, 1).take(TRIALS_FOR_HARDWARE).filter(is_firm);
            while sighting.as_ref().is_some_and(|seen| !seen.differs)
                && let Some(other) = others.next()
            {
                if let Some(seen) =
                    hardware.run(std::slice::from_ref(&other))?.pop().filter(|seen| seen.differs)
                {
                    (best, sighting) = (other, Some(seen));
                }
            }
        }
        let (mut reason, mut counterexample) = explain(self.pair, &best, sighting.as_ref());
        let guessed = guess::assumption(self.pair, &best)
            .map(|(side, at)| self.pair[side].function[at].name().to_string());
        if let Some(name) = &guessed {
            reason +=
                &format!(", but only with made-up values for opaque instructions such as {name}");
        } else if verdict == Verdict::Suspect {
            reason += ", but only if a W move without an implicit-def must zero the upper half";
        }
        let original = self.pair[0].function;
        counterexample.failed_proof = failed_proof.map(|gap| gap.describe(original));
        let mut judgement = Judgement {
            counterexample: Some(Box::new(counterexample)),
            guessed,
            ..Judgement::because(verdict, Cause::Difference, reason)
        };
        if let Some(effect) = best.difference.and_then(Difference::effect) {
            let effect = &best.runs[0].trace.effects[effect];
            let register = match best.difference {
                Some(Difference::Value { place, .. }) => {
                    effect.observation(place).and_then(|seen| seen.register(original))
                }
                _ => None,
            };
            judgement = judgement.about((Side::Original, original), effect.at, register);
        }
        judgement.confirmed_by.push(Oracle::Interpreter);
        judgement
            .confirmed_by
            .extend(sighting.filter(|seen| seen.differs).map(|_| Oracle::Unicorn));
        Ok(judgement)
    }
}

/// An input on which the functions differ even if W moves are read as copies.
fn differ_anyway(lenient: Pair) -> Option<Trial> {
    if prove(lenient, Effort { solver: true, ..Effort::default() }).is_ok() {
        return None;
    }
    let (mut differing, agreeing): (Vec<_>, Vec<_>) =
        trials(lenient, 0).take(MOST_TRIALS).partition(|trial| trial.difference.is_some());
    differing.pop().or_else(|| search(lenient, agreeing))
}
