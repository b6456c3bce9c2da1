//! Shrinks a failure twice: as LLVM IR, and then as the MIR that this gives the guilty pass.

use std::path::PathBuf;
use std::time::Instant;

use copyproof_ir::{Program, module};
use copyproof_mir::Module;
use copyproof_oracle::Verdict;

use super::witness::Experiment;
use super::{Evidence, Tracer, fails_only_when_optimised, is_wrong_value};
use crate::check::{Case, Checked, Checker, Symptom, reduce};
use crate::error::Result;
use crate::target::{Chain, Failure, Step, TargetChoice, flag_parts};

/// How many instructions' worth of candidates go into one run of llc.
const INSTRUCTIONS_PER_ROUND: usize = 500;

/// How many inputs are tried for a wrong output: at first, and on each candidate that must keep one.
const INPUTS: usize = 400;
const INPUTS_AGAIN: usize = 100;

/// On how many inputs a candidate must be as well-defined as what it replaces.
const SAMPLES: usize = 12;

/// A function on which one pass of llc's pipeline fails.
#[derive(Clone)]
pub(crate) struct IrFailure {
    pub(crate) tracer: Tracer,
    pub(crate) program: Program,
    pub(crate) step: Step,
    pub(crate) checked: Checked,
}

/// A failure as MIR, and what runs the pass on that.
pub(crate) struct MirFailure {
    pub(crate) checker: Checker,
    pub(crate) module: Module,
    pub(crate) checked: Checked,
}

fn is_late(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|end| Instant::now() >= end)
}

fn defined_samples(program: &Program) -> usize {
    let whole = program.whole();
    whole.inputs(&[]).take(SAMPLES).filter(|input| whole.expected(input).is_some()).count()
}

impl IrFailure {
    /// `None` unless `program` fails in `step` as `like` says.
    pub(crate) fn confirm(
        tracer: Tracer,
        program: Program,
        step: Step,
        like: &Checked,
    ) -> Result<Option<Self>> {
        let failure = Self { tracer, program, step, checked: like.clone() };
        let first = failure.alike(&failure.tracer, vec![failure.program.clone()])?.next();
        Ok(first.map(|(_, checked)| Self { checked, ..failure }))
    }

