//! Names what a pass that works on copies was doing when it went wrong.
//!
//! All that is left in a shrunk case is needed for its failure. So the most unusual thing that the
//! case holds, or that the pass did to it, stands for the cause. Registers, widths, opcodes and the
//! place where the damage shows differ from case to case of one bug, and are ignored.

use std::collections::BTreeSet;

use copyproof_mir::opcode::{Addressing, BranchOp, IntegerOp};
use copyproof_mir::{
    Instruction, InstructionFlags, Opcode, Operand, Operation, PhysReg, RegOperand,
};

use super::change::{Change, implicit_def, is_copy, is_select};

/// A chain of spills and reloads needs at least this many copies.
const CHAIN_LENGTH: usize = 5;

pub(super) type Sign = (&'static str, fn(&Change) -> bool);

/// The first that a case shows is its mechanism. The first of that one's own signs that it shows
/// tells apart the mistakes that a pass can make there.
const MECHANISMS: &[(Sign, &[Sign])] = &[
    (("zero register as a step", |c| c.gains(steps_by_size)), &[]),
    (("extension reused", |c| c.has(is_extension) && c.gains(|i| i.opcode == Opcode::COPY)), &[]),
    (
        ("bit test made", |c| {
            c.gains(|i| matches!(i.operation(), Operation::Branch(BranchOp::BitZero { .. })))
        }),
        &[],
    ),
    (
        ("branch on flags made", |c| c.gains(|i| i.opcode.facts().reads_flags())),
        &[ALWAYS, OF_OTHER_VALUES],
    ),
    (("test of a select folded", |c| c.folds_compare() && c.tests_select()), COMPARE_SIGNS),
    (("compare folded", |c| c.folds_compare()), COMPARE_SIGNS),
    (("copy annotated", |c| c.gains(|i| i.opcode == Opcode::COPY && i.operands.len() > 2)), &[]),
    (
        // An IMPLICIT_DEF that is made again only shows that a value was lost before.
        ("rematerialised", |c| {
            c.is_virtual()
                && c.gains(|i| implicit_def(i).is_some() && i.opcode != Opcode::IMPLICIT_DEF)
        }),
        &[("over a live register", |c| c.clobbers_neighbour())],
    ),
    (
        // An undef copy is rarer than many copies.
        ("chain", |c| !c.is_virtual() && c.count(is_copy) >= CHAIN_LENGTH && !c.has(is_undef_copy)),
        &[("two views", |c| c.views_copied_register())],
    ),
    (("across a call", |c| c.reads_after_call()), &[]),
    (
        ("undef copy", |c| c.has(is_undef_copy)),
        &[
            ("widened", |c| {
                c.has(|i| {
                    i.opcode == Opcode::SUBREG_TO_REG && i.regs().any(|o| o.undef && !o.is_def)
                })
            }),
            ("into a physical register", |c| {
                c.has(|i| is_undef_copy(i) && i.defs().any(|def| def.phys().is_some()))
            }),
        ],
    ),
    (("move", |c| c.loses(|i| i.is_move()) || !c.is_virtual() && c.has(|i| i.is_move())), &[]),
    (
        ("copy with an implicit def", |c| c.has(|i| is_copy(i) && implicit_def(i).is_some())),
        &[("over its source", |c| c.has(ends_own_source))],
    ),
    (("implicit def", |c| c.has(|i| implicit_def(i).is_some())), &[]),
    (
        ("undefined lane", |c| {
            c.has(|i| i.opcode == Opcode::IMPLICIT_DEF && i.defs().any(|def| def.sub.is_some()))
        }),
        &[("across blocks", |c| c.before.blocks.len() > 1)],
    ),
    (("inline assembly", |c| c.has(|i| i.is_assembly())), &[]),
];

const ALWAYS: Sign = ("always", |c| {
    c.has(|i| is_select(i) && i.explicit().last().and_then(Operand::imm) >= Some(14))
});

const OF_OTHER_VALUES: Sign = ("of other values", |c| {
    c.has(|i| is_select(i) && i.reads().any(|operand| operand.virt().is_some()))
});

const COMPARE_SIGNS: &[Sign] = &[
    ("shifted", |c| {
        c.has(|i| sets_flags(i) && i.explicit().ends_with(&[Operand::Imm(1), Operand::Imm(12)]))
    }),
    ("dead flags", |c| c.has(|i| i.defs().any(|def| def.implicit && def.ends_value))),
    ("logical", |c| {
        c.loses(|i| {
            sets_flags(i) && matches!(i.operation(), Operation::Integer(IntegerOp::Logic { .. }))
        })
    }),
    ("sub-register", |c| {
        c.loses(|i| sets_flags(i) && i.reads().next().is_some_and(|o| o.sub.is_some()))
    }),
    ALWAYS,
    ("no overflow", |c| c.has(|i| i.flags.has(InstructionFlags::NSW))),
];

const COPY_TO_ITSELF: Sign = ("copy to itself", |c| {
    c.has(|i| {
        i.opcode == Opcode::COPY && i.defs().any(|def| i.reads().any(|read| read.reg == def.reg))
    })
});

/// Weaker signs, for a case with no mechanism. They leave several causes together.
const HINTS: &[Sign] = &[
    ("debug value", |c| c.has(|i| i.is_debug())),
    ("dead def", |c| c.has(|i| i.defs().any(|def| def.ends_value && !def.implicit))),
    ("extract", |c| c.has(|i| i.opcode == Opcode::EXTRACT_SUBREG)),
    ("undefined", |c| {
        c.has(|i| i.opcode == Opcode::IMPLICIT_DEF || i.regs().any(|o| o.undef && !o.is_def))
    }),
    ("early clobber", |c| c.has(|i| i.defs().any(|def| def.early_clobber))),
    COPY_TO_ITSELF,
    ("widened", |c| c.has(|i| i.opcode == Opcode::SUBREG_TO_REG)),
    ("def retargeted", |c| !c.is_virtual() && c.changes_real_operands(|operand| operand.is_def)),
    ("use forwarded", |c| !c.is_virtual() && c.changes_real_operands(|operand| !operand.is_def)),
    ("phi", |c| c.has(|i| i.opcode == Opcode::PHI)),
    ("tie", |c| c.is_virtual() && c.has(|i| i.opcode.facts().ties().next().is_some())),
];

/// `message` is what the verdict says. One mechanism can break several rules, so it counts only
/// where there is none.
pub(super) fn describe(change: &Change, message: &str) -> String {
    let first =
        |signs: &[Sign]| signs.iter().find(|(_, shows)| shows(change)).map_or("", |sign| sign.0);
    match MECHANISMS.iter().find(|((_, shows), _)| shows(change)) {
        Some(((name, _), details)) => format!("{name}, {}", first(details)),
        None => format!("{}, {message}", first(HINTS)),
    }
}

/// Every mechanism that `change` shows.
pub(super) fn all(change: &Change) -> BTreeSet<&'static str> {
    MECHANISMS.iter().filter(|((_, shows), _)| shows(change)).map(|((name, _), _)| *name).collect()
}

/// Whether `change` has what [`describe`] calls `trigger`, if only beside something more unusual. Of the hints, only
/// one is rare enough to tell.
pub(super) fn shows(change: &Change, trigger: &str) -> bool {
    let (name, detail) = trigger.split_once(", ").unwrap_or((trigger, ""));
    let has = |sign: &Sign, wanted: &str| sign.0 == wanted && sign.1(change);
    let has_detail =
        |details: &[Sign]| detail.is_empty() || details.iter().any(|own| has(own, detail));
    has(&COPY_TO_ITSELF, name)
        || MECHANISMS.iter().any(|(own, details)| has(own, name) && has_detail(details))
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
