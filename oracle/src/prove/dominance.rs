//! The dominator tree of the segments, and where values that meet need a PHI.

use index_vec::{IndexVec, index_vec};
use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};

use super::pairing::{ROOT, SegmentId, Segments};

pub(super) struct Dominance {
    /// The immediate dominators. The root is its own.
    parent: IndexVec<SegmentId, SegmentId>,
    pub(super) depth: IndexVec<SegmentId, u32>,
    /// Each segment comes before those that it dominates, and they follow it without a gap.
    pub(super) preorder: Vec<SegmentId>,
    frontier: IndexVec<SegmentId, Vec<SegmentId>>,
}

impl Dominance {
    pub(super) fn of(segments: &Segments) -> Self {
        let parent = immediate_dominators(segments);
        let mut children: IndexVec<SegmentId, Vec<SegmentId>> =
            index_vec![Vec::new(); segments.len()];
        segments.indices().skip(1).for_each(|id| children[parent[id]].push(id));

        let (mut depth, mut preorder) =
            (index_vec![0; segments.len()], Vec::with_capacity(segments.len()));
        let mut pending = vec![(ROOT, 0)];
        while let Some((id, level)) = pending.pop() {
            depth[id] = level;
            preorder.push(id);
            pending.extend(children[id].iter().rev().map(|child| (*child, level + 1)));
        }

        let mut frontier: IndexVec<SegmentId, Vec<SegmentId>> =
            index_vec![Vec::new(); segments.len()];
        for (join, segment) in segments.iter_enumerated() {
            for mut above in segment.predecessors.iter().copied() {
                while above != parent[join] && frontier[above].last() != Some(&join) {
                    frontier[above].push(join);
                    above = parent[above];
                }
            }
        }
        Self { parent, depth, preorder, frontier }
    }

    pub(super) fn dominates(&self, upper: SegmentId, mut lower: SegmentId) -> bool {
        while self.depth[lower] > self.depth[upper] {
            lower = self.parent[lower];
        }
        lower == upper
    }

    /// The iterated frontier of `definers`. `is_new` is asked about each join in it, perhaps
    /// more than once, and must agree only the first time.
    pub(super) fn visit_merges(
        &self,
        mut definers: Vec<SegmentId>,
        mut is_new: impl FnMut(SegmentId) -> bool,
    ) {
        while let Some(id) = definers.pop() {
            definers.extend(self.frontier[id].iter().copied().filter(|join| is_new(*join)));
        }
    }
}

fn immediate_dominators(segments: &Segments) -> IndexVec<SegmentId, SegmentId> {
    if segments.len() == 1 {
        return index_vec![ROOT];
    }
    let edges = segments.iter_enumerated().flat_map(|(to, segment)| {
        segment.predecessors.iter().map(move |from| (from.raw(), to.raw()))
    });
    let tree = simple_fast(&DiGraph::<(), ()>::from_edges(edges), NodeIndex::new(ROOT.index()));
    let parent = |id: SegmentId| tree.immediate_dominator(NodeIndex::new(id.index()));
    segments
        .indices()
        .map(|id| parent(id).map_or(ROOT, |node| SegmentId::new(node.index())))
        .collect()
}
