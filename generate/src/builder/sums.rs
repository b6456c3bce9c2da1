//! Chains of sums, products and logic, each link of which is read only by the next.

use copyproof_mir::{Bank, InstructionFlags, Opcode, Operand, RegClass, Shape};

use super::folds::common;
use super::machine::zero;
use super::{Builder, letter};
use crate::immediate::edgy;
use crate::pool::Storage;

impl Builder<'_> {
    pub(super) fn chain_of_sums(&mut self) {
        let shape = match self.plain_shape() {
            own if own.bank == Bank::General || own == Shape::D => own,
            _ => Shape::Q,
        };
        let (mut value, mut stem) = (self.source(shape, &[]), "MUL");
        let element = self.dice.pick(&[8, 16, 32]);
        for link in 0..self.dice.between(2, 5) {
            if self.dice.chance(if link == 0 || stem != "MUL" { 45 } else { 90 }) {
                stem = self.dice.pick(&["ADD", "ADD", "SUB", "SUB", "MUL", "AND", "ORR", "EOR"]);
            }
            let mut inputs = [value, self.source(shape, &[])];
            inputs.rotate_left(self.dice.below(2));
            value = match shape.bank {
                Bank::General => self.general_link(stem, inputs),
                _ => self.vector_link(stem, inputs, element),
            };
            if self.dice.chance(8) {
                self.consume(value);
            }
        }
        let destination = self.destination(shape, &[]);
        self.emit_copy(destination, value.operand);
    }

    fn general_link(&mut self, stem: &str, [first, second]: [Storage; 2]) -> Storage {
        let (shape, is_sum) = (first.shape(), matches!(stem, "ADD" | "SUB"));
        let (result, r) = (self.temporary(common(shape)), letter(shape));
        let sets = if is_sum && self.dice.chance(25) { "S" } else { "" };
        let mut inputs: Vec<Operand> = vec![first.operand.into(), second.operand.into()];
        let name = if stem == "MUL" {
            inputs.push(zero(shape).operand.into());
            format!("MADD{r}rrr")
        } else if is_sum && self.dice.chance(25) {
            inputs[1] = Operand::Imm(edgy(0, 4095, &mut self.dice));
            inputs.push(Operand::Imm(self.dice.pick(&[0, 0, 12])));
            format!("{stem}{sets}{r}ri")
        } else {
            format!("{stem}{sets}{r}rr")
        };
        self.produce(&name, result, &inputs);
        let promises = is_sum && self.dice.chance(15);
        let flag = self.dice.pick(&[InstructionFlags::NSW, InstructionFlags::NUW]);
        if promises {
            self.latest(Opcode::named(&name)).flags.set(flag);
        }
        result
    }

    fn vector_link(&mut self, stem: &str, inputs: [Storage; 2], element: u8) -> Storage {
        let shape = inputs[0].shape();
        let element = if matches!(stem, "ADD" | "SUB" | "MUL") { element } else { 8 };
        let result = self.temporary(RegClass::of(shape));
        let name = format!("{stem}v{}i{element}", shape.bits / element);
        self.produce(&name, result, &inputs.map(|own| own.operand.into()));
        result
    }
}
