//! What a function may hold that is outside the model.

use super::{Flaw, Form, Rule, Verifier};
use crate::function::masked_register;
use crate::opaque::is_system_register;
use crate::{Instruction, InstructionFlags, Operand, Operation, PhysReg, Reg, RegOperand};

impl Verifier<'_> {
    /// Names whatever the function uses that we can't model.
    pub(super) fn check_model(&mut self) {
        let function = self.function;
        let convention = self.abi.unknown_convention.iter();
        let convention = convention.map(|name| format!("the convention {name} is not modelled"));
        let no_body = function.blocks.is_empty().then(|| "the function has no body".into());
        for message in no_body.into_iter().chain(convention) {
            self.flaws.push(Flaw { rule: Rule::Unsupported, message, position: function.position });
        }
        for (id, block) in function.blocks.iter_enumerated() {
            let mut others = block.other_live_ins.iter();
            if let Some(live_in) =
                others.find(|t| !is_system_register(t) && masked_register(t).is_none())
            {
                self.report_block(Rule::Unsupported, id, format!("has the live-in {live_in}"));
            }
            if block.has_attribute("ehfunclet-entry") {
                self.report_block(Rule::Unsupported, id, "starts a funclet, which is not modelled");
            }
        }
        for (at, instruction) in function.located().filter(|(_, i)| !i.is_debug()) {
            let feature =
                unmodelled_form(instruction).or_else(|| self.unmodelled_operand(instruction));
            if let Some(feature) = feature {
                self.report(Rule::Unsupported, at, format!("{feature} is not modelled"));
            }
        }
    }

    fn unmodelled_operand(&self, instruction: &Instruction) -> Option<String> {
        use Operation::{Call, CallFrame, Return, TailCall};
        let is_plain = |operand: &Operand| match operand {
            Operand::Text(_) => false,
            _ => operand
                .reg()
                .and_then(RegOperand::virt)
                .is_none_or(|reg| self.function.virtuals[reg].class.is_some()),
        };
        if instruction.operands.iter().all(is_plain) {
            return None;
        }
        let is_control = matches!(instruction.operation(), Call | TailCall | Return);
        let conduct = instruction.conduct();
        // An implicit use matters to a value only beside an implicit def, or where it is observed.
        let ignores_uses = || {
            self.form != Form::Allocated
                && !is_control
                && conduct.is_none_or(|conduct| !conduct.is_variadic)
                && instruction.defs().all(|def| !def.implicit || def.phys() == Some(PhysReg::NZCV))
        };
        let may_write_system =
            conduct.is_some() || is_control || instruction.operation() == CallFrame;
        instruction.operands.iter().find_map(|operand| match operand {
            _ if operand.is_symbolic() || operand.is_upper_half_use() && ignores_uses() => None,
            _ if operand.system_register().is_some_and(|(_, is_def)| {
                conduct.is_some() || operand.is_implicit() && (may_write_system || !is_def)
            }) =>
            {
                None
            }
            _ if instruction.is_assembly() && operand.assembly_words().is_some() => None,
            Operand::Text(text) => Some(format!("the operand `{text}`")),
            Operand::Reg(RegOperand { reg: Reg::Virt(reg), .. }) => {
                let info = &self.function.virtuals[*reg];
                info.class.is_none().then(|| format!("the register class `{}`", info.class_name))
            }
            _ => None,
        })
    }
}

fn unmodelled_form(instruction: &Instruction) -> Option<String> {
    let has_in_trailer = |text| instruction.trailer.as_ref().is_some_and(|own| own.contains(text));
    let feature = match instruction.operation() {
        _ if instruction.flags.has(InstructionFlags::OPENS_BUNDLE)
            && instruction.regs().any(|operand| operand.virt().is_some()) =>
        {
            "a bundle of virtual registers"
        }
        Operation::Unknown if instruction.name().starts_with("G_") => {
            "generic MIR, which GlobalISel has yet to select (stop llc after instruction-select),"
        }
        Operation::Unknown if instruction.is_branching_assembly() => return None,
        Operation::Unknown => {
            let branches = instruction.conduct().is_some_and(|conduct| conduct.ends_block)
                || instruction.operands.iter().any(|operand| operand.block().is_some());
            return branches.then(|| format!("the branch {}", instruction.name()));
        }
        Operation::Branch(_) | Operation::Jump | Operation::Phi
            if instruction.defs().any(|def| def.implicit) && !instruction.is_indirect_jump() =>
        {
            "an implicit def on a branch or PHI"
        }
        Operation::Annotation if instruction.name() == "BUNDLE" => {
            return has_in_trailer(" %").then(|| "a bundle of virtual registers".into());
        }
        Operation::Annotation if has_in_trailer(", implicit") => "an operand after a directive",
        Operation::Call if instruction.mask().is_none() => {
            let is_unknown_mask =
                |o: &Operand| matches!(o, Operand::Text(t) if t.starts_with("csr_"));
            return (!instruction.operands.iter().any(is_unknown_mask))
                .then(|| "a call without a register mask".into());
        }
        Operation::Call | Operation::TailCall => return None,
        _ if instruction.mask().is_some() => "a register mask outside a call",
        _ => return None,
    };
    Some(feature.into())
}
