//! The dominator tree, by the Semi-NCA algorithm of Georgiadis, Tarjan and Werneck.

use std::ops::Range;

use index_vec::{IndexVec, index_vec};

use super::Cfg;
use crate::{BlockId, Function};

/// Which blocks lie on every path from the entry to which others. An unreachable block is outside
/// the tree: it dominates nothing, and nothing dominates it.
pub struct Dominators {
    preorder: Vec<BlockId>,
    parents: IndexVec<BlockId, BlockId>,
    /// The places in `preorder` of each block and of those that it dominates.
    subtree: IndexVec<BlockId, Range<usize>>,
}

index_vec::define_index_type! {
    /// A block's place in a depth-first search of the control-flow graph.
    struct Visit = u32;
}

const ROOT: Visit = Visit::from_raw_unchecked(0);

impl Dominators {
    /// In about linear time.
    pub fn of(cfg: &Cfg) -> Self {
        let search = Search::of(cfg);
        let dominator = search.immediate_dominators(cfg);
        // A block is visited after its dominators, so each of these takes one sweep.
        let mut size: IndexVec<Visit, usize> = index_vec![1; dominator.len()];
        for visit in dominator.indices().skip(1).rev() {
            size[dominator[visit]] += size[visit];
        }
        let mut preorder = search.blocks.raw.clone();
        let mut subtree = index_vec![0..0; cfg.successors.len()];
        let mut parents: IndexVec<BlockId, _> = cfg.successors.indices().collect();
        let mut next_free: IndexVec<Visit, usize> = index_vec![0; dominator.len()];
        for (visit, block) in search.blocks.iter_enumerated() {
            let start = next_free[dominator[visit]];
            next_free[dominator[visit]] += size[visit];
            next_free[visit] = start + 1;
            preorder[start] = *block;
            parents[*block] = search.blocks[dominator[visit]];
            subtree[*block] = start..start + size[visit];
        }
        Self { preorder, parents, subtree }
    }

    /// The reachable blocks, each directly followed by the others that it dominates.
    pub fn preorder(&self) -> &[BlockId] {
        &self.preorder
    }

    /// The immediate dominator. The entry is its own, and so is an unreachable block.
    pub fn parent(&self, block: BlockId) -> BlockId {
        self.parents[block]
    }

    /// A reachable block dominates itself.
    pub fn dominates(&self, upper: BlockId, lower: BlockId) -> bool {
        let lower = &self.subtree[lower];
        !lower.is_empty() && self.subtree[upper].contains(&lower.start)
    }
}

/// A depth-first spanning tree. The root is its own parent.
struct Search {
    blocks: IndexVec<Visit, BlockId>,
    parent: IndexVec<Visit, Visit>,
    visits: IndexVec<BlockId, Option<Visit>>,
}

impl Search {
    fn of(cfg: &Cfg) -> Self {
        let (mut blocks, mut parent) = (IndexVec::new(), IndexVec::new());
        let mut visits = index_vec![None; cfg.successors.len()];
        let mut pending = vec![(Function::ENTRY, ROOT)];
        while let Some((block, from)) = pending.pop() {
            if visits[block].is_none() {
                let visit = blocks.push(block);
                parent.push(from);
                visits[block] = Some(visit);
                pending.extend(cfg.successors[block].iter().rev().map(|next| (*next, visit)));
            }
        }
        Self { blocks, parent, visits }
    }

    /// A block's immediate dominator is the nearest common ancestor, in the dominator tree, of its
    /// parent and its semidominator.
    fn immediate_dominators(&self, cfg: &Cfg) -> IndexVec<Visit, Visit> {
        let mut semi: IndexVec<Visit, Visit> = self.blocks.indices().collect();
        let mut forest = Forest { ancestor: self.parent.clone(), least: semi.clone() };
        for (visit, block) in self.blocks.iter_enumerated().skip(1).rev() {
            for from in cfg.predecessors[*block].iter().filter_map(|from| self.visits[*from]) {
                semi[visit] = semi[visit].min(forest.least_above(from, visit));
            }
            forest.least[visit] = semi[visit];
        }
        let mut dominator = self.parent.clone();
        for visit in self.blocks.indices() {
            while dominator[visit] > semi[visit] {
                dominator[visit] = dominator[dominator[visit]];
            }
        }
        dominator
    }
}

/// The spanning tree with compressed paths.
struct Forest {
    ancestor: IndexVec<Visit, Visit>,
    /// The least semidominator on the path from a block up to, but without, its `ancestor`.
    least: IndexVec<Visit, Visit>,
}

impl Forest {
    /// The least semidominator of `start` and of its ancestors that were visited after `limit`.
    fn least_above(&mut self, start: Visit, limit: Visit) -> Visit {
        let path = std::iter::successors(Some(start), |visit| Some(self.ancestor[*visit]));
        let path: Vec<Visit> = path.take_while(|visit| self.ancestor[*visit] > limit).collect();
        for visit in path.into_iter().rev() {
            let above = self.ancestor[visit];
            self.least[visit] = self.least[visit].min(self.least[above]);
            self.ancestor[visit] = self.ancestor[above];
        }
        self.least[start]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn graph(count: usize, edges: impl Iterator<Item = (usize, usize)>) -> Cfg {
        let mut successors: IndexVec<BlockId, smallvec::SmallVec<_>> =
            index_vec![Default::default(); count];
        edges.for_each(|(from, to)| successors[from].push(BlockId::new(to)));
        Cfg::with_successors(successors)
    }

    /// Every graph of four blocks, irreducible ones included.
    #[test]
    fn a_block_dominates_those_that_its_removal_cuts_off() {
        for bits in 0..1 << 16 {
            let edges = (0..16).filter(|edge| bits >> edge & 1 == 1).map(|e| (e / 4, e % 4));
            let cfg = graph(4, edges.clone());
            let dominators = Dominators::of(&cfg);
            for upper in cfg.successors.indices() {
                let without = graph(4, edges.clone().filter(|(from, _)| upper != *from));
                for (lower, reachable) in cfg.reachable.iter_enumerated() {
                    let expected = *reachable && (upper == lower || !without.reachable[lower]);
                    assert_eq!(dominators.dominates(upper, lower), expected, "{bits:#x}");
                }
            }
        }
    }
}
