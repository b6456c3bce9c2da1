//! Virtual registers that are put together, taken apart and rearranged member by member.

use copyproof_mir::{Bank, Instruction, Opcode, Operand, RegClass, RegOperand, Shape};

use super::Builder;
use crate::catalog::{self, Family};
use crate::pool::{Storage, part};

impl Builder<'_> {
    /// Starts a variable afresh from its parts, in any order. Some may stay undefined.
    pub(super) fn assemble(&mut self) {
        let whole = self.composite();
        let mut parts: Vec<Storage> = self.members(whole).collect();
        if parts.len() == 1 {
            let halves =
                Shape { bits: (whole.shape().bits / 2).next_power_of_two(), ..whole.shape() };
            parts = self.view(whole.first(), halves).into_iter().collect();
        }
        self.shuffle(&mut parts);
        // As when a vector is put into a tuple, only for an instruction that needs one.
        let is_sparse = self.wants_gap() && self.dice.chance(40);
        parts.truncate(if is_sparse { 1 } else { parts.len() });
        // Sources come first, so that the copies stand together as a REG_SEQUENCE leaves them.
        let mut sources = Vec::new();
        for part in &parts {
            let copied = self.dice.chance(if is_sparse { 30 } else { 70 });
            sources
                .push(copied.then(|| self.copy_source(part.shape(), &[whole], self.mix.undefined)));
        }
        self.abandon(whole);
        for (part, source) in parts.into_iter().zip(sources) {
            match source {
                Some(source) => self.copy(part, source),
                None if !is_sparse && self.wants_gap() => self.undefine(part),
                None if !self.dice.chance(self.mix.undefined * 3) => self.compute(part),
                None if self.dice.chance(50) => self.undefine(part),
                None => {}
            }
        }
    }

    /// Fills some members of one tuple from other members of a second, often its own copy.
    pub(super) fn permute(&mut self) {
        let target = self.composite();
        let origin = self.copy_source(target.shape(), &[target], self.mix.undefined * 3);
        if self.dice.chance(70) {
            self.copy(target, origin);
        }
        let mut from: Vec<Storage> = self.members(origin).collect();
        self.shuffle(&mut from);
        let to: Vec<Storage> = self.members(target).collect();
        for (to, mut from) in to.into_iter().zip(from) {
            from.operand.undef = origin.operand.undef;
            if self.dice.chance(75) {
                self.copy(to, from);
            }
        }
    }

    /// Uses one member of a tuple and gives it a new value, so that the members' lives drift apart.
    pub(super) fn refill(&mut self) {
        let whole = self.composite();
        let members: Vec<Storage> = self.members(whole).collect();
        for _ in 0..self.dice.between(1, 3) {
            let member = self.dice.pick(&members);
            if self.state.is_defined(&member.lanes) && self.dice.chance(80) {
                self.consume(member);
            }
            self.compute(member);
        }
    }

    /// Passes a variable through copies and back to itself. Its PHIs then have nothing to choose.
    pub(super) fn idle(&mut self) {
        let reg = self.dice.pick(&self.pool.variables);
        let variable = Storage::of(&self.function, RegOperand::read(reg));
        if !self.state.is_readable(&variable.lanes) {
            return self.define(variable);
        }
        let class = self.class_for(variable.shape());
        let source =
            if self.dice.chance(30) { self.copy_of(variable.operand, class) } else { variable };
        self.emit_copy(variable, source.operand);
    }

    /// Rotates two or three values through a temporary. In a loop, their PHIs form a cycle.
    pub(super) fn rotate(&mut self) {
        let reg = self.dice.pick(&self.pool.variables);
        let (whole, any) = (self.function.shape(&RegOperand::read(reg)), self.available_shape());
        let (shape, parts_too) = if self.dice.chance(70) { (whole, false) } else { (any, true) };
        let mut places = Vec::new();
        for _ in 0..self.dice.pick(&[2, 2, 3]) {
            let other = |this: &Self, place: &Storage| {
                let overlaps = |earlier: &Storage| earlier.lanes.overlaps(&place.lanes);
                (parts_too || place.operand.sub.is_none())
                    && this.state.is_defined(&place.lanes)
                    && !places.iter().any(overlaps)
            };
            places.extend(self.find(shape, other));
        }
        let [first, .., last] = places[..] else { return self.fresh_copy() };
        let variable = first.operand.virt().filter(|_| first.operand.sub.is_none());
        let class = variable.and_then(|reg| self.function.virtuals[reg].class);
        let spare = self.temporary(class.unwrap_or(RegClass::of(shape)));
        self.emit_copy(spare, first.operand);
        places.windows(2).for_each(|pair| self.emit_copy(pair[0], pair[1].operand));
        self.emit_copy(last, spare.operand);
    }

    pub(super) fn widen_result(&mut self) {
        let (narrow, wide) = match self.shape().bank {
            Bank::General => (Shape::W, Shape::X),
            _ => (self.dice.pick(&[Shape::D, Shape::D, Shape::S]), Shape::Q),
        };
        if !self.config.has_virtuals() {
            let result = self.destination(narrow, &[]);
            self.compute(result);
            let in_place = self.view(result.first(), wide).filter(|_| self.dice.chance(50));
            let destination = in_place.unwrap_or_else(|| self.destination(wide, &[]));
            return self.widen(destination, result);
        }
        let result = self.temporary(RegClass::of(narrow));
        if !self.dice.chance(self.mix.undefined) {
            self.compute(result);
        }
        if self.dice.chance(30) {
            self.stray();
        }
        let destination = self.variable(wide);
        self.widen(destination, result);
    }

    /// Exposes the zeros above `result`, which a real instruction made, or else nothing did.
    pub(super) fn widen(&mut self, destination: Storage, mut result: Storage) {
        result.operand.undef = !self.state.is_readable(&result.lanes);
        // The zeros travel through a copy within one bank.
        if self.dice.chance(15) && self.config.has_virtuals() {
            let copy = self.temporary(RegClass::of(result.shape()));
            self.emit_copy(copy, result.operand);
            result = copy;
        }
        let index = part(destination.shape(), result.shape(), 0).expect("the low part has a name");
        let def = self.def(destination);
        let operands =
            vec![def.into(), Operand::Imm(0), result.operand.into(), Operand::SubReg(index)];
        self.emit(Instruction::new(Opcode::SUBREG_TO_REG, operands));
    }

    /// Writes `place` with a real instruction, often one that is cheap to repeat elsewhere.
    pub(super) fn compute(&mut self, place: Storage) {
        let shape = place.shape();
        if shape.is_scalable() {
            return self.compute_scalable(place);
        }
        let usual = if shape.bank == Bank::General { Family::Integer } else { Family::Vector };
        let family = self.dice.pick(&[Family::Constant, usual]);
        let opcode = catalog::opcode(family, shape, self.config, &mut self.dice);
        let facts = opcode.facts();
        let result = facts.operands.first().and_then(|spec| spec.reg());
        if result.is_some_and(|spec| spec.class.shape == shape) && facts.ties().next().is_none() {
            self.machine(opcode, Some(place));
        } else {
            self.load(place);
        }
    }

    /// A whole variable of the mix's most divisible shapes.
    fn composite(&mut self) -> Storage {
        let drawn = [self.available_shape(), self.available_shape(), self.available_shape()];
        let shape = drawn.into_iter().max_by_key(|shape| (shape.count.min(2), shape.bits));
        self.variable(shape.unwrap_or(Shape::Q))
    }

    /// A whole variable of `shape`, to be written.
    fn variable(&mut self, shape: Shape) -> Storage {
        let is_whole = |place: &Storage| place.operand.sub.is_none();
        let spent =
            self.find(shape, |this, place| is_whole(place) && !this.state.is_unread(&place.lanes));
        spent
            .or_else(|| self.find(shape, |_, place| is_whole(place)))
            .unwrap_or_else(|| self.pool.add_variable(&mut self.function, RegClass::of(shape)))
    }

    /// Ends the value of all of `place`'s register, so that its next partial def is `undef`.
    pub(super) fn abandon(&mut self, place: Storage) {
        let whole = self.function.lanes(&RegOperand::read(place.operand.reg));
        whole.cells().iter().for_each(|cell| self.state.forget(*cell));
    }

    fn shuffle(&mut self, places: &mut [Storage]) {
        (1..places.len()).for_each(|at| places.swap(at, self.dice.below(at + 1)));
    }
}
