//! Where control goes.

use copyproof_mir::opcode::{BranchOp, IntegerOp, SecondOperand};
use copyproof_mir::{
    BlockId, Function, Instruction, Location, Operand, Operation, PhysReg, RegOperand,
};

use super::{Input, Machine, Program, UndefAliases, pieces};
use crate::semantics::{Computation, Port};

/// What happens at one point of a function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Next {
    /// The instruction here runs, and then the one after it.
    Instruction,
    /// Control passes to a block.
    Edge(BlockId),
    /// Control passes to a block or to the next instruction, which leads elsewhere.
    Branch(BlockId),
    /// The instruction here runs, and the world chooses one of the ways of its fork.
    Fork,
    /// The instruction here runs and leaves the function.
    Exit,
    /// The end of a block with no successor.
    Unreachable,
}

impl Next {
    pub(crate) fn at(function: &Function, at: Location) -> Self {
        Self::folding(function, at, false)
    }

    /// With `folds`, a branch on the zero register is no branch.
    pub(crate) fn folding(function: &Function, at: Location, folds: bool) -> Self {
        let instructions = &function.blocks[at.block].instructions;
        let Some(instruction) = instructions.get(at.index) else {
            return function.fallthrough(at.block).map_or(Self::Unreachable, Self::Edge);
        };
        match (instruction.operation(), instruction.target()) {
            (Operation::Return | Operation::TailCall, _) => Self::Exit,
            _ if function.forks_at(at) => Self::Fork,
            (Operation::Branch(_), Some(target)) => {
                let following = instructions[at.index + 1..].iter().find(|next| !next.is_debug());
                let otherwise = match following {
                    Some(next) => next.target().filter(|_| next.operation() == Operation::Jump),
                    None => function.fallthrough(at.block),
                };
                match (fixed_outcome(instruction).filter(|_| folds), otherwise) {
                    (Some(true), _) => Self::Edge(target),
                    (Some(false), Some(otherwise)) => Self::Edge(otherwise),
                    // A branch that goes to one block either way decides nothing.
                    _ if otherwise == Some(target) => Self::Edge(target),
                    _ => Self::Branch(target),
                }
            }
            (_, Some(target)) => Self::Edge(target),
            _ => Self::Instruction,
        }
    }
}

/// Whether `branch` is taken, if it tests the zero register.
fn fixed_outcome(branch: &Instruction) -> Option<bool> {
    let Operation::Branch(BranchOp::Zero { inverted } | BranchOp::BitZero { inverted }) =
        branch.operation()
    else {
        return None;
    };
    let tested = branch.regs().next()?;
    (!tested.undef && tested.phys()?.is_zero()).then_some(!inverted)
}

impl Program<'_> {
    /// Whether the conditional `branch` is taken; with `opposite`, whether it isn't.
    pub(crate) fn condition<M: Machine>(
        &self,
        machine: &mut M,
        branch: &Instruction,
        opposite: bool,
    ) -> M::Word {
        let immediate = branch.explicit().iter().find_map(Operand::imm).unwrap_or(0);
        if branch.is_opaque_branch() && branch.name() != "BCcc" {
            return self.compare_and_branch(machine, branch, immediate ^ i64::from(opposite));
        }
        let op = match branch.operation() {
            Operation::Branch(BranchOp::Zero { inverted }) => {
                BranchOp::Zero { inverted: inverted != opposite }
            }
            Operation::Branch(BranchOp::BitZero { inverted }) => {
                BranchOp::BitZero { inverted: inverted != opposite }
            }
            _ => {
                assert!(immediate < 14 || !opposite, "no condition code is the opposite of AL");
                return self.flags_condition(machine, branch, immediate ^ i64::from(opposite));
            }
        };
        let piece = pieces(self.function, branch.reg(0)).next().expect("a register has a piece");
        let tested = self.read_piece(machine, branch, branch.reg(0), piece);
        test(machine, op, immediate, tested)
    }

    /// Whether `branch` tests a condition code, so that another code is its opposite.
    pub(crate) fn has_condition_code(branch: &Instruction) -> bool {
        use Operand::{Block, Imm, Reg};
        let name = branch.name();
        match branch.explicit() {
            [Imm(0..14), Block(_)] => true,
            [Imm(0..14), Reg(_), Reg(_), Block(_)] => matches!(name, "CBWPrr" | "CBXPrr"),
            [Imm(0..14), Reg(_), Imm(0..4096), Block(_)] => matches!(name, "CBWPri" | "CBXPri"),
            _ => false,
        }
    }

    /// Armv9.6's pseudo-instructions are a compare and a B.cond in one. The real ones stay opaque.
    fn compare_and_branch<M: Machine>(
        &self,
        machine: &mut M,
        branch: &Instruction,
        code: i64,
    ) -> M::Word {
        let uses = branch.regs().filter(|own| !own.is_def && !own.implicit);
        let inputs: Vec<_> = uses.map(|own| self.read(machine, own, 0)).collect();
        if !Self::has_condition_code(branch) || inputs.iter().any(|own| own.bits != inputs[0].bits)
        {
            return self.opaque_condition(machine, branch, &inputs);
        }
        let constant = branch.operands[2].imm();
        let second =
            if constant.is_some() { SecondOperand::Immediate } else { SecondOperand::Shifted };
        let compare = Computation {
            operation: IntegerOp::Arithmetic { subtract: true, second }.into(),
            immediates: [constant.unwrap_or(0), 0, 0],
            ..Computation::of_port(Port::Flags, 4)
        };
        let word = machine.compute(&compare, &inputs, UndefAliases::NONE);
        test(machine, BranchOp::Flags, code, Input { word, bits: 4 })
    }

    /// Whether condition `code` holds for the flags that `instruction` reads.
    pub(super) fn flags_condition<M: Machine>(
        &self,
        machine: &mut M,
        instruction: &Instruction,
        code: i64,
    ) -> M::Word {
        test(machine, BranchOp::Flags, code, self.read_flags(machine, instruction))
    }

    pub(super) fn read_flags<M: Machine>(
        &self,
        machine: &M,
        instruction: &Instruction,
    ) -> Input<M::Word> {
        let undef = !instruction.reads().any(|operand| operand.phys() == Some(PhysReg::NZCV));
        self.read(machine, &RegOperand { undef, ..RegOperand::read(PhysReg::NZCV) }, 0)
    }
}

fn test<M: Machine>(
    machine: &mut M,
    op: BranchOp,
    immediate: i64,
    tested: Input<M::Word>,
) -> M::Word {
    let computation = Computation {
        operation: Operation::Branch(op),
        port: Port::Condition,
        bits: 1,
        immediates: [immediate, 0, 0],
        promises: Default::default(),
    };
    machine.compute(&computation, &[tested], UndefAliases::NONE)
}
