//! Names what led a pass astray that does more than move copies.
//!
//! Such passes have little in common, but the inputs that they forget about do. All that is left in a
//! shrunk case is needed for its failure, so the most unusual thing in it stands for the cause.

use std::collections::BTreeSet;

use copyproof_generate::Aim;
use copyproof_mir::{
    Bank, Block, Instruction, InstructionFlags, Opcode, Operand, Operation, PhysReg, RegOperand,
};

use super::change::{Change, implicit_def, is_copy};
use super::mechanism::Sign;

/// The first that a case shows is its trigger.
const TRIGGERS: &[Sign] = &[
    ("predicate copy", |c| is_not_lowered(c) && c.has(|i| is_copy(i) && names_flags_bank(i))),
    ("copy without a lowering", is_not_lowered),
    ("undef spilled", |c| c.has(reads_undef) && c.gains(|i| i.name().starts_with("ST"))),
    ("undef", |c| c.has(reads_undef)),
    ("asm goto", |c| c.has(|i| i.name() == "INLINEASM_BR")),
    ("no overflow", |c| c.has(|i| i.flags.has(InstructionFlags::NSW))),
    ("pair spilled", |c| c.gains(|i| i.name().starts_with("STP"))),
    ("sub-register dropped", |c| c.drops_sub_register()),
    ("zeros above", |c| c.reads_above_narrow_def()),
    ("scratch register", |c| c.has(has_scratch_register)),
    ("live flags", |c| {
        c.before
            .blocks
            .iter()
            .skip(1)
            .any(|own| own.live_registers().any(|reg| reg == PhysReg::NZCV))
            || c.has(|i| i.defs().any(|def| def.ends_value && def.phys() == Some(PhysReg::NZCV)))
    }),
    ("copy with an implicit def", |c| c.has(|i| is_copy(i) && implicit_def(i).is_some())),
    ("copy with an implicit use", |c| c.has(|i| is_copy(i) && i.reads().any(|own| own.implicit))),
    ("undefined lane", |c| c.has(|i| i.opcode == Opcode::IMPLICIT_DEF)),
    ("partial def", |c| c.has(|i| i.defs().any(|def| def.sub.is_some()))),
    ("landing pad", |c| c.before.blocks.iter().any(Block::is_landing_pad)),
];

const KILL: Sign =
    ("kill", |c| c.has(|i| i.reads().any(|own| own.ends_value && own.virt().is_some())));

/// Those that count before all others, for passes of one kind.
fn triggers_for(aim: Option<Aim>) -> impl Iterator<Item = &'static Sign> {
    let own: &[Sign] = match aim {
        Some(Aim::Accesses) => &[("implicit operand", |c| c.has(has_extra_operand))],
        Some(Aim::Conditions) => &[
            ("shifted compare", |c| c.has(is_shifted_compare)),
            ("undef", |c| c.has(reads_undef)),
            KILL,
        ],
        Some(Aim::Sums) => &[("no overflow", |c| c.has(|i| !i.flags.promises().is_empty())), KILL],
        Some(Aim::Tails) => &[KILL],
        _ => &[],
    };
    own.iter().chain(TRIGGERS)
}

/// `message` is what the verdict says. It counts where it is specific, or nothing else is.
pub(super) fn describe(change: &Change, aim: Option<Aim>, message: &str) -> String {
    let trigger = triggers_for(aim).find(|(_, shows)| shows(change));
    match trigger.filter(|_| !message.contains("early-clobber")) {
        Some(("sub-register dropped", _)) => format!("sub-register of {}", rewritten(change)),
        Some((name, _)) => (*name).into(),
        None => message.into(),
    }
}

/// Every trigger that `change` shows.
pub(super) fn all(change: &Change, aim: Option<Aim>) -> BTreeSet<&'static str> {
    triggers_for(aim).filter(|(_, shows)| shows(change)).map(|(name, _)| *name).collect()
}

/// Whether it is an access or a sum with an implicit operand that its opcode lacks.
fn has_extra_operand(instruction: &Instruction) -> bool {
    matches!(instruction.operation(), Operation::Memory(_) | Operation::Integer(_))
        && instruction.regs().any(|own| own.implicit && own.phys() != Some(PhysReg::NZCV))
}

fn is_shifted_compare(instruction: &Instruction) -> bool {
    instruction.opcode.facts().sets_flags()
        && matches!(instruction.explicit(), [_, _, Operand::Imm(_), Operand::Imm(1..)])
}

/// A release build of llc emits MRS for a copy that it has no rule for.
fn is_not_lowered(change: &Change) -> bool {
    change.gains(|i| i.name() == "MRS") && !change.has(|i| i.regs().any(is_explicit_flags))
}

fn reads_undef(instruction: &Instruction) -> bool {
    instruction.regs().any(|own| own.undef && !own.is_def)
}

fn is_explicit_flags(operand: &RegOperand) -> bool {
    !operand.implicit && operand.phys() == Some(PhysReg::NZCV)
}

fn names_flags_bank(instruction: &Instruction) -> bool {
    instruction.regs().filter_map(RegOperand::phys).any(|reg| reg.shape().bank == Bank::Flags)
}

fn has_scratch_register(instruction: &Instruction) -> bool {
    let is_apart = |def: &RegOperand| {
        instruction.defs().all(|own| own.implicit || !own.units().intersects(def.units()))
    };
    !matches!(instruction.operation(), Operation::Call | Operation::Unknown)
        && implicit_def(instruction).is_some_and(is_apart)
}

/// The kind of the instruction that read a sub-register, and is gone.
fn rewritten(change: &Change) -> &'static str {
    let readers = change.before.instructions().filter(|i| i.reads().any(|own| own.sub.is_some()));
    match readers.filter(|own| change.loses(|i| i.opcode == own.opcode)).last() {
        Some(own) if own.is_move() => "a move",
        Some(own) if own.opcode.facts().reads_flags() => "a select",
        Some(own) if matches!(own.operation(), Operation::Branch(_)) => "a branch",
        Some(own) if matches!(own.operation(), Operation::Memory(_)) => "an access",
        _ => "another instruction",
    }
}

impl Change<'_> {
    /// Whether fewer sub-registers are read, though no allocator has been at work.
    fn drops_sub_register(&self) -> bool {
        let [before, after] = [self.before, self.after].map(|function| {
            let reads = function.instructions().flat_map(Instruction::reads);
            reads.filter(|own| own.sub.is_some()).count()
        });
        after < before
            && self.after.instructions().flat_map(Instruction::regs).any(|own| own.virt().is_some())
    }

    /// Whether a hardware register is read wider than something writes it.
    fn reads_above_narrow_def(&self) -> bool {
        let operands = || self.before.instructions().flat_map(Instruction::regs);
        let mut defs =
            operands().filter(|own| own.is_def && !own.implicit).filter_map(RegOperand::phys);
        defs.any(|def| {
            let mut reads = operands().filter(|own| !own.is_def).filter_map(RegOperand::phys);
            reads.any(|read| read.unit(0) == def.unit(0) && read.shape().bits > def.shape().bits)
        })
    }
}
