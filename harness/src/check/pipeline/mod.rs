//! The passes under test at their places in llc's pipeline.
//!
//! Running a pass alone on a dump isn't what the compiler does: analyses and options are lost on
//! the way. So each pair is one dump from before the pass and one from after it.

mod whole;

use std::sync::OnceLock;

use copyproof_mir::{Dialect, Module};
use copyproof_oracle::{Judgement, Settings, Verdict};
use rayon::prelude::*;
use sha2::Sha256;

use super::dumps::{Wanted, check_dumps};
use super::hidden::{
    ALLOCATION, doubted, judge_from_allocator, loses_value, needs_allocator_s_input,
};
use super::{Checked, Checker, IrFailure, Tracer, alone};
use crate::error::Result;
use crate::target::{
    Chain, Compiler, Failure, Frontend, Llc, PassRef, Source, Step, TargetChoice, Unit, flag_parts,
    tracks_lanes, understands,
};

/// A translation unit, ready to have its passes judged.
pub struct Pipeline {
    unit: Unit,
    choice: TargetChoice,
    /// What it takes to open the same on the baseline, which is done at the first failure.
    origin: (Source, Frontend),
    baseline: OnceLock<Option<Box<Self>>>,
}

/// One run of a pass or a chain in a pipeline.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stage {
    /// The passes.
    pub chain: Chain,
    /// How many times its pass has run before. It is 0 for a chain.
    pub instance: usize,
}

impl Stage {
    /// Itself, or for the whole pipeline, the run of the pass that has decided `checked`.
    pub(super) fn deciding(&self, checked: &Checked) -> Self {
        match checked.stage.zip(checked.instance).filter(|_| self.chain.is_pipeline()) {
            Some((pass, instance)) => Self { chain: Chain::of(&[pass]), instance },
            None => self.clone(),
        }
    }
}

impl Pipeline {
    /// A target other than llc gets what the newest installed llc would give the pass.
    pub fn open(source: &Source, frontend: &Frontend, choice: &TargetChoice) -> Result<Self> {
        choice.baseline.as_deref().map(Llc::open).transpose()?;
        let (unit, origin) =
            (Unit::open(source, frontend, choice)?, (source.clone(), frontend.clone()));
        Ok(Self { unit, choice: choice.clone(), origin, baseline: OnceLock::new() })
    }

    /// Each pass that llc runs on it after instruction selection.
    pub(super) fn chains(&self) -> Vec<Chain> {
        self.unit.passes().into_iter().map(|pass| Chain::of(&[pass])).collect()
    }

    /// Which of the flags in the source or its compilation database were left out, if any, and why.
    pub fn note(&self) -> Option<&str> {
        self.unit.note.as_deref()
    }

    /// Each run of `chain`. There is none where the pipeline leaves a pass out, as at `-O0`.
    pub fn stages(&self, chain: &Chain) -> Vec<Stage> {
        if chain.is_pipeline() {
            return vec![Stage { chain: chain.clone(), instance: 0 }];
        }
        let runs = chain.rows().iter().map(|pass| self.unit.runs_of(pass));
        let runs = runs.reduce(|a, b| a.start.max(b.start)..a.end.min(b.end)).unwrap_or_default();
        let most = if chain.rows().len() > 1 { 1 } else { usize::MAX };
        runs.take(most).map(|instance| Stage { chain: chain.clone(), instance }).collect()
    }

    /// Whether llc's own passes make the results of `stage`.
    fn is_llc_s(&self, stage: &Stage) -> bool {
        (self.choice.llc.is_some() || stage.chain.is_pipeline())
            && stage.chain.rows().iter().all(|pass| pass.in_place_of.is_none())
    }

    /// A hash of all that decides the results of `stages`, if those are llc's and that can be told.
    pub(super) fn fingerprint(&self, stages: &[Stage]) -> Option<Sha256> {
        stages.iter().all(|stage| self.is_llc_s(stage)).then(|| self.unit.fingerprint())?
    }

