//! Takes up building again in the middle of a finished function, which may be anyone's.

use std::collections::BTreeSet;

use copyproof_mir::analysis::Cfg;
use copyproof_mir::{
    Bank, Function, Instruction, Location, Opcode, RegClass, RegOperand, Shape, Unit,
};

use super::Builder;
use crate::Config;
use crate::dice::Dice;
use crate::mix::{Mix, Step};
use crate::pool::{Pool, Storage};

/// How many instructions on each side supply the registers of the new code.
const REACH: usize = 5;

#[derive(Clone, Copy)]
pub(crate) enum Task {
    /// Any step of the mix.
    Step,
    /// Gives this def, whose instruction has been removed, a value in some other way.
    Remake(RegOperand),
    /// Stores a result that nothing has read yet.
    Observe,
}

/// Inserts code before `at`, and returns its length. It treats virtual registers as variables.
pub(crate) fn resume(
    function: &mut Function,
    at: Location,
    task: Task,
    (config, mix): (&Config, &Mix),
    dice: Dice,
) -> usize {
    let mut builder =
        Builder::new(std::mem::replace(function, Function::new("")), config, mix, dice);
    builder.run_to(at);
    builder.adopt_neighbours(at);
    let rest = builder.function.blocks[at.block].instructions.split_off(at.index);
    builder.perform(task);
    *function = builder.function;
    let instructions = &mut function.blocks[at.block].instructions;
    let added = instructions.len() - at.index;
    instructions.extend(rest);
    added
}

impl Builder<'_> {
    /// Works out what holds just before `at`.
    fn run_to(&mut self, at: Location) {
        let (function, zeroing) = (&self.function, self.mix.reads_zeroed_bits);
        let cfg = Cfg::of(function);
        let mut entries = vec![None; function.blocks.len()];
        entries[0] = Some(self.state.clone());
        let mut pending = BTreeSet::from([Function::ENTRY]);
        while let Some(id) = pending.pop_first() {
            let mut state = entries[id.index()].clone().expect("pending blocks have been reached");
            function.blocks[id]
                .instructions
                .iter()
                .for_each(|i| state.advance(function, i, zeroing));
            for &next in &cfg.successors[id] {
                let mut arriving = state.clone();
                entries[next.index()].iter().for_each(|known| arriving.meet(known));
                if entries[next.index()].as_ref() != Some(&arriving) {
                    entries[next.index()] = Some(arriving);
                    pending.insert(next);
                }
            }
        }
        self.block = at.block;
        self.state = entries[at.block.index()].take().unwrap_or_default();
        for instruction in &function.blocks[at.block].instructions[..at.index] {
            self.state.advance(function, instruction, zeroing);
        }
    }

    /// Fills the pool and the history from the code around `at`.
    fn adopt_neighbours(&mut self, at: Location) {
        if self.config.has_virtuals() {
            self.pool.add_variable(&mut self.function, RegClass::of(Shape::X));
        } else {
            let excluded = self.reserved | self.counter_units().collect();
            self.pool = Pool::physical(3, 0, excluded, &mut self.dice);
        }
        let before = self.function.located().take_while(|(place, _)| *place < at).count();
        let around = self.function.instructions().take(before + REACH);
        let around: Vec<Instruction> = around.skip(before.saturating_sub(REACH)).cloned().collect();
        for (position, instruction) in around.iter().enumerate() {
            let places: Vec<_> = instruction.regs().map(|operand| self.adopt(operand)).collect();
            if position >= before.min(REACH) {
                continue;
            }
            let defs = instruction.regs().zip(&places).filter(|(operand, _)| operand.is_def);
            self.written.extend(defs.filter_map(|(_, place)| *place));
            if let (Opcode::COPY, [Some(to), Some(from), ..]) = (instruction.opcode, &places[..]) {
                self.copied.push((*to, *from));
            }
        }
        // The code that follows reads these, so overwriting one is how new code comes to matter.
        if self.dice.chance(50) {
            self.written.iter().for_each(|place| self.state.of_mut(place.first()).unread = false);
        }
    }

    /// Admits the register of `operand` to the pool, if new code can work on it.
    fn adopt(&mut self, operand: &RegOperand) -> Option<Storage> {
        let whole = Storage::of(&self.function, RegOperand::read(operand.reg));
        let suits = match operand.virt() {
            Some(reg) => self.function.virtuals[reg].class?.name().is_some(),
            None => {
                let units = operand.units();
                !self.config.has_virtuals()
                    && !units.intersects(self.reserved)
                    && !units.contains(Unit::LR)
            }
        };
        if !suits || whole.shape().bank == Bank::Flags {
            return None;
        }
        self.pool.admit(whole);
        let lanes = self.function.lanes(operand);
        self.view(lanes.cells()[0], lanes.shape)
    }

    fn perform(&mut self, task: Task) {
        match task {
            Task::Step => {
                if self.mix.uses(Step::Park) {
                    self.reserve_parking();
                }
                let step = self.mix.step(&mut self.dice);
                self.step(step);
            }
            Task::Remake(def) => {
                let Some(place) = self.adopt(&def) else { return };
                match self.dice.below(8) {
                    0 => self.undefine(place),
                    1..=4 => self.compute(place),
                    _ => {
                        let source = self.loose_source(place.shape(), &[place], self.mix.undefined);
                        self.copy(place, source);
                    }
                }
            }
            Task::Observe => {
                let is_news = |place: &&Storage| {
                    self.state.is_unread(&place.lanes) && self.state.is_defined(&place.lanes)
                };
                if let Some(place) = self.written.iter().rfind(is_news) {
                    self.store(*place);
                }
            }
        }
    }
}
