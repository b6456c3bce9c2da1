//! Runs a function along one path, and records what the world observes.
//!
//! In a [`ConcreteWorld`] this is the reference interpreter. The search for counterexamples runs
//! the same code on Z3's terms.

mod aliasing;
mod compare;
mod decoded;
mod input;
mod interpreter;
mod leeway;
mod memory;
mod stand_in;

use std::ops::Range;

use copyproof_mir::{BlockId, Cell, Fork, Function, Location, Unit, UnitSet};
use rustc_hash::FxHashMap;

pub(crate) use aliasing::rests_on_aliasing;
pub(crate) use compare::{Difference, first_difference, observed_pair};
pub(crate) use decoded::Decoded;
pub(crate) use input::Inputs;
pub(crate) use interpreter::{ConcreteWorld, Run, interpret, interpret_after};
pub(crate) use leeway::rests_on_leeway;
#[cfg(feature = "unicorn")]
pub(crate) use memory::Memory;

use crate::machine::idle::decides_nothing;
use crate::machine::{
    Effect, EffectKind, Garbage, Input, Machine, Next, Pieces, Pin, Place, Program, Reading, Slot,
    State, UndefAliases,
};
use crate::semantics::{Computation, Port};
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
    /// A value for an opaque computation, as 128 bits.
    fn stand_in(&mut self, computation: &Computation, inputs: &[Value<Self::Bits>]) -> Self::Bits;
    /// A number that chooses the way of the fork whose instruction has just run.
    fn way(&mut self) -> u128;
    fn load_byte(&mut self, address: &Self::Bits) -> Value<Self::Bits>;
    fn store_byte(&mut self, address: Self::Bits, byte: Value<Self::Bits>);
    fn load(&mut self, start: &Self::Bits, bytes: u8) -> Value<Self::Bits> {
        let address = |offset: u8| start.add(&Bits::constant(64, offset.into()));
        Value::gather((0..bytes).map(|offset| self.load_byte(&address(offset))))
    }
    /// Reads memory as it was on entry.
    fn load_constant(&mut self, start: &Self::Bits, bytes: u8) -> Value<Self::Bits>;
    fn store(&mut self, start: &Self::Bits, value: &Value<Self::Bits>) {
        for (offset, byte) in (0..).zip(value.elements(8)) {
            self.store_byte(start.add(&Bits::constant(64, offset)), byte);
        }
    }
    /// Whether nothing that the run does from here on would be looked at.
    fn has_seen_enough(&self, _seen: usize, _steps: usize) -> bool {
        false
    }
    /// The bits of `address`, unless some are undefined.
    fn resolve(&mut self, address: &Value<Self::Bits>) -> Option<Self::Bits>;
    /// Whether the branch at `at` is taken, unless that is undefined.
    fn decide(&mut self, condition: &Value<Self::Bits>, at: Location) -> Option<bool>;
}

pub(crate) struct Trace<B> {
    pub(crate) effects: Vec<Effect<Value<B>>>,
    pub(crate) loads: Vec<Read<B>>,
    /// The stack objects that it has used, and that are gone once it returns.
    pub(crate) locals: Vec<Range<u64>>,
    /// The address of a stack object, each time that an instruction named one.
    #[cfg(feature = "unicorn")]
    pub(crate) objects: Vec<u64>,
    pub(crate) end: End,
    /// Where it ended.
    pub(crate) last: Location,
    pub(crate) steps: usize,
    /// How many blocks it entered.
    pub(crate) blocks: usize,
    /// The first opaque instruction whose meaning the run had to guess.
    pub(crate) first_guess: Option<Location>,
    /// Whether it has computed with undefined bits.
    pub(crate) has_used_garbage: bool,
    /// Whether it has chosen a way at an undefined branch that decides nothing. Hardware may take the other.
    pub(crate) has_chosen_way: bool,
}