    /// Those of `candidates` that fail in the same way under `tracer`. Each is judged when it is asked for.
    fn alike<'t>(
        &self,
        tracer: &'t Tracer,
        candidates: Vec<Program>,
    ) -> Result<impl Iterator<Item = (Program, Checked)> + use<'t>> {
        let (name, symptom) = (self.program.name().to_string(), Symptom::of(&self.checked));
        let verifies = self.checked.judgement.verdict == Verdict::InvalidOutput
            && self.checked.after.is_none();
        let numbered: Vec<_> =
            (0..).zip(candidates).map(|(number, own)| own.named(&format!("f{number}"))).collect();
        let place = tracer.compiler.place_of(self.step);
        let dumps = |offset: usize| match place {
            Some(place) => tracer.compiler.dumps(
                &numbered.iter().collect::<Vec<_>>(),
                place + offset,
                verifies,
            ),
            None => Ok(Vec::new()),
        };
        let pairs = dumps(0)?.into_iter().zip(dumps(1)?);
        Ok(numbered.into_iter().zip(pairs).filter_map(move |(program, (before, after))| {
            let (place, before) = (place?, before.ok()?);
            let checked = match after {
                Ok(after) if before.is_identical_to(&after) => return None,
                Ok(after) => tracer.judge(place..place + 1, &before, after),
                Err(failure) => Checked::bare(Failure::judgement(&failure)),
            };
            let is_firmer = (symptom.verdict, checked.judgement.verdict)
                == (Verdict::Suspect, Verdict::Miscompiled);
            (is_firmer || Symptom::of(&checked) == symptom).then(|| (program.named(&name), checked))
        }))
    }

    /// The values of the counterexample's registers, which are a good guess for arguments.
    fn hints(checked: &Checked) -> Vec<u128> {
        let inputs = checked.judgement.counterexample.iter().flat_map(|own| &own.inputs);
        inputs.map(|(_, value)| value.bits).collect()
    }

    /// Whether the machine code of the whole pipeline gives a wrong output on some input.
    pub(crate) fn is_shown(&self) -> Result<bool> {
        Ok(self.whole_program(INPUTS, false)?.is_some())
    }

    /// The whole program that shows a wrong output, if one of `inputs` inputs does.
    fn whole_program(&self, inputs: usize, is_final: bool) -> Result<Option<String>> {
        let compiler = &self.tracer.compiler;
        let is_worth_trying =
            self.checked.after.is_some() && !compiler.args.iter().any(|arg| arg == "-O0");
        let experiment =
            is_worth_trying.then(|| Experiment::of(compiler, &self.program)).transpose()?;
        let text = experiment.flatten().and_then(|mut experiment| {
            let input = experiment.search(&Self::hints(&self.checked), inputs)?;
            if is_final { experiment.program(input) } else { Some(String::new()) }
        });
        Ok(match text {
            Some(text) if !is_final || fails_only_when_optimised(compiler, &text)? => Some(text),
            _ => None,
        })
    }

    /// The smallest that is found to fail in the same way, to be as well-defined, and to keep a wrong output if
    /// it has one. It may lose any flag but those of `kept`.
    pub(crate) fn shrink(mut self, kept: &[String], deadline: Option<Instant>) -> Result<Self> {
        let must_show = is_wrong_value(self.checked.judgement.verdict) && self.is_shown()?;
        self.tracer.compiler.residents = Some(Default::default());
        // The steps that have just failed will mostly fail again, so they wait for the next lap.
        let (mut defined, mut skipped, mut has_shrunk) = (defined_samples(&self.program), 0, false);
        while !is_late(deadline) {
            let (round, mut taken) =
                ((INSTRUCTIONS_PER_ROUND / self.program.instruction_count()).max(4), 0);
            let next = self.program.shrunk().skip(skipped).inspect(|_| taken += 1);
            let in_time = next.take_while(|_| !is_late(deadline));
            let candidates: Vec<_> =
                in_time.filter(|own| defined_samples(own) >= defined).take(round).collect();
            if candidates.is_empty() && !std::mem::take(&mut has_shrunk) {
                break;
            }
            let lap_goes_on = !candidates.is_empty();
            match self.first_of(&self.tracer, candidates, must_show)? {
                Some(smaller) => {
                    (defined, has_shrunk, self) = (defined_samples(&smaller.program), true, smaller)
                }
                None => skipped = if lap_goes_on { skipped + taken } else { 0 },
            }
        }
        self.tracer.compiler.residents = None;
        for flag in self
            .tracer
            .compiler
            .args
            .clone()
            .iter()
            .filter(|own| !kept.contains(own) && !is_late(deadline))
        {
            let mut others = self.tracer.compiler.args.clone();
            // GlobalISel keeps its leave to fall back, so that the program compiles at every level.
            let is_selector = |own: &String| own.starts_with("-global-isel");
            others.retain(|own| own != flag && !(is_selector(own) && is_selector(flag)));
            if others.len() < self.tracer.compiler.args.len() {
                let tracer = Tracer {
                    compiler: self.tracer.compiler.with_args(others)?,
                    ..self.tracer.clone()
                };
                self =
                    self.first_of(&tracer, vec![self.program.clone()], must_show)?.unwrap_or(self);
            }
        }
        Ok(self)
    }

    fn first_of(
        &self,
        tracer: &Tracer,
        candidates: Vec<Program>,
        must_show: bool,
    ) -> Result<Option<Self>> {
        for (program, checked) in self.alike(tracer, candidates)? {
            let failure = Self { tracer: tracer.clone(), program, step: self.step, checked };
            if !must_show || failure.whole_program(INPUTS_AGAIN, false)?.is_some() {
                return Ok(Some(failure));
            }
        }
        Ok(None)
    }

    /// What the guilty pass gets, with the verdict of that pass alone. Where that doesn't repeat the failure, the
    /// verdict is the pipeline's. With `shrinks` it is also shrunk.
    pub(crate) fn as_mir(
        &self,
        choice: &TargetChoice,
        shrinks: bool,
        deadline: Option<Instant>,
    ) -> Result<Option<MirFailure>> {
        let (compiler, Step { pass, instance }) = (&self.tracer.compiler, self.step);
        let Some(place) = compiler.place_of(self.step) else { return Ok(None) };
        let Ok(module) = compiler.module(&[&self.program], place, false)? else { return Ok(None) };
        let mut llc_args = compiler.args.clone();
        let own = pass.instance_flag.filter(|(run, flag)| {
            *run == instance && llc_args.iter().all(|arg| flag_parts(arg).0 != flag_parts(flag).0)
        });
        llc_args.extend(own.map(|(_, flag)| flag.into()));
        let mut settings = self.tracer.settings.clone();
        settings.abi.after_prologue = Some(Step::has_prologue(&compiler.steps[..place]));
        let checker = Checker::new(
            &TargetChoice { llc_args, ..choice.clone() },
            Chain::of(&[pass]),
            settings,
        )?;
        let alone = checker.check(&module)?.remove(0);
        let (module, checked) = match alone.judgement.verdict == self.checked.judgement.verdict {
            true if shrinks => reduce(&checker, module, alone, deadline)?,
            true => (module, alone),
            false => {
                let mut checked = self.checked.clone();
                checked.baseline =
                    self.tracer.on_baseline(choice, &self.program, Some(self.step), &checked)?;
                checked.after.iter_mut().for_each(|after| after.name = self.program.name().into());
                (module, checked)
            }
        };
        Ok(Some(MirFailure { checker, module, checked }))
    }

    /// The case of `mir`, which keeps this IR.
    pub(crate) fn case(&self, path: PathBuf, mir: &MirFailure) -> Result<Case> {
        let mut case = Case::record(path, &mir.checker, mir.module.clone(), &mir.checked);
        let whole = self.whole_program(INPUTS, true)?;
        let is_shown = whole.is_some() || !is_wrong_value(mir.checked.judgement.verdict);
        if let Some(header) = &mut case.header {
            header.ir = Some(whole.unwrap_or_else(|| module([&self.program.clone().named("f")])));
            header.evidence = is_shown.then_some(Evidence::Source);
        }
        Ok(case)
    }
}
