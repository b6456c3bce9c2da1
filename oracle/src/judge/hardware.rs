//! Repeats the interpreter's trials in Unicorn.

use crate::Conflict;
use crate::emulate::{HardwareTrace, Lowered, emulate};
use crate::execute::{Difference, End};
use crate::refute::{Pair, Trial};
use crate::value::{Concrete, Known, Value};

pub(super) struct Hardware<'f> {
    pair: Pair<'f>,
    lowered: [Lowered; 2],
}

/// What Unicorn saw of a trial's difference.
pub(super) struct Sighting {
    pub(super) differs: bool,
    /// The original's value and the result's, where the interpreter's differ.
    pub(super) values: Option<[Known; 2]>,
}

impl<'f> Hardware<'f> {
    /// `None` if either function has no machine code, or if the original's objects have the result's places.
    pub(super) fn of(pair: Pair<'f>) -> Option<Self> {
        if pair[0].prepared.placement.is_some() || pair[0].prepared.local_block.is_some() {
            return None;
        }
        Some(Self { pair, lowered: [Lowered::of(pair[0])?, Lowered::of(pair[1])?] })
    }

    /// Fails if Unicorn and the interpreter disagree on a defined bit of either function.
    pub(super) fn run(&self, trials: &[Trial]) -> Result<Vec<Sighting>, (Conflict, String)> {
        let side = |side: usize, name: &str| {
            let runs = trials.iter().map(|trial| (&trial.inputs, &trial.runs[side].trace));
            emulate(self.pair[side], &self.lowered[side], runs)
                .map_err(|conflict| (Conflict::Unicorn, format!("in the {name}, {conflict}")))
        };
        let traces = side(0, "original")?.into_iter().zip(side(1, "result")?);
        let sight = |(trial, (before, after)): (&Trial, (HardwareTrace, HardwareTrace))| {
            let Some(Difference::Value { effects: [effect, twin], place }) = trial.difference
            else {
                // Unicorn has followed the interpreter, which stops where a value is undefined.
                let trace = &trial.runs[1].trace;
                let followed = !trace.has_chosen_way
                    && !matches!(trace.end, End::UndefinedBranch | End::UndefinedAddress);
                // It doesn't report loads.
                let is_visible = match trial.difference {
                    None | Some(Difference::Load(_)) => false,
                    Some(Difference::Memory { bytes: [_, [_, undefined]], .. }) => undefined == 0,
                    _ => true,
                };
                return Sighting { differs: is_visible && followed, values: None };
            };
            let seen = trial.runs[0].trace.effects[effect]
                .observation(place)
                .expect("a difference names an observation");
            let same_pieces = trial.runs[0].trace.effects[effect]
                .has_pieces_of(&trial.runs[1].trace.effects[twin]);
            let values =
                before.value(effect, place).zip(after.value(twin, place)).filter(|_| same_pieces);
            let is_lost = |(_, found)| {
                seen.word
                    .extract(0, seen.bits)
                    .lost_in(&Value::<Concrete>::constant(seen.bits, found))
                    .value
                    != 0
            };
            Sighting {
                differs: values.is_some_and(is_lost),
                values: values.map(|(a, b)| [a, b].map(|bits| Known::defined(seen.bits, bits))),
            }
        };
        Ok(trials.iter().zip(traces).map(sight).collect())
    }
}
