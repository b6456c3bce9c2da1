//! Chains of copies that shift values through registers and back.

use super::Builder;
use crate::catalog::Family;
use crate::pool::Place;

impl Builder<'_> {
    /// What an allocator's chain of evictions leaves: each register moves into the one before it,
    /// the last is used for something else, and then all move back. A few strays get in the way.
    pub(super) fn spill_chain(&mut self) {
        let shape = self.available_shape();
        let mut slots: Vec<Place> = Vec::new();
        for _ in 0..self.dice.pick(&[4, 4, 4, 5, 5, 6, 3]) {
            slots
                .extend(self.find(shape, |_, place| !slots.iter().any(|slot| slot.touches(place))));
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
                self.borrow(innermost);
            }
            for _ in strays.iter().filter(|stray| **stray == position) {
                self.stray();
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

    /// Gives `place` a new value, and perhaps uses it.
    fn borrow(&mut self, place: Place) {
        place.lanes.cells().iter().for_each(|cell| self.state.forget(*cell));
        self.define(place);
        if self.dice.chance(40) {
            self.machine_step(Family::Store);
        }
    }
}
