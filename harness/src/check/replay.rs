//! Runs stored cases again, and compares their verdicts with what is expected.

use std::path::{Path, PathBuf};

use copyproof_mir::Function;
use copyproof_oracle::{Judgement, Settings, Verdict};
use walkdir::WalkDir;

use super::case::ensure_harmless;
use super::{Checked, Checker, Header, Pipeline, TEST, is_artifact, read_any};
use crate::error::{Error, Result};
use crate::files::read_text;
use crate::target::{Chain, Frontend, Llc, PIPELINE, Source, Span, TargetChoice, flag_parts};

/// One function of a case, on one target.
#[derive(Debug)]
#[non_exhaustive]
pub struct Replayed {
    /// The original.
    pub function: Function,
    /// The passes.
    pub chain: Chain,
    /// The target's name, unless there is none to be had.
    pub target: Option<String>,
    /// The verdict.
    pub checked: Checked,
    /// How that compares with what the case expects.
    pub standing: Standing,
    /// Whether it is unavailable only because the llc is older than the case says that it must be.
    pub is_too_new: bool,
}

/// How a verdict compares with the one that a case expects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// A proof, or another expected verdict that is no bug.
    AsExpected,
    /// A known bug is still there.
    Reproduced,
    /// A known bug is not there on this target.
    Fixed,
    /// A failure that the case doesn't expect of this target.
    Unexpected,
    /// No failure, and no proof either.
    Undecided,
    /// The target isn't installed, or can't run the case.
    Unavailable,
}

impl Standing {
    /// As it is printed.
    pub fn name(self) -> &'static str {
        match self {
            Self::AsExpected => "as-expected",
            Self::Reproduced => "reproduced",
            Self::Fixed => "fixed",
            Self::Unexpected => "unexpected",
            Self::Undecided => "undecided",
            Self::Unavailable => "unavailable",
        }
    }
}

