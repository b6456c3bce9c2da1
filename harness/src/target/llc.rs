//! A real llc as a target.

use std::path::{Path, PathBuf};
use std::process::Command;

use copyproof_mir::{Abi, AbiOptions, Form, Function, Rule, verify};
use copyproof_oracle::Original;

use super::batch::{self, Failure, Filter};
use super::process::{self, End, Finished, Limits};
use super::tools::{START_UP_LIMIT, VERSIONS, major_version, on_path};
use super::{Manner, Outcome, llc_errors};
use crate::case::flag_parts;
use crate::{Error, PassKind, Result};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Llc {
    pub path: PathBuf,
    /// The major version.
    pub version: u32,
}

struct Invocation<'l> {
    llc: &'l Llc,
    flags: Vec<String>,
}

impl Llc {
    pub fn open(path: &Path) -> Result<Self> {
        let unusable = |problem: &dyn std::fmt::Display| {
            Error::Unavailable(format!("cannot use `{}` as llc: {problem}", path.display()))
        };
        let version = major_version(path, "LLVM").map_err(|cause| match cause.kind() {
            std::io::ErrorKind::NotFound => unusable(&"it is not installed"),
            _ => unusable(&cause),
        })?;
        let oldest = *VERSIONS.start();
        match version {
            None => Err(unusable(&"`--version` names no LLVM version")),
            Some(version) if version < oldest => Err(unusable(&format!(
                "it is LLVM {version}, and {oldest} is the oldest that works"
            ))),
            Some(version) => Ok(Self { path: path.into(), version }),
        }
    }

    /// Each `llc-N` on the search path, newest first, and then `llc`.
    pub fn installed() -> impl Iterator<Item = Self> {
        Self::among(VERSIONS.rev())
    }

    /// The newest llc on the search path that has one of `versions`, or any if there are none.
    pub(crate) fn find(versions: &[u32]) -> Option<Self> {
        match versions {
            [] => Self::installed().next(),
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
        if passes.contains(&PassKind::StrongPhiElimination) {
            return Err(Error::Unavailable(
                "llc has no strong-phi-elimination: it is only built in".into(),
            ));
        }
        const TRIVIAL: &str =
            "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    RET_ReallyLR\n...\n";
        let command =
            Invocation { llc: self, flags: flags(passes, args, self.version, true) }.command(false);
        let finished =
            process::run(command, TRIVIAL, START_UP_LIMIT).map_err(Error::at(&self.path))?;
        // llc only warns of a feature or processor that it doesn't know.
        if finished.end == End::Code(0)
            && finished.output.contains("RET_ReallyLR")
            && !finished.errors.contains("is not a recognized")
        {
            return Ok(());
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

    pub(super) fn run(
        &self,
        passes: &[PassKind],
        args: &[String],
        originals: &[&Original],
        limits: Limits,
        manner: Manner,
    ) -> Result<Vec<Outcome>> {
        let functions = originals.iter().map(|original| original.function());
        let args = &with_own_triple(args, functions.clone().next());
        let kinds: Vec<bool> =
            functions.clone().map(|function| takes_live_variables(passes, function)).collect();
        let run_kind = |kind: bool| {
            let chosen: Vec<_> = functions
                .clone()
                .zip(&kinds)
                .filter(|(_, own)| **own == kind)
                .map(|(function, _)| function)
                .collect();
            let invocation =
                Invocation { llc: self, flags: flags(passes, args, self.version, kind) };
            batch::run(&invocation, &chosen, limits, manner).map(Vec::into_iter)
        };
        let mut outcomes = [run_kind(false)?, run_kind(true)?];
        Ok(kinds.iter().filter_map(|kind| outcomes[usize::from(*kind)].next()).collect())
    }
}

impl Filter for Invocation<'_> {
    fn command(&self, with_verifier: bool) -> Command {
        let mut command = Command::new(&self.llc.path);
        // Looking up the symbols of a stack trace takes five times as long as the rest of a crash.
        command.args(&self.flags).args([
            "-x",
            "mir",
            "-simplify-mir",
            "-disable-symbolication",
            "-o",
            "-",
            "-",
        ]);
        command.args(with_verifier.then_some("-verify-machineinstrs"));
        command
    }

    fn diagnose(&self, finished: &Finished) -> Result<Failure> {
        Ok(llc_errors::diagnose(finished))
    }
}

/// A lit command that runs `passes` on a file that holds `function`.
pub(crate) fn run_line(
    passes: &[PassKind],
    args: &[String],
    version: Option<u32>,
    function: Option<&Function>,
) -> String {
    let flags = pass_flags(passes, args, version, function);
    format!("llc {} -verify-machineinstrs -o - %s", crate::case::join_flags(&flags))
}

/// The flags of that command that choose the target and the passes.
pub(crate) fn pass_flags(
    passes: &[PassKind],
    args: &[String],
    version: Option<u32>,
    function: Option<&Function>,
) -> Vec<String> {
    let live_variables = function.is_none_or(|function| takes_live_variables(passes, function));
    let args = &with_own_triple(args, function);
    flags(passes, args, version.unwrap_or(*VERSIONS.end()), live_variables)
}

pub(crate) fn tracks_lanes(args: &[String]) -> bool {
    let mut flags = args.iter().map(|arg| flag_parts(arg));
    flags.any(|(name, value)| {
        matches!(name, "enable-subreg-liveness" | "aarch64-enable-subreg-liveness-tracking")
            && matches!(value, None | Some("true" | "True" | "TRUE" | "1"))
    })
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

/// The `livevars` analysis is fatal to llc on a function that isn't in SSA form.
fn takes_live_variables(passes: &[PassKind], function: &Function) -> bool {
    let denies_ssa = || function.attribute("isSSA") == Some("false");
    let breaks_ssa = || {
        verify(function, &Abi::of(function, &AbiOptions::default()), Form::Ssa)
            .iter()
            .any(|flaw| flaw.rule == Rule::Form)
    };
    !passes.contains(&PassKind::TwoAddress) && !passes.contains(&PassKind::PhiElimination)
        || function.tracks_liveness && !denies_ssa() && !breaks_ssa()
}

pub(crate) fn llc_name(pass: PassKind, version: u32) -> &'static str {
    if pass == PassKind::Coalescer && version < 17 {
        "simple-register-coalescing"
    } else {
        pass.name()
    }
}

fn flags(
    passes: &[PassKind],
    args: &[String],
    version: u32,
    mut live_variables: bool,
) -> Vec<String> {
    let mut names = Vec::new();
    for pass in passes {
        // Only with these analyses does PHI elimination split edges, and two-address reschedule.
        if matches!(pass, PassKind::PhiElimination | PassKind::TwoAddress)
            && std::mem::take(&mut live_variables)
        {
            names.push("livevars");
        }
        // The verifier then checks the input's lanes, before the pass can be blamed for them.
        if *pass == PassKind::Coalescer && tracks_lanes(args) {
            names.push("liveintervals");
        }
        names.extend((*pass == PassKind::PhiElimination).then_some("machine-loops"));
        names.push(llc_name(*pass, version));
    }
    let triple = (!has_triple(args)).then(|| "-mtriple=aarch64-linux-gnu".into());
    triple
        .into_iter()
        .chain([format!("-run-pass={}", names.join(","))])
        .chain(args.iter().cloned())
        .collect()
}
