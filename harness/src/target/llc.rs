//! A real llc as a target.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use copyproof_mir::{Abi, AbiOptions, Dialect, Form, Function, Processor, Rule, diagnose};
use copyproof_oracle::Original;

use super::batch::{self, Diagnosis, Filter};
use super::lit::ANALYSES;
use super::pass::{Analysis, unknown_pass};
use super::process::{self, End, Finished, Limits};
use super::real::as_clang_flags;
use super::resident::{self, Input, Residents, can_reside};
use super::stamp::Answers;
use super::table::{EARLY_INTERVALS, REWRITER};
use super::tools::{START_UP_LIMIT, VERSIONS, major_version, on_path, version_text};
use super::{Outcome, PassKind, PassRef, RunOptions, flag_parts, join_flags, llc_errors};
use crate::error::{Error, Result};

const DEFAULT_TRIPLE_FLAG: &str = "-mtriple=aarch64-linux-gnu";

pub(super) const TRIVIAL: &str =
    "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    RET_ReallyLR\n...\n";

/// A program that says that it is LLVM's llc.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Llc {
    /// As it was named, and so perhaps for the search path.
    pub path: PathBuf,
    /// The major version.
    pub version: u32,
    /// Whether it is a clang instead, whose back end compiles LLVM IR but can't be given MIR.
    pub(crate) is_clang: bool,
    can_reside: OnceLock<bool>,
}

struct Invocation<'l> {
    llc: &'l Llc,
    flags: Vec<String>,
}

/// Which of a pass's analyses suit a function.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Suits {
    live_variables: bool,
    lane_intervals: bool,
}

impl Llc {
    /// Asks the program at `path` for its version.
    pub fn open(path: &Path) -> Result<Self> {
        let unusable = |problem: &dyn std::fmt::Display| {
            Error::Unavailable(format!("cannot use `{}` as llc: {problem}", path.display()))
        };
        let version_of = |product| {
            major_version(path, product).map_err(|cause| match cause.kind() {
                std::io::ErrorKind::NotFound => unusable(&"it is not installed"),
                _ => unusable(&cause),
            })
        };
        let (version, is_clang) = match version_of("LLVM")? {
            None => (version_of("clang")?, true),
            version => (version, false),
        };
        let oldest = *VERSIONS.start();
        match version {
            None => Err(unusable(&"`--version` names no LLVM version")),
            Some(version) if version < oldest => Err(unusable(&format!(
                "it is LLVM {version}, and {oldest} is the oldest that works"
            ))),
            Some(version) => {
                Ok(Self { path: path.into(), version, is_clang, can_reside: OnceLock::new() })
            }
        }
    }

    /// How long it takes to start, which tells a slow build from a fast one.
    pub(crate) fn start_up(&self) -> Duration {
        version_text(&self.path).map(|(_, took)| took).unwrap_or_default()
    }

    /// Whether it can be kept running from one input to the next.
    pub(super) fn can_reside(&self) -> bool {
        *self.can_reside.get_or_init(|| can_reside(&self.path))
    }

    /// Each `llc-N` on the search path, newest first, and then `llc`.
    pub fn installed() -> impl Iterator<Item = Self> {
        // Asking each for its version takes a while, so the answer is kept for as long as the search path is.
        static FOUND: Mutex<Option<(Option<OsString>, Vec<Llc>)>> = Mutex::new(None);
        let (mut found, path) =
            (FOUND.lock().expect("nothing panics with the lock held"), std::env::var_os("PATH"));
        found.take_if(|(searched, _)| *searched != path);
        found
            .get_or_insert_with(|| (path, Self::among(VERSIONS.rev()).collect()))
            .1
            .clone()
            .into_iter()
    }

