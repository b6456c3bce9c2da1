//! Whether a difference rests on what the interpreter made up for opaque instructions.

use copyproof_mir::Location;

use crate::execute::{Difference, observed_pair};
use crate::machine::Program;
use crate::refute::{Pair, Trial};

/// The side and the place of an opaque instruction, if the difference in `trial` may rest on one.
pub(super) fn assumption(pair: Pair, trial: &Trial) -> Option<(usize, Location)> {
    let at_difference = |side: usize| {
        let effect = trial.runs[side].trace.effects.get(trial.difference?.effect(side)?)?;
        effect.kind.is_guessed().then_some((side, effect.at))
    };
    let first = |side: usize| Some((side, trial.runs[side].trace.first_guess?));
    (0..2)
        .find_map(at_difference)
        .or_else(|| (0..2).find_map(first).filter(|_| !holds_for_every_meaning(pair, trial)))
}

/// Runs the pair again with every guess undefined. What is still defined holds for any meaning.
fn holds_for_every_meaning(pair: Pair, trial: &Trial) -> bool {
    let blind =
        Trial::run(pair.map(|side| Program { is_blind: true, ..side }), trial.inputs.clone());
    match trial.difference.filter(|_| blind.difference == trial.difference) {
        Some(Difference::Value { effects, place }) => {
            let [(wanted, found), (_, guessed)] = [&blind, trial].map(|trial| {
                let [expected, actual] =
                    [0, 1].map(|side| &trial.runs[side].trace.effects[effects[side]]);
                let seen = expected.observation(place).expect("a difference names an observation");
                observed_pair(seen, expected, actual)
            });
            // A bit that is undefined only for want of a guess may well be right.
            let unknown = found.undefined_bits().value & !guessed.undefined_bits().value;
            wanted.lost_in(&found).value & !unknown != 0
        }
        Some(Difference::Effect(_) | Difference::Memory { .. }) => true,
        Some(Difference::Missing(_)) => {
            let [ours, theirs] = [&blind, trial].map(|trial| &trial.runs[1].trace);
            (ours.end, ours.steps) == (theirs.end, theirs.steps)
        }
        // An opaque instruction of the original may access the address.
        Some(Difference::Load(_)) | None => false,
    }
}
