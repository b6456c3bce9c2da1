//! The value graph: both functions in SSA form over 128-bit words, with equal nodes shared.
//!
//! Register names and copies leave no trace in it. A node stands for the *latest* value that it
//! took, so it means something wherever its def point dominates.

use copyproof_mir::opcode::IntegerOp;
use copyproof_mir::{Cell, Operation, Unit};
use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::pairing::{ROOT, SegmentId, Sides};
use super::timeline::Timeline;
use crate::machine::{Input, Place, Slot, UndefAliases};
use crate::semantics::{Computation, Port};
use crate::value::Concrete;

index_vec::define_index_type! {
    /// A node's inputs have lower numbers than it has. The inputs of a PHI don't count.
    pub(super) struct NodeId = u32;
}

pub(super) const UNDEFINED: NodeId = NodeId::from_raw_unchecked(0);
pub(super) const ZERO: NodeId = NodeId::from_raw_unchecked(1);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Undefined,
    Zero,
    Argument(Unit),
    CallResult(Version, Place),
    Load(Access, NodeId),
    Computed(Computation, SmallVec<[Input<NodeId>; 3]>, UndefAliases),
    Splice {
        low: NodeId,
        bits: u8,
        high: NodeId,
    },
    /// The value of `cell` at the top of a join, or its rest. Each PHI is distinct from every other.
    Phi {
        cell: Cell,
        is_rest: bool,
        side: usize,
    },
}

/// A version of memory or of another [`State`](crate::machine::State), by the effect that began it: a
/// segment, and the number of the effect in it. Number 0 is the join, where versions meet. The two
/// functions have the same effects, so they have the same versions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Version {
    pub(super) segment: SegmentId,
    pub(super) event: u32,
}

impl Version {
    pub(super) const ON_ENTRY: Self = Self { segment: ROOT, event: 0 };
}

/// A read of `bytes` bytes, `offset` above an address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Access {
    pub(super) version: Version,
    /// Zero, unless plain stores have followed that version. The read then has a number of its own.
    pub(super) serial: u32,
    pub(super) offset: u8,
    /// Zero for all of memory, as an opaque load sees it.
    pub(super) bytes: u8,
}

/// The latest point at which a node can take a new value. Def points that dominate one place lie on
/// one chain of the dominator tree, and this orders them along it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct DefPoint {
    pub(super) depth: u32,
    /// Whether it is after the segment's PHIs.
    pub(super) inside: bool,
    pub(super) segment: SegmentId,
}

struct Entry {
    node: Node,
    def_point: DefPoint,
    /// Whether it depends on a PHI of the result or on a load that only the result makes, so that the original can't have it.
    result_only: bool,
}

pub(super) struct Graph {
    entries: IndexVec<NodeId, Entry>,
    numbers: FxHashMap<Node, NodeId>,
    /// Pairs of the original's and the result's reads that find the same in memory at equal addresses.
    same_memory: FxHashSet<Sides<NodeId>>,
    /// What each side's cells held, which is where PHIs get their inputs.
    pub(super) cells: Sides<Timeline<Slot<NodeId>>>,
    /// Whether all the original's loads are there by now.
    pub(super) has_original: bool,
}

