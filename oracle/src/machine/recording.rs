//! What one instruction asks of a [`Machine`], noted once so that it can be asked again without decoding it.
//!
//! [`Program::step`] can't look into a word, so it asks the same of every machine in every state.

use std::cell::{Cell as Flag, RefCell};

use copyproof_mir::{Cell, Location, Unit, UnitSet};
use smallvec::SmallVec;

use super::{
    Effect, Input, Machine, Observation, Pieces, Pin, Place, Program, Reading, Slot, State,
    UndefAliases,
};
use crate::semantics::Computation;

/// A word, by its place among those that the actions have made so far.
type Word = u32;

const UNDEFINED: Word = 0;
const ZERO: Word = 1;

pub(crate) struct Recording(Vec<Action>);

/// A call of the method of the same name.
enum Action {
    Slot(Cell),
    SetSlot(Cell, Slot<Word>),
    Clear(Cell),
    Argument(Unit),
    Splice(Word, u8, Word),
    Compute(Computation, SmallVec<[Input<Word>; 3]>, UndefAliases),
    Load(Word, u8, u8, Reading),
    Touch(Word),
    Pin(Pin, Word),
    State(State),
    Perform(Box<Effect<Word>>),
    CallResult(Place),
}

struct Recorder {
    actions: RefCell<Vec<Action>>,
    next_word: Flag<Word>,
    /// Which registers are occupied is the one thing that a step may learn of the state.
    has_asked_state: Flag<bool>,
}

impl Recording {
    /// `None` if what the instruction at `at` does depends on the state, as it does for a call.
    pub(crate) fn of(program: Program, at: Location) -> Option<Self> {
        let mut recorder = Recorder {
            actions: Vec::with_capacity(8).into(),
            next_word: (ZERO + 1).into(),
            has_asked_state: false.into(),
        };
        program.step(&mut recorder, at);
        (!recorder.has_asked_state.get()).then(|| Self(recorder.actions.into_inner()))
    }

    /// Does what [`Program::step`] would. `words` is only room to work in.
    pub(crate) fn play<M: Machine>(&self, machine: &mut M, words: &mut Vec<M::Word>) {
        if words.is_empty() {
            words.extend([machine.undefined(), machine.zero()]);
        }
        words.truncate(ZERO as usize + 1);
        for action in &self.0 {
            let word = |place: &Word| &words[*place as usize];
            match action {
                Action::Slot(cell) => {
                    let Slot { value, rest } = machine.slot(*cell);
                    words.extend([value, rest]);
                }
                Action::SetSlot(cell, Slot { value, rest }) => {
                    let (value, rest) = (word(value).clone(), word(rest).clone());
                    machine.set_slot(*cell, Slot { value, rest });
                }
                Action::Clear(cell) => machine.clear(*cell),
                Action::Argument(unit) => words.push(machine.argument(*unit)),
                Action::Splice(low, bits, high) => {
                    words.push(machine.splice(word(low), *bits, word(high)));
                }
                Action::Compute(computation, inputs, aliases) => {
                    let input =
                        |own: &Input<Word>| Input { word: word(&own.word).clone(), bits: own.bits };
                    let made = match &inputs[..] {
                        [only] => machine.compute(computation, &[input(only)], *aliases),
                        [a, b] => machine.compute(computation, &[input(a), input(b)], *aliases),
                        all => {
                            let all: Pieces<_> = all.iter().map(input).collect();
                            machine.compute(computation, &all, *aliases)
                        }
                    };
                    words.push(made);
                }
                Action::Load(address, count, bytes, reading) => {
                    words.extend(machine.load(word(address), *count, *bytes, *reading));
                }
                Action::Touch(access) => machine.touch(word(access)),
                Action::Pin(pin, own) => machine.pin(*pin, word(own)),
                Action::State(state) => words.push(machine.state(*state)),
                Action::Perform(effect) => {
                    let observations = effect.observations.iter().map(|own| Observation {
                        place: own.place,
                        cell: own.cell,
                        bits: own.bits,
                        word: word(&own.word).clone(),
                    });
                    let (kind, observations) = (effect.kind.clone(), observations.collect());
                    machine.perform(Effect { kind, at: effect.at, observations });
                }
                Action::CallResult(place) => words.push(machine.call_result(*place)),
            }
        }
    }
}

impl Recorder {
    /// Returns the first of the `count` words that `action` makes.
    fn note(&self, action: Action, count: u8) -> Word {
        self.actions.borrow_mut().push(action);
        self.next_word.replace(self.next_word.get() + Word::from(count))
    }
}

impl Machine for Recorder {
    type Word = Word;

    fn slot(&self, cell: Cell) -> Slot<Word> {
        let value = self.note(Action::Slot(cell), 2);
        Slot { value, rest: value + 1 }
    }

    fn set_slot(&mut self, cell: Cell, slot: Slot<Word>) {
        self.note(Action::SetSlot(cell, slot), 0);
    }

    fn clear(&mut self, cell: Cell) {
        self.note(Action::Clear(cell), 0);
    }

    fn occupied(&self) -> UnitSet {
        self.has_asked_state.set(true);
        UnitSet::EMPTY
    }

    fn argument(&mut self, unit: Unit) -> Word {
        self.note(Action::Argument(unit), 1)
    }

    fn undefined(&self) -> Word {
        UNDEFINED
    }

    fn zero(&self) -> Word {
        ZERO
    }

    fn splice(&mut self, low: &Word, bits: u8, high: &Word) -> Word {
        self.note(Action::Splice(*low, bits, *high), 1)
    }

    fn compute(&mut self, of: &Computation, inputs: &[Input<Word>], aliases: UndefAliases) -> Word {
        self.note(Action::Compute(*of, inputs.into(), aliases), 1)
    }

    fn load(&mut self, address: &Word, count: u8, bytes: u8, reading: Reading) -> Pieces<Word> {
        let first = self.note(Action::Load(*address, count, bytes, reading), count);
        (first..).take(count.into()).collect()
    }

    fn touch(&mut self, access: &Word) {
        self.note(Action::Touch(*access), 0);
    }

    fn pin(&mut self, pin: Pin, word: &Word) {
        self.note(Action::Pin(pin, *word), 0);
    }

    fn state(&mut self, state: State) -> Word {
        self.note(Action::State(state), 1)
    }

    fn perform(&mut self, effect: Effect<Word>) {
        self.note(Action::Perform(effect.into()), 0);
    }

    fn call_result(&mut self, place: Place) -> Word {
        self.note(Action::CallResult(place), 1)
    }
}
