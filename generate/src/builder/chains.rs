//! Values that travel through several registers, with other code in their way.

use super::Builder;
use crate::pool::Storage;

impl Builder<'_> {
    /// What an allocator's chain of evictions leaves: each register moves into the one before it,
    /// the last is used for something else, and then all move back. A few strays get in the way.
    pub(super) fn spill_chain(&mut self) {
        let shape = self.available_shape();
        let mut slots: Vec<Storage> = Vec::new();
        for _ in 0..self.dice.pick(&[4, 4, 4, 5, 5, 6, 3]) {
            slots.extend(self.find(shape, |_, place| place.is_apart_from(&slots)));
        }
        let [_, .., innermost] = slots[..] else { return self.fresh_copy() };
        slots[1..].iter().for_each(|slot| self.define(*slot));

        let links = slots.len() - 1;
        let strays: Vec<usize> =
            (0..self.dice.below(4)).map(|_| self.dice.below(2 * links)).collect();
        let spills = slots.windows(2).map(|pair| (pair[0], pair[1]));
        let reloads = spills.clone().rev().map(|(to, from)| (from, to));
        let real = self.dice.chance(self.mix.real_moves);
        for (position, (to, from)) in spills.chain(reloads).enumerate() {
            if position == links && self.dice.chance(70) {
                self.load(innermost);
                if self.dice.chance(50) {
                    self.store(innermost);
                }
            }
            for _ in strays.iter().filter(|stray| **stray == position) {
                let slot = self.dice.pick(&slots);
                match self.dice.below(4) {
                    0 => self.read_view_of(slot),
                    1 => self.write_view_of(slot),
                    _ => self.stray(),
                }
            }
            // A stray may have ended the value, and this must stay legal.
            if !self.state.is_readable(&from.lanes) {
                self.define(from);
            }
            if !(real && self.real_move(to, from)) {
                self.emit_copy(to, from.operand);
            }
        }
    }

    /// Makes a few values, lets other code look at their parts, and moves each to a new home for
    /// good, all interleaved. Where nothing is in the way, a value could have been made at home.
    pub(super) fn relay(&mut self) {
        let (one, other) = (self.available_shape(), self.available_shape());
        let mut shape = if other.count > one.count { other } else { one };
        let mut unmade = self.dice.pick(&[1, 2, 2, 2]);
        let (mut values, mut vacated) = (Vec::new(), None);
        while unmade > 0 || !values.is_empty() {
            if unmade > 0 && (values.is_empty() || self.dice.chance(75)) {
                unmade -= 1;
                if let Some(place) = self.vacancy(shape, &values) {
                    self.make(place);
                    values.push(place);
                }
                if self.dice.chance(15) {
                    shape = self.available_shape();
                }
            } else {
                let at = self.dice.below(values.len());
                self.send_home(values[at], &values, vacated);
                vacated = Some(values.remove(at));
            }
            for _ in 0..self.dice.pick(&[0, 0, 1, 1, 1, 1, 1, 2]).min(values.len() * 2) {
                let value = self.dice.pick(&values);
                self.meddle_with(value);
            }
        }
    }

    /// Moves `value` clear of all `values`. An allocator likes registers that were just `vacated`.
    fn send_home(&mut self, value: Storage, values: &[Storage], vacated: Option<Storage>) {
        let start = vacated.map(|vacated| {
            // A home that overlaps only a part of them leaves the most to keep track of.
            let cells = vacated.lanes.cells();
            cells[self.dice.below(cells.len()).max(self.dice.below(cells.len()))]
        });
        let home = start
            .and_then(|cell| self.view(cell, value.shape()))
            .filter(|place| place.is_apart_from(values) && self.dice.chance(80))
            .or_else(|| self.vacancy(value.shape(), values));
        if let Some(home) = home.filter(|_| self.state.is_readable(&value.lanes)) {
            self.copy(home, value);
            self.retire(value, home);
        }
    }

    /// Gives `place` a new value, from a load, a computation or a copy.
    fn make(&mut self, place: Storage) {
        let other = |this: &Self, other: &Storage| {
            this.state.is_defined(&other.lanes) && !other.touches(&place)
        };
        match self.find(place.shape(), other).filter(|_| self.dice.chance(25)) {
            Some(source) => self.copy(place, source),
            None if self.dice.chance(40) => self.compute(place),
            None => self.load(place),
        }
    }

    /// Reads or rewrites one member of `value`, or does something unrelated.
    fn meddle_with(&mut self, value: Storage) {
        let (cell, shape) = (self.dice.pick(value.lanes.cells()), value.shape().times(1));
        let member = self.view(cell, shape).filter(|member| self.state.is_defined(&member.lanes));
        match (member, self.dice.below(8)) {
            (Some(member), 0..=4) => self.store(member),
            (_, 5) => self.read_view_of(value),
            (Some(member), 6) => self.make(member),
            _ => self.stray(),
        }
    }
}
