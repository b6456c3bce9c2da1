//! Blocks that end as another does, or start as another does, so that a pass may merge those parts.

use std::ops::Range;

use copyproof_mir::{BlockId, Instruction, Operation, PhysReg, RegOperand};

use super::Builder;
use crate::plan::{Exit, PlannedBlock};
use crate::pool::Storage;

impl Builder<'_> {
    /// Starts the block as the other arm of a branch to it does. `bodies` are the steps of each block so far.
    pub(super) fn share_head(&mut self, blocks: &[PlannedBlock], bodies: &[Range<usize>]) {
        let Some(from) = blocks.iter().position(|own| own.exit == Exit::Branch(self.block)) else {
            return;
        };
        if let Some(body) = bodies.get(from + 1) {
            let code = &self.function.blocks[BlockId::new(from + 1)].instructions[body.clone()];
            let count = self.dice.between(1, 3).into();
            self.say_again(
                code.iter().take_while(|own| self.is_plain(own)).take(count).cloned().collect(),
            );
        }
    }

    /// Ends the block as an earlier one does that leads to the same place.
    pub(super) fn share_tail(&mut self, blocks: &[PlannedBlock], bodies: &[Range<usize>]) {
        let goal = |id: BlockId| blocks[id.index()].exit.targets(id).next();
        let Some(other) =
            (0..bodies.len()).map(BlockId::new).rfind(|own| goal(*own) == goal(self.block))
        else {
            return;
        };
        let code = &self.function.blocks[other].instructions[bodies[other.index()].clone()];
        let count = self.dice.between(1, 6).into();
        let mut tail: Vec<_> =
            code.iter().rev().take_while(|own| self.is_plain(own)).take(count).cloned().collect();
        tail.reverse();
        self.say_again(tail);
    }

    /// Whether it computes or accesses something, with no registers but the pool's.
    fn is_plain(&self, instruction: &Instruction) -> bool {
        let is_ours = |own: &RegOperand| {
            let lanes = self.function.lanes(own);
            own.phys().is_some_and(|reg| {
                reg.is_zero() || reg == PhysReg::NZCV || reg == PhysReg::SP && !own.is_def
            }) || lanes.cells().iter().all(|cell| self.pool.cells(lanes.shape.bank).contains(cell))
        };
        use Operation::{Copy, Integer, Memory, Vector};
        matches!(instruction.operation(), Copy | Integer(_) | Memory(_) | Vector(_))
            && instruction.operands.iter().all(|own| !own.is_stack_object())
            && instruction.regs().all(|own| own.sub.is_none() && is_ours(own))
    }

    /// What was `undef` there may have a value here, and the other way round.
    fn say_again(&mut self, code: Vec<Instruction>) {
        for mut instruction in code {
            let may_lack = !matches!(instruction.operation(), Operation::Memory(_))
                && instruction.ties().next().is_none();
            for read in instruction.regs_mut().filter(|own| !own.is_def) {
                let place = Storage::of(&self.function, RegOperand::read(read.reg));
                if self.state.is_defined(&place.lanes) {
                    read.undef &= self.dice.chance(50);
                } else if read.phys() == Some(PhysReg::NZCV) {
                    self.ensure_flags();
                } else if may_lack && !read.implicit && self.dice.chance(self.mix.undefined * 2) {
                    read.undef = true;
                } else if read.implicit {
                    return;
                } else if !read.undef {
                    self.define(place);
                }
            }
            if self.dice.chance(10) {
                instruction.trailer = None;
                self.add_memory_operand(&mut instruction);
            }
            self.emit(instruction);
        }
    }
}