/// A load.
pub(crate) struct Read<B> {
    at: Location,
    earlier_effects: usize,
    pub(crate) address: B,
    pub(crate) bytes: u8,
    pub(crate) is_constant: bool,
    /// False for one from the frame, or that says that it is dereferenceable.
    may_fault: bool,
}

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
    /// For each cell, one more than its place in `slots`. Most are never written.
    places: Vec<u32>,
    /// `None` is undefined throughout.
    slots: Vec<Option<Slot<Value<W::Bits>>>>,
    locals: Vec<Range<u64>>,
    objects: Vec<u64>,
    occupied: UnitSet,
    effects: Vec<Effect<Value<W::Bits>>>,
    loads: Vec<Read<W::Bits>>,
    /// How many of the effects a program can see.
    seen: usize,
    lost_address: bool,
    is_blind: bool,
    has_new_frame: bool,
    has_guessed: bool,
    garbage: Option<Garbage>,
    /// How many inputs with undefined bits exact computations have had.
    garbage_used: u64,
    /// Whether memory and the latest results come of an opaque instruction.
    is_after_guess: bool,
    /// How many effects may have changed each [`State`]. Plain stores don't count, since they may merge.
    changes: [u32; 3],
}

/// Runs `code` for at most `fuel` steps, and calls `watch` after each instruction.
pub(crate) fn execute<W: World>(
    code: &Decoded,
    world: &mut W,
    fuel: usize,
    mut watch: impl FnMut(Location, &Execution<W>),
) -> Trace<W::Bits> {
    let (program, function) = (code.program, code.program.function);
    let (mut machine, mut words) = (Execution::start(program, world), Vec::with_capacity(16));
    let (mut at, mut steps) = (Location { block: Function::ENTRY, index: 0 }, 0);
    let (mut first_guess, mut forks, mut blocks) = (None, FxHashMap::default(), 1);
    let mut has_chosen_way = false;
    let end = loop {
        if steps == fuel || machine.world.has_seen_enough(machine.seen, steps) {
            break End::OutOfFuel;
        }
        steps += 1;
        let next = code.point(at).next;
        let destination = match next {
            Next::Unreachable => break End::Unreachable,
            Next::Edge(to) => Some(to),
            Next::Branch(to) => {
                let condition = program.condition(&mut machine, &function[at], false).bit(0);
                first_guess = first_guess.or(machine.has_guessed.then_some(at));
                let taken = machine.world.decide(&condition, at).or_else(|| {
                    // Hardware goes one way or the other, and here both come to the same.
                    let is_harmless = program.is_result && decides_nothing(function, at);
                    has_chosen_way |= is_harmless;
                    is_harmless.then(|| machine.world.decide(&Value::constant(1, 1), at))?
                });
                let Some(taken) = taken else { break End::UndefinedBranch };
                watch(at, &machine);
                taken.then_some(to)
            }
            Next::Instruction | Next::Exit | Next::Fork => {
                let earlier = machine.loads.len();
                code.step(&mut machine, at, &mut words);
                if let Some(load) = machine.loads.get_mut(earlier) {
                    (load.at, load.may_fault) = (at, code.may_fault(at));
                }
                first_guess = first_guess.or(machine.has_guessed.then_some(at));
                if machine.lost_address {
                    break End::UndefinedAddress;
                }
                watch(at, &machine);
                match next {
                    Next::Exit => break End::Returned,
                    Next::Fork => {
                        match machine.choose(forks.entry(at).or_insert_with(|| function.fork(at))) {
                            Ok(way) => way,
                            Err(end) => break end,
                        }
                    }
                    _ => None,
                }
            }
        };
        at.index += 1;
        if let Some(block) = destination {
            program.enter(&mut machine, Some(at.block), block);
            (at, blocks) = (Location { block, index: 0 }, blocks + 1);
        }
    };
    Trace {
        effects: machine.effects,
        loads: machine.loads,
        locals: machine.locals,
        #[cfg(feature = "unicorn")]
        objects: machine.objects,
        end,
        last: at,
        steps,
        blocks,
        first_guess,
        has_used_garbage: machine.garbage_used > 0,
        has_chosen_way,
    }
}

/// A number that makes `fork` take way `index`, or go on.
pub(crate) fn way_number(fork: &Fork, index: Option<usize>) -> u128 {
    index.map_or(0, |index| if fork.may_continue { 4 * index + 3 } else { index }) as u128
}

