//! Pseudo-instructions that become other code for each choice of their operands.

use copyproof_mir::{Operand, Shape};

use super::Builder;
use crate::immediate::edgy;

impl Builder<'_> {
    pub(super) fn pseudo(&mut self) {
        if self.dice.chance(25) && self.find(Shape::Q, |_, _| true).is_some() {
            let inputs = [(); 3].map(|()| self.source(Shape::Q, &[]).operand.into());
            let result = self.destination(Shape::Q, &[]);
            return self.produce("BSPv16i8", result, &inputs);
        }
        let (shape, value) =
            (self.dice.pick(&[Shape::W, Shape::X, Shape::X, Shape::X]), self.patterned());
        let value = if shape == Shape::W { i64::from(value as i32) } else { value as i64 };
        let result = self.destination(shape, &[]);
        self.produce(&format!("MOVi{}imm", shape.bits), result, &[Operand::Imm(value)]);
    }

    /// A constant that a few runs of ones and a few 16-bit fields make up.
    fn patterned(&mut self) -> u64 {
        let [first, second] = [(); 2].map(|()| self.repeated_run());
        let half = u64::from(self.dice.word() as u32);
        let mut value = self.dice.pick(&[
            first,
            first,
            first | second,
            first & second,
            first ^ second,
            half << 32 | half,
        ]);
        let field = u64::from(self.dice.word() as u16);
        for _ in 0..self.dice.pick(&[0, 0, 1, 1, 2, 3]) {
            let (place, other) = (16 * self.dice.below(4), u64::from(self.dice.word() as u16));
            value = value & !(0xffff << place)
                | self.dice.pick(&[0, 0xffff, field, field, other]) << place;
        }
        value
    }

    fn repeated_run(&mut self) -> u64 {
        let period = self.dice.pick(&[4, 8, 16, 32, 64, 64, 64]);
        let run = (1u64 << edgy(1, period - 1, &mut self.dice)) - 1;
        let all = (0..64).step_by(period as usize).fold(0, |all: u64, start| all | run << start);
        all.rotate_right(self.dice.below(64) as u32)
    }
}