impl Graph {
    /// With room for functions of so many instructions.
    pub(super) fn new(instructions: usize) -> Self {
        let nodes = 32 + 2 * instructions;
        let mut graph = Self {
            entries: IndexVec::with_capacity(2 * nodes),
            numbers: FxHashMap::with_capacity_and_hasher(nodes, Default::default()),
            same_memory: FxHashSet::default(),
            cells: Default::default(),
            has_original: false,
        };
        graph.derive(Node::Undefined);
        graph.derive(Node::Zero);
        graph
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn def_point(&self, id: NodeId) -> DefPoint {
        self.entries[id].def_point
    }

    pub(super) fn is_result_only(&self, id: NodeId) -> bool {
        self.entries[id].result_only
    }

    /// A node that depends on its inputs alone.
    pub(super) fn derive(&mut self, node: Node) -> NodeId {
        self.add(node, DefPoint { depth: 0, inside: true, segment: ROOT })
    }

    /// A node that takes a value at `def_point`, or later if its inputs do.
    pub(super) fn add(&mut self, node: Node, def_point: DefPoint) -> NodeId {
        let (entries, is_new_load) =
            (&mut self.entries, self.has_original && matches!(node, Node::Load(..)));
        *self.numbers.entry(node).or_insert_with_key(|node| {
            let inputs = node.inputs();
            let def_point =
                inputs.iter().map(|input| entries[*input].def_point).fold(def_point, DefPoint::max);
            let result_only = is_new_load || inputs.iter().any(|input| entries[*input].result_only);
            entries.push(Entry { node: node.clone(), def_point, result_only })
        })
    }

    pub(super) fn add_phis(
        &mut self,
        def_point: DefPoint,
        cell: Cell,
        side: usize,
    ) -> Slot<NodeId> {
        let [value, rest] = [false, true].map(|is_rest| {
            let node = Node::Phi { cell, is_rest, side };
            self.entries.push(Entry { node, def_point, result_only: side == 1 })
        });
        Slot { value, rest }
    }

    /// The simplest node that has the same bits as `id` from `start` up to `end`.
    pub(super) fn within(&self, mut id: NodeId, start: u8, end: u8) -> NodeId {
        loop {
            id = match self[id] {
                Node::Splice { low, bits, .. } if end <= bits => low,
                Node::Splice { high, bits, .. } if start >= bits => high,
                _ => return id,
            }
        }
    }

    pub(super) fn splice(&mut self, low: NodeId, bits: u8, high: NodeId) -> NodeId {
        let (low, high) = (self.within(low, 0, bits), self.within(high, bits, 128));
        if bits == 128 || low == high { low } else { self.derive(Node::Splice { low, bits, high }) }
    }

    /// One node for each number, whichever instruction makes it.
    pub(super) fn constant(&mut self, value: u64) -> NodeId {
        let computation = Computation {
            operation: IntegerOp::MoveImmediate.into(),
            immediates: [value as i64, 0, 0],
            ..Computation::of_port(Port::Result(0), 64)
        };
        if value == 0 {
            ZERO
        } else {
            self.derive(Node::Computed(computation, SmallVec::new(), UndefAliases::NONE))
        }
    }

    pub(super) fn offset(&mut self, address: NodeId, bytes: i64) -> NodeId {
        let input = [Input { word: address, bits: 64 }];
        if bytes == 0 {
            address
        } else {
            self.compute(Computation::offset(bytes), &input, UndefAliases::NONE)
        }
    }

    pub(super) fn note_same_memory(&mut self, before: NodeId, after: NodeId) {
        self.same_memory.insert([before, after]);
    }

    /// Whether both read as many bytes, and find the same at equal addresses.
    pub(super) fn read_alike(&self, before: NodeId, after: NodeId) -> bool {
        match (&self[before], &self[after]) {
            (Node::Load(ours, _), Node::Load(theirs, _))
                if *ours == Access { offset: ours.offset, ..*theirs } =>
            {
                true
            }
            (Node::Load(..), _) | (_, Node::Load(..)) => {
                self.same_memory.contains(&[before, after])
            }
            _ => false,
        }
    }

    /// What the PHI `id` gets on the edge from `from`.
    pub(super) fn phi_input(&self, id: NodeId, from: SegmentId) -> Option<NodeId> {
        let Node::Phi { cell, is_rest, side } = self[id] else { return None };
        self.cells[side].at_end(cell, from).map(|own| if is_rest { own.rest } else { own.value })
    }

    /// Opcodes that only move bits, or that take another's inputs in a new order, get no node of
    /// their own.
    pub(super) fn compute(
        &mut self,
        computation: Computation,
        inputs: &[Input<NodeId>],
        aliases: UndefAliases,
    ) -> NodeId {
        if inputs.is_empty()
            && matches!(computation.operation, Operation::Integer(_))
            && computation.promises.is_empty()
        {
            return self.constant(computation.evaluate::<Concrete>(&[]).bits().value as u64);
        }
        let is_zero = |at: usize| self.within(inputs[at].word, 0, inputs[at].bits) == ZERO;
        if let Some(at) = computation.moved_input(is_zero) {
            return self.splice(inputs[at].word, computation.bits, ZERO);
        }
        if let Some((select, order)) = computation.as_select() {
            return self.compute(select, &order.map(|at| inputs[at]), aliases.reordered(order));
        }
        let simplest = |input: &Input<NodeId>| Input {
            word: self.within(input.word, 0, input.bits),
            ..*input
        };
        self.derive(Node::Computed(computation, inputs.iter().map(simplest).collect(), aliases))
    }

    /// What `id` will be at the top of `join`, as seen at the end of its predecessor `from`.
    /// Nothing in `id` may be defined later than the join's PHIs. `None` when `budget` runs out.
    pub(super) fn carry_back(
        &mut self,
        id: NodeId,
        join: DefPoint,
        from: SegmentId,
        budget: &mut u32,
    ) -> Option<NodeId> {
        if self.def_point(id) < join {
            return Some(id);
        }
        *budget = budget.checked_sub(1)?;
        match self[id].clone() {
            Node::Phi { .. } => self.phi_input(id, from),
            Node::Splice { low, bits, high } => {
                let (low, high) = (
                    self.carry_back(low, join, from, budget)?,
                    self.carry_back(high, join, from, budget)?,
                );
                Some(self.splice(low, bits, high))
            }
            Node::Computed(computation, mut inputs, aliases) => {
                for input in &mut inputs {
                    input.word = self.carry_back(input.word, join, from, budget)?;
                }
                Some(self.compute(computation, &inputs, aliases))
            }
            _ => None,
        }
    }
}

impl Node {
    pub(super) fn inputs(&self) -> SmallVec<[NodeId; 4]> {
        match self {
            Self::Load(_, address) => [*address].into_iter().collect(),
            Self::Computed(_, inputs, _) => inputs.iter().map(|input| input.word).collect(),
            Self::Splice { low, high, .. } => [*low, *high].into_iter().collect(),
            _ => SmallVec::new(),
        }
    }
}

impl std::ops::Index<NodeId> for Graph {
    type Output = Node;
    fn index(&self, id: NodeId) -> &Node {
        &self.entries[id].node
    }
}
