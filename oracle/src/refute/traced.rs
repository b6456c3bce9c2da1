//! A concrete run in which each value remembers how it came from the inputs.
//!
//! That is far cheaper than a run on Z3's terms. Z3 then gets only the few values that decide one
//! branch, with every input that they don't depend on as a constant.

use std::hash::BuildHasher;
use std::sync::Arc;

use copyproof_mir::{Location, Unit};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::execute::{ConcreteWorld, Inputs, World};
use crate::machine::Place;
use crate::semantics::{Computation, Port};
use crate::smt::Term;
use crate::value::{Bits, Concrete, Value, low_mask};

/// A value whose history is longer is taken for a constant.
const MOST_DEPTH: u32 = 160;

/// One input. Numbers count the calls so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Atom {
    Argument(Unit),
    Result(u32, Place),
    Byte(u32, u64),
    /// By its key in [`Inputs::made_up`].
    MadeUp(u128),
}

#[derive(Clone)]
pub(super) struct Traced {
    pub(super) value: Concrete,
    history: Option<Arc<History>>,
}

struct History {
    op: Op,
    inputs: SmallVec<[Traced; 2]>,
    depth: u32,
    /// Equal for equal histories.
    hash: u64,
}

#[derive(Clone, Copy, Hash)]
enum Op {
    Atom(Atom),
    Extract(u8, u8),
    SignExtend(u8),
    Concat,
    Not,
    And,
    Or,
    Xor,
    Add,
    Multiply,
    Divide,
    IsNonzero,
    Below,
    Choose,
}

impl Op {
    fn apply<B: Bits>(self, inputs: &[B]) -> B {
        let first = &inputs[0];
        match self {
            Self::Atom(_) => unreachable!("an atom has no inputs"),
            Self::Extract(lowest, width) => first.extract(lowest, width),
            Self::SignExtend(width) => first.sign_extend(width),
            Self::Concat => first.concat(&inputs[1]),
            Self::Not => first.not(),
            Self::And => first.and(&inputs[1]),
            Self::Or => first.or(&inputs[1]),
            Self::Xor => first.xor(&inputs[1]),
            Self::Add => first.add(&inputs[1]),
            Self::Multiply => first.multiply(&inputs[1]),
            Self::Divide => first.divide(&inputs[1]),
            Self::IsNonzero => first.is_nonzero(),
            Self::Below => first.below(&inputs[1]),
            Self::Choose => first.choose(&inputs[1], &inputs[2]),
        }
    }
}

impl Atom {
    pub(super) fn set(self, inputs: &mut Inputs, value: u128) {
        match self {
            Self::Argument(unit) => _ = inputs.arguments.insert(unit, value),
            Self::Result(calls, place) => _ = inputs.results.insert((calls, place), value),
            Self::Byte(calls, address) => _ = inputs.memory.insert((calls, address), value as u8),
            Self::MadeUp(key) => _ = inputs.made_up.insert(key, value),
        }
    }
}

/// Turns values into Z3's terms, with a variable for each of some atoms.
pub(super) struct Translation<'t> {
    pub(super) free: &'t FxHashSet<Atom>,
    pub(super) variables: Vec<(Atom, Term)>,
    done: FxHashMap<u64, Term>,
}

impl<'t> Translation<'t> {
    pub(super) fn new(free: &'t FxHashSet<Atom>) -> Self {
        Self { free, variables: Vec::new(), done: FxHashMap::default() }
    }

    /// How many operations it has been through.
    pub(super) fn size(&self) -> usize {
        self.done.len()
    }

    pub(super) fn term(&mut self, traced: &Traced) -> Term {
        let constant = Term::Constant(traced.value);
        let Some(history) = &traced.history else { return constant };
        if let Some(term) = self.done.get(&history.hash) {
            return term.clone();
        }
        let term = match history.op {
            Op::Atom(atom) if self.free.contains(&atom) => {
                let variable = Term::variable(&format!("{atom:?}"), traced.width());
                self.variables.push((atom, variable.clone()));
                variable
            }
            Op::Atom(_) => constant,
            op => {
                let inputs: SmallVec<[_; 3]> =
                    history.inputs.iter().map(|own| self.term(own)).collect();
                // Z3 takes far too long over a product of two unknowns, or any quotient.
                let is_open = inputs.iter().all(|own| own.as_constant().is_none());
                match op {
                    Op::Divide => constant,
                    Op::Multiply if is_open => {
                        // The lesser factor is taken to stay as it is. The next run shows whether it did.
                        let fixed = usize::from(
                            history.inputs[1].value.value < history.inputs[0].value.value,
                        );
                        op.apply(&[
                            inputs[1 - fixed].clone(),
                            Term::Constant(history.inputs[fixed].value),
                        ])
                    }
                    _ => op.apply(&inputs),
                }
            }
        };
        self.done.insert(history.hash, term.clone());
        term
    }
}

