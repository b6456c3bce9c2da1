//! Runs a program on many functions at once, and keeps the rest when one of them brings it down.
//!
//! Each run has its price, and any failure loses its whole output. So the more often functions fail, the fewer
//! go into one run.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::time::{Duration, Instant};

use copyproof_mir::{Function, Instruction, Module, Opcode, parse, unescape_name};
use copyproof_oracle::Verdict;

use super::process::{End, Finished, Limits};
use super::resident::{Input, Residents};
use super::{Failure, Outcome, Remarks, RunOptions};
use crate::error::Result;

/// A batch of this many instructions gets twice the time of one function.
const INSTRUCTIONS_PER_TIMEOUT: f64 = 100_000.0;

/// What a run costs by itself, in functions: of a program that must be started, and of one that is resident.
const PRICE_OF_A_START: usize = 100;
const PRICE_OF_A_RESIDENT: usize = 12;

/// Until more is known, one function in so many is taken to bring the program down.
const USUAL_GAP: usize = 100;

/// A program may print so many times its input, and so many bytes more.
const MOST_GROWTH: u64 = 20;
const SPARE_OUTPUT: u64 = 16 << 20;

/// A program that reads MIR and writes MIR.
pub(super) trait Filter {
    fn run(
        &self,
        input: Input,
        with_verifier: bool,
        residents: Option<&Residents>,
    ) -> Result<Finished>;
    fn can_reside(&self) -> bool {
        false
    }
    fn has_failed(&self, finished: &Finished) -> bool {
        finished.end != End::Code(0)
    }
    fn note_success(&self, _instructions: usize, _took: Duration) {}
    /// How long a run on several functions may take before it is split, if that is known.
    fn usual_limit(&self, _instructions: usize) -> Option<Duration> {
        None
    }
    /// Why a run failed. An error if no function is to blame.
    fn diagnose(&self, finished: &Finished) -> Result<Diagnosis>;
}

/// How a run failed, and on which function if the program tells.
pub(super) struct Diagnosis {
    pub(super) failure: Failure,
    pub(super) culprit: Option<Culprit>,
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
    defined: Vec<String>,
    /// For one function.
    limits: Limits,
    options: RunOptions<'b>,
    outcomes: Vec<Outcome>,
    objections: HashMap<usize, Failure>,
    is_stopped: bool,
    /// How a run failed that named no function.
    unexplained: Option<Failure>,
    /// The functions of the last run that passed its time limit, until one of them is blamed.
    overdue: Vec<usize>,
}

/// The functions that `embedded_ir` defines.
pub(crate) fn defined_in(embedded_ir: Option<&str>) -> Vec<String> {
    Module::names_defined_in(embedded_ir.unwrap_or_default())
        .into_iter()
        .map(unescape_name)
        .collect()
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
    options: RunOptions,
) -> Result<Vec<Outcome>> {
    let implied = options
        .embedded_ir
        .is_none()
        .then(|| Module::implied_ir(functions.iter().copied()))
        .flatten();
    let options = RunOptions { embedded_ir: options.embedded_ir.or(implied.as_deref()), ..options };
    let texts = functions.iter().map(ToString::to_string).collect();
    let outcomes = functions.iter().map(|_| Outcome::Abandoned).collect();
    let mut batch = Batch {
        filter,
        functions,
        texts,
        defined: defined_in(options.embedded_ir),
        limits,
        options,
        outcomes,
        objections: HashMap::new(),
        is_stopped: false,
        unexplained: None,
        overdue: Vec::new(),
    };
    batch.settle((0..functions.len()).collect(), !options.without_verifier)?;
    if let Some(index) =
        batch.overdue.iter().find(|own| matches!(batch.outcomes[**own], Outcome::Abandoned))
    {
        batch.outcomes[*index] = Outcome::Failed(Failure::Overdue);
    }
    let is_clean =
        |outcome: &Outcome| matches!(outcome, Outcome::Output(_, Remarks { objection: None, .. }));
    if batch.outcomes.iter().all(is_clean)
        && let Some(Outcome::Output(_, remarks)) = batch.outcomes.first_mut()
    {
        remarks.unrepeated = batch.unexplained;
    }
    Ok(batch.outcomes)
}

