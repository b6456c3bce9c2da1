//! Simpler variants of an original and its result, where there is no pass to run again.
//!
//! Each step changes the program in the same way on both sides, so that it adds no difference.

use std::collections::{BTreeMap, BTreeSet};

use copyproof_mir::analysis::Cfg;
use copyproof_mir::{AbiOptions, BlockId, Form, Function, Instruction, Location, Operation};

use super::branch::{decide_one, merge_successors, path_to_exit};
use super::edit::{Reduction, delete, edit, halvings};
use super::focus::way_back;
use super::replace::constant_for;
use super::subject::{Subject, Sweep};
use super::sweep::has_effect;

/// One instruction's places in the original and in the result.
type Twins = [Location; 2];

/// Well-formed pairs that are simpler than `pair`, boldest first. They keep the original's
/// instruction at `focus`, unless nothing needs it any more.
pub fn shrink_pair(
    pair: [&Function; 2],
    options: &AbiOptions,
    focus: Location,
) -> impl Iterator<Item = [Function; 2]> + use<> {
    let [before, after] = pair.map(|side| Subject::new(side, options, Form::Any));
    let subjects = before.zip(after);
    let edits = subjects.as_ref().map(|(old, new)| steps([&old.function, &new.function], focus));
    edits.into_iter().flatten().filter_map(move |[ours, theirs]| {
        let (before, after) = subjects.as_ref()?;
        Some([before.candidate(&ours, Sweep::All)?, after.candidate(&theirs, Sweep::All)?])
    })
}

fn steps(pair: [&Function; 2], focus: Location) -> Vec<[Reduction; 2]> {
    let all = twins(pair);
    let those = |wanted: &dyn Fn([&Instruction; 2]) -> bool| -> Vec<Twins> {
        let is_wanted = |at: &&Twins| at[0] != focus && wanted([&pair[0][at[0]], &pair[1][at[1]]]);
        all.iter().filter(is_wanted).copied().collect()
    };
    let branches = those(&|[old, new]| {
        let target = |side: usize, own: &Instruction| Some(pair[side].blocks[own.target()?].number);
        matches!(old.operation(), Operation::Branch(_)) && target(0, old) == target(1, new)
    });
    let effects = those(&|[old, _]| has_effect(old) && !old.operation().is_terminator());
    let values = those(&|both| {
        (0..2).all(|side| !has_effect(both[side]) && constant_for(pair[side], both[side]).is_some())
    });
    let mut edits = vec![decide(towards(pair[0], focus.block, &branches))];
    edits.extend(halvings(&effects).map(|group| on_both(&group, delete)));
    for group in halvings(&branches) {
        edits.extend(
            [false, true].map(|taken| decide(group.iter().map(|at| (*at, taken)).collect())),
        );
    }
    edits.extend(halvings(&values).map(|group| on_both(&group, make_constants)));
    edits.push(on_both(&[], |function, _| {
        let blocks: Vec<_> = function.blocks.indices().collect();
        merge_successors(function, &blocks);
    }));
    edits
}

/// Instructions are matched where a block has as many of their opcode on both sides. Copies aren't,
/// since passes add and remove them.
fn twins(pair: [&Function; 2]) -> Vec<Twins> {
    let [ours, theirs] = pair.map(|function| {
        let mut places = BTreeMap::<_, Vec<_>>::new();
        let is_real =
            |own: &Instruction| !matches!(own.operation(), Operation::Copy | Operation::Phi);
        for (at, instruction) in function.located().filter(|(_, own)| is_real(own)) {
            places
                .entry((function.blocks[at.block].number, instruction.name()))
                .or_default()
                .push(at);
        }
        places
    });
    let mut all = Vec::new();
    for (key, old) in &ours {
        let new = theirs.get(key).filter(|new| new.len() == old.len());
        all.extend(old.iter().zip(new.into_iter().flatten()).map(|(old, new)| [*old, *new]));
    }
    all.sort_unstable();
    all
}

/// The way that each of `branches` goes on one path through `goal`.
fn towards(function: &Function, goal: BlockId, branches: &[Twins]) -> Vec<(Twins, bool)> {
    let cfg = Cfg::of(function);
    if goal >= function.blocks.next_idx() {
        return Vec::new();
    }
    let mut path: Vec<_> = way_back(&cfg, goal).into_iter().rev().collect();
    path.extend(path_to_exit(&cfg, goal, true).into_iter().skip(1));
    let edges: BTreeSet<_> = path.windows(2).map(|edge| (edge[0], edge[1])).collect();
    let way = |at: &Twins| {
        let from = at[0].block;
        let mut ways = cfg.successors[from].iter().filter(|to| edges.contains(&(from, **to)));
        let only = ways.next().filter(|_| ways.next().is_none())?;
        Some((*at, function[at[0]].target() == Some(*only)))
    };
    branches.iter().filter_map(way).collect()
}

fn decide(ways: Vec<(Twins, bool)>) -> [Reduction; 2] {
    [0, 1].map(|side| {
        let ways = ways.clone();
        edit(move |function| {
            ways.iter().rev().for_each(|(at, taken)| decide_one(function, at[side], *taken))
        })
    })
}

fn on_both(group: &[Twins], change: fn(&mut Function, &[Location])) -> [Reduction; 2] {
    [0, 1].map(|side| {
        let places: Vec<_> = group.iter().map(|at| at[side]).collect();
        edit(move |function| change(function, &places))
    })
}

fn make_constants(function: &mut Function, places: &[Location]) {
    for at in places {
        if let Some(constant) = constant_for(function, &function[*at]) {
            function[*at] = constant;
        }
    }
}
