//! What a step proposes, and the pieces that several steps use.

use std::collections::BTreeSet;

use copyproof_mir::{Function, Instruction, Location};

/// A change to a copy of the subject's function.
pub(super) type Reduction = Box<dyn Fn(&mut Function) + Send + Sync>;

pub(super) fn edit(change: impl Fn(&mut Function) + Send + Sync + 'static) -> Reduction {
    Box::new(change)
}

/// All of `items`, then its halves, its quarters and so on down to single items.
pub(super) fn halvings<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    let first = Some(items.len()).filter(|length| *length > 0);
    let sizes = std::iter::successors(first, |size| (*size > 1).then(|| size.div_ceil(2)));
    // Later code goes first, since it holds the readers that keep earlier code alive.
    sizes.flat_map(|size| items.rchunks(size).map(<[T]>::to_vec))
}

/// At most `limit` of `items`, evenly spaced.
pub(super) fn spread<T>(items: Vec<T>, limit: usize) -> impl Iterator<Item = T> {
    let gap = items.len().div_ceil(limit).max(1);
    items.into_iter().step_by(gap)
}

/// The places of the instructions that are `wanted`.
pub(super) fn places(function: &Function, wanted: impl Fn(&Instruction) -> bool) -> Vec<Location> {
    function.located().filter(|(_, instruction)| wanted(instruction)).map(|(at, _)| at).collect()
}

pub(super) fn delete(function: &mut Function, doomed: &[Location]) {
    let doomed: BTreeSet<&Location> = doomed.iter().collect();
    for (block, contents) in function.blocks.iter_mut_enumerated() {
        let mut places = (0..).map(|index| Location { block, index });
        contents.instructions.retain(|_| places.next().is_some_and(|at| !doomed.contains(&at)));
    }
}

/// Deletes the instructions that are `unwanted`.
pub(super) fn delete_if(function: &mut Function, unwanted: impl Fn(&Instruction) -> bool) {
    function.blocks.iter_mut().for_each(|block| block.instructions.retain(|i| !unwanted(i)));
}
