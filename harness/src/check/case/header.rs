//! Reads and writes the comments that make a `.mir` file a case.

use std::fmt;
use std::path::Path;

use copyproof_mir::{Module, parse};
use copyproof_oracle::{Settings, Verdict};
use copyproof_passes::Fault;

use crate::check::{Checked, Checker, Evidence};
use crate::error::{Error, Result};
use crate::target::{Chain, PassInfo, PassKind, PassRef, RunLine, TargetKind, UNNAMED, join_flags};

const FORMAT_KEY: &str = "copyproof-format";
const FORMAT: &str = "1";

/// Starts each line of the stored result.
const RESULT_MARK: &str = "#|";

/// Starts each line of the LLVM IR.
const IR_MARK: &str = "#>";

/// How to run a case, and what to expect.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Header {
    /// The passes.
    pub chain: Chain,
    /// What ran them.
    pub target: TargetKind,
    /// The flags that it had.
    pub llc_args: Vec<String>,
    /// The line that gives them.
    pub(crate) args_line: usize,
    /// The fault that was seeded in a built-in pass.
    pub fault: Option<Fault>,
    /// Overrides what the function says about its prologue.
    pub after_prologue: Option<bool>,
    /// The verdict.
    pub expect: Verdict,
    /// The major versions of LLVM on which the verdict is as expected.
    pub llvm_versions: Vec<u32>,
    /// The first version of LLVM that has the case's passes, flags and instructions.
    pub(crate) oldest_llvm: Option<u32>,
    /// The reason for the verdict, for people.
    pub reason: String,
    /// The same as its [`key`](copyproof_oracle::Cause::key).
    pub(crate) cause: Option<(String, String)>,
    /// The pass of a chain that the verdict is about.
    pub(crate) stage: Option<PassRef>,
    /// What the pass made of the functions.
    pub result: Option<Module>,
    /// LLVM IR that leads llc's pipeline to the same failure, with the same flags.
    pub ir: Option<String>,
    /// What was known to show the failure when the case was written.
    pub evidence: Option<Evidence>,
    /// The report of its bug, such as `llvm/llvm-project#65601`.
    pub(crate) upstream: Option<String>,
}

impl TargetKind {
    fn name(self) -> &'static str {
        match self {
            Self::Builtin => "built-in",
            Self::Llc => "llc",
            Self::Exec => "exec",
        }
    }
}

impl Header {
    /// Expects a proof, from any llc.
    pub(crate) fn new(chain: Chain) -> Self {
        Self {
            chain,
            target: TargetKind::Llc,
            llc_args: Vec::new(),
            args_line: 1,
            fault: None,
            after_prologue: None,
            expect: Verdict::Proved,
            llvm_versions: Vec::new(),
            oldest_llvm: None,
            reason: String::new(),
            cause: None,
            stage: None,
            result: None,
            ir: None,
            evidence: None,
            upstream: None,
        }
    }

    /// Says that `checker` came to `checked`.
    pub(super) fn recording(checker: &Checker, checked: &Checked) -> Self {
        let target = &checker.target;
        Self {
            target: target.kind(),
            llc_args: target.args().into(),
            fault: target.fault(),
            llvm_versions: target.llvm_version().into_iter().collect(),
            ..Self::of_pair(checker.chain.clone(), &checker.settings, checked)
        }
    }

    /// Says that some program of the user's came to `checked`.
    pub(crate) fn of_pair(chain: Chain, settings: &Settings, checked: &Checked) -> Self {
        let judgement = &checked.judgement;
        let (name, words) = judgement.cause.key();
        Self {
            target: TargetKind::Exec,
            after_prologue: settings.abi.after_prologue,
            expect: judgement.verdict,
            reason: judgement.reason.clone(),
            cause: (!name.is_empty()).then(|| (name.into(), words.into())),
            stage: checked.stage,
            result: checked.after.clone().map(Module::from),
            ..Self::new(chain)
        }
    }

    pub(super) fn of_run_line(RunLine { line, chain, args }: RunLine) -> Self {
        Self { args_line: line, llc_args: args, ..Self::new(chain) }
    }

    /// The pass that the verdict is about.
    pub(crate) fn guilty_pass(&self) -> PassRef {
        self.stage.unwrap_or(self.chain.rows()[0])
    }