impl Traced {
    fn atom(atom: Atom, value: Concrete) -> Self {
        let op = Op::Atom(atom);
        let history =
            History { op, inputs: SmallVec::new(), depth: 0, hash: FxBuildHasher.hash_one(op) };
        Self { value, history: Some(Arc::new(history)) }
    }

    fn of(op: Op, inputs: &[&Self]) -> Self {
        let value = op.apply(&inputs.iter().map(|own| own.value).collect::<SmallVec<[_; 3]>>());
        let depth = inputs.iter().filter_map(|own| Some(own.history.as_ref()?.depth + 1)).max();
        let history = depth.filter(|depth| *depth < MOST_DEPTH).map(|depth| {
            let hash = inputs.iter().fold(FxBuildHasher.hash_one(op), |all, own| {
                FxBuildHasher.hash_one((all, own.identity()))
            });
            Arc::new(History { op, inputs: inputs.iter().copied().cloned().collect(), depth, hash })
        });
        Self { value, history }
    }

    /// Equal for two values that are equal on every input that takes the same path.
    pub(super) fn identity(&self) -> u64 {
        let of_value = || FxBuildHasher.hash_one((1u8, self.value.value, self.width()));
        self.history.as_ref().map_or_else(of_value, |history| history.hash)
    }

    /// Adds the atoms that it depends on, apart from those behind what has been `seen`.
    pub(super) fn find_atoms(&self, seen: &mut FxHashSet<u64>, atoms: &mut FxHashSet<Atom>) {
        match self.history.as_deref().filter(|history| seen.insert(history.hash)) {
            Some(History { op: Op::Atom(atom), .. }) => _ = atoms.insert(*atom),
            Some(history) => history.inputs.iter().for_each(|own| own.find_atoms(seen, atoms)),
            None => {}
        }
    }

    /// Whether it depends on any of `atoms`. `known` remembers the answers.
    pub(super) fn depends_on(
        &self,
        atoms: &FxHashSet<Atom>,
        known: &mut FxHashMap<u64, bool>,
    ) -> bool {
        let Some(history) = &self.history else { return false };
        if let Some(answer) = known.get(&history.hash) {
            return *answer;
        }
        let answer = match history.op {
            Op::Atom(atom) => atoms.contains(&atom),
            _ => history.inputs.iter().any(|own| own.depends_on(atoms, known)),
        };
        known.insert(history.hash, answer);
        answer
    }

    /// `op` on two values, where a constant `neutral` leaves the other as it is, and `fixed` decides.
    fn combine(&self, other: &Self, op: Op, neutral: u128, fixed: Option<u128>) -> Self {
        for (own, rest) in [(self, other), (other, self)] {
            match own.as_constant() {
                Some(constant) if constant == neutral => return rest.clone(),
                constant @ Some(_) if constant == fixed => return own.clone(),
                _ => {}
            }
        }
        Self::of(op, &[self, other])
    }
}

impl Bits for Traced {
    fn constant(width: u8, value: u128) -> Self {
        Self { value: Concrete::constant(width, value), history: None }
    }

    fn as_constant(&self) -> Option<u128> {
        self.history.is_none().then_some(self.value.value)
    }

    fn width(&self) -> u8 {
        self.value.width()
    }

    /// Registers are cut and put together at each step, which must not make their histories grow.
    fn extract(&self, lowest: u8, width: u8) -> Self {
        match self.history.as_deref().map(|own| (own.op, &own.inputs[..])) {
            _ if width == self.width() => self.clone(),
            Some((Op::Concat, [_, low])) if lowest + width <= low.width() => {
                low.extract(lowest, width)
            }
            Some((Op::Concat, [high, low])) if lowest >= low.width() => {
                high.extract(lowest - low.width(), width)
            }
            Some((Op::Extract(start, _), [whole])) => whole.extract(start + lowest, width),
            _ => Self::of(Op::Extract(lowest, width), &[self]),
        }
    }

    fn concat(&self, low: &Self) -> Self {
        Self::of(Op::Concat, &[self, low])
    }

    fn sign_extend(&self, width: u8) -> Self {
        Self::of(Op::SignExtend(width), &[self])
    }

    fn not(&self) -> Self {
        Self::of(Op::Not, &[self])
    }

    fn and(&self, other: &Self) -> Self {
        self.combine(other, Op::And, low_mask(self.width()), Some(0))
    }

    fn or(&self, other: &Self) -> Self {
        self.combine(other, Op::Or, 0, Some(low_mask(self.width())))
    }

