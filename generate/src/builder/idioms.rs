//! What instruction selection leaves for a peephole to shorten: wide constants, extensions, and values
//! that move between lanes by way of a general register.
//!
//! Each part of an idiom is drawn by itself, so most are near misses of any one pattern.

use copyproof_mir::{Instruction, Opcode, Operand, RegClass, RegOperand, Shape};

use super::folds::common;
use super::machine::zero;
use super::{Builder, letter};
use crate::catalog::Family;
use crate::immediate::edgy;
use crate::pool::{Storage, part};

impl Builder<'_> {
    pub(super) fn idiom(&mut self) {
        let result = match self.dice.below(8) {
            0..=2 => self.use_wide_constant(),
            3 | 4 => self.extension(),
            5 => self.lane_through_general(),
            6 => self.zeroed_high_half(),
            _ => self.select_of_one_value(),
        };
        let destination = self.destination(result.shape(), &[]);
        self.emit_copy(destination, result.operand);
    }

    /// A value of `shape` from a fresh instruction, from the pool, or from the other bank.
    fn ingredient(&mut self, shape: Shape) -> Storage {
        let class = self.class_for(shape);
        match self.dice.below(6) {
            0 => self.source(shape, &[]),
            1 => {
                let source = self.source(super::copies::other_bank(shape).unwrap_or(shape), &[]);
                self.copy_of(source.operand, class)
            }
            // The low half of a fresh result.
            2 if shape.is_narrow() => {
                let wide = self.temporary(RegClass::of(Shape { bits: 2 * shape.bits, ..shape }));
                self.compute(wide);
                self.view(wide.first(), shape).expect("a low half has a name")
            }
            _ => {
                let value = self.temporary(RegClass::of(shape));
                self.compute(value);
                value
            }
        }
    }

    /// A constant that no one instruction takes, but that two may.
    fn wide_constant(&mut self, shape: Shape) -> Storage {
        let bits = i64::from(shape.bits);
        let mut run = || {
            let (length, lowest) =
                (edgy(1, bits - 1, &mut self.dice), edgy(0, bits - 1, &mut self.dice));
            ((1u64 << length) - 1) << lowest
        };
        let two_runs = (run() ^ run()) as i64;
        let two_fields = edgy(0, 4095, &mut self.dice) << 12 | edgy(0, 4095, &mut self.dice);
        let value =
            self.dice.pick(&[two_runs, two_runs, !two_runs, two_fields, two_fields, -two_fields]);
        let is_widened = shape == Shape::X && self.dice.chance(30);
        let own = if is_widened { Shape::W } else { shape };
        let value = if own == Shape::W { i64::from(value as i32) } else { value };
        let constant = self.temporary(RegClass::of(own));
        self.produce(&format!("MOVi{}imm", own.bits), constant, &[Operand::Imm(value)]);
        if is_widened { self.widened(constant, shape) } else { constant }
    }

    fn widened(&mut self, narrow: Storage, shape: Shape) -> Storage {
        let wide = self.temporary(RegClass::of(shape));
        self.widen(wide, narrow);
        wide
    }

    fn use_wide_constant(&mut self) -> Storage {
        let shape = self.general_shape();
        let (constant, class) = (self.wide_constant(shape), self.class_for(shape));
        let other = match self.dice.chance(self.mix.special) {
            true => zero(shape),
            false => self.ingredient(shape),
        };
        let stem = self.dice.pick(&["ADD", "ADDS", "SUB", "SUBS", "AND", "ANDS", "ORR", "EOR"]);
        let (result, name) = (self.temporary(class), format!("{stem}{}rr", letter(shape)));
        self.produce(&name, result, &[other.operand.into(), constant.operand.into()]);
        if stem.ends_with('S') && self.dice.chance(70) {
            let opcode = Opcode::named(&format!("CSEL{}r", letter(shape)));
            self.machine(opcode, None);
            self.latest(opcode).operands[3] = self.condition();
        } else if self.dice.chance(15) {
            self.machine_step(Family::Conditional);
        }
        result
    }

    /// A word that becomes a double word, and sometimes a word again.
    fn extension(&mut self) -> Storage {
        let word = self.ingredient(Shape::W);
        if self.dice.chance(20) {
            self.stray();
            self.define(word);
        }
        let wide = if self.dice.chance(50) {
            let moved = self.temporary(RegClass::of(Shape::W));
            self.real_move(moved, word);
            self.widened(moved, Shape::X)
        } else {
            let (inserted, result) =
                (self.inserted(word, Shape::X), self.temporary(common(Shape::X)));
            let rotation = self.dice.pick(&[0, 0, 0, 1, 31, 32, 40, 63]);
            let last = self.dice.pick(&[31, 31, 31, 7, 15, 30]);
            let inputs = [inserted.operand.into(), Operand::Imm(rotation), Operand::Imm(last)];
            let name = self.dice.pick(&["SBFMXri", "UBFMXri"]);
            self.produce(name, result, &inputs);
            result
        };
        self.view(wide.first(), Shape::W).filter(|_| self.dice.chance(30)).unwrap_or(wide)
    }

    /// A register of `shape` with `low` in it and nothing above.
    fn inserted(&mut self, low: Storage, shape: Shape) -> Storage {
        let [base, whole] = [(); 2].map(|()| self.temporary(RegClass::of(shape)));
        self.undefine(base);
        let index = part(shape, low.shape(), 0).expect("the low part has a name");
        let operands = [RegOperand::write(whole.operand.reg), base.operand, low.operand];
        let operands = operands.map(Operand::from).into_iter().chain([Operand::SubReg(index)]);
        self.emit(Instruction::new(Opcode::INSERT_SUBREG, operands.collect()));
        // What is made of it reads only the low part.
        self.state.of_mut(whole.first()).bits = Some(shape.bits);
        whole
    }

    fn lane_through_general(&mut self) -> Storage {
        let (from, into) = (self.source(Shape::Q, &[]), self.source(Shape::Q, &[]));
        let element = self.dice.pick(&[8, 16, 32, 64]);
        let is_wide = element == 64 || self.dice.chance(20);
        let (low, general) = if is_wide { (Shape::D, Shape::X) } else { (Shape::S, Shape::W) };
        let from = self.copy_of(from.operand, RegClass::of(Shape::Q));
        let mut value = self.view(from.first(), low).expect("the low part has a name");
        if self.dice.chance(50) {
            value = self.copy_of(value.operand, RegClass::of(low));
        }
        value = self.copy_of(value.operand, RegClass::of(general));
        if is_wide && element < 64 {
            value = self.view(value.first(), Shape::W).expect("the low part has a name");
        }
        let (result, lane) =
            (self.temporary(RegClass::of(Shape::Q)), self.dice.below(128 / element));
        let inputs = [into.operand.into(), Operand::Imm(lane as i64), value.operand.into()];
        self.produce(&format!("INSvi{element}gpr"), result, &inputs);
        result
    }

    /// A D register made into a Q register, whose high half most instructions have zeroed already.
    fn zeroed_high_half(&mut self) -> Storage {
        let low = self.ingredient(Shape::D);
        if self.dice.chance(35) {
            let moved = self.temporary(RegClass::of(Shape::D));
            self.produce("FMOVDr", moved, &[low.operand.into()]);
            return self.widened(moved, Shape::Q);
        }
        let (name, shape) = self.dice.pick(&[("MOVID", Shape::D), ("MOVIv2d_ns", Shape::Q)]);
        let (mut high, bytes) =
            (self.temporary(RegClass::of(shape)), self.dice.pick(&[0, 0, 0, 1]));
        self.produce(name, high, &[Operand::Imm(bytes)]);
        if shape == Shape::Q {
            let low_half = self.view(high.first(), Shape::D).expect("the low part has a name");
            high = self.copy_of(low_half.operand, RegClass::of(Shape::D));
        }
        let [low, high] =
            [low, high].map(|half| Operand::from(self.inserted(half, Shape::Q).operand));
        let result = self.temporary(RegClass::of(Shape::Q));
        self.produce("INSvi64lane", result, &[low, Operand::Imm(1), high, Operand::Imm(0)]);
        result
    }

    fn select_of_one_value(&mut self) -> Storage {
        self.ensure_flags();
        let shape = self.general_shape();
        let (first, result) = (self.source(shape, &[]), self.temporary(RegClass::of(shape)));
        let second = if self.dice.chance(70) { first } else { self.source(shape, &[]) };
        let inputs = [first.operand.into(), second.operand.into(), self.condition()];
        self.produce(&format!("CSEL{}r", letter(shape)), result, &inputs);
        result
    }
}
