//! Runs one function over the segments, with nodes of the graph as its words.

mod pieces;
mod selects;

use copyproof_mir::{AccessPromises, Bank, Cell, Function, Location, Operation, Unit, UnitSet};
use index_vec::IndexVec;

use self::selects::Choice;
use super::dominance::Layout;
use super::facts::implied;
use super::graph::{DefPoint, Graph, Node, NodeId, UNDEFINED, Version, ZERO};
use super::merges::merged_cells;
use super::pairing::{Ending, Move, ROOT, SegmentId};
use super::provenance::Provenance;
use super::schedule::{Forwarded, Piece};
use super::timeline::Timeline;
use crate::machine::{
    Effect, EffectKind, Input, Machine, Pieces, Pin, Place, Program, Reading, Slot, State,
    UndefAliases, pieces,
};
use crate::semantics::Computation;
use crate::value::low_mask;

/// What one function does in one segment.
#[derive(Default)]
pub(super) struct Behaviour {
    pub(super) effects: Vec<Effect<NodeId>>,
    pub(super) loads: Vec<Load>,
    /// Its plain accesses, where those may have changed places. Its plain stores are then no effects.
    pub(super) pieces: Vec<Piece>,
    pub(super) pins: Vec<Pinned>,
    /// Whether the original's branch is taken, as this function computes it.
    pub(super) condition: Option<NodeId>,
    pub(super) debug_values: Vec<DebugValue>,
    /// What the cells hold at the top of each block that it enters, if that was asked for.
    pub(super) states: Vec<(Location, Vec<NodeId>)>,
}

pub(super) type Behaviours = IndexVec<SegmentId, Behaviour>;

pub(super) struct Load {
    pub(super) at: Location,
    pub(super) version: Version,
    /// Zero for an opaque load.
    pub(super) size: u8,
    pub(super) address: NodeId,
    pub(super) stack_pointer: NodeId,
    /// What lets later passes move it.
    pub(super) promises: AccessPromises,
    pub(super) is_constant: bool,
    pub(super) is_safe_to_speculate: bool,
}

/// An instruction that is no effect, but that isn't free to come and go.
pub(super) struct Pinned {
    pub(super) at: Location,
    pub(super) pin: Pin,
    /// That of the state which it must stay in.
    pub(super) version: Version,
    pub(super) word: NodeId,
}

/// What the registers of a debug instruction hold.
pub(super) struct DebugValue {
    pub(super) at: Location,
    /// Each register's place among the operands, and the values of its pieces.
    pub(super) registers: Vec<(usize, Vec<Input<NodeId>>)>,
}

/// What to note besides the behaviour.
#[derive(Clone, Copy, Default)]
pub(super) struct Notes<'n> {
    pub(super) states: bool,
    pub(super) provenance: bool,
    /// Whether registers get the constants that a branch has shown them to hold.
    pub(super) facts: bool,
    /// With this, plain accesses are noted as pieces for a [`schedule`](super::schedule).
    pub(super) reorders: Option<&'n Forwarded>,
}

struct Builder<'g> {
    program: Program<'g>,
    graph: &'g mut Graph,
    layout: &'g Layout,
    cells: Timeline<Slot<NodeId>>,
    provenance: Option<Provenance>,
    /// The hardware registers that have ever held anything.
    occupied: UnitSet,
    segment: SegmentId,
    /// That of each [`State`].
    versions: [Version; 3],
    /// How many effects and ordered loads the segment has had.
    events: u32,
    at: Location,
    behaviour: Behaviour,
    side: usize,
    reorders: Option<&'g Forwarded>,
    stretch: Stretch,
    /// It goes up at each plain store, and at each read of all memory.
    serials: u32,
    /// What an opaque load at hand has read.
    memory_read: Option<NodeId>,
    /// See [`Move::Test`].
    choices: Vec<Choice>,
}

#[derive(Default)]
struct Stretch {
    number: u32,
    has_stores: bool,
}

