use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use copyproof_harness::{Case, write_up};
use serde_json::json;

use crate::args::{FormatArgs, TargetArgs, duration};
use crate::output::{Exit, emit};

/// Write a report, a lit test and a table of LLVM versions beside each failing case
#[derive(clap::Args)]
pub(crate) struct WriteUp {
    #[arg(required = true, value_name = "CASE.mir")]
    cases: Vec<PathBuf>,
    /// Leave out what isn't done for a case after this long
    #[arg(long, default_value = "2m", value_parser = duration)]
    time: Duration,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    output: FormatArgs,
}

impl WriteUp {
    pub(crate) fn run(self) -> Result<Exit> {
        for path in &self.cases {
            ensure!(
                path.as_os_str() != "-",
                "a write-up goes beside its case, so that must be a file"
            );
            let deadline = Instant::now() + self.time;
            let written = write_up(&Case::read(path)?, &self.target.choice(), Some(deadline))?;
            let files: Vec<_> =
                written.files.iter().map(|file| file.display().to_string()).collect();
            if self.output.is_json() {
                let line = json!({
                    "type": "write-up",
                    "file": path.display().to_string(),
                    "files": files,
                    "llvm": written.llvm_versions,
                    "fails_differently": written.other_versions.fail_differently,
                    "untried": written.other_versions.untried(&written.llvm_versions),
                    "confirmed": written.confirmed,
                    "evidence": written.evidence.name(),
                    "source_path": written.source_path.map(|path| path.display().to_string()),
                    "llc_args": written.llc_args,
                });
                emit(format!("{line}\n"));
            } else {
                files.iter().for_each(|file| _ = emit(format!("wrote {file}\n")));
                emit(format!("evidence: {}\n", written.evidence.name()));
            }
        }
        if self.output.is_json() {
            emit(format!("{}\n", json!({"type": "summary", "cases": self.cases.len()})));
        }
        Ok(Exit::Success)
    }
}
