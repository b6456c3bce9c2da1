//! The verdict on a pair that differs: whether a program could tell, and the most convincing input.

use super::explain::explain;
use super::guess;
use super::values::{Decision, Judge};
use crate::execute::Difference;
use crate::machine::Program;
use crate::prove::Gap;
use crate::refute::{Pair, Trial};
use crate::verdict::{Judgement, Oracle, Verdict};
use crate::{Cause, Obstacle, Side};

/// How many further inputs are tried for a difference that Unicorn shows too.
const TRIALS_FOR_HARDWARE: usize = 12;

/// How many are tried for a difference that rests on no opaque instruction.
const TRIALS_WITHOUT_GUESS: usize = 16;

/// How many are tried for one that holds however the functions are read.
const TRIALS_OF_A_READING: usize = 64;

impl Judge<'_> {
    /// The pair as the hardware would run the result: no liveness flag ends a physical register.
    fn on_hardware(&self) -> Pair<'_> {
        [self.pair[0], Program { keeps_physical: true, ..self.pair[1] }]
    }

    /// The same, and with W moves read as copies.
    fn lenient(&self) -> Pair<'_> {
        self.on_hardware().map(|side| Program { moves_are_copies: true, ..side })
    }

    /// An input on which the functions differ when they are read as `pair`.
    fn differ_as(&self, pair: Pair, first: &Trial) -> Option<Trial> {
        let again = Trial::run(pair, first.inputs.clone());
        if again.difference.is_some() {
            return Some(again);
        }
        let mut agreeing = Vec::new();
        for trial in self.trials(pair, 0).take(TRIALS_OF_A_READING) {
            match trial.difference {
                Some(_) => return Some(trial),
                None => agreeing.push(trial),
            }
        }
        if self.is_provable(pair) { None } else { self.explore(pair, agreeing) }
    }

    /// Whether the functions differ only in zeros that the original has by luck.
    fn rests_on_chance_zeros(&self, first: &Trial) -> bool {
        let [original, result] = self.pair;
        let weakest = Program { calls_spoil_zeros: true, exports_no_zeros: true, ..original };
        let mut instructions = original.function.instructions();
        (!weakest.spoiled_cells().is_empty()
            || instructions.any(|own| original.exports_narrow_value(own)))
            && self.differ_as([weakest, result], first).is_none()
    }

    pub(super) fn refute(&self, first: Trial, failed_proof: Option<Gap>) -> Decision {
        let has_moves = self
            .pair
            .iter()
            .any(|side| side.function.instructions().any(Program::is_ambiguous_move));
        if self.rests_on_chance_zeros(&first) {
            let reason = format!(
                "{}, but only if the bits above a narrow value outlast calls, spills, selects, new live-ins and lowering",
                explain(self.pair, &first, None).0
            );
            let cause = Cause::NoProof(Obstacle::UnmodelledChange);
            return Ok(self.about(Judgement::because(Verdict::Unproved, cause, reason), &first));
        }
        let Some(real) = self.differ_as(self.on_hardware(), &first) else {
            let (difference, _) = explain(self.pair, &first, None);
            let reason =
                format!("by the result's flags {difference}, though the hardware keeps the value");
            return Ok(self.about(
                Judgement::because(Verdict::InvalidOutput, Cause::ValueEnded, reason),
                &first,
            ));
        };
        let firm = if has_moves { self.differ_as(self.lenient(), &real) } else { None };
        let rests_on_moves = has_moves && firm.is_none();
        // Evidence is shown by the rules, where they show the same difference.
        let by_rules = |trial: Trial| {
            let strict = Trial::run(self.pair, trial.inputs.clone());
            if strict.difference == trial.difference {
                (self.pair, strict)
            } else {
                (self.on_hardware(), Trial::run(self.on_hardware(), trial.inputs))
            }
        };
        let (mut pair, mut best) = by_rules(
            firm.filter(|own| {
                Trial::run(self.on_hardware(), own.inputs.clone()).difference.is_some()
            })
            .unwrap_or(real),
        );
        let reading = if rests_on_moves { self.on_hardware() } else { self.lenient() };
        let is_firm = |trial: &Trial| {
            trial.difference.is_some() && guess::assumption(reading, trial).is_none()
        };
        let others = |count| {
            let firm = self.trials(reading, 1).take(count).filter(is_firm).map(by_rules);
            firm.filter(|(_, trial)| trial.difference.is_some())
        };
        if (guess::assumption(pair, &best).is_some() || !best.inputs.forced.is_empty())
            && let Some(other) = others(TRIALS_WITHOUT_GUESS).next()
        {
            (pair, best) = other;
        }
        let mut sighting = None;
        if let Some(hardware) = self.hardware() {
            // Unicorn is held to the rules alone, since it doesn't keep every register that a real core does.
            let sight = |pair: Pair, trial: &Trial| match pair[1].keeps_physical
                || !trial.inputs.forced.is_empty()
            {
                true => Ok(None),
                false => hardware.run(std::slice::from_ref(trial)).map(|mut all| all.pop()),
            };
            sighting = sight(pair, &best)?;
            let mut others = others(TRIALS_FOR_HARDWARE);
            while sighting.as_ref().is_none_or(|seen| !seen.differs)
                && let Some(other) = others.next()
            {
                if let Some(seen) = sight(other.0, &other.1)?.filter(|seen| seen.differs) {
                    ((pair, best), sighting) = (other, Some(seen));
                }
            }
        }
        let (mut reason, mut counterexample) = explain(pair, &best, sighting.as_ref());
        let mut guessed = guess::assumption(pair, &best)
            .map(|(side, at)| pair[side].function[at].name().to_string());
        if let Some((at, _)) =
            best.inputs.forced.first().and_then(|own| best.runs[0].decisions.get(*own))
        {
            let (function, count) = (pair[0].function, best.inputs.forced.len());
            let (block, more) =
                (function.blocks[at.block].number, if count > 1 { ", among others," } else { "" });
            reason += &format!(
                ", but only if some input takes the branch in bb.{block}{more} the other way"
            );
            guessed = Some(function[*at].name().into());
        } else if let Some(name) = &guessed {
            reason +=
                &format!(", but only with made-up values for opaque instructions such as {name}");
        } else if rests_on_moves {
            reason += ", but only if a W move without an implicit-def must zero the upper half";
        }
        let verdict = if guessed.is_some() || rests_on_moves {
            Verdict::Suspect
        } else {
            Verdict::Miscompiled
        };
        counterexample.failed_proof = failed_proof.map(|gap| gap.describe(self.pair[0].function));
        let mut judgement = Judgement {
            counterexample: Some(Box::new(counterexample)),
            guessed,
            ..Judgement::because(verdict, Cause::Difference, reason)
        };
        judgement.confirmed_by.push(Oracle::Interpreter);
        judgement
            .confirmed_by
            .extend(sighting.filter(|seen| seen.differs).map(|_| Oracle::Unicorn));
        Ok(self.about(judgement, &best))
    }

    /// `judgement`, about the place at which the difference in `trial` shows.
    fn about(&self, judgement: Judgement, trial: &Trial) -> Judgement {
        let original = self.pair[0].prepared.given;
        let Some(effect) = trial.difference.and_then(|own| own.effect(0)) else { return judgement };
        let effect = &trial.runs[0].trace.effects[effect];
        let register = match trial.difference {
            Some(Difference::Value { place, .. }) => {
                effect.observation(place).and_then(|seen| seen.register(original))
            }
            _ => None,
        };
        judgement.about((Side::Original, original), effect.at, register)
    }
}
