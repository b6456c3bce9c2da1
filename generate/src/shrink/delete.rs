//! Steps that delete instructions. The repair makes inputs of the results that are still read.

use std::collections::BTreeMap;

use copyproof_mir::{Cell, Function, Instruction, Location, Operation};

use super::Subject;
use super::edit::{Reduction, delete, delete_if, edit, halvings, places};
use super::sweep::has_effect;

/// A range is large if it holds more than this share of the function.
const LARGE_SHARE: usize = 10;

/// Pairs cost the square of the length, so they wait until this few instructions are left.
const PAIR_LIMIT: usize = 16;

pub(super) fn large_ranges(subject: &Subject) -> Vec<Reduction> {
    ranges(&subject.function, true)
}

pub(super) fn small_ranges(subject: &Subject) -> Vec<Reduction> {
    ranges(&subject.function, false)
}

fn ranges(function: &Function, large: bool) -> Vec<Reduction> {
    let all = deletable(function);
    let is_large = |range: &Vec<_>| range.len() > (all.len() / LARGE_SHARE).max(1);
    halvings(&all).filter(|range| is_large(range) == large).map(deletion).collect()
}

/// Deletes only what is unneeded, then every instruction of one kind.
pub(super) fn kinds(_: &Subject) -> Vec<Reduction> {
    let kinds: [fn(&Instruction) -> bool; 5] = [
        |i| has_effect(i) && !i.operation().is_terminator(),
        |i| matches!(i.operation(), Operation::Memory(_)),
        |i| matches!(i.operation(), Operation::Debug | Operation::Annotation),
        |i| i.operation() == Operation::CallFrame,
        |_| false,
    ];
    kinds.into_iter().map(|kind| edit(move |function| delete_if(function, kind))).collect()
}

/// Deletes everything that names one register: a spill with its reload, or a dead cycle.
pub(super) fn registers(subject: &Subject) -> Vec<Reduction> {
    let function = &subject.function;
    let mut mentions = BTreeMap::<Cell, Vec<Location>>::new();
    for at in deletable(function) {
        for lanes in function[at].regs().filter_map(|operand| function.try_lanes(operand)) {
            lanes.cells().iter().for_each(|cell| mentions.entry(*cell).or_default().push(at));
        }
    }
    mentions.into_values().map(deletion).collect()
}

/// Deletes two instructions, for failures that need both or neither.
pub(super) fn pairs(subject: &Subject) -> Vec<Reduction> {
    let all = deletable(&subject.function);
    if all.len() > PAIR_LIMIT {
        return Vec::new();
    }
    let pairs = all.iter().flat_map(|a| all.iter().filter(move |b| a < *b).map(|b| vec![*a, *b]));
    pairs.map(deletion).collect()
}

fn deletable(function: &Function) -> Vec<Location> {
    places(function, |instruction| !instruction.operation().is_terminator())
}

fn deletion(doomed: Vec<Location>) -> Reduction {
    edit(move |function| delete(function, &doomed))
}
