//! The rules for LLVM's generic pseudo-instructions, which take registers of any class.

use super::{Feature, Form, Problem, PseudoProblem, Verifier};
use crate::{Bank, Location, Operand, Operation, RegOperand, Shape};

type Check = Result<(), Problem>;

impl Verifier<'_> {
    /// Checks the instruction if it is a generic one, and says whether it was.
    pub(super) fn check_pseudo(&mut self, at: Location) -> bool {
        use Operation::*;
        let instruction = &self.function[at];
        let operation = instruction.operation();
        let result = match (operation, instruction.explicit()) {
            (Kill, operands) => {
                require(operands.iter().all(|o| o.reg().is_some()), PseudoProblem::KillOperands)
            }
            (
                Copy | ImplicitDef | Phi | InsertSubreg | ExtractSubreg | SubregToReg | RegSequence,
                operands,
            ) => match operands {
                [Operand::Reg(result), rest @ ..] if result.is_def => {
                    self.check_sources(operation, result, rest)
                }
                _ => require(false, PseudoProblem::NoResult),
            },
            _ => return false,
        };
        if let Err(problem) = result {
            self.report(at, problem);
        }
        let is_two_address = matches!(self.form, Form::TwoAddress | Form::Allocated);
        if operation == Phi && self.has_no_phis
            || is_two_address && matches!(operation, InsertSubreg | RegSequence)
        {
            self.report(at, Problem::NotLowered(&instruction.opcode.facts().name));
        }
        true
    }

    fn check_sources(&self, operation: Operation, result: &RegOperand, rest: &[Operand]) -> Check {
        require(
            rest.iter().filter_map(Operand::reg).all(|o| !o.is_def),
            PseudoProblem::SecondResult,
        )?;
        let whole = self.function.shape(result);
        match (operation, rest) {
            (Operation::ImplicitDef, []) => Ok(()),
            (Operation::Copy, [Operand::Reg(source)])
                if copies_flags([whole, self.function.shape(source)]) =>
            {
                Ok(())
            }
            (Operation::Copy, [source]) => self.check_copy(whole, source),
            (Operation::Phi, _) if rest.len().is_multiple_of(2) => {
                rest.chunks(2).try_for_each(|pair| {
                    let all_virtual =
                        result.virt().and(pair[0].reg().and_then(RegOperand::virt)).is_some();
                    require(all_virtual && pair[1].block().is_some(), PseudoProblem::PhiOperands)?;
                    self.check_copy(whole, &pair[0])
                })
            }
            (Operation::InsertSubreg, [base, part, index]) => {
                self.check_copy(whole, base)?;
                self.check_copy(part_shape(whole, index)?, part)
            }
            (Operation::SubregToReg, [Operand::Imm(_), part, index] | [part, index]) => {
                self.check_copy(part_shape(whole, index)?, part)
            }
            (Operation::ExtractSubreg, [Operand::Reg(source), index]) => {
                copyable(whole, part_shape(self.function.shape(source), index)?)
            }
            (Operation::RegSequence, [_, _, ..]) if rest.len().is_multiple_of(2) => rest
                .chunks(2)
                .try_for_each(|pair| self.check_copy(part_shape(whole, &pair[1])?, &pair[0])),
            _ => require(false, PseudoProblem::Operands),
        }
    }

    fn check_copy(&self, to: Shape, source: &Operand) -> Check {
        let source = source.reg().ok_or(Problem::Pseudo(PseudoProblem::Source))?;
        copyable(to, self.function.shape(source))
    }
}

/// Between the flags and an X register, which MRS and MSR do.
fn copies_flags(shapes: [Shape; 2]) -> bool {
    shapes.contains(&Shape::FLAGS)
        && shapes.iter().all(|own| [Shape::FLAGS, Shape::X].contains(own))
}

fn require(holds: bool, problem: PseudoProblem) -> Check {
    if holds { Ok(()) } else { Err(Problem::Pseudo(problem)) }
}

fn copyable(to: Shape, from: Shape) -> Check {
    require(to.count == from.count, PseudoProblem::MemberCount)?;
    // LLVM copies between the banks, and among the narrow vector registers, whatever the sizes.
    let are_general = [to, from].iter().all(|shape| shape.bank == Bank::General);
    require(!are_general || to.bits == from.bits, PseudoProblem::CopySize)?;
    if to.can_copy_from(from) || [to, from] == [Shape::FLAGS; 2] {
        Ok(())
    } else {
        Err(Problem::Unmodelled(Feature::UnusualCopy))
    }
}

fn part_shape(whole: Shape, index: &Operand) -> Result<Shape, Problem> {
    if index.imm().is_some() {
        return Err(Problem::Unmodelled(Feature::NumberedIndex));
    }
    let part = index.sub_reg().and_then(|index| index.shape_within(whole));
    part.ok_or(Problem::Pseudo(PseudoProblem::Index))
}
