//! Any program that reads MIR and writes MIR, as a target.

use std::process::Command;

use super::PassRef;
use super::batch::{Diagnosis, Filter};
use super::failure::{Death, Failure};
use super::process::{End, Finished};
use crate::error::{Error, Result};

pub(super) struct Exec<'e> {
    /// From the command line, never from a file.
    pub(super) command: &'e str,
    pub(super) passes: &'e [PassRef],
}

impl Filter for Exec<'_> {
    /// It may be a script.
    const INSTRUCTIONS_PER_TIMEOUT: f64 = 4_000.0;

    fn command(&self, _: bool) -> Command {
        let passes: Vec<_> = self.passes.iter().map(|pass| pass.name).collect();
        let mut command = Command::new("sh");
        command.args(["-c", self.command]).env("COPYPROOF_PASS", passes.join(","));
        command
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
