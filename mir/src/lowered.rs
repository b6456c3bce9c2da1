//! Instructions that are another in all but name. Most are what LLVM makes of a COPY on one core or
//! another.

use std::borrow::Cow;

use crate::{
    Bank, Function, Instruction, Location, Opcode, Operand, Operation, PhysReg, RegOperand, Shape,
    Unit,
};

/// The number by which MRS and MSR name the flags.
const FLAGS: i64 = 0xda10;

impl Function {
    /// `self` with that other in the place of each of those. Every instruction keeps its location.
    ///
    /// A real move also zeroes all above its result, which is left to the caller.
    pub fn with_plainest_opcodes(&self) -> Cow<'_, Self> {
        let mut raised = Cow::Borrowed(self);
        // Vector instructions may be illegal in one of the two streaming modes, and a COPY is not.
        let (mut has_modes, changes_mode) = (None, Instruction::changes_streaming_mode);
        for (at, instruction) in self.located() {
            if let Some(copy) = instruction.as_copy() {
                let is_general = copy
                    .regs()
                    .any(|own| own.phys().is_some_and(|reg| reg.shape().bank == Bank::General));
                if is_general
                    || !*has_modes.get_or_insert_with(|| self.instructions().any(changes_mode))
                {
                    raised.to_mut()[at] = copy;
                }
            } else if let Some(plain) = instruction.as_plain_value(self) {
                raised.to_mut()[at] = plain;
            } else if let Some(copy) = self.copy_through_stack(at) {
                raised.to_mut()[at] = Instruction::new(Opcode::KILL, Vec::new());
                raised.to_mut()[Location { index: at.index + 1, ..at }] = copy;
            }
        }
        raised
    }

    /// Without NEON, a Q register is pushed and then popped into another.
    fn copy_through_stack(&self, at: Location) -> Option<Instruction> {
        let [push, pop, ..] = &self.blocks[at.block].instructions[at.index..] else { return None };
        let moves_stack = |own: &Instruction, name: &str, bytes| {
            own.name() == name
                && own.trailer.as_deref().is_none_or(|text| !text.contains("::"))
                && own.regs().all(|operand| operand.phys().is_some())
                && matches!(own.explicit(), [_, _, Operand::Reg(base), Operand::Imm(step)]
                    if base.phys() == Some(PhysReg::SP) && !base.undef && *step == bytes)
        };
        let has_red_zone = || {
            let info = self.tree("machineFunctionInfo");
            info.is_some_and(|info| {
                info.get("hasRedZone").is_some_and(|own| own.boolean().ok() != Some(false))
            })
        };
        (moves_stack(push, "STRQpre", -16)
            && moves_stack(pop, "LDRQpost", 16)
            && push.explicit().len() == push.operands.len()
            && !has_red_zone())
        .then(|| pop.copying(*pop.reg(1), *push.reg(1)))
    }
}

impl Instruction {
    /// Pseudo-instructions for zero, and for no value in particular.
    fn as_plain_value(&self, function: &Function) -> Option<Self> {
        let (Operation::Unknown, [Operand::Reg(result)]) = (self.operation(), self.explicit())
        else {
            return None;
        };
        let is = |shape| function.try_lanes(result).is_some_and(|lanes| lanes.shape == shape);
        let from = |zero: PhysReg| vec![(*result).into(), RegOperand::read(zero).into()];
        let (opcode, explicit) = match self.name() {
            "INIT_UNDEF" => (Opcode::IMPLICIT_DEF, vec![(*result).into()]),
            "FMOVS0" if is(Shape::S) => (Opcode::named("FMOVWSr"), from(PhysReg::WZR)),
            "FMOVD0" if is(Shape::D) => (Opcode::named("FMOVXDr"), from(PhysReg::XZR)),
            _ => return None,
        };
        let operands = [&explicit, &self.operands[1..]].concat();
        let has_registers_only = self.operands.iter().all(|operand| operand.reg().is_some());
        (result.is_def && has_registers_only)
            .then(|| Self { position: self.position, ..Self::new(opcode, operands) })
    }

