//! Chooses operands: sources that hold values, and destinations whose values have been used.

use copyproof_mir::{Bank, Cell, RegClass, RegOperand, Shape};

use super::Builder;
use crate::pool::Storage;

impl Builder<'_> {
    /// A place of `shape`, apart from `avoid`, whose bits are all defined.
    pub(super) fn source(&mut self, shape: Shape, avoid: &[Storage]) -> Storage {
        let is_good = |this: &Self, place: &Storage| {
            this.state.is_defined(&place.lanes) && place.is_apart_from(avoid)
        };
        let favourite = self.favourite.take_if(|place| place.shape() == shape);
        if let Some(place) =
            favourite.or_else(|| self.recent(shape)).filter(|place| is_good(self, place))
        {
            return place;
        }
        let is_news = |this: &Self, place: &Storage| {
            this.state.is_unread(&place.lanes) && is_good(this, place)
        };
        let news = if self.dice.chance(60) { self.find(shape, is_news) } else { None };
        news.or_else(|| self.find(shape, is_good)).unwrap_or_else(|| {
            let place = self.anywhere(shape, avoid);
            self.define(place);
            place
        })
    }

    /// Like [`Builder::source`], but `percent` times in a hundred it may read undefined bits.
    pub(super) fn loose_source(&mut self, shape: Shape, avoid: &[Storage], percent: u8) -> Storage {
        if !self.dice.chance(percent) {
            return self.source(shape, avoid);
        }
        let recent = self.recent(shape).filter(|place| place.is_apart_from(avoid));
        let mut place = recent.unwrap_or_else(|| self.anywhere(shape, avoid));
        place.operand.undef = !self.state.is_readable(&place.lanes) || self.dice.chance(40);
        place
    }

    /// Like [`Builder::loose_source`], but it may first give the place a gap. So the caller must
    /// not count on an earlier source staying defined.
    pub(super) fn copy_source(&mut self, shape: Shape, avoid: &[Storage], percent: u8) -> Storage {
        if !self.wants_gap() {
            return self.loose_source(shape, avoid, percent);
        }
        let has_gap = |this: &Self, place: &Storage| {
            this.state.is_readable(&place.lanes)
                && !this.state.is_defined(&place.lanes)
                && place.is_apart_from(avoid)
        };
        let old = if self.dice.chance(70) { self.find(shape, has_gap) } else { None };
        old.unwrap_or_else(|| {
            let place = self.source(shape, avoid);
            let whole = Storage::of(&self.function, RegOperand::read(place.operand.reg));
            let members: Vec<Storage> = self.members(place).collect();
            let gap = if self.dice.chance(20) { whole } else { self.dice.pick(&members) };
            self.undefine(gap);
            place
        })
    }

    pub(super) fn wants_gap(&mut self) -> bool {
        self.mix.gaps > 0 && self.dice.chance(self.mix.gaps)
    }

    /// A place of `shape` apart from `avoid`. As a rule, writing it loses no unread result.
    pub(super) fn destination(&mut self, shape: Shape, avoid: &[Storage]) -> Storage {
        self.vacancy(shape, avoid).unwrap_or_else(|| self.anywhere(shape, avoid))
    }

    /// Like [`Builder::destination`], where the pool may have no such place.
    pub(super) fn vacancy(&mut self, shape: Shape, avoid: &[Storage]) -> Option<Storage> {
        let is_spent = |this: &Self, place: &Storage| {
            !this.state.is_unread(&place.lanes) && place.is_apart_from(avoid)
        };
        let spent = if self.dice.chance(88) { self.find(shape, is_spent) } else { None };
        spent.or_else(|| self.find(shape, |_, place| place.is_apart_from(avoid)))
    }

    /// Any place of `shape` apart from `avoid`. Virtual code gains a variable if it has none.
    pub(super) fn anywhere(&mut self, shape: Shape, avoid: &[Storage]) -> Storage {
        self.find(shape, |_, place| place.is_apart_from(avoid))
            .unwrap_or_else(|| self.pool.add_variable(&mut self.function, RegClass::of(shape)))
    }

    /// The first place that suits, from a random start. So a change in what suits moves few choices.
    pub(super) fn find(
        &mut self,
        shape: Shape,
        suits: impl Fn(&Self, &Storage) -> bool,
    ) -> Option<Storage> {
        let cells = self.pool.cells(shape.bank);
        let (before, after) = cells.split_at(self.dice.below(cells.len().max(1)));
        let mut places = after.iter().chain(before).filter_map(|cell| self.view(*cell, shape));
        places.find(|place| suits(self, place))
    }

    pub(super) fn view(&self, cell: Cell, shape: Shape) -> Option<Storage> {
        self.pool.view(&self.function, cell, shape)
    }

    /// One of the last few places that were written.
    pub(super) fn lately_written(&mut self) -> Option<Storage> {
        let age = self.dice.pick(&[0, 0, 0, 1, 1, 2, 3, 4]);
        self.written.iter().rev().nth(age).copied()
    }

    /// Sometimes, a view as `shape` of something that was written lately.
    fn recent(&mut self, shape: Shape) -> Option<Storage> {
        let place = self.dice.chance(self.mix.locality).then(|| self.lately_written())??;
        let spare = place.shape().count.saturating_sub(shape.count);
        let member = usize::from(self.dice.between(0, spare));
        self.view(place.lanes.cells()[member], shape)
    }

    /// A shape of the mix that this function's registers have.
    pub(super) fn available_shape(&mut self) -> Shape {
        let shape = self.shape();
        let is_pair = shape.bank == Bank::General && shape.count > 1;
        if is_pair && self.find(shape, |_, _| true).is_none() { shape.times(1) } else { shape }
    }

    /// The operand that writes `place`. A partial def of a register without a value is `undef`.
    pub(super) fn def(&mut self, place: Storage) -> RegOperand {
        let undef = place.operand.sub.is_some() && self.state.of(place.first()).bits.is_none();
        let place = Storage { operand: RegOperand { undef: false, ..place.operand }, ..place };
        if self.pool.cells(place.shape().bank).contains(&place.first()) {
            self.written.push(place);
        }
        RegOperand { is_def: true, undef, ..place.operand }
    }
}
