//! The control-flow graph.

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use crate::{BlockId, Function};

/// The edges between a function's blocks.
pub struct Cfg {
    /// Where each block may go next.
    pub successors: IndexVec<BlockId, SmallVec<[BlockId; 2]>>,
    /// Where control may come from.
    pub predecessors: IndexVec<BlockId, SmallVec<[BlockId; 2]>>,
    /// Whether some path from the entry leads there.
    pub reachable: IndexVec<BlockId, bool>,
}

impl Cfg {
    /// From the branches, whatever the blocks' lists of successors say.
    pub fn of(function: &Function) -> Self {
        Self::with_successors(function.blocks.indices().map(|id| function.successors(id)).collect())
    }

    /// Of any graph, whose first node is its entry.
    pub fn with_successors(successors: IndexVec<BlockId, SmallVec<[BlockId; 2]>>) -> Self {
        let count = successors.len();
        let mut predecessors = index_vec![SmallVec::new(); count];
        for (from, targets) in successors.iter_enumerated() {
            targets.iter().for_each(|to| predecessors[*to].push(from));
        }
        let mut reachable = index_vec![false; count];
        let mut pending: Vec<_> = successors.indices().take(1).collect();
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut reachable[id], true) {
                pending.extend(&successors[id]);
            }
        }
        Self { successors, predecessors, reachable }
    }
}
