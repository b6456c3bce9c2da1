//! Runs passes on functions, and has the oracles judge each stage.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use copyproof_mir::{Form, Function, Module};
use copyproof_oracle::{Judgement, Original, Settings, Verdict, judge};
use rayon::prelude::*;

use crate::target::{Manner, Outcome, Remarks, panic_message};
use crate::{Chain, PassKind, Result, Target, TargetChoice};

/// How many functions one run of a program gets.
pub(crate) const BATCH: usize = 500;

/// A chain of passes on a target, and how to judge what it does.
#[derive(Clone, Debug)]
pub struct Checker {
    pub(crate) target: Target,
    pub(crate) chain: Chain,
    pub(crate) settings: Settings,
}

/// The verdict on one function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checked {
    pub judgement: Judgement,
    /// The result of the last stage that was judged, if it gave one.
    pub after: Option<Function>,
    /// Whether that differs in more than numbering and layout.
    pub changed: bool,
    /// The stage of a chain that wasn't proved.
    pub guilty: Option<PassKind>,
    /// For real code: how many times the pass has run before in llc's pipeline.
    pub instance: Option<usize>,
    /// For each built-in pass that ran, how often each of its mechanisms fired.
    pub(crate) fired: Vec<(PassKind, Vec<u32>)>,
    /// A failure of its batch that can't be put down to any function. It is also a warning.
    pub(crate) unrepeated: Option<String>,
}

/// A function that has been through the target, and has yet to be judged.
pub(crate) struct Transformed<'f>(
    std::result::Result<(Original<'f>, Vec<Outcome>), Box<Judgement>>,
);

