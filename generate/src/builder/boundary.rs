//! Where virtual code meets physical registers: at the entry, at calls and at returns.

use copyproof_mir::{Bank, PhysReg, RegClass, RegOperand, Shape, Unit, UnitSet};

use super::Builder;
use super::folds::common;
use crate::Aim;
use crate::pool::Storage;

impl Builder<'_> {
    /// Draws the variables. Most start as copies of the function's arguments.
    pub(super) fn declare_variables(&mut self) {
        let mut taken = UnitSet::EMPTY;
        let start = self.dice.below(self.mix.shapes.len());
        let shapes = self.mix.shapes.iter().rev().cycle().skip(start);
        let count = self.dice.between(2, if self.mix.aim == Aim::Pressure { 7 } else { 4 }).into();
        for shape in shapes.copied().take(count).chain([Shape::X]) {
            let class = self.class_for(shape);
            // Twins can trade values without a change of class.
            for _ in 0..self.dice.between(1, 2) {
                let variable = self.pool.add_variable(&mut self.function, class);
                if let Some(argument) =
                    self.claim(shape, &mut taken).filter(|_| self.dice.chance(75))
                {
                    self.emit_copy(variable, RegOperand::read(argument));
                }
            }
        }
    }

    pub(super) fn class_for(&mut self, shape: Shape) -> RegClass {
        let unusual: &[&str] = match shape {
            Shape::W => &["gpr32", "gpr32", "gpr32sp", "gpr32all"],
            Shape::X => &["gpr64", "gpr64", "gpr64sp", "gpr64all", "tcgpr64", "gpr64noip"],
            Shape::D => &["fpr64", "fpr64_lo"],
            Shape::Q => &["fpr128", "fpr128_lo"],
            _ => return RegClass::of(shape),
        };
        if self.dice.chance(40) {
            RegClass::from_name(self.dice.pick(unusual)).expect("a named class")
        } else if shape.bank == Bank::General {
            common(shape)
        } else {
            RegClass::of(shape)
        }
    }

    /// The lowest register of `shape` that is neither reserved nor `taken`, which it then is.
    pub(super) fn claim(&self, shape: Shape, taken: &mut UnitSet) -> Option<PhysReg> {
        let last = if shape.bank == Bank::General { 16 } else { 32 - shape.count };
        let reg = (0..=last).map(|number| PhysReg::new(shape, number)).find(|reg| {
            RegClass::of(shape).contains(*reg) && !reg.units().intersects(*taken | self.reserved)
        })?;
        *taken |= reg.units();
        Some(reg)
    }

    /// The physical registers that hold `values`, after the copies that virtual ones need.
    pub(super) fn export(&mut self, values: Vec<Storage>) -> Vec<PhysReg> {
        let mut taken = UnitSet::EMPTY;
        let mut exported = Vec::new();
        for value in values {
            if let Some(reg) = value.operand.phys() {
                exported.push(reg);
            } else if let Some(reg) = self.claim(value.shape(), &mut taken) {
                self.emit_copy(Storage::physical(reg), value.operand);
                exported.push(reg);
            }
        }
        exported
    }

    /// The variables, or their parts, that are worth returning.
    pub(super) fn virtual_results(&mut self) -> Vec<Storage> {
        let mut results = Vec::new();
        for reg in self.pool.variables.clone() {
            let whole = Storage::of(&self.function, RegOperand::read(reg));
            let wanted = self.state.is_unread(&whole.lanes) || self.dice.chance(self.mix.returned);
            if !wanted || !self.state.is_readable(&whole.lanes) {
                continue;
            }
            if self.dice.chance(55) {
                results.push(whole);
                continue;
            }
            for member in self.members(whole).collect::<Vec<_>>() {
                let bits = self.state.of(member.first()).bits.unwrap_or(0);
                let known = Some(Shape { bits, ..member.shape() }).filter(|shape| shape.exists());
                let known = known.and_then(|shape| self.view(member.first(), shape));
                results.extend(known.or(Some(member).filter(|_| self.dice.chance(50))));
            }
        }
        results
    }

    /// Sends a value through a physical register, with other code between the two copies.
    pub(super) fn physical_detour(&mut self) {
        let shape = self.available_shape();
        let source = self.loose_source(shape, &[], self.mix.undefined);
        let skipped = (0..self.dice.between(0, 3)).map(|number| Unit::new(shape.bank, number));
        let Some(reg) = self.claim(shape, &mut skipped.collect()) else { return };
        if self.dice.chance(20) {
            self.compute(Storage::physical(reg));
        } else {
            self.emit_copy(Storage::physical(reg), source.operand);
        }
        self.stray();
        // What comes back may be one member, or the low half.
        let unit = reg.unit(self.dice.below(shape.count.into()) as u8);
        let part = unit.register(self.dice.pick(&[shape.bits, shape.bits / 2]));
        let read = Storage::physical(if self.dice.chance(25) { part } else { reg });
        if self.state.is_defined(&read.lanes) && self.dice.chance(20) {
            self.consume(read);
        } else if self.state.is_readable(&read.lanes) {
            let destination = self.destination(read.shape(), &[]);
            self.emit_copy(destination, read.operand);
        }
    }

    /// Stores the results that nothing has read, before they go out of reach.
    pub(super) fn store_unread(&mut self) {
        for reg in self.pool.variables.clone() {
            let whole = Storage::of(&self.function, RegOperand::read(reg));
            if self.state.is_unread(&whole.lanes) && self.state.is_defined(&whole.lanes) {
                self.store(whole);
            }
        }
    }
}
