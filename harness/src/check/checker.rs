//! Runs passes on functions, and has the oracles judge each stage.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use copyproof_mir::{Form, Function, Module};
use copyproof_oracle::{Judgement, Original, Settings, Verdict};
use rayon::prelude::*;

use super::Checked;
use super::baseline::Baseline;
use super::checked::{guarded, within_model};
use super::hidden::{ALLOCATION, judge_from_allocator, needs_allocator_s_input};
use crate::error::Result;
use crate::target::{
    Chain, Failure, Llc, Outcome, PassRef, Remarks, RunOptions, Target, TargetChoice,
};

/// How many functions one run of a program gets.
const BATCH: usize = 500;

/// A chain of passes on a target, and how to judge what it does.
#[derive(Clone, Debug)]
pub struct Checker {
    pub(crate) target: Target,
    pub(crate) chain: Chain,
    pub(crate) settings: Settings,
    pub(super) baseline: Option<Arc<Baseline>>,
    /// Whether the whole chain is one stage, though the target could stop after each pass.
    is_span: bool,
}

/// A function that has been through the target, and has yet to be judged.
pub(crate) struct Transformed<'f>(
    std::result::Result<(Original<'f>, Vec<Outcome>), Box<Judgement>>,
);

/// The result of one stage as the original of the next, or why it is unfit for that.
type NextOriginal<'r> = Option<std::result::Result<Original<'r>, Box<Judgement>>>;

impl Checker {
    /// Fails if the target is missing, or can't run `chain`.
    pub fn new(choice: &TargetChoice, chain: Chain, mut settings: Settings) -> Result<Self> {
        let target = Target::open(choice, &chain)?;
        settings.add_llc_args(target.args());
        choice.baseline.as_deref().map(Llc::open).transpose()?;
        let baseline = choice
            .baseline
            .as_ref()
            .map(|llc| Baseline::new(choice.on_llc(llc), chain.clone(), settings.clone()).into());
        let mut checker = Self { target, chain, settings, baseline, is_span: false };
        checker.settings.forms = checker.stages()[0].1;
        Ok(checker)
    }

    /// For an llc and a chain: what runs that once, and only tries to prove it from end to end.
    pub(crate) fn as_span(&self) -> Option<Self> {
        let mut span = Self { is_span: true, ..self.clone() };
        (span.settings.forms, span.settings.refutes) = (span.stages()[0].1, false);
        (self.target.llvm_version().is_some() && self.chain.rows().len() > 1).then_some(span)
    }

    /// What runs the passes.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The passes.
    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    /// A verdict for each function of `module`, in order. It may be in any version's dialect.
    pub fn check(&self, module: &Module) -> Result<Vec<Checked>> {
        let debug_info = OnceLock::new();
        let check_batch = |functions: &[Function]| {
            self.with_transformed(module, functions, |given, transformed, warning| {
                let finish = |(index, one)| {
                    let mut checked = self.judge(one)?;
                    checked.find_source(module, &debug_info);
                    checked.judgement.warnings.extend(warning.map(String::from));
                    if checked.judgement.verdict != Verdict::Proved {
                        checked.respelt = given.map(|module| Box::new(alone(module, index)));
                    }
                    Some(checked)
                };
                transformed.into_par_iter().enumerate().filter_map(finish).collect()
            })
        };
        let batches: Result<Vec<Vec<Checked>>> =
            module.functions.par_chunks(BATCH).map(check_batch).collect();
        let mut verdicts: Vec<_> = batches?.into_iter().flatten().collect();
        self.ask_baseline(module, &mut verdicts)?;
        Ok(verdicts)
    }

    /// What the whole chain makes of each function, unjudged, or why it makes nothing.
    pub fn results(
        &self,
        module: &Module,
    ) -> Result<Vec<std::result::Result<Function, Box<Judgement>>>> {
        let result = |Transformed(transformed): Transformed| match transformed?.1.pop() {
            Some(Outcome::Output(function, _)) => Ok(function),
            Some(Outcome::Failed(failure)) => Err(Box::new(failure.judgement())),
            _ => unreachable!("nothing is abandoned without a deadline"),
        };
        self.with_transformed(module, &module.functions, |_, transformed, _| {
            transformed.into_iter().map(result).collect()
        })
    }

    /// Converts `function` to the dialect of the target.
    pub fn respell(&self, function: &mut Function) {
        self.target.dialect().into_iter().for_each(|dialect| dialect.convert(function));
    }

