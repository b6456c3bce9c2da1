//! The lowest layer: the implementation under test, which is the built-in passes, an llc, or any
//! program. It runs passes and says how they ended, but judges nothing.

mod batch;
mod builtin;
mod custom;
mod exec;
mod failure;
mod flags;
mod guardian;
mod interrupt;
mod listing;
mod lit;
mod llc;
mod llc_errors;
mod pass;
pub(crate) mod process;
mod real;
mod resident;
mod stamp;
mod table;
mod tools;
mod usage;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use copyproof_mir::{Dialect, Function};
use copyproof_oracle::Original;
use copyproof_passes::Fault;

#[cfg(feature = "unicorn")]
pub(crate) use self::batch::{defined_in, stand_in};
pub(crate) use self::builtin::{panic_message, understands};
pub use self::custom::Pass;
pub(crate) use self::failure::Failure;
pub(crate) use self::flags::{flag_parts, is_harmless, join_flags};
pub(crate) use self::interrupt::is_interrupted;
pub use self::interrupt::stop_on_signals;
pub use self::listing::{ListedPass, listed_passes};
pub(crate) use self::lit::{RunLine, Span};
pub use self::llc::Llc;
pub(crate) use self::llc::{pass_flags, run_line, tracks_lanes};
pub use self::pass::{Chain, PassKind};
pub(crate) use self::pass::{PassInfo, PassRef};
use self::process::Limits;
pub(crate) use self::real::{Compiler, Crash, Dump, Listing, Step, Unit, is_aarch64, is_ir};
pub use self::real::{Frontend, Source};
pub(crate) use self::resident::Residents;
pub(crate) use self::stamp::Stamp;
pub(crate) use self::table::{MOVES_ARE_COPIES, PIPELINE, UNNAMED};
pub use self::tools::installed_clangs;
pub use self::usage::fit_address_space;
use crate::error::{Error, Result};

/// A target as a user asks for it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TargetChoice {
    /// A real llc.
    pub llc: Option<PathBuf>,
    /// A shell command.
    pub exec: Option<String>,
    /// A fault to seed in a built-in pass.
    pub fault: Option<Fault>,
    /// A pass of your own.
    pub custom: Option<Arc<dyn Pass>>,
    /// An llc to compare with. A failure that it has too is old.
    pub baseline: Option<PathBuf>,
    /// Flags for llc. The built-in passes take a few of them too.
    pub llc_args: Vec<String>,
    /// How long a program may take for one function.
    pub timeout: Duration,
    /// How many bytes of memory it may hold. Only Linux tells.
    pub memory_limit: u64,
}

/// What sort of thing a target is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetKind {
    /// Our own passes.
    Builtin,
    /// A real llc.
    Llc,
    /// A command, which a case file never names, or a [`Pass`].
    Exec,
}

/// A target that has been found, and is known to run.
#[derive(Clone, Debug)]
pub struct Target {
    program: Program,
    args: Vec<String>,
    limits: Limits,
}

#[derive(Clone, Debug)]
enum Program {
    Builtin(copyproof_passes::Options),
    Llc(Llc),
    Exec(String, Arc<exec::Pace>),
    Custom(Arc<dyn Pass>),
}

/// What became of one function.
#[expect(clippy::large_enum_variant, reason = "nearly every outcome is an output")]
pub(crate) enum Outcome {
    Output(Function, Remarks),
    Failed(Failure),
    /// It wasn't run to the end, because nobody waits for the answer any more.
    Abandoned,
    /// LLVM's verifier has accepted its result, and nothing more was asked.
    Verified,
}

/// What a target says about a result.
#[derive(Default)]
pub(crate) struct Remarks {
    /// What LLVM's verifier holds against it.
    pub(crate) objection: Option<Failure>,
    /// How often each mechanism of the last built-in pass fired.
    pub(crate) fired: Vec<u32>,
    /// A failure of its batch that can't be put down to any function.
    pub(crate) unrepeated: Option<Failure>,
}

/// How to run a batch.
#[derive(Clone, Copy, Default)]
pub(crate) struct RunOptions<'m> {
    pub(crate) embedded_ir: Option<&'m str>,
    pub(crate) without_verifier: bool,
    /// Whether a result that the verifier accepts is left unread, since it is known already.
    pub(crate) only_verifies: bool,
    pub(crate) deadline: Option<Instant>,
    /// Abandon the other functions as soon as the program fails in a way that this accepts.
    pub(crate) stop_at: Option<&'m dyn Fn(&Failure) -> bool>,
    /// Where an llc is kept running for the next batch.
    pub(crate) residents: Option<&'m Residents>,
}

impl Outcome {
    pub(crate) fn function(&self) -> Option<&Function> {
        if let Self::Output(function, _) = self { Some(function) } else { None }
    }
}

impl Default for TargetChoice {
    fn default() -> Self {
        Self {
            llc: None,
            exec: None,
            fault: None,
            custom: None,
            baseline: None,
            llc_args: Vec::new(),
            timeout: Duration::from_secs(10),
            memory_limit: 2 << 30,
        }
    }
}

impl TargetChoice {
    /// Another llc, with the same flags and limits, and no baseline.
    pub(crate) fn on_llc(&self, llc: &Path) -> Self {
        let (llc_args, timeout, memory_limit) =
            (self.llc_args.clone(), self.timeout, self.memory_limit);
        Self { llc: Some(llc.into()), llc_args, timeout, memory_limit, ..Self::default() }
    }

