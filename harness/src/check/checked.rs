//! The verdict on one function, with what the target made of it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use copyproof_mir::{DebugInfo, Function, Module};
use copyproof_oracle::{Cause, Conflict, Judgement, Obstacle, Verdict};

use crate::target::{Failure, PassKind, PassRef, panic_message};

/// The verdict on one function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checked {
    /// The verdict and its evidence.
    pub judgement: Judgement,
    /// The result of the last stage that was judged, if it gave one.
    pub after: Option<Function>,
    /// Whether that differs in more than numbering and layout.
    pub changed: bool,
    /// The stage of a chain that wasn't proved. [`Self::stage`] has its name.
    pub guilty: Option<PassKind>,
    /// For real code: how many times the pass has run before in llc's pipeline.
    pub instance: Option<usize>,
    /// For real code: where in which dump the flaw of an `invalid-input` or `unsupported` is.
    pub in_dump: Option<String>,
    pub(crate) stage: Option<PassRef>,
    /// Whether the verdict's places are in the function that was given, and not in a later stage's.
    pub(crate) is_about_original: bool,
    /// The original as the target got it, where that had to be respelt. Kept only without a proof.
    pub(crate) respelt: Option<Box<Module>>,
    /// For each built-in pass that ran, how often each of its mechanisms fired.
    pub(crate) fired: Vec<(PassRef, Vec<u32>)>,
    /// A failure of its batch that no function repeats, and the warning that says so.
    pub(crate) unrepeated: Option<(Failure, String)>,
}

impl Checked {
    pub(crate) fn new(judgement: Judgement, before: &Function, after: Option<Function>) -> Self {
        let changed = after.as_ref().is_some_and(|after| !before.same_code_as(after));
        Self { after, changed, ..Self::bare(judgement) }
    }

    /// A verdict with no result.
    pub(crate) fn bare(judgement: Judgement) -> Self {
        Self {
            judgement,
            after: None,
            changed: false,
            guilty: None,
            instance: None,
            in_dump: None,
            stage: None,
            is_about_original: true,
            respelt: None,
            fired: Vec::new(),
            unrepeated: None,
        }
    }

    /// The name of the stage of a chain that wasn't proved.
    pub fn stage(&self) -> Option<&'static str> {
        self.stage.map(|pass| pass.name)
    }

    /// `given`, or its respelt form if the verdict is about that.
    pub(crate) fn original<'f>(&'f self, given: &'f Function) -> &'f Function {
        self.respelt.as_ref().map_or(given, |module| &module.functions[0])
    }

    /// Names the source line of the first difference, by the debug information of `module`.
    pub(super) fn find_source(&mut self, module: &Module) {
        if let (Some(first), Some(after)) = (&mut self.judgement.first_difference, &self.after) {
            first.source = DebugInfo::of(module).source_at(after, first.locations[1]);
        }
    }

    /// Unless it is a proof, names the stage of a chain that the verdict is about.
    pub(super) fn blame(&mut self, pass: PassRef) {
        if self.judgement.verdict != Verdict::Proved {
            (self.guilty, self.stage) = (Some(pass.kind), Some(pass));
            self.judgement.reason = format!("in {}: {}", pass.name, self.judgement.reason);
        }
    }

    /// Goes on to the verdict on the next stage of a chain, and says whether it did. Refinement is
    /// transitive, so the first stage that isn't proved decides.
    pub(super) fn go_on(&mut self, next: impl FnOnce() -> Option<Self>) -> bool {
        let next = if self.judgement.verdict == Verdict::Proved { next() } else { None };
        let Some(mut next) = next else { return false };
        next.changed |= self.changed;
        next.judgement.warnings.splice(..0, std::mem::take(&mut self.judgement.warnings));
        *self = next;
        true
    }
}

/// `judgement`, unless it holds something against passes of which one is outside the model.
pub(super) fn within_model(passes: &[PassRef], judgement: Judgement) -> Judgement {
    let is_accusation = matches!(
        judgement.verdict,
        Verdict::Miscompiled | Verdict::Suspect | Verdict::InvalidOutput
    );
    let Some(pass) = passes.iter().find(|pass| is_accusation && !pass.is_modelled()) else {
        return judgement;
    };
    let reason = format!(
        "{} is outside the model, so this may well be right: {}",
        pass.name, judgement.reason
    );
    let mut doubt =
        Judgement::because(Verdict::Unproved, Cause::NoProof(Obstacle::UnmodelledChange), reason);
    (doubt.first_difference, doubt.warnings) = (judgement.first_difference, judgement.warnings);
    doubt
}

/// A panic in an oracle is a finding about the oracles, and must not end a campaign.
pub(super) fn guarded(judge: impl FnOnce() -> Judgement) -> Judgement {
    catch_unwind(AssertUnwindSafe(judge)).unwrap_or_else(|panic| {
        let reason = format!("an oracle panicked: {}", panic_message(&*panic));
        Judgement::because(Verdict::OracleConflict, Cause::Conflict(Conflict::Panic), reason)
    })
}