    /// Runs `functions` of `module`, respelt as the target needs. `then` gets them as they were
    /// given to it if that may differ, what became of them, and a warning for each.
    fn with_transformed<T>(
        &self,
        module: &Module,
        functions: &[Function],
        then: impl FnOnce(Option<&Module>, Vec<Transformed>, Option<&str>) -> T,
    ) -> Result<T> {
        let respelt = self.target.dialect().map(|_| {
            let mut functions = functions.to_vec();
            functions.iter_mut().for_each(|function| self.respell(function));
            Module { embedded_ir: module.embedded_ir.clone(), functions }
        });
        let functions = respelt.as_ref().map_or(functions, |own| &own.functions);
        let transformed = self.transform_all(functions, module.embedded_ir.as_deref())?;
        let Some(refusal) = transformed.iter().find_map(Transformed::refusal_of_ir) else {
            return Ok(then(respelt.as_ref(), transformed, None));
        };
        // IR from another version may not load, but a machine pass needs little of it.
        let Some(outline) = respelt.as_ref().and_then(Module::with_outline_of_ir) else {
            return Ok(then(respelt.as_ref(), transformed, None));
        };
        let warning = format!("{refusal}; so it got an outline of that IR, with no alias facts");
        let transformed = self.transform_all(&outline.functions, outline.embedded_ir.as_deref())?;
        Ok(then(Some(&outline), transformed, Some(&warning)))
    }

    fn transform_all<'f>(
        &self,
        functions: &'f [Function],
        embedded_ir: Option<&str>,
    ) -> Result<Vec<Transformed<'f>>> {
        let options = RunOptions { embedded_ir, ..RunOptions::default() };
        self.transform(functions, |_| self.settings.clone(), options)
    }

    /// For each stage: how many passes have run by its end, and the forms that it takes and leaves.
    fn stages(&self) -> Vec<(usize, [Form; 2])> {
        let passes = self.chain.rows();
        match self.target.has_stages() && !self.is_span {
            true => (1..).zip(passes.iter().map(|pass| pass.forms)).collect(),
            false => vec![(passes.len(), [passes[0].forms[0], passes[passes.len() - 1].forms[1]])],
        }
    }

    /// `functions` must be in the target's dialect.
    pub(crate) fn transform<'f>(
        &self,
        functions: impl IntoIterator<Item = &'f Function>,
        settings: impl Fn(usize) -> Settings,
        options: RunOptions,
    ) -> Result<Vec<Transformed<'f>>> {
        let check = |(index, function)| {
            Transformed(
                Original::admit(function, settings(index)).map(|original| (original, Vec::new())),
            )
        };
        let mut all: Vec<_> = functions.into_iter().enumerate().map(check).collect();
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
            let passes = &self.chain.rows()[..passes];
            let latest = histories.iter().filter_map(|history| history.last()?.function());
            let outcomes =
                self.target.run(passes, &originals, &latest.collect::<Vec<_>>(), options)?;
            histories
                .into_iter()
                .zip(outcomes)
                .for_each(|(history, outcome)| history.push(outcome));
        }
        Ok(all)
    }

    /// The verdict on one function in the target's dialect, with no embedded IR. `None` if the
    /// deadline comes first.
    pub(crate) fn check_one(
        &self,
        function: &Function,
        deadline: Option<Instant>,
    ) -> Result<Option<Checked>> {
        let options = RunOptions { deadline, ..RunOptions::default() };
        Ok(self.check_each(std::slice::from_ref(function), options)?.pop().flatten())
    }

    /// The same for several, whose names must differ.
    pub(crate) fn check_each(
        &self,
        functions: &[Function],
        options: RunOptions,
    ) -> Result<Vec<Option<Checked>>> {
        let transformed = self.transform(functions, |_| self.settings.clone(), options)?;
        Ok(transformed.into_iter().map(|one| self.judge(one)).collect())
    }

    /// `None` if the function was abandoned, or only verified.
    pub(crate) fn judge(&self, Transformed(transformed): Transformed) -> Option<Checked> {
        let (original, mut outcomes) = match transformed {
            Ok(transformed) => transformed,
            Err(refusal) => return Some(Checked::bare(*refusal)),
        };
        let (stages, passes) = (self.stages(), self.chain.rows());
        let forms_after = |stage: usize| outcomes.get(stage + 1).map(|_| stages[stage + 1].1);
        let run_in = |stage: usize| &passes[stage..stages[stage].0];
        let (judgement, mut next) =
            judge_outcome(&original, (run_in(0), &outcomes[0]), forms_after(0))?;
        let (mut checked, mut stage) = (Checked::bare(judgement), 0);
        while checked.go_on(|| {
            let mut judgement;
            (judgement, next) = match next.take()? {
                Ok(input) => judge_outcome(
                    &input,
                    (run_in(stage + 1), &outcomes[stage + 1]),
                    forms_after(stage + 1),
                )?,
                Err(refusal) => (*refusal, None),
            };
            if let Outcome::Output(result, Remarks { objection: None, .. }) = &outcomes[stage + 1]
                && passes[stage].forms == ALLOCATION
                && needs_allocator_s_input(passes[stage + 1], &judgement)
            {
                let earlier = stage.checked_sub(1).and_then(|own| outcomes[own].function());
                let pair = [earlier.unwrap_or(original.function()), result];
                judgement = judge_from_allocator(pair, &self.settings, judgement);
                next = forms_after(stage + 1).map(|forms| original.check_result(result, forms));
            }
            Some(Checked::bare(judgement))
        }) {
            stage += 1;
        }
        drop(next);
        let is_abandoned = matches!(outcomes.get(stage + 1), Some(Outcome::Abandoned));
        if is_abandoned && checked.judgement.verdict == Verdict::Proved {
            return None;
        }
        let (mut fired, mut unrepeated) = (Vec::new(), None);
        for (pass, outcome) in passes.iter().zip(&mut outcomes) {
            let Outcome::Output(_, remarks) = outcome else { continue };
            let Remarks { fired: counts, unrepeated: failure, .. } = std::mem::take(remarks);
            fired.extend((!counts.is_empty()).then_some((*pass, counts)));
            unrepeated = unrepeated.or(failure);
        }
        let unrepeated = unrepeated.map(|failure| {
            let warning =
                format!("a run on many functions failed, and none of them repeats that: {failure}");
            checked.judgement.warnings.push(warning.clone());
            (failure, warning)
        });
        let after = match outcomes.swap_remove(stage) {
            Outcome::Output(after, _) => Some(after),
            _ => None,
        };
        let mut checked = Checked {
            fired,
            unrepeated,
            is_about_original: stage == 0,
            ..Checked::new(checked.judgement, original.function(), after)
        };
        if stages.len() > 1 {
            checked.blame(passes[stage]);
        }
        Some(checked)
    }
}

