//! Tied instructions as two-address lowering leaves them: `t = COPY a; t = op t, b; b = COPY t`.

use copyproof_mir::{Bank, Operand, RegClass, Shape};

use super::Builder;
use super::folds::common;

impl Builder<'_> {
    pub(super) fn lowered_tie(&mut self) {
        match self.shape() {
            shape if shape.bank == Bank::General => self.store_own_address(),
            shape => self.select_in_place(if shape.bits == 128 { Shape::Q } else { Shape::D }),
        }
    }

    /// The data and the base have one value, yet must not share a register.
    fn store_own_address(&mut self) {
        let pointer = self.source(Shape::X, &[]);
        let [data, base] = [(); 2].map(|()| self.copy_of(pointer.operand, common(Shape::X)));
        let name = self.dice.pick(&["STRXpre", "STRXpost"]);
        self.produce(name, base, &[data.operand.into(), base.operand.into(), Operand::Imm(8)]);
        self.emit_copy(pointer, base.operand);
    }

    /// The result replaces an input other than the tied one.
    fn select_in_place(&mut self, shape: Shape) {
        let tied = self.source(shape, &[]);
        let others = [(); 2].map(|()| self.source(shape, &[tied]));
        let result = self.copy_of(tied.operand, RegClass::of(shape));
        let name = format!("{}v{}i8", self.dice.pick(&["BSL", "BIT", "BIF"]), shape.bits / 8);
        let inputs = [result, others[0], others[1]].map(|place| place.operand.into());
        self.produce(&name, result, &inputs);
        if self.dice.chance(30) {
            self.stray();
        }
        let replaced = self.dice.pick(&others);
        self.emit_copy(replaced, result.operand);
    }
}
