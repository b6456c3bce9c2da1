//! Copies of every kind.

use copyproof_mir::{Bank, Instruction, Operand, PhysReg, Shape, Unit, UnitSet};

use super::machine::zero;
use super::{Builder, letter};
use crate::pool::Storage;

impl Builder<'_> {
    pub(super) fn fresh_copy(&mut self) {
        let lately = self.dice.chance(self.mix.locality).then(|| self.lately_written()).flatten();
        let mut shape = self.available_shape();
        if let Some(place) = lately.filter(|place| self.mix.shapes.contains(&place.shape())) {
            shape = place.shape();
        }
        let source = self.copy_source(shape, &[], self.mix.undefined);
        let crosses = self.dice.chance(self.mix.cross_bank);
        let shape = other_bank(shape).filter(|_| crosses).unwrap_or(shape);
        let mut destination = self.destination(shape, &[]);
        // An identity copy is worth a test, but not as many as a small pool would give it.
        if destination.lanes == source.lanes && self.dice.chance(85) {
            let other = self.find(shape, |_, place| place.lanes != source.lanes);
            destination = other.unwrap_or(destination);
        }
        self.copy(destination, source);
        if self.dice.chance(self.mix.last_use) {
            self.retire(source, destination);
        }
    }

    /// Makes the copy from `source` to `heir` the last reader of `source`, unless it is a part.
    pub(super) fn retire(&mut self, source: Storage, heir: Storage) {
        if source.operand.virt().is_some() && source.operand.sub.is_none() && !source.touches(&heir)
        {
            self.abandon(source);
        }
        let left = source.operand.units() - heir.operand.units();
        left.iter().for_each(|unit| self.state.forget(unit.into()));
    }

    pub(super) fn echo_copy(&mut self) {
        let age = self.dice.pick(&[0, 0, 0, 1, 1, 2, 3, 5]);
        let Some(&(mut to, mut from)) = self.copied.iter().rev().nth(age) else {
            return self.fresh_copy();
        };
        if self.dice.chance(50) {
            (to, from) = (from, to);
        }
        if self.dice.chance(45) {
            let shape = self.shape();
            let mut member = || self.dice.below(to.shape().count.into());
            let (to_member, other_member) = (member(), member());
            // Mostly the same member of both, which makes the copy redundant.
            let from_member = if self.dice.chance(80) { to_member } else { other_member };
            let views = self
                .view(to.lanes.cells()[to_member], shape)
                .zip(self.view(from.lanes.cells()[from_member], shape));
            (to, from) = views.unwrap_or((to, from));
        }
        from.operand.undef = self.dice.chance(self.mix.undefined);
        let tolerant =
            self.mix.undefined + self.mix.gaps > 0 && self.state.is_readable(&from.lanes);
        if from.operand.undef || tolerant || self.state.is_defined(&from.lanes) {
            self.copy(to, from);
        } else {
            self.fresh_copy();
        }
    }

    pub(super) fn reserved_copy(&mut self) {
        let (unit, shape) = (self.reserved_unit(), self.general_shape());
        if unit.bank() != Bank::General {
            return self.fresh_copy();
        }
        let shape = if unit == Unit::SP { Shape::X } else { shape };
        let reserved = Storage::physical(PhysReg::new(shape, unit.number()));
        let writes = match unit {
            Unit::ZERO => 0,
            Unit::SP | Unit::FP if !self.mix.moves_frame => 0,
            Unit::SP => 15,
            _ => 50,
        };
        if self.dice.chance(writes) {
            // Reserved registers are observed whole.
            let source = self.source(Shape::X, &[]);
            return self.emit_copy(Storage::physical(unit.whole()), source.operand);
        }
        // No instruction moves the stack pointer to the other bank.
        let crosses = unit != Unit::SP && self.dice.chance(self.mix.cross_bank);
        let destination =
            self.destination(other_bank(shape).filter(|_| crosses).unwrap_or(shape), &[]);
        let source = if self.state.is_defined(&reserved.lanes) { reserved } else { zero(shape) };
        self.emit_copy(destination, source.operand);
    }

    /// A reserved register that is no loop's counter.
    pub(super) fn reserved_unit(&mut self) -> Unit {
        let fuel = self.fuel.iter().fold(UnitSet::EMPTY, |all, fuel| all | fuel.operand.units());
        let units: Vec<Unit> = (self.reserved - fuel).iter().collect();
        self.dice.pick(&units)
    }

    /// Moves a value within the pool, by a COPY or by a real instruction.
    pub(super) fn copy(&mut self, to: Storage, from: Storage) {
        // Few variables make many copies of one to itself, and those teach little.
        if to.lanes == from.lanes && self.config.has_virtuals() && self.dice.chance(70) {
            return;
        }
        let is_pooled =
            |place: Storage| self.pool.cells(place.shape().bank).contains(&place.first());
        if !self.config.has_virtuals() || is_pooled(to) && is_pooled(from) {
            self.copied.push((to, from));
        }
        if !(self.dice.chance(self.mix.real_moves) && self.real_move(to, from)) {
            let mut copy = Instruction::copy(self.def(to), from.operand);
            self.add_super_registers(&mut copy);
            self.emit(copy);
        }
    }

    /// Emits the instruction that such a copy becomes, and says whether there is one.
    pub(super) fn real_move(&mut self, to: Storage, from: Storage) -> bool {
        let (shape, source) = (to.shape(), Operand::from(from.operand));
        let (name, inputs) = match (shape, from.shape()) {
            (Shape::W, Shape::W) | (Shape::X, Shape::X) if self.dice.chance(15) => {
                (format!("ORR{}rr", letter(shape)), vec![zero(shape).operand.into(), source])
            }
            (Shape::W, Shape::W) | (Shape::X, Shape::X) => {
                let inputs = vec![zero(shape).operand.into(), source, Operand::Imm(0)];
                (format!("ORR{}rs", letter(shape)), inputs)
            }
            (Shape::D, Shape::D) if self.dice.chance(30) => {
                ("ORRv8i8".into(), vec![source.clone(), source])
            }
            (Shape::Z, _) => ("ORR_ZZZ".into(), vec![source.clone(), source]),
            (Shape::Q, _) => ("ORRv16i8".into(), vec![source.clone(), source]),
            (Shape::S, Shape::S) | (Shape::D, Shape::D) => {
                (format!("FMOV{}r", letter(shape)), vec![source])
            }
            (_, other) if other.bank != shape.bank => {
                (format!("FMOV{}{}r", letter(other), letter(shape)), vec![source])
            }
            _ => return false,
        };
        self.produce(&name, to, &inputs);
        true
    }
}

/// The shape of the same size in the other bank.
pub(super) fn other_bank(shape: Shape) -> Option<Shape> {
    let pairs = [(Shape::W, Shape::S), (Shape::X, Shape::D)];
    let mut both_ways = pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    both_ways.find(|(from, _)| *from == shape).map(|(_, to)| to)
}
