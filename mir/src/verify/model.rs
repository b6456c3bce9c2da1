//! What a function may hold that is outside the model.

use super::{Diagnostic, Feature, Problem, Site, Verifier};
use crate::function::masked_register;
use crate::opaque::is_system_register;
use crate::{Instruction, InstructionFlags, Opcode, Operand, Operation, Reg, RegOperand};

impl Verifier<'_> {
    /// Names whatever the function uses that we can't model.
    pub(super) fn check_model(&mut self) {
        let function = self.function;
        let no_body = function.blocks.is_empty().then_some(Feature::NoBody);
        let convention = self.abi.unknown_convention.clone().map(Feature::Convention);
        for problem in no_body.into_iter().chain(convention).map(Problem::Unmodelled) {
            self.found.push(Diagnostic { problem, site: Site::Function });
        }
        for (id, block) in function.blocks.iter_enumerated() {
            let mut others = block.other_live_ins.iter();
            if let Some(live_in) =
                others.find(|t| !is_system_register(t) && masked_register(t).is_none())
            {
                self.report_block(id, Problem::Unmodelled(Feature::LiveIn(live_in.clone())));
            }
        }
        for (at, instruction) in function.located().filter(|(_, i)| !i.is_debug()) {
            let feature =
                unmodelled_form(instruction).or_else(|| self.unmodelled_operand(instruction));
            if let Some(feature) = feature {
                self.report(at, Problem::Unmodelled(feature));
            }
        }
    }

    fn unmodelled_operand(&self, instruction: &Instruction) -> Option<Feature> {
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
        let effects = instruction.side_effects();
        let may_write_system =
            effects.is_some() || is_control || instruction.operation() == CallFrame;
        instruction.operands.iter().find_map(|operand| match operand {
            _ if operand.is_symbolic() || operand.upper_half().is_some() => None,
            _ if operand.system_register().is_some_and(|(_, is_def)| {
                effects.is_some() || operand.is_implicit() && (may_write_system || !is_def)
            }) =>
            {
                None
            }
            _ if instruction.is_assembly() && operand.assembly_words().is_some() => None,
            Operand::Text(text) => Some(Feature::Operand(text.clone())),
            Operand::Reg(RegOperand { reg: Reg::Virt(reg), .. }) => {
                let info = &self.function.virtuals[*reg];
                info.class.is_none().then(|| Feature::Class(info.class_name.clone()))
            }
            _ => None,
        })
    }
}

fn unmodelled_form(instruction: &Instruction) -> Option<Feature> {
    let has_in_trailer = |text| instruction.trailer.as_ref().is_some_and(|own| own.contains(text));
    let feature = match instruction.operation() {
        _ if instruction.flags.has(InstructionFlags::OPENS_BUNDLE)
            && instruction.regs().any(|operand| operand.virt().is_some()) =>
        {
            Feature::VirtualBundle
        }
        Operation::Unknown if instruction.name().starts_with("G_") => Feature::GenericMir,
        Operation::Unknown if instruction.is_branching_assembly() => return None,
        Operation::Unknown => {
            let branches = instruction.side_effects().is_some_and(|effects| effects.ends_block)
                || instruction.opcode == Opcode::UNKNOWN
                    && instruction.operands.iter().any(|operand| operand.block().is_some());
            return branches.then(|| Feature::Branch(instruction.name().into()));
        }
        Operation::Branch(_) | Operation::Jump | Operation::Phi
            if instruction.defs().any(|def| def.implicit) && !instruction.is_indirect_jump() =>
        {
            Feature::DefOnEdge
        }
        Operation::Annotation if instruction.name() == "BUNDLE" => {
            return has_in_trailer(" %").then_some(Feature::VirtualBundle);
        }
        Operation::Annotation if has_in_trailer(", implicit") => Feature::DirectiveOperand,
        Operation::Call | Operation::TailCall => return None,
        _ if instruction.mask().is_some() => Feature::StrayMask,
        _ => return None,
    };
    Some(feature)
}
