//! Flags that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use copyproof_harness::oracle::{
    HAS_UNICORN, Oracle, Settings, SolverUse, Verdict, can_run_unicorn,
};
use copyproof_harness::{Fault, Frontend, PassChoice, Request, TargetChoice};

use crate::output::Reporter;

#[derive(Args)]
#[command(next_help_heading = "Target (default: the built-in passes)")]
pub(crate) struct TargetArgs {
    /// A real llc, 13 or later
    #[arg(long, value_name = "PROGRAM", conflicts_with_all = ["exec", "fault"])]
    llc: Option<PathBuf>,
    #[command(flatten)]
    others: OtherTargetArgs,
}

#[derive(Args)]
pub(crate) struct OtherTargetArgs {
    /// A flag for llc; repeat it for several
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    llc_arg: Vec<String>,
    /// A shell command that reads MIR on standard input and writes MIR
    #[arg(long, value_name = "COMMAND", conflicts_with = "fault")]
    exec: Option<String>,
    /// A built-in pass with one seeded fault; `copyproof faults` lists them
    #[arg(long, value_name = "NAME", value_parser = fault)]
    fault: Option<Fault>,
    /// How long the program may take for one function before it counts as hung
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = duration)]
    timeout: Duration,
    /// How much memory the program may hold before it counts as crashed
    #[arg(long, value_name = "MIB", default_value = "2048", value_parser = clap::value_parser!(u32).range(1..))]
    memory_limit: u32,
}

#[derive(Args)]
pub(crate) struct BaselineArgs {
    /// An llc to compare with. A failure that it has too is old, and leaves the exit code alone
    #[arg(long, value_name = "LLC")]
    pub(crate) baseline: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "C and C++")]
pub(crate) struct FrontendArgs {
    /// The clang that compiles them. Without another target, its own passes are judged [default: the one that goes with llc]
    #[arg(long, value_name = "PROGRAM")]
    clang: Option<PathBuf>,
    /// A flag for clang, such as -O3, -g or -Iinclude; repeat it for several [default: -O2]
    #[arg(long, visible_alias = "cflag", value_name = "ARG", allow_hyphen_values = true)]
    clang_arg: Vec<String>,
    /// Several flags for clang, split as a shell would
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    cflags: Vec<String>,
    /// Save the MIR that llc has before and after each pass in this folder; also for LLVM IR
    #[arg(long, value_name = "DIR")]
    keep_dumps: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Verdicts")]
pub(crate) struct VerdictArgs {
    /// Which of prover, interpreter and unicorn judge, even a result that is unchanged [default: all, of a changed one]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = oracle)]
    oracles: Vec<Oracle>,
    /// When Z3 is asked
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    solver: Solver,
    /// Allow each function this many times the usual work. Steps are counted, not seconds
    #[arg(long, value_name = "FACTOR", default_value = "1", value_parser = clap::value_parser!(u32).range(1..))]
    budget: u32,
    /// Only the function of this name
    #[arg(long, value_name = "NAME")]
    pub(crate) function: Option<String>,
    /// Report this verdict, but leave it out of the exit code
    #[arg(long, value_name = "VERDICT", value_delimiter = ',', value_parser = verdict)]
    pub(crate) allow: Vec<Verdict>,
    /// List each debug value that may be stale, and don't sum them up
    #[arg(long)]
    all_warnings: bool,
    /// Whether returns observe callee-saved registers [default: as the function shows]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    after_prologue: Option<bool>,
    #[command(flatten)]
    pub(crate) output: FormatArgs,
}

#[derive(Args)]
pub(crate) struct FormatArgs {
    /// How results are printed
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Solver {
    /// Where the functions differ in structure
    Auto,
    /// For every block
    Always,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    /// One object a line
    Json,
}

impl TargetArgs {
    pub(crate) fn choice(&self) -> TargetChoice {
        self.others.choice(self.llc.clone())
    }

