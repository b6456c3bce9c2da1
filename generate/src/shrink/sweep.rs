//! Removes code that has no effect.

use std::collections::BTreeSet;

use copyproof_mir::analysis::{Cfg, LiveCells, Liveness, recompute_live_ins};
use copyproof_mir::{Abi, Function, Instruction, Operation};

use super::edit::delete_if;
use super::tag::Tag;

/// Deletes unneeded instructions, other than the `spared` ones, until none is left.
pub(super) fn sweep(function: &mut Function, abi: &Abi, spared: &BTreeSet<Tag>) {
    loop {
        recompute_live_ins(function, abi);
        let doomed = unneeded(function, abi, Some(spared));
        if doomed.is_empty() {
            return;
        }
        delete_if(function, |instruction| doomed.contains(&Tag::of(instruction)));
    }
}

/// The instructions whose results nothing reads. Some failures depend on them.
pub(super) fn unread(function: &Function, abi: &Abi) -> BTreeSet<Tag> {
    unneeded(function, abi, None)
}

/// With `spared`, looks at each block as it will be once all the others are deleted.
fn unneeded(function: &Function, abi: &Abi, spared: Option<&BTreeSet<Tag>>) -> BTreeSet<Tag> {
    let liveness = Liveness::of(function, &Cfg::of(function));
    let mut found = BTreeSet::new();
    for (id, block) in function.blocks.iter_enumerated() {
        let mut live = liveness.at_end(id);
        for instruction in block.instructions.iter().rev() {
            let tag = Tag::of(instruction);
            let is_spared = spared.is_some_and(|spared| spared.contains(&tag));
            if !is_spared && !is_needed(function, abi, instruction, &live) {
                found.insert(tag);
                if spared.is_some() {
                    continue;
                }
            }
            live.step_back(function, instruction);
        }
    }
    found
}

fn is_needed(function: &Function, abi: &Abi, instruction: &Instruction, live: &LiveCells) -> bool {
    let always_live = abi.always_live();
    let has_reader = instruction.defs().any(|def| {
        let is_zero = def.phys().is_some_and(|reg| reg.is_zero());
        def.units().intersects(always_live) && !is_zero
            || function.lanes(def).cells().iter().any(|cell| live.contains(*cell))
    });
    has_reader || has_effect(instruction) || instruction.defs().next().is_none()
}

/// Whether it is observed even if nothing reads its results.
pub(super) fn has_effect(instruction: &Instruction) -> bool {
    match instruction.operation() {
        Operation::Memory(access) => access.store || instruction.ordering().is_some(),
        Operation::Unknown | Operation::Call | Operation::CallFrame => true,
        operation => operation.is_terminator(),
    }
}
