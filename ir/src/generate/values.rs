//! Chooses types and operands.

use rand::Rng;

use super::Builder;
use crate::instruction::{Cast, Op, Operand, Value};
use crate::types::{Type, mask};

impl Builder<'_> {
    pub(super) fn integer_type(&mut self) -> Type {
        Type::Int(self.pick(self.mix.widths))
    }

    /// Mostly the other view of a general register.
    pub(super) fn other_integer_type(&mut self, ty: &Type) -> Type {
        match self.integer_type() {
            own if own != *ty => own,
            _ => Type::Int(if ty.bits() == 32 { 64 } else { 32 }),
        }
    }

    /// One of the mix's vectors, with integer lanes.
    pub(super) fn vector_type(&mut self) -> Type {
        match self.pick(&self.mix.vectors.clone()) {
            Type::Vector(count, lane) => Type::Int(lane.bits()).times(count),
            scalar => Type::Int(scalar.bits()).times(128 / scalar.bits() as usize),
        }
    }

    pub(super) fn some_type(&mut self) -> Type {
        let percent = if self.mix.has_vectors() { 50 } else { 8 };
        if self.chance(percent) {
            self.pick(&self.mix.vectors.clone())
        } else {
            self.integer_type()
        }
    }

    /// The attribute of a parameter or a result that says who extends it.
    pub(super) fn extension_of(&mut self, ty: &Type) -> &'static str {
        if matches!(ty, Type::Int(1 | 8 | 16)) {
            self.pick(&["", "zeroext", "signext"])
        } else {
            ""
        }
    }

    /// Makes `value` available to later steps. If none reads it, it is observed.
    pub(super) fn keep(&mut self, value: Operand) {
        self.values.push(value);
    }

    /// A number on the edge of what some instruction can encode.
    pub(super) fn number(&mut self, bits: u32) -> i128 {
        let bit = 1i128 << self.below(bits as usize);
        let small = self.pick(&[1, 1, 2, 3, 255, 4095]);
        match self.below(16) {
            0..=2 => 0,
            3 => 1,
            4 => -1,
            5 | 6 => bit,
            7 => bit.wrapping_sub(1),
            8 => !bit,
            9 => small,
            10 => small << 12,
            11 => -small << self.pick(&[0, 12]),
            12 => 1 << (bits - 1),
            // Two instructions make one of these, or stand in for it.
            13 => self.dice.random_range(0..1 << 24),
            14 => bit | 1 << self.below(bits as usize),
            _ => self.dice.random::<i128>() >> self.pick(&[0, 64, 96, 120]),
        }
    }

    pub(super) fn constant(&mut self, ty: &Type) -> Operand {
        let bits = ty.scalar().bits();
        match ty.count() {
            Some(count) if self.chance(30) => {
                let lanes = (0..count).map(|_| Value::Bits(self.number(bits) as u128 & mask(bits)));
                Operand { ty: ty.clone(), value: Value::Members(lanes.collect()) }
            }
            _ => Operand::number(ty, self.number(bits)),
        }
    }

    /// A value that `suits`, more often one of the latest.
    pub(super) fn earlier(&mut self, suits: impl Fn(&Type) -> bool) -> Option<Operand> {
        let all: Vec<_> = self.values.iter().filter(|own| suits(&own.ty)).cloned().collect();
        let age = match self.chance(self.mix.locality) {
            true => self.pick(&[0, 0, 0, 1, 1, 2]),
            false => self.below(all.len().max(1)),
        };
        all.iter().rev().nth(age).or(all.first()).cloned()
    }

    /// A `ty` that is no constant, as it is.
    pub(super) fn variable(&mut self, ty: &Type) -> Operand {
        let is_strict = self.chance(75);
        let found =
            self.earlier(|own| own == ty).filter(|_| is_strict).or_else(|| self.earlier(|_| true));
        match found {
            Some(value) => self.converted(&value, ty),
            None => self.loaded(ty),
        }
    }

    /// A variable or a constant, as it is.
    pub(super) fn plain(&mut self, ty: &Type) -> Operand {
        if self.chance(self.mix.constants) { self.constant(ty) } else { self.variable(ty) }
    }

    /// Any `ty`. To hide it may take new blocks.
    pub(super) fn operand(&mut self, ty: &Type) -> Operand {
        let value = self.plain(ty);
        self.perhaps_hidden(value)
    }

    /// A `ty` that is made of the bits of `value`.
    pub(super) fn converted(&mut self, value: &Operand, ty: &Type) -> Operand {
        let extension = self.pick(&[Cast::Zext, Cast::Sext]);
        match (&value.ty, ty) {
            (from, to) if from.bits() == to.bits() => self.out.cast(Cast::Bitcast, value, ty),
            (Type::Int(_), Type::Int(_)) => self.out.resize(value, ty, extension),
            (Type::Vector(count, _), _) => {
                let index = self.below(*count);
                let lane = self.out.member(value, index);
                self.converted(&lane, ty)
            }
            (_, Type::Vector(count, lane)) => {
                let lane = self.converted(value, lane);
                if self.chance(50) {
                    let index = self.below(*count);
                    return self.out.with_member(&Operand::zero(ty), index, &lane);
                }
                let first = self.out.with_member(&Operand::poison(ty), 0, &lane);
                self.shuffle([&first, &Operand::poison(ty)], &vec![Some(0); *count])
            }
            _ => {
                let bits = self.out.cast(Cast::Bitcast, value, &Type::Int(value.ty.bits()));
                let resized = self.out.resize(&bits, &Type::Int(ty.bits()), extension);
                self.out.cast(Cast::Bitcast, &resized, ty)
            }
        }
    }

    pub(super) fn freeze(&mut self, value: &Operand) -> Operand {
        self.out.emit(Op::Freeze, &value.ty, &[value])
    }
}
