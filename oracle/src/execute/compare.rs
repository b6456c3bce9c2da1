//! Whether a program could tell one trace from another.
//!
//! It sees calls, returns and ordered accesses, and at each of those all of memory. It doesn't see how
//! memory came to be so: plain stores may be merged, split, reordered or overwritten.

use std::ops::Range;

use copyproof_mir::{Operation, Unit};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{End, Inputs, Read, Trace};
use crate::machine::{Effect, EffectKind, Observation, Place};
use crate::value::{Bits, Concrete, Value};

/// So many bytes below the stack pointer hold nothing that anyone may rely on.
const DEAD_STACK: u64 = 1 << 20;

/// The first way in which the result's trace fails to refine the original's. Each pair of numbers is
/// an effect of the original's trace and one of the result's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Difference {
    /// At these effects, some bits that the original defines are wrong or undefined.
    Value { effects: [usize; 2], place: Place },
    /// At these effects, the byte at `address` is wrong, and no two stores match that could be blamed.
    Memory { effects: [usize; 2], address: u64, bytes: [Byte; 2] },
    /// The result does something else in place of the original's effect.
    Effect([usize; 2]),
    /// The result ends, or runs for ever, before it gets to this effect of the original.
    Missing(usize),
    /// The result loads from this address, which the original never touches and so may be unmapped.
    Load(u64),
}

/// Its bits, and those of them that are undefined.
pub(crate) type Byte = [u8; 2];

type Effects<'t> = [&'t [Effect<Value<Concrete>>]; 2];

impl Difference {
    /// The number of this side's effect at which it shows.
    pub(crate) fn effect(self, side: usize) -> Option<usize> {
        match self {
            Self::Value { effects, .. } | Self::Memory { effects, .. } | Self::Effect(effects) => {
                Some(effects[side])
            }
            Self::Missing(effect) => (side == 0).then_some(effect),
            Self::Load(_) => None,
        }
    }
}

/// The numbers of the effects that a program sees.
fn observers(trace: &Trace<Concrete>) -> impl Iterator<Item = usize> {
    (0..).zip(&trace.effects).filter(|(_, own)| own.kind.is_seen()).map(|(number, _)| number)
}

pub(crate) fn first_difference(
    before: &Trace<Concrete>,
    after: &Trace<Concrete>,
    inputs: &Inputs,
) -> Option<Difference> {
    let constants = &before.constant_bytes() | &after.constant_bytes();
    if before.writes_any(&constants)
        || [before, after].iter().any(|side| side.plainly_reads_any(&constants))
    {
        return None;
    }
    let (all, mut theirs) = ([&before.effects[..], &after.effects], observers(after));
    let mut memory = Contents { locals: &before.locals, ..Contents::new(inputs) };
    let mut starts = [0; 2];
    for ours in observers(before) {
        let Some(theirs) = theirs.next() else {
            // A result that is only slower hasn't taken another path.
            let is_astray = before.end == End::Returned && after.blocks > 4 * before.blocks + 100;
            return (after.end != End::OutOfFuel || is_astray).then_some(Difference::Missing(ours));
        };
        let (effects, expected, actual) = ([ours, theirs], &all[0][ours], &all[1][theirs]);
        if !expected.kind.acts_like(&actual.kind) {
            return Some(Difference::Effect(effects));
        }
        let pending = [0, 1].map(|side| starts[side]..effects[side]);
        let difference = memory.compare(all, pending).or_else(|| lost_value(all, effects));
        if difference.is_some() {
            return difference;
        }
        starts = effects.map(|effect| effect + 1);
        if expected.kind.is_like_call() {
            memory = Contents {
                calls: memory.calls + 1,
                applied: starts,
                locals: memory.locals,
                ..Contents::new(inputs)
            };
        }
    }
    (before.end == End::Returned).then(|| invented_load(before, after))?.map(Difference::Load)
}

fn lost_value(all: Effects, effects: [usize; 2]) -> Option<Difference> {
    let [expected, actual] = [0, 1].map(|side| &all[side][effects[side]]);
    let is_lost = |seen: &&Observation<_>| {
        let (wanted, found) = observed_pair(seen, expected, actual);
        wanted.lost_in(&found).value != 0
    };
    let place = expected.observations.iter().find(is_lost)?.place;
    Some(Difference::Value { effects, place })
}

/// What both sides have stored since the latest call. It is filled in only where their stores differ.
struct Contents<'t> {
    inputs: &'t Inputs,
    locals: &'t [Range<u64>],
    calls: u32,
    /// The first effect of each side that `stored` doesn't have yet.
    applied: [usize; 2],
    /// Each byte, with the effect that wrote it.
    stored: [FxHashMap<u64, (Byte, usize)>; 2],
}

impl<'t> Contents<'t> {
    fn new(inputs: &'t Inputs) -> Self {
        Self { inputs, locals: &[], calls: 0, applied: [0; 2], stored: Default::default() }
    }

