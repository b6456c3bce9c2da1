//! The verdict on one function, with what the target made of it.

use std::collections::{BTreeSet, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use copyproof_mir::{DebugInfo, Function, Location, Module};
use copyproof_oracle::{Cause, Conflict, Judgement, Obstacle, StaleDebugValue, Verdict};

use super::is_old;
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
    /// For a failure: the verdict on the [baseline](crate::TargetChoice::baseline), if there is one.
    pub baseline: Option<Verdict>,
    /// The variable of each of the judgement's stale debug values, where the module names it.
    pub stale_variables: Vec<Option<String>>,
    /// For the whole pipeline: each pass that isn't proved, in order.
    pub open_stages: Vec<OpenStage>,
    pub(crate) stage: Option<PassRef>,
    /// How many instructions the original has, where only its name is kept.
    pub(crate) size: Option<usize>,
    /// Whether the verdict's places are in the function that was given, and not in a later stage's.
    pub(crate) is_about_original: bool,
    /// The original as the target got it, where that had to be respelt. Kept only without a proof.
    pub(crate) respelt: Option<Box<Module>>,
    /// For each built-in pass that ran, how often each of its mechanisms fired.
    pub(crate) fired: Vec<(PassRef, Vec<u32>)>,
    /// A failure of its batch that no function repeats, and the warning that says so.
    pub(crate) unrepeated: Option<(Failure, String)>,
}

/// One run of a pass in llc's pipeline, with a verdict other than a proof.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OpenStage {
    /// The pass.
    pub pass: &'static str,
    /// How many times it has run before.
    pub instance: usize,
    /// The verdict on that run alone.
    pub verdict: Verdict,
    /// Why.
    pub reason: String,
}

impl Checked {
    pub(crate) fn new(judgement: Judgement, before: &Function, after: Option<Function>) -> Self {
        let is_wrapped =
            |own: &Function| own.attribute("frameInfo").is_some_and(|info| info.contains("bb."));
        let changed = after.as_ref().is_some_and(|after| {
            !before.same_code_as(after) || is_wrapped(after) && !is_wrapped(before)
        });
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
            baseline: None,
            stale_variables: Vec::new(),
            open_stages: Vec::new(),
            stage: None,
            size: None,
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

    pub(crate) fn is_proved(&self) -> bool {
        self.judgement.verdict == Verdict::Proved
    }

    /// Of the verdicts on several stages, the least decides: a failure before a doubt, and the graver failure first.
    pub(super) fn rank(&self) -> impl Ord + use<> {
        let verdict = self.judgement.verdict;
        (
            verdict == Verdict::Proved,
            !verdict.is_failure(),
            Some(verdict).filter(|own| own.is_failure()),
        )
    }

    /// Whether it stands whatever LLVM's verifier says of the result.
    pub(crate) fn outranks_verifier(&self) -> bool {
        let Judgement { verdict, rule, .. } = &self.judgement;
        *verdict == Verdict::Miscompiled || *verdict == Verdict::InvalidOutput && rule.is_some()
    }

    pub(crate) fn instruction_count(&self, original: &Function) -> usize {
        self.size.unwrap_or_else(|| original.instruction_count())
    }

    /// Whether it is a failure that the baseline has too.
    pub fn is_old(&self) -> bool {
        is_old(self.judgement.verdict, self.baseline)
    }

    /// Whether it is undecided, and the baseline has no proof either. Only campaigns ask it of such a function.
    pub(crate) fn is_old_doubt(&self) -> bool {
        let verdict = self.judgement.verdict;
        !verdict.is_failure()
            && verdict != Verdict::Proved
            && self.baseline.is_some_and(|own| own != Verdict::Proved)
    }

    /// The judgement's warnings, apart from those about debug values.
    pub fn other_warnings(&self) -> impl Iterator<Item = &String> {
        let stale: HashSet<_> =
            self.judgement.stale_debug_values.iter().map(|own| &own.warning).collect();
        self.judgement.warnings.iter().filter(move |warning| !stale.contains(warning))
    }

    /// `given`, or its respelt form if the verdict is about that.
    pub(crate) fn original<'f>(&'f self, given: &'f Function) -> &'f Function {
        self.respelt.as_ref().map_or(given, |module| &module.functions[0])
    }

    /// Names the source line of the first difference and the stale variables, by the debug information of `module`.
    pub(super) fn find_source<'m>(&mut self, module: &'m Module, read: &OnceLock<DebugInfo<'m>>) {
        let debug_info = || read.get_or_init(|| DebugInfo::of(module));
        let variable = |stale: &StaleDebugValue| {
            let Location { block, index } = stale.location;
            debug_info()
                .variable_of(self.after.as_ref()?.blocks.get(block)?.instructions.get(index)?)
        };
        self.stale_variables = self.judgement.stale_debug_values.iter().map(variable).collect();
        if let (Some(first), Some(after)) = (&mut self.judgement.first_difference, &self.after) {
            first.source = debug_info().source_at(after, first.locations[1]);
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
        next.judgement
            .stale_debug_values
            .splice(..0, std::mem::take(&mut self.judgement.stale_debug_values));
        next.stale_variables.splice(..0, std::mem::take(&mut self.stale_variables));
        *self = next;
        true
    }
}

/// One warning for all the [stale debug values](Checked::stale_variables) of these variables, if there are any.
pub fn stale_variables_warning(variables: &[Option<String>]) -> Option<String> {
    const MOST_NAMED: usize = 8;
    let names: BTreeSet<_> = variables.iter().flatten().collect();
    let mut named: Vec<_> = names.iter().take(MOST_NAMED).map(|name| format!("`{name}`")).collect();
    named.extend(
        (names.len() > MOST_NAMED).then(|| format!("and {} more", names.len() - MOST_NAMED)),
    );
    let named = if named.is_empty() { String::new() } else { format!(" ({})", named.join(", ")) };
    match variables.len() {
        0 => None,
        1 => Some(format!("1 debug value may no longer hold its variable's value{named}")),
        count => {
            Some(format!("{count} debug values may no longer hold their variables' values{named}"))
        }
    }
}

/// `judgement`, unless it holds something against passes of which one does more than the model knows.
pub(super) fn within_model(passes: &[PassRef], judgement: Judgement) -> Judgement {
    let excuse = |pass: &PassRef| match judgement.verdict {
        Verdict::Miscompiled | Verdict::Suspect | Verdict::InvalidOutput if !pass.is_modelled() => {
            Some(format!("{} is outside the model", pass.name))
        }
        Verdict::Suspect if pass.knows_opaque && judgement.guessed.is_some() => {
            Some(format!("{} knows more of opaque instructions than the model does", pass.name))
        }
        _ => None,
    };
    let Some(excuse) = passes.iter().find_map(excuse) else { return judgement };
    let reason = format!("{excuse}, so this may well be right: {}", judgement.reason);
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
