//! Steps that remove edges, loops and blocks.

use std::collections::BTreeSet;

use copyproof_mir::analysis::Cfg;
use copyproof_mir::{BlockId, Function, Instruction, Location, Opcode, Operand, Operation};

use super::Subject;
use super::edit::{Reduction, edit, halvings, places};
use super::layout::{follow_branches, jump};
use super::loops::back_edges;

/// Keeps one path from the entry to a return, as one block or as it was.
pub(super) fn follow_one_path(subject: &Subject) -> Vec<Reduction> {
    let cfg = Cfg::of(&subject.function);
    let paths = [false, true].map(|taken_first| path_to_exit(&cfg, Function::ENTRY, taken_first));
    let follow = |path: Vec<BlockId>, merged: bool| {
        edit(move |function| {
            path.windows(2).for_each(|edge| go_to(function, edge[0], edge[1]));
            if merged {
                follow_branches(function);
                let all: Vec<BlockId> = function.blocks.indices().collect();
                merge_successors(function, &all);
            }
        })
    };
    let branching = paths.iter().filter(|path| path.len() > 1);
    [true, false]
        .into_iter()
        .flat_map(|merged| branching.clone().map(move |path| follow(path.clone(), merged)))
        .collect()
}

pub(super) fn path_to_exit(cfg: &Cfg, from: BlockId, taken_first: bool) -> Vec<BlockId> {
    let (mut path, mut seen) = (vec![from], BTreeSet::from([from]));
    while let Some(&last) = path.last().filter(|last| !cfg.successors[**last].is_empty()) {
        let mut fresh = cfg.successors[last].iter().filter(|next| !seen.contains(*next));
        match if taken_first { fresh.next() } else { fresh.next_back() } {
            Some(&next) => {
                seen.insert(next);
                path.push(next);
            }
            None => _ = path.pop(),
        }
    }
    path
}

/// Sends conditional branches to one side for good.
pub(super) fn decide(subject: &Subject) -> Vec<Reduction> {
    let branches = places(&subject.function, |i| matches!(i.operation(), Operation::Branch(_)));
    let mut edits = Vec::new();
    for group in halvings(&branches) {
        for taken in [false, true] {
            let group = group.clone();
            edits.push(edit(move |function| {
                group.iter().rev().for_each(|at| decide_one(function, *at, taken));
            }));
        }
    }
    edits
}

pub(super) fn decide_one(function: &mut Function, at: Location, taken: bool) {
    let instructions = &mut function.blocks[at.block].instructions;
    let branch = instructions.remove(at.index);
    if taken {
        instructions.splice(at.index.., branch.target().map(jump));
    }
}

/// Makes a loop that is tested at its top run its body once, by leaving from its bottom. If it has
/// a test there too, either may be the one that stays.
pub(super) fn leave_loops(subject: &Subject) -> Vec<Reduction> {
    let cfg = Cfg::of(&subject.function);
    let mut edits = Vec::new();
    for (latch, header) in back_edges(&cfg) {
        for &exit in cfg.successors[header].iter().filter(|_| latch != header) {
            edits.push(edit(move |function| {
                go_to(function, latch, exit);
                inherit_phi_inputs(function, exit, header, latch);
            }));
            let body = cfg.successors[header].iter().copied().find(|id| *id != exit);
            edits.extend(body.filter(|_| cfg.successors[latch].len() > 1).map(|body| {
                edit(move |function| {
                    go_to(function, header, body);
                    skip_block(function, latch, header, exit);
                })
            }));
        }
    }
    edits
}

/// Removes a block with one successor, along with its code.
pub(super) fn bypass_blocks(subject: &Subject) -> Vec<Reduction> {
    let cfg = Cfg::of(&subject.function);
    let mut edits = Vec::new();
    for (id, successors) in cfg.successors.iter_enumerated().skip(1) {
        let ([next], predecessors) = (&successors[..], cfg.predecessors[id].clone()) else {
            continue;
        };
        let next = *next;
        edits.push(edit(move |function| {
            predecessors.iter().for_each(|from| skip_block(function, *from, id, next));
        }));
    }
    edits
}

