//! Instructions and operands that speak of liveness or debugging, and compute nothing.

use copyproof_mir::{Bank, Instruction, Opcode, Operand, Operation, PhysReg, RegOperand, Shape};

use super::Builder;
use crate::Aim;
use crate::pool::Storage;

impl Builder<'_> {
    pub(super) fn implicit_def(&mut self) {
        let shape = self.available_shape();
        let place = self.destination(shape, &[]);
        self.undefine(place);
    }

    pub(super) fn undefine(&mut self, place: Storage) {
        let def = self.def(place);
        self.emit(Instruction::new(Opcode::IMPLICIT_DEF, vec![def.into()]));
    }

    /// What is left of a copy between two views of one register.
    pub(super) fn kill(&mut self) {
        let shape = self.available_shape();
        let part = self.source(shape, &[]);
        let whole = self.super_register(part).filter(|whole| self.state.is_readable(&whole.lanes));
        let whole = whole.unwrap_or(part).operand;
        let write = |operand| Operand::Reg(RegOperand { is_def: true, ..operand });
        let operands = match self.dice.below(3) {
            0 => vec![write(part.operand), part.operand.into(), whole.implicitly().into()],
            1 if shape.count == 1 => {
                let widest = part.first().unit().map_or(whole, |u| RegOperand::read(u.whole()));
                vec![write(widest), part.operand.into()]
            }
            _ => {
                let kept = [whole.implicitly().into(), write(whole.implicitly())];
                [write(part.operand), part.operand.into()].into_iter().chain(kept).collect()
            }
        };
        self.emit(Instruction::new(Opcode::KILL, operands));
    }

    /// The short form, which needs no metadata and so no embedded IR.
    pub(super) fn debug_value(&mut self) {
        let shape = self.available_shape();
        let lately = self.lately_written().filter(|place| self.state.is_readable(&place.lanes));
        let place = lately.unwrap_or_else(|| self.source(shape, &[]));
        self.emit(Instruction::new(Opcode::DBG_VALUE, vec![place.operand.into(), Operand::NoReg]));
    }

    /// Sometimes adds the implicit operands that allocation leaves where a sub-register was named.
    pub(super) fn add_super_registers(&mut self, instruction: &mut Instruction) {
        // That is how a move says that the zeros above its result matter.
        let percent =
            if instruction.is_move() { self.mix.implicit.max(40) } else { self.mix.implicit };
        if self.config.has_virtuals() || !self.dice.chance(percent) {
            return;
        }
        let whole_of = |this: &mut Self, operand: Option<&RegOperand>| {
            this.super_register(Storage::physical(operand?.phys()?))
        };
        let explicit = || instruction.regs().filter(|operand| !operand.implicit);
        // With a second def, a super-register of the first might cover that too.
        let lone = explicit().filter(|operand| operand.is_def).count() == 1;
        let written =
            whole_of(self, explicit().find(|def| def.is_def && lone && !def.early_clobber));
        let read = whole_of(self, explicit().filter(|operand| operand.reads()).last());

        let is_copy = instruction.operation() == Operation::Copy;
        let read = read.filter(|_| self.dice.chance(if is_copy { 40 } else { 15 }));
        let kept = written.filter(|whole| whole.shape().count > 1 && self.dice.chance(75));
        // Reading it must not cast doubt on a real instruction's result.
        for whole in read.into_iter().chain(kept) {
            if self.state.is_defined(&whole.lanes)
                || is_copy && self.state.is_readable(&whole.lanes)
            {
                instruction.operands.push(whole.operand.implicitly().into());
            }
        }
        if let Some(whole) = written.filter(|_| self.dice.chance(80)) {
            let def = RegOperand { is_def: true, ..whole.operand };
            instruction.operands.push(def.implicitly().into());
        }
    }

    /// Sometimes says that `instruction` spoils one more register, as a pseudo-instruction may.
    pub(super) fn add_scratch(&mut self, instruction: &mut Instruction) {
        if self.config.has_virtuals()
            || self.mix.aim == Aim::Copies
            || instruction.operation().is_terminator()
            || !self.dice.chance(self.mix.implicit / 4)
        {
            return;
        }
        let named: Vec<_> =
            instruction.regs().map(|own| Storage::of(&self.function, *own)).collect();
        let scratch = self.vacancy(Shape::X, &named);
        let def = |place: Storage| RegOperand { is_def: true, ..place.operand }.implicitly().into();
        instruction.operands.extend(scratch.map(def));
    }

    /// A larger physical register around `part`.
    fn super_register(&mut self, part: Storage) -> Option<Storage> {
        let (reg, shape) = (part.operand.phys()?, part.shape());
        if shape.bank != Bank::Vector {
            return self.view(part.first(), Shape::X).filter(|_| shape == Shape::W);
        }
        if shape.is_narrow() && self.dice.chance(70) {
            return self.view(part.first(), Shape::Q.times(shape.count));
        }
        if self.mix.is_scalable() && !shape.is_scalable() && self.dice.chance(50) {
            return self.view(part.first(), Shape::Z.times(shape.count));
        }
        let extra = self.dice.between(1, 2).min(4 - shape.count);
        let whole = Shape { bits: shape.bits.max(64), count: shape.count + extra, ..shape };
        // Only a tuple's first member has parts narrower than the tuple's own that LLVM names alike.
        let before = if shape.bits < 64 { 0 } else { self.dice.between(0, extra) };
        (extra > 0).then(|| Storage::physical(PhysReg::new(whole, reg.number() + 32 - before)))
    }
}
