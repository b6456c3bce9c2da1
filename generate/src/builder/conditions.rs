//! Compares in a row, between which there is little but arithmetic.

use copyproof_mir::{BlockId, Operand, RegClass};

use super::{Builder, letter};
use crate::catalog::Family;
use crate::immediate::edgy;
use crate::mix::Step;

impl Builder<'_> {
    /// One that could be taken whether or not control gets here.
    pub(super) fn harmless_step(&mut self) -> Step {
        let families = [Family::Integer, Family::Integer, Family::Constant, Family::Vector];
        if self.dice.chance(30) { Step::Copy } else { Step::Machine(self.dice.pick(&families)) }
    }

    /// One that `follows` another compare mostly has that one's register, and a constant close by.
    pub(super) fn compare_again(&mut self, target: BlockId, follows: bool) {
        let earlier = self.compared.filter(|(tested, _)| self.state.is_defined(&tested.lanes));
        // Higher, lower, less and greater each have a form that includes the constant.
        let orderings = [8, 3, 11, 12];
        let (tested, constant) =
            match earlier.filter(|_| self.dice.chance(if follows { 95 } else { 30 })) {
                Some((tested, constant)) => {
                    let turns = self.dice.chance(50);
                    // The two then meet at the constant between theirs.
                    let inwards = if matches!(orderings[self.ordering], 8 | 12) { 2 } else { -2 };
                    self.ordering ^= usize::from(turns);
                    let step = match self.dice.chance(85) {
                        true if turns => inwards,
                        true => self.dice.pick(&[1, -1]),
                        false => self.dice.below(7) as i64 - 3,
                    };
                    (tested, constant + step)
                }
                None => {
                    let (shape, most) = (self.general_shape(), self.dice.pick(&[2, 32, 32, 4095]));
                    self.ordering = self.dice.below(orderings.len());
                    (self.source(shape, &[]), edgy(-most, most, &mut self.dice))
                }
            };
        self.compared = Some((tested, constant));
        let (shape, stem) = (tested.shape(), if constant < 0 { "ADDS" } else { "SUBS" });
        let result = self.temporary(RegClass::of(shape));
        if self.dice.chance(7) {
            let inputs = [tested.operand.into(), self.source(shape, &[]).operand.into()];
            self.produce(&format!("{stem}{}rr", letter(shape)), result, &inputs);
        } else {
            let shift = if self.dice.chance(8) { 12 } else { 0 };
            let inputs = [
                tested.operand.into(),
                Operand::Imm(constant.abs().min(4095)),
                Operand::Imm(shift),
            ];
            self.produce(&format!("{stem}{}ri", letter(shape)), result, &inputs);
        }
        if self.dice.chance(8) {
            self.machine_step(Family::Conditional);
            self.ensure_flags();
        }
        let ordering = self.dice.chance(95).then(|| Operand::Imm(orderings[self.ordering]));
        let condition = ordering.unwrap_or_else(|| self.condition());
        let mut arms = [target, self.block + 1].map(Operand::Block);
        arms.rotate_left(self.dice.chance(85).into());
        let [taken, other] = arms;
        self.emit_named("Bcc", [condition, taken]);
        self.emit_named("B", [other]);
    }
}
