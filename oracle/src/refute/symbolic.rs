//! Follows the path of a concrete run with unknown inputs.

use copyproof_mir::{Location, Unit};

use crate::execute::{Decoded, Inputs, Run, Trace, World, execute};
use crate::machine::{Place, Program};
use crate::semantics::Computation;
use crate::smt::{Solution, Term};
use crate::value::{Bits, Value};

/// How many of the latest stored bytes a load may turn out to read. Each costs a comparison.
const REMEMBERED_BYTES: usize = 96;

/// How many comparisons of addresses one run leaves to Z3. After that, addresses that aren't plainly
/// the same are taken to differ. An input on which they don't is weeded out when it is replayed.
const MOST_COMPARISONS: usize = 600;

/// The same for the addresses that it loads from, each of which Z3 compares with all the others.
const MOST_LOADED_BYTES: usize = 64;

pub(super) struct SymbolicRun {
    pub(super) trace: Trace<Term>,
    /// For each decision that it reached: one bit that says that it goes as it did in the
    /// concrete run, and one that says that it goes the other way. Neither holds if it is undefined.
    pub(super) turns: Vec<[Term; 2]>,
    unknowns: Vec<(Source, Term)>,
}

/// Where an unknown comes from. Numbers count the calls so far.
enum Source {
    Argument(Unit),
    Result(u32, Place),
    Byte(u32, Term),
}

struct SymbolicWorld<'r> {
    decisions: std::slice::Iter<'r, (Location, bool)>,
    made_up: std::slice::Iter<'r, u128>,
    calls: u32,
    stored: Vec<(Term, Value<Term>)>,
    comparisons: usize,
    loaded_bytes: usize,
    turns: Vec<[Term; 2]>,
    unknowns: Vec<(Source, Term)>,
}

impl SymbolicRun {
    /// Takes at most `fuel` steps.
    pub(super) fn along(program: Program, run: &Run, fuel: usize) -> Self {
        let decisions = run.decisions.iter();
        let mut world = SymbolicWorld {
            decisions,
            made_up: run.made_up.iter(),
            calls: 0,
            stored: Vec::new(),
            comparisons: 0,
            loaded_bytes: 0,
            turns: Vec::new(),
            unknowns: Vec::new(),
        };
        let trace =
            execute(&Decoded::of(program), &mut world, fuel.min(run.trace.steps), |_, _| {});
        Self { trace, turns: world.turns, unknowns: world.unknowns }
    }

    /// Sets in `inputs` what `solution` says of everything that this run read.
    pub(super) fn adopt(&self, solution: &Solution, inputs: &mut Inputs) {
        for (source, unknown) in &self.unknowns {
            let value = solution.value_of(unknown);
            match source {
                Source::Argument(unit) => _ = inputs.arguments.insert(*unit, value),
                Source::Result(calls, place) => _ = inputs.results.insert((*calls, *place), value),
                Source::Byte(calls, address) => {
                    _ = inputs
                        .memory
                        .insert((*calls, solution.value_of(address) as u64), value as u8)
                }
            }
        }
    }
}

impl SymbolicWorld<'_> {
    fn note(&mut self, source: Source, unknown: Term) -> Term {
        self.unknowns.push((source, unknown.clone()));
        unknown
    }

    /// The byte that so many `calls` have left at `address`.
    fn unwritten(&mut self, calls: u32, address: Term) -> Value<Term> {
        let memory = format!("memory after call {calls}");
        self.loaded_bytes += 1;
        let unknown = match self.loaded_bytes <= MOST_LOADED_BYTES {
            true => address.apply(&memory, 8),
            false => address.variable_for(&memory, 8),
        };
        Value::defined(self.note(Source::Byte(calls, address), unknown))
    }
}

impl World for SymbolicWorld<'_> {
    type Bits = Term;

    fn argument(&mut self, unit: Unit) -> Term {
        self.note(Source::Argument(unit), Term::variable(&format!("{unit:?}"), 128))
    }

    fn call(&mut self) {
        self.calls += 1;
        self.stored.clear();
    }

    fn call_result(&mut self, place: Place) -> Term {
        let unknown = Term::variable(&format!("{place:?} of call {}", self.calls), 128);
        self.note(Source::Result(self.calls, place), unknown)
    }

    /// As in the concrete run. An input that changes it is weeded out when it is replayed.
    fn stand_in(&mut self, _: &Computation, _: &[Value<Term>]) -> Term {
        Term::constant(128, self.way())
    }

    fn way(&mut self) -> u128 {
        self.made_up.next().copied().unwrap_or_default()
    }

    fn load_byte(&mut self, address: &Term) -> Value<Term> {
        let found = self.unwritten(self.calls, address.clone());
        let recent = &self.stored[self.stored.len().saturating_sub(REMEMBERED_BYTES)..];
        let may_ask = self.comparisons < MOST_COMPARISONS;
        recent.iter().fold(found, |older, (place, byte)| {
            match place.plainly_differs_from(address) {
                Some(false) => byte.clone(),
                None if may_ask => {
                    self.comparisons += 1;
                    Value::defined(place.differs_from(address)).choose(&older, byte)
                }
                _ => older,
            }
        })
    }

    fn load_constant(&mut self, start: &Term, bytes: u8) -> Value<Term> {
        let address = |offset: u8| start.add(&Term::constant(64, offset.into()));
        Value::gather((0..bytes).map(|offset| self.unwritten(0, address(offset))))
    }

    fn store_byte(&mut self, address: Term, byte: Value<Term>) {
        self.stored.push((address, byte));
    }

    /// An input that makes the address undefined is weeded out when it is replayed.
    fn resolve(&mut self, address: &Value<Term>) -> Option<Term> {
        Some(address.bits().clone())
    }

    fn decide(&mut self, condition: &Value<Term>, _: Location) -> Option<bool> {
        let (_, taken) = *self.decisions.next()?;
        let [is_set, is_clear] = [condition, &condition.not()].map(|value| value.bits().clone());
        self.turns.push(if taken { [is_set, is_clear] } else { [is_clear, is_set] });
        Some(taken)
    }
}