impl<'w, W: World> Execution<'w, W> {
    fn start(program: Program, world: &'w mut W) -> Self {
        let mut machine = Self {
            world,
            places: vec![0; program.cell_count()],
            slots: Vec::with_capacity(32),
            locals: Vec::new(),
            objects: Vec::new(),
            occupied: UnitSet::EMPTY,
            effects: Vec::with_capacity(8),
            loads: Vec::new(),
            seen: 0,
            lost_address: false,
            is_blind: program.is_blind,
            has_new_frame: program.prepared.placement.is_some(),
            has_guessed: false,
            garbage: program.garbage,
            garbage_used: 0,
            is_after_guess: false,
            changes: [0; 3],
        };
        for unit in program.live_units(Function::ENTRY).iter() {
            let value = machine.argument(unit);
            machine.set_slot(unit.into(), Slot { value, rest: Value::undefined(128) });
        }
        program.enter(&mut machine, None, Function::ENTRY);
        machine
    }

    pub(crate) fn effect_count(&self) -> usize {
        self.effects.len()
    }

    fn fill(&mut self, input: &mut Value<W::Bits>) {
        if input.undefined_bits().as_constant() == Some(0) {
            return;
        }
        self.garbage_used += 1;
        let garbage = match self.garbage {
            None => return,
            Some(Garbage::Zeros) => 0,
            Some(Garbage::Ones) => u128::MAX,
            Some(Garbage::Random(seed)) => Inputs::default().wide((seed, self.garbage_used)),
        };
        *input = input.filled_with(&W::Bits::constant(128, garbage).extract(0, input.width()));
    }

    fn resolve(&mut self, address: &Value<W::Bits>) -> Option<W::Bits> {
        let resolved = self.world.resolve(&address.extract(0, 64));
        // A blind run follows one that wasn't, and so knows that the address is defined.
        self.lost_address |= resolved.is_none() && !self.is_blind;
        resolved
    }

    /// The block that `fork` leads to, if it doesn't go on. It mostly does where it can. [`way_number`]
    /// is the reverse.
    fn choose(&mut self, fork: &Fork) -> Result<Option<BlockId>, End> {
        let number = self.world.way();
        let way =
            |number: u128| Some(fork.ways[number.checked_rem(fork.ways.len() as u128)? as usize].1);
        match fork.may_continue {
            _ if self.is_blind && self.is_after_guess => Err(End::UndefinedBranch),
            true => Ok(way(number / 4).filter(|_| number % 4 == 3)),
            false => way(number).map(Some).ok_or(End::Unreachable),
        }
    }

    fn store(&mut self, effect: &Effect<Value<W::Bits>>) {
        let address =
            effect.observation(Place::Address).and_then(|address| self.resolve(&address.word));
        self.is_after_guess |= address.is_none();
        let Some(address) = address else { return };
        let mut offset = 0;
        for piece in effect.stored_pieces() {
            let start = address.add(&Bits::constant(64, offset));
            self.world.store(&start, &piece.word.extract(0, piece.bits));
            offset += u128::from(piece.bits / 8);
        }
    }
}

