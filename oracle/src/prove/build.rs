//! Runs one function over the segments, with nodes of the graph as its words.

use copyproof_mir::{Cell, Function, Location, Unit, UnitSet};
use index_vec::IndexVec;

use super::dominance::Dominance;
use super::graph::{Access, DefPoint, Graph, MemoryVersion, Node, NodeId, UNDEFINED, ZERO};
use super::merges::merged_cells;
use super::pairing::{Ending, Move, SegmentId, Segments};
use crate::machine::{
    Effect, Input, Machine, Pieces, Place, Program, Slot, State, UndefAliases, pieces,
};
use crate::semantics::Computation;

/// What one function does in one segment.
#[derive(Default)]
pub(super) struct Behaviour {
    pub(super) effects: Vec<Effect<NodeId>>,
    pub(super) loads: Vec<Load>,
    /// Whether the original's branch is taken, as this function computes it.
    pub(super) condition: Option<NodeId>,
    pub(super) debug_values: Vec<DebugValue>,
    /// What the cells hold at the top of each block that it enters, if that was asked for.
    pub(super) states: Vec<(Location, Vec<NodeId>)>,
}

pub(super) struct Load {
    pub(super) at: Location,
    /// How many effects come before it in its segment.
    pub(super) effects: usize,
    /// Zero for an opaque load.
    pub(super) size: u8,
    pub(super) address: NodeId,
    pub(super) stack_pointer: NodeId,
    /// What lets later passes move it.
    pub(super) assumptions: [bool; 2],
}

/// What the registers of a debug instruction hold.
pub(super) struct DebugValue {
    pub(super) at: Location,
    /// Each register's place among the operands, and the values of its pieces.
    pub(super) registers: Vec<(usize, Vec<Input<NodeId>>)>,
}

pub(super) struct Layout {
    pub(super) segments: Segments,
    pub(super) dominance: Dominance,
}

struct Builder<'g> {
    graph: &'g mut Graph,
    cells: Vec<Slot<NodeId>>,
    /// The hardware registers that have ever held anything.
    occupied: UnitSet,
    /// Overwritten slots, to put back on leaving a subtree of the dominator tree.
    undo: Vec<(Cell, Slot<NodeId>)>,
    def_point: DefPoint,
    /// How many effects of the segment may have changed memory, and how many the system registers.
    changes: [u32; 2],
    at: Location,
    behaviour: Behaviour,
}

const EMPTY: Slot<NodeId> = Slot { value: UNDEFINED, rest: UNDEFINED };

pub(super) fn build(
    program: Program,
    side: usize,
    layout: &Layout,
    graph: &mut Graph,
    keep_states: bool,
) -> IndexVec<SegmentId, Behaviour> {
    let Layout { segments, dominance } = layout;
    let function = program.function;
    let def_point = |segment, inside| DefPoint { depth: dominance.depth[segment], inside, segment };
    let mut phis: IndexVec<SegmentId, Vec<(Cell, Slot<NodeId>)>> = IndexVec::new();
    for (join, cells) in merged_cells(program, side, layout).into_iter_enumerated() {
        let mut phi = || graph.add_phi(def_point(join, false), side == 1);
        phis.push(
            cells.into_iter().map(|cell| (cell, Slot { value: phi(), rest: phi() })).collect(),
        );
    }

    let mut cells = vec![EMPTY; program.cell_count()];
    let occupied = program.live_units(Function::ENTRY);
    for unit in occupied.iter() {
        cells[unit.index()].value = graph.derive(Node::Argument(unit));
    }
    let (at, behaviour) = (Location { block: Function::ENTRY, index: 0 }, Behaviour::default());
    let mut builder = Builder {
        def_point: graph.def_point(UNDEFINED),
        graph,
        cells,
        occupied,
        undo: Vec::with_capacity(2 * function.instruction_count()),
        changes: [0; 2],
        at,
        behaviour,
    };

    let mut behaviours: IndexVec<SegmentId, _> =
        segments.iter().map(|_| Behaviour::default()).collect();
    let mut undo_marks = Vec::new();
    for &id in &dominance.preorder {
        let (segment, depth) = (&segments[id], dominance.depth[id] as usize);
        builder.rewind(undo_marks.get(depth).copied().unwrap_or(builder.undo.len()));
        undo_marks.truncate(depth);
        undo_marks.push(builder.undo.len());
        (builder.def_point, builder.changes) = (def_point(id, true), [0; 2]);
        if let Some(blocks) = segment.join {
            (builder.occupied & program.units()).iter().for_each(|unit| builder.clear(unit.into()));
            phis[id].iter().for_each(|(cell, slot)| builder.set_slot(*cell, slot.clone()));
            builder.keep_state(Location { block: blocks[side], index: 0 }, keep_states);
        }
        for (count, step) in segment.moves[side].iter().enumerate() {
            match *step {
                Move::Run(at) if function[at].is_debug() => builder.note_debug_value(function, at),
                Move::Run(at) => {
                    builder.at = at;
                    let earlier = builder.behaviour.loads.len();
                    program.step(&mut builder, at);
                    for load in &mut builder.behaviour.loads[earlier..] {
                        load.assumptions = function[at].load_assumptions();
                    }
                }
                Move::Enter { from, to } => {
                    program.enter(&mut builder, from, to);
                    let is_join = matches!(segment.end, Ending::Join(_))
                        && count + 1 == segment.moves[side].len();
                    builder.keep_state(Location { block: to, index: 0 }, keep_states && !is_join);
                }
            }
        }
        match segment.end {
            Ending::Stop | Ending::Fork => {}
            Ending::Branch { crossed, .. } => {
                let branch = &function[segment.last[side]];
                builder.behaviour.condition =
                    Some(program.condition(&mut builder, branch, crossed && side == 1));
            }
            Ending::Join(join) => {
                for (cell, phi) in &phis[join] {
                    let Slot { value, rest } = builder.slot(*cell);
                    builder
                        .graph
                        .incoming
                        .extend([((phi.value, id), value), ((phi.rest, id), rest)]);
                }
            }
        }
        behaviours[id] = std::mem::take(&mut builder.behaviour);
    }
    behaviours
}