    fn as_copy(&self) -> Option<Self> {
        use Operand::{Imm, Reg};
        if !matches!(
            self.operation(),
            Operation::Integer(_) | Operation::Vector(_) | Operation::Unknown
        ) || self.regs().any(|own| own.virt().is_some())
            || !self.flags.assumptions().is_empty()
        {
            return None;
        }
        let is_same = |a: &RegOperand, b: &RegOperand| (a.reg, a.undef) == (b.reg, b.undef);
        let flags = self.regs().filter(|own| own.phys() == Some(PhysReg::NZCV));
        let flags = |is_def| {
            let own = flags.clone().find(|own| own.is_def == is_def)?;
            Some(RegOperand { implicit: false, ..*own })
        };
        let is_x = |own: &RegOperand| own.phys().is_some_and(|reg| reg.shape() == Shape::X);
        let (to, from) = match (self.name(), self.explicit()) {
            ("ORRv8i8" | "ORRv16i8" | "ORR_ZZZ", [Reg(to), Reg(a), Reg(b)]) if is_same(a, b) => {
                (*to, *b)
            }
            ("ORR_PPzPP", [Reg(to), Reg(a), Reg(b), Reg(c)]) if is_same(a, b) && is_same(b, c) => {
                (*to, *c)
            }
            ("ADDXri", [Reg(to), Reg(from), Imm(0), Imm(0)])
                if (to.units() | from.units()).contains(Unit::SP) =>
            {
                (*to, *from)
            }
            ("MRS", [Reg(to), Imm(FLAGS)]) if is_x(to) => (*to, flags(false)?),
            ("MSR", [Imm(FLAGS), Reg(from)]) if is_x(from) => (flags(true)?, *from),
            ("FMOVSr" | "FMOVDr", [Reg(to), Reg(from)]) => (*to, *from),
            (_, [Reg(to), _, Reg(from), ..])
                if self.is_move() && is_x(to) && self.vouched_bits(from).is_some() =>
            {
                (*to, *from)
            }
            _ => return None,
        };
        // A move that is wider than its value costs some cores nothing.
        let narrowed = |operand: RegOperand, bits| {
            Some(RegOperand {
                reg: operand.phys()?.unit(0).register(bits).into(),
                undef: false,
                ..operand
            })
        };
        let (to, from) = match self.vouched_bits(&from) {
            Some(bits) => (narrowed(to, bits)?, narrowed(from, bits)?),
            None => (to, from),
        };
        let [old, new] = [from, to].map(|own| own.phys().map(PhysReg::shape));
        (old == new || matches!(self.name(), "MRS" | "MSR")).then(|| self.copying(to, from))
    }

    /// A COPY with what this one says of liveness.
    fn copying(&self, to: RegOperand, from: RegOperand) -> Self {
        let mut copy = Self { position: self.position, flags: self.flags, ..Self::copy(to, from) };
        let is_own = |operand: &&Operand| {
            operand.system_register().is_some_and(|(_, is_def)| !is_def)
                || operand.reg().is_some_and(|own| own.phys() == Some(PhysReg::NZCV))
                    && matches!(self.name(), "MRS" | "MSR")
        };
        copy.operands.extend(
            self.operands[self.explicit().len()..].iter().filter(|own| !is_own(own)).cloned(),
        );
        copy
    }

    /// How many low bits of the `undef` read `operand` an implicit use says are read after all. That
    /// is how LLVM widens a move: `$x1 = ORRXrs $xzr, undef $x0, 0, implicit $w0`.
    pub fn vouched_bits(&self, operand: &RegOperand) -> Option<u8> {
        let wide = operand.phys().filter(|reg| operand.undef && reg.shape().count == 1)?;
        let parts = self.reads().filter(|part| part.implicit).filter_map(RegOperand::phys);
        let narrower = parts.filter(|part| wide.offset_of(*part).is_some() && *part != wide);
        narrower.map(|part| part.shape().bits).max()
    }
}