impl Checker {
    pub fn new(choice: &TargetChoice, chain: Chain, mut settings: Settings) -> Result<Self> {
        let target = Target::open(choice, &chain)?;
        settings.abi.add_llc_args(target.args());
        let mut checker = Self { target, chain, settings };
        checker.settings.forms = checker.stages()[0].1;
        Ok(checker)
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    /// A verdict for each function of `module`, in order.
    pub fn check(&self, module: &Module) -> Result<Vec<Checked>> {
        let check_batch = |functions: &[Function]| {
            let manner = Manner { embedded_ir: module.embedded_ir.as_deref(), ..Manner::default() };
            let transformed = self.transform(functions, |_| self.settings.clone(), manner)?;
            Ok(transformed.into_par_iter().filter_map(|one| self.judge(one)).collect())
        };
        let batches: Result<Vec<Vec<Checked>>> =
            module.functions.par_chunks(BATCH).map(check_batch).collect();
        Ok(batches?.into_iter().flatten().collect())
    }

    /// What the whole chain makes of each function, unjudged, or why it makes nothing.
    pub fn results(
        &self,
        module: &Module,
    ) -> Result<Vec<std::result::Result<Function, Box<Judgement>>>> {
        let manner = Manner { embedded_ir: module.embedded_ir.as_deref(), ..Manner::default() };
        let result = |Transformed(transformed): Transformed| match transformed?.1.pop() {
            Some(Outcome::Output(function, _)) => Ok(function),
            other => Err(Box::new(
                other.and_then(without_result).expect("nothing is abandoned without a deadline"),
            )),
        };
        Ok(self
            .transform(&module.functions, |_| self.settings.clone(), manner)?
            .into_iter()
            .map(result)
            .collect())
    }

    /// For each stage: how many passes have run by its end, and the forms that it takes and leaves.
    fn stages(&self) -> Vec<(usize, [Form; 2])> {
        let passes = self.chain.passes();
        match self.target.has_stages() {
            true => (1..).zip(passes.iter().map(|pass| pass.forms())).collect(),
            false => {
                vec![(passes.len(), [self.chain.input_form(), passes[passes.len() - 1].forms()[1]])]
            }
        }
    }

    pub(crate) fn transform<'f>(
        &self,
        functions: &'f [Function],
        settings: impl Fn(usize) -> Settings,
        manner: Manner,
    ) -> Result<Vec<Transformed<'f>>> {
        let check = |(index, function)| {
            Transformed(
                Original::check(function, settings(index)).map(|original| (original, Vec::new())),
            )
        };
        let mut all: Vec<_> = functions.iter().enumerate().map(check).collect();
        for (passes, _) in self.stages() {
            let goes_on = |(_, outcomes): &&mut (_, Vec<Outcome>)| {
                outcomes.iter().all(|outcome| matches!(outcome, Outcome::Output(..)))
            };
            let (originals, histories): (Vec<_>, Vec<_>) = all
                .iter_mut()
                .filter_map(|one| one.0.as_mut().ok())
                .filter(goes_on)
                .map(|(original, outcomes)| (&*original, outcomes))
                .unzip();
            let passes = &self.chain.passes()[..passes];
            let latest = histories.iter().filter_map(|history| history.last()?.function());
            let outcomes =
                self.target.run(passes, &originals, &latest.collect::<Vec<_>>(), manner)?;
            histories
                .into_iter()
                .zip(outcomes)
                .for_each(|(history, outcome)| history.push(outcome));
        }
        Ok(all)
    }

    /// The verdict on one function with no embedded IR. `None` if the deadline comes first.
    pub(crate) fn check_one(
        &self,
        function: &Function,
        deadline: Option<Instant>,
    ) -> Result<Option<Checked>> {
        let (functions, manner) =
            (std::slice::from_ref(function), Manner { deadline, ..Manner::default() });
        let mut transformed = self.transform(functions, |_| self.settings.clone(), manner)?;
        Ok(transformed.pop().and_then(|one| self.judge(one)))
    }

    /// `None` if the function was abandoned.
    pub(crate) fn judge(&self, Transformed(transformed): Transformed) -> Option<Checked> {
        let (original, mut outcomes) = match transformed {
            Ok(transformed) => transformed,
            Err(refusal) => return Some(Checked::new(*refusal, None, None)),
        };
        let stages = self.stages();
        // Refinement is transitive, so the first stage that isn't proved decides.
        let forms_after = |stage: usize| outcomes.get(stage + 1).map(|_| stages[stage + 1].1);
        let (mut stage, (mut judgement, mut next)) =
            (0, judge_outcome(&original, &outcomes[0], forms_after(0))?);
        while let Some(input) = next.take().filter(|_| judgement.verdict == Verdict::Proved) {
            stage += 1;
            let warnings = judgement.warnings;
            (judgement, next) = match input {
                Ok(input) => judge_outcome(&input, &outcomes[stage], forms_after(stage))?,
                Err(refusal) => (*refusal, None),
            };
            judgement.warnings.splice(..0, warnings);
        }
        drop(next);
        let guilty = (stages.len() > 1 && judgement.verdict != Verdict::Proved)
            .then(|| self.chain.passes()[stage]);
        let counts = |(pass, outcome): (&PassKind, &mut Outcome)| match outcome {
            Outcome::Output(_, Remarks { fired, .. }) if !fired.is_empty() => {
                Some((*pass, std::mem::take(fired)))
            }
            _ => None,
        };
        let fired = self.chain.passes().iter().zip(&mut outcomes).filter_map(counts).collect();
        let unrepeated = outcomes.iter_mut().find_map(|outcome| match outcome {
            Outcome::Output(_, remarks) => remarks.unrepeated.take(),
            _ => None,
        });
        judgement.warnings.extend(unrepeated.clone());
        let after = if let Outcome::Output(after, _) = outcomes.swap_remove(stage) {
            Some(after)
        } else {
            None
        };
        let mut checked = Checked {
            fired,
            unrepeated,
            ..Checked::new(judgement, Some(original.function()), after)
        };
        guilty.into_iter().for_each(|pass| checked.blame(pass));
        Some(checked)
    }
}

