//! Has llc compile many small functions of LLVM IR at once, and stop after any machine pass.

use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use copyproof_ir::{Program, module};
use copyproof_mir::{Function, Module, parse};

use crate::error::{Error, Result};
use crate::target::batch::{Culprit, Diagnosis};
use crate::target::llc_errors::{diagnose, has_failed, lacks_name_of_pass};
use crate::target::process::{End, Limits};
use crate::target::resident::{self, Input};
use crate::target::table::REWRITER;
use crate::target::{Failure, Llc, PassInfo, PassRef, Residents, process};

/// Before it, a pointer has the type of what it points to.
const OLDEST_LLVM: u32 = 15;

/// So many functions get the time limit of one again.
const FUNCTIONS_PER_TIMEOUT: u32 = 200;

/// An llc with its flags.
#[derive(Clone)]
pub(crate) struct Compiler {
    pub(crate) llc: Llc,
    pub(crate) args: Vec<String>,
    /// All that it runs after instruction selection. Place `n` of the pipeline is before step `n`.
    pub(crate) steps: Vec<Step>,
    timeout: Duration,
    /// For one that is asked for the same dumps again and again.
    pub(crate) residents: Option<Arc<Residents>>,
}

/// One run of a machine pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Step {
    pub(crate) pass: PassRef,
    /// How many times it has run before.
    pub(crate) instance: usize,
}

/// What llc has made of one function, or how it failed to.
pub(crate) type Printed = std::result::Result<Function, Failure>;

impl Step {
    /// Whether code has its prologue once these have run.
    pub(crate) fn has_prologue(steps: &[Self]) -> bool {
        steps.iter().any(|step| step.pass.name == "prolog-epilog")
    }

    /// The flag that has `llc` stop before step number `place`.
    pub(super) fn stop_at(steps: &[Self], place: usize, llc: &Llc) -> String {
        match place.checked_sub(1).map(|last| steps[last]) {
            None => "-stop-after=finalize-isel".into(),
            Some(Self { pass, instance }) => {
                format!("-stop-after={},{instance}", pass.last_llc_name(llc.version))
            }
        }
    }

    /// Those among `passes`, which are llc's names, that come after instruction selection.
    pub(super) fn all(passes: &[String]) -> Vec<Self> {
        let selected =
            passes.iter().rposition(|name| name == "finalize-isel").map_or(0, |at| at + 1);
        let step = |place: usize| {
            let instance = passes[..place].iter().filter(|name| **name == passes[place]).count();
            Some(Self { pass: PassInfo::named(&passes[place]).ok()?, instance })
        };
        let has_mir =
            |place: &usize| passes[*place] != REWRITER && !passes[*place].ends_with("asm-printer");
        (selected..passes.len()).filter(has_mir).filter_map(step).collect()
    }
}

impl Compiler {
    pub(crate) fn open(llc: Llc, args: Vec<String>, timeout: Duration) -> Result<Self> {
        if llc.version < OLDEST_LLVM {
            let (path, version) = (llc.path.display(), llc.version);
            return Err(Error::Unavailable(format!(
                "`{path}` is LLVM {version}, and generated IR needs {OLDEST_LLVM} or later"
            )));
        }
        Ok(Self {
            steps: Step::all(&llc.machine_passes(&args)?),
            llc,
            args,
            timeout,
            residents: None,
        })
    }

    pub(crate) fn with_args(&self, args: Vec<String>) -> Result<Self> {
        Self::open(self.llc.clone(), args, self.timeout)
    }

    pub(crate) fn place_of(&self, step: Step) -> Option<usize> {
        self.steps.iter().position(|own| *own == step)
    }

    fn command(&self, more: &[&str]) -> Command {
        let mut command = Command::new(&self.llc.path);
        command.args(&self.args).args(more).args(["-x", "ir", "-disable-symbolication", "-"]);
        command
    }

    /// The object file for `ir`, with `more` flags. `None` if llc fails.
    pub(crate) fn object(&self, ir: &str, more: &[&str]) -> Result<Option<Vec<u8>>> {
        let file = tempfile::NamedTempFile::new().map_err(Error::at(std::env::temp_dir()))?;
        let output = format!("-o={}", file.path().display());
        let finished = process::run_unhurried(
            self.command(&[more, &["-filetype=obj", &output]].concat()),
            ir,
            self.timeout,
        )
        .map_err(Error::at(&self.llc.path))?;
        (!has_failed(&finished))
            .then(|| std::fs::read(&file).map_err(Error::at(file.path())))
            .transpose()
    }

    /// All of `programs` at `place`, with their IR.
    pub(crate) fn module(
        &self,
        programs: &[&Program],
        place: usize,
        verifies: bool,
    ) -> Result<std::result::Result<Module, (Failure, Option<String>)>> {
        let stop = Step::stop_at(&self.steps, place, &self.llc);
        let text = module(programs.iter().copied());
        let time = self.timeout.saturating_mul(1 + programs.len() as u32 / FUNCTIONS_PER_TIMEOUT);
        let input = Input {
            text: &text,
            functions: programs.len(),
            limits: Limits::only_time(time),
            deadline: None,
        };
        let run = |stop: &str| {
            let flags = [stop, "-simplify-mir", "-verify-machineinstrs"];
            let command = || self.command(&flags[..flags.len() - usize::from(!verifies)]);
            resident::run(&self.llc, command, input, self.residents.as_deref())
                .map_err(Error::at(&self.llc.path))
        };
        let mut finished = run(&stop)?;
        if let Some(Step { pass, instance }) =
            self.steps.get(place).filter(|_| lacks_name_of_pass(&finished))
        {
            finished =
                run(&format!("-stop-before={},{instance}", pass.llc_name(self.llc.version)))?;
        }
        if !has_failed(&finished) {
            return Ok(
                parse(&finished.output).map_err(|error| (Failure::NotMir(error.message), None))
            );
        }
        let Diagnosis { failure, culprit } = diagnose(&finished);
        let failure =
            if finished.end == End::TimedOut { Failure::Hung(self.timeout) } else { failure };
        Ok(Err((failure, if let Some(Culprit::Named(name)) = culprit { Some(name) } else { None })))
    }

    /// The same, where a function that brings llc down costs no other its result. Their names must differ.
    pub(crate) fn dumps(
        &self,
        programs: &[&Program],
        place: usize,
        verifies: bool,
    ) -> Result<Vec<Printed>> {
        if programs.is_empty() {
            return Ok(Vec::new());
        }
        let (failure, culprit) = match self.module(programs, place, verifies)? {
            Ok(Module { functions, .. }) if functions.len() == programs.len() => {
                return Ok(functions.into_iter().map(Ok).collect());
            }
            Ok(_) => (Failure::NoResult, None),
            Err(failed) => failed,
        };
        let named = programs.iter().position(|own| Some(own.name()) == culprit.as_deref());
        let (earlier, own, later) = match named {
            _ if programs.len() == 1 => return Ok(vec![Err(failure)]),
            Some(at) => {
                // It may only have been running when the others had used up the time.
                let own = match failure {
                    Failure::Hung(_) => self.dumps(&programs[at..=at], place, verifies)?.pop(),
                    _ => Some(Err(failure)),
                };
                (self.dumps(&programs[..at], place, false)?, own, &programs[at + 1..])
            }
            None => {
                let (first, second) = programs.split_at(programs.len() / 2);
                (self.dumps(first, place, verifies)?, None, second)
            }
        };
        Ok(earlier.into_iter().chain(own).chain(self.dumps(later, place, verifies)?).collect())
    }
}
