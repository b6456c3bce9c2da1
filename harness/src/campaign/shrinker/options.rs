//! Finds which of the varied options a failure needs. Failures that try the same options share a run.

use std::collections::BTreeMap;
use std::time::Instant;

use copyproof_mir::Function;

use super::{Hit, Shrinker};
use crate::check::Symptom;
use crate::error::Result;
use crate::target::RunOptions;

/// The sets of options to try in place of `options`. Most failures need none, and most others one.
fn fewer(options: &[String]) -> Vec<Vec<String>> {
    let alone = options.iter().map(|own| vec![own.clone()]);
    let without =
        (0..options.len()).map(|place| [&options[..place], &options[place + 1..]].concat());
    let mut all = Vec::new();
    for set in [Vec::new()].into_iter().chain(alone).chain(without) {
        all.extend((set.len() < options.len() && !all.contains(&set)).then_some(set));
    }
    all
}

impl Shrinker<'_> {
    /// Leaves each of `failures` the options of which none can go without mending it.
    pub(super) fn drop_options(
        &self,
        failures: &mut [Hit],
        deadline: Option<Instant>,
    ) -> Result<()> {
        let mut untried: Vec<_> =
            failures.iter().map(|own| fewer(&own.options).into_iter()).collect();
        loop {
            let mut by_set = BTreeMap::<Vec<String>, Vec<usize>>::new();
            for (place, sets) in untried.iter_mut().enumerate() {
                sets.next().into_iter().for_each(|set| by_set.entry(set).or_default().push(place));
            }
            if by_set.is_empty() {
                return Ok(());
            }
            for (set, places) in by_set {
                let functions: Vec<Function> =
                    places.iter().map(|place| failures[*place].function.clone()).collect();
                // Shrinking ends with a run of the verifier, where that may matter.
                let without_verifier = self.running.campaign.reduce
                    && self.checkers.chain.rows().len() == 1
                    && places.iter().all(|place| failures[*place].checked.outranks_verifier());
                let options = RunOptions {
                    deadline,
                    without_verifier,
                    residents: Some(self.residents),
                    ..RunOptions::default()
                };
                let verdicts = self.checkers.hasty(&set)?.check_each(&functions, options)?;
                for (place, checked) in places.into_iter().zip(verdicts) {
                    let failure = &mut failures[place];
                    if let Some(checked) =
                        checked.filter(|own| Symptom::of(own) == Symptom::of(&failure.checked))
                    {
                        (failure.checked, failure.options) = (checked, set.clone());
                        untried[place] = fewer(&set).into_iter();
                    }
                }
            }
        }
    }
}
