//! Whether one trace refines another.

use rustc_hash::FxHashSet;

use super::{End, Read, Trace};
use crate::machine::{Effect, Observation, Place};
use crate::value::{Bits, Concrete, Value};

/// The first way in which the result's trace fails to refine the original's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Difference {
    /// At effect number `effect`, some bits that the original defines are wrong or undefined.
    Value { effect: usize, place: Place },
    /// The result does something else in place of this effect.
    Effect(usize),
    /// The result ends, or runs for ever, before it gets to this effect.
    Missing(usize),
    /// The result loads from this address, which the original never touches and so may be unmapped.
    Load(u64),
}

impl Difference {
    /// The number of the original's effect at which it shows.
    pub(crate) fn effect(self) -> Option<usize> {
        match self {
            Self::Value { effect, .. } | Self::Effect(effect) | Self::Missing(effect) => {
                Some(effect)
            }
            Self::Load(_) => None,
        }
    }
}

/// The result must have had far more fuel than the original used, so that running out of it
/// means that it took another path.
pub(crate) fn first_difference(
    before: &Trace<Concrete>,
    after: &Trace<Concrete>,
) -> Option<Difference> {
    for (effect, expected) in before.effects.iter().enumerate() {
        let Some(actual) = after.effects.get(effect) else {
            let undecided = after.end == End::OutOfFuel && before.end != End::Returned;
            return (!undecided).then_some(Difference::Missing(effect));
        };
        if !expected.kind.acts_like(&actual.kind) {
            return Some(Difference::Effect(effect));
        }
        for observation in &expected.observations {
            let (wanted, found) = observed_pair(observation, expected, actual);
            if wanted.lost_in(&found).value != 0 {
                return Some(Difference::Value { effect, place: observation.place });
            }
        }
    }
    (before.end == End::Returned).then(|| invented_load(before, after))?.map(Difference::Load)
}

fn invented_load(before: &Trace<Concrete>, after: &Trace<Concrete>) -> Option<u64> {
    // Nearly always, the result makes the original's loads or some of them.
    let mut left = before.loads.iter();
    if after.loads.iter().all(|load| left.any(|earlier| earlier == load)) {
        return None;
    }
    let bytes = |(start, size): Read<Concrete>| {
        (0..size).map(move |offset| (start.value as u64).wrapping_add(offset.into()))
    };
    let stores = before.effects.iter().filter_map(|effect| {
        let address = effect.observation(Place::Address)?;
        Some((*address.word.bits(), effect.stored_bytes().count() as u8))
    });
    let touched: FxHashSet<u64> =
        before.loads.iter().copied().chain(stores).flat_map(bytes).collect();
    after.loads.iter().copied().flat_map(bytes).find(|address| !touched.contains(address))
}

/// What `observation` of effect `expected` saw, and what `actual` has in the same place. Bits
/// that `actual` doesn't pass on are undefined.
pub(crate) fn observed_pair<B: Bits>(
    observation: &Observation<Value<B>>,
    expected: &Effect<Value<B>>,
    actual: &Effect<Value<B>>,
) -> (Value<B>, Value<B>) {
    let (wanted, nothing) =
        (observation.word.extract(0, observation.bits), Value::undefined(observation.bits));
    let found = match (observation.place, actual.observation(observation.place)) {
        (Place::Piece(piece), _) if expected.kind != actual.kind => {
            // Two stores of one size may cut it into different pieces.
            let bytes = usize::from(observation.bits / 8);
            Value::gather(actual.stored_bytes().skip(usize::from(piece) * bytes).take(bytes))
        }
        (_, Some(found)) => found.word.extract(0, observation.bits).under(found.bits, &nothing),
        (_, None) => nothing,
    };
    (wanted, found)
}

impl<B: Bits> Effect<Value<B>> {
    /// The bytes that a store writes, lowest address first.
    pub(crate) fn stored_bytes(&self) -> impl Iterator<Item = Value<B>> {
        self.stored_pieces().flat_map(|piece| piece.word.elements(8).take((piece.bits / 8).into()))
    }

    pub(super) fn stored_pieces(&self) -> impl Iterator<Item = &Observation<Value<B>>> {
        self.observations.iter().filter(|seen| matches!(seen.place, Place::Piece(_)))
    }
}
