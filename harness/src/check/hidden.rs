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

#[cfg(test)]
mod tests {
    use copyproof_mir::parse;

    use super::*;

    fn function(stack: &str, body: &str) -> Function {
        let lines: String = body.split("; ").map(|line| format!("    {line}\n")).collect();
        let head = format!("---\nname: f\ntracksRegLiveness: true\n{stack}body: |\n  bb.0:\n");
        let text =
            format!("{head}    liveins: $x0, $x1\n{lines}    RET_ReallyLR implicit $x0\n...\n");
        parse(&text).unwrap().functions.remove(0)
    }

    #[test]
    fn a_slot_that_two_live_values_share_stays_wrong() {
        let unallocated =
            function("", "%0:gpr64 = COPY $x0; %1:gpr64 = COPY $x1; $x0 = SUBXrr %0, %1");
        let slot = |id| format!("  - {{ id: {id}, type: spill-slot, size: 8, alignment: 8 }}\n");
        let stack = format!("stack:\n{}{}", slot(0), slot(1));
        let verdict = |second: u32| {
            let body = format!(
                "STRXui $x0, %stack.0, 0; STRXui $x1, %stack.{second}, 0; $x2 = LDRXui %stack.0, 0; \
                 $x3 = LDRXui %stack.{second}, 0; $x0 = SUBXrr $x2, $x3"
            );
            let alarm = Judgement::because(Verdict::Miscompiled, Cause::Difference, "it differs");
            judge_from_allocator(
                [&unallocated, &function(&stack, &body)],
                &Settings::default(),
                alarm,
            )
            .verdict
        };
        assert_eq!([verdict(1), verdict(0)], [Verdict::Proved, Verdict::Miscompiled]);
    }
}