const EMPTY: Slot<NodeId> = Slot { value: UNDEFINED, rest: UNDEFINED };

/// `merged_states` says at which joins each [`State`] gets a version of its own.
pub(super) fn build(
    program: Program,
    side: usize,
    (layout, merged_states): (&Layout, &IndexVec<SegmentId, [bool; 3]>),
    graph: &mut Graph,
    notes: Notes,
) -> (Behaviours, Option<Provenance>) {
    let (segments, merged) = (&layout.segments, merged_cells(program, side, layout));
    // A PHI must be older than all that is computed from it.
    let mut add_phis = |(join, cells): (SegmentId, &Vec<Cell>)| {
        let def_point = DefPoint { depth: layout.depth[join], inside: false, segment: join };
        let phis = cells.iter().map(|cell| graph.add_phis(def_point, *cell, side));
        phis.collect::<Vec<_>>()
    };
    let phis: IndexVec<SegmentId, _> = merged.iter_enumerated().map(&mut add_phis).collect();
    let mut builder = Builder {
        program,
        graph,
        layout,
        cells: Timeline::new(program.cell_count(), EMPTY, &merged),
        provenance: notes.provenance.then(|| Provenance::new(program, &merged)),
        occupied: program.live_units(Function::ENTRY),
        segment: ROOT,
        versions: [Version::ON_ENTRY; 3],
        events: 0,
        at: Location { block: Function::ENTRY, index: 0 },
        behaviour: Behaviour::default(),
        side,
        reorders: notes.reorders,
        stretch: Stretch::default(),
        serials: 0,
        memory_read: None,
        choices: Vec::new(),
    };
    for unit in builder.occupied.iter() {
        let value = builder.argument(unit);
        builder.cells.set(unit.into(), Slot { value, ..EMPTY });
    }
    let mut behaviours: Behaviours = segments.iter().map(|_| Behaviour::default()).collect();
    // How each dominator of the current segment left things.
    let mut above: Vec<(usize, usize, [Version; 3])> = Vec::new();
    for id in layout.preorder() {
        above.truncate(layout.depth[id] as usize);
        if let Some(&(cells, writers, versions)) = above.last() {
            builder.cells.rewind(cells);
            builder.provenance.iter_mut().for_each(|own| own.writers.rewind(writers));
            builder.versions = versions;
        }
        (builder.segment, builder.events, builder.stretch) = (id, 0, Stretch::default());
        if let Some(places) = segments[id].join {
            (builder.occupied & program.units()).iter().for_each(|unit| builder.clear(unit.into()));
            merged[id]
                .iter()
                .zip(&phis[id])
                .for_each(|(cell, slot)| builder.set_slot(*cell, *slot));
            builder.provenance.iter_mut().for_each(|own| own.merge(id, &merged[id]));
            State::ALL
                .into_iter()
                .filter(|own| merged_states[id][*own as usize])
                .for_each(|own| builder.change(own));
            builder.keep_state(places[side], notes.states && places.iter().all(|at| at.index == 0));
        }
        if let Some(is_taken) = segments[id].arm.filter(|_| notes.facts)
            && let Some(condition) = behaviours[layout.parent(id)].condition
        {
            builder.learn(condition, is_taken);
        }
        builder.run(side, notes.states);
        behaviours[id] = std::mem::take(&mut builder.behaviour);
        let writers = builder.provenance.as_ref().map_or(0, |own| own.writers.mark());
        above.push((builder.cells.mark(), writers, builder.versions));
    }
    (builder.graph.cells[side], builder.graph.has_original) = (builder.cells, true);
    (behaviours, builder.provenance)
}

