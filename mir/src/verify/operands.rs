//! The rules for one instruction's operands.

use super::{Flaw, Form, Rule, Verifier};
use crate::opcode::{OperandSpec, RegSpec};
use crate::{
    Instruction, InstructionFlags, Location, Operand, Operation, PhysReg, Reg, RegOperand,
};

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
            if let Some(live_in) = block.other_live_ins.first() {
                self.report_block(Rule::Unsupported, id, format!("has the live-in {live_in}"));
            }
            let label = block.label.as_deref().unwrap_or_default();
            let attributes = label.split_once('(').unwrap_or_default().1;
            if ["landing-pad", "ehfunclet", "inlineasm-br"].iter().any(|a| attributes.contains(a)) {
                self.report_block(Rule::Unsupported, id, "is entered from the middle of a block");
            }
        }
        for (at, instruction) in function.located() {
            if let Some(feature) = self.unmodelled(instruction) {
                self.report(Rule::Unsupported, at, format!("{feature} is not modelled"));
            }
        }
    }

    fn unmodelled(&self, instruction: &Instruction) -> Option<String> {
        match instruction.operation() {
            Operation::Unknown => return Some(format!("the opcode {}", instruction.name())),
            _ if instruction.flags.has(InstructionFlags::OPENS_BUNDLE) => {
                return Some("a bundle".into());
            }
            Operation::Debug => return None,
            Operation::Branch(_) | Operation::Jump | Operation::Phi
                if instruction.defs().any(|def| def.implicit) =>
            {
                return Some("an implicit def on a branch or PHI".into());
            }
            Operation::Annotation
                if instruction.trailer.as_ref().is_some_and(|text| text.contains(", implicit")) =>
            {
                return Some("an operand after a directive".into());
            }
            Operation::Call
                if instruction
                    .operands
                    .iter()
                    .all(|o| !matches!(o, Operand::Mask(_) | Operand::Text(_))) =>
            {
                return Some("a call without a register mask".into());
            }
            Operation::Call | Operation::TailCall => {}
            _ if instruction.mask().is_some() => {
                return Some("a register mask outside a call".into());
            }
            _ => {}
        }
        // An implicit use matters to a value only beside an implicit def, or where it is observed.
        let ignores_uses = || {
            self.form != Form::Allocated
                && !matches!(
                    instruction.operation(),
                    Operation::Call | Operation::TailCall | Operation::Return
                )
                && instruction.defs().all(|def| !def.implicit || def.phys() == Some(PhysReg::NZCV))
        };
        instruction.operands.iter().find_map(|operand| match operand {
            _ if operand.is_upper_half_use() && ignores_uses() => None,
            Operand::Text(text) => Some(format!("the operand `{text}`")),
            Operand::Reg(RegOperand { reg: Reg::Virt(reg), .. }) => {
                let info = &self.function.virtuals[*reg];
                info.class.is_none().then(|| format!("the register class `{}`", info.class_name))
            }
            _ => None,
        })
    }

    pub(super) fn check_instruction(&mut self, at: Location) {
        let (function, instruction) = (self.function, &self.function[at]);
        if instruction.is_debug() {
            if instruction.defs().next().is_some() {
                self.report(Rule::Operands, at, "a debug instruction defines a register");
            }
            return;
        }
        if let Some(operand) = instruction.regs().find(|o| function.try_lanes(o).is_none()) {
            let problem = format!("{} names no part of its register", function.show_reg(operand));
            return self.report(Rule::Operands, at, problem);
        }
        let explicit = instruction.explicit().len();
        if instruction.operands[explicit..].iter().any(|operand| !operand.is_implicit()) {
            return self.report(Rule::Operands, at, "an explicit operand follows an implicit one");
        }
        if instruction.operands.iter().filter(|o| matches!(o, Operand::Mask(_))).count() > 1 {
            return self.report(Rule::Unsupported, at, "a second register mask is not modelled");
        }
        let known = self.flaws.len();
        if !self.check_pseudo(at) {
            self.check_against_table(at);
        }
        if self.flaws[known..].iter().all(|flaw| flaw.rule.leaves_meaning()) {
            self.check_ties(at);
            self.check_overlaps(at);
            self.check_register_flags(at);
        }
    }

    fn check_against_table(&mut self, at: Location) {
        let instruction = &self.function[at];
        let (facts, explicit) = (instruction.opcode.facts(), instruction.explicit());
        if explicit.len() != facts.operands.len() {
            let (wanted, found) = (facts.operands.len(), explicit.len());
            let problem = format!("{} takes {wanted} explicit operands, not {found}", facts.name);
            return self.report(Rule::Operands, at, problem);
        }
        for (index, (spec, operand)) in facts.operands.iter().zip(explicit).enumerate() {
            let wanted = match (spec, operand) {
                (OperandSpec::Reg(spec), Operand::Reg(operand))
                    if spec.is_def == operand.is_def =>
                {
                    self.check_class(at, spec, operand);
                    continue;
                }
                (OperandSpec::Imm(spec), Operand::Imm(value)) if spec.legal.allows(*value) => {
                    continue;
                }
                (OperandSpec::Block(_), Operand::Block(_))
                | (OperandSpec::Symbol, Operand::Symbol(_)) => continue,
                (OperandSpec::Imm(_), Operand::Symbol(_))
                | (OperandSpec::Symbol, Operand::Imm(_)) => {
                    return self.report(
                        Rule::Unsupported,
                        at,
                        "an address as an immediate is not modelled",
                    );
                }
                (OperandSpec::Imm(_), _) => "an immediate that the instruction can encode",
                (OperandSpec::Reg(RegSpec { is_def: true, .. }), _) => "a register def",
                (OperandSpec::Reg(_), _) => "a register use",
                (OperandSpec::Block(_), _) => "a block",
                (OperandSpec::Symbol, _) => "a symbol",
            };
            self.report(Rule::Operands, at, format!("operand {index} must be {wanted}"));
        }
        // LLVM lets a call list whichever implicit operands it likes.
        let is_call = matches!(facts.operation, Operation::Call | Operation::TailCall);
        for required in facts.implicit.iter().filter(|_| !is_call) {
            let same =
                |o: &RegOperand| o.implicit && (o.reg, o.is_def) == (required.reg, required.is_def);
            if !instruction.regs().any(same) {
                let kind = if required.is_def { "implicit-def" } else { "implicit" };
                let reg = self.function.show_reg(required);
                self.report(Rule::Operands, at, format!("`{kind} {reg}` is missing"));
            }
        }
    }

    fn check_class(&mut self, at: Location, spec: &RegSpec, operand: &RegOperand) {
        let fits = match operand.reg {
            Reg::Phys(reg) => spec.class.contains(reg),
            Reg::Virt(reg) => {
                let whole = self.function.virtuals[reg].class;
                let class =
                    whole.and_then(|whole| operand.sub.map_or(Some(whole), |i| whole.part(i)));
                class.is_some_and(|class| class.is_subclass_of(spec.class))
            }
        };
        if !fits {
            let right_size = self.function.shape(operand) == spec.class.shape;
            let rule = if right_size { Rule::RegisterClass } else { Rule::Operands };
            let (reg, class) =
                (self.function.show_reg(operand), spec.class.name().unwrap_or("its class"));
            self.report(rule, at, format!("{reg} is not in {class}"));
        }
    }

    fn check_ties(&mut self, at: Location) {
        let instruction = &self.function[at];
        for (def, used) in instruction.opcode.facts().ties() {
            let (def, used) = (instruction.reg(def), instruction.reg(used));
            let binding =
                self.form == Form::TwoAddress || def.phys().is_some() && used.phys().is_some();
            if binding && self.function.lanes(def) != self.function.lanes(used) {
                let (def, used) = (self.function.show_reg(def), self.function.show_reg(used));
                self.report(Rule::Tie, at, format!("{def} and {used} are tied, but differ"));
            }
        }
    }

    fn check_overlaps(&mut self, at: Location) {
        let (function, instruction) = (self.function, &self.function[at]);
        for (index, def) in instruction.indexed_regs().filter(|(_, operand)| operand.is_def) {
            let conflicts = |(other_index, other): &(usize, &RegOperand)| {
                let own_input =
                    || instruction.opcode.facts().ties().any(|tie| tie == (index, *other_index));
                let must_differ = match other.is_def {
                    true => index < *other_index && !other.implicit,
                    false => def.early_clobber && other.reads() && !other.implicit && !own_input(),
                };
                must_differ && function.lanes(def).overlaps(&function.lanes(other))
            };
            if let Some((_, other)) = instruction.indexed_regs().find(conflicts) {
                let kind = if other.is_def { "the def" } else { "the early-clobber def" };
                let (def, other) = (function.show_reg(def), function.show_reg(other));
                self.report(Rule::Overlap, at, format!("{kind} {def} overlaps {other}"));
            }
        }
    }

    fn check_register_flags(&mut self, at: Location) {
        for operand in self.function[at].regs() {
            let reg = self.function.show_reg(operand);
            if operand.renamable && operand.units().intersects(self.abi.reserved) {
                self.report(
                    Rule::Renamable,
                    at,
                    format!("{reg} is reserved, yet marked renamable"),
                );
            }
            let is_allocated = || self.form == Form::Allocated || self.claims("noVRegs");
            if operand.virt().is_some() && is_allocated() {
                self.report(Rule::Form, at, format!("{reg} is virtual, after register allocation"));
            }
        }
    }
}
