//! The passes under test at their places in llc's pipeline.
//!
//! Running a pass alone on a dump isn't what the compiler does: analyses and options are lost on
//! the way. So each pair is one dump from before the pass and one from after it.

use std::path::PathBuf;

use copyproof_mir::Module;
use copyproof_oracle::{Judgement, Settings, Verdict};
use tempfile::TempDir;

use super::clang::{Job, absolute};
use super::dump::{DEFAULT_TRIPLE, Dumper};
use super::{Frontend, Language, Source};
use crate::case::{flag_parts, is_harmless};
use crate::target::{MOVES_ARE_COPIES, death, llc_name, understands};
use crate::{Chain, Checked, Checker, Error, Llc, PassKind, Result, TargetChoice, check_pair};

/// A translation unit as LLVM IR, and the llc that compiles it.
pub struct Pipeline {
    shown: PathBuf,
    dumper: Dumper,
    choice: TargetChoice,
    dropped_flags: Vec<String>,
    newer_clang: Option<String>,
    _folder: TempDir,
}

/// One run of a pass or a chain in a pipeline.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stage {
    pub chain: Chain,
    /// How many times its pass has run before. It is 0 for a chain.
    pub instance: usize,
}

impl Pipeline {
    /// A target other than llc gets what the newest installed llc would give the pass.
    pub fn open(source: &Source, frontend: &Frontend, choice: &TargetChoice) -> Result<Self> {
        let shown = source.path.clone();
        let llc = match &choice.llc {
            Some(path) => Llc::open(path)?,
            None => Llc::installed().next().ok_or_else(|| {
                Error::Unavailable(format!(
                    "{}: only an llc can turn it into MIR, and none is installed",
                    shown.display()
                ))
            })?,
        };
        let folder = tempfile::tempdir().map_err(Error::at(std::env::temp_dir()))?;
        let (mut ir, mut args) = (folder.path().join("module.ll"), choice.llc_args.clone());
        let (mut dropped_flags, mut newer_clang) = (Vec::new(), None);
        match &source.language {
            Language::Ir(None) => ir = absolute(&shown)?,
            Language::Ir(Some(bytes)) => std::fs::write(&ir, bytes).map_err(Error::at(&ir))?,
            Language::C { folder, flags } => {
                std::fs::metadata(&shown).map_err(Error::at(&shown))?;
                let triple = args
                    .iter()
                    .find_map(|arg| arg.trim_start_matches('-').strip_prefix("mtriple="));
                let triple = triple.unwrap_or(DEFAULT_TRIPLE);
                let job = Job {
                    source: &shown,
                    folder: folder.as_deref(),
                    recorded_flags: flags,
                    triple,
                    output: &ir,
                };
                let compiled = frontend.compile(&job, &llc)?;
                let name = |arg: &str| {
                    flag_parts(arg).0.trim_end_matches(['0', '1', '2', '3']).to_string()
                };
                let is_open =
                    |arg: &String| choice.llc_args.iter().all(|given| name(given) != name(arg));
                args.extend(compiled.llc_args.into_iter().filter(is_open));
                (dropped_flags, newer_clang) = (compiled.dropped_flags, compiled.newer_clang);
            }
        }
        let dumper = Dumper::open(llc, ir, &shown, args, choice.timeout)?;
        Ok(Self {
            shown,
            dumper,
            choice: choice.clone(),
            dropped_flags,
            newer_clang,
            _folder: folder,
        })
    }

    /// The flags of a compilation database that clang refused for AArch64.
    pub fn dropped_flags(&self) -> &[String] {
        &self.dropped_flags
    }

    /// Each run of `chain`. There is none where the pipeline leaves a pass out, as at `-O0`.
    pub fn stages(&self, chain: &Chain) -> Vec<Stage> {
        let count = |pass: &PassKind| {
            self.dumper.passes.iter().filter(|name| *name == self.name(*pass)).count()
        };
        let runs = chain.passes().iter().map(count).min().unwrap_or(0);
        let runs = if chain.passes().len() > 1 { runs.min(1) } else { runs };
        (0..runs).map(|instance| Stage { chain: chain.clone(), instance }).collect()
    }

    /// The functions that `stage` gets, or the one named `only`, and a verdict for each.
    pub fn check(
        &self,
        stage: &Stage,
        settings: &Settings,
        only: Option<&str>,
    ) -> Result<(Module, Vec<Checked>)> {
        let (first, rest) = stage.chain.passes().split_first().expect("a chain has a pass");
        if self.choice.llc.is_none()
            || stage.chain.passes().contains(&PassKind::StrongPhiElimination)
        {
            let before = self.before(*first, stage, only)?;
            let mut verdicts = self.checker(stage, settings)?.check(&before)?;
            verdicts.iter_mut().for_each(|checked| checked.instance = Some(stage.instance));
            return Ok((before, verdicts));
        }
        let (mut module, mut verdicts) = self.check_pass(*first, stage, settings, only)?;
        for pass in rest {
            let (later, later_verdicts) = self.check_pass(*pass, stage, settings, only)?;
            let ours = module.functions.iter_mut().zip(&mut verdicts);
            for ((function, checked), (input, mut next)) in
                ours.zip(later.functions.into_iter().zip(later_verdicts))
            {
                // The first pass that isn't proved decides, and its input is the one to show.
                if checked.judgement.verdict == Verdict::Proved {
                    next.changed |= checked.changed;
                    next.judgement
                        .warnings
                        .splice(..0, std::mem::take(&mut checked.judgement.warnings));
                    if next.judgement.verdict != Verdict::Proved {
                        *function = input;
                    }
                    *checked = next;
                }
            }
        }
        Ok((module, verdicts))
    }

