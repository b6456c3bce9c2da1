//! Runs programs, and measures what they cost.

use std::process::Command;

use anyhow::{Context, Result, ensure};

pub(crate) const COPYPROOF: &str = env!("CARGO_BIN_EXE_copyproof");

pub(crate) struct Cost {
    /// User and system time, that of its children included.
    pub(crate) seconds: f64,
    pub(crate) wall_seconds: f64,
    pub(crate) megabytes: f64,
    pub(crate) is_success: bool,
    /// Standard output, then standard error.
    pub(crate) printed: [String; 2],
}

/// Runs `program` under GNU time. It may exit with any code that stands for a verdict.
pub(crate) fn run(program: &str, arguments: &str) -> Result<Cost> {
    let mut command = Command::new("time");
    command.args(["-q", "-o", "cost", "-f", "%U %S %e %M", program]);
    let output = command.args(shlex::split(arguments).context("a quote is never closed")?).output();
    let output = output.context("GNU time is not installed")?;
    let printed = [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into());
    let (status, errors): (_, &String) = (output.status, &printed[1]);
    ensure!(matches!(status.code(), Some(0 | 1 | 3)), "{program}: {}", errors.trim());
    let figures = std::fs::read_to_string("cost")?;
    let figures: Vec<f64> = figures.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
    let (seconds, megabytes) = (figures[0] + figures[1], figures[3] / 1024.0);
    Ok(Cost { seconds, wall_seconds: figures[2], megabytes, is_success: status.success(), printed })
}

impl Cost {
    /// A field of the summary that `--format json` prints.
    pub(crate) fn summary(&self, field: &str) -> Result<f64> {
        let last = self.printed[0].lines().last().context("nothing was printed")?;
        serde_json::from_str::<serde_json::Value>(last)?[field].as_f64().context("no summary")
    }
}

/// The time that this thread has had on a processor.
pub(crate) fn own_seconds() -> f64 {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
    now.tv_sec as f64 + now.tv_nsec as f64 / 1e9
}