    /// Whether it names a program or a fault.
    pub fn is_explicit(&self) -> bool {
        self.llc.is_some() || self.exec.is_some() || self.fault.is_some() || self.custom.is_some()
    }

    /// The passes that `all` stands for on such a target.
    pub fn passes(&self) -> Vec<PassKind> {
        let has = |pass: &PassKind| match (self.fault, &self.custom) {
            (Some(fault), _) => fault.pass() == pass.name(),
            (_, Some(custom)) => custom.kind() == *pass,
            _ if self.is_explicit() => pass.info().in_place_of.is_none(),
            _ => true,
        };
        PassKind::ALL.iter().copied().filter(has).collect()
    }
}

impl Target {
    /// Finds the program, and makes sure that it can run `chain` with these flags.
    pub fn open(choice: &TargetChoice, chain: &Chain) -> Result<Self> {
        if chain.is_pipeline() {
            return Err(Error::Usage(
                "--pass pipeline takes LLVM IR, C or C++, since it has llc compile that; a campaign on all passes is `fuzz --source ir`".into(),
            ));
        }
        let args = choice.llc_args.clone();
        let program = match (&choice.llc, &choice.exec, &choice.custom) {
            (None, None, Some(pass)) if chain.passes() == [pass.kind()] => {
                Program::Custom(pass.clone())
            }
            (None, None, Some(pass)) => {
                return Err(Error::Usage(format!("{pass:?} is not {chain}")));
            }
            (Some(path), None, None) => Program::Llc(Llc::open(path)?),
            (None, Some(command), None) => Program::Exec(command.clone(), Arc::default()),
            (None, None, None) => Program::Builtin(builtin::options(chain, &args, choice.fault)?),
            _ => {
                return Err(Error::Usage(
                    "a target is one program or one pass, not several".into(),
                ));
            }
        };
        if let Program::Llc(llc) = &program {
            llc.probe_passes(chain.rows(), &args)?;
        }
        let limits = Limits { memory: choice.memory_limit, ..Limits::only_time(choice.timeout) };
        Ok(Self { program, args, limits })
    }

    pub(crate) fn args(&self) -> &[String] {
        &self.args
    }

    /// The major version, if it is an llc.
    pub(crate) fn llvm_version(&self) -> Option<u32> {
        if let Program::Llc(llc) = &self.program { Some(llc.version) } else { None }
    }

    /// Whether running it costs no more than the functions that it gets.
    pub(crate) fn is_in_process(&self) -> bool {
        matches!(self.program, Program::Builtin(_) | Program::Custom(_))
    }

    /// Whether it is an llc that can be kept running, which makes a small batch cheap.
    pub(crate) fn can_reside(&self) -> bool {
        matches!(&self.program, Program::Llc(llc) if llc.can_reside())
    }

    /// Whether it can be stopped after each pass of a chain.
    pub(crate) fn has_stages(&self) -> bool {
        !matches!(self.program, Program::Exec(..))
    }

    pub(crate) fn kind(&self) -> TargetKind {
        match &self.program {
            Program::Builtin(_) => TargetKind::Builtin,
            Program::Llc(_) => TargetKind::Llc,
            Program::Exec(..) | Program::Custom(_) => TargetKind::Exec,
        }
    }

    pub(crate) fn fault(&self) -> Option<Fault> {
        if let Program::Builtin(options) = &self.program { options.fault } else { None }
    }

    /// How functions must be spelt for it. Anything but an llc gets them as they are.
    pub(crate) fn dialect(&self) -> Option<Dialect> {
        self.llvm_version().map(Dialect::of)
    }

    /// Whether it tracks liveness lane by lane in `function`.
    pub(crate) fn tracks_lanes_in(&self, function: &Function) -> bool {
        tracks_lanes(&self.args) || self.dialect().is_some_and(|own| own.tracks_lanes_in(function))
    }

    /// One outcome for each of `originals`, whose names must differ. `latest` has what all but the
    /// last of `passes` made of each. An llc starts over, so that its analyses carry on.
    pub(crate) fn run(
        &self,
        passes: &[PassRef],
        originals: &[&Original],
        latest: &[&Function],
        run_options: RunOptions,
    ) -> Result<Vec<Outcome>> {
        match &self.program {
            Program::Builtin(options) => {
                let run = |(place, original): (usize, &&Original)| {
                    let input = latest.get(place).copied().unwrap_or(original.function());
                    builtin::unless_unmodelled(original, || {
                        builtin::run(passes[passes.len() - 1], input, original.abi(), options)
                    })
                };
                Ok(originals.iter().enumerate().map(run).collect())
            }
            Program::Custom(pass) => {
                let run = |original: &&Original| {
                    builtin::unless_unmodelled(original, || {
                        builtin::in_process(original.function(), |function| {
                            pass.run(function, original.abi());
                            Vec::new()
                        })
                    })
                };
                Ok(originals.iter().map(run).collect())
            }
            Program::Llc(llc) => llc.run(passes, &self.args, originals, self.limits, run_options),
            Program::Exec(command, pace) => {
                let functions: Vec<_> =
                    originals.iter().map(|original| original.function()).collect();
                batch::run(
                    &exec::Exec { command, passes, pace },
                    &functions,
                    self.limits,
                    run_options,
                )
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
            Program::Exec(command, _) => f.write_str(command),
            Program::Custom(pass) => write!(f, "{pass:?}"),
        }
    }
}
