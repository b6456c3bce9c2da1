//! Natural loops and their nesting. A cycle with more than one entry is no loop.

use copyproof_mir::BlockId;
use copyproof_mir::analysis::Cfg;
use index_vec::{IndexVec, index_vec};

use super::{Dominators, UnionFind};

/// The loops of a function, each named by its header.
pub(crate) struct Loops {
    header: IndexVec<BlockId, Option<BlockId>>,
    depth: IndexVec<BlockId, u32>,
}

impl Loops {
    /// Walks back from the back edges of each header, inner loops first. A finished loop collapses
    /// into its header, so no block is walked twice.
    pub(crate) fn of(cfg: &Cfg, dominators: &Dominators) -> Self {
        let count = cfg.successors.len();
        let mut header = index_vec![None; count];
        // For a header, this is the loop around its own.
        let mut enclosing = index_vec![None; count];
        let mut collapsed = UnionFind::new(count);
        for &top in dominators.preorder().iter().rev() {
            let inside = |from: &&BlockId| dominators.dominates(top, **from);
            let mut pending: Vec<_> = cfg.predecessors[top].iter().filter(inside).collect();
            while let Some(block) = pending.pop() {
                let block = collapsed.find(*block);
                header[block].get_or_insert(top);
                if block != top {
                    enclosing[block] = Some(top);
                    collapsed.merge_into(block, top);
                    pending.extend(cfg.predecessors[block].iter().filter(inside));
                }
                header[top] = Some(top);
            }
        }
        let mut depth = index_vec![0; count];
        for &block in dominators.preorder() {
            let around = enclosing[block].map_or(0, |top: BlockId| depth[top]);
            depth[block] = around + u32::from(header[block] == Some(block));
        }
        Self { header, depth }
    }

    /// The header of the innermost loop that holds `block`.
    pub(crate) fn header(&self, block: BlockId) -> Option<BlockId> {
        self.header[block]
    }

    /// How many loops hold `block`.
    pub(crate) fn depth(&self, block: BlockId) -> u32 {
        self.depth[block]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::graph;

    #[test]
    fn loops_nest_and_a_cycle_with_two_entries_is_none() {
        let nested = [(0, 1), (1, 2), (2, 3), (3, 3), (3, 4), (4, 2), (4, 5), (5, 1)];
        let irreducible = [(5, 6), (5, 7), (6, 7), (7, 6)];
        let cfg = graph(9, nested.into_iter().chain(irreducible).chain([(8, 4), (8, 8)]));
        let loops = Loops::of(&cfg, &Dominators::of(&cfg));
        assert_eq!(loops.depth.raw, [0, 1, 2, 3, 2, 1, 0, 0, 0]);
        let headers = [None, Some(1), Some(2), Some(3), Some(2), Some(1), None, None, None];
        assert_eq!(loops.header.raw, headers.map(|header| header.map(BlockId::new)));
    }
}
