//! Well-formed neighbours of a function, as further inputs for a pass.
//!
//! An edit is free to guess. What it leaves is repaired, and offered only if it then verifies and
//! keeps what `guard` watches.

mod edits;
mod guard;
mod loop_control;

use arbitrary::Unstructured;
use copyproof_mir::analysis::{Cfg, Liveness, recompute_live_ins};
use copyproof_mir::{Abi, Form, Function, Instruction, Operation, verify};

use crate::dice::Dice;
use crate::flags::mark_renamable;
use crate::inject::mend_liveness;
use crate::rename::renumber;
use crate::shrink::attributes::drop_numbered_attributes;
use crate::shrink::repair::keep_pieced_registers_alive;
use crate::shrink::tag::Tag;
use crate::{Config, random_bytes};
use guard::Guard;

/// How many edits are tried before a function counts as having no neighbour.
const ATTEMPTS: u64 = 24;

/// `function` after one to three edits that `seed` chooses, still in the form of `config`.
///
/// The instructions that decide how often a loop runs stay as they are. `None` if `function` is
/// ill-formed or outside the model, or if no edit that was tried fits.
pub fn mutant(function: &Function, config: &Config, seed: u64) -> Option<Function> {
    let abi = Abi::of(function, &config.abi);
    let mut current = function.clone();
    let flaws = verify(&current, &abi, config.form);
    let has_classes = function
        .instructions()
        .flat_map(Instruction::regs)
        .all(|operand| function.try_lanes(operand).is_some());
    if !has_classes || flaws.iter().any(|flaw| !flaw.rule.is_stale_flag()) {
        return None;
    }
    drop_numbered_attributes(&mut current);
    current.tracks_liveness = true;
    recompute_live_ins(&mut current, &abi);

    let mut wanted = [1, 1, 2, 3][(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 62) as usize];
    let (mut guard, mut edited) = (None, false);
    for attempt in 0..ATTEMPTS {
        let watching = guard.get_or_insert_with(|| Guard::tag_and_watch(&mut current, &abi));
        let bytes = random_bytes(seed, attempt);
        let u = &mut Unstructured::new(&bytes);
        let Some(neighbour) = attempt_edit(&current, config, &abi, watching, u) else { continue };
        (current, guard, edited, wanted) = (neighbour, None, true, wanted - 1);
        if wanted == 0 {
            break;
        }
    }
    Tag::clear(&mut current);
    if config.llvm_version.is_some() {
        config.dialect().convert(&mut current);
    }
    (edited && !current.same_code_as(function)).then_some(current)
}

fn attempt_edit(
    original: &Function,
    config: &Config,
    abi: &Abi,
    guard: &Guard,
    u: &mut Unstructured,
) -> Option<Function> {
    let mut dice = Dice::take(u);
    let mut function = original.clone();
    dice.pick(edits::EDITS)(&mut function, config, u)?;
    let mut operands = function.instructions().flat_map(Instruction::regs);
    if !operands.all(|operand| function.try_lanes(operand).is_some()) {
        return None;
    }
    drop(operands);
    if original.instructions().flat_map(Instruction::regs).any(|operand| operand.renamable) {
        let is_new = |i: &&mut Instruction| i.position.is_none() && !i.is_debug();
        for instruction in function.instructions_mut().filter(is_new) {
            mark_renamable(instruction, abi.reserved, 100, &mut dice);
        }
    }
    mend_liveness(&mut function, abi);
    Tag::assign(&mut function, original.instruction_count());
    if !guard.allows(original, &function, config, abi, dice.chance(35)) {
        return None;
    }
    if config.has_virtuals() {
        renumber(&mut function, config.form, &mut dice);
    }
    restore_endings(&mut function, original, abi);
    let form = if config.form == Form::NoPhis { Form::Ssa } else { config.form };
    let is_sound = verify(&function, abi, form).is_empty()
        && Abi::of(&function, &config.abi).reserved == abi.reserved;
    (is_sound && !function.same_code_as(original)).then_some(function)
}

/// Sets `killed` and `dead` on the kinds of operand that have them in `original`.
fn restore_endings(function: &mut Function, original: &Function, abi: &Abi) {
    let mut marked = [[false; 2]; 2];
    let code = original.instructions().filter(|i| i.operation() != Operation::Call);
    for operand in code.flat_map(Instruction::regs).filter(|operand| operand.ends_value) {
        marked[usize::from(operand.is_def)][usize::from(operand.virt().is_some())] = true;
    }
    Liveness::of(function, &Cfg::of(function)).set_flags(function, abi, |operand| {
        operand.ends_value
            || marked[usize::from(operand.is_def)][usize::from(operand.virt().is_some())]
    });
    keep_pieced_registers_alive(function);
}
