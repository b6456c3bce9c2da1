//! Questions about a shrunk function and what a pass made of it.

use copyproof_mir::opcode::IntegerOp;
use copyproof_mir::{Function, Instruction, Opcode, Operation, PhysReg, RegOperand, UnitSet};

pub(super) struct Change<'f> {
    pub(super) before: &'f Function,
    /// The original again, where there is no result.
    pub(super) after: &'f Function,
}

fn count(function: &Function, kind: impl Fn(&Instruction) -> bool) -> usize {
    function.instructions().filter(|instruction| kind(instruction)).count()
}

impl Change<'_> {
    pub(super) fn is_virtual(&self) -> bool {
        self.has(|i| i.regs().any(|operand| operand.virt().is_some()))
    }

    pub(super) fn count(&self, kind: impl Fn(&Instruction) -> bool) -> usize {
        count(self.before, kind)
    }

    pub(super) fn has(&self, kind: impl Fn(&Instruction) -> bool) -> bool {
        self.count(kind) > 0
    }

    pub(super) fn gains(&self, kind: impl Fn(&Instruction) -> bool) -> bool {
        count(self.after, &kind) > self.count(&kind)
    }

    pub(super) fn loses(&self, kind: impl Fn(&Instruction) -> bool) -> bool {
        count(self.after, &kind) < self.count(&kind)
    }

    /// Whether a compare is gone, or has passed its job to another opcode.
    pub(super) fn folds_compare(&self) -> bool {
        let mut compares = self.before.instructions().filter(|i| i.opcode.facts().sets_flags());
        compares.any(|compare| self.loses(|i| i.opcode == compare.opcode))
    }

    /// Whether a select's result is compared.
    pub(super) fn tests_select(&self) -> bool {
        let after_select = self.before.instructions().skip_while(|i| !is_select(i));
        after_select.skip(1).any(|instruction| instruction.opcode.facts().sets_flags())
    }

    /// Whether a call does more than observe the damage. One that comes first only supplies values, or a way into a
    /// landing pad.
    pub(super) fn reads_after_call(&self) -> bool {
        let from_call =
            self.before.instructions().skip(1).skip_while(|i| i.operation() != Operation::Call);
        let mut reads = from_call.skip(1).flat_map(Instruction::reads);
        reads.any(|operand| operand.phys() != Some(PhysReg::SP))
    }

    /// Whether the result writes more than an implicit def names, and something reads the excess.
    pub(super) fn clobbers_neighbour(&self) -> bool {
        self.after.located().any(|(at, instruction)| {
            let Some(wanted) = implicit_def(instruction) else { return false };
            let written = instruction.defs().fold(UnitSet::EMPTY, |all, def| all | def.units());
            let later = &self.after.blocks[at.block].instructions[at.index + 1..];
            later
                .iter()
                .flat_map(Instruction::reads)
                .any(|o| o.units().intersects(written - wanted.units()))
        })
    }

    /// Whether an instruction that is no copy names a copy's register by another name.
    pub(super) fn views_copied_register(&self) -> bool {
        let (copies, others): (Vec<_>, Vec<_>) =
            self.before.instructions().partition(|i| is_copy(i));
        let mut named =
            others.iter().filter(|i| !i.operation().is_barrier()).flat_map(|i| i.regs());
        named.any(|view| {
            let mut copied = copies.iter().flat_map(|copy| copy.defs());
            copied.any(|own| own.reg != view.reg && own.units().intersects(view.units()))
        })
    }

    /// Whether the instructions other than copies name other registers in these operands.
    pub(super) fn changes_real_operands(&self, wanted: fn(&RegOperand) -> bool) -> bool {
        let [before, after] = [self.before, self.after].map(|function| {
            let real = function.instructions().filter(|i| !is_copy(i));
            real.flat_map(Instruction::regs).filter(move |o| wanted(o)).map(|operand| operand.reg)
        });
        !before.eq(after)
    }
}

pub(super) fn is_copy(instruction: &Instruction) -> bool {
    instruction.opcode == Opcode::COPY || instruction.is_move()
}

pub(super) fn is_select(instruction: &Instruction) -> bool {
    matches!(instruction.operation(), Operation::Integer(IntegerOp::Select { .. }))
}

/// The implicit def that says which register an instruction's result is a part of.
pub(super) fn implicit_def(instruction: &Instruction) -> Option<&RegOperand> {
    let has_result = instruction.defs().any(|def| !def.implicit);
    let mut defs =
        instruction.defs().filter(|_| has_result && instruction.operation() != Operation::Kill);
    defs.find(|def| def.implicit && def.phys() != Some(PhysReg::NZCV))
}
