//! Blocks, and the branches between them.

use arbitrary::Unstructured;
use copyproof_mir::{
    BlockId, Form, Instruction, Opcode, Operand, PhysReg, RegClass, RegOperand, Unit,
};

use super::{Builder, letter};
use crate::Aim;
use crate::dice::Dice;

use crate::mix::Step;
use crate::plan::{Arrival, Exit, PlannedBlock, dominators};
use crate::pool::Storage;
use crate::state::State;

impl Builder<'_> {
    pub(super) fn fill_blocks(&mut self, blocks: &[PlannedBlock], u: &mut Unstructured) {
        self.fill_up(blocks.iter().filter(|block| matches!(block.exit, Exit::Loop(_))).count());
        let mut entries: Vec<Option<State>> = vec![None; blocks.len()];
        let dominators = (self.config.form == Form::NoPhis).then(|| dominators(blocks));
        let mut compared_in = vec![None; blocks.len()];
        let mut bodies = Vec::new();
        let shares_code = self.mix.aim == Aim::Tails && !self.config.has_virtuals();
        for (index, planned) in blocks.iter().enumerate() {
            self.block = BlockId::new(index);
            let mut closing = Dice::take(u);
            if let Some(entry) = entries[index].take() {
                self.state = entry;
            }
            if planned.heads_loop {
                self.narrow_invariant();
                entries[index] = Some(self.state.clone());
            }
            if let Some(arrival) = planned.arrival {
                self.dice = Dice::peek(u);
                self.arrive(arrival);
            }
            let is_ours = |(from, block): &(usize, &PlannedBlock)| matches!(block.exit, Exit::Branch(to) if to == self.block || from + 1 == index);
            if let Some((from, _)) = blocks.iter().enumerate().rfind(is_ours)
                && let Some(compared) = compared_in[from]
            {
                (self.dice, self.compared) = (Dice::peek(u), Some(compared));
                self.restate_after_branch();
            }
            let follows_branch = index > 0 && matches!(blocks[index - 1].exit, Exit::Branch(_));
            if follows_branch
                && !planned.is_harmless
                && self.mix.uses(Step::Test)
                && closing.chance(70)
            {
                self.leave_trace();
            }
            if follows_branch && self.mix.aim == Aim::Sinking && closing.chance(60) {
                self.dice = Dice::peek(u);
                self.reread();
            }
            let start = self.function.blocks[self.block].instructions.len();
            if shares_code && closing.chance(50) {
                self.dice = Dice::peek(u);
                self.share_head(blocks, &bodies);
            }
            for _ in 0..planned.steps {
                if !u.is_empty() {
                    self.dice = Dice::take(u);
                    let step = if planned.is_harmless {
                        self.harmless_step()
                    } else {
                        self.mix.step(&mut self.dice)
                    };
                    self.step(step);
                }
            }
            self.dice = closing;
            if shares_code {
                self.dice.chance(80).then(|| self.share_tail(blocks, &bodies));
                bodies.push(start..self.function.blocks[self.block].instructions.len());
            }
            self.feed_joins(planned.exit);
            if self.mix.aim == Aim::Sinking && matches!(planned.exit, Exit::Branch(_)) {
                (0..self.dice.below(3)).for_each(|_| self.fresh_copy());
            }
            let heirs: Vec<BlockId> = match &dominators {
                None => planned.exit.targets(self.block).filter(|to| *to > self.block).collect(),
                Some(dominators) => self.dominated(dominators, planned.exit),
            };
            match planned.exit {
                Exit::Branch(to) if blocks[to.index()].arrival == Some(Arrival::Thrown) => {
                    self.throw(to)
                }
                Exit::Branch(to) if blocks[to.index()].arrival == Some(Arrival::Goto) => {
                    self.go_to(to)
                }
                Exit::Branch(to)
                    if self.mix.aim == Aim::Conditions
                        && self.config.has_virtuals()
                        && self.dice.chance(93) =>
                {
                    self.compare_again(to, planned.is_harmless)
                }
                Exit::Branch(to)
                    if self.mix.aim == Aim::Tables
                        && !self.config.has_virtuals()
                        && to != self.block + 1 =>
                {
                    self.jump_through_table(to)
                }
                Exit::Branch(to) if self.mix.uses(Step::Restate) && self.dice.chance(90) => {
                    self.compare_and_branch(to);
                    compared_in[index] = self.compared;
                }
                exit => self.close(exit, &entries),
            }
            if dominators.is_some() {
                // Blocks on the way from a dominator may have changed the flags.
                self.state.forget(Unit::NZCV.into());
            }
            for heir in heirs {
                match &mut entries[heir.index()] {
                    Some(entry) => entry.meet(&self.state),
                    entry => *entry = Some(self.state.clone()),
                }
            }
        }
    }

    /// Makes it observable that control came here. A wrong branch could otherwise change nothing.
    fn leave_trace(&mut self) {
        let [data, base] = [PhysReg::XZR, PhysReg::SP].map(|reg| RegOperand::read(reg).into());
        self.emit_named("STRXui", [data, base, Operand::Imm(32 + self.block.index() as i64)]);
    }

    /// Without PHIs, only these blocks can see this one's values. If there are none, it stores them.
    fn dominated(&mut self, dominators: &[BlockId], exit: Exit) -> Vec<BlockId> {
        let later = (self.block.index() + 1..dominators.len()).map(BlockId::new);
        let heirs: Vec<_> = later.filter(|block| dominators[block.index()] == self.block).collect();
        if heirs.is_empty() && exit != Exit::Return {
            self.store_unread();
        }
        heirs
    }

    /// Gives PHIs something hard to do: values that trade places on each trip, or lack one path.
    fn feed_joins(&mut self, exit: Exit) {
        if !self.config.has_virtuals() {
            return;
        }
        match exit {
            Exit::Loop(_) if self.dice.chance(45) => self.rotate(),
            Exit::Fall | Exit::Jump(_) | Exit::Branch(_)
                if self.dice.chance(self.mix.undefined * 2) =>
            {
                let reg = self.dice.pick(&self.pool.variables);
                let variable = Storage::of(&self.function, RegOperand::read(reg));
                let member = self.dice.pick(variable.lanes.cells());
                let part =
                    self.view(member, variable.shape().times(1)).filter(|_| self.dice.chance(70));
                self.undefine(part.unwrap_or(variable));
                // The other paths' values are worth observing.
                self.state.of_mut(member).unread = true;
            }
            _ => {}
        }
    }

    fn close(&mut self, exit: Exit, entries: &[Option<State>]) {
        let next = Operand::Block(self.block + 1);
        match exit {
            Exit::Return => return self.leave(),
            Exit::Jump(target) => return self.emit_named("B", [Operand::Block(target)]),
            // A block whose arms meet at once ends in a test, and yet is the only way on.
            Exit::Fall if self.mix.aim == Aim::Hoisting && self.dice.chance(25) => {
                self.branch(self.block + 1)
            }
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
        if self.mix.uses(Step::Test) && self.dice.chance(85) {
            self.test_and_branch(target);
        } else if self.dice.chance(35) {
            self.ensure_flags();
            self.branch_on_flags(target);
        } else {
            let shape = self.general_shape();
            let mut tested = self.source(shape, &[]);
            if self.config.form == Form::Ssa && self.dice.chance(25) {
                tested = self.replace(tested);
            }
            let bit = self.dice.chance(60).then(|| self.bit_of(shape));
            self.branch_on(tested, bit, target);
        }
    }

    /// Gives `place` another value, and returns a temporary that holds the old one. A branch on
    /// that reads a register after the point where a PHI's copy would overwrite it.
    fn replace(&mut self, place: Storage) -> Storage {
        let old = self.temporary(RegClass::of(place.shape()));
        self.emit_copy(old, place.operand);
        let new = self.source(place.shape(), &[place]);
        self.emit_copy(place, new.operand);
        old
    }

    pub(super) fn branch_on_flags(&mut self, target: BlockId) {
        let condition = self.condition();
        self.emit_named("Bcc", [condition, Operand::Block(target)]);
    }

    /// A condition code that has an opposite. LLVM inverts the two that always hold into each other.
    pub(super) fn condition(&mut self) -> Operand {
        // Most folds are for conditions that read only N or Z.
        let plain = self.dice.chance(45).then(|| self.dice.pick(&[0, 1, 4, 5]));
        Operand::Imm(plain.unwrap_or_else(|| self.dice.below(14) as i64))
    }

    /// Branches on whether `tested`, or one bit of it, is zero.
    pub(super) fn branch_on(&mut self, tested: Storage, bit: Option<i64>, target: BlockId) {
        let if_zero = self.dice.pick(&[true, false]);
        self.branch_on_zero(tested, bit, if_zero, target);
    }

    pub(super) fn branch_on_zero(
        &mut self,
        tested: Storage,
        bit: Option<i64>,
        if_zero: bool,
        target: BlockId,
    ) {
        let test = if bit.is_some() { "TB" } else { "CB" };
        let name = format!("{test}{}{}", if if_zero { "Z" } else { "NZ" }, letter(tested.shape()));
        let operands =
            [Some(tested.operand.into()), bit.map(Operand::Imm), Some(Operand::Block(target))];
        let operands = operands.into_iter().flatten().collect();
        self.emit_fitted(Instruction::complete(Opcode::named(&name), operands));
    }
}
