//! Blocks, and the branches and counted loops between them.

use arbitrary::Unstructured;
use copyproof_mir::{Bank, BlockId, Instruction, Opcode, Operand, PhysReg, Shape, Unit};

use super::{Builder, letter};
use crate::dice::Dice;
use crate::immediate::edgy;
use crate::mix::Step;
use crate::plan::{Exit, PlannedBlock};
use crate::pool::Place;
use crate::state::State;

/// The condition code for signed greater-than.
const GREATER: i64 = 12;

impl Builder<'_> {
    pub(super) fn fill_blocks(&mut self, blocks: &[PlannedBlock], u: &mut Unstructured) {
        self.fill_up(blocks.iter().filter(|block| matches!(block.exit, Exit::Loop(_))).count());
        let mut entries: Vec<Option<State>> = vec![None; blocks.len()];
        for (index, planned) in blocks.iter().enumerate() {
            self.block = BlockId::new(index);
            let closing = Dice::take(u);
            if let Some(entry) = entries[index].take() {
                self.state = entry;
            }
            if planned.heads_loop {
                self.narrow_invariant();
                entries[index] = Some(self.state.clone());
            }
            for _ in 0..planned.steps {
                if !u.is_empty() {
                    self.dice = Dice::take(u);
                    let step = self.mix.step(&mut self.dice);
                    self.step(step);
                }
            }
            self.dice = closing;
            self.close(planned.exit, &entries);
            for target in planned.exit.targets(self.block).filter(|target| *target > self.block) {
                match &mut entries[target.index()] {
                    Some(entry) => entry.meet(&self.state),
                    entry => *entry = Some(self.state.clone()),
                }
            }
        }
    }

    fn close(&mut self, exit: Exit, entries: &[Option<State>]) {
        let next = Operand::Block(self.block + 1);
        match exit {
            Exit::Return => return self.leave(),
            Exit::Jump(target) => return self.emit_named("B", [Operand::Block(target)]),
            Exit::Fall => {}
            Exit::Branch(target) if self.dice.chance(15) => {
                self.branch(self.block + 1);
                return self.emit_named("B", [Operand::Block(target)]);
            }
            Exit::Branch(target) => self.branch(target),
            Exit::Loop(head) => {
                self.restore(entries[head.index()].as_ref().expect("loop heads keep their states"));
                self.spend_fuel(head);
            }
        }
        if self.dice.chance(35) {
            self.emit_named("B", [next]);
        }
    }

    fn branch(&mut self, target: BlockId) {
        if self.dice.chance(35) {
            self.ensure_flags();
            self.branch_on_flags(target);
        } else {
            let shape = self.general_shape();
            let tested = self.source(shape, &[]);
            let bit =
                self.dice.chance(60).then(|| edgy(0, i64::from(shape.bits) - 1, &mut self.dice));
            self.branch_on(tested, bit, target);
        }
    }

    pub(super) fn branch_on_flags(&mut self, target: BlockId) {
        let condition = self.condition();
        self.emit_named("Bcc", [condition, Operand::Block(target)]);
    }

    /// A condition code that has an opposite. LLVM inverts the two that always hold into each other.
    pub(super) fn condition(&mut self) -> Operand {
        Operand::Imm(self.dice.below(14) as i64)
    }

    /// Branches on whether `tested`, or one bit of it, is zero.
    pub(super) fn branch_on(&mut self, tested: Place, bit: Option<i64>, target: BlockId) {
        let test = if bit.is_some() { "TB" } else { "CB" };
        let name = format!("{test}{}{}", self.dice.pick(&["Z", "NZ"]), letter(tested.shape()));
        let operands =
            [Some(tested.operand.into()), bit.map(Operand::Imm), Some(Operand::Block(target))];
        let operands = operands.into_iter().flatten().collect();
        self.emit_fitted(Instruction::complete(Opcode::named(&name), operands));
    }

    /// The hardware registers that count trips after allocation. Every call keeps them.
    pub(super) fn counter_units(&self) -> impl Iterator<Item = Unit> + use<> {
        let reserved = self.reserved;
        let units = [26, 25, 24, 23, 27, 28, 19].map(|number| Unit::new(Bank::General, number));
        units.into_iter().filter(move |unit| !reserved.contains(*unit)).take(2)
    }

    /// Sets the counters of `loops` backward edges. Nothing ever raises them again.
    fn fill_up(&mut self, loops: usize) {
        let units = self.counter_units().take(loops);
        self.fuel =
            units.map(|unit| Place::physical(PhysReg::new(Shape::W, unit.number()))).collect();
        for counter in self.fuel.clone() {
            let trips = Operand::Imm(self.dice.between(2, 4).into());
            self.produce(
                &format!("MOVZ{}i", letter(counter.shape())),
                counter,
                &[trips, Operand::Imm(0)],
            );
        }
    }

    /// The test is signed, so a counter that has run out stays so, whichever edge looks at it next.
    fn spend_fuel(&mut self, head: BlockId) {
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
    fn narrow_invariant(&mut self) {
        let dropped = if self.mix.uses(Step::Call) { 50 } else { 10 };
        let fuel: Vec<_> = self.fuel.iter().map(Place::first).collect();
        for unit in Unit::all().filter(|unit| ![Unit::SP, Unit::ZERO, Unit::FP].contains(unit)) {
            let pooled = self.pool.all().any(|cell| cell == unit.into());
            if !fuel.contains(&unit.into()) && (!pooled || self.dice.chance(dropped)) {
                self.state.forget(unit.into());
            }
        }
    }

    /// Defines whatever `head` counts on and the loop has lost.
    fn restore(&mut self, head: &State) {
        for bank in [Bank::General, Bank::Vector] {
            for cell in self.pool.cells(bank).to_vec() {
                let promised = head.of(cell).bits;
                if self.state.of(cell).bits < promised {
                    let least = if bank == Bank::General { 32 } else { 8 };
                    let widths = [8, 16, 32, 64, 128]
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