impl Builder<'_> {
    fn run(&mut self, side: usize, keeps_states: bool) {
        let (program, id) = (self.program, self.segment);
        let (function, segment) = (program.function, &self.layout.segments[id]);
        for (count, step) in segment.moves[side].iter().enumerate() {
            self.provenance.iter_mut().for_each(|own| own.note(program, id, *step, &self.cells));
            match *step {
                Move::Run(at) if function[at].is_debug() => self.note_debug_value(function, at),
                Move::Run(at) => {
                    self.at = at;
                    program.step(self, at);
                }
                Move::Enter { from, to } => {
                    program.enter(self, from, to);
                    let is_join = matches!(segment.end, Ending::Join)
                        && count + 1 == segment.moves[side].len();
                    self.keep_state(Location { block: to, index: 0 }, keeps_states && !is_join);
                }
                choice => self.choose(choice),
            }
        }
        self.end_stretch();
        match segment.end {
            Ending::Stop | Ending::Fork => {}
            Ending::Branch { .. } if !self.choices.is_empty() => {
                self.behaviour.condition = self.choices.pop().map(|own| own[0].0.value);
            }
            Ending::Branch { crossed, .. } => {
                let at = segment.last[side];
                self.provenance
                    .iter_mut()
                    .for_each(|own| own.note(program, id, Move::Run(at), &self.cells));
                self.behaviour.condition =
                    Some(program.condition(self, &function[at], crossed && side == 1));
            }
            Ending::Join => {
                self.cells.end(id);
                self.provenance.iter_mut().for_each(|own| own.writers.end(id));
            }
        }
    }

    /// Puts constants in the place of what `condition` shows to be equal to them.
    fn learn(&mut self, condition: NodeId, holds: bool) {
        for (known, number) in implied(self.graph, condition, holds) {
            for unit in self.occupied.iter().filter(|unit| unit.bank() == Bank::General) {
                let Slot { value, rest } = self.slot(unit.into());
                let is_same = |bits: &u8| {
                    self.graph.within(value, 0, *bits) == self.graph.within(known.word, 0, *bits)
                };
                if let Some(bits) = [known.bits, 32].into_iter().find(is_same) {
                    let constant = self.graph.constant(number & low_mask(bits) as u64);
                    let value = self.graph.splice(constant, bits, value);
                    self.set_slot(unit.into(), Slot { value, rest });
                }
            }
        }
    }

    fn keep_state(&mut self, at: Location, wanted: bool) {
        if wanted {
            self.behaviour
                .states
                .push((at, self.cells.all().iter().map(|slot| slot.value).collect()));
        }
    }

    fn note_debug_value(&mut self, function: &Function, at: Location) {
        let named = function[at].indexed_regs().filter(|(_, o)| function.try_lanes(o).is_some());
        let registers = named.map(|(index, operand)| {
            // The cell of the zero register is never written.
            let word =
                |cell: Cell| if cell == Unit::ZERO.into() { ZERO } else { self.slot(cell).value };
            let values =
                pieces(function, operand).map(|p| Input { word: word(p.cell), bits: p.bits });
            (index, values.collect())
        });
        let registers = registers.collect();
        self.behaviour.debug_values.push(DebugValue { at, registers });
    }

    fn note_load(&mut self, address: NodeId, size: u8) {
        let (at, stack_pointer) = (self.at, self.program.stack_pointer_for(self, self.at));
        let promises = self.program.promises(at);
        let is_constant = self.program.is_constant_load(at);
        let is_safe_to_speculate = self.program.is_safe_to_speculate(at);
        // Even memory that never changes may be there only once a call has checked the address.
        let version = match is_safe_to_speculate || promises.is_dereferenceable() {
            true => self.version_read(),
            false => self.versions[State::Memory as usize],
        };
        let load = Load {
            at,
            version,
            size,
            address,
            stack_pointer,
            promises,
            is_constant,
            is_safe_to_speculate,
        };
        self.behaviour.loads.push(load);
    }

    /// The version of memory that the instruction at hand reads.
    fn version_read(&self) -> Version {
        match self.program.is_constant_load(self.at) {
            true => Version::ON_ENTRY,
            false => self.versions[State::Memory as usize],
        }
    }

    /// This very point of the segment.
    fn now(&self) -> Version {
        Version { segment: self.segment, event: self.events }
    }

    fn change(&mut self, state: State) {
        self.versions[state as usize] = self.now();
    }

    /// A node that takes its value when `version` begins.
    fn add(&mut self, node: Node, Version { segment, .. }: Version) -> NodeId {
        self.graph.add(node, DefPoint { depth: self.layout.depth[segment], inside: true, segment })
    }
}