/// Joins blocks that always run one after the other, or lets one fall into the next.
pub(super) fn merge_blocks(subject: &Subject) -> Vec<Reduction> {
    let function = &subject.function;
    let cfg = Cfg::of(function);
    let heads: Vec<BlockId> =
        function.blocks.indices().filter(|id| sole_follower(&cfg, *id).is_some()).collect();
    let merges = halvings(&heads).map(|heads| edit(move |f| merge_successors(f, &heads)));
    let mut jumps = places(function, |i| i.operation() == Operation::Jump && i.position.is_some());
    jumps.retain(|at| function[*at].target() == Some(at.block + 1));
    // Without its tag, a jump counts as one that only spells out the layout.
    let fallthroughs = halvings(&jumps).map(|jumps| {
        edit(move |function| jumps.iter().for_each(|at| function[*at].position = None))
    });
    merges.chain(fallthroughs).collect()
}

fn sole_follower(cfg: &Cfg, id: BlockId) -> Option<BlockId> {
    let [next] = cfg.successors[id][..] else { return None };
    (cfg.predecessors[next].len() == 1 && next != id && next != Function::ENTRY).then_some(next)
}

pub(super) fn merge_successors(function: &mut Function, heads: &[BlockId]) {
    let mut cfg = Cfg::of(function);
    let mut wanted: BTreeSet<BlockId> = heads.iter().copied().collect();
    while let Some(head) = wanted.pop_first() {
        let Some(next) = sole_follower(&cfg, head) else { continue };
        let mut tail = std::mem::take(&mut function.blocks[next].instructions);
        tail.iter_mut().for_each(phi_to_copy);
        let block = &mut function.blocks[head];
        block.instructions.splice(block.first_terminator().., tail);
        block.listed_successors = (!block.ends_in_barrier()).then(Vec::new);
        cfg.successors[head] = std::mem::take(&mut cfg.successors[next]);
        for &successor in &cfg.successors[head] {
            let block = &mut function.blocks[successor];
            let phis = block.phis().len();
            rename_block(&mut block.instructions[..phis], next, head);
        }
        if wanted.remove(&next) {
            wanted.insert(head);
        }
    }
}

fn phi_to_copy(instruction: &mut Instruction) {
    if instruction.operation() == Operation::Phi {
        instruction.opcode = Opcode::COPY;
        instruction.operands.truncate(2);
    }
}

/// Makes `to` the only successor of `from`.
fn go_to(function: &mut Function, from: BlockId, to: BlockId) {
    let block = &mut function.blocks[from];
    block.instructions.splice(block.first_terminator().., [jump(to)]);
}

/// Sends the branches of `from` that lead to `skipped` straight on to its successor `to`.
fn skip_block(function: &mut Function, from: BlockId, skipped: BlockId, to: BlockId) {
    let block = &mut function.blocks[from];
    let start = block.first_terminator();
    rename_block(&mut block.instructions[start..], skipped, to);
    inherit_phi_inputs(function, to, skipped, from);
}

fn rename_block(instructions: &mut [Instruction], old: BlockId, new: BlockId) {
    let operands = instructions.iter_mut().flat_map(|instruction| &mut instruction.operands);
    operands.filter(|o| o.block() == Some(old)).for_each(|operand| *operand = Operand::Block(new));
}

/// Gives the PHIs of `block` the same inputs from `heir` as they have from `donor`.
fn inherit_phi_inputs(function: &mut Function, block: BlockId, donor: BlockId, heir: BlockId) {
    let block = &mut function.blocks[block];
    let phis = block.phis().len();
    for phi in &mut block.instructions[..phis] {
        let input = |from| phi.incoming().find(|(_, b)| *b == from).map(|(value, _)| *value);
        if let (Some(value), None) = (input(donor), input(heir)) {
            phi.operands.extend([value.into(), Operand::Block(heir)]);
        }
    }
}