    /// The words that choose the same llc in another command.
    pub(crate) fn words(&self) -> Vec<String> {
        let llc = self.llc.iter().flat_map(|path| ["--llc".into(), path.display().to_string()]);
        llc.chain(self.others.llc_arg.iter().map(|arg| format!("--llc-arg={arg}"))).collect()
    }
}

impl OtherTargetArgs {
    pub(crate) fn choice(&self, llc: Option<PathBuf>) -> TargetChoice {
        let mut choice = TargetChoice::default();
        (choice.llc, choice.exec, choice.fault) = (llc, self.exec.clone(), self.fault);
        (choice.llc_args, choice.timeout) = (self.llc_arg.clone(), self.timeout);
        choice.memory_limit = u64::from(self.memory_limit) << 20;
        choice
    }
}

impl BaselineArgs {
    pub(crate) fn add_to(&self, mut choice: TargetChoice) -> TargetChoice {
        choice.baseline.clone_from(&self.baseline);
        choice
    }
}

impl FrontendArgs {
    /// The words that compile in the same way in another command.
    pub(crate) fn words(&self) -> Vec<String> {
        let clang =
            self.clang.iter().flat_map(|path| ["--clang".into(), path.display().to_string()]);
        let lists = self.cflags.iter().map(|flags| format!("--cflags={flags}"));
        clang
            .chain(lists)
            .chain(self.clang_arg.iter().map(|arg| format!("--clang-arg={arg}")))
            .collect()
    }

    pub(crate) fn frontend(&self) -> Result<Frontend> {
        let mut frontend = Frontend::default();
        for flags in &self.cflags {
            frontend
                .flags
                .extend(shlex::split(flags).context("--cflags: a quote is never closed")?);
        }
        frontend.flags.extend(self.clang_arg.iter().cloned());
        frontend.clang.clone_from(&self.clang);
        frontend.keep_dumps.clone_from(&self.keep_dumps);
        Ok(frontend)
    }
}

impl VerdictArgs {
    pub(crate) fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.tests_unchanged = !self.oracles.is_empty();
        if !self.oracles.is_empty() {
            settings.oracles.clone_from(&self.oracles);
            settings.oracles.retain(|oracle| *oracle != Oracle::Unicorn || can_run_unicorn());
        }
        if let Solver::Always = self.solver {
            settings.solver = SolverUse::Always;
        }
        (settings.abi.after_prologue, settings.budget) = (self.after_prologue, self.budget);
        settings
    }

    pub(crate) fn reporter(&self) -> Reporter {
        let mut reporter = Reporter::new(self.output.is_json(), self.allow.clone());
        reporter.has_all_warnings = self.all_warnings;
        reporter
    }

    pub(crate) fn request(&self, passes: &[PassChoice], target: TargetChoice) -> Request {
        let mut request = Request::default();
        (request.passes, request.target) = (passes.into(), target);
        (request.settings, request.only) = (self.settings(), self.function.clone());
        request
    }
}

impl FormatArgs {
    pub(crate) fn is_json(&self) -> bool {
        self.format == Format::Json
    }
}

/// Such as `90s` or `1h 30m`. A bare number is seconds.
pub(crate) fn duration(text: &str) -> Result<Duration> {
    const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
    let duration =
        text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text))?;
    ensure!(
        !duration.is_zero() && duration <= YEAR,
        "it must be more than zero and at most a year"
    );
    Ok(duration)
}

fn fault(name: &str) -> Result<Fault, &'static str> {
    Fault::from_name(name).ok_or("no seeded fault has this name; `copyproof faults` lists them")
}

fn oracle(name: &str) -> Result<Oracle, &'static str> {
    match Oracle::ALL.into_iter().find(|oracle| oracle.name() == name) {
        Some(Oracle::Unicorn) if !HAS_UNICORN => Err("this build leaves Unicorn out"),
        oracle => oracle.ok_or("the oracles are prover, interpreter and unicorn"),
    }
}

pub(crate) fn verdict(name: &str) -> Result<Verdict, String> {
    Verdict::from_name(name)
        .ok_or_else(|| format!("the verdicts are {}", Verdict::ALL.map(Verdict::name).join(", ")))
}