    /// `check` on each of `stages`, which then share their dumps and one run of LLVM's verifier.
    pub(super) fn check_each<T: Send>(
        &self,
        stages: &[Stage],
        check: impl Fn(&Stage) -> T + Sync + Send,
    ) -> Vec<T> {
        for stage in
            stages.iter().filter(|stage| self.is_llc_s(stage) && !stage.chain.is_pipeline())
        {
            stage
                .chain
                .rows()
                .iter()
                .for_each(|pass| self.unit.expect(Step { pass, instance: stage.instance }));
        }
        rayon::join(
            || self.unit.verify(),
            || stages.par_iter().with_max_len(1).map(check).collect(),
        )
        .1
    }

    /// The functions that `stage` gets, or the one named `only`, and a verdict for each.
    pub fn check(
        &self,
        stage: &Stage,
        settings: &Settings,
        only: Option<&str>,
    ) -> Result<(Module, Vec<Checked>)> {
        self.check_wanted(stage, settings, Wanted { only, among: None, drops_proved: false })
    }

    pub(super) fn check_wanted(
        &self,
        stage: &Stage,
        settings: &Settings,
        wanted: Wanted,
    ) -> Result<(Module, Vec<Checked>)> {
        let passes = stage.chain.rows();
        if !self.is_llc_s(stage) {
            let before = self.unit.before(passes[0], stage.instance)?.module(wanted.only)?;
            let mut verdicts = self.checker(stage, settings)?.check(&before)?;
            verdicts.iter_mut().for_each(|checked| self.place(checked, passes[0], stage.instance));
            return Ok((before, verdicts));
        }
        let (mut module, mut verdicts) = match stage.chain.is_pipeline() {
            true => self.check_whole(settings, wanted.only)?,
            false => self.check_pass(passes[0], stage, settings, wanted)?,
        };
        for pass in &passes[1..] {
            let (later, later_verdicts) = self.check_pass(pass, stage, settings, wanted)?;
            let ours = module.functions.iter_mut().zip(&mut verdicts);
            for ((function, checked), (input, next)) in
                ours.zip(later.functions.into_iter().zip(later_verdicts))
            {
                // The input of the pass that decides is the one to show.
                if checked.go_on(|| Some(next)) && checked.judgement.verdict != Verdict::Proved {
                    *function = input;
                }
            }
        }
        self.ask_baseline(stage, settings, &module, &mut verdicts)?;
        Ok((module, verdicts))
    }

    /// Gives each failure the gravest verdict that the function has in any run of the same passes, when the baseline
    /// compiles the same source. If that can't be done, the passes alone get what they got here.
    fn ask_baseline(
        &self,
        stage: &Stage,
        settings: &Settings,
        module: &Module,
        verdicts: &mut [Checked],
    ) -> Result<()> {
        let fails = |own: &Checked| own.judgement.verdict.is_failure();
        let Some(llc) = self.choice.baseline.as_ref().filter(|_| verdicts.iter().any(fails)) else {
            return Ok(());
        };
        let baseline = self.baseline.get_or_init(|| {
            let (source, frontend) = &self.origin;
            // Where a clang is under test, the baseline compiles the source too.
            let clang = frontend.clang.clone().filter(|_| !self.unit.llc().is_clang);
            let frontend = Frontend { clang, keep_dumps: None, ..frontend.clone() };
            Self::open(source, &frontend, &self.choice.on_llc(llc)).ok().map(Box::new)
        });
        let failing = module.functions.iter().zip(verdicts.iter()).filter(|(_, own)| fails(own));
        let names: Vec<_> = failing.map(|(function, _)| &*function.name).collect();
        let there = baseline.as_ref().and_then(|own| {
            let check = |stage: &Stage| {
                own.check(stage, settings, Some(names[0]).filter(|_| names.len() == 1)).ok()
            };
            own.stages(&stage.chain).iter().map(check).collect::<Option<Vec<_>>>()
        });
        let Some(there) = there else {
            if stage.chain.is_pipeline() {
                verdicts
                    .iter_mut()
                    .filter(|own| fails(own))
                    .for_each(|own| own.baseline = Some(Verdict::Unsupported));
                return Ok(());
            }
            return self.checker(stage, settings)?.ask_baseline(module, verdicts);
        };
        for (function, checked) in
            module.functions.iter().zip(verdicts).filter(|(_, own)| fails(own))
        {
            let all =
                there.iter().flat_map(|(module, verdicts)| module.functions.iter().zip(verdicts));
            let own = all
                .filter(|(own, _)| own.name == function.name)
                .map(|(_, own)| own.judgement.verdict);
            let gravest = own.min_by_key(|own| (!own.is_failure(), *own == Verdict::Proved, *own));
            checked.baseline = gravest.or(Some(Verdict::Unsupported));
        }
        Ok(())
    }

