//! What matters about a function, but is no part of what its instructions compute.
//!
//! No pass that we check changes any of it, so a result is simply held to its original.

use rustc_hash::FxHashSet;

use crate::function::masked_register;
use crate::pools::Constant;
use crate::{Function, Instruction, InstructionFlags, Operand, Operation};

type Test = fn(&Function, &Function) -> bool;

/// Each completes a sentence that starts with the result.
const CHANGES: [(&str, Test); 9] = [
    ("no longer tracks liveness", |old, new| old.tracks_liveness && !new.tracks_liveness),
    ("has other attributes in its IR", |old, new| !old.declaration.is_kept_by(&new.declaration)),
    ("has other stack objects", |old, new| !new.keeps_stack_objects_of(old)),
    ("has other constants", changes_constants),
    ("has another lane mask on a live-in", changes_lane_masks),
    ("bundles other instructions", |old, new| bundles(old) != bundles(new)),
    ("has its instructions' symbols elsewhere", |old, new| symbols(old) != symbols(new)),
    ("has inline assembly that the original lacks", invents_assembly),
    ("drops an `early-clobber`", drops_early_clobber),
];

/// How `result` differs from `original` in a way that no comparison of values would show.
pub fn unmodelled_change(original: &Function, result: &Function) -> Option<&'static str> {
    CHANGES.iter().find(|(_, shows)| shows(original, result)).map(|(change, _)| *change)
}

fn changes_constants(original: &Function, result: &Function) -> bool {
    let [old, new] = [original, result].map(Function::constants);
    let is_kept = |old: &Constant| {
        let is_same = |own: &&Constant| (own.number, &own.value) == (old.number, &old.value);
        new.iter().find(is_same).is_some_and(|own| own.alignment >= old.alignment)
    };
    !old.iter().all(is_kept)
}

fn changes_lane_masks(original: &Function, result: &Function) -> bool {
    let read = |text: &str| {
        let digits = text.rsplit(':').next()?.trim().trim_start_matches("0x");
        Some((masked_register(text)?, u64::from_str_radix(digits, 16).ok()))
    };
    result.blocks.iter_enumerated().any(|(id, block)| {
        let old = original.blocks.get(id).into_iter().flat_map(|old| &old.other_live_ins);
        let mut masks = block.other_live_ins.iter().filter_map(|text| read(text));
        masks.any(|mask| old.clone().all(|text| read(text) != Some(mask)))
    })
}

/// The opcodes in each bundle. Hardware or a runtime may need them to stand together.
fn bundles(function: &Function) -> Vec<Vec<&str>> {
    let (mut all, mut is_open) = (Vec::<Vec<_>>::new(), false);
    for instruction in function.instructions() {
        if instruction.flags.has(InstructionFlags::OPENS_BUNDLE) {
            all.push(Vec::new());
            is_open = true;
        }
        if let Some(bundle) = all.last_mut().filter(|_| is_open && !instruction.is_debug()) {
            bundle.push(instruction.name());
        }
        is_open &= !instruction.flags.has(InstructionFlags::CLOSES_BUNDLE);
    }
    all
}

/// The labels before and after instructions, each with its opcode and how many calls come first.
fn symbols(function: &Function) -> Vec<(usize, &str, [Option<&str>; 2])> {
    let (mut all, mut calls) = (Vec::new(), 0);
    for instruction in function.instructions() {
        let labels = ["pre-instr-symbol <mcsymbol ", "post-instr-symbol <mcsymbol "]
            .map(|key| instruction.trailing(key));
        all.extend((labels != [None; 2]).then(|| (calls, instruction.name(), labels)));
        calls += usize::from(instruction.operation() == Operation::Call);
    }
    all
}

fn assembly_text(instruction: &Instruction) -> Option<&Operand> {
    instruction.operands.first().filter(|_| instruction.is_assembly())
}

/// Assembly without side effects may be dropped, but it can still trap.
fn invents_assembly(original: &Function, result: &Function) -> bool {
    let [old, new] = [original, result].map(|side| side.instructions().filter_map(assembly_text));
    let old: FxHashSet<_> = old.collect();
    new.into_iter().any(|text| !old.contains(text))
}

/// An exact opcode implies the flag, but for an opaque one only the flag says it.
fn drops_early_clobber(original: &Function, result: &Function) -> bool {
    let [old, new] = [original, result].map(|side| {
        let opaque = side.instructions().filter(|i| i.operation() == Operation::Unknown);
        let defs = opaque.flat_map(|i| {
            let defs = i.indexed_regs().filter(|(_, operand)| operand.is_def);
            defs.map(|(place, def)| ((i.name(), assembly_text(i), place), def.early_clobber))
        });
        defs.collect::<FxHashSet<_>>()
    });
    new.iter().any(|def| !def.1 && !old.contains(def) && old.contains(&(def.0, true)))
}
