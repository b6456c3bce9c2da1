//! Names what a pass was doing when it went wrong.
//!
//! All that is left in a shrunk case is needed for its failure. So the most unusual thing that the
//! case holds, or that the pass did to it, stands for the cause. Registers, widths, opcodes and the
//! place where the damage shows differ from case to case of one bug, and are ignored.

use copyproof_mir::opcode::{Addressing, BranchOp, IntegerOp};
use copyproof_mir::{
    Instruction, InstructionFlags, Opcode, Operand, Operation, PhysReg, RegOperand,
};

use super::pair::{Pair, implicit_def, is_copy, is_select};

/// A chain of spills and reloads needs at least this many copies.
const CHAIN_LENGTH: usize = 5;

type Sign = (&'static str, fn(&Pair) -> bool);

/// The first that a case shows is its mechanism. The first of that one's own signs that it shows
/// tells apart the mistakes that a pass can make there.
const MECHANISMS: &[(Sign, &[Sign])] = &[
    (("zero register as a step", |p| p.gains(steps_by_size)), &[]),
    (("extension reused", |p| p.has(is_extension) && p.gains(|i| i.opcode == Opcode::COPY)), &[]),
    (
        ("bit test made", |p| {
            p.gains(|i| matches!(i.operation(), Operation::Branch(BranchOp::BitZero { .. })))
        }),
        &[],
    ),
    (
        ("branch on flags made", |p| p.gains(|i| i.opcode.facts().reads_flags())),
        &[ALWAYS, OF_OTHER_VALUES],
    ),
    (("test of a select folded", |p| p.folds_compare() && p.tests_select()), COMPARE_SIGNS),
    (("compare folded", |p| p.folds_compare()), COMPARE_SIGNS),
    (("copy annotated", |p| p.gains(|i| i.opcode == Opcode::COPY && i.operands.len() > 2)), &[]),
    (
        ("rematerialised", |p| p.is_virtual() && p.gains(|i| implicit_def(i).is_some())),
        &[("over a live register", |p| p.clobbers_neighbour())],
    ),
    (
        ("chain", |p| !p.is_virtual() && p.count(is_copy) >= CHAIN_LENGTH),
        &[("two views", |p| p.views_copied_register())],
    ),
    (("across a call", |p| p.reads_after_call()), &[]),
    (
        ("undef copy", |p| p.has(is_undef_copy)),
        &[
            ("widened", |p| {
                p.has(|i| {
                    i.opcode == Opcode::SUBREG_TO_REG && i.regs().any(|o| o.undef && !o.is_def)
                })
            }),
            ("into a physical register", |p| {
                p.has(|i| is_undef_copy(i) && i.defs().any(|def| def.phys().is_some()))
            }),
        ],
    ),
    (("move", |p| p.loses(|i| i.is_move()) || !p.is_virtual() && p.has(|i| i.is_move())), &[]),
    (
        ("copy with an implicit def", |p| p.has(|i| is_copy(i) && implicit_def(i).is_some())),
        &[("over its source", |p| p.has(ends_own_source))],
    ),
    (("implicit def", |p| p.has(|i| implicit_def(i).is_some())), &[]),
    (
        ("undefined lane", |p| {
            p.has(|i| i.opcode == Opcode::IMPLICIT_DEF && i.defs().any(|def| def.sub.is_some()))
        }),
        &[("across blocks", |p| p.before.blocks.len() > 1)],
    ),
];

const ALWAYS: Sign = ("always", |p| {
    p.has(|i| is_select(i) && i.explicit().last().and_then(Operand::imm) >= Some(14))
});

const OF_OTHER_VALUES: Sign = ("of other values", |p| {
    p.has(|i| is_select(i) && i.reads().any(|operand| operand.virt().is_some()))
});

const COMPARE_SIGNS: &[Sign] = &[
    ("shifted", |p| {
        p.has(|i| sets_flags(i) && i.explicit().ends_with(&[Operand::Imm(1), Operand::Imm(12)]))
    }),
    ("dead flags", |p| p.has(|i| i.defs().any(|def| def.implicit && def.ends_value))),
    ("logical", |p| {
        p.loses(|i| {
            sets_flags(i) && matches!(i.operation(), Operation::Integer(IntegerOp::Logic { .. }))
        })
    }),
    ("sub-register", |p| {
        p.loses(|i| sets_flags(i) && i.reads().next().is_some_and(|o| o.sub.is_some()))
    }),
    ALWAYS,
    ("no overflow", |p| p.has(|i| i.flags.has(InstructionFlags::NSW))),
];

/// Weaker signs, for a case with no mechanism. They leave several causes together.
const HINTS: &[Sign] = &[
    ("debug value", |p| p.has(|i| i.is_debug())),
    ("dead def", |p| p.has(|i| i.defs().any(|def| def.ends_value && !def.implicit))),
    ("extract", |p| p.has(|i| i.opcode == Opcode::EXTRACT_SUBREG)),
    ("undefined", |p| {
        p.has(|i| i.opcode == Opcode::IMPLICIT_DEF || i.regs().any(|o| o.undef && !o.is_def))
    }),
    ("early clobber", |p| p.has(|i| i.defs().any(|def| def.early_clobber))),
    ("copy to itself", |p| {
        p.has(|i| {
            i.opcode == Opcode::COPY
                && i.defs().any(|def| i.reads().any(|read| read.reg == def.reg))
        })
    }),
    ("widened", |p| p.has(|i| i.opcode == Opcode::SUBREG_TO_REG)),
    ("def retargeted", |p| !p.is_virtual() && p.changes_real_operands(|operand| operand.is_def)),
    ("use forwarded", |p| !p.is_virtual() && p.changes_real_operands(|operand| !operand.is_def)),
    ("phi", |p| p.has(|i| i.opcode == Opcode::PHI)),
    ("tie", |p| p.is_virtual() && p.has(|i| i.opcode.facts().ties().next().is_some())),
];

/// `message` is what the verdict says. One mechanism can break several rules, so it counts only
/// where there is none.
pub(super) fn describe(pair: &Pair, message: &str) -> String {
    let first =
        |signs: &[Sign]| signs.iter().find(|(_, shows)| shows(pair)).map_or("", |sign| sign.0);
    match MECHANISMS.iter().find(|((_, shows), _)| shows(pair)) {
        Some(((name, _), details)) => format!("{name}, {}", first(details)),
        None => format!("{}, {message}", first(HINTS)),
    }
}

/// As the offset of a post-indexed access, the zero register means the size of the access.
fn steps_by_size(instruction: &Instruction) -> bool {
    let last = instruction.explicit().last().and_then(Operand::reg).and_then(RegOperand::phys);
    matches!(instruction.operation(), Operation::Memory(op) if op.addressing == Addressing::BaseThenAdvance)
        && last == Some(PhysReg::XZR)
}

fn is_extension(instruction: &Instruction) -> bool {
    matches!(instruction.operation(), Operation::Integer(IntegerOp::Bitfield(_)))
        && instruction.explicit().ends_with(&[Operand::Imm(0), Operand::Imm(31)])
        && instruction.opcode.facts().ties().next().is_none()
}

fn is_undef_copy(instruction: &Instruction) -> bool {
    (is_copy(instruction) || instruction.opcode == Opcode::SUBREG_TO_REG)
        && instruction.regs().any(|operand| operand.undef && !operand.is_def)
}

fn ends_own_source(instruction: &Instruction) -> bool {
    let is_source = |def: &RegOperand| {
        instruction.reads().any(|read| !read.implicit && read.units().intersects(def.units()))
    };
    is_copy(instruction) && implicit_def(instruction).is_some_and(is_source)
}

fn sets_flags(instruction: &Instruction) -> bool {
    instruction.opcode.facts().sets_flags()
}
