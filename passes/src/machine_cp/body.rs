//! A block's instructions while they are being edited.

use std::ops::Range;

use copyproof_mir::{Instruction, PhysReg, RegOperand};

use super::liveness::Boundary;

/// The instructions of one block, each at its original index.
///
/// Erased instructions leave gaps, so erasing is cheap and indices stay valid. Debug instructions
/// are gaps from the start, so they can't influence the code.
pub(super) struct Body {
    slots: Vec<Option<Instruction>>,
    edited: bool,
    pub(super) boundary: Boundary,
}

/// A register to put in an operand, and whether later passes may rename it there.
#[derive(Clone, Copy)]
pub(super) struct Name {
    pub(super) reg: PhysReg,
    pub(super) renamable: bool,
}

impl Body {
    pub(super) fn new(instructions: &[Instruction], boundary: Boundary) -> Self {
        let slots = instructions.iter().map(|i| (!i.is_debug()).then(|| i.clone())).collect();
        Self { slots, edited: false, boundary }
    }

    /// Every index, gaps included.
    pub(super) fn indices(&self) -> Range<usize> {
        0..self.slots.len()
    }

    pub(super) fn get(&self, at: usize) -> Option<&Instruction> {
        self.slots[at].as_ref()
    }

    pub(super) fn is_edited(&self) -> bool {
        self.edited
    }

    pub(super) fn erase(&mut self, at: usize) {
        self.edited = true;
        self.slots[at] = None;
    }

    pub(super) fn operand_mut(&mut self, at: usize, operand: usize) -> &mut RegOperand {
        self.edited = true;
        self.slots[at].as_mut().expect("gaps are never edited").reg_mut(operand)
    }

    pub(super) fn rename(&mut self, at: usize, operand: usize, name: Name) {
        let operand = self.operand_mut(at, operand);
        operand.reg = name.reg.into();
        operand.renamable = name.renamable;
        operand.ends_value = false;
    }

    /// Replaces `instructions`, which this body was made from, but keeps their debug instructions.
    pub(super) fn write_back(self, instructions: &mut Vec<Instruction>) {
        let pairs = std::mem::take(instructions).into_iter().zip(self.slots);
        instructions.extend(pairs.filter_map(|(old, new)| old.is_debug().then_some(old).or(new)));
    }
}

impl std::ops::Index<usize> for Body {
    type Output = Instruction;
    fn index(&self, at: usize) -> &Instruction {
        self.get(at).expect("the caller has skipped the gaps")
    }
}
