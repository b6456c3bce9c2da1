//! Tests of a fresh result, which a peephole would like to fold into the instruction that made it.
//!
//! Each is a producer, a few copies and a consumer, all drawn independently.

use copyproof_mir::{BlockId, Instruction, InstructionFlags, Opcode, Operand, RegClass, Shape};

use super::machine::zero;
use super::{Builder, letter};
use crate::catalog::{self, Family};
use crate::immediate::{bitmask, edgy};
use crate::pool::Storage;

impl Builder<'_> {
    pub(super) fn test_and_select(&mut self) {
        let tested = self.tested_value();
        // A later block may be the one to test it.
        if self.dice.chance(15) {
            let destination = self.destination(tested.shape(), &[]);
            return self.emit_copy(destination, tested.operand);
        }
        self.compare(tested);
        for _ in 0..self.dice.pick(&[1, 1, 1, 2]) {
            if self.dice.chance(12) {
                self.machine_step(Family::Conditional);
                continue;
            }
            let stem = self.dice.pick(&["CSEL", "CSINC", "CSINV", "CSNEG"]);
            let opcode = Opcode::named(&format!("{stem}{}r", letter(self.general_shape())));
            self.machine(opcode, None);
            let condition = self.condition();
            self.latest(opcode).operands[3] = condition;
        }
    }

    /// The instruction with `opcode` that was just made. Copies of its result may follow it.
    pub(super) fn latest(&mut self, opcode: Opcode) -> &mut Instruction {
        let instructions = &mut self.function.blocks[self.block].instructions;
        instructions.iter_mut().rfind(|made| made.opcode == opcode).expect("it was just made")
    }

    pub(super) fn test_and_branch(&mut self, target: BlockId) {
        let tested = self.tested_value();
        if self.dice.chance(45) {
            self.compare(tested);
            self.branch_on_flags(target);
        } else {
            let bit = self.dice.chance(35).then(|| self.bit_of(tested.shape()));
            self.branch_on(tested, bit, target);
        }
    }

    pub(super) fn bit_of(&mut self, shape: Shape) -> i64 {
        if self.dice.chance(30) { 0 } else { edgy(0, i64::from(shape.bits) - 1, &mut self.dice) }
    }

    fn tested_value(&mut self) -> Storage {
        let shape = self.general_shape();
        if self.dice.chance(12) {
            return self.loose_source(shape, &[], self.mix.undefined);
        }
        let class = if self.dice.chance(25) { RegClass::of(shape) } else { common(shape) };
        let mut value = self.temporary(class);
        self.produce_testable(value);
        let mut is_zeroed = true;
        for _ in 0..self.dice.pick(&[0, 0, 0, 1, 1, 2]) {
            let other = if value.shape() == Shape::X { Shape::W } else { Shape::X };
            let shape = if self.dice.chance(50) { other } else { value.shape() };
            match self.view(value.first(), shape) {
                Some(part) if part.operand.sub.is_some() && self.dice.chance(60) => {
                    (value, is_zeroed) = (part, false);
                }
                Some(source) => {
                    is_zeroed &= source.operand.sub.is_none();
                    value = self.temporary(common(shape));
                    self.emit_copy(value, source.operand);
                }
                None if is_zeroed => {
                    let narrow = std::mem::replace(&mut value, self.temporary(common(shape)));
                    self.widen(value, narrow);
                }
                None => {}
            }
        }
        if self.dice.chance(25) {
            self.stray();
        } else if self.dice.chance(12) {
            self.machine_step(Family::Conditional);
        }
        // Other readers of the value forbid some folds, and must survive the rest.
        if self.dice.chance(30) {
            let destination = self.destination(value.shape(), &[]);
            self.emit_copy(destination, value.operand);
        }
        value
    }

    fn produce_testable(&mut self, result: Storage) {
        let (shape, r) = (result.shape(), letter(result.shape()));
        match self.dice.below(4) {
            0 => {
                let source = self.source(shape, &[]);
                let bits = i64::from(shape.bits);
                let ones = self.dice.pick(&[1, 1, 1, 1, 1, 1, 1, 2]);
                let mask = bitmask(shape.bits, ones, edgy(0, bits - 1, &mut self.dice));
                self.produce(
                    &format!("AND{r}ri"),
                    result,
                    &[source.operand.into(), Operand::Imm(mask)],
                );
            }
            1 => {
                self.ensure_flags();
                let none = Operand::from(zero(shape).operand);
                let mut inputs = [none.clone(), none, self.condition()];
                // Near misses of a plain CSET show a pattern that matches too much.
                let mut stem = "CSINC";
                match self.dice.below(16) {
                    0 => stem = self.dice.pick(&["CSEL", "CSINV", "CSNEG"]),
                    1 => inputs[self.dice.below(2)] = self.source(shape, &[]).operand.into(),
                    2 => inputs[2] = Operand::Imm(self.dice.below(16) as i64),
                    _ => {}
                }
                self.produce(&format!("{stem}{r}r"), result, &inputs);
            }
            _ => {
                let opcode = catalog::opcode(Family::Testable, shape, self.config, &mut self.dice);
                self.machine(opcode, Some(result));
                self.promise_no_overflow(opcode);
            }
        }
    }

    /// Sometimes flags the addition or subtraction just made. Inputs that overflow it test nothing.
    fn promise_no_overflow(&mut self, opcode: Opcode) {
        let name = &opcode.facts().name;
        if (name.starts_with("ADD") || name.starts_with("SUB")) && self.dice.chance(20) {
            let flag =
                if self.dice.chance(20) { InstructionFlags::NUW } else { InstructionFlags::NSW };
            self.latest(opcode).flags.set(flag);
        }
    }

    /// Sets the flags from `tested` and, as a rule, zero.
    fn compare(&mut self, tested: Storage) {
        let shape = tested.shape();
        let discards = self.dice.chance(20);
        let result = if discards { zero(shape) } else { self.temporary(RegClass::of(shape)) };
        let (r, value) = (letter(shape), Operand::from(tested.operand));
        if self.dice.chance(12) {
            let rotation = self.bit_of(shape);
            let mask = Operand::Imm(bitmask(shape.bits, 1, rotation));
            return self.produce(&format!("ANDS{r}ri"), result, &[value, mask]);
        }
        if self.dice.chance(8) {
            let other = if self.dice.chance(50) { zero(shape) } else { tested };
            let name = format!("{}{r}rr", self.dice.pick(&["SUBS", "ADDS", "ANDS"]));
            return self.produce(&name, result, &[value, other.operand.into()]);
        }
        let stem = self.dice.pick(&["SUBS", "SUBS", "SUBS", "ADDS"]);
        let (constant, shift) =
            self.dice.pick(&[(0, 0), (0, 0), (0, 0), (0, 0), (1, 0), (1, 0), (0, 12), (1, 12)]);
        let inputs = [value, Operand::Imm(constant), Operand::Imm(shift)];
        self.produce(&format!("{stem}{r}ri"), result, &inputs);
    }
}

/// The general registers of `shape` that suit every operand.
pub(super) fn common(shape: Shape) -> RegClass {
    let both = RegClass::of(shape).intersection(RegClass::with_stack_pointer(shape));
    both.expect("most registers are neither the zero register nor the stack pointer")
}