impl Transformed<'_> {
    /// What the target did at each stage.
    fn outcomes(&self) -> &[Outcome] {
        self.0.as_ref().map_or(&[], |(_, outcomes)| outcomes)
    }

    /// Whether the target gave no result at some stage.
    pub(crate) fn has_failed(&self) -> bool {
        self.outcomes().iter().any(|own| matches!(own, Outcome::Failed(_)))
    }

    /// Whether it was given up before the target had its say.
    pub(crate) fn is_abandoned(&self) -> bool {
        self.outcomes().iter().any(|own| matches!(own, Outcome::Abandoned))
    }

    /// Whether LLVM's verifier has brought llc down on it.
    pub(crate) fn is_rejected(&self) -> bool {
        self.outcomes().iter().any(|own| match own {
            Outcome::Output(_, remarks) => remarks.objection.is_some(),
            Outcome::Failed(failure) => matches!(failure, Failure::OriginalRejected(_)),
            _ => false,
        })
    }

    /// The result of the last stage that gave one.
    pub(crate) fn result(&self) -> Option<&Function> {
        self.outcomes().iter().rev().find_map(Outcome::function)
    }

    /// Whether the targets of both did the same at each stage. `respell` converts the other's results.
    pub(crate) fn is_like(&self, other: &Transformed, respell: Option<&Checker>) -> bool {
        let (Ok((_, ours)), Ok((_, theirs))) = (&self.0, &other.0) else { return false };
        let is_alike = |both: (&Outcome, &Outcome)| match both {
            (Outcome::Output(ours, said), Outcome::Output(theirs, also_said)) => {
                let respelt = respell.map(|checker| {
                    let mut function = theirs.clone();
                    checker.respell(&mut function);
                    function
                });
                said.objection == also_said.objection
                    && ours.is_identical_to(respelt.as_ref().unwrap_or(theirs))
            }
            (Outcome::Failed(ours), Outcome::Failed(theirs)) => ours.cause() == theirs.cause(),
            _ => false,
        };
        ours.len() == theirs.len() && ours.iter().zip(theirs).all(is_alike)
    }

    fn refusal_of_ir(&self) -> Option<&Failure> {
        match self.outcomes().first()? {
            Outcome::Failed(refusal @ Failure::UnloadableIr(_)) => Some(refusal),
            _ => None,
        }
    }
}

/// Function number `index` of `module`, with its embedded IR.
pub(crate) fn alone(module: &Module, index: usize) -> Module {
    let functions = vec![module.functions[index].clone()];
    Module { embedded_ir: module.embedded_ir.clone(), functions }
}

fn judge_outcome<'r>(
    original: &Original,
    (passes, outcome): (&[PassRef], &'r Outcome),
    next_forms: Option<[Form; 2]>,
) -> Option<(Judgement, NextOriginal<'r>)> {
    let (after, objection) = match outcome {
        Outcome::Output(after, remarks) => (after, &remarks.objection),
        Outcome::Failed(failure) => {
            // Nothing says that a function outside the model was fit for the pass.
            let refusal = original.unsupported();
            return Some((
                refusal.unwrap_or_else(|| original.blame_input(failure.judgement())),
                None,
            ));
        }
        Outcome::Abandoned | Outcome::Verified => return None,
    };
    let mut next = None;
    let mut judgement = guarded(|| {
        let judged;
        (judged, next) = original.judge_stage(after, next_forms);
        within_model(passes, judged)
    });
    match (objection, judgement.verdict) {
        (Some(_), _) if original.unsupported().is_some() => judgement = original.unsupported()?,
        (
            Some(objection),
            Verdict::Proved | Verdict::Unproved | Verdict::Unsupported | Verdict::Suspect,
        ) => judgement = original.blame_input(objection.judgement()),
        _ => judgement.warnings.extend(objection.as_ref().map(Failure::to_string)),
    }
    Some((judgement, next))
}
