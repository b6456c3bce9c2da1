//! Runs a program on many functions at once, and keeps the rest when one of them brings it down.
//!
//! Starting llc costs as much as two hundred functions, and any failure loses its whole output.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::process::Command;
use std::time::Instant;

use copyproof_mir::{Function, Instruction, Module, Opcode, parse};

use super::process::{self, End, Finished, Limits};
use super::{Manner, Outcome, Remarks};
use crate::{Error, Result};

/// A batch of this many instructions gets twice the time of one function.
const INSTRUCTIONS_PER_TIMEOUT: f64 = 100_000.0;

/// After a failure, the next batch holds at least this many functions.
const SMALLEST_RETRY: usize = 48;

/// A program may print so many times its input, and so many bytes more.
const MOST_GROWTH: u64 = 20;
const SPARE_OUTPUT: u64 = 16 << 20;

/// A program that reads MIR and writes MIR.
pub(super) trait Filter {
    fn command(&self, with_verifier: bool) -> Command;
    /// Why a run failed. An error if no function is to blame.
    fn diagnose(&self, finished: &Finished) -> Result<Failure>;
}

pub(super) struct Failure {
    pub(super) trouble: Trouble,
    pub(super) culprit: Option<Culprit>,
    /// Empty for a hang.
    pub(super) message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Trouble {
    /// While it loaded the input, before any pass ran.
    Refusal,
    /// Its verifier rejected a result.
    Objection,
    Crash,
    Hang,
    Gibberish,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Culprit {
    Named(String),
    OnLine(usize),
}

struct Batch<'b, F> {
    filter: &'b F,
    functions: &'b [&'b Function],
    texts: Vec<String>,
    /// The functions that the embedded IR defines.
    defined: Vec<&'b str>,
    /// For one function.
    limits: Limits,
    manner: Manner<'b>,
    outcomes: Vec<Outcome>,
    objections: HashMap<usize, String>,
    is_stopped: bool,
    /// How a run failed that named no function.
    unexplained: Option<String>,
}

/// A function that only returns.
pub(crate) fn stand_in(name: &str) -> Function {
    let mut function = Function::new(name);
    let entry = function.add_block();
    function.blocks[entry]
        .instructions
        .push(Instruction::new(Opcode::named("RET_ReallyLR"), Vec::new()));
    function
}

pub(super) fn run(
    filter: &impl Filter,
    functions: &[&Function],
    limits: Limits,
    manner: Manner,
) -> Result<Vec<Outcome>> {
    let texts = functions.iter().map(ToString::to_string).collect();
    let outcomes = functions.iter().map(|_| Outcome::Abandoned).collect();
    let mut batch = Batch {
        filter,
        functions,
        texts,
        defined: Module::names_defined_in(manner.embedded_ir.unwrap_or_default()),
        limits,
        manner,
        outcomes,
        objections: HashMap::new(),
        is_stopped: false,
        unexplained: None,
    };
    batch.settle((0..functions.len()).collect(), !manner.without_verifier)?;
    let is_clean =
        |outcome: &Outcome| matches!(outcome, Outcome::Output(_, Remarks { objection: None, .. }));
    if batch.outcomes.iter().all(is_clean)
        && let Some(Outcome::Output(_, remarks)) = batch.outcomes.first_mut()
    {
        remarks.unrepeated = batch.unexplained.map(|message| {
            format!("a run on many functions failed, and none of them repeats that: {message}")
        });
    }
    Ok(batch.outcomes)
}

