//! Reads and writes of a register that was just in use, through another of its views.

use copyproof_mir::{Bank, Operand, Shape};

use super::Builder;
use super::folds::common;
use crate::catalog::{self, Family};
use crate::pool::{Storage, shapes};

impl Builder<'_> {
    pub(super) fn reread(&mut self) {
        match self.in_use() {
            Some(place) => self.read_view_of(place),
            None => self.fresh_copy(),
        }
    }

    pub(super) fn overwrite(&mut self) {
        match self.in_use() {
            Some(place) => self.write_view_of(place),
            None => self.fresh_copy(),
        }
    }

    /// One side of a recent copy, or a recent result.
    fn in_use(&mut self) -> Option<Storage> {
        let age = self.dice.pick(&[0, 0, 0, 1, 1, 2]);
        match (self.copied.iter().rev().nth(age), self.dice.below(5)) {
            (Some((to, _)), 0 | 1) => Some(*to),
            (Some((_, from)), 2 | 3) => Some(*from),
            _ => self.lately_written(),
        }
    }

    pub(super) fn read_view_of(&mut self, place: Storage) {
        let view = self.another_view(place, |this, view| this.state.is_defined(&view.lanes));
        view.into_iter().for_each(|view| self.consume(view));
    }

    pub(super) fn write_view_of(&mut self, place: Storage) {
        let Some(view) = self.another_view(place, |_, _| true) else { return };
        if self.dice.chance(self.mix.undefined * 2) {
            self.undefine(view);
        } else if self.dice.chance(50) {
            self.compute(view);
        } else {
            let source = self.loose_source(view.shape(), &[], self.mix.undefined);
            self.copy(view, source);
        }
    }

    /// A place that shares a member with `place`. Now and then its shape is foreign to the mix.
    fn another_view(
        &mut self,
        place: Storage,
        suits: impl Fn(&Self, &Storage) -> bool,
    ) -> Option<Storage> {
        let foreign = self.dice.chance(25);
        let is_offered = |shape: &Shape| {
            foreign && !shape.is_scalable()
                || shape.count == 1 && shape.bits == place.shape().bits
                || self.mix.shapes.contains(shape)
        };
        let cell = self.dice.pick(place.lanes.cells());
        let starts =
            [cell, place.first()].into_iter().take(if cell == place.first() { 1 } else { 2 });
        let all =
            starts.flat_map(|start| shapes().filter(is_offered).map(move |shape| (start, shape)));
        let views: Vec<Storage> = all
            .filter_map(|(start, shape)| self.view(start, shape))
            .filter(|view| suits(self, view))
            .collect();
        (!views.is_empty()).then(|| self.dice.pick(&views))
    }

    /// Has an instruction of any kind read `place`, whose bits must be defined.
    pub(super) fn consume(&mut self, place: Storage) {
        let shape = place.shape();
        let usual = if shape.bank == Bank::General { Family::Integer } else { Family::Vector };
        match self.dice.below(8) {
            0 | 1 => self.store(place),
            2..=4
                if self.config.has_virtuals() || shape.bank == Bank::Vector || shape.count == 1 =>
            {
                let destination = self.destination(shape, &[]);
                self.copy(destination, place);
            }
            _ => {
                let family = self.dice.pick(&[usual, usual, Family::Tied, Family::Store]);
                let opcode = catalog::opcode(family, shape, self.config, &mut self.dice);
                self.favourite = Some(place);
                self.machine(opcode, None);
                self.favourite = None;
            }
        }
    }

    /// Extends the low bits of a value, and then reads the value again. Those bits are now in two
    /// registers, whose other bits differ.
    pub(super) fn extend(&mut self) {
        let source = self.source(Shape::X, &[]);
        let result = self.temporary(common(Shape::X));
        let name = self.dice.pick(&["SBFMXri", "UBFMXri"]);
        let last_bit = self.dice.pick(&[31, 31, 31, 31, 31, 15, 32]);
        self.produce(
            name,
            result,
            &[source.operand.into(), Operand::Imm(0), Operand::Imm(last_bit)],
        );
        let destination = self.destination(Shape::X, &[source]);
        self.emit_copy(destination, result.operand);
        for _ in 0..self.dice.below(3) {
            let low = self.view(source.first(), Shape::W).filter(|_| self.dice.chance(75));
            let read = low.unwrap_or(source);
            if self.state.is_defined(&read.lanes) {
                self.consume(read);
            }
        }
    }
}