    /// What runs the passes of `stage` alone, as nearly as possible as the pipeline does.
    pub fn checker(&self, stage: &Stage, settings: &Settings) -> Result<Checker> {
        let is_builtin = self.choice.llc.is_none() && self.choice.exec.is_none();
        let is_wanted = |arg: &&String| {
            // Instructions have been selected, and these flags would only clutter a case.
            if is_builtin { understands(arg) } else { !arg.contains("-isel") }
        };
        let mut llc_args: Vec<_> = self.unit.args().iter().filter(is_wanted).cloned().collect();
        let first = stage.chain.rows()[0];
        if let Some((instance, flag)) = first.instance_flag
            && instance == stage.instance
            && llc_args.iter().all(|arg| flag_parts(arg).0 != flag_parts(flag).0)
        {
            llc_args.push(flag.into());
        }
        let choice = TargetChoice { llc_args, ..self.choice.clone() };
        Checker::new(&choice, stage.chain.clone(), self.settings(first, stage, settings))
    }

    /// The failure `seen` of `function`, as LLVM IR that stands by itself, and the target for that. `None` if the
    /// function is outside the subset that can be shrunk, or doesn't fail without its promises and its module.
    pub(super) fn ir_failure(
        &self,
        stage: &Stage,
        function: &str,
        seen: &Checked,
        settings: &Settings,
    ) -> Result<Option<(IrFailure, TargetChoice)>> {
        let (&[pass], Some(_)) = (stage.chain.rows(), &self.choice.llc) else { return Ok(None) };
        let mut programs = copyproof_ir::parse(&self.unit.ir()?).into_iter().flatten();
        let Some(program) = programs.find(|own| own.name() == function) else { return Ok(None) };
        // A program is static, and says itself that it is for Linux.
        let is_implied = |arg: &String| match flag_parts(arg) {
            ("mtriple", triple) => {
                triple.is_some_and(|own| own.starts_with("aarch64-") && own.ends_with("linux-gnu"))
            }
            (name, _) => name == "relocation-model",
        };
        let args = self.unit.args().iter().filter(|arg| !is_implied(arg)).cloned().collect();
        let Ok(compiler) = Compiler::open(self.unit.llc().clone(), args, self.choice.timeout)
        else {
            return Ok(None);
        };
        let tracer = Tracer { compiler, judged: vec![pass], settings: settings.clone() };
        let failure =
            IrFailure::confirm(tracer, program, Step { pass, instance: stage.instance }, seen)?;
        Ok(failure.map(|failure| (failure, self.choice.clone())))
    }

    /// Says which run the verdict is about. A line of a dump is no line of the user's file.
    fn place(&self, checked: &mut Checked, pass: PassRef, instance: usize) {
        checked.instance = Some(instance);
        let position = checked.judgement.position.take().filter(|_| checked.is_about_original);
        checked.in_dump = position.map(|at| self.unit.place_in_dump(pass, instance, at));
    }

    fn settings(&self, pass: PassRef, stage: &Stage, given: &Settings) -> Settings {
        let mut settings = given.clone();
        let abi = &mut settings.abi;
        abi.after_prologue =
            abi.after_prologue.or(self.unit.is_after_prologue(pass, stage.instance));
        settings.add_llc_args(self.unit.args());
        settings
    }

    /// Where lanes are tracked, the coalescer may leave one marked undefined that MIR shows as defined. An
    /// allocator is then free to lose it, and only a failure that it repeats by itself counts.
    fn allow_for_hidden_lanes(
        &self,
        stage: &Stage,
        settings: &Settings,
        before: &Module,
        verdicts: &mut [Checked],
    ) -> Result<()> {
        let loses_value = |own: &Checked| loses_value(&own.judgement);
        if stage.chain.rows()[0].forms != ALLOCATION || !verdicts.iter().any(loses_value) {
            return Ok(());
        }
        let checker =
            (!self.unit.llc().is_clang).then(|| self.checker(stage, settings)).transpose()?;
        for (index, checked) in verdicts.iter_mut().enumerate().filter(|(_, own)| loses_value(own))
        {
            let again =
                || checker.as_ref().map_or(Ok(Vec::new()), |own| own.check(&alone(before, index)));
            let by_itself =
                Dialect::of(self.unit.llc().version).tracks_lanes_in(&before.functions[index]);
            if (by_itself || tracks_lanes(self.unit.args())) && !again()?.iter().any(loses_value) {
                checked.judgement = doubted(
                    &checked.judgement,
                    "only in the pipeline, where llc may know that lane to be undefined",
                );
            }
        }
        Ok(())
    }

