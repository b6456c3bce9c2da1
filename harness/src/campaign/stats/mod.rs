//! Counts of what has been judged.

mod by_name;

use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::time::Instant;

use copyproof_mir::Function;
use copyproof_oracle::Verdict;
use serde::{Deserialize, Serialize};

use crate::check::Checked;
use crate::target::PassKind;

/// Counts of functions and their verdicts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tally {
    /// All that were judged.
    pub functions: u64,
    /// Those that the pass changed.
    pub changed: u64,
    /// Of the originals.
    pub instructions: u64,
    /// Proofs of which Z3 checked every block.
    pub audited: u64,
    /// Functions of a campaign that were made by changing another.
    pub mutated: u64,
    /// How many got each verdict.
    #[serde(with = "by_name::verdicts")]
    pub verdicts: BTreeMap<Verdict, u64>,
    /// For each built-in pass that ran, how often each of its mechanisms fired.
    #[serde(with = "by_name::mechanisms")]
    pub mechanisms: BTreeMap<PassKind, BTreeMap<&'static str, u64>>,
    /// How many functions of a campaign have each feature.
    pub features: BTreeMap<String, u64>,
    /// Functions of a campaign that weren't judged, because the baseline does the same with them.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub same_as_baseline: u64,
    /// Of the verdicts that are neither a proof nor a failure, how many got no proof on the baseline either.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty", with = "by_name::verdicts")]
    pub old_doubts: BTreeMap<Verdict, u64>,
}

/// What some of a campaign's work has yielded. Parts add up in any order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Stats {
    /// By chain.
    pub(crate) passes: BTreeMap<String, Tally>,
    /// By finding.
    pub(crate) hits: BTreeMap<String, u64>,
    /// By stage, over all threads.
    pub(crate) seconds: BTreeMap<String, f64>,
}

impl Tally {
    /// Adds one function.
    pub fn count(&mut self, original: &Function, checked: &Checked) {
        self.functions += 1;
        self.changed += u64::from(checked.changed);
        self.instructions += checked.instruction_count(original) as u64;
        self.audited += u64::from(checked.judgement.audited);
        *self.verdicts.entry(checked.judgement.verdict).or_default() += 1;
        if checked.is_old_doubt() {
            *self.old_doubts.entry(checked.judgement.verdict).or_default() += 1;
        }
        for (pass, fired) in &checked.fired {
            let totals = self.mechanisms.entry(pass.kind).or_default();
            for (name, count) in pass.builtin().iter().flat_map(|own| own.mechanisms).zip(fired) {
                *totals.entry(name).or_default() += u64::from(*count);
            }
        }
    }

    pub(super) fn count_features(&mut self, function: &Function) {
        for feature in copyproof_generate::features(function) {
            add_to(&mut self.features, feature, 1);
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.functions += other.functions;
        self.changed += other.changed;
        self.instructions += other.instructions;
        self.audited += other.audited;
        self.mutated += other.mutated;
        self.same_as_baseline += other.same_as_baseline;
        add_counts(&mut self.old_doubts, &other.old_doubts);
        add_counts(&mut self.verdicts, &other.verdicts);
        add_counts(&mut self.features, &other.features);
        for (pass, counts) in &other.mechanisms {
            add_counts(self.mechanisms.entry(*pass).or_default(), counts);
        }
    }
}

impl Stats {
    pub(crate) fn add(&mut self, other: &Self) {
        for (chain, tally) in &other.passes {
            self.passes.entry(chain.clone()).or_default().add(tally);
        }
        add_counts(&mut self.hits, &other.hits);
        add_counts(&mut self.seconds, &other.seconds);
    }

    pub(crate) fn total(&self) -> Tally {
        let mut total = Tally::default();
        self.passes.values().for_each(|tally| total.add(tally));
        total
    }

    /// Does `work`, and puts its time down to `stage`.
    pub(super) fn timing<T>(&mut self, stage: &str, work: impl FnOnce() -> T) -> T {
        let (start, result) = (Instant::now(), work());
        self.spend(stage, start);
        result
    }

    /// Puts the time since `start` down to `stage`.
    pub(super) fn spend(&mut self, stage: &str, start: Instant) {
        add_to(&mut self.seconds, stage, start.elapsed().as_secs_f64());
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// Allocates only for a new name.
fn add_to<V: AddAssign>(totals: &mut BTreeMap<String, V>, name: &str, amount: V) {
    match totals.get_mut(name) {
        Some(total) => *total += amount,
        None => _ = totals.insert(name.into(), amount),
    }
}

fn add_counts<K: Ord + Clone, V: AddAssign + Copy + Default>(
    totals: &mut BTreeMap<K, V>,
    counts: &BTreeMap<K, V>,
) {
    counts.iter().for_each(|(key, count)| *totals.entry(key.clone()).or_default() += *count);
}
