//! Runs real machine code in Unicorn, as an independent check on the semantics.
//!
//! Nothing here computes an instruction's result. The interpreter's trace is used to know where the
//! stack objects and the constant memory lie, and which bits of the hardware's answers mean anything.

mod engine;
pub(crate) mod foreign;
pub(crate) mod image;
mod lower;
mod slots;

use copyproof_mir::Location;
use smallvec::SmallVec;

use self::engine::Signal;
pub(crate) use self::lower::Lowered;
use crate::execute::{End, Inputs, Trace};
use crate::machine::{Effect, EffectKind, Observation, Place, Program};
use crate::value::{Concrete, Known, Value};

/// What the hardware had in each place of each effect of the interpreter's trace.
pub(crate) struct HardwareTrace(Vec<Vec<(Place, u128)>>);

impl HardwareTrace {
    pub(crate) fn value(&self, effect: usize, place: Place) -> Option<u128> {
        self.0.get(effect)?.iter().find(|(known, _)| *known == place).map(|(_, value)| *value)
    }
}

/// Runs `lowered` on each of `runs`, and fails with the first disagreement with the interpreter.
pub(crate) fn emulate<'r>(
    program: Program,
    lowered: &Lowered,
    runs: impl IntoIterator<Item = (&'r Inputs, &'r Trace<Concrete>)>,
) -> Result<Vec<HardwareTrace>, String> {
    engine::with_code(lowered, |engine| {
        let run = |(inputs, trace): (&Inputs, &Trace<Concrete>)| {
            let stores =
                trace.effects.iter().filter_map(|effect| effect.observation(Place::Address));
            let stores = stores.map(|address| address.word.bits().value);
            let mut touched = trace.loads.iter().map(|load| load.address.value).chain(stores);
            if touched.any(|address| engine::is_near_own_memory(address as u64))
                || trace.plainly_reads_any(&trace.constant_bytes())
                || trace.has_chosen_way
            {
                return Ok(HardwareTrace(Vec::new()));
            }
            let (signals, fault) = engine.run(inputs, trace, trace.blocks);
            align(program, trace, signals).map_err(|problem| match fault {
                Some(fault) => format!("{problem} (Unicorn stopped: {fault})"),
                None => problem,
            })
        };
        runs.into_iter().map(run).collect()
    })?
}

fn align(
    program: Program,
    trace: &Trace<Concrete>,
    signals: Vec<Signal>,
) -> Result<HardwareTrace, String> {
    let mut signals = signals.into_iter();
    let mut effects = Vec::with_capacity(trace.effects.len());
    for effect in &trace.effects {
        let place = |at: Location| {
            format!("the {} in bb.{}", effect.kind.noun(), program.function.blocks[at.block].number)
        };
        let values = values_at(effect, &mut signals).ok_or_else(|| {
            format!("the interpreter reaches {}, but Unicorn does not", place(effect.at))
        })?;
        for (observation, hardware) in effect.observations.iter().filter_map(|seen| {
            Some((seen, values.iter().find(|(place, _)| *place == seen.place)?.1))
        }) {
            let expected = observation.word.extract(0, observation.bits);
            if expected.lost_in(&Value::constant(observation.bits, hardware)).value != 0 {
                return Err(format!(
                    "{} at {} is {} in the interpreter, but {} in Unicorn",
                    observation.describe(program.function),
                    place(effect.at),
                    Known::from(&expected),
                    Known::defined(observation.bits, hardware),
                ));
            }
        }
        effects.push(values);
    }
    if trace.end == End::Returned && signals.next().is_some() {
        return Err("Unicorn goes on after the interpreter has returned".into());
    }
    Ok(HardwareTrace(effects))
}

/// Takes the signals that belong to `effect`. `None` if the hardware did something else.
fn values_at(
    effect: &Effect<Value<Concrete>>,
    signals: &mut impl Iterator<Item = Signal>,
) -> Option<Vec<(Place, u128)>> {
    match effect.kind {
        EffectKind::Store { count, bytes, .. } => {
            let byte = |_| {
                if let Signal::Byte { address, value } = signals.next()? {
                    Some((address, value))
                } else {
                    None
                }
            };
            let mut written: SmallVec<[(u64, u8); 64]> =
                (0..count * bytes).map(byte).collect::<Option<_>>()?;
            // An instruction may write its bytes in any order, and they may wrap around zero.
            let anchor = written[0].0;
            written.sort_by_key(|(address, _)| address.wrapping_sub(anchor) as i64);
            let start = written[0].0;
            let contiguous = (0..)
                .zip(&written)
                .all(|(offset, (address, _))| *address == start.wrapping_add(offset));
            let number = |piece: &[(u64, u8)]| {
                piece.iter().rev().fold(0, |all, (_, byte)| all << 8 | u128::from(*byte))
            };
            let pieces = (0..).map(Place::Piece).zip(written.chunks(bytes.into()).map(number));
            contiguous.then(|| pieces.chain([(Place::Address, start.into())]).collect())
        }
        EffectKind::OrderedLoad { .. } | EffectKind::Marker { .. } => Some(Vec::new()),
        EffectKind::Opaque { .. } => None,
        EffectKind::Control { .. } => {
            let Signal::Stop { at, registers } = signals.next()? else { return None };
            let value = |seen: &Observation<_>| {
                Some((seen.place, registers.iter().find(|(cell, _)| Some(*cell) == seen.cell)?.1))
            };
            (at == effect.at).then(|| effect.observations.iter().filter_map(value).collect())
        }
    }
}
