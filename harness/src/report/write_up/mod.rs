//! Makes a failing case ready to file: a report, a lit test and a table of LLVM versions.
//!
//! Everything is written beside the case. Nothing is sent anywhere.

mod checks;
#[cfg_attr(not(feature = "unicorn"), path = "no_confirmation.rs")]
mod confirmation;
mod lit;
mod markdown;
mod source;
mod versions;

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use copyproof_mir::{Function, Module};
use copyproof_oracle::{Judgement, Settings, Verdict};

pub(super) use self::markdown::code;
use crate::check::{
    Case, Checked, Checker, Evidence, Header, PROGRAM, Versions, alone, beside, check_pair,
};
use crate::error::{Error, Result};
use crate::files::write_whole;
use crate::target::process::{self, End};
use crate::target::{Llc, TargetChoice, TargetKind};

/// What [`write_up`] wrote and learnt.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WriteUp {
    /// The report, and for a failure of an llc the lit test and the table of versions.
    pub files: Vec<PathBuf>,
    /// The installed major versions of LLVM that give the same verdict.
    pub llvm_versions: Vec<u32>,
    /// Whether machine code from llc shows the wrong value too. `None` if that can't be told.
    pub confirmed: Option<bool>,
    /// What shows the failure on this target.
    pub evidence: Evidence,
    /// The LLVM IR that does, if that is the evidence. It is one of `files`.
    pub source_path: Option<PathBuf>,
    /// The flags that the case and that IR take.
    pub llc_args: Vec<String>,
    /// What is known of the versions that `llvm_versions` lacks.
    pub other_versions: Versions,
}

/// One function's failure, and what it takes to look into it.
struct Bug<'c> {
    case: &'c Case,
    header: &'c Header,
    /// The function, with the case's embedded IR.
    module: Module,
    checked: Checked,
    choice: TargetChoice,
    settings: Settings,
    llc: Option<Llc>,
    deadline: Option<Instant>,
    /// Whether only the case's LLVM IR shows it, and the pass alone on its MIR does not.
    needs_pipeline: bool,
}

/// What llc's own machine code for both functions does on the counterexample's input.
struct Confirmation {
    is_shown: Option<bool>,
    /// Paragraphs of Markdown.
    account: String,
}

/// Writes up the first failing function of `case`, on the target that `choice` names or else on
/// the one in its header. What there is no time for by `deadline` is marked as left out,
/// except that other versions are tried until one gives the test a right result.
///
/// Beside `case.mir` go `report.md`, `regression.mir`, `versions.md` and `program.ll`. Beside any other
/// `NAME.mir`, those names start with `NAME.`.
pub fn write_up(case: &Case, choice: &TargetChoice, deadline: Option<Instant>) -> Result<WriteUp> {
    write_up_on(case, choice, deadline, None)
}

/// The same. A bug that is `known_in` some versions is tried only until one proves the case.
pub(super) fn write_up_on(
    case: &Case,
    choice: &TargetChoice,
    deadline: Option<Instant>,
    known_in: Option<&[u32]>,
) -> Result<WriteUp> {
    let failure = Bug::of(case, choice, deadline)?;
    let confirmation = failure.llc.as_ref().and_then(|llc| confirmation::confirm(&failure, llc));
    let confirmed = confirmation.as_ref().and_then(|confirmation| confirmation.is_shown);
    let (mut texts, source) = (Vec::new(), failure.source()?);
    let by_code = if confirmed == Some(true) { Evidence::MachineCode } else { Evidence::Rules };
    let evidence = if source.is_some() { Evidence::Source } else { by_code };
    let source_path = source.is_some().then(|| beside(&case.path, PROGRAM));
    let (mut table, (mut llvm_versions, mut other_versions)) = (None, Default::default());
    if let Some(llc) = &failure.llc {
        let rows = versions::try_each(&failure, llc, known_in)?;
        (llvm_versions, other_versions) = versions::lists(&rows);
        let test = lit::test(&failure, llc, &rows);
        let as_mir = test.iter().filter(|_| !failure.needs_pipeline);
        texts.extend(as_mir.map(|(_, text)| (lit::FORMER_NAME, text.clone())));
        texts.push(("versions.md", table.insert(versions::table(&rows)).clone()));
        texts.extend(test);
    }
    texts.insert(
        0,
        (
            "report.md",
            markdown::report(&failure, confirmation.as_ref(), table.as_deref(), (evidence, source)),
        ),
    );
    let write = |(name, text): (&str, String)| {
        let path = beside(&case.path, name);
        write_whole(&path, &text).map(|()| path)
    };
    Ok(WriteUp {
        files: texts
            .into_iter()
            .map(write)
            .chain(source_path.clone().map(Ok))
            .collect::<Result<_>>()?,
        llvm_versions,
        confirmed,
        evidence,
        source_path,
        llc_args: failure.choice.llc_args,
        other_versions,
    })
}

