//! The reference interpreter: execution on concrete bits.

use copyproof_mir::{Location, Unit};
use rustc_hash::FxHashMap;

use super::stand_in::{Answers, StandIn};
use super::{Inputs, Trace, World, execute};
use crate::machine::{Place, Program};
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

pub(crate) fn interpret(program: Program, inputs: &Inputs, fuel: usize) -> Run {
    ConcreteWorld::new(inputs).run(program, fuel)
}

/// Runs a result, whose opaque instructions give what they gave in the run of the `original`.
pub(crate) fn interpret_after(
    original: &Run,
    program: Program,
    inputs: &Inputs,
    fuel: usize,
) -> Run {
    let stand_in = StandIn::new(inputs, Some(&original.answers));
    ConcreteWorld { stand_in, ..ConcreteWorld::new(inputs) }.run(program, fuel)
}

pub(crate) struct ConcreteWorld<'i> {
    inputs: &'i Inputs,
    calls: u32,
    /// The bytes stored since the last call, each with its mask of undefined bits.
    stored: FxHashMap<u64, [u8; 2]>,
    decisions: Vec<(Location, bool)>,
    stand_in: StandIn<'i>,
    made_up: Vec<u128>,
}

impl<'i> ConcreteWorld<'i> {
    pub(crate) fn new(inputs: &'i Inputs) -> Self {
        Self {
            inputs,
            calls: 0,
            stored: FxHashMap::default(),
            decisions: Vec::new(),
            stand_in: StandIn::new(inputs, None),
            made_up: Vec::new(),
        }
    }

    fn run(mut self, program: Program, fuel: usize) -> Run {
        let trace = execute(program, &mut self, fuel, |_, _| {});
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
        self.calls += 1;
        self.stored.clear();
    }

    fn call_result(&mut self, place: Place) -> Concrete {
        Concrete::constant(128, self.inputs.result(self.calls, place))
    }

    fn stand_in(&mut self, computation: &Computation, inputs: &[Value<Concrete>]) -> u128 {
        let value = self.stand_in.value(computation, inputs);
        self.made_up.push(value);
        value
    }

    fn way(&mut self) -> u128 {
        let way = self.inputs.result(self.calls, Place::Way);
        self.made_up.push(way);
        way
    }

    fn load_byte(&mut self, address: &Concrete) -> Value<Concrete> {
        let address = address.value as u64;
        let byte = self
            .stored
            .get(&address)
            .copied()
            .unwrap_or_else(|| [self.inputs.byte(self.calls, address), 0]);
        let [bits, undefined] = byte.map(|part| Concrete::constant(8, part.into()));
        Value::new(bits, undefined)
    }

    fn store_byte(&mut self, address: Concrete, byte: Value<Concrete>) {
        self.stored.insert(
            address.value as u64,
            [byte.bits(), byte.undefined_bits()].map(|part| part.value as u8),
        );
    }

    fn resolve(&mut self, address: &Value<Concrete>) -> Option<Concrete> {
        (address.undefined_bits().value == 0).then(|| *address.bits())
    }

    fn decide(&mut self, condition: &Value<Concrete>, at: Location) -> Option<bool> {
        let taken = self.resolve(condition)?.value == 1;
        self.decisions.push((at, taken));
        Some(taken)
    }
}
