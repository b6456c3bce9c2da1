//! Cuts llc's pipeline into spans: passes in a row that one proof can nearly always cover.

use std::ops::Range;

use copyproof_mir::Form;
use copyproof_oracle::{Judgement, Oracle, Settings, Verdict};

use crate::target::Step;

/// The spans of these `places`.
pub(super) fn spans(steps: &[Step], places: Range<usize>) -> Vec<Range<usize>> {
    let mut all = Vec::<Range<usize>>::new();
    for place in places {
        match all.last_mut().filter(|_| !steps[place].pass.starts_span) {
            Some(open) => open.end = place + 1,
            None => all.push(place..place + 1),
        }
    }
    all
}

/// Where to split `span`, so that the pass without a proof is soon alone. That is mostly one that knows
/// more than the model, and seldom one outside the model, since those rarely do anything.
pub(super) fn middle_of(steps: &[Step], span: &Range<usize>) -> usize {
    let odds = |step: &Step| match step.pass {
        pass if pass.knows_opaque => 4,
        pass => usize::from(pass.is_modelled()),
    };
    let weight = |places: Range<usize>| steps[places].iter().map(odds).sum::<usize>();
    let imbalance = |place: &usize| weight(span.start..*place).abs_diff(weight(*place..span.end));
    let beside_modelled = (span.start + 1..span.end).filter(|at| weight(at - 1..at + 1) > 0);
    beside_modelled.min_by_key(imbalance).unwrap_or(span.start.midpoint(span.end))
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
