//! The implementation under test: the built-in passes, an llc, or any program.

mod batch;
mod builtin;
mod exec;
mod llc;
mod llc_errors;
mod process;
mod tools;

use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use copyproof_mir::{AbiOptions, Function};
use copyproof_oracle::Original;
use copyproof_passes::Fault;

pub(crate) use self::builtin::{MOVES_ARE_COPIES, panic_message, understands};
pub use self::llc::Llc;
pub(crate) use self::llc::run_line;
pub use self::tools::installed_clangs;
use crate::{Chain, Error, Header, Pass, Result, TargetKind};

/// A target as a user asks for it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TargetChoice {
    pub llc: Option<PathBuf>,
    /// A shell command.
    pub exec: Option<String>,
    pub fault: Option<Fault>,
    pub llc_args: Vec<String>,
    /// How long a program may take for one function.
    pub timeout: Duration,
}

#[derive(Clone, Debug)]
pub struct Target {
    program: Program,
    args: Vec<String>,
    timeout: Duration,
}

#[derive(Clone, Debug)]
enum Program {
    Builtin(copyproof_passes::Options),
    Llc(Llc),
    Exec(String),
}

/// What became of one function.
pub(crate) enum Outcome {
    /// With what LLVM's verifier holds against the result.
    Output(Function, Option<String>),
    /// The program finished, but gave no result that can be read.
    Unreadable(String),
    Crashed(String),
    Hung(Duration),
    /// llc wouldn't load the original.
    Refused(String),
    /// It wasn't run to the end, because nobody waits for the answer any more.
    Abandoned,
}

/// How to run a batch.
#[derive(Clone, Copy, Default)]
pub(crate) struct Manner<'m> {
    pub(crate) embedded_ir: Option<&'m str>,
    pub(crate) without_verifier: bool,
    pub(crate) deadline: Option<Instant>,
    /// Abandon the other functions as soon as the program fails with a message that this accepts.
    pub(crate) stop_at: Option<&'m dyn Fn(&str) -> bool>,
}

impl Default for TargetChoice {
    fn default() -> Self {
        Self {
            llc: None,
            exec: None,
            fault: None,
            llc_args: Vec::new(),
            timeout: Duration::from_secs(10),
        }
    }
}

impl TargetChoice {
    /// Whether it names a program or a fault.
    pub fn is_explicit(&self) -> bool {
        self.llc.is_some() || self.exec.is_some() || self.fault.is_some()
    }

    /// The passes that such a target has.
    pub fn passes(&self) -> Vec<Pass> {
        let has = |pass: &Pass| match self.fault {
            Some(fault) => fault.pass() == pass.name(),
            None if self.is_explicit() => *pass != Pass::StrongPhiElimination,
            None => pass.builtin().is_some(),
        };
        Pass::ALL.iter().copied().filter(has).collect()
    }
}

impl Target {
    /// Finds the program, and makes sure that it can run `chain` with these flags.
    pub fn open(choice: &TargetChoice, chain: &Chain) -> Result<Self> {
        let args = choice.llc_args.clone();
        let program = match (&choice.llc, &choice.exec) {
            (Some(path), None) => Program::Llc(Llc::open(path)?),
            (None, Some(command)) => Program::Exec(command.clone()),
            (None, None) => Program::Builtin(builtin::options(chain, &args, choice.fault)?),
            (Some(_), Some(_)) => {
                return Err(Error::Usage("a target is either an llc or a command".into()));
            }
        };
        if let Program::Llc(llc) = &program {
            llc.probe(chain.passes(), &args)?;
        }
        Ok(Self { program, args, timeout: choice.timeout })
    }

    pub(crate) fn abi_options(&self) -> AbiOptions {
        AbiOptions::from_llc_args(&self.args)
    }

    /// The major version, if it is an llc.
    pub(crate) fn llvm_version(&self) -> Option<u32> {
        if let Program::Llc(llc) = &self.program { Some(llc.version) } else { None }
    }

    pub(crate) fn is_builtin(&self) -> bool {
        matches!(self.program, Program::Builtin(_))
    }

    /// Whether it can be stopped after each pass of a chain.
    pub(crate) fn has_stages(&self) -> bool {
        !matches!(self.program, Program::Exec(_))
    }

    /// The part of a case's header that says where it happened.
    pub(crate) fn header(&self, chain: &Chain) -> Header {
        let (target, fault) = match &self.program {
            Program::Builtin(options) => (TargetKind::Builtin, options.fault),
            Program::Llc(_) => (TargetKind::Llc, None),
            Program::Exec(_) => (TargetKind::Exec, None),
        };
        let llvm_versions = self.llvm_version().into_iter().collect();
        Header {
            target,
            fault,
            llvm_versions,
            llc_args: self.args.clone(),
            ..Header::new(chain.clone())
        }
    }

    /// One outcome for each of `originals`, whose names must differ.
    pub(crate) fn run(
        &self,
        passes: &[Pass],
        originals: &[&Original],
        manner: Manner,
    ) -> Result<Vec<Outcome>> {
        match &self.program {
            Program::Builtin(options) => Ok(originals
                .iter()
                .map(|original| builtin::run(passes, original, options))
                .collect()),
            Program::Llc(llc) => llc.run(passes, &self.args, originals, self.timeout, manner),
            Program::Exec(command) => {
                let functions: Vec<_> =
                    originals.iter().map(|original| original.function()).collect();
                batch::run(&exec::Exec { command, passes }, &functions, self.timeout, manner)
            }
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.program {
            Program::Builtin(options) => match options.fault {
                Some(fault) => write!(f, "built-in with fault {}", fault.name()),
                None => f.write_str("built-in"),
            },
            Program::Llc(llc) => llc.path.display().fmt(f),
            Program::Exec(command) => f.write_str(command),
        }
    }
}
