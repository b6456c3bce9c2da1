//! The functions of one epoch that made the pass do something rare.

use copyproof_mir::Function;
use rand::Rng;
use rand::seq::IndexedRandom;
use rustc_hash::FxHashMap;

use super::Edit;

/// How many functions are kept for mutation.
const PARENTS: usize = 64;

/// One function in so many is a mutant of the corpus.
const MUTANT_EVERY: u64 = 3;

/// An edit is rare if no more than one right result in so many has it.
const RARE: u64 = 100;

/// Learns from right results only: the neighbours of a failure mostly show the same bug again.
#[derive(Default)]
pub(crate) struct Corpus {
    results: u64,
    /// How many results had each edit.
    counts: FxHashMap<Edit, u64>,
    parents: Vec<(Function, Vec<Edit>)>,
}

impl Corpus {
    /// Counts the edits of one right result, and says whether any is new.
    pub(crate) fn observe(&mut self, edits: &[Edit]) -> bool {
        let known = self.counts.len();
        self.results += 1;
        edits.iter().for_each(|edit| *self.counts.entry(*edit).or_default() += 1);
        self.counts.len() > known
    }

    /// `edits` must have been observed.
    pub(crate) fn keep(&mut self, function: Function, edits: Vec<Edit>) {
        self.parents.push((function, edits));
    }

    /// Keeps the functions with the rarest edits for their size. Those that have been mutated
    /// drop out by themselves, since their mutants make their edits common.
    pub(crate) fn prune(&mut self) {
        self.parents.sort_by_cached_key(|(function, edits)| {
            let rarity: u64 = edits.iter().map(|edit| (1 << 20) / self.counts[edit]).sum();
            std::cmp::Reverse(rarity / (function.instruction_count() as u64 + 8))
        });
        self.parents.truncate(PARENTS);
    }

    /// The parent of function number `index`, if that is to be a mutant.
    pub(crate) fn choose(&self, index: u64, dice: &mut impl Rng) -> Option<&Function> {
        index.is_multiple_of(MUTANT_EVERY).then(|| Some(&self.parents.choose(dice)?.0))?
    }

    pub(crate) fn is_rare(&self, edit: Edit) -> bool {
        self.counts.get(&edit).is_none_or(|count| count * RARE <= self.results)
    }
}
