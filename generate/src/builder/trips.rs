//! Virtual values that leave their bank, their width or their reserved register, and come back.

use copyproof_mir::{Bank, RegClass, Shape, Unit};

use super::Builder;
use super::copies::other_bank;
use crate::pool::Storage;

impl Builder<'_> {
    /// Takes a value through other banks and widths, and back the same way. Whether it arrives
    /// unchanged, and with zeros above it, depends on every step.
    pub(super) fn round_trip(&mut self) {
        let home = self.dice.pick(&[Shape::W, Shape::X, Shape::S, Shape::D]);
        let mut route = vec![home];
        for last in 0..self.dice.pick(&[1, 1, 2]) {
            let crossed = other_bank(route[last]).filter(|_| self.dice.chance(60));
            route.push(crossed.unwrap_or(resized(route[last])));
        }
        let mut value = self.source(home, &[]);
        let mut is_zeroed = false;
        // The low half of a tuple's member may have no name that every LLVM reads.
        if value.operand.sub.is_some() {
            (value, is_zeroed) = self.hop(value, false, home);
        }
        let back = route.iter().rev().skip(1);
        let onward = self.dice.chance(50).then(|| resized(home));
        for shape in route[1..].iter().chain(back).chain(&onward) {
            (value, is_zeroed) = self.hop(value, is_zeroed, *shape);
        }
        let destination = self.destination(value.shape(), &[]);
        self.emit_copy(destination, value.operand);
    }

    /// Brings `value` into a new register of `shape`, and says whether that has zeros above it.
    fn hop(&mut self, mut value: Storage, is_zeroed: bool, shape: Shape) -> (Storage, bool) {
        let next = self.temporary(RegClass::of(shape));
        if shape.bits <= value.shape().bits {
            let low = self.view(value.first(), Shape { bits: shape.bits, ..value.shape() });
            return (next, self.copy_or_move(next, low.expect("a low half has a name")));
        }
        if !is_zeroed {
            let moved = self.temporary(RegClass::of(value.shape()));
            self.real_move(moved, value);
            value = moved;
        }
        self.widen(next, value);
        (next, false)
    }

    /// Sets aside a variable that only ever holds values from the other bank.
    pub(super) fn reserve_parking(&mut self) {
        let shape = self.dice.pick(&[Shape::D, Shape::S, Shape::X, Shape::W]);
        self.parking = Some(self.temporary(RegClass::of(shape)));
        self.park();
    }

    /// Fetches the parked value, parks another, or both. Across blocks, that makes PHIs all of
    /// whose inputs have changed bank.
    pub(super) fn park(&mut self) {
        let parking = self.parking.expect("functions that park have set a variable aside");
        let home = other_bank(parking.shape()).expect("both banks have this size");
        let fetches = self.state.is_defined(&parking.lanes) && self.dice.chance(65);
        if fetches {
            let destination = self.destination(home, &[]);
            self.copy_or_move(destination, parking);
        }
        if !fetches || self.dice.chance(50) {
            let source = self.source(home, &[]);
            self.copy_or_move(parking, source);
        }
    }

    /// Saves a reserved register, lets other code run, and then restores it or reads it again.
    pub(super) fn save_reserved(&mut self) {
        let unit = self.reserved_unit();
        let reserved = Storage::physical(unit.whole());
        if unit == Unit::ZERO
            || [Unit::SP, Unit::FP].contains(&unit) && !self.mix.moves_frame
            || unit.bank() != Bank::General
            || !self.state.is_defined(&reserved.lanes)
        {
            return self.reserved_copy();
        }
        let class = RegClass::with_stack_pointer(Shape::X);
        let saved = self.temporary(class);
        self.emit_copy(saved, reserved.operand);
        if self.dice.chance(40) {
            let other = self.source(Shape::X, &[]);
            self.emit_copy(reserved, other.operand);
        } else {
            self.stray();
        }
        if self.state.is_defined(&reserved.lanes) && self.dice.chance(50) {
            let (again, destination) = (self.temporary(class), self.destination(Shape::X, &[]));
            self.emit_copy(again, reserved.operand);
            self.emit_copy(destination, again.operand);
        }
        self.emit_copy(reserved, saved.operand);
    }

    /// Moves a value by a COPY or by a real instruction, and says whether it was a real one.
    fn copy_or_move(&mut self, to: Storage, from: Storage) -> bool {
        let is_real = self.dice.chance(50) && self.real_move(to, from);
        if !is_real {
            self.emit_copy(to, from.operand);
        }
        is_real
    }
}

/// The other of the two sizes that both banks have.
fn resized(shape: Shape) -> Shape {
    Shape { bits: if shape.bits == 64 { 32 } else { 64 }, ..shape }
}
