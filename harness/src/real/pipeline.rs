//! The passes under test at their places in llc's pipeline.
//!
//! Running a pass alone on a dump isn't what the compiler does: analyses and options are lost on
//! the way. So each pair is one dump from before the pass and one from after it.

use std::path::PathBuf;

use copyproof_mir::Module;
use copyproof_oracle::{Judgement, Settings, Verdict};
use tempfile::TempDir;

use super::clang::{Compiled, Job};
use super::dump::{DEFAULT_TRIPLE, Dumper};
use super::{Frontend, Language, Source, is_bitcode};
use crate::case::{decode, flag_parts, flags_in_ir, is_harmless, read_bytes};
use crate::target::{MOVES_ARE_COPIES, death, llc_name, understands};
use crate::{Chain, Checked, Checker, Error, Llc, PassKind, Result, TargetChoice, check_pair};

/// A translation unit as LLVM IR, and the llc that compiles it.
pub struct Pipeline {
    shown: PathBuf,
    dumper: Dumper,
    choice: TargetChoice,
    note: Option<String>,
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
        let ir = folder.path().join("module");
        let (own_args, note, newer_clang) = match &source.language {
            Language::Ir => {
                let bytes = read_bytes(&shown)?;
                let bytes =
                    if is_bitcode(&bytes) { bytes } else { decode(&shown, bytes)?.into_bytes() };
                std::fs::write(&ir, &bytes).map_err(Error::at(&ir))?;
                let flags = flags_in_ir(str::from_utf8(&bytes).unwrap_or_default());
                let (harmless, others): (Vec<_>, Vec<_>) =
                    flags.into_iter().partition(|arg| is_harmless(arg));
                (harmless, left_out(&others, "which only --llc-arg may give llc"), None)
            }
            Language::C { folder, flags } => {
                std::fs::metadata(&shown).map_err(Error::at(&shown))?;
                let mut given = choice.llc_args.iter().map(|arg| flag_parts(arg));
                let triple =
                    given.find(|(name, _)| *name == "mtriple").and_then(|(_, value)| value);
                let (folder, triple) = (folder.as_deref(), triple.unwrap_or(DEFAULT_TRIPLE));
                let job =
                    Job { source: &shown, folder, recorded_flags: flags, triple, output: &ir };
                let Compiled { llc_args, dropped_flags, newer_clang } =
                    frontend.compile(&job, &llc)?;
                (llc_args, left_out(&dropped_flags, "which clang refuses for AArch64"), newer_clang)
            }
        };
        // The command line's own take precedence, and `-O2` takes the place of `-O3`.
        let name = |arg: &str| flag_parts(arg).0.trim_end_matches(['0', '1', '2', '3']).to_string();
        let is_open = |arg: &String| choice.llc_args.iter().all(|given| name(given) != name(arg));
        let args =
            own_args.into_iter().filter(is_open).chain(choice.llc_args.iter().cloned()).collect();
        let dumper = Dumper::open(llc, ir, &shown, args, choice.timeout)?;
        Ok(Self { shown, dumper, choice: choice.clone(), note, newer_clang, _folder: folder })
    }

    /// Which of the flags in the source or its compilation database were left out, if any, and why.
    pub fn note(&self) -> Option<&str> {
        self.note.as_deref()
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
            // Instructions have been selected, and these flags would only clutter a case.
            if is_builtin { understands(arg) } else { !arg.contains("-isel") }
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
        let passes = &self.dumper.passes;
        // It gains a hyphen after LLVM 22. Under yet another name, the function itself must tell.
        if let Some(prologue) =
            passes.iter().position(|name| name.replace('-', "") == "prologepilog")
        {
            let earlier = passes[..prologue].iter().filter(|name| *name == self.name(pass));
            settings.abi.after_prologue.get_or_insert(stage.instance >= earlier.count());
        }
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

fn left_out(flags: &[String], why: &str) -> Option<String> {
    (!flags.is_empty()).then(|| format!("left out {}, {why}", flags.join(" ")))
}
