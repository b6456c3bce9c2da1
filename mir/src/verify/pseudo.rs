//! The rules for LLVM's generic pseudo-instructions, which take registers of any class.

use super::{Form, Rule, Verifier};
use crate::{Bank, Location, Operand, Operation, RegOperand, Shape};

type Check = Result<(), (Rule, &'static str)>;

impl Verifier<'_> {
    /// Checks the instruction if it is a generic one, and says whether it was.
    pub(super) fn check_pseudo(&mut self, at: Location) -> bool {
        use Operation::*;
        let instruction = &self.function[at];
        let operation = instruction.operation();
        let result = match (operation, instruction.explicit()) {
            (Kill, operands) => {
                require(operands.iter().all(|o| o.reg().is_some()), "KILL takes registers")
            }
            (
                Copy | ImplicitDef | Phi | InsertSubreg | ExtractSubreg | SubregToReg | RegSequence,
                operands,
            ) => match operands {
                [Operand::Reg(result), rest @ ..] if result.is_def => {
                    self.check_sources(operation, result, rest)
                }
                _ => require(false, "the first operand must be a def"),
            },
            _ => return false,
        };
        if let Err((rule, problem)) = result {
            self.report(rule, at, problem);
        }
        let lowered = match self.form {
            Form::Any | Form::Ssa => false,
            Form::NoPhis => operation == Phi,
            Form::TwoAddress | Form::Allocated => {
                matches!(operation, Phi | InsertSubreg | RegSequence)
            }
        };
        if lowered || operation == Phi && self.claims("noPhis") {
            self.report(Rule::Form, at, format!("{} should be lowered by now", instruction.name()));
        }
        true
    }

    fn check_sources(&self, operation: Operation, result: &RegOperand, rest: &[Operand]) -> Check {
        require(
            rest.iter().filter_map(Operand::reg).all(|o| !o.is_def),
            "only one result is allowed",
        )?;
        let whole = self.function.shape(result);
        match (operation, rest) {
            (Operation::ImplicitDef, []) => Ok(()),
            (Operation::Copy, [source]) => self.check_copy(whole, source),
            (Operation::Phi, _) if rest.len().is_multiple_of(2) => {
                rest.chunks(2).try_for_each(|pair| {
                    let all_virtual =
                        result.virt().and(pair[0].reg().and_then(RegOperand::virt)).is_some();
                    require(
                        all_virtual && pair[1].block().is_some(),
                        "PHI takes virtual registers and blocks",
                    )?;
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
            _ => require(false, "the number or kind of operands is wrong"),
        }
    }

    fn check_copy(&self, to: Shape, source: &Operand) -> Check {
        let source = source.reg().ok_or((Rule::Operands, "the source must be a register"))?;
        copyable(to, self.function.shape(source))
    }
}

fn require(holds: bool, problem: &'static str) -> Check {
    if holds { Ok(()) } else { Err((Rule::Operands, problem)) }
}

fn copyable(to: Shape, from: Shape) -> Check {
    let problem = "a copy of the flags, or between registers of different sizes, is not modelled";
    require(to.count == from.count, "the two sides of a copy have different numbers of members")?;
    // LLVM copies between the banks, and among the narrow vector registers, whatever the sizes.
    let are_general = [to, from].iter().all(|shape| shape.bank == Bank::General);
    require(!are_general || to.bits == from.bits, "the two sides of a copy have different sizes")?;
    if to.can_copy_from(from) { Ok(()) } else { Err((Rule::Unsupported, problem)) }
}

fn part_shape(whole: Shape, index: &Operand) -> Result<Shape, (Rule, &'static str)> {
    if index.imm().is_some() {
        return Err((Rule::Unsupported, "a sub-register index given as a number is not modelled"));
    }
    let part = index.sub_reg().and_then(|index| index.shape_within(whole));
    part.ok_or((Rule::Operands, "the sub-register index names no part of the register"))
}