    /// Keys that it doesn't know are notes for people.
    fn set(&mut self, key: &str, value: &str) -> std::result::Result<(), String> {
        let unknown = |what: &str| format!("`{value}` is not {what}");
        match key {
            FORMAT_KEY if value != FORMAT => {
                return Err(format!("this release reads case format {FORMAT}, not `{value}`"));
            }
            "pass" if value == UNNAMED.name => self.chain = Chain::of(&[&UNNAMED]),
            "pass" => self.chain = value.parse()?,
            "target" => {
                let kinds = [TargetKind::Builtin, TargetKind::Llc, TargetKind::Exec];
                self.target = kinds
                    .into_iter()
                    .find(|kind| kind.name() == value)
                    .ok_or_else(|| unknown("built-in, llc or exec"))?;
            }
            "llc-args" => self.llc_args = shlex::split(value).ok_or("a quote is never closed")?,
            "fault" => {
                self.fault = Some(Fault::from_name(value).ok_or_else(|| unknown("a seeded fault"))?)
            }
            "after-prologue" => {
                self.after_prologue = Some(value.parse().map_err(|_| unknown("true or false"))?)
            }
            "expect" => {
                self.expect = Verdict::from_name(value).ok_or_else(|| unknown("a verdict"))?
            }
            "llvm" => {
                let versions: std::result::Result<_, _> =
                    value.split_whitespace().map(str::parse).collect();
                self.llvm_versions = versions.map_err(|_| unknown("a list of major versions"))?;
                self.llvm_versions.sort_unstable();
            }
            "oldest-llvm" => {
                self.oldest_llvm = Some(value.parse().map_err(|_| unknown("a major version"))?)
            }
            "evidence" => {
                // Any other value is a note for people.
                self.evidence = Evidence::from_name(value)
            }
            "upstream" => self.upstream = Some(value.into()),
            "reason" => self.reason = value.into(),
            "cause-key" => {
                let (name, words) = value.split_once(' ').unwrap_or((value, ""));
                self.cause = Some((name.into(), words.into()));
            }
            "cause-stage" => self.stage = Some(PassInfo::named(value)?),
            _ => {}
        }
        Ok(())
    }
}

/// The comments before the first document, with their line numbers.
fn leading_comments(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    (1..).zip(text.lines()).take_while(|(_, line)| line.starts_with('#') || line.trim().is_empty())
}

/// `None` if the text has no header of ours.
pub(super) fn read(path: &Path, text: &str) -> Result<Option<Header>> {
    let entries = leading_comments(text).filter_map(|(number, line)| {
        let (key, value) = line.strip_prefix('#')?.split_once(':')?;
        Some((number, key.trim(), value.trim()))
    });
    let line_of = |wanted: &str| {
        entries.clone().find(|(_, key, _)| *key == wanted).map(|(number, ..)| number)
    };
    let Some(start) = line_of(FORMAT_KEY) else { return Ok(None) };
    let mut header = Header {
        args_line: line_of("llc-args").unwrap_or(start),
        ..Header::new(PassKind::MachineCp.into())
    };
    for (number, key, value) in entries.clone() {
        header.set(key, value).map_err(|problem| Error::on_line(path, number, problem))?;
    }
    if let Some(key) = ["pass", "target", "expect"].into_iter().find(|key| line_of(key).is_none()) {
        return Err(Error::on_line(path, start, format!("the header has no `# {key}:` line")));
    }
    // Other lines stay as blank ones, so that an error names the right line of the file.
    let stored = leading_comments(text).map(|(_, line)| {
        line.strip_prefix(RESULT_MARK).map_or("", |rest| rest.strip_prefix(' ').unwrap_or(rest))
    });
    let stored = parse(&stored.collect::<Vec<_>>().join("\n"));
    let stored = stored.map_err(|error| {
        Error::on_line(
            path,
            error.position.line as usize,
            format!("in the stored result: {}", error.message),
        )
    })?;
    header.result = (!stored.functions.is_empty()).then_some(stored);
    let ir = leading_comments(text).filter_map(|(_, line)| line.strip_prefix(IR_MARK));
    let ir: String = ir.flat_map(|line| [line.strip_prefix(' ').unwrap_or(line), "\n"]).collect();
    header.ir = ir.contains("define ").then_some(ir);
    Ok(Some(header))
}

impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let versions: Vec<_> = self.llvm_versions.iter().map(u32::to_string).collect();
        let cause = self.cause.as_ref().map(|(name, words)| format!("{name} {words}"));
        let entries = [
            (FORMAT_KEY, FORMAT.into()),
            ("pass", self.chain.to_string()),
            ("target", self.target.name().into()),
            ("llc-args", join_flags(&self.llc_args)),
            ("fault", self.fault.map(Fault::name).unwrap_or_default().into()),
            (
                "after-prologue",
                self.after_prologue.map(|is_after| is_after.to_string()).unwrap_or_default(),
            ),
            ("expect", self.expect.to_string()),
            ("llvm", versions.join(" ")),
            (
                "oldest-llvm",
                self.oldest_llvm.map(|version| version.to_string()).unwrap_or_default(),
            ),
            ("evidence", self.evidence.map_or("", Evidence::name).into()),
            ("reason", self.reason.replace(char::is_control, " ")),
            ("cause-key", cause.unwrap_or_default().replace(char::is_control, " ").trim().into()),
            ("cause-stage", self.stage.map_or("", |pass| pass.name).into()),
            ("upstream", self.upstream.clone().unwrap_or_default()),
        ];
        entries
            .iter()
            .filter(|(_, value)| !value.is_empty())
            .try_for_each(|(key, value)| writeln!(f, "# {key}: {value}"))?;
        // Only a string can hold these letters, and lit would take them for a command.
        let ir = self.ir.as_deref().unwrap_or_default().replace("RUN:", "RUN\\3A");
        ir.lines()
            .try_for_each(|line| writeln!(f, "{}", format!("{IR_MARK} {line}").trim_end()))?;
        let result = self.result.as_ref().map(Module::to_string).unwrap_or_default();
        result.lines().try_for_each(|line| writeln!(f, "{RESULT_MARK} {line}"))
    }
}
