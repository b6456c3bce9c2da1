//! The reference interpreter: execution on concrete bits.

use copyproof_mir::{Location, Unit};

use super::memory::Memory;
use super::stand_in::{Answers, StandIn};
use super::{Decoded, End, Inputs, Trace, World, execute};
use crate::machine::Place;
use crate::semantics::Computation;
use crate::value::{Bits, Concrete, Value};

pub(crate) struct Run {
    pub(crate) trace: Trace<Concrete>,
    /// Each conditional branch that ran, and whether it was taken.
    pub(crate) decisions: Vec<(Location, bool)>,
    /// The values of opaque computations and the ways of forks, in order.
    pub(crate) made_up: Vec<u128>,
    /// Whether its opaque values may differ from the original's for no fault of the function.
    pub(crate) is_torn: bool,
    answers: Answers,
}

pub(crate) fn interpret(code: &Decoded, inputs: &Inputs, fuel: usize) -> Run {
    ConcreteWorld::new(inputs).run(code, fuel)
}

/// Runs a result, whose opaque instructions give what they gave in the run of the `original`.
pub(crate) fn interpret_after(original: &Run, code: &Decoded, inputs: &Inputs, fuel: usize) -> Run {
    let stand_in = StandIn::new(inputs, Some(&original.answers));
    let Trace { effects, end, steps, .. } = &original.trace;
    let enough = (*end != End::Returned)
        .then(|| (effects.iter().filter(|own| own.kind.is_seen()).count(), steps + steps / 4 + 20));
    ConcreteWorld { stand_in, enough, ..ConcreteWorld::new(inputs) }.run(code, fuel)
}

pub(crate) struct ConcreteWorld<'i> {
    inputs: &'i Inputs,
    memory: Memory,
    forks: u32,
    decisions: Vec<(Location, bool)>,
    pub(crate) stand_in: StandIn<'i>,
    made_up: Vec<u128>,
    /// The effects and steps after which a result has caught up with an original that never returned.
    enough: Option<(usize, usize)>,
}

impl<'i> ConcreteWorld<'i> {
    pub(crate) fn new(inputs: &'i Inputs) -> Self {
        Self {
            inputs,
            memory: Memory::default(),
            forks: 0,
            decisions: Vec::new(),
            stand_in: StandIn::new(inputs, None),
            made_up: Vec::new(),
            enough: None,
        }
    }

    fn run(mut self, code: &Decoded, fuel: usize) -> Run {
        let trace = execute(code, &mut self, fuel, |_, _| {});
        let Self { decisions, made_up, stand_in: StandIn { answers, is_torn, .. }, .. } = self;
        Run { trace, decisions, made_up, is_torn, answers }
    }
}

impl World for ConcreteWorld<'_> {
    type Bits = Concrete;

    fn argument(&mut self, unit: Unit) -> Concrete {
        Concrete::constant(128, self.inputs.argument(unit))
    }

    fn call(&mut self) {
        self.memory.call();
    }

    fn call_result(&mut self, place: Place) -> Concrete {
        Concrete::constant(128, self.inputs.result(self.memory.calls, place))
    }

    fn stand_in(&mut self, computation: &Computation, inputs: &[Value<Concrete>]) -> Concrete {
        let value = self.stand_in.value(computation, inputs);
        self.made_up.push(value);
        Concrete::constant(128, value)
    }

    fn way(&mut self) -> u128 {
        self.forks += 1;
        let way = self.inputs.result(self.forks, Place::Way);
        self.made_up.push(way);
        way
    }

    fn load_byte(&mut self, address: &Concrete) -> Value<Concrete> {
        self.load(address, 1)
    }

    fn store_byte(&mut self, address: Concrete, byte: Value<Concrete>) {
        self.store(&address, &byte);
    }

    fn load(&mut self, start: &Concrete, bytes: u8) -> Value<Concrete> {
        let parts = self.memory.read(self.inputs, start.value as u64, bytes);
        let [bits, undefined] = parts.map(|part| Concrete::constant(8 * bytes, part));
        Value::new(bits, undefined)
    }

    fn load_constant(&mut self, start: &Concrete, bytes: u8) -> Value<Concrete> {
        let [bits, _] = Memory::default().read(self.inputs, start.value as u64, bytes);
        Value::constant(8 * bytes, bits)
    }

    fn store(&mut self, start: &Concrete, value: &Value<Concrete>) {
        let parts = [value.bits().value, value.undefined_bits().value];
        self.memory.write(self.inputs, start.value as u64, value.width() / 8, parts);
    }

    fn has_seen_enough(&self, effects: usize, steps: usize) -> bool {
        self.enough.is_some_and(|enough| effects >= enough.0 && steps >= enough.1)
    }

    fn resolve(&mut self, address: &Value<Concrete>) -> Option<Concrete> {
        (address.undefined_bits().value == 0).then(|| *address.bits())
    }

    fn decide(&mut self, condition: &Value<Concrete>, at: Location) -> Option<bool> {
        let is_forced = self.inputs.forced.contains(&self.decisions.len());
        let taken = (self.resolve(condition)?.value == 1) != is_forced;
        self.decisions.push((at, taken));
        Some(taken)
    }
}