impl Builder<'_> {
    fn rewind(&mut self, mark: usize) {
        for (cell, slot) in self.undo.drain(mark..).rev() {
            self.cells[cell.index()] = slot;
        }
    }

    fn keep_state(&mut self, at: Location, wanted: bool) {
        if wanted {
            self.behaviour.states.push((at, self.cells.iter().map(|slot| slot.value).collect()));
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
        let (effects, stack_pointer) =
            (self.behaviour.effects.len(), self.slot(Unit::SP.into()).value);
        let (at, assumptions) = (self.at, [false; 2]);
        self.behaviour.loads.push(Load { at, effects, size, address, stack_pointer, assumptions });
    }

    fn version(&self, state: State) -> MemoryVersion {
        MemoryVersion { segment: self.def_point.segment, changes: self.changes[state as usize] }
    }
}

impl Machine for Builder<'_> {
    type Word = NodeId;

    fn slot(&self, cell: Cell) -> Slot<NodeId> {
        self.cells[cell.index()].clone()
    }

    fn set_slot(&mut self, cell: Cell, slot: Slot<NodeId>) {
        let old = &mut self.cells[cell.index()];
        if (old.value, old.rest) != (slot.value, slot.rest) {
            self.undo.push((cell, std::mem::replace(old, slot)));
            cell.unit().into_iter().for_each(|unit| self.occupied.insert(unit));
        }
    }

    fn occupied(&self) -> UnitSet {
        self.occupied
    }

    fn clear(&mut self, cell: Cell) {
        self.set_slot(cell, EMPTY);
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

    fn load(&mut self, address: &NodeId, count: u8, bytes: u8, is_ordered: bool) -> Pieces<NodeId> {
        // An ordered load gets a version of its own: no other load is known to see what it sees.
        self.changes[State::Memory as usize] += u32::from(is_ordered);
        let (address, version) = (*address, self.version(State::Memory));
        if !is_ordered {
            self.note_load(address, count * bytes);
        }
        let piece =
            |index: u8| Node::Load(Access { version, offset: index * bytes, bytes }, address);
        (0..count).map(|index| self.graph.add(piece(index), self.def_point)).collect()
    }

    fn touch(&mut self, access: &NodeId) {
        self.note_load(*access, 0);
    }

    fn state(&mut self, state: State) -> NodeId {
        self.graph.add(Node::CallResult(self.version(state), Place::State(state)), self.def_point)
    }

    fn perform(&mut self, effect: Effect<NodeId>) {
        self.changes[State::Memory as usize] += u32::from(effect.kind.may_change_memory());
        self.changes[State::System as usize] += u32::from(effect.kind.is_like_call());
        self.behaviour.effects.push(effect);
    }

    fn call_result(&mut self, place: Place) -> NodeId {
        self.graph.add(Node::CallResult(self.version(State::Memory), place), self.def_point)
    }
}
