//! Any program that reads MIR and writes MIR, as a target.

use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use super::PassRef;
use super::batch::{Diagnosis, Filter};
use super::failure::{Death, Failure};
use super::process::{self, End, Finished};
use super::resident::{Input, Residents};
use crate::error::{Error, Result};

/// A batch may take so many times as long as the last one did for its size, and at least so long.
const SLACK: f64 = 6.0;
const LEAST_LIMIT: Duration = Duration::from_millis(500);

/// The instructions and the time of a command's last good run. A command doesn't say where it hangs, so a batch is
/// halved until that is known, and each half mustn't cost the whole time limit.
#[derive(Debug, Default)]
pub(super) struct Pace(Mutex<Option<(usize, Duration)>>);

pub(super) struct Exec<'e> {
    /// From the command line, never from a file.
    pub(super) command: &'e str,
    pub(super) passes: &'e [PassRef],
    pub(super) pace: &'e Pace,
}

impl Filter for Exec<'_> {
    fn note_success(&self, instructions: usize, took: Duration) {
        *self.pace.0.lock().expect("nothing panics with the lock held") =
            Some((instructions, took));
    }

    fn usual_limit(&self, instructions: usize) -> Option<Duration> {
        let (earlier, took) = (*self.pace.0.lock().expect("nothing panics with the lock held"))?;
        let growth = (instructions as f64 / earlier.max(1) as f64).max(1.0);
        Some(took.mul_f64(SLACK * growth).max(LEAST_LIMIT))
    }

    fn run(&self, input: Input, _: bool, _: Option<&Residents>) -> Result<Finished> {
        let passes: Vec<_> = self.passes.iter().map(|pass| pass.name).collect();
        let mut command = Command::new("sh");
        command.args(["-c", self.command]).env("COPYPROOF_PASS", passes.join(","));
        process::run_fairly(command, input.text, input.limits, input.deadline)
            .map_err(Error::at("sh"))
    }

    fn diagnose(&self, finished: &Finished) -> Result<Diagnosis> {
        let said = finished.errors.lines().map(str::trim).find(|line| !line.is_empty());
        let words: String = said.unwrap_or_default().chars().take(200).collect();
        // The shell's codes for a program that is missing or can't be executed.
        if let End::Code(126 | 127) = finished.end {
            let problem = format!("cannot run `{}`: {words}", self.command);
            return Err(Error::Unavailable(problem.trim_end_matches(": ").into()));
        }
        let death = Death { is_llc: false, end: finished.end, words, sanitizer: None };
        Ok(Diagnosis { failure: Failure::Died(death), culprit: None })
    }
}
