//! Branches that show a register to hold a constant, and that constant again on the far side.

use copyproof_mir::{BlockId, Operand, PhysReg, Shape};

use super::machine::zero;
use super::{Builder, letter};
use crate::catalog::{self, Family};
use crate::immediate::edgy;
use crate::pool::Storage;

impl Builder<'_> {
    pub(super) fn compare_and_branch(&mut self, target: BlockId) {
        let shape = self.general_shape();
        let mut tested = self.source(shape, &[]);
        let early_copy = self.dice.chance(25).then(|| self.copy_of_tested(tested));
        let constant = match self.dice.below(5) {
            0 | 1 => None,
            2 | 3 => Some(self.compare_with_constant(tested)),
            _ => {
                let opcode = catalog::opcode(Family::Testable, shape, self.config, &mut self.dice);
                tested = self.destination(shape, &[]);
                self.machine(opcode, Some(tested));
                opcode.facts().sets_flags().then_some(0)
            }
        };
        if self.dice.chance(25) {
            self.stray();
        }
        self.define(tested);
        let late_copy = self.dice.chance(15).then(|| self.copy_of_tested(tested));
        self.compared = Some((late_copy.or(early_copy).unwrap_or(tested), constant.unwrap_or(0)));
        // The target may have other predecessors, so the fact is most often of use in the next block.
        let leaves_if_unequal = self.dice.chance(80);
        if constant.is_some() && self.state.is_defined(&PhysReg::NZCV.lanes()) {
            let is_equality = self.dice.chance(85);
            let condition =
                if is_equality { Operand::Imm(leaves_if_unequal.into()) } else { self.condition() };
            self.emit_named("Bcc", [condition, Operand::Block(target)]);
        } else {
            self.branch_on_zero(tested, None, !leaves_if_unequal, target);
        }
    }

    /// A copy of all of `tested`, or of its low half.
    fn copy_of_tested(&mut self, tested: Storage) -> Storage {
        let low = self.view(tested.first(), Shape::W).filter(|_| self.dice.chance(25));
        let source = low.unwrap_or(tested);
        let copy = self.destination(source.shape(), &[tested]);
        self.copy(copy, source);
        copy
    }

    /// Returns the value of `tested` for which the flags say "equal".
    fn compare_with_constant(&mut self, tested: Storage) -> i64 {
        let (shape, subtracts) = (tested.shape(), self.dice.chance(65));
        let (constant, shift) = (edgy(0, 4095, &mut self.dice), self.dice.pick(&[0, 0, 0, 12]));
        let result = if self.dice.chance(70) { zero(shape) } else { self.destination(shape, &[]) };
        let name = format!("{}{}ri", if subtracts { "SUBS" } else { "ADDS" }, letter(shape));
        self.produce(
            &name,
            result,
            &[tested.operand.into(), Operand::Imm(constant), Operand::Imm(shift)],
        );
        (if subtracts { constant } else { -constant }) << shift
    }

    /// Both arms get it, although it is redundant on at most one.
    pub(super) fn restate_after_branch(&mut self) {
        if self.dice.chance(20) {
            self.stray();
        }
        if self.dice.chance(95) {
            self.restate();
        }
    }

    /// Writes the constant of the latest compare to its register, through either view of that.
    pub(super) fn restate(&mut self) {
        let Some((tested, constant)) = self.compared else {
            return self.machine_step(Family::Constant);
        };
        let shape = if self.dice.chance(65) { tested.shape() } else { self.general_shape() };
        let place = self.view(tested.first(), shape).unwrap_or(tested);
        let constant = match (self.dice.below(10), place.shape()) {
            (0, _) => constant + 1,
            (1, Shape::X) => i64::from(constant as u32),
            _ => constant,
        };
        if constant == 0 && self.dice.chance(65) {
            self.copy(place, zero(place.shape()));
        } else {
            self.produce(
                &format!("MOVi{}imm", place.shape().bits),
                place,
                &[Operand::Imm(constant)],
            );
        }
    }
}
