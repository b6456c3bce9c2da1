//! The rules for one instruction's operands.

use super::{Feature, Form, OperandKind, Problem, PseudoProblem, Verifier};
use crate::opcode::{Addressing, IntegerOp, Layout, OperandSpec, RegSpec, Role, SecondOperand};
use crate::{Function, Location, Operand, Operation, Reg, RegClass, RegOperand, Shape};

pub(super) fn is_in_class(function: &Function, wanted: RegClass, operand: &RegOperand) -> bool {
    match operand.reg {
        Reg::Phys(reg) => wanted.contains(reg),
        Reg::Virt(reg) => {
            let whole = function.virtuals[reg].class;
            let class = whole.and_then(|whole| operand.sub.map_or(Some(whole), |i| whole.part(i)));
            class.is_some_and(|class| class.is_subclass_of(wanted))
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
                self.report(at, Problem::DebugDef);
            }
            return;
        }
        if let Some(operand) = instruction.regs().find(|o| function.try_lanes(o).is_none()) {
            return self.report(at, Problem::NoSuchPart(*operand));
        }
        let explicit = instruction.explicit().len();
        let is_mixed =
            instruction.operands[explicit..].iter().any(|operand| !operand.is_implicit());
        if is_mixed && instruction.side_effects().is_none_or(|effects| !effects.is_variadic) {
            return self.report(at, Problem::OperandOrder);
        }
        if instruction.operands.iter().filter(|o| matches!(o, Operand::Mask(_))).count() > 1 {
            return self.report(at, Problem::Unmodelled(Feature::StrayMask));
        }
        if instruction.is_opaque_branch() && instruction.target().is_none() {
            return self
                .report(at, Problem::OperandKind(explicit.saturating_sub(1), OperandKind::Block));
        }
        if !instruction.has_whole_groups() {
            return self.report(at, Problem::Pseudo(PseudoProblem::Operands));
        }
        let known = self.found.len();
        if !self.check_pseudo(at) && instruction.opcode.side_effects().is_none() {
            self.check_against_table(at);
        }
        if self.found[known..].iter().all(|found| found.rule().leaves_meaning()) {
            self.check_ties(at);
            self.check_overlaps(at);
            self.check_register_flags(at);
        }
    }

    fn check_against_table(&mut self, at: Location) {
        let instruction = &self.function[at];
        let (facts, explicit) = (instruction.opcode.facts(), instruction.explicit());
        if explicit.len() != facts.operands.len() {
            let counts = [facts.operands.len(), explicit.len()];
            return self.report(at, Problem::OperandCount(&facts.name, counts));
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
                (OperandSpec::Symbol, _) if operand.is_symbolic() || operand.imm().is_some() => {
                    continue;
                }
                (OperandSpec::Imm(_), _)
                    if (operand.is_symbolic() || operand.block().is_some())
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
                        && spec.class.shape == Shape::X
                        && (spec.role == Role::Base || !is_access) =>
                {
                    continue;
                }
                _ if operand.is_symbolic() => {
                    return self.report(at, Problem::Unmodelled(Feature::StrayAddress));
                }
                (OperandSpec::Imm(_), _) => OperandKind::Immediate,
                (OperandSpec::Reg(RegSpec { is_def: true, .. }), _) => OperandKind::Def,
                (OperandSpec::Reg(_), _) => OperandKind::Use,
                (OperandSpec::Block(_), _) => OperandKind::Block,
                (OperandSpec::Symbol, _) => OperandKind::Symbol,
            };
            self.report(at, Problem::OperandKind(index, wanted));
        }
        // LLVM lets a call list whichever implicit operands it likes.
        let is_call = matches!(facts.operation, Operation::Call | Operation::TailCall);
        for required in facts.implicit.iter().filter(|_| !is_call) {
            let same =
                |o: &RegOperand| o.implicit && (o.reg, o.is_def) == (required.reg, required.is_def);
            if !instruction.regs().any(same) {
                self.report(at, Problem::MissingImplicit(*required));
            }
        }
    }

    fn check_class(&mut self, at: Location, spec: &RegSpec, operand: &RegOperand) {
        if !is_in_class(self.function, spec.class, operand) {
            let right_size = self.function.shape(operand) == spec.class.shape;
            let problem = if right_size { Problem::WrongClass } else { Problem::WrongSize };
            self.report(at, problem(*operand, spec.class));
        }
    }

    fn check_ties(&mut self, at: Location) {
        let instruction = &self.function[at];
        for (def, used) in instruction.ties() {
            let (def, used) = (instruction.reg(def), instruction.reg(used));
            let binding =
                self.form == Form::TwoAddress || def.phys().is_some() && used.phys().is_some();
            if binding && self.function.lanes(def) != self.function.lanes(used) {
                self.report(at, Problem::BrokenTie([*def, *used]));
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
                self.report(at, Problem::Overlap([*def, *other]));
            }
        }
    }

    fn check_register_flags(&mut self, at: Location) {
        for operand in self.function[at].regs() {
            if operand.renamable && operand.units().intersects(self.abi.reserved) {
                self.report(at, Problem::RenamableReserved(*operand));
            }
            if operand.virt().is_some() && self.is_allocated {
                self.report(at, Problem::NotAllocated(*operand));
            }
        }
    }
}
