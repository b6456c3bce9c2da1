//! Runs a function along one path, and records what the world observes.
//!
//! In a [`ConcreteWorld`] this is the reference interpreter. The search for counterexamples runs
//! the same code on Z3's terms.

mod compare;
mod input;
mod interpreter;

use copyproof_mir::{Cell, Function, Location, Unit};

pub(crate) use compare::{Difference, first_difference, observed_pair};
pub(crate) use input::Inputs;
pub(crate) use interpreter::{ConcreteWorld, Run, interpret};

use crate::machine::{
    Effect, EffectKind, Input, Machine, Next, Pieces, Place, Program, Slot, Twins,
};
use crate::semantics::Computation;
use crate::value::{Bits, Value};

/// Everything outside a function: its arguments, its memory and its callees.
pub(crate) trait World {
    type Bits: Bits;

    /// What `unit` holds on entry, as 128 bits.
    fn argument(&mut self, unit: Unit) -> Self::Bits;
    /// Starts a call, after which all of memory may have changed.
    fn call(&mut self);
    /// What the latest call left in `place`, as 128 bits.
    fn call_result(&mut self, place: Place) -> Self::Bits;
    fn load_byte(&mut self, address: &Self::Bits) -> Value<Self::Bits>;
    fn store_byte(&mut self, address: Self::Bits, byte: Value<Self::Bits>);
    /// The bits of `address`, unless some are undefined.
    fn resolve(&mut self, address: &Value<Self::Bits>) -> Option<Self::Bits>;
    /// Whether the branch at `at` is taken, unless that is undefined.
    fn decide(&mut self, condition: &Value<Self::Bits>, at: Location) -> Option<bool>;
}

pub(crate) struct Trace<B> {
    pub(crate) effects: Vec<Effect<Value<B>>>,
    pub(crate) loads: Vec<Read<B>>,
    pub(crate) end: End,
    /// Where it ended.
    pub(crate) last: Location,
    pub(crate) steps: usize,
}

/// The address and the size in bytes of a load.
pub(crate) type Read<B> = (B, u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Returned,
    OutOfFuel,
    UndefinedBranch,
    UndefinedAddress,
    Unreachable,
}

impl End {
    /// Completes a sentence that starts with the function.
    pub(crate) fn describe(self) -> &'static str {
        match self {
            Self::Returned => "returns",
            Self::OutOfFuel => "is still running",
            Self::UndefinedBranch => "branches on an undefined value",
            Self::UndefinedAddress => "accesses an undefined address",
            Self::Unreachable => "runs off the end of a block",
        }
    }
}

pub(crate) struct Execution<'w, W: World> {
    world: &'w mut W,
    /// `None` is undefined throughout, as most cells are most of the time.
    cells: Vec<Option<Slot<Value<W::Bits>>>>,
    effects: Vec<Effect<Value<W::Bits>>>,
    loads: Vec<Read<W::Bits>>,
    lost_address: bool,
}

/// Runs `program` for at most `fuel` steps, and calls `watch` after each instruction.
pub(crate) fn execute<W: World>(
    program: Program,
    world: &mut W,
    fuel: usize,
    mut watch: impl FnMut(Location, &Execution<W>),
) -> Trace<W::Bits> {
    let function = program.function;
    let mut machine = Execution::start(program, world);
    let (mut at, mut steps) = (Location { block: Function::ENTRY, index: 0 }, 0);
    let end = loop {
        if steps == fuel {
            break End::OutOfFuel;
        }
        steps += 1;
        let next = Next::at(function, at);
        let destination = match next {
            Next::Unreachable => break End::Unreachable,
            Next::Edge(to) => Some(to),
            Next::Branch(to) => {
                let condition = program.condition(&mut machine, &function[at], false).bit(0);
                let Some(taken) = machine.world.decide(&condition, at) else {
                    break End::UndefinedBranch;
                };
                watch(at, &machine);
                taken.then_some(to)
            }
            Next::Instruction | Next::Exit => {
                program.step(&mut machine, at);
                if machine.lost_address {
                    break End::UndefinedAddress;
                }
                watch(at, &machine);
                if next == Next::Exit {
                    break End::Returned;
                }
                None
            }
        };
        at.index += 1;
        if let Some(block) = destination {
            program.enter(&mut machine, Some(at.block), block);
            at = Location { block, index: 0 };
        }
    };
    Trace { effects: machine.effects, loads: machine.loads, end, last: at, steps }
}