impl Machine for Builder<'_> {
    type Word = NodeId;

    fn slot(&self, cell: Cell) -> Slot<NodeId> {
        self.cells.get(cell)
    }

    fn set_slot(&mut self, cell: Cell, slot: Slot<NodeId>) {
        self.cells.set(cell, slot);
        cell.unit()
            .filter(|_| slot != EMPTY)
            .into_iter()
            .for_each(|unit| self.occupied.insert(unit));
    }

    fn occupied(&self) -> UnitSet {
        self.occupied
    }

    fn clear(&mut self, cell: Cell) {
        self.cells.set(cell, EMPTY);
    }

    fn argument(&mut self, unit: Unit) -> NodeId {
        self.graph.derive(Node::Argument(unit))
    }

    fn undefined(&self) -> NodeId {
        UNDEFINED
    }

    fn zero(&self) -> NodeId {
        ZERO
    }

    fn splice(&mut self, low: &NodeId, bits: u8, high: &NodeId) -> NodeId {
        self.graph.splice(*low, bits, *high)
    }

    fn compute(
        &mut self,
        computation: &Computation,
        inputs: &[Input<NodeId>],
        aliases: UndefAliases,
    ) -> NodeId {
        self.graph.compute(*computation, inputs, aliases)
    }

    fn load(&mut self, address: &NodeId, count: u8, bytes: u8, reading: Reading) -> Pieces<NodeId> {
        if reading == Reading::Ordered {
            // It gets a version of its own: no other load is known to see what it sees.
            self.end_stretch();
            self.events += 1;
            self.change(State::Memory);
        } else {
            self.note_load(*address, count * bytes);
        }
        let piece = |index: u8| {
            let (offset, is_plain) = (index * bytes, reading != Reading::Ordered);
            let forwarded = is_plain.then(|| self.forwarded()).flatten();
            let value = forwarded.unwrap_or_else(|| self.read(*address, offset, bytes));
            if is_plain {
                self.note_piece(*address, offset, bytes, Some(value));
            }
            value
        };
        (0..count).map(piece).collect()
    }

    fn touch(&mut self, access: &NodeId) {
        self.note_load(*access, 0);
        let read = self.memory_read.take();
        self.note_piece(*access, 0, 0, read);
    }

    fn pin(&mut self, pin: Pin, word: &NodeId) {
        let version = self.versions[pin.state() as usize];
        self.behaviour.pins.push(Pinned { at: self.at, pin, version, word: *word });
    }

    fn state(&mut self, state: State) -> NodeId {
        let version = self.versions[state as usize];
        let word = match state == State::Memory && self.stretch.has_stores {
            true => self.read(ZERO, 0, 0),
            false => self.add(Node::CallResult(version, Place::State(state)), version),
        };
        self.memory_read = self.memory_read.or((state == State::Memory).then_some(word));
        word
    }

    fn perform(&mut self, effect: Effect<NodeId>) {
        match effect.kind {
            EffectKind::Store { ordering: None, .. } if self.reorders.is_some() => {
                return self.note_store(&effect);
            }
            // The unwinder's directives say nothing of memory.
            _ if self.program.function[effect.at].operation() == Operation::Annotation => {}
            _ => self.end_stretch(),
        }
        self.events += 1;
        for state in State::ALL.into_iter().filter(|own| effect.kind.may_change(*own)) {
            debug_assert!(self.program.may_change(state, effect.at), "joins would miss it");
            self.change(state);
        }
        self.behaviour.effects.push(effect);
    }

    fn call_result(&mut self, place: Place) -> NodeId {
        self.add(Node::CallResult(self.now(), place), self.now())
    }
}