impl Checked {
    pub(crate) fn new(
        judgement: Judgement,
        before: Option<&Function>,
        after: Option<Function>,
    ) -> Self {
        let changed =
            before.zip(after.as_ref()).is_some_and(|(before, after)| !before.same_code_as(after));
        Self {
            judgement,
            after,
            changed,
            guilty: None,
            instance: None,
            fired: Vec::new(),
            unrepeated: None,
        }
    }

    /// Names the stage of a chain that the verdict is about.
    pub(crate) fn blame(&mut self, pass: PassKind) {
        self.guilty = Some(pass);
        self.judgement.reason = format!("in {}: {}", pass.name(), self.judgement.reason);
    }
}

/// The result of one stage as the original of the next, or why it is unfit for that.
type NextOriginal<'r> = Option<std::result::Result<Original<'r>, Box<Judgement>>>;

fn judge_outcome<'r>(
    original: &Original,
    outcome: &'r Outcome,
    next_forms: Option<[Form; 2]>,
) -> Option<(Judgement, NextOriginal<'r>)> {
    let Outcome::Output(after, Remarks { objection, .. }) = outcome else {
        return without_result(outcome).map(|judgement| (original.excuse(judgement), None));
    };
    let mut next = None;
    let mut judgement = guarded(|| {
        let judged;
        (judged, next) = original.judge_stage(after, next_forms);
        judged
    });
    match (objection, judgement.verdict) {
        (
            Some(objection),
            Verdict::Proved | Verdict::Unproved | Verdict::Unsupported | Verdict::Suspect,
        ) => {
            judgement = original.excuse(Judgement::new(Verdict::InvalidOutput, objection));
        }
        _ => judgement.warnings.extend(objection.clone()),
    }
    Some((judgement, next))
}

fn without_result(outcome: impl std::borrow::Borrow<Outcome>) -> Option<Judgement> {
    match outcome.borrow() {
        Outcome::Output(..) | Outcome::Abandoned => None,
        Outcome::Unreadable(message) => Some(Judgement::new(Verdict::InvalidOutput, message)),
        Outcome::Crashed(message) => Some(Judgement::new(Verdict::Crashed, message)),
        Outcome::Refused(message) => Some(Judgement::new(Verdict::InvalidInput, message)),
        Outcome::Declined(message) => Some(Judgement::new(Verdict::Unsupported, message)),
        Outcome::Hung(limit) => Some(Judgement::new(
            Verdict::Hung,
            format!("the pass was still running after {limit:?}"),
        )),
    }
}

/// A panic in an oracle is a finding about the oracles, and must not end a campaign.
fn guarded(judge: impl FnOnce() -> Judgement) -> Judgement {
    catch_unwind(AssertUnwindSafe(judge)).unwrap_or_else(|panic| {
        Judgement::new(
            Verdict::OracleConflict,
            format!("an oracle panicked: {}", panic_message(&*panic)),
        )
    })
}

/// Judges two stored modules, matching functions by name. Each verdict comes with the original,
/// or with the result where there is no original.
pub fn check_pair<'m>(
    before: &'m Module,
    after: &'m Module,
    chain: Option<&Chain>,
    settings: &Settings,
) -> Vec<(&'m Function, Checked)> {
    let mut settings = settings.clone();
    if let Some([pass]) = chain.map(Chain::passes) {
        settings.forms = pass.forms();
    }
    let results: HashMap<_, _> =
        after.functions.iter().map(|function| (&function.name, function)).collect();
    let unmatched = |problem| Checked {
        changed: true,
        ..Checked::new(Judgement::new(Verdict::InvalidOutput, problem), None, None)
    };
    let judge_one = |original: &'m Function| match results.get(&original.name) {
        Some(&result) => Checked::new(
            guarded(|| judge(original, result, &settings)),
            Some(original),
            Some(result.clone()),
        ),
        None => unmatched("the result has no function of this name"),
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
