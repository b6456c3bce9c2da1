//! Cuts llc's pipeline into spans: passes in a row that one proof can nearly always cover.

use std::ops::Range;

use copyproof_mir::Form;
use copyproof_oracle::{Judgement, Oracle, Settings, Verdict};

use crate::target::Step;

/// The spans of these `places`.
pub(super) fn spans(steps: &[Step], places: Range<usize>) -> Vec<Range<usize>> {
    let cuts = std::env::var("CUTS").ok();
    let mut all = Vec::<Range<usize>>::new();
    for place in places {
        let starts = cuts.as_ref().map_or(steps[place].pass.starts_span, |all| {
            all == "all" || all.split(',').any(|own| own == steps[place].pass.name)
        });
        match all.last_mut().filter(|_| !starts) {
            Some(open) => open.end = place + 1,
            None => all.push(place..place + 1),
        }
    }
    all
}

/// Where to split `span`. A pass outside the model seldom does anything, so it counts for little.
pub(super) fn middle_of(steps: &[Step], span: &Range<usize>) -> usize {
    let weight = |places: Range<usize>| -> usize {
        steps[places].iter().map(|own| if own.pass.is_modelled() { 16 } else { 1 }).sum()
    };
    let imbalance = |place: &usize| weight(span.start..*place).abs_diff(weight(*place..span.end));
    (span.start + 1..span.end).min_by_key(imbalance).unwrap_or(span.start)
}

/// `given`, for the `span` of a pipeline with these flags. One of several steps is only proved or not.
pub(super) fn settings_for(
    given: &Settings,
    steps: &[Step],
    span: &Range<usize>,
    args: &[String],
) -> Settings {
    let form_at = |place: usize| {
        let mut forms = steps[..place].iter().rev().map(|step| step.pass.forms[1]);
        forms.find(|form| *form != Form::Any).unwrap_or(Form::Ssa)
    };
    let mut settings = given.clone();
    settings.add_llc_args(args);
    settings.abi.after_prologue = Some(Step::has_prologue(&steps[..span.start]));
    settings.forms = [span.start, span.end].map(form_at);
    settings.locates = span.len() == 1;
    settings.refutes = span.len() == 1 || !settings.oracles.contains(&Oracle::Prover);
    settings
}

/// The input of a step is llc's own work, and no mistake of the user's.
pub(super) fn blame_earlier_stage(judgement: &mut Judgement) {
    if judgement.verdict == Verdict::InvalidInput {
        judgement.verdict = Verdict::Unsupported;
        judgement.reason = format!("an earlier stage leaves it ill-formed: {}", judgement.reason);
    }
}
