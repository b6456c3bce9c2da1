//! What `copyproof check` does with each kind of input.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::atomic::{AtomicUsize, Ordering};

use copyproof_mir::{Function, Module, Rule};
use copyproof_oracle::{Settings, Verdict};

use super::cache::Cache;
use super::dumps::Wanted;
use super::{Case, Checked, Checker, Pipeline, Stage, check_pair};
use crate::error::{Error, Result};
use crate::target::{Chain, Frontend, Llc, Source, TargetChoice};

/// What `--pass` names.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum PassChoice {
    /// Each of [`TargetChoice::passes`] by itself.
    All,
    /// One pass or chain.
    Chain(Chain),
    /// Each pass that the generator has input for, by itself.
    Everything,
}

/// Which passes to run on a user's files, on what, and how to judge them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Request {
    /// With none, a case file names its own.
    pub passes: Vec<PassChoice>,
    /// Unless it is explicit, a case file may name its own.
    pub target: TargetChoice,
    /// How C and C++ are compiled.
    pub frontend: Frontend,
    /// A case file's header fills in what these leave open.
    pub settings: Settings,
    /// The name of the only function to judge.
    pub only: Option<String>,
    /// Whether a function of real code that is proved may come back as its name alone, which saves time and memory.
    pub drops_proved: bool,
    /// With that, a folder in which proofs are kept for the next run.
    pub cache: Option<PathBuf>,
}

/// The verdict on one function of a file.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Judged<'j> {
    /// The file.
    pub file: &'j Path,
    /// The original. Of a function that can't be read, it has only the name.
    pub function: &'j Function,
    /// `None` for a pair that names no pass.
    pub chain: Option<&'j Chain>,
    /// The verdict.
    pub checked: &'j Checked,
    /// Whether the function's text could be read.
    pub is_readable: bool,
}

/// A stage of real code, with the functions that it got and a verdict for each.
pub type JudgedStage = (Stage, Result<(Module, Vec<Checked>)>);

/// Told of long work on real code, from any thread.
pub trait Listener: Sync {
    /// What is being done now. The next call makes it stale.
    fn working(&self, news: &str);
    /// Something that the user should know.
    fn remark(&self, remark: &str);
}

impl PassChoice {
    /// The chains that it stands for on `target`.
    pub fn chains(&self, target: &TargetChoice) -> Vec<Chain> {
        match self {
            Self::All => target.passes().into_iter().map(Chain::from).collect(),
            Self::Chain(chain) => vec![chain.clone()],
            Self::Everything => target.every_fuzzed_pass(),
        }
    }

    /// The same for a campaign, which judges each pass of the pipeline by itself.
    pub fn fuzzed_chains(&self, target: &TargetChoice) -> Vec<Chain> {
        match self {
            Self::Chain(chain) if chain.is_pipeline() => Self::Everything.chains(target),
            _ => self.chains(target),
        }
    }
}

impl FromStr for PassChoice {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        match text {
            "all" => Ok(Self::All),
            "everything" => Ok(Self::Everything),
            _ => text.parse().map(Self::Chain),
        }
    }
}

impl Request {
    /// Judges the functions of `after` against those of `before`.
    pub fn check_files(
        &self,
        before: &Path,
        after: &Path,
        tell: &mut dyn FnMut(Judged),
    ) -> Result<()> {
        let (mut before, mut unreadable) = self.read(before, tell)?;
        let (mut after, more) = self.read(after, tell)?;
        unreadable.extend(more);
        // The pass is not to blame for their lack of a partner.
        for side in [&mut before, &mut after] {
            side.module.functions.retain(|function| !unreadable.contains(&function.name));
        }
        for (function, checked) in self.judge_stored(&before, &after.module, None) {
            tell(judged(&before, function, None, &checked));
        }
        Ok(())
    }

