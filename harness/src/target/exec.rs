//! Any program that reads MIR and writes MIR, as a target.

use std::os::unix::process::CommandExt;
use std::process::Command;

use super::batch::{Failure, Filter, Trouble};
use super::process::{End, Finished};
use crate::{Error, Pass, Result};

pub(super) struct Exec<'e> {
    /// From the command line, never from a file.
    pub(super) command: &'e str,
    pub(super) passes: &'e [Pass],
}

impl Filter for Exec<'_> {
    fn command(&self, _: bool) -> Command {
        let passes: Vec<_> = self.passes.iter().map(|pass| pass.name()).collect();
        let mut command = Command::new("sh");
        // A group of its own lets a time-out end all of a pipeline.
        command.args(["-c", self.command]).env("COPYPROOF_PASS", passes.join(",")).process_group(0);
        command
    }

    fn diagnose(&self, finished: &Finished) -> Result<Failure> {
        let said = finished.errors.lines().map(str::trim).find(|line| !line.is_empty());
        let said = said
            .map(|line| format!(": {}", line.chars().take(200).collect::<String>()))
            .unwrap_or_default();
        // The shell's codes for a program that is missing or can't be executed.
        if let End::Code(126 | 127) = finished.end {
            return Err(Error::Unavailable(format!("cannot run `{}`{said}", self.command)));
        }
        Ok(Failure {
            trouble: Trouble::Crash,
            culprit: None,
            message: format!("the command {}{said}", finished.end.describe()),
        })
    }
}
