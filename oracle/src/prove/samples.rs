//! One made-up value for each node. Nodes that are always equal nearly always have the same, so these
//! tell which nodes are worth a claim. No proof rests on them.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::graph::{Graph, Node, NodeId, UNDEFINED};
use super::pairing::Segments;
use crate::machine::{Pieces, Place, State};
use crate::semantics::Computation;
use crate::value::{Concrete, Value, low_mask};

/// A PHI starts as its first input. In each further round it is told from others by all its inputs
/// in the round before, unless those agree.
const ROUNDS: u8 = 2;

/// The two sides may differ above so many bits of a register, where nothing reads them.
const TELLING_BITS: u8 = 32;

pub(super) struct Samples<'s> {
    segments: &'s Segments,
    known: FxHashMap<(NodeId, u8), u128>,
}

fn hashed(key: impl Hash) -> u128 {
    let scatter =
        |value: u64| (value ^ value >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(31);
    let low = scatter(FxBuildHasher.hash_one(key));
    u128::from(scatter(low)) << 64 | u128::from(low)
}

impl<'s> Samples<'s> {
    pub(super) fn new(segments: &'s Segments) -> Self {
        Self { segments, known: FxHashMap::default() }
    }

    pub(super) fn of(&mut self, graph: &Graph, id: NodeId, bits: u8) -> u128 {
        let mut pending = vec![(id, ROUNDS)];
        while let Some(&key) = pending.last() {
            if self.known.contains_key(&key) {
                pending.pop();
                continue;
            }
            let needed = self.needed(graph, key);
            let values: Option<SmallVec<[_; 4]>> =
                needed.iter().map(|own| self.known.get(own).copied()).collect();
            match values {
                Some(values) => _ = self.known.insert(key, evaluate(&graph[key.0], &values)),
                None => pending.extend(needed),
            }
        }
        self.known[&(id, ROUNDS)] & low_mask(bits)
    }

    /// The first way into a join is no back edge, so this leads in no circle.
    fn needed(&self, graph: &Graph, (id, round): (NodeId, u8)) -> SmallVec<[(NodeId, u8); 4]> {
        let Node::Phi { .. } = graph[id] else {
            return graph[id].inputs().into_iter().map(|input| (input, round)).collect();
        };
        let edges = &self.segments[graph.def_point(id).segment].predecessors;
        let input = |from| graph.phi_input(id, from).unwrap_or(UNDEFINED);
        let earlier = round.checked_sub(1).into_iter();
        let all = earlier.flat_map(|round| edges.iter().map(move |from| (input(*from), round)));
        [(input(edges[0]), round)].into_iter().chain(all).collect()
    }
}

fn evaluate(node: &Node, values: &[u128]) -> u128 {
    match node {
        Node::Undefined | Node::Zero => 0,
        Node::CallResult(version, Place::State(State::Memory)) => hashed(version),
        Node::Argument(_) | Node::CallResult(..) => hashed(node),
        Node::Load(access, _) if access.bytes == 0 => hashed(access.version),
        Node::Load(access, _) => {
            let address = (values[0] as u64).wrapping_add(access.offset.into());
            hashed((access.version, address)) & low_mask(8 * access.bytes)
        }
        Node::Splice { bits, .. } => values[0] & low_mask(*bits) | values[1] & !low_mask(*bits),
        Node::Phi { .. } => {
            let inputs: Vec<_> =
                values[1..].iter().map(|own| own & low_mask(TELLING_BITS)).collect();
            if inputs.iter().all(|own| *own == inputs[0]) { values[0] } else { hashed(inputs) }
        }
        Node::Computed(computation, inputs, _) => {
            let computation = Computation { promises: Default::default(), ..*computation };
            let read = inputs
                .iter()
                .zip(values)
                .map(|(own, value)| (own.bits, value & low_mask(own.bits)));
            let mut read: Pieces<_> = read.collect();
            if !computation.is_opaque() {
                let read: Pieces<_> = read
                    .iter()
                    .map(|(bits, value)| Value::<Concrete>::constant(*bits, *value))
                    .collect();
                return computation.evaluate(&read).bits().value;
            }
            if computation.commuting_inputs().is_some() {
                read[..2].sort_unstable();
            }
            hashed((computation, read)) & low_mask(computation.bits)
        }
    }
}