    /// Runs the passes on a MIR file. If neither they nor a target are named, a case's stored
    /// result is judged.
    pub fn check_mir(&self, path: &Path, tell: &mut dyn FnMut(Judged)) -> Result<()> {
        let (case, unreadable) = self.read(path, tell)?;
        if !self.passes.is_empty() {
            let target = case.with_flags(&self.target)?;
            return self.passes.iter().try_for_each(|pass| self.run(&case, &target, pass, tell));
        }
        let header = case.header.as_ref().ok_or_else(|| {
            let path = path.display();
            Error::Usage(format!(
                "{path}: name a pass with --pass, or give the result as a second file"
            ))
        })?;
        if let Some(mut result) = header
            .result
            .clone()
            .filter(|_| !self.target.is_explicit() && self.target.baseline.is_none())
        {
            result.functions.retain(|own| self.wants(own) && !unreadable.contains(&own.name));
            let stored = self.judge_stored(&case, &result, Some(&header.chain));
            // What only LLVM's verifier objects to can't be seen in the stored result.
            if header.expect != Verdict::InvalidOutput
                || stored.iter().any(|(_, checked)| checked.judgement.verdict.is_failure())
            {
                for (function, checked) in stored {
                    tell(judged(&case, function, Some(&header.chain), &checked));
                }
                return Ok(());
            }
        }
        let pass = PassChoice::Chain(header.chain.clone());
        self.run(&case, &case.with_target(&self.target)?, &pass, tell)
    }

    /// Compiles `source`, and judges each run of the passes in llc's pipeline.
    pub fn check_source(
        &self,
        source: &Source,
        listener: &dyn Listener,
    ) -> Result<(Pipeline, Vec<JudgedStage>)> {
        let name = source.path().display();
        if self.passes.is_empty() {
            return Err(Error::Usage(format!(
                "{name}: name a pass with --pass, or say --pass all"
            )));
        }
        listener.working(&format!("{name}: compiling"));
        let target = self.target_for_sources();
        let pipeline = Pipeline::open(source, &self.frontend, &target)?;
        pipeline.note().into_iter().for_each(|note| listener.remark(&format!("{name}: {note}")));
        let chains = self.passes.iter().flat_map(|pass| pass.chains(&target));
        let (absent, present): (Vec<_>, Vec<_>) =
            chains.partition(|chain| pipeline.stages(chain).is_empty());
        if !absent.is_empty() {
            let absent = absent.iter().map(Chain::to_string).collect::<Vec<_>>().join(" or ");
            let remark = format!("{name}: with these flags, llc doesn't run {absent}");
            if present.is_empty() {
                return Err(Error::Usage(remark));
            }
            listener.remark(&remark);
        }
        let stages: Vec<_> = present.iter().flat_map(|chain| pipeline.stages(chain)).collect();
        let judged = self.check_stages(&pipeline, stages, source, listener);
        let is_empty =
            |(_, outcome): &JudgedStage| outcome.as_ref().is_ok_and(|(_, all)| all.is_empty());
        if self.only.is_none() && judged.iter().all(is_empty) {
            listener.remark(&format!("{name}: it defines no function"));
        }
        Ok((pipeline, judged))
    }

    fn check_stages(
        &self,
        pipeline: &Pipeline,
        stages: Vec<Stage>,
        source: &Source,
        listener: &dyn Listener,
    ) -> Vec<JudgedStage> {
        let (name, only) = (source.path().display(), self.only.as_deref());
        let folder = self.cache.as_ref().filter(|_| self.drops_proved);
        let cache = folder.and_then(|folder| {
            Cache::open(folder, pipeline.fingerprint(&stages)?, &self.settings, only)
        });
        let cached: Vec<_> = stages.iter().map(|stage| cache.as_ref()?.get(stage)).collect();
        let open = stages.iter().zip(&cached).filter(|(_, own)| own.is_none());
        let open: Vec<_> = open.map(|(stage, _)| stage.clone()).collect();
        let (count, done) = (stages.len(), AtomicUsize::new(stages.len() - open.len()));
        if open.len() < count {
            listener.remark(&format!("{name}: {} of {count} stages are as they were when they were proved; --no-cache redoes them", count - open.len()));
        }
        let check = |stage: &Stage| {
            let wanted = Wanted { only, among: None, drops_proved: self.drops_proved };
            let (module, mut verdicts) = pipeline.check_wanted(stage, &self.settings, wanted)?;
            verdicts.iter_mut().filter(|own| own.is_proved()).for_each(|own| own.after = None);
            cache.iter().for_each(|cache| cache.put(stage, &module, &verdicts));
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            listener.working(&format!("{name}: {} is judged ({done} of {count})", stage.chain));
            Ok((module, verdicts))
        };
        let mut fresh = pipeline.check_each(&open, check).into_iter();
        let outcomes = cached.into_iter().filter_map(|own| own.map(Ok).or_else(|| fresh.next()));
        stages.into_iter().zip(outcomes).collect()
    }

