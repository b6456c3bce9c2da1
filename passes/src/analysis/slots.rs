//! Slot indexes: the points of a function, numbered in layout order.

use copyproof_mir::{BlockId, Function, Location};
use index_vec::IndexVec;

/// The numbering of one function. Inserting or erasing an instruction invalidates it.
pub(crate) struct Slots {
    /// The step of each block's label, then one for the end of the function.
    labels: IndexVec<BlockId, Step>,
    /// The step before each block's terminators.
    tails: IndexVec<BlockId, Step>,
    blocks: IndexVec<Step, BlockId>,
}

index_vec::define_index_type! {
    /// An instruction or a block's label, counted through the whole function.
    pub(crate) struct Step = u32;
}

/// One moment of one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Slot {
    pub(crate) step: Step,
    pub(crate) phase: Phase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    Before,
    /// Early-clobber defs are written, while the inputs are still needed.
    Early,
    /// The inputs have been read, and the other defs are written.
    Write,
    After,
}

impl Step {
    pub(crate) fn at(self, phase: Phase) -> Slot {
        Slot { step: self, phase }
    }
}

impl Slots {
    pub(crate) fn of(function: &Function) -> Self {
        let mut labels = IndexVec::with_capacity(function.blocks.len() + 1);
        let mut blocks = IndexVec::new();
        for (id, block) in function.blocks.iter_enumerated() {
            labels.push(blocks.next_idx());
            blocks.extend(std::iter::repeat_n(id, block.instructions.len() + 1));
        }
        labels.push(blocks.next_idx());
        let tails = function.blocks.iter().zip(&labels);
        let tails =
            tails.map(|(block, label): (_, &Step)| *label + block.first_terminator()).collect();
        Self { labels, tails, blocks }
    }

    pub(crate) fn step_count(&self) -> usize {
        self.blocks.len()
    }

    pub(crate) fn step(&self, at: Location) -> Step {
        self.labels[at.block] + at.index + 1
    }

    pub(crate) fn block(&self, step: Step) -> BlockId {
        self.blocks[step]
    }

    /// The instruction of `step`, which must not be a label.
    pub(crate) fn location(&self, step: Step) -> Location {
        let block = self.block(step);
        Location { block, index: step.index() - self.labels[block].index() - 1 }
    }

    pub(crate) fn start(&self, block: BlockId) -> Slot {
        self.labels[block].at(Phase::Before)
    }

    /// The first slot that is no longer in `block`.
    pub(crate) fn end(&self, block: BlockId) -> Slot {
        self.start(block + 1)
    }

    /// The last slot before the terminators of `block`, where an instruction could be appended.
    pub(crate) fn tail(&self, block: BlockId) -> Slot {
        self.tails[block].at(Phase::After)
    }
}