impl<F: Filter> Batch<'_, F> {
    /// Finds the outcomes of `untried`. Functions that came before a culprit are known to pass,
    /// so they are set aside and run together at the end.
    fn settle(&mut self, mut untried: Vec<usize>, with_verifier: bool) -> Result<()> {
        let (mut set_aside, mut size, all) = (Vec::new(), untried.len(), untried.len());
        let is_resident = self.options.residents.is_some() && self.filter.can_reside();
        let mut failures = 0;
        while !untried.is_empty() && !self.is_stopped {
            // A failure wastes about one group, and each group has its price. This balances the two.
            let gap = (all - untried.len() + USUAL_GAP) / (failures + 1);
            if is_resident || failures > 0 {
                size = size.min(
                    (gap * if is_resident { PRICE_OF_A_RESIDENT } else { PRICE_OF_A_START })
                        .isqrt(),
                );
            }
            let mut group: Vec<usize> = untried.drain(..size.min(untried.len())).collect();
            let Some(diagnosis) = self.attempt(&group, with_verifier)? else {
                size *= 2;
                continue;
            };
            if let Some(refusal) = self.refusal_of_ir(&diagnosis) {
                self.outcomes.fill_with(|| Outcome::Failed(refusal.clone()));
                return Ok(());
            }
            let Some(place) = self.find(diagnosis.culprit.as_ref(), &group) else {
                size = group.len() / 2;
                if !matches!(diagnosis.failure, Failure::Hung(_)) {
                    self.unexplained = Some(diagnosis.failure);
                } else if std::mem::replace(&mut self.overdue, group.clone()).is_empty() {
                    // Each halving costs a time limit, and the program may hang on everything.
                    size = 1;
                }
                untried.splice(..0, group);
                continue;
            };
            let (later, culprit) = (group.split_off(place + 1), group.remove(place));
            untried.splice(..0, later);
            if diagnosis.failure.verdict() == Verdict::InvalidInput {
                untried.splice(..0, group);
            } else {
                (size, failures) = (untried.len(), failures + 1);
                set_aside.append(&mut group);
            }
            self.blame(culprit, diagnosis, with_verifier, &mut set_aside)?;
        }
        if with_verifier && self.options.only_verifies {
            let passed = set_aside.extract_if(.., |index| !self.objections.contains_key(index));
            passed.for_each(|index| self.outcomes[index] = Outcome::Verified);
        } else if self.is_stopped {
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

    /// No function can run if the error lies in the embedded IR.
    fn refusal_of_ir(&self, diagnosis: &Diagnosis) -> Option<Failure> {
        match diagnosis {
            Diagnosis {
                failure: Failure::Unloadable(words),
                culprit: Some(Culprit::OnLine(line)),
            } if *line < self.preamble().lines().count() => {
                Some(Failure::UnloadableIr(words.clone()))
            }
            Diagnosis { failure: refusal @ Failure::UnloadableIr(_), .. } => Some(refusal.clone()),
            _ => None,
        }
    }

    fn blame(
        &mut self,
        culprit: usize,
        Diagnosis { failure, culprit: named }: Diagnosis,
        with_verifier: bool,
        set_aside: &mut Vec<usize>,
    ) -> Result<()> {
        // It may only have been the one that was running when the others had used up the time.
        if matches!(failure, Failure::Hung(_)) && named.is_some() {
            return self.settle(vec![culprit], with_verifier);
        }
        self.overdue.clear();
        self.is_stopped |= self.options.stop_at.is_some_and(|is_wanted| is_wanted(&failure));
        // The verifier aborts before the result is printed, and a wrong value matters more.
        if with_verifier && matches!(failure, Failure::ResultRejected(_)) {
            self.objections.insert(culprit, failure);
            set_aside.push(culprit);
        } else {
            self.outcomes[culprit] = Outcome::Failed(failure);
        }
        Ok(())
    }

    /// Runs the program once. If it succeeds, the functions of `group` have their outcomes.
    fn attempt(&mut self, group: &[usize], with_verifier: bool) -> Result<Option<Diagnosis>> {
        let instructions: usize =
            group.iter().map(|index| self.functions[*index].instruction_count()).sum();
        let time = self.limits.time.mul_f64(1.0 + instructions as f64 / INSTRUCTIONS_PER_TIMEOUT);
        let usual = || self.filter.usual_limit(instructions).unwrap_or(Duration::MAX);
        let time = if group.len() > 1 { time.min(usual()) } else { time };
        let (start, deadline) = (Instant::now(), self.options.deadline);
        let mut input = self.preamble();
        input.extend(group.iter().map(|index| self.texts[*index].as_str()));
        let stand_ins: Vec<_> = self.stand_ins(group).collect();
        input.push_str(&stand_ins.concat());
        let output = SPARE_OUTPUT + MOST_GROWTH * input.len() as u64;
        let (limits, functions) =
            (Limits { time, output, ..self.limits }, group.len() + stand_ins.len());
        let input = Input { text: &input, functions, limits, deadline };
        let finished = self.filter.run(input, with_verifier, self.options.residents)?;
        let diagnosis = match finished.end {
            End::TimedOut if deadline.is_some_and(|deadline| Instant::now() >= deadline) => {
                if start.elapsed() > usual() {
                    self.overdue = group.into();
                }
                self.is_stopped = true;
                return Ok(None);
            }
            End::TimedOut => {
                let culprit = self.filter.diagnose(&finished)?.culprit.filter(|_| group.len() > 1);
                Diagnosis { failure: Failure::Hung(self.limits.time), culprit }
            }
            _ if self.filter.has_failed(&finished) => self.filter.diagnose(&finished)?,
            _ if with_verifier && self.options.only_verifies => {
                group.iter().for_each(|index| self.outcomes[*index] = Outcome::Verified);
                return Ok(None);
            }
            _ => {
                self.filter.note_success(instructions, start.elapsed());
                match self.collect(group, &finished.output) {
                    Ok(()) => return Ok(None),
                    Err(failure) => Diagnosis { failure, culprit: None },
                }
            }
        };
        Ok(Some(diagnosis))
    }

    fn collect(&mut self, group: &[usize], output: &str) -> std::result::Result<(), Failure> {
        let module = parse(output).map_err(|error| Failure::NotMir(error.message))?;
        let mut results: HashMap<_, _> = module
            .functions
            .into_iter()
            .map(|function| (function.name.clone(), function))
            .collect();
        let missing = group.iter().filter(|i| !results.contains_key(&self.functions[**i].name));
        if missing.count() > 1 {
            // One of them may have cost the others their results.
            return Err(Failure::NoResults);
        }
        for index in group {
            self.outcomes[*index] = match results.remove(&self.functions[*index].name) {
                Some(result) => Outcome::Output(
                    result,
                    Remarks { objection: self.objections.remove(index), ..Remarks::default() },
                ),
                None => Outcome::Failed(Failure::NoResult),
            };
        }
        Ok(())
    }

    fn preamble(&self) -> String {
        let mut text = String::new();
        if let Some(ir) = self.options.embedded_ir {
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
            .filter(move |name| !present.contains(name.as_str()))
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