    /// What runs the passes on real code. Where only a clang is named, that is its own back end. The whole
    /// pipeline is the newest llc's, unless another is named.
    pub fn target_for_sources(&self) -> TargetChoice {
        let clang = self.frontend.clang.clone().filter(|_| !self.target.is_explicit());
        let is_whole =
            |own: &PassChoice| matches!(own, PassChoice::Chain(chain) if chain.is_pipeline());
        let needs_llc = !self.target.is_explicit() && self.passes.iter().any(is_whole);
        let newest = || Some(needs_llc.then(|| Llc::find(&[]))??.path);
        TargetChoice {
            llc: self.target.llc.clone().or(clang).or_else(newest),
            ..self.target.clone()
        }
    }

    /// Fails if nothing was judged.
    pub fn ensure_found(&self, judged: u64) -> Result<()> {
        match &self.only {
            Some(name) if judged == 0 => {
                Err(Error::Usage(format!("no input has a function named `{name}`")))
            }
            None if judged == 0 => {
                Err(Error::Usage("no input has a function, so nothing was checked".into()))
            }
            _ => Ok(()),
        }
    }

    fn wants(&self, function: &Function) -> bool {
        self.only.as_ref().is_none_or(|name| function.name == *name)
    }

    /// Tells of the functions that can't be read, and also returns their names.
    pub(super) fn read(
        &self,
        path: &Path,
        tell: &mut dyn FnMut(Judged),
    ) -> Result<(Case, HashSet<String>)> {
        let (mut case, mut unreadable) = Case::read_partly(path)?;
        case.module.functions.retain(|function| self.wants(function));
        unreadable.retain(|(function, _)| self.wants(function));
        for (function, checked) in &unreadable {
            tell(Judged { is_readable: false, ..judged(&case, function, None, checked) });
        }
        Ok((case, unreadable.into_iter().map(|(function, _)| function.name).collect()))
    }

    pub(super) fn settings_for(&self, case: &Case) -> Settings {
        let mut settings = self.settings.clone();
        let stored = case.header.as_ref().and_then(|header| header.after_prologue);
        settings.abi.after_prologue = settings.abi.after_prologue.or(stored);
        settings
    }

    fn judge_stored<'c>(
        &self,
        case: &'c Case,
        after: &'c Module,
        chain: Option<&Chain>,
    ) -> Vec<(&'c Function, Checked)> {
        let mut settings = self.settings_for(case);
        let stored_args = case.header.iter().flat_map(|header| &header.llc_args);
        let args: Vec<_> = stored_args.chain(&self.target.llc_args).cloned().collect();
        settings.add_llc_args(&args);
        check_pair(&case.module, after, chain, &settings)
    }

    /// With `all`, a function is spared the passes that don't take its form, if any does.
    fn run(
        &self,
        case: &Case,
        target: &TargetChoice,
        pass: &PassChoice,
        tell: &mut dyn FnMut(Judged),
    ) -> Result<()> {
        let chains = case.chains_for(pass, target);
        let check = |chain: &Chain| {
            Checker::new(target, chain.clone(), self.settings_for(case))?.check(&case.module)
        };
        let results = chains.iter().map(check).collect::<Result<Vec<_>>>()?;
        let misfits = |Checked { judgement, .. }: &Checked| {
            judgement.verdict == Verdict::InvalidInput && judgement.rule == Some(Rule::Form)
        };
        for (index, function) in case.module.functions.iter().enumerate() {
            let own = chains.iter().zip(results.iter().map(|all| &all[index]));
            let spares = own.clone().any(|(_, checked)| !misfits(checked));
            for (chain, checked) in own.filter(|(_, checked)| !spares || !misfits(checked)) {
                tell(judged(case, function, Some(chain), checked));
            }
        }
        Ok(())
    }
}

impl Case {
    /// The chains of `pass`. Code that has yet to be allocated gets the allocator that one may need first.
    pub(super) fn chains_for(&self, pass: &PassChoice, target: &TargetChoice) -> Vec<Chain> {
        let code = self.module.functions.iter().flat_map(Function::instructions);
        let is_virtual = code.flat_map(|own| own.regs()).any(|operand| operand.virt().is_some());
        let chains = pass.chains(target).into_iter();
        chains.map(|chain| if is_virtual { chain.with_prelude() } else { chain }).collect()
    }
}

fn judged<'j>(
    case: &'j Case,
    function: &'j Function,
    chain: Option<&'j Chain>,
    checked: &'j Checked,
) -> Judged<'j> {
    Judged { file: &case.path, function, chain, checked, is_readable: true }
}