impl<'c> Bug<'c> {
    fn of(case: &'c Case, choice: &TargetChoice, deadline: Option<Instant>) -> Result<Self> {
        let header = case.header.as_ref().ok_or_else(|| {
            Error::on_line(&case.path, 1, "no header or RUN line names a pass; `reduce` writes one")
        })?;
        let is_on_llc =
            choice.llc.is_some() || !choice.is_explicit() && header.target == TargetKind::Llc;
        let choice = if is_on_llc { case.with_target(choice) } else { case.with_flags(choice) }?;
        let choice = TargetChoice { baseline: None, ..choice };
        let llc = choice.llc.as_deref().map(Llc::open).transpose()?;
        let mut settings = Settings::default();
        settings.abi.after_prologue = header.after_prologue;
        settings.add_llc_args(&choice.llc_args);

        let is_as_recorded =
            llc.as_ref().is_none_or(|llc| header.llvm_versions.contains(&llc.version));
        let is_costly =
            header.expect == Verdict::Hung || deadline.is_some_and(|end| Instant::now() >= end);
        let judged = if is_as_recorded && (llc.is_none() || is_costly) {
            recorded(case, header, &settings)
        } else {
            Checker::new(&choice, header.chain.clone(), settings.clone())?.check(&case.module)?
        };
        let needs_pipeline = is_as_recorded
            && header.ir.is_some()
            && judged.iter().all(|checked| !checked.judgement.verdict.is_failure());
        let judged = if needs_pipeline { recorded(case, header, &settings) } else { judged };
        let mut all = judged.into_iter().enumerate();
        let (index, mut checked) =
            all.find(|(_, checked)| checked.judgement.verdict.is_failure()).ok_or_else(|| {
                Error::Usage(format!(
                    "{}: no function fails, so there is nothing to write up",
                    case.path.display()
                ))
            })?;
        let module = checked.respelt.take().map_or_else(|| alone(&case.module, index), |own| *own);
        Ok(Self { case, header, module, checked, choice, settings, llc, deadline, needs_pipeline })
    }

    /// Writes the case's LLVM IR beside it and gives an account of that, if it is evidence.
    fn source(&self) -> Result<Option<String>> {
        let Some((llc, ir)) = self.llc.as_ref().zip(self.header.ir.as_deref()) else {
            return Ok(None);
        };
        let path = beside(&self.case.path, PROGRAM);
        write_whole(&path, self.case.with_run_lines(ir))?;
        let is_evidence = match self.time_left() {
            Some(_) => source::is_evidence(self, llc, ir, &path)?,
            None => {
                self.header.evidence == Some(Evidence::Source)
                    && self.header.llvm_versions.contains(&llc.version)
            }
        };
        if !is_evidence {
            std::fs::remove_file(&path).map_err(Error::at(&path))?;
        }
        Ok(is_evidence.then(|| source::account(self, ir, &path)))
    }

    fn function(&self) -> &Function {
        &self.module.functions[0]
    }

    /// Whether llc gives no result, or its verifier objects. A test of that needs no right result.
    fn makes_llc_fail(&self) -> bool {
        let judgement = &self.checked.judgement;
        let is_objection = judgement.verdict == Verdict::InvalidOutput && judgement.rule.is_none();
        is_objection || self.checked.after.is_none()
    }

    /// How long the next program may run. `None` once the time is up.
    fn time_left(&self) -> Option<Duration> {
        let left = self.deadline.map(|end| end.saturating_duration_since(Instant::now()));
        Some(left.unwrap_or(Duration::MAX).min(self.choice.timeout)).filter(|left| !left.is_zero())
    }

    /// What llc says as it dies, with the names of the functions on its stack.
    fn backtrace(&self) -> Option<String> {
        const MOST_LINES: usize = 40;
        let llc =
            self.llc.as_ref().filter(|_| self.checked.judgement.verdict == Verdict::Crashed)?;
        let mut command = Command::new(&llc.path);
        let (flags, language, input) = match self.header.ir.as_ref().filter(|_| self.needs_pipeline)
        {
            Some(ir) => (self.choice.llc_args.clone(), "-x=ir", ir.clone()),
            None => (lit::flags(self, llc), "-x=mir", self.module.to_string()),
        };
        command.args(flags).args([language, "-verify-machineinstrs", "-o=-", "-"]);
        let errors = process::run(command, &input, self.choice.timeout).ok()?.errors;
        let lines = errors
            .lines()
            .filter(|line| !line.trim().is_empty() && !line.starts_with("PLEASE submit"));
        Some(lines.take(MOST_LINES).collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
    }

    /// What `llc` prints for `input`, or why it prints nothing.
    fn run_llc(
        &self,
        llc: &Llc,
        flags: &[String],
        input: &Module,
        limit: Option<Duration>,
    ) -> std::result::Result<String, String> {
        let mut command = Command::new(&llc.path);
        command.args(flags).args(["-x", "mir", "-disable-symbolication", "-"]);
        let limit = limit.ok_or("the time was up")?;
        let finished =
            process::run(command, &input.to_string(), limit).map_err(|error| error.to_string())?;
        match finished.end {
            End::Code(0) => Ok(finished.output),
            end => Err(format!("llc {}", end.describe())),
        }
    }
}

/// [`recorded`], with the settings of the case itself.
pub(super) fn stored_verdicts(case: &Case) -> Vec<Checked> {
    let Some(header) = &case.header else { return Vec::new() };
    let mut settings = Settings::default();
    settings.abi.after_prologue = header.after_prologue;
    settings.add_llc_args(&header.llc_args);
    recorded(case, header, &settings)
}

/// The verdicts that the case itself holds, with their evidence where it stores the results.
fn recorded(case: &Case, header: &Header, settings: &Settings) -> Vec<Checked> {
    let stated = |function: &Function| {
        let after = case.result_of(function).cloned();
        let pair = after.clone().map(|after| [function.clone(), after].map(Module::from));
        let judged = pair
            .and_then(|[before, after]| Some(check_pair(&before, &after, None, settings).pop()?.1));
        judged.filter(|checked| checked.judgement.verdict == header.expect).unwrap_or_else(|| {
            Checked::new(Judgement::new(header.expect, &header.reason), function, after)
        })
    };
    case.module.functions.iter().map(stated).collect()
}