    /// The major versions of those, oldest first.
    pub(crate) fn installed_versions() -> Vec<u32> {
        Self::installed().map(|llc| llc.version).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The newest llc on the search path that has one of `versions`, or any if there are none.
    pub(crate) fn find(versions: &[u32]) -> Option<Self> {
        match versions {
            [] => Self::among(VERSIONS.rev()).next(),
            _ => Self::among(versions.iter().rev().copied())
                .find(|llc| versions.contains(&llc.version)),
        }
    }

    fn among(versions: impl Iterator<Item = u32>) -> impl Iterator<Item = Self> {
        on_path("llc", versions).filter_map(|name| Self::open(name.as_ref()).ok())
    }

    /// Fails if it can't run `passes` with `args` even on a trivial function, so that a wrong
    /// flag is never taken for a crash.
    pub fn probe(&self, passes: &[PassKind], args: &[String]) -> Result<()> {
        self.probe_passes(&passes.iter().map(|pass| pass.info()).collect::<Vec<_>>(), args)
    }

    pub(super) fn probe_passes(&self, passes: &[PassRef], args: &[String]) -> Result<()> {
        if let Some(pass) = passes.iter().find(|pass| pass.in_place_of.is_some()) {
            let name = pass.name;
            return Err(Error::Unavailable(format!("llc has no {name}: it is only built in")));
        }
        if self.is_clang {
            return Err(Error::Unavailable(format!(
                "`{}` is a clang, which can't run a pass on MIR; name an llc with --llc",
                self.path.display()
            )));
        }
        static PASSED: Answers<Vec<String>, ()> = Answers::new();
        let flags = pass_flags(passes, args, Some(self.version), None);
        PASSED.get(&self.path, flags.clone(), || self.try_passes(passes, flags))
    }

    fn try_passes(&self, passes: &[PassRef], flags: Vec<String>) -> Result<()> {
        let mut command = Invocation { llc: self, flags }.command(false);
        command.args(["-o", "-"]);
        let strangers = passes
            .iter()
            .filter(|pass| !pass.is_modelled())
            .map(|pass| pass.llc_name(self.version));
        command.args(strangers.clone().map(|name| format!("-print-after={name}")));
        let finished =
            process::run(command, TRIVIAL, START_UP_LIMIT).map_err(Error::at(&self.path))?;
        let is_missing =
            |name: &&str| finished.errors.contains(&format!("run-pass {name} is not registered"));
        if let Some(name) = strangers.clone().find(is_missing) {
            return Err(Error::Unavailable(format!(
                "`{}`: {}",
                self.path.display(),
                unknown_pass(name)
            )));
        }
        // llc only warns of a feature or processor that it doesn't know.
        if finished.end == End::Code(0)
            && finished.output.contains("RET")
            && !finished.errors.contains("is not a recognized")
        {
            let printed = machine_passes_in(&finished.errors);
            return match strangers.clone().find(|name| !printed.iter().any(|own| own == name)) {
                Some(name) => {
                    Err(Error::Usage(format!("{name} is no pass that changes machine code")))
                }
                None => Ok(()),
            };
        }
        let said = finished
            .errors
            .lines()
            .find(|line| !line.trim().is_empty())
            .unwrap_or("it printed no MIR");
        Err(Error::Unavailable(format!(
            "`{}` cannot run the pass as asked: {said}",
            self.path.display()
        )))
    }

    /// The command that compiles a file of `language` to standard output. It lacks that file.
    pub(super) fn compiling(&self, args: &[String], language: &str) -> Command {
        let mut command = Command::new(&self.path);
        match self.is_clang {
            true => command.args(as_clang_flags(args)).arg("-fno-crash-diagnostics"),
            false => command.args(args).arg("-disable-symbolication"),
        };
        command.args(["-x", language, "-o", "-"]);
        command
    }

    /// The machine passes that it runs with `args`, in order.
    pub(super) fn machine_passes(&self, args: &[String]) -> Result<Vec<String>> {
        let more = (!has_triple(args))
            .then_some(DEFAULT_TRIPLE_FLAG)
            .into_iter()
            .chain(["-print-after-all"]);
        let mut command =
            self.compiling(&[args, &more.map(String::from).collect::<Vec<_>>()].concat(), "ir");
        command.arg("-");
        let finished = process::run(command, "define void @f() {\n  ret void\n}\n", START_UP_LIMIT)
            .map_err(Error::at(&self.path))?;
        let passes = machine_passes_in(&finished.errors);
        if finished.end != End::Code(0) || passes.is_empty() {
            return Err(Error::Unavailable(format!(
                "`{}` cannot compile as asked: {}",
                self.path.display(),
                finished.errors.lines().next().unwrap_or("it lists no passes")
            )));
        }
        Ok(passes)
    }

    pub(super) fn run(
        &self,
        passes: &[PassRef],
        args: &[String],
        originals: &[&Original],
        limits: Limits,
        options: RunOptions,
    ) -> Result<Vec<Outcome>> {
        let functions = originals.iter().map(|original| original.function());
        let args = &with_own_triple(args, functions.clone().next());
        let suits: Vec<_> =
            functions.clone().map(|own| Suits::of(passes, args, self.version, Some(own))).collect();
        // Functions that need other flags than the rest get a run of their own.
        let mut outcomes: Vec<Option<Outcome>> = suits.iter().map(|_| None).collect();
        while let Some(first) = outcomes.iter().position(Option::is_none) {
            let alike = functions.clone().enumerate().filter(|(at, _)| suits[*at] == suits[first]);
            let (places, chosen): (Vec<_>, Vec<_>) = alike.unzip();
            let flags = flags(passes, args, self.version, suits[first]);
            let ran = batch::run(&Invocation { llc: self, flags }, &chosen, limits, options)?;
            places.into_iter().zip(ran).for_each(|(at, outcome)| outcomes[at] = Some(outcome));
        }
        Ok(outcomes.into_iter().flatten().collect())
    }
}

impl Invocation<'_> {
    /// It lacks `-o`.
    fn command(&self, with_verifier: bool) -> Command {
        let mut command = Command::new(&self.llc.path);
        // Looking up the symbols of a stack trace takes five times as long as the rest of a crash.
        command.args(&self.flags).args([
            "-x",
            "mir",
            "-simplify-mir",
            "-disable-symbolication",
            "-",
        ]);
        command.args(with_verifier.then_some("-verify-machineinstrs"));
        command
    }
}

