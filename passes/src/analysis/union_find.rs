//! Disjoint sets whose representatives the caller chooses.

use index_vec::{Idx, IndexVec};

pub(crate) struct UnionFind<I: Idx> {
    parent: IndexVec<I, I>,
}

impl<I: Idx> UnionFind<I> {
    /// `count` sets of one member each.
    pub(crate) fn new(count: usize) -> Self {
        Self { parent: (0..count).map(I::from_usize).collect() }
    }

    /// The representative of the set that holds `member`. Halving each path that is walked keeps
    /// the amortised cost logarithmic.
    pub(crate) fn find(&mut self, mut member: I) -> I {
        while self.parent[member] != member {
            self.parent[member] = self.parent[self.parent[member]];
            member = self.parent[member];
        }
        member
    }

    /// Joins two sets under the representative of `kept`.
    pub(crate) fn merge_into(&mut self, absorbed: I, kept: I) {
        let (absorbed, kept) = (self.find(absorbed), self.find(kept));
        self.parent[absorbed] = kept;
    }
}
