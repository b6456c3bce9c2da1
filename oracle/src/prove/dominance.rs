//! The dominator tree of the segments, and where values that meet need a PHI.

use std::sync::OnceLock;

use copyproof_mir::BlockId;
use copyproof_mir::analysis::{Cfg, Dominators};
use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::pairing::{SegmentId, Segments};

/// How many segments may lie between a hoisted load and its old place.
const MOST_BETWEEN: usize = 2000;

/// The segments, and how they lie.
pub(super) struct Layout {
    pub(super) segments: Segments,
    /// Over a graph in which each segment is the block of its number.
    tree: Dominators,
    pub(super) depth: IndexVec<SegmentId, u32>,
    cfg: Cfg,
    /// A nest of loops makes it quadratic, and many functions don't need it.
    frontier: OnceLock<IndexVec<SegmentId, Vec<SegmentId>>>,
}

fn block(id: SegmentId) -> BlockId {
    BlockId::new(id.index())
}

fn segment(id: BlockId) -> SegmentId {
    SegmentId::new(id.index())
}

impl Layout {
    pub(super) fn of(segments: Segments) -> Self {
        let mut successors: IndexVec<BlockId, _> = index_vec![SmallVec::new(); segments.len()];
        for (to, own) in segments.iter_enumerated() {
            own.predecessors.iter().for_each(|from| successors[block(*from)].push(block(to)));
        }
        let cfg = Cfg::with_successors(successors);
        let tree = Dominators::of(&cfg);
        let mut depth: IndexVec<SegmentId, u32> = index_vec![0; segments.len()];
        for id in tree.preorder().iter().skip(1) {
            depth[segment(*id)] = depth[segment(tree.parent(*id))] + 1;
        }
        Self { segments, tree, depth, cfg, frontier: OnceLock::new() }
    }

    /// Each segment comes before those that it dominates, and they follow it without a gap.
    pub(super) fn preorder(&self) -> impl Iterator<Item = SegmentId> {
        self.tree.preorder().iter().copied().map(segment)
    }

    /// The immediate dominator. The root is its own.
    pub(super) fn parent(&self, id: SegmentId) -> SegmentId {
        segment(self.tree.parent(block(id)))
    }

    pub(super) fn dominates(&self, upper: SegmentId, lower: SegmentId) -> bool {
        self.tree.dominates(block(upper), block(lower))
    }

    /// Whether every path from `from` comes to `to`, and meets no loop on the way.
    pub(super) fn must_reach(&self, from: SegmentId, to: SegmentId) -> bool {
        let successors = |id| self.cfg.successors[block(id)].iter().copied().map(segment);
        let (mut path, mut is_done) =
            (vec![(from, successors(from))], FxHashMap::from_iter([(from, false), (to, true)]));
        while let Some((id, rest)) = path.last_mut() {
            let (id, next) = (*id, rest.next());
            match next.map(|next| (next, is_done.get(&next))) {
                _ if successors(id).len() == 0 || is_done.len() > MOST_BETWEEN => return false,
                None => {
                    is_done.insert(id, true);
                    path.pop();
                }
                Some((_, Some(true))) => {}
                Some((next, None)) if !self.dominates(next, from) => {
                    is_done.insert(next, false);
                    path.push((next, successors(next)));
                }
                Some(_) => return false,
            }
        }
        true
    }

    /// The iterated frontier of `definers`. `is_new` is asked about each join in it, perhaps
    /// more than once, and must agree only the first time.
    pub(super) fn visit_merges(
        &self,
        mut definers: Vec<SegmentId>,
        mut is_new: impl FnMut(SegmentId) -> bool,
    ) {
        while let Some(id) = definers.pop() {
            let frontier = &self.frontier.get_or_init(|| self.frontiers())[id];
            definers.extend(frontier.iter().copied().filter(|join| is_new(*join)));
        }
    }

    fn frontiers(&self) -> IndexVec<SegmentId, Vec<SegmentId>> {
        let mut frontier: IndexVec<SegmentId, Vec<_>> = index_vec![Vec::new(); self.segments.len()];
        for (join, segment) in self.segments.iter_enumerated() {
            for mut above in segment.predecessors.iter().copied() {
                while above != self.parent(join) && frontier[above].last() != Some(&join) {
                    frontier[above].push(join);
                    above = self.parent(above);
                }
            }
        }
        frontier
    }
}
