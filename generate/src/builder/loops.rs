//! Counted loops, and what their heads may rely on.

use copyproof_mir::{Bank, BlockId, Form, Instruction, Operand, PhysReg, Shape, Unit};

use super::folds::common;
use super::{Builder, letter};
use crate::mix::Step;
use crate::pool::Storage;
use crate::state::{State, predicates};

/// The condition code for signed greater-than.
const GREATER: i64 = 12;

impl Builder<'_> {
    /// The hardware registers that count trips after allocation. Every call keeps them.
    pub(super) fn counter_units(&self) -> impl Iterator<Item = Unit> + use<> {
        let reserved = self.reserved;
        let units = [26, 25, 24, 23, 27, 28, 19].map(|number| Unit::new(Bank::General, number));
        units.into_iter().filter(move |unit| !reserved.contains(*unit)).take(2)
    }

    /// Sets the counters of `loops` backward edges. Nothing ever raises them again.
    pub(super) fn fill_up(&mut self, loops: usize) {
        for unit in self.counter_units().take(loops) {
            let shape = self.general_shape();
            let counter = match self.config.form {
                Form::Allocated => Storage::physical(PhysReg::new(shape, unit.number())),
                // No virtual register can change without a PHI. A reserved one may cross blocks.
                Form::NoPhis => Storage::physical(Unit::FP.whole()),
                _ => self.temporary(common(shape)),
            };
            self.fuel.push(counter);
            let trips = Operand::Imm(self.dice.between(2, 4).into());
            self.produce(
                &format!("MOVZ{}i", letter(counter.shape())),
                counter,
                &[trips, Operand::Imm(0)],
            );
        }
    }

    /// The test is signed, so a counter that has run out stays so, whichever edge looks at it next.
    pub(super) fn spend_fuel(&mut self, head: BlockId) {
        let counter = self.dice.pick(&self.fuel);
        let (r, head) = (letter(counter.shape()), Operand::Block(head));
        let less_one = [counter.operand.into(), Operand::Imm(1), Operand::Imm(0)];
        if self.dice.chance(50) {
            self.produce(&format!("SUBS{r}ri"), counter, &less_one);
            self.emit_named("Bcc", [Operand::Imm(GREATER), head]);
        } else {
            self.produce(&format!("SUB{r}ri"), counter, &less_one);
            let sign = Operand::Imm(i64::from(counter.shape().bits) - 1);
            self.emit_named(&format!("TBZ{r}"), [counter.operand.into(), sign, head]);
        }
    }

    /// Promises less at a loop's head, since each backward edge must make the promise good.
    pub(super) fn narrow_invariant(&mut self) {
        let dropped = if self.mix.uses(Step::Call) { 50 } else { 10 };
        predicates().for_each(|unit| self.state.forget(unit.into()));
        // A loop may have a second way in, which has passed by the defs of these temporaries.
        let inputs = self.computed.iter().flat_map(Instruction::reads);
        let inputs = inputs.filter(|own| own.virt().is_some()).map(|own| self.function.lanes(own));
        let kept = self.addresses.iter().chain(&self.predicates).map(|own| own.lanes);
        for lanes in kept.chain(inputs) {
            let own = lanes.cells().iter().filter(|cell| self.pool.all().all(|own| own != **cell));
            own.filter(|cell| self.fuel.iter().all(|own| own.first() != **cell))
                .for_each(|cell| self.state.forget(*cell));
        }
        let fuel: Vec<_> = self.fuel.iter().map(Storage::first).collect();
        for unit in Unit::all().filter(|unit| ![Unit::SP, Unit::ZERO, Unit::FP].contains(unit)) {
            let pooled = self.pool.all().any(|cell| cell == unit.into());
            if !fuel.contains(&unit.into()) && (!pooled || self.dice.chance(dropped)) {
                self.state.forget(unit.into());
            }
        }
    }

    /// Defines whatever `head` counts on and the loop has lost. Without PHIs it can lose nothing.
    pub(super) fn restore(&mut self, head: &State) {
        if self.config.form == Form::NoPhis {
            return;
        }
        for bank in [Bank::General, Bank::Vector] {
            for cell in self.pool.cells(bank).to_vec() {
                let promised = head.of(cell).bits;
                if self.state.of(cell).bits < promised {
                    let least = if bank == Bank::General { 32 } else { 8 };
                    let widths = [8, 16, 32, 64, 128, Shape::Z.bits]
                        .into_iter()
                        .filter(|bits| Some(*bits) >= promised.max(Some(least)));
                    let mut views =
                        widths.filter_map(|bits| self.view(cell, Shape::single(bank, bits)));
                    let place = views.next().expect("a cell has a view as wide as its value");
                    self.define(place);
                }
            }
        }
    }
}
