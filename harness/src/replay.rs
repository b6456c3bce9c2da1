//! Runs stored cases again, and compares their verdicts with what is expected.

use std::path::{Path, PathBuf};

use copyproof_mir::Function;
use copyproof_oracle::{Judgement, Settings, Verdict};
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::{
    Case, Chain, Checked, Checker, Error, Frontend, Header, Llc, Pipeline, Result, Source,
    TargetChoice, TargetKind, fuzz_targets,
};

/// How libFuzzer's artifacts are named.
const ARTIFACTS: [&str; 6] =
    ["crash-", "leak-", "minimized-from-", "oom-", "slow-unit-", "timeout-"];

/// One function of a case, on one target.
#[derive(Debug)]
#[non_exhaustive]
pub struct Replayed {
    pub function: Function,
    pub chain: Chain,
    /// The target's name, unless there is none to be had.
    pub target: Option<String>,
    pub checked: Checked,
    pub standing: Standing,
}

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
            && (entry.depth() == 0 || is_mir(entry.path()) || is_artifact(entry.path()))
        {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

pub(crate) fn is_mir(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "mir")
}

/// An artifact, or an input of a libFuzzer corpus, which is named by its SHA-1.
pub(crate) fn is_artifact(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_hash = name.len() == 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    !is_mir(path) && (is_hash || ARTIFACTS.iter().any(|prefix| name.starts_with(prefix)))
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
    if let Some(sources) = Source::all_in(path)? {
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

    let (target, verdicts): (_, Vec<_>) = match case
        .with_target(choice)
        .and_then(|choice| Checker::new(&choice, header.chain.clone(), settings))
    {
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
            let skipped = Checked::new(Judgement::new(Verdict::Unsupported, reason), None, None);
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
    };
    let unreadable = unreadable.into_iter().map(|(name, why)| (name, (Standing::Undecided, why)));
    Ok(case.module.functions.into_iter().zip(verdicts).chain(unreadable).map(replayed).collect())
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
        choice.llc = Some(Llc::installed().next().map_or("llc".into(), |llc| llc.path));
    }
    let every_pass = || choice.passes().into_iter().map(Chain::from).collect();
    let chains: Vec<Chain> = chain.map_or_else(every_pass, |chain| vec![chain.clone()]);
    let target = choice.llc.as_ref().map(|llc| llc.display().to_string());
    let pipeline = match Pipeline::open(source, &Frontend::default(), &choice) {
        Err(Error::Unavailable(reason)) => {
            let checked = Checked::new(Judgement::new(Verdict::Unsupported, reason), None, None);
            let (function, chain) = (Function::new(only.unwrap_or("(all)")), chains[0].clone());
            return Ok(vec![Replayed {
                function,
                chain,
                target,
                checked,
                standing: Standing::Unavailable,
            }]);
        }
        outcome => outcome?,
    };
    let stages: Vec<_> = chains.iter().flat_map(|chain| pipeline.stages(chain)).collect();
    let judged: Vec<_> =
        stages.par_iter().map(|stage| pipeline.check(stage, settings, only)).collect();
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
            });
        }
    }
    Ok(all)
}

fn standing(header: &Header, checker: &Checker, judgement: &Judgement) -> Standing {
    let here = checker.target.header(&header.chain);
    let is_listed =
        |version| header.llvm_versions.is_empty() || header.llvm_versions.contains(version);
    let is_own_target = (here.target, here.fault) == (header.target, header.fault)
        && here.llvm_versions.iter().all(is_listed);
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

/// Like [`Case::read_partly`], for libFuzzer's inputs too.
pub(crate) fn read_any(
    path: &Path,
    chain: Option<&Chain>,
) -> Result<(Case, Vec<(Function, Checked)>)> {
    if is_artifact(path) {
        Ok((read_artifact(path, chain)?, Vec::new()))
    } else {
        Case::read_partly(path)
    }
}

/// The function that a pass's fuzz target makes of the bytes in `path`. libFuzzer keeps inputs in
/// a folder that is named after their target.
fn read_artifact(path: &Path, chain: Option<&Chain>) -> Result<Case> {
    let bytes = crate::case::read_bytes(path)?;
    let whole = std::path::absolute(path).map_err(Error::at(path))?;
    let folder = whole.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    let named = chain.map_or("machine-cp".into(), Chain::to_string);
    let decoded = fuzz_targets::decode(&folder, &bytes)
        .or_else(|| fuzz_targets::decode(&named, &bytes))
        .filter(|_| !fuzz_targets::WITHOUT_PASS.contains(&&*folder));
    let Some((chain, choice, function)) = decoded else {
        return Err(Error::Usage(format!(
            "{}: this input runs no pass; replay it with `cargo fuzz run {folder} FILE`",
            path.display()
        )));
    };
    let header =
        Header { target: TargetKind::Builtin, llc_args: choice.llc_args, ..Header::new(chain) };
    Ok(Case { path: path.into(), module: function.into(), header: Some(header) })
}