    fn xor(&self, other: &Self) -> Self {
        self.combine(other, Op::Xor, 0, None)
    }

    fn add(&self, other: &Self) -> Self {
        self.combine(other, Op::Add, 0, None)
    }

    fn multiply(&self, other: &Self) -> Self {
        self.combine(other, Op::Multiply, 1, Some(0))
    }

    fn divide(&self, other: &Self) -> Self {
        Self::of(Op::Divide, &[self, other])
    }

    fn is_nonzero(&self) -> Self {
        Self::of(Op::IsNonzero, &[self])
    }

    fn below(&self, other: &Self) -> Self {
        Self::of(Op::Below, &[self, other])
    }

    fn choose(&self, then: &Self, otherwise: &Self) -> Self {
        match self.as_constant() {
            Some(bit) => if bit == 1 { then } else { otherwise }.clone(),
            None if then.identity() == otherwise.identity() => then.clone(),
            None => Self::of(Op::Choose, &[self, then, otherwise]),
        }
    }
}

pub(super) struct TracedWorld<'i> {
    inputs: &'i Inputs,
    world: ConcreteWorld<'i>,
    calls: u32,
    stored: FxHashMap<u64, Value<Traced>>,
    /// The condition of each branch that ran, as one bit.
    pub(super) conditions: Vec<Traced>,
    /// The addresses of its accesses.
    pub(super) addresses: Vec<Traced>,
}

fn concrete(value: &Value<Traced>) -> Value<Concrete> {
    Value::new(value.bits().value, value.undefined_bits().value)
}

impl<'i> TracedWorld<'i> {
    pub(super) fn new(inputs: &'i Inputs) -> Self {
        let (calls, stored, conditions, addresses) = Default::default();
        Self { inputs, world: ConcreteWorld::new(inputs), calls, stored, conditions, addresses }
    }
}

impl World for TracedWorld<'_> {
    type Bits = Traced;

    fn argument(&mut self, unit: Unit) -> Traced {
        let value = self.world.argument(unit);
        if unit == Unit::SP {
            Traced { value, history: None }
        } else {
            Traced::atom(Atom::Argument(unit), value)
        }
    }

    fn call(&mut self) {
        self.calls += 1;
        self.stored.clear();
        self.world.call();
    }

    fn call_result(&mut self, place: Place) -> Traced {
        Traced::atom(Atom::Result(self.calls, place), self.world.call_result(place))
    }

    /// The interpreter may make up any value, so that is an input too. An address is left as it is.
    fn stand_in(&mut self, computation: &Computation, inputs: &[Value<Traced>]) -> Traced {
        let value =
            self.world.stand_in(computation, &inputs.iter().map(concrete).collect::<Vec<_>>());
        match computation.port == Port::StackObject || inputs.is_empty() {
            true => Traced { value, history: None },
            false => Traced::atom(Atom::MadeUp(self.world.stand_in.latest), value),
        }
    }

    fn way(&mut self) -> u128 {
        self.world.way()
    }

    fn load_byte(&mut self, address: &Traced) -> Value<Traced> {
        let place = address.value.value as u64;
        self.stored.get(&place).cloned().unwrap_or_else(|| {
            let value = *self.world.load_byte(&address.value).bits();
            Value::defined(Traced::atom(Atom::Byte(self.calls, place), value))
        })
    }

    fn load_constant(&mut self, start: &Traced, bytes: u8) -> Value<Traced> {
        let whole = self.world.load_constant(&start.value, bytes);
        let places = (0..).map(|offset| (start.value.value as u64).wrapping_add(offset));
        let byte = |(place, byte): (u64, Value<Concrete>)| {
            Value::defined(Traced::atom(Atom::Byte(0, place), *byte.bits()))
        };
        Value::gather(places.zip(whole.elements(8)).map(byte))
    }

    fn store_byte(&mut self, address: Traced, byte: Value<Traced>) {
        self.stored.insert(address.value.value as u64, byte);
    }

    fn resolve(&mut self, address: &Value<Traced>) -> Option<Traced> {
        self.addresses.push(address.bits().clone());
        (address.undefined_bits().value.value == 0)
            .then(|| Traced { value: address.bits().value, history: None })
    }

    fn decide(&mut self, condition: &Value<Traced>, _: Location) -> Option<bool> {
        (condition.undefined_bits().value.value == 0).then(|| {
            let is_forced = self.inputs.forced.contains(&self.conditions.len());
            let taken = (condition.bits().value.value == 1) != is_forced;
            self.conditions.push(if is_forced {
                Traced::constant(1, taken.into())
            } else {
                condition.bits().clone()
            });
            taken
        })
    }
}
