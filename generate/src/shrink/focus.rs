//! The boldest step: keeps only the surroundings of the place where a failure shows.
//!
//! A compiler's function may have thousands of instructions, and blind steps would take minutes.

use std::collections::{BTreeSet, VecDeque};

use copyproof_mir::analysis::Cfg;
use copyproof_mir::{
    AbiOptions, BlockId, Form, Function, Instruction, Location, Opcode, Operation,
};
use index_vec::index_vec;

use super::edit::{Reduction, delete, edit, places};
use super::layout::jump;
use super::subject::{Subject, Sweep};
use super::sweep::has_effect;

/// Well-formed parts of `function` that hold the instruction at `focus`, smallest first.
pub fn shrink_around(
    function: &Function,
    options: &AbiOptions,
    form: Form,
    focus: Location,
) -> impl Iterator<Item = Function> + use<> {
    let subject = Subject::new(function, options, form);
    let edits = subject.as_ref().map(|subject| regions(subject, focus)).unwrap_or_default();
    edits.into_iter().filter_map(move |edit| subject.as_ref()?.candidate(&edit, Sweep::All))
}

/// Each region starts at a block on the way to the focus, ever earlier. It has the blocks that
/// can't be reached around that one, and that lead to the focus.
fn regions(subject: &Subject, focus: Location) -> Vec<Reduction> {
    let cfg = Cfg::of(&subject.function);
    if cfg.reachable.get(focus.block) != Some(&true) {
        return Vec::new();
    }
    let (mut edits, mut last_size) = (Vec::new(), 0);
    for start in way_back(&cfg, focus.block) {
        let around = reached(Function::ENTRY, |id| &cfg.successors[id], |id| id != start);
        let region = reached(focus.block, |id| &cfg.predecessors[id], |id| !around.contains(&id));
        if region.len() <= last_size * 3 / 2 && start != Function::ENTRY {
            continue;
        }
        last_size = region.len();
        for keeps_effects in [false, true] {
            let region = region.clone();
            edits.push(edit(move |function| {
                if !keeps_effects {
                    let mut effects =
                        places(function, |i| has_effect(i) && !i.operation().is_terminator());
                    effects.retain(|at| *at != focus);
                    delete(function, &effects);
                }
                keep_region(function, start, &region);
            }));
        }
    }
    edits
}

fn keep_region(function: &mut Function, start: BlockId, region: &BTreeSet<BlockId>) {
    for (id, block) in function.blocks.iter_mut_enumerated() {
        if id == start {
            // The repair makes inputs of their results.
            block.instructions.retain(|instruction| instruction.operation() != Operation::Phi);
        } else if !region.contains(&id) {
            let leave = Instruction::new(Opcode::named("RET_ReallyLR"), Vec::new());
            block.instructions = vec![if id == Function::ENTRY { jump(start) } else { leave }];
            block.listed_successors = None;
        }
    }
}

/// A shortest way from the entry to `goal`, backwards.
pub(super) fn way_back(cfg: &Cfg, goal: BlockId) -> Vec<BlockId> {
    let mut came_from = index_vec![None; cfg.successors.len()];
    let mut pending = VecDeque::from([Function::ENTRY]);
    while let Some(id) = pending.pop_front() {
        for &next in cfg.successors[id].iter().filter(|next| **next != Function::ENTRY) {
            if came_from[next].is_none() {
                came_from[next] = Some(id);
                pending.push_back(next);
            }
        }
    }
    std::iter::successors(Some(goal), |id| came_from[*id]).collect()
}

fn reached<'c>(
    from: BlockId,
    neighbours: impl Fn(BlockId) -> &'c [BlockId],
    is_open: impl Fn(BlockId) -> bool,
) -> BTreeSet<BlockId> {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![from]);
    while let Some(id) = pending.pop() {
        if is_open(id) && seen.insert(id) {
            pending.extend(neighbours(id));
        }
    }
    seen
}
