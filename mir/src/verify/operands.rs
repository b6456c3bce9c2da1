//! The rules for one instruction's operands.

use super::{Form, Rule, Verifier};
use crate::opcode::{Addressing, IntegerOp, Layout, OperandSpec, RegSpec, Role, SecondOperand};
use crate::{Function, Location, Operand, Operation, Reg, RegOperand};

pub(super) fn is_in_class(function: &Function, spec: &RegSpec, operand: &RegOperand) -> bool {
    match operand.reg {
        Reg::Phys(reg) => spec.class.contains(reg),
        Reg::Virt(reg) => {
            let whole = function.virtuals[reg].class;
            let class = whole.and_then(|whole| operand.sub.map_or(Some(whole), |i| whole.part(i)));
            class.is_some_and(|class| class.is_subclass_of(spec.class))
        }
    }
}

fn is_explicit_def(operand: &Operand) -> bool {
    operand.reg().is_some_and(|operand| operand.is_def && !operand.implicit)
}

impl Verifier<'_> {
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
        let is_mixed =
            instruction.operands[explicit..].iter().any(|operand| !operand.is_implicit());
        if is_mixed && instruction.conduct().is_none_or(|conduct| !conduct.is_variadic) {
            return self.report(Rule::Operands, at, "an explicit operand follows an implicit one");
        }
        if instruction.operands.iter().filter(|o| matches!(o, Operand::Mask(_))).count() > 1 {
            return self.report(Rule::Unsupported, at, "a second register mask is not modelled");
        }
        let known = self.flaws.len();
        if !self.check_pseudo(at) && instruction.opcode.conduct().is_none() {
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
        let is_access = matches!(facts.operation, Operation::Memory(_));
        let has_lane =
            matches!(facts.operation, Operation::Memory(op) if op.layout == Layout::Lane);
        let takes_addresses = match facts.operation {
            Operation::Memory(op) => matches!(
                op.addressing,
                Addressing::Offset { .. } | Addressing::Base | Addressing::Indexed
            ),
            Operation::Integer(op) => matches!(
                op,
                IntegerOp::Arithmetic { second: SecondOperand::Immediate, .. }
                    | IntegerOp::MoveWide { .. }
                    | IntegerOp::MoveKeep
            ),
            _ => false,
        };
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
                (OperandSpec::Block(_), Operand::Block(_)) => continue,
                (OperandSpec::Symbol, _) if operand.is_symbolic() => continue,
                (OperandSpec::Imm(_), _)
                    if operand.is_symbolic()
                        && !operand.is_stack_object()
                        && takes_addresses
                        && !has_lane =>
                {
                    continue;
                }
                (OperandSpec::Reg(spec), _)
                    if operand.is_stack_object()
                        && takes_addresses
                        && !spec.is_def
                        && spec.tied_to.is_none()
                        && (spec.role == Role::Base || !is_access) =>
                {
                    continue;
                }
                _ if operand.is_symbolic()
                    || matches!(spec, OperandSpec::Symbol) && operand.imm().is_some() =>
                {
                    return self.report(
                        Rule::Unsupported,
                        at,
                        "an address in this place is not modelled",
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
        if !is_in_class(self.function, spec, operand) {
            let right_size = self.function.shape(operand) == spec.class.shape;
            let rule = if right_size { Rule::RegisterClass } else { Rule::Operands };
            let (reg, class) =
                (self.function.show_reg(operand), spec.class.name().unwrap_or("its class"));
            self.report(rule, at, format!("{reg} is not in {class}"));
        }
    }

    fn check_ties(&mut self, at: Location) {
        let instruction = &self.function[at];
        for (def, used) in instruction.ties() {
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
        let is_last = |(index, def): &(usize, &RegOperand)| {
            !def.early_clobber && !instruction.operands[index + 1..].iter().any(is_explicit_def)
        };
        for (index, def) in instruction.indexed_regs().filter(|def| def.1.is_def && !is_last(def)) {
            let conflicts = |(other_index, other): &(usize, &RegOperand)| {
                let own_input = || instruction.ties().any(|tie| tie == (index, *other_index));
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