    /// What runs the passes of `stage` alone, as nearly as possible as the pipeline does.
    pub fn checker(&self, stage: &Stage, settings: &Settings) -> Result<Checker> {
        let is_builtin = self.choice.llc.is_none() && self.choice.exec.is_none();
        let is_wanted = |arg: &&String| {
            let is_given = self.choice.llc_args.contains(arg) && !arg.contains("global-isel");
            if is_builtin { understands(arg) } else { is_harmless(arg) || is_given }
        };
        let mut llc_args: Vec<_> = self.dumper.args.iter().filter(is_wanted).cloned().collect();
        // The last run comes after copies have become moves.
        let name = flag_parts(MOVES_ARE_COPIES).0;
        if stage.instance == 2 && llc_args.iter().all(|arg| flag_parts(arg).0 != name) {
            llc_args.push(MOVES_ARE_COPIES.into());
        }
        let choice = TargetChoice { llc_args, ..self.choice.clone() };
        Checker::new(
            &choice,
            stage.chain.clone(),
            self.settings(stage.chain.passes()[0], stage, settings),
        )
    }

    fn name(&self, pass: PassKind) -> &'static str {
        let pass =
            if pass == PassKind::StrongPhiElimination { PassKind::PhiElimination } else { pass };
        llc_name(pass, self.dumper.llc.version)
    }

    fn settings(&self, pass: PassKind, stage: &Stage, given: &Settings) -> Settings {
        let mut settings = given.clone();
        let earlier = self.dumper.passes.iter().take_while(|name| *name != "prologepilog");
        let runs_before_prologue = earlier.filter(|name| *name == self.name(pass)).count();
        settings.abi.after_prologue.get_or_insert(stage.instance >= runs_before_prologue);
        settings.abi.add_llc_args(&self.dumper.args);
        settings
    }

    fn before(&self, pass: PassKind, stage: &Stage, only: Option<&str>) -> Result<Module> {
        let stop = format!("-stop-before={},{}", self.name(pass), stage.instance);
        let mut module = self.dumper.dump(&stop, &self.shown)?.map_err(|finished| {
            let (error, version) =
                (self.dumper.failure(&finished, &self.shown), self.dumper.llc.version);
            match &self.newer_clang {
                Some(clang) => Error::Unavailable(format!(
                    "{error}; {clang} may be too new for it: install clang-{version}"
                )),
                None => error,
            }
        })?;
        module.functions.retain(|function| only.is_none_or(|name| function.name == name));
        Ok(module)
    }

    fn check_pass(
        &self,
        pass: PassKind,
        stage: &Stage,
        settings: &Settings,
        only: Option<&str>,
    ) -> Result<(Module, Vec<Checked>)> {
        let stop = format!("-stop-after={},{}", self.name(pass), stage.instance);
        let (before, after) =
            rayon::join(|| self.before(pass, stage, only), || self.dumper.dump(&stop, &self.shown));
        let (before, alone) = (before?, Stage { chain: pass.into(), instance: stage.instance });
        let mut verdicts: Vec<Checked> = match after? {
            Ok(mut after) => {
                after.functions.retain(|function| only.is_none_or(|name| function.name == name));
                let all = check_pair(
                    &before,
                    &after,
                    Some(&alone.chain),
                    &self.settings(pass, stage, settings),
                );
                all.into_iter().map(|(_, checked)| checked).take(before.functions.len()).collect()
            }
            // One function has cost the others their results. They get the pass alone instead.
            Err(finished) => {
                let (verdict, culprit, message) = death(&finished);
                let mut verdicts = self.checker(&alone, settings)?.check(&before)?;
                let is_explained =
                    verdicts.iter().any(|checked| checked.judgement.verdict == verdict);
                for (function, checked) in before.functions.iter().zip(&mut verdicts) {
                    if culprit.as_ref().map_or(!is_explained, |name| *name == function.name) {
                        *checked = Checked::new(Judgement::new(verdict, &message), None, None);
                    }
                }
                verdicts
            }
        };
        for checked in &mut verdicts {
            checked.instance = Some(stage.instance);
            if stage.chain.passes().len() > 1 && checked.judgement.verdict != Verdict::Proved {
                checked.blame(pass);
            }
        }
        Ok((before, verdicts))
    }
}
