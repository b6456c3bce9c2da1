//! Puts a difference into a back-end engineer's words.

use std::collections::BTreeMap;

use copyproof_mir::{Function, Instruction, Location, Unit};

use super::branch::parting_branches;
use super::hardware::Sighting;
use crate::execute::{ConcreteWorld, Decoded, Difference, End, World, execute, observed_pair};
use crate::machine::{Effect, Place, Program};
use crate::refute::{Pair, Trial};
use crate::semantics::Computation;
use crate::value::{Bits, Concrete, Known, Value};
use crate::verdict::{Counterexample, WrongValue};

/// One line about the difference in `trial`, and the evidence for it.
pub(super) fn explain(
    pair: Pair,
    trial: &Trial,
    sighting: Option<&Sighting>,
) -> (String, Counterexample) {
    let [before, after] = trial.runs.each_ref().map(|run| &run.trace);
    let site = |side: usize, effect: &Effect<_>| {
        format!(
            "the {} in bb.{}",
            effect.kind.noun(),
            pair[side].function.blocks[effect.at.block].number
        )
    };
    let (mut value, mut wrong_place) = (None, None);
    let reason = match trial.difference.expect("only differences are explained") {
        Difference::Value { effects, place } => {
            let (expected, actual) = (&before.effects[effects[0]], &after.effects[effects[1]]);
            let seen = expected.observation(place).expect("a difference names an observation");
            let (wanted, found) = observed_pair(seen, expected, actual);
            let name = seen.describe(pair[0].function);
            let reason = format!("{name} differs at {}", site(0, expected));
            wrong_place = Some(place);
            value = Some(WrongValue {
                name,
                lost_bits: wanted.lost_in(&found).value,
                interpreter: [&wanted, &found].map(Known::from),
                unicorn: sighting.and_then(|seen| seen.values),
            });
            reason
        }
        Difference::Memory { effects, address, bytes } => {
            let name = format!("the byte at {address:#x}");
            let reason = format!("{name} differs at {}", site(0, &before.effects[effects[0]]));
            let [wanted, found] = bytes.map(|byte| {
                let [bits, undefined] = byte.map(|part| Concrete::constant(8, part.into()));
                Value::new(bits, undefined)
            });
            let (lost_bits, interpreter) =
                (wanted.lost_in(&found).value, [&wanted, &found].map(Known::from));
            value = Some(WrongValue { name, lost_bits, interpreter, unicorn: None });
            reason
        }
        Difference::Effect(effects) => {
            let [ours, theirs] = [0, 1].map(|side| {
                let (function, at) =
                    (pair[side].prepared.given, [before, after][side].effects[effects[side]].at);
                // Its implicit operands and debug location would bury what differs.
                let whole = &function[at];
                let shown = Instruction {
                    operands: whole.explicit().into(),
                    trailer: None,
                    ..whole.clone()
                };
                [&shown, whole].map(|own| {
                    format!("`{}` in bb.{}", function.show(own), function.blocks[at.block].number)
                })
            });
            let detail = usize::from(ours[0] == theirs[0]);
            format!(
                "the original runs {}, but the result runs {} instead",
                ours[detail], theirs[detail]
            )
        }
        Difference::Load(address) => {
            format!("the result loads from {address:#x}, which the original never accesses")
        }
        Difference::Missing(effect) => {
            let (block, expected) = (
                pair[1].function.blocks[after.last.block].number,
                site(0, &before.effects[effect]),
            );
            let late = if after.end == End::OutOfFuel {
                format!(" after {} steps", after.steps)
            } else {
                String::new()
            };
            format!(
                "the original reaches {expected}, but the result {} in bb.{block}{late}",
                after.end.describe()
            )
        }
    };
    let (inputs, environment) = (inputs_read(pair[0], trial), trial.inputs.clone());
    let branches = parting_branches(pair, trial);
    (
        reason,
        Counterexample {
            inputs,
            value,
            branches,
            failed_proof: None,
            place: wrong_place,
            environment,
        },
    )
}

