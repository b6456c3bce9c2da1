//! Computations that are made again. Whether the second is redundant depends on all that lies between.

use copyproof_mir::{Instruction, InstructionFlags, Operand, PhysReg, RegOperand, Shape};

use super::Builder;
use crate::catalog::Family;
use crate::mix::Step;
use crate::pool::Storage;

impl Builder<'_> {
    /// Keeps `instruction` for later, if it has one result that is free to go anywhere.
    pub(super) fn remember(&mut self, instruction: &Instruction) {
        let results = instruction.defs().filter(|def| !def.implicit);
        // Before allocation, a block has no live-ins for a repeat to read.
        let is_passing = |own: &RegOperand| {
            !own.implicit && own.phys().is_some_and(|reg| !reg.is_zero() && reg != PhysReg::SP)
        };
        if self.mix.uses(Step::Repeat)
            && !(self.config.has_virtuals() && instruction.reads().any(is_passing))
            && results.map(|def| def.early_clobber).eq([false])
            && instruction.spec(0).is_some_and(|spec| spec.is_def)
            && instruction.ties().next().is_none()
        {
            self.computed.push(instruction.clone());
        }
    }

    pub(super) fn repeat(&mut self) {
        let has_inputs = |earlier: &&Instruction| {
            let mut inputs =
                earlier.reads().filter(|own| !own.implicit || own.phys() == Some(PhysReg::NZCV));
            inputs.all(|own| self.state.is_defined(&self.function.lanes(own)))
        };
        let usable: Vec<_> = self.computed.iter().rev().filter(has_inputs).take(6).collect();
        if usable.is_empty() {
            return self.machine_step(Family::Constant);
        }
        // After allocation, only what reads no register is ever known to be the same again.
        let constants: Vec<_> =
            usable.iter().copied().filter(|own| own.reads().next().is_none()).collect();
        let prefers_constants = !self.config.has_virtuals() && self.dice.chance(70);
        if prefers_constants && constants.is_empty() {
            return self.machine_step(Family::Constant);
        }
        let usable = if prefers_constants { constants } else { usable };
        let earlier = self.dice.pick(&usable).clone();
        let old = Storage::of(
            &self.function,
            RegOperand { is_def: false, undef: false, ..*earlier.reg(0) },
        );
        let is_pooled = self.pool.cells(old.shape().bank).contains(&old.first());
        let result = match earlier.spec(0) {
            _ if old.operand.phys().is_some_and(PhysReg::is_zero) => old,
            Some(spec) if self.config.has_virtuals() => self.temporary(spec.class),
            _ if is_pooled && self.dice.chance(80) => old,
            _ => self.vacancy(old.shape(), &[]).unwrap_or(old),
        };
        // A result that nothing has read is dead, and no pass would keep it for later.
        if prefers_constants
            && is_pooled
            && self.state.is_unread(&old.lanes)
            && self.state.is_defined(&old.lanes)
        {
            self.consume(old);
        }
        let mut again = Instruction::complete(earlier.opcode, earlier.explicit().into());
        (again.operands[0], again.trailer) = (result.operand.into(), earlier.trailer);
        self.vary(&mut again);
        self.emit_fitted(again);
        if result.operand.virt().is_some() && result.shape() != Shape::P {
            let destination = self.destination(result.shape(), &[]);
            self.emit_copy(destination, result.operand);
        }
    }

    /// Sometimes makes a near miss: the inputs the other way round, or a promise of its own.
    fn vary(&mut self, again: &mut Instruction) {
        let class = |index| again.spec(index).map(|spec| spec.class);
        let is_reg = |index: usize| again.operands.get(index).and_then(Operand::reg).is_some();
        let is_sum =
            ["ADDW", "ADDX", "SUBW", "SUBX"].iter().any(|own| again.name().starts_with(own));
        match self.dice.below(8) {
            0 | 1 if class(1).is_some() && class(1) == class(2) && is_reg(1) => {
                again.operands.swap(1, 2)
            }
            2 if is_sum && self.config.has_virtuals() => again.flags.set(InstructionFlags::NSW),
            _ => {}
        }
    }
}