impl<'w, W: World> Execution<'w, W> {
    fn start(program: Program, world: &'w mut W) -> Self {
        let mut cells = vec![None; Cell::count(program.function.virtuals.len())];
        let live_bits = program.live_bits(Function::ENTRY);
        for unit in Unit::all().filter(|unit| live_bits[unit.index()] > 0) {
            let value = Value::defined(world.argument(unit));
            cells[unit.index()] = Some(Slot { value, rest: Value::undefined(128) });
        }
        let mut machine =
            Self { world, cells, effects: Vec::new(), loads: Vec::new(), lost_address: false };
        program.enter(&mut machine, None, Function::ENTRY);
        machine
    }

    fn resolve(&mut self, address: &Value<W::Bits>) -> Option<W::Bits> {
        let resolved = self.world.resolve(&address.extract(0, 64));
        self.lost_address |= resolved.is_none();
        resolved
    }

    fn store(&mut self, effect: &Effect<Value<W::Bits>>) {
        let address =
            effect.observation(Place::Address).and_then(|address| self.resolve(&address.word));
        let Some(address) = address else { return };
        for (offset, byte) in (0..).zip(effect.stored_bytes()) {
            self.world.store_byte(address.add(&Bits::constant(64, offset)), byte);
        }
    }
}

impl<W: World> Machine for Execution<'_, W> {
    type Word = Value<W::Bits>;

    fn slot(&self, cell: Cell) -> Slot<Self::Word> {
        self.cells[cell.index()]
            .clone()
            .unwrap_or_else(|| Slot { value: self.undefined(), rest: self.undefined() })
    }

    fn set_slot(&mut self, cell: Cell, slot: Slot<Self::Word>) {
        self.cells[cell.index()] = Some(slot);
    }

    fn clear(&mut self, cell: Cell) {
        self.cells[cell.index()] = None;
    }

    fn undefined(&self) -> Self::Word {
        Value::undefined(128)
    }

    fn zero(&self) -> Self::Word {
        Value::zero(128)
    }

    fn splice(&mut self, low: &Self::Word, bits: u8, high: &Self::Word) -> Self::Word {
        high.insert(0, &low.extract(0, bits))
    }

    fn compute(
        &mut self,
        computation: &Computation,
        inputs: &[Input<Self::Word>],
        _: Twins,
    ) -> Self::Word {
        let inputs: Pieces<_> =
            inputs.iter().map(|input| input.word.extract(0, input.bits)).collect();
        computation.evaluate(&inputs).resize(128, false)
    }

    fn load(&mut self, address: &Self::Word, count: u8, bytes: u8, _: bool) -> Pieces<Self::Word> {
        let address = self.resolve(address);
        self.loads.extend(address.clone().map(|address| (address, count * bytes)));
        let mut byte = |offset: u8| match &address {
            Some(address) => self.world.load_byte(&address.add(&Bits::constant(64, offset.into()))),
            None => Value::undefined(8),
        };
        let piece = |index: u8| {
            Value::gather((index * bytes..(index + 1) * bytes).map(&mut byte)).resize(128, false)
        };
        (0..count).map(piece).collect()
    }

    fn perform(&mut self, effect: Effect<Self::Word>) {
        if let EffectKind::Store { .. } = effect.kind {
            self.store(&effect);
        } else if effect.kind.is_call() {
            self.world.call();
        }
        if !self.lost_address {
            self.effects.push(effect);
        }
    }

    fn call_result(&mut self, place: Place) -> Self::Word {
        Value::defined(self.world.call_result(place))
    }
}