    /// See [`needs_allocator_s_input`].
    fn allow_for_allocator(
        &self,
        pass: PassRef,
        settings: &Settings,
        verdicts: &mut [Checked],
    ) -> Result<()> {
        let mut waiting = verdicts
            .iter_mut()
            .filter(|own| needs_allocator_s_input(pass, &own.judgement))
            .peekable();
        let allocator = self.unit.passes().into_iter().find(|own| own.forms == ALLOCATION);
        let Some(allocator) = allocator.filter(|_| waiting.peek().is_some()) else { return Ok(()) };
        let dump = self.unit.before(allocator, 0)?;
        for checked in waiting {
            let Some(result) = &checked.after else { continue };
            for unallocated in &dump.module(Some(&result.name))?.functions {
                checked.judgement = judge_from_allocator(
                    [unallocated, result],
                    settings,
                    checked.judgement.clone(),
                );
            }
        }
        Ok(())
    }

    fn check_pass(
        &self,
        pass: PassRef,
        stage: &Stage,
        settings: &Settings,
        wanted: Wanted,
    ) -> Result<(Module, Vec<Checked>)> {
        let (instance, alone) = (stage.instance, Stage { chain: Chain::of(&[pass]), ..*stage });
        let (dump, after) =
            rayon::join(|| self.unit.before(pass, instance), || self.unit.after(pass, instance));
        let dump = dump?;
        let (before, mut verdicts) = match after? {
            Ok((after, objection)) => {
                let mut settings = self.settings(pass, stage, settings);
                settings.forms = pass.forms;
                let is_accused =
                    |name: &str| objection.as_ref().is_some_and(|(_, own)| own == name);
                let (before, mut verdicts) =
                    check_dumps([&dump, &after], &[pass], &settings, wanted, is_accused)?;
                self.allow_for_allocator(pass, &settings, &mut verdicts)?;
                let accused = before.functions.iter().position(|own| is_accused(&own.name));
                if let Some(((failure, _), place)) = objection.as_ref().zip(accused) {
                    add_objection(&mut verdicts[place], failure);
                }
                self.allow_for_hidden_lanes(&alone, &settings, &before, &mut verdicts)?;
                (before, verdicts)
            }
            // One function has cost the others their results. They get the pass alone instead.
            Err((failure, culprit)) => {
                let before = dump.module(wanted.only)?;
                let mut verdicts = match self.unit.llc().is_clang {
                    true => {
                        let lost = Judgement::new(
                            Verdict::Unproved,
                            "clang gives no result, since it fails on another function",
                        );
                        vec![Checked::bare(lost); before.functions.len()]
                    }
                    false => self.checker(&alone, settings)?.check(&before)?,
                };
                let is_explained =
                    verdicts.iter().any(|checked| checked.judgement.verdict == failure.verdict());
                for (function, checked) in before.functions.iter().zip(&mut verdicts) {
                    if culprit.as_ref().map_or(!is_explained, |name| *name == function.name) {
                        *checked = Checked::bare(failure.judgement());
                    }
                }
                (before, verdicts)
            }
        };
        for checked in &mut verdicts {
            self.place(checked, pass, instance);
            if stage.chain.rows().len() > 1 {
                checked.blame(pass);
            }
        }
        Ok((before, verdicts))
    }
}

/// LLVM's verifier stops at its first objection, so the module's later functions go without it.
fn add_objection(checked: &mut Checked, objection: &Failure) {
    let judgement = &mut checked.judgement;
    if objection.verdict().is_failure()
        && !matches!(judgement.verdict, Verdict::Miscompiled | Verdict::InvalidOutput)
    {
        *judgement = objection.judgement();
    } else {
        judgement.warnings.push(objection.to_string());
    }
}
