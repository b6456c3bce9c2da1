//! The reference interpreter: execution on concrete bits.

use copyproof_mir::{Location, Unit};
use rustc_hash::FxHashMap;

use super::{Inputs, Trace, World, execute};
use crate::machine::{Place, Program};
use crate::value::{Bits, Concrete, Value};

pub(crate) struct Run {
    pub(crate) trace: Trace<Concrete>,
    /// Each conditional branch that ran, and whether it was taken.
    pub(crate) decisions: Vec<(Location, bool)>,
}

pub(crate) fn interpret(program: Program, inputs: &Inputs, fuel: usize) -> Run {
    let mut world = ConcreteWorld::new(inputs);
    let trace = execute(program, &mut world, fuel, |_, _| {});
    Run { trace, decisions: world.decisions }
}

pub(crate) struct ConcreteWorld<'i> {
    inputs: &'i Inputs,
    calls: u32,
    /// The bytes stored since the last call, each with its mask of undefined bits.
    stored: FxHashMap<u64, [u8; 2]>,
    decisions: Vec<(Location, bool)>,
}

impl<'i> ConcreteWorld<'i> {
    pub(crate) fn new(inputs: &'i Inputs) -> Self {
        Self { inputs, calls: 0, stored: FxHashMap::default(), decisions: Vec::new() }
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
