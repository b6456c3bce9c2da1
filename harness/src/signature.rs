//! Groups failures by their likely cause.

use std::collections::BTreeSet;
use std::hash::Hasher;

use copyproof_mir::opcode::{Addressing, BranchOp};
use copyproof_mir::{Function, Instruction, Operand, Operation, PhysReg, RegOperand};
use copyproof_oracle::{Judgement, Verdict};

use crate::Chain;

/// A chain of spills and reloads needs at least this many copies.
const CHAIN_LENGTH: usize = 5;

/// What a failure's reason says that holds for every function that fails in the same way.
pub(crate) fn cause(judgement: &Judgement) -> String {
    match judgement.verdict {
        // Where a wrong value comes to light says nothing of why it is wrong.
        Verdict::Miscompiled | Verdict::Suspect | Verdict::Hung => String::new(),
        _ => generalise(&judgement.reason),
    }
}

/// `message` without its instruction, register names and numbers.
pub(crate) fn generalise(message: &str) -> String {
    let problem = message.split(", at `").next().unwrap_or_default();
    let is_general = |word: &&str| !word.contains(|c: char| c.is_ascii_digit() || "$%".contains(c));
    problem.split(' ').filter(is_general).collect::<Vec<_>>().join(" ")
}

/// The id of the finding that a failure belongs to, if that can be told before it is shrunk.
pub(crate) fn id_by_cause(chain: &Chain, judgement: &Judgement) -> Option<String> {
    (!cause(judgement).is_empty()).then(|| id(chain, judgement, &BTreeSet::new()))
}

/// The id of the finding that a shrunk case belongs to, such as `machine-cp-3fa91c`.
///
/// All that is left in a shrunk case is needed for its failure, so the broad kinds of thing that
/// it holds, and that the pass removed or added, stand for the cause.
pub(crate) fn finding_id(
    chain: &Chain,
    judgement: &Judgement,
    before: &Function,
    after: Option<&Function>,
) -> String {
    id_by_cause(chain, judgement).unwrap_or_else(|| id(chain, judgement, &traits(before, after)))
}

fn id(chain: &Chain, judgement: &Judgement, traits: &BTreeSet<String>) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(format!("{} {} {traits:?}", judgement.verdict, cause(judgement)).as_bytes());
    let hash = hasher.finish();
    format!(
        "{}-{:06x}",
        chain.to_string().replace(',', "+"),
        (hash ^ hash >> 24 ^ hash >> 48) & 0xff_ffff
    )
}

fn traits(before: &Function, after: Option<&Function>) -> BTreeSet<String> {
    let count = |function: &Function, wanted: &str| {
        function.instructions().filter(|i| kind(i) == wanted).count()
    };
    let reads_undefined =
        before.instructions().any(|i| i.regs().any(|operand| operand.undef && !operand.is_def));
    let held = [
        ("call", before.virtuals.is_empty() && count(before, "call") > 0),
        ("move", count(before, "move") > 0),
        ("undefined", reads_undefined || count(before, "undefined") > 0),
        ("chain", before.virtuals.is_empty() && count(before, "copy") >= CHAIN_LENGTH),
        ("annotated copy", count(before, "annotated copy") > 0),
    ];
    let mut traits: BTreeSet<String> =
        held.iter().filter(|(_, is_held)| *is_held).map(|(name, _)| name.to_string()).collect();
    let changing = ["flags", "bit test", "zero test", "fixed step", "annotated"];
    for kind in changing {
        let change = after
            .map(|after| count(after, kind).cmp(&count(before, kind)))
            .filter(|change| change.is_ne());
        traits.extend(change.map(|change| format!("{change:?} {kind}")));
    }
    traits
}

fn kind(instruction: &Instruction) -> &'static str {
    let has_implicit = instruction.regs().any(|operand| operand.implicit);
    let last = instruction.explicit().last().and_then(Operand::reg).and_then(RegOperand::phys);
    match instruction.operation() {
        _ if instruction.is_move() => "move",
        _ if instruction.opcode.facts().sets_flags() => "flags",
        Operation::Copy if has_implicit => "annotated copy",
        Operation::Copy => "copy",
        // As an offset, the zero register means the size of the access.
        Operation::Memory(op)
            if op.addressing == Addressing::BaseThenAdvance && last == Some(PhysReg::XZR) =>
        {
            "fixed step"
        }
        // Rematerialising into a part of a register leaves this.
        Operation::Integer(_) | Operation::Vector(_)
            if instruction.defs().any(|def| def.implicit) =>
        {
            "annotated"
        }
        Operation::Call => "call",
        Operation::ImplicitDef => "undefined",
        Operation::Branch(BranchOp::BitZero { .. }) => "bit test",
        Operation::Branch(BranchOp::Zero { .. }) => "zero test",
        _ => "other",
    }
}
