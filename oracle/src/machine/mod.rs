//! What instructions do to registers, written once for the interpreter and the prover.
//!
//! Each cell holds two 128-bit words: its *value*, and its *rest*, which is what a narrow COPY
//! from it leaves in the upper bits of its destination. The rest is zero where a real instruction
//! zeroed the cell's upper bits, and undefined elsewhere. With it, every rule about registers is
//! plain data flow, built from one operation: [`Machine::splice`].

mod access;
mod control;
mod effect;
mod exact;
mod frame;
pub(crate) mod idle;
mod opaque;
mod predicate;
mod program;
mod recording;
mod registers;
mod scalable;
mod slots;
mod step;
mod widening;

use copyproof_mir::{Cell, Opcode, StackRef, Unit, UnitSet};
use smallvec::SmallVec;

pub(crate) use access::AccessOutline;
pub(crate) use control::Next;
pub(crate) use effect::{Effect, EffectKind, Observation, Place, observed_operands};
#[cfg(feature = "unicorn")]
pub(crate) use effect::{Places, call_results};
pub(crate) use program::{Garbage, Prepared, Program};
pub(crate) use recording::Recording;
pub(crate) use scalable::{Piece, pieces};

use crate::semantics::Computation;

/// What an opaque instruction may read besides its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum State {
    Memory,
    /// The system registers, such as `$fpcr`.
    System,
    /// Whether SME's streaming mode is on, which decides the length of vectors.
    Mode,
}

/// Why an instruction that nothing observes may still not come and go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Pin {
    /// It may raise a floating-point exception.
    Raises,
    /// It is a load that is only there to fault.
    Probes,
    /// It must stay in its streaming mode.
    InMode(ModeUse),
}

/// What ties an instruction to its streaming mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ModeUse {
    /// It may be illegal in the other mode.
    Opcode(Opcode),
    /// The place of this scalable object is worked out from the vector length.
    Address(StackRef),
}

/// What a load may see.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    Plain,
    /// It is volatile or atomic, and so an effect too.
    Ordered,
    /// Its memory never changes, and so is as it was on entry.
    Constant,
}

impl State {
    pub(crate) const ALL: [Self; 3] = [Self::Memory, Self::System, Self::Mode];
}

impl Pin {
    /// The state across whose changes it may not move.
    pub(crate) fn state(self) -> State {
        match self {
            Self::Raises => State::System,
            Self::Probes => State::Memory,
            Self::InMode(_) => State::Mode,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Slot<W> {
    pub(crate) value: W,
    pub(crate) rest: W,
}

/// The low `bits` of a word, as an input of a computation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Input<W> {
    pub(crate) word: W,
    pub(crate) bits: u8,
}

/// Says which inputs of a computation are `undef` reads of one register: for each, four bits that
/// hold one more than the place of the first such read. Those reads agree, which a mask of
/// undefined bits can't express.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct UndefAliases(u32);

/// The pieces of one memory access, lowest address first.
pub(crate) type Pieces<W> = SmallVec<[W; 4]>;

/// Holds cells and makes words: concrete ones, terms, or nodes of a graph.
pub(crate) trait Machine {
    type Word: Clone;

    fn slot(&self, cell: Cell) -> Slot<Self::Word>;
    fn set_slot(&mut self, cell: Cell, slot: Slot<Self::Word>);
    /// Makes all of `cell` undefined.
    fn clear(&mut self, cell: Cell);
    /// At least the hardware registers in which any bit is defined.
    fn occupied(&self) -> UnitSet;
    /// What `unit` held on entry.
    fn argument(&mut self, unit: Unit) -> Self::Word;
    fn undefined(&self) -> Self::Word;
    fn zero(&self) -> Self::Word;
    /// The low `bits` of `low`, under the other bits of `high`.
    fn splice(&mut self, low: &Self::Word, bits: u8, high: &Self::Word) -> Self::Word;
    fn compute(
        &mut self,
        computation: &Computation,
        inputs: &[Input<Self::Word>],
        aliases: UndefAliases,
    ) -> Self::Word;
    /// Reads `count` pieces of `bytes` each. An ordered load is then performed as an effect too.
    fn load(
        &mut self,
        address: &Self::Word,
        count: u8,
        bytes: u8,
        reading: Reading,
    ) -> Pieces<Self::Word>;
    /// Notes an opaque load. `access` stands for all that its address depends on.
    fn touch(&mut self, access: &Self::Word);
    /// Notes a pinned instruction. `word` stands for all that it depends on.
    fn pin(&mut self, pin: Pin, word: &Self::Word);
    /// A word that changes whenever `state` may.
    fn state(&mut self, state: State) -> Self::Word;
    fn perform(&mut self, effect: Effect<Self::Word>);
    /// What the latest call or opaque effect left in `place`.
    fn call_result(&mut self, place: Place) -> Self::Word;
}

impl UndefAliases {
    pub(crate) const NONE: Self = Self(0);
    /// How many inputs it can speak of.
    const MOST: usize = 8;

    /// From the cell that each input reads, if it is an `undef` read.
    fn among<C: PartialEq>(undef_cells: &[Option<C>]) -> Self {
        let groups = undef_cells.iter().enumerate().filter_map(|(at, cell)| {
            let first =
                undef_cells[..at].iter().position(|earlier| cell.is_some() && earlier == cell)?;
            Some((first as u32 + 1) << (4 * at))
        });
        Self(groups.sum())
    }

    /// Whether the reads that agree here also agree in `result`.
    pub(crate) fn are_kept_by(self, result: Self) -> bool {
        self == Self::NONE || self == result
    }

    /// The same for the inputs in another `order`.
    pub(crate) fn reordered(self, order: [usize; 3]) -> Self {
        let first = |at: usize| (self.0 as usize >> (4 * at) & 15).checked_sub(1).unwrap_or(at);
        Self::among(&order.map(|at| Some(first(at))))
    }
}