    /// Compares memory after the `pending` effects of each side.
    fn compare(&mut self, all: Effects, pending: [Range<usize>; 2]) -> Option<Difference> {
        let [ours, theirs] = [0, 1].map(|side| {
            pending[side]
                .clone()
                .filter(move |at| matches!(all[side][*at].kind, EffectKind::Store { .. }))
        });
        let pairs = ours.clone().zip(theirs.clone()).map(<[usize; 2]>::from);
        let differs = |[a, b]: &[usize; 2]| {
            !all[0][*a].kind.acts_like(&all[1][*b].kind) || lost_value(all, [*a, *b]).is_some()
        };
        let first_unlike = pairs.clone().find(differs);
        if first_unlike.is_none() && ours.clone().count() == theirs.clone().count() {
            return None;
        }
        for side in 0..2 {
            let start = std::mem::replace(&mut self.applied[side], pending[side].end);
            for (at, effect) in (start..).zip(&all[side][start..pending[side].end]) {
                self.stored[side]
                    .extend(written(effect).map(|(address, byte)| (address, (byte, at))));
            }
        }
        let effects = pending.map(|range| range.end);
        let touched = ours
            .flat_map(|at| written(&all[0][at]))
            .chain(theirs.flat_map(|at| written(&all[1][at])));
        let mut visible = touched
            .map(|(address, _)| address)
            .filter(|own| self.is_visible(*own, &all[0][effects[0]]));
        let address = visible.find(|address| {
            let [[wanted, free], [found, undefined]] = self.bytes(*address);
            (wanted ^ found | undefined) & !free != 0
        })?;
        // Most often one store has a wrong operand, which says more than the byte does.
        let writers = self.stored.each_ref().map(|side| side.get(&address).map(|(_, at)| *at));
        let both = writers[0].zip(writers[1]).map(<[usize; 2]>::from);
        let first_unlike =
            first_unlike.filter(|[a, b]| writers[0] == Some(*a) || writers[1] == Some(*b));
        let blamed = [first_unlike, both].into_iter().flatten();
        let mut blamed = blamed.filter(|[a, b]| all[0][*a].kind.acts_like(&all[1][*b].kind));
        let bytes = self.bytes(address);
        blamed.find_map(|stores| lost_value(all, stores)).or(Some(Difference::Memory {
            effects,
            address,
            bytes,
        }))
    }

    fn bytes(&self, address: u64) -> [Byte; 2] {
        let initial = || {
            [
                self.inputs.memory_word(self.calls, address / 8).to_le_bytes()
                    [address as usize % 8],
                0,
            ]
        };
        self.stored
            .each_ref()
            .map(|side| side.get(&address).map_or_else(initial, |(byte, _)| *byte))
    }

    fn is_visible(&self, address: u64, observer: &Effect<Value<Concrete>>) -> bool {
        use Operation::{Return, TailCall};
        let stack =
            observer.observation(Place::Unit(Unit::SP)).map(|seen| seen.word.bits().value as u64);
        let is_below =
            stack.is_some_and(|top| (1..=DEAD_STACK).contains(&top.wrapping_sub(address)));
        let leaves =
            matches!(observer.kind, EffectKind::Control { operation: Return | TailCall, .. });
        !(is_below || leaves && self.locals.iter().any(|local| local.contains(&address)))
    }
}

/// The address and the value of each byte that `effect` stores.
pub(super) fn written(effect: &Effect<Value<Concrete>>) -> impl Iterator<Item = (u64, Byte)> {
    let start = effect.observation(Place::Address).map_or(0, |seen| seen.word.bits().value as u64);
    (0..).zip(effect.stored_bytes()).map(move |(offset, byte)| {
        (start.wrapping_add(offset), [byte.bits().value as u8, byte.undefined_bits().value as u8])
    })
}

fn invented_load(before: &Trace<Concrete>, after: &Trace<Concrete>) -> Option<u64> {
    // Nearly always, the result makes the original's loads or some of them.
    let mut left = before.loads.iter();
    let span = |load: &Read<Concrete>| (load.address, load.bytes);
    if after.loads.iter().all(|load| left.any(|earlier| span(earlier) == span(load))) {
        return None;
    }
    let stores = before.effects.iter().flat_map(written).map(|(address, _)| address);
    let touched: FxHashSet<u64> =
        before.loads.iter().flat_map(Read::addresses).chain(stores).collect();
    let risky = after.loads.iter().filter(|load| load.may_fault);
    risky.flat_map(Read::addresses).find(|address| !touched.contains(address))
}

impl Read<Concrete> {
    pub(super) fn addresses(&self) -> impl Iterator<Item = u64> {
        (0..self.bytes).map(|offset| (self.address.value as u64).wrapping_add(offset.into()))
    }
}

/// Constant loads see neither stores nor callees. So an input on which other accesses meet their bytes
/// shows nothing: it may be one that the function promises not to get.
impl Trace<Concrete> {
    pub(crate) fn constant_bytes(&self) -> FxHashSet<u64> {
        self.loads.iter().filter(|load| load.is_constant).flat_map(Read::addresses).collect()
    }

    fn writes_any(&self, bytes: &FxHashSet<u64>) -> bool {
        !bytes.is_empty()
            && self.effects.iter().flat_map(written).any(|(address, _)| bytes.contains(&address))
    }

    pub(crate) fn plainly_reads_any(&self, bytes: &FxHashSet<u64>) -> bool {
        let plain = self.loads.iter().filter(|load| !load.is_constant);
        !bytes.is_empty() && plain.flat_map(Read::addresses).any(|address| bytes.contains(&address))
    }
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
        (Place::Piece(piece), _) if !expected.has_pieces_of(actual) => {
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

    pub(crate) fn has_pieces_of(&self, other: &Self) -> bool {
        self.stored_pieces().count() == other.stored_pieces().count()
    }
}
