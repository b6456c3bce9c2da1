//! Claims that one value refines another.

use smallvec::SmallVec;

use super::graph::{DefPoint, Graph, Node, NodeId, UNDEFINED};

/// Bits `start` up to `end` of `after` refine those of `before`, wherever both mean something.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Claim {
    pub(super) before: NodeId,
    pub(super) after: NodeId,
    pub(super) start: u8,
    pub(super) end: u8,
}

pub(super) type Claims = SmallVec<[Claim; 3]>;

impl Claim {
    pub(super) fn low_bits(before: NodeId, after: NodeId, bits: u8) -> Self {
        Self { before, after, start: 0, end: bits }
    }

    pub(super) fn def_point(&self, graph: &Graph) -> DefPoint {
        graph.def_point(self.before).max(graph.def_point(self.after))
    }

    /// Visits claims without splices that together mean the same, leaving out the obvious ones.
    pub(super) fn for_each_part(self, graph: &Graph, visit: &mut impl FnMut(Self)) {
        let [before, after] =
            [self.before, self.after].map(|id| graph.within(id, self.start, self.end));
        let claim = Self { before, after, ..self };
        match (&graph[before], &graph[after]) {
            _ if before == after || before == UNDEFINED => {}
            (&Node::Splice { bits, .. }, _) | (_, &Node::Splice { bits, .. }) => {
                Self { end: bits, ..claim }.for_each_part(graph, visit);
                Self { start: bits, ..claim }.for_each_part(graph, visit);
            }
            _ => visit(claim),
        }
    }
}