fn inputs_read(original: Program, trial: &Trial) -> Vec<(String, Known)> {
    let live_bits = original.live_bits(Function::ENTRY);
    let named = original
        .function
        .instructions()
        .flat_map(|instruction| instruction.reads())
        .flat_map(|operand| operand.units().iter());
    let named: copyproof_mir::UnitSet =
        named.filter(|unit| live_bits[unit.index()] > 0 && *unit != Unit::ZERO).collect();
    let argument = |unit: Unit| {
        let bits = live_bits[unit.index()];
        (unit.register(bits).to_string(), Known::defined(bits, trial.inputs.argument(unit)))
    };
    let mut all: Vec<_> = named.iter().map(argument).collect();

    let mut world = Recorder {
        world: ConcreteWorld::new(&trial.inputs),
        calls: 0,
        enough: 0,
        results: Vec::new(),
        bytes: BTreeMap::new(),
    };
    // Nothing that comes after the difference has a part in it.
    let last = trial
        .difference
        .and_then(|own| own.effect(0))
        .filter(|at| trial.runs[0].trace.effects[*at].kind.is_seen());
    let seen = last.map(|last| {
        trial.runs[0].trace.effects[..=last].iter().filter(|own| own.kind.is_seen()).count()
    });
    world.enough = seen.unwrap_or(usize::MAX);
    execute(&Decoded::of(original), &mut world, trial.runs[0].trace.steps, |_, _| {});
    all.append(&mut world.results);
    let bytes: Vec<_> =
        world.bytes.into_iter().filter_map(|(place, byte)| Some((place, byte?))).collect();
    let adjacent = |((calls, address), _): &((u32, u64), u8), (next, _): &((u32, u64), u8)| {
        *next == (*calls, address.wrapping_add(1))
    };
    for run in bytes.chunk_by(adjacent).flat_map(|run| run.chunks(16)) {
        let (calls, address) = run[0].0;
        let when = if calls == 0 { String::new() } else { format!(" after call {calls}") };
        let value = run.iter().rev().fold(0, |all, (_, byte)| all << 8 | u128::from(*byte));
        all.push((format!("[{address:#x}]{when}"), Known::defined(8 * run.len() as u8, value)));
    }
    all
}

/// Notes what a run takes from its callees and from memory.
struct Recorder<'i> {
    world: ConcreteWorld<'i>,
    calls: u32,
    /// How many effects that a program sees it goes on for.
    enough: usize,
    results: Vec<(String, Known)>,
    /// `None` for a byte that was stored before it was read.
    bytes: BTreeMap<(u32, u64), Option<u8>>,
}

impl World for Recorder<'_> {
    type Bits = Concrete;

    fn argument(&mut self, unit: Unit) -> Concrete {
        self.world.argument(unit)
    }

    fn call(&mut self) {
        self.calls += 1;
        self.world.call();
    }

    fn call_result(&mut self, place: Place) -> Concrete {
        let result = self.world.call_result(place);
        if let Place::Unit(unit) = place
            && unit != Unit::LR
        {
            let name = format!("{} from call {}", unit.whole(), self.calls);
            self.results.push((name, Known::defined(unit.bits(), result.value)));
        }
        result
    }

    fn stand_in(&mut self, computation: &Computation, inputs: &[Value<Concrete>]) -> Concrete {
        self.world.stand_in(computation, inputs)
    }

    fn has_seen_enough(&self, seen: usize, _: usize) -> bool {
        seen >= self.enough
    }

    fn way(&mut self) -> u128 {
        self.world.way()
    }

    fn load_byte(&mut self, address: &Concrete) -> Value<Concrete> {
        let byte = self.world.load_byte(address);
        self.bytes
            .entry((self.calls, address.value as u64))
            .or_insert(Some(byte.bits().value as u8));
        byte
    }

    fn load_constant(&mut self, start: &Concrete, bytes: u8) -> Value<Concrete> {
        let value = self.world.load_constant(start, bytes);
        for (offset, byte) in (0..).zip(value.elements(8).take(bytes.into())) {
            self.bytes.insert(
                (0, (start.value as u64).wrapping_add(offset)),
                Some(byte.bits().value as u8),
            );
        }
        value
    }

    fn store_byte(&mut self, address: Concrete, byte: Value<Concrete>) {
        self.bytes.entry((self.calls, address.value as u64)).or_insert(None);
        self.world.store_byte(address, byte);
    }

    fn resolve(&mut self, address: &Value<Concrete>) -> Option<Concrete> {
        self.world.resolve(address)
    }

    fn decide(&mut self, condition: &Value<Concrete>, at: Location) -> Option<bool> {
        self.world.decide(condition, at)
    }
}
