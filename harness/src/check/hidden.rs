//! What llc knows in the middle of its pipeline that MIR doesn't say. A pass that uses it may only seem wrong.

use copyproof_mir::{Form, Function};
use copyproof_oracle::{Cause, Judgement, Obstacle, Settings, Verdict, judge};

use super::checked::guarded;
use crate::target::PassRef;

pub(super) const ALLOCATION: [Form; 2] = [Form::TwoAddress, Form::Allocated];

pub(super) fn loses_value(judgement: &Judgement) -> bool {
    matches!(judgement.cause, Cause::Difference | Cause::ValueEnded)
}

/// `judgement` as a doubt. `why` goes on from its reason.
pub(super) fn doubted(judgement: &Judgement, why: &str) -> Judgement {
    let reason = format!("{}, but {why}", judgement.reason);
    Judgement::because(Verdict::Unproved, Cause::NoProof(Obstacle::UnmodelledChange), reason)
}

/// Whether `judgement` on `pass` waits for [`judge_from_allocator`].
///
/// An allocator leaves out the spill of an undefined value, and tells the pass that shares slots that the slot is
/// free. To that pass's own original, the slot still holds its old value.
pub(super) fn needs_allocator_s_input(pass: PassRef, judgement: &Judgement) -> bool {
    pass.has_prelude() && (loses_value(judgement) || judgement.verdict == Verdict::Unproved)
}

/// `judgement` on `result`, unless a comparison with what the allocator got overrules it.
pub(super) fn judge_from_allocator(
    [unallocated, result]: [&Function; 2],
    settings: &Settings,
    judgement: Judgement,
) -> Judgement {
    let mut settings = settings.clone();
    settings.forms = ALLOCATION;
    let whole = guarded(|| judge(unallocated, result, &settings));
    match whole.verdict {
        Verdict::Proved => whole,
        _ if loses_value(&whole) || !loses_value(&judgement) => judgement,
        _ => doubted(&judgement, "the allocator may know that value to be undefined"),
    }
}
