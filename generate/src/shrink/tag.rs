//! Names for instructions that survive edits.

use copyproof_mir::{Function, Instruction, Position};

/// An instruction's identity while a function is shrunk.
///
/// It is stored in place of the instruction's position, which means nothing in a candidate, so
/// the verifier's flaws name tags too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Tag(Option<u32>);

impl Tag {
    pub(crate) fn of(instruction: &Instruction) -> Self {
        Self::at(instruction.position)
    }

    pub(crate) fn at(position: Option<Position>) -> Self {
        Self(position.map(|position| position.line))
    }

    /// Tags each instruction that has no tag, with numbers from `first` on.
    pub(crate) fn assign(function: &mut Function, first: usize) {
        let untagged = function.instructions_mut().filter(|i| i.position.is_none());
        for (instruction, line) in untagged.zip(first as u32..) {
            instruction.position = Some(Position { line, column: 0 });
        }
    }

    /// Removes every tag and position.
    pub(crate) fn clear(function: &mut Function) {
        function.position = None;
        function.blocks.iter_mut().for_each(|block| block.position = None);
        function.instructions_mut().for_each(|instruction| instruction.position = None);
    }
}
