//! Judges results that some pass gave earlier.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use copyproof_mir::{Function, Module};
use copyproof_oracle::{Judgement, Settings, Verdict, judge};
use rayon::prelude::*;

use super::Checked;
use super::checked::{guarded, within_model};
use crate::target::{Chain, PassRef};

pub(super) const NO_RESULT: &str = "the result has no function of this name";

/// Judges two stored modules, matching functions by name. Each verdict comes with the original,
/// or with the result where there is no original.
pub fn check_pair<'m>(
    before: &'m Module,
    after: &'m Module,
    chain: Option<&Chain>,
    settings: &Settings,
) -> Vec<(&'m Function, Checked)> {
    let mut settings = settings.clone();
    if let Some([pass]) = chain.map(Chain::rows) {
        settings.forms = pass.forms;
    }
    let results: HashMap<_, _> =
        after.functions.iter().map(|function| (&function.name, function)).collect();
    let debug_info = OnceLock::new();
    let judge_one = |original: &'m Function| match results.get(&original.name) {
        Some(&result) => {
            let mut checked =
                check_result(original, result.clone(), chain.map_or(&[], Chain::rows), &settings);
            checked.find_source(after, &debug_info);
            checked
        }
        None => unmatched(NO_RESULT),
    };
    let mut all: Vec<_> =
        before.functions.par_iter().map(|original| (original, judge_one(original))).collect();
    let originals: HashSet<_> = before.functions.iter().map(|function| &function.name).collect();
    let extra = after.functions.iter().filter(|function| !originals.contains(&function.name));
    all.extend(
        extra.map(|function| (function, unmatched("only the result has a function of this name"))),
    );
    all
}

/// The verdict on what `passes` have made of `original`.
pub(super) fn check_result(
    original: &Function,
    result: Function,
    passes: &[PassRef],
    settings: &Settings,
) -> Checked {
    let judgement = within_model(passes, guarded(|| judge(original, &result, settings)));
    Checked::new(judgement, original, Some(result))
}

pub(super) fn unmatched(problem: &str) -> Checked {
    Checked { changed: true, ..Checked::bare(Judgement::new(Verdict::InvalidOutput, problem)) }
}