impl<W: World> Machine for Execution<'_, W> {
    type Word = Value<W::Bits>;

    fn slot(&self, cell: Cell) -> Slot<Self::Word> {
        self.places[cell.index()]
            .checked_sub(1)
            .and_then(|place| self.slots[place as usize].clone())
            .unwrap_or_else(|| Slot { value: self.undefined(), rest: self.undefined() })
    }

    fn set_slot(&mut self, cell: Cell, slot: Slot<Self::Word>) {
        match self.places[cell.index()].checked_sub(1) {
            Some(place) => self.slots[place as usize] = Some(slot),
            None => {
                self.slots.push(Some(slot));
                self.places[cell.index()] = self.slots.len() as u32;
            }
        }
        cell.unit().into_iter().for_each(|unit| self.occupied.insert(unit));
    }

    fn occupied(&self) -> UnitSet {
        self.occupied
    }

    fn clear(&mut self, cell: Cell) {
        if let Some(place) = self.places[cell.index()].checked_sub(1) {
            self.slots[place as usize] = None;
        }
    }

    fn argument(&mut self, unit: Unit) -> Self::Word {
        Value::defined(self.world.argument(unit))
    }

    fn undefined(&self) -> Self::Word {
        Value::undefined(128)
    }

    fn zero(&self) -> Self::Word {
        Value::zero(128)
    }

    fn splice(&mut self, low: &Self::Word, bits: u8, high: &Self::Word) -> Self::Word {
        low.under(bits, high)
    }

    fn compute(
        &mut self,
        computation: &Computation,
        inputs: &[Input<Self::Word>],
        _: UndefAliases,
    ) -> Self::Word {
        let mut inputs: Pieces<_> =
            inputs.iter().map(|input| input.word.extract(0, input.bits)).collect();
        if !computation.is_opaque() {
            if computation.mixes_bits() {
                inputs.iter_mut().for_each(|input| self.fill(input));
            }
            return computation.evaluate(&inputs).resize(128, false);
        }
        // A stack object may be anywhere, so its address is no guess.
        let is_guess = computation.port != Port::StackObject;
        self.has_guessed |= is_guess;
        let value = match self.is_blind && is_guess {
            true => Value::undefined(computation.bits),
            false => Value::defined(
                self.world.stand_in(computation, &inputs).extract(0, computation.bits),
            ),
        };
        if let Some(start) = value.bits().as_constant().filter(|_| !is_guess) {
            let local =
                start as u64..(start as u64).saturating_add(computation.immediates[2] as u64);
            self.objects.push(local.start);
            self.locals.extend((!self.locals.contains(&local)).then_some(local));
        }
        value.resize(128, false)
    }

    fn load(
        &mut self,
        address: &Self::Word,
        count: u8,
        bytes: u8,
        reading: Reading,
    ) -> Pieces<Self::Word> {
        let is_constant = reading == Reading::Constant;
        let is_unknown = self.is_blind && self.is_after_guess && !is_constant;
        let address = self.resolve(address).filter(|_| !is_unknown);
        self.loads.extend(address.clone().map(|address| Read {
            at: Location { block: Function::ENTRY, index: 0 },
            earlier_effects: self.effects.len(),
            address,
            bytes: count * bytes,
            is_constant,
            may_fault: true,
        }));
        let mut piece = |offset: u8| match address
            .as_ref()
            .map(|start| start.add(&Bits::constant(64, offset.into())))
        {
            Some(start) if is_constant => self.world.load_constant(&start, bytes),
            Some(start) => self.world.load(&start, bytes),
            None => Value::undefined(8 * bytes),
        };
        (0..count).map(|index| piece(index * bytes).resize(128, false)).collect()
    }

    fn touch(&mut self, _: &Self::Word) {}

    fn pin(&mut self, _: Pin, _: &Self::Word) {}

    fn state(&mut self, state: State) -> Self::Word {
        Value::constant(128, self.changes[state as usize].into())
    }

    fn perform(&mut self, mut effect: Effect<Self::Word>) {
        // Whether a pointer may reach the frame is a guess, which must raise no alarm.
        if self.has_new_frame && !matches!(effect.kind, EffectKind::Control { .. }) {
            effect.observations.retain(|own| own.place != Place::Unit(Unit::SP));
        }
        for state in State::ALL {
            self.changes[state as usize] +=
                u32::from(effect.kind.is_seen() && effect.kind.may_change(state));
        }
        if let EffectKind::Store { .. } = effect.kind {
            self.store(&effect);
        } else if effect.kind.is_like_call() {
            self.world.call();
            self.is_after_guess = effect.kind.is_guessed();
            self.has_guessed |= self.is_after_guess;
        }
        if !self.lost_address {
            self.seen += usize::from(effect.kind.is_seen());
            self.effects.push(effect);
        }
    }

    fn call_result(&mut self, place: Place) -> Self::Word {
        match self.is_blind && self.is_after_guess {
            true => self.undefined(),
            false => Value::defined(self.world.call_result(place)),
        }
    }
}