/// `path` itself, or the `.mir` files and libFuzzer artifacts under it.
pub fn replayable_files(path: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(path).sort_by_file_name().follow_links(true) {
        let entry = entry.map_err(|error| Error::File {
            path: error.path().unwrap_or(path).into(),
            cause: error
                .into_io_error()
                .unwrap_or_else(|| std::io::Error::other("links form a loop")),
        })?;
        if !entry.file_type().is_dir()
            && (entry.depth() == 0
                || is_mir(entry.path()) && !is_test(entry.path())
                || is_artifact(entry.path()))
        {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

pub(crate) fn is_mir(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("mir"))
}

/// Whether it is the lit test of a case that lies beside it.
fn is_test(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.strip_suffix(TEST).is_some_and(|stem| {
        path.with_file_name(format!("{}mir", if stem.is_empty() { "case." } else { stem })).exists()
    })
}

/// Runs the file at `path` on the target that `choice` names, or else on the one in its header.
/// `chain` is for a file that names no pass, and `only` picks one function by name.
pub fn replay(
    path: &Path,
    choice: &TargetChoice,
    chain: Option<&Chain>,
    only: Option<&str>,
    settings: &Settings,
) -> Result<Vec<Replayed>> {
    choice.baseline.as_deref().map(Llc::open).transpose()?;
    if let Some(sources) =
        Source::all_in(path)?.map_or_else(|| part_of_pipeline(path, choice), |all| Ok(Some(all)))?
    {
        let replay_one = |source| replay_source(source, choice, chain, only, settings);
        return Ok(sources
            .iter()
            .map(replay_one)
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect());
    }
    let (mut case, mut unreadable) = read_any(path, chain)?;
    let is_wanted = |function: &Function| only.is_none_or(|name| function.name == name);
    case.module.functions.retain(is_wanted);
    unreadable.retain(|(function, _)| is_wanted(function));
    let header = case.header.clone().or_else(|| chain.cloned().map(Header::new));
    let header = header.ok_or_else(|| {
        Error::on_line(
            path,
            1,
            "no header or RUN line names a pass that copyproof checks; name one with --pass",
        )
    })?;
    case.header = Some(header.clone());
    let mut settings = settings.clone();
    settings.abi.after_prologue = settings.abi.after_prologue.or(header.after_prologue);

    let is_older = |oldest: &u32| {
        choice.llc.as_ref().is_some_and(|llc| Llc::open(llc).is_ok_and(|llc| llc.version < *oldest))
    };
    let lacking = header.oldest_llvm.filter(is_older);
    let checker = match lacking {
        Some(oldest) => Err(Error::Unavailable(format!("the case needs LLVM {oldest} or later"))),
        None => case
            .with_target(choice)
            .and_then(|choice| Checker::new(&choice, header.chain.clone(), settings)),
    };
    let (target, verdicts): (_, Vec<_>) = match checker {
        Ok(checker) => {
            let judged = checker.check(&case.module)?.into_iter();
            (
                Some(checker.target.to_string()),
                judged
                    .map(|checked| (standing(&header, &checker, &checked.judgement), checked))
                    .collect(),
            )
        }
        Err(Error::Unavailable(reason)) => {
            let skipped = Checked::bare(Judgement::new(Verdict::Unsupported, reason));
            (
                choice.llc.as_ref().map(|llc| llc.display().to_string()),
                vec![(Standing::Unavailable, skipped); case.module.functions.len()],
            )
        }
        Err(error) => return Err(error),
    };
    let replayed = |(function, (standing, checked))| Replayed {
        function,
        chain: header.chain.clone(),
        target: target.clone(),
        checked,
        standing,
        is_too_new: lacking.is_some(),
    };
    let unreadable = unreadable.into_iter().map(|(name, why)| (name, (Standing::Undecided, why)));
    Ok(case.module.functions.into_iter().zip(verdicts).chain(unreadable).map(replayed).collect())
}

/// The test at `path` as a source, if its RUN line has llc start in the middle of its own pipeline.
fn part_of_pipeline(path: &Path, choice: &TargetChoice) -> Result<Option<Vec<Source>>> {
    let is_on_llc = choice.llc.is_some() || !choice.is_explicit();
    if !is_on_llc || !is_mir(path) {
        return Ok(None);
    }
    let Some((span, line, mut args)) = Span::find(&read_text(path)?) else { return Ok(None) };
    args.retain(|arg| choice.llc_args.iter().all(|given| flag_parts(given).0 != flag_parts(arg).0));
    ensure_harmless(&args, path, line)?;
    Ok(Some(vec![Source::of_test(path, span, args)]))
}

/// Compiles `source` with the llc command in its comments, and expects a proof of every pass.
fn replay_source(
    source: &Source,
    choice: &TargetChoice,
    chain: Option<&Chain>,
    only: Option<&str>,
    settings: &Settings,
) -> Result<Vec<Replayed>> {
    let mut choice = choice.clone();
    if !choice.is_explicit() {
        choice.llc = Some(Llc::find(&[]).map_or("llc".into(), |llc| llc.path));
    }
    let every_pass = || match choice.llc {
        Some(_) => vec![Chain::of(&[&PIPELINE])],
        None => choice.passes().into_iter().map(Chain::from).collect(),
    };
    let chains: Vec<Chain> = chain.map_or_else(every_pass, |chain| vec![chain.clone()]);
    let target = choice.llc.as_ref().map(|llc| llc.display().to_string());
    let pipeline = match Pipeline::open(source, &Frontend::default(), &choice) {
        Err(Error::Unavailable(reason)) => {
            let checked = Checked::bare(Judgement::new(Verdict::Unsupported, reason));
            let (function, chain) = (Function::new(only.unwrap_or("(all)")), chains[0].clone());
            return Ok(vec![Replayed {
                function,
                chain,
                target,
                checked,
                standing: Standing::Unavailable,
                is_too_new: false,
            }]);
        }
        outcome => outcome?,
    };
    let chains = if chain.is_none() && is_mir(source.path()) { pipeline.chains() } else { chains };
    let stages: Vec<_> = chains.iter().flat_map(|chain| pipeline.stages(chain)).collect();
    let judged = pipeline.check_each(&stages, |stage| pipeline.check(stage, settings, only));
    let mut all = Vec::new();
    for (stage, outcome) in stages.into_iter().zip(judged) {
        let (module, verdicts) = outcome?;
        for (function, mut checked) in module.functions.into_iter().zip(verdicts) {
            checked
                .judgement
                .warnings
                .extend(pipeline.note().filter(|_| all.is_empty()).map(String::from));
            let standing = match checked.judgement.verdict {
                Verdict::Proved => Standing::AsExpected,
                verdict if verdict.is_failure() => Standing::Unexpected,
                _ => Standing::Undecided,
            };
            all.push(Replayed {
                function,
                chain: stage.chain.clone(),
                target: target.clone(),
                checked,
                standing,
                is_too_new: false,
            });
        }
    }
    if all.is_empty() && only.is_none() && !source.is_listed() {
        return Err(Error::Usage(format!(
            "{}: llc runs none of the passes on any function of it",
            source.path().display()
        )));
    }
    Ok(all)
}

fn standing(header: &Header, checker: &Checker, judgement: &Judgement) -> Standing {
    let here = &checker.target;
    let is_listed =
        |version| header.llvm_versions.is_empty() || header.llvm_versions.contains(version);
    let is_own_target = (here.kind(), here.fault()) == (header.target, header.fault)
        && here.llvm_version().iter().all(is_listed);
    match judgement.verdict {
        verdict if verdict == header.expect && !verdict.is_failure() => Standing::AsExpected,
        verdict if verdict == header.expect && is_own_target => Standing::Reproduced,
        verdict if verdict.is_failure() => Standing::Unexpected,
        Verdict::Proved if header.expect.is_failure() => Standing::Fixed,
        Verdict::Proved => Standing::AsExpected,
        // We accept the function, so it is this version of llc that lacks something in it.
        Verdict::InvalidInput if judgement.rule.is_none() && !is_own_target => {
            Standing::Unavailable
        }
        _ => Standing::Undecided,
    }
}
