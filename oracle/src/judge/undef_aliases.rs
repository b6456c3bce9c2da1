//! Two `undef` reads of one register in one instruction agree, as in `EOR undef x, undef x`.
//!
//! No run can show that a pass has parted them, since the interpreter calls the value undefined
//! either way. So it is a rule of its own.

use copyproof_mir::{Function, Instruction, Location};
use rustc_hash::FxHashSet;

use crate::machine::Program;
use crate::prove::{Effort, prove};
use crate::refute::Pair;
use crate::verdict::{Judgement, Verdict};
use crate::{Cause, Side};

/// The verdict on a pair that has no proof, if parted reads are all that stands in the way of one.
pub(super) fn parted(pair: Pair, effort: Effort) -> Option<Judgement> {
    let [before, after] = pair.map(|program| program.function);
    let mut tried = FxHashSet::default();
    let (at, _) = before.located().find(|(_, instruction)| {
        let mut new =
            aliases(instruction).filter(|places| tried.insert((instruction.opcode, *places)));
        new.any(|places| apart(after, instruction, places) > apart(before, instruction, places))
    })?;
    let lenient = pair.map(|program| Program { ignores_aliases: true, ..program });
    prove(lenient, effort).ok()?;
    let parted =
        Judgement::because(Verdict::InvalidOutput, Cause::PartedUndefReads, reason(before, at));
    Some(parted.about((Side::Original, before), at, None))
}

/// The places of each two `undef` reads of one register.
fn aliases(instruction: &Instruction) -> impl Iterator<Item = [usize; 2]> {
    let undef = instruction.indexed_regs().filter(|(_, o)| o.undef && !o.is_def && !o.implicit);
    undef.clone().flat_map(move |(first, a)| {
        let later = undef.clone().filter(move |(second, b)| first < *second && a.reg == b.reg);
        later.map(move |(second, _)| [first, second])
    })
}

/// How many instructions with the opcode of `model` have two registers in these places.
fn apart(function: &Function, model: &Instruction, places: [usize; 2]) -> usize {
    let is_apart = |instruction: &&Instruction| {
        let [a, b] = places.map(|place| Some(instruction.operands.get(place)?.reg()?.reg));
        instruction.opcode == model.opcode && a != b
    };
    function.instructions().filter(is_apart).count()
}

fn reason(before: &Function, at: Location) -> String {
    let (instruction, block) = (before.show(&before[at]), before.blocks[at.block].number);
    format!(
        "undef reads of one register must agree, but the result gives them two, \
         at `{instruction}` in bb.{block}"
    )
}
