//! Runs machine code that someone else made of a pair, on the input of its counterexample.
//!
//! Neither our encoder nor our reading of the result has a part in this. The interpreter only says
//! which bits of the original's behaviour are defined.

mod load;

use copyproof_mir::{Abi, Function, Unit};

use super::engine::{self, Signal};
use super::values_at;
use crate::execute::{Decoded, Inputs, Trace, interpret};
use crate::machine::{Effect, EffectKind, Place, Prepared, Program};
use crate::value::{Concrete, Known, Value};
use crate::verdict::Counterexample;

/// How many steps the interpreter may take, and how many trips the code may make beyond those.
const FUEL: usize = 1_000_000;
const SPARE_TRIPS: usize = 1000;

/// The top of the frame of code that has its own stack pointer.
const FRAME: u64 = engine::SLOTS + (1 << 20);

/// A function as a compiler lowered it, with its blocks in the same order.
pub struct ForeignCode<'f> {
    /// What was lowered.
    pub function: &'f Function,
    /// Its machine code.
    pub words: Vec<u32>,
    /// The places of the words that refer to a symbol.
    pub relocated: Vec<usize>,
    /// The register that plays the function's `$sp`, if the compiler built a frame on the real one.
    pub stack_stand_in: Option<Unit>,
}

/// Something that machine code does, and that the original doesn't allow.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Deviation {
    /// Such as "$d0 at the return in bb.0".
    pub place: String,
    /// What the original has there, and what the code has. `None` if the code never gets there.
    pub values: Option<[Known; 2]>,
}

struct Sighted {
    effect: usize,
    place: Option<Place>,
    deviation: Deviation,
}

/// The first wrong thing that the result's `code` does and the original's doesn't, if there is one.
/// Fails where the code can't be run, or where the original's is itself wrong.
pub fn run_foreign(
    code: [&ForeignCode; 2],
    abi: &Abi,
    counterexample: &Counterexample,
) -> Result<Option<Deviation>, String> {
    let (original, inputs) = (code[0].function, &counterexample.environment);
    let trace =
        interpret(&Decoded::of(Program::new(&Prepared::alone(original), abi)), inputs, FUEL).trace;
    let deviations = |code: &ForeignCode| {
        Ok::<_, String>(deviations(original, &trace, code, signals(code, abi, inputs, &trace)?))
    };
    let (before, after) = (deviations(code[0])?, deviations(code[1])?);
    // A prologue takes reserved registers for itself, in both functions alike.
    let is_of_frame = |seen: &&Sighted| matches!(seen.place, Some(Place::Unit(unit)) if abi.reserved.contains(unit));
    let is_at_stake = |seen: &&Sighted| seen.place.is_some() && seen.place == counterexample.place;
    let broken = before.iter().find(|seen| !is_of_frame(seen) || is_at_stake(seen));
    let is_new = |seen: &Sighted| {
        broken.is_none_or(|broken| seen.effect < broken.effect)
            && before.iter().all(|other| (other.effect, other.place) != (seen.effect, seen.place))
    };
    match (after.into_iter().find(is_new), broken) {
        (None, Some(broken)) => {
            Err(format!("the original's machine code is wrong too: {}", broken.deviation.place))
        }
        (seen, _) => Ok(seen.map(|seen| seen.deviation)),
    }
}

fn signals(
    code: &ForeignCode,
    abi: &Abi,
    inputs: &Inputs,
    trace: &Trace<Concrete>,
) -> Result<Vec<Signal>, String> {
    let (lowered, mut inputs) = (load::load(code, abi)?, inputs.clone());
    if let Some(unit) = code.stack_stand_in {
        let stack = inputs.argument(Unit::SP);
        inputs.arguments.extend([(unit, stack), (Unit::SP, FRAME.into())]);
    }
    match engine::with_code(&lowered, |engine| {
        engine.run(&inputs, trace, trace.steps + SPARE_TRIPS)
    })? {
        (_, Some(fault)) => Err(format!("Unicorn stopped: {fault}")),
        (signals, None) => Ok(signals),
    }
}

fn deviations(
    original: &Function,
    trace: &Trace<Concrete>,
    code: &ForeignCode,
    signals: Vec<Signal>,
) -> Vec<Sighted> {
    let (mut signals, mut all) = (signals.into_iter(), Vec::new());
    for (number, effect) in trace.effects.iter().enumerate() {
        let site =
            format!("the {} in bb.{}", effect.kind.noun(), original.blocks[effect.at.block].number);
        let Some(values) = observed(effect, code, &mut signals) else {
            let deviation = Deviation { place: site, values: None };
            all.push(Sighted { effect: number, place: None, deviation });
            return all;
        };
        for (place, found) in values {
            let Some(seen) = effect.observation(place) else { continue };
            let expected = seen.word.extract(0, seen.bits);
            if expected.lost_in(&Value::constant(seen.bits, found)).value != 0 {
                let values = Some([Known::from(&expected), Known::defined(seen.bits, found)]);
                let deviation =
                    Deviation { place: format!("{} at {site}", seen.describe(original)), values };
                all.push(Sighted { effect: number, place: Some(place), deviation });
            }
        }
    }
    all
}

/// What the code has in each place of `effect`. `None` if it does something else.
fn observed(
    effect: &Effect<Value<Concrete>>,
    code: &ForeignCode,
    signals: &mut impl Iterator<Item = Signal>,
) -> Option<Vec<(Place, u128)>> {
    let EffectKind::Control { operation, .. } = effect.kind else {
        return values_at(effect, signals);
    };
    if !load::leaves_function(operation) {
        return Some(Vec::new());
    }
    let Signal::Stop { at, registers } = signals.next()? else { return None };
    let value = |unit: Unit| {
        let unit = code.stack_stand_in.filter(|_| unit == Unit::SP).unwrap_or(unit);
        registers.iter().find(|(cell, _)| *cell == unit.into()).map(|(_, value)| *value)
    };
    let values = effect.observations.iter().filter_map(|seen| match seen.place {
        Place::Unit(unit) => Some((seen.place, value(unit)?)),
        // The engine's first watched register is the one that an indirect call goes through.
        Place::Operand(0) if code.function[at].explicit().first()?.reg().is_some() => {
            Some((seen.place, registers.first()?.1))
        }
        _ => None,
    });
    (code.function[at].operation() == operation).then(|| values.collect())
}