impl Filter for Invocation<'_> {
    fn run(
        &self,
        input: Input,
        with_verifier: bool,
        residents: Option<&Residents>,
    ) -> Result<Finished> {
        resident::run(self.llc, || self.command(with_verifier), input, residents)
            .map_err(Error::at(&self.llc.path))
    }

    fn can_reside(&self) -> bool {
        self.llc.can_reside()
    }

    fn has_failed(&self, finished: &Finished) -> bool {
        llc_errors::has_failed(finished)
    }

    fn diagnose(&self, finished: &Finished) -> Result<Diagnosis> {
        Ok(llc_errors::diagnose(finished))
    }
}

/// The passes after which llc has printed machine code, by the banners in `errors`.
fn machine_passes_in(errors: &str) -> Vec<String> {
    let banners = errors.lines().filter_map(|line| line.strip_prefix("# *** IR Dump After "));
    let names = banners.filter_map(|banner| Some(banner.rsplit_once('(')?.1.split_once(')')?.0));
    names.filter(|name| !ANALYSES.contains(name)).map(String::from).collect()
}

/// A lit command that runs `passes` on a file that holds `function`.
pub(crate) fn run_line(
    passes: &[PassRef],
    args: &[String],
    version: Option<u32>,
    function: Option<&Function>,
) -> String {
    let flags = pass_flags(passes, args, version, function);
    format!("llc {} -verify-machineinstrs -o - %s", join_flags(&flags))
}

/// The flags of that command that choose the target and the passes.
pub(crate) fn pass_flags(
    passes: &[PassRef],
    args: &[String],
    version: Option<u32>,
    function: Option<&Function>,
) -> Vec<String> {
    let version = version.unwrap_or(*VERSIONS.end());
    let args = &with_own_triple(args, function);
    flags(passes, args, version, Suits::of(passes, args, version, function))
}

/// Whether `args` make llc track liveness lane by lane.
pub(crate) fn tracks_lanes(args: &[String]) -> bool {
    let mut processor = Processor::default();
    processor.add_llc_args(args);
    processor.tracks_lanes
}

fn has_triple(args: &[String]) -> bool {
    args.iter().any(|arg| flag_parts(arg).0 == "mtriple")
}

/// Keeps our default triple from overriding the embedded IR's, which decides what is reserved.
fn with_own_triple(args: &[String], function: Option<&Function>) -> Vec<String> {
    let own = function.and_then(|function| function.declaration.triple.as_ref());
    let own = own.filter(|_| !has_triple(args)).map(|triple| format!("-mtriple={triple}"));
    args.iter().cloned().chain(own).collect()
}

impl Suits {
    fn of(passes: &[PassRef], args: &[String], version: u32, function: Option<&Function>) -> Self {
        let is_ssa = |function: &Function| {
            let abi = Abi::of(function, &AbiOptions::default());
            function.tracks_liveness
                && function.property("isSSA") != Some(false)
                && diagnose(function, &abi, Form::Ssa)
                    .iter()
                    .all(|found| found.rule() != Rule::Form)
        };
        let needs = |analysis| passes.iter().any(|pass| pass.analyses.contains(&analysis));
        let by_itself = function.is_some_and(|own| Dialect::of(version).tracks_lanes_in(own));
        Self {
            live_variables: needs(Analysis::LiveVariables) && function.is_none_or(is_ssa),
            lane_intervals: needs(Analysis::LaneIntervals) && (by_itself || tracks_lanes(args)),
        }
    }
}

fn flags(passes: &[PassRef], args: &[String], version: u32, mut suits: Suits) -> Vec<String> {
    let mut names = Vec::new();
    let is_early = args.iter().any(|arg| flag_parts(arg) == flag_parts(EARLY_INTERVALS));
    for pass in passes {
        names.extend(pass.analyses.iter().filter_map(|analysis| match analysis {
            Analysis::EarlyIntervals => is_early.then(|| {
                suits.live_variables = false;
                "liveintervals"
            }),
            Analysis::OutOfSsa => (version <= 19).then_some("phi-node-elimination"),
            Analysis::LiveVariables => {
                std::mem::take(&mut suits.live_variables).then_some("livevars")
            }
            Analysis::LaneIntervals => suits.lane_intervals.then_some("liveintervals"),
            Analysis::Loops => Some("machine-loops"),
        }));
        names.push(pass.llc_name(version));
        names.extend(pass.is_rewritten.then_some(REWRITER));
    }
    let triple = (!has_triple(args)).then(|| DEFAULT_TRIPLE_FLAG.into());
    triple
        .into_iter()
        .chain([format!("-run-pass={}", names.join(","))])
        .chain(args.iter().cloned())
        .collect()
}