impl<F: Filter> Batch<'_, F> {
    /// Finds the outcomes of `untried`. Functions that came before a culprit are known to pass,
    /// so they are set aside and run together at the end.
    fn settle(&mut self, mut untried: Vec<usize>, with_verifier: bool) -> Result<()> {
        let (mut set_aside, mut size) = (Vec::new(), untried.len());
        while !untried.is_empty() && !self.is_stopped {
            let mut group: Vec<usize> = untried.drain(..size.min(untried.len())).collect();
            let Some(failure) = self.attempt(&group, with_verifier)? else {
                size *= 2;
                continue;
            };
            let Some(place) = self.find(failure.culprit.as_ref(), &group) else {
                if failure.trouble != Trouble::Hang {
                    self.unexplained = Some(failure.message);
                }
                size = group.len() / 2;
                untried.splice(..0, group);
                continue;
            };
            let (later, culprit) = (group.split_off(place + 1), group.remove(place));
            untried.splice(..0, later);
            if failure.trouble == Trouble::Refusal {
                untried.splice(..0, group);
            } else {
                size = SMALLEST_RETRY.max(3 * group.len());
                set_aside.append(&mut group);
            }
            self.blame(culprit, failure, with_verifier, &mut set_aside)?;
        }
        if self.is_stopped {
            set_aside.retain(|index| self.objections.contains_key(index));
        }
        match set_aside.is_empty() {
            true => Ok(()),
            false => {
                let was_stopped = std::mem::take(&mut self.is_stopped);
                self.settle(set_aside, false)?;
                self.is_stopped |= was_stopped;
                Ok(())
            }
        }
    }

    fn blame(
        &mut self,
        culprit: usize,
        failure: Failure,
        with_verifier: bool,
        set_aside: &mut Vec<usize>,
    ) -> Result<()> {
        // It may only have been the one that was running when the others had used up the time.
        if failure.trouble == Trouble::Hang && failure.culprit.is_some() {
            return self.settle(vec![culprit], with_verifier);
        }
        self.is_stopped |= self.manner.stop_at.is_some_and(|is_wanted| is_wanted(&failure.message));
        self.outcomes[culprit] = match failure.trouble {
            Trouble::Refusal => Outcome::Refused(failure.message),
            Trouble::Gibberish => Outcome::Unreadable(failure.message),
            // The verifier aborts before the result is printed, and a wrong value matters more.
            Trouble::Objection if with_verifier => {
                self.objections.insert(culprit, failure.message);
                set_aside.push(culprit);
                return Ok(());
            }
            Trouble::Objection => Outcome::Unreadable(failure.message),
            Trouble::Crash => Outcome::Crashed(failure.message),
            Trouble::Hang => Outcome::Hung(self.limits.time),
        };
        Ok(())
    }

    /// Runs the program once. If it succeeds, the functions of `group` have their outcomes.
    fn attempt(&mut self, group: &[usize], with_verifier: bool) -> Result<Option<Failure>> {
        let instructions: usize =
            group.iter().map(|index| self.functions[*index].instruction_count()).sum();
        let time = self.limits.time.mul_f64(1.0 + instructions as f64 / INSTRUCTIONS_PER_TIMEOUT);
        let deadline = self.manner.deadline;
        let command = self.filter.command(with_verifier);
        let failed_to_run = Error::at(command.get_program().to_owned());
        let mut input = self.preamble();
        input.extend(group.iter().map(|index| self.texts[*index].as_str()));
        input.extend(self.stand_ins(group));
        let output = SPARE_OUTPUT + MOST_GROWTH * input.len() as u64;
        let finished =
            process::run_fairly(command, &input, Limits { time, output, ..self.limits }, deadline)
                .map_err(failed_to_run)?;
        let failure = match finished.end {
            End::TimedOut if deadline.is_some_and(|deadline| Instant::now() >= deadline) => {
                self.is_stopped = true;
                return Ok(None);
            }
            End::TimedOut => {
                let culprit = self.filter.diagnose(&finished)?.culprit.filter(|_| group.len() > 1);
                Failure { trouble: Trouble::Hang, culprit, message: String::new() }
            }
            End::Code(0) => match self.collect(group, &finished.output) {
                Ok(()) => return Ok(None),
                Err(message) => Failure { trouble: Trouble::Gibberish, culprit: None, message },
            },
            _ => self.filter.diagnose(&finished)?,
        };
        Ok(Some(failure))
    }

    fn collect(&mut self, group: &[usize], output: &str) -> std::result::Result<(), String> {
        let module =
            parse(output).map_err(|error| format!("the result is not MIR: {}", error.message))?;
        let mut results: HashMap<_, _> = module
            .functions
            .into_iter()
            .map(|function| (function.name.clone(), function))
            .collect();
        let missing = group.iter().filter(|i| !results.contains_key(&self.functions[**i].name));
        if missing.count() > 1 {
            // One of them may have cost the others their results.
            return Err("the output lacks several functions".into());
        }
        for index in group {
            self.outcomes[*index] = match results.remove(&self.functions[*index].name) {
                Some(result) => Outcome::Output(
                    result,
                    Remarks { objection: self.objections.remove(index), ..Remarks::default() },
                ),
                None => Outcome::Unreadable("the output has no function of this name".into()),
            };
        }
        Ok(())
    }

    fn preamble(&self) -> String {
        let mut text = String::new();
        if let Some(ir) = self.manner.embedded_ir {
            writeln!(text, "--- |\n{ir}...").expect("a string takes any text");
        }
        text
    }

    /// Trivial bodies for what the embedded IR defines outside `group`. llc would run the pass on a
    /// function with no blocks for each, and crash.
    fn stand_ins(&self, group: &[usize]) -> impl Iterator<Item = String> {
        let present: HashSet<&str> =
            group.iter().map(|i| self.functions[*i].name.as_str()).collect();
        self.defined
            .iter()
            .copied()
            .filter(move |name| !present.contains(name))
            .map(|name| stand_in(name).to_string())
    }

    /// The culprit's place in `group`.
    fn find(&self, culprit: Option<&Culprit>, group: &[usize]) -> Option<usize> {
        match culprit {
            _ if group.len() == 1 => Some(0),
            Some(Culprit::Named(name)) => {
                group.iter().position(|index| self.functions[*index].name == *name)
            }
            Some(Culprit::OnLine(line)) => {
                let mut left = line.checked_sub(self.preamble().lines().count() + 1)?;
                group.iter().position(|index| {
                    left.checked_sub(self.texts[*index].lines().count())
                        .map(|rest| left = rest)
                        .is_none()
                })
            }
            None => None,
        }
    }
}
