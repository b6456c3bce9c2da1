use std::path::PathBuf;

use anyhow::{Context, Result};
use copyproof_harness::oracle::Verdict;
use copyproof_harness::{Absent, Review};
use serde_json::{Value, json};

use crate::args::{BaselineArgs, FormatArgs, verdict};
use crate::output::{Exit, Reporter, remark, say};
use crate::summary::conclude;

/// Merge campaigns, and write index.html, junit.xml and summary.md
#[derive(clap::Args)]
pub(crate) struct Report {
    /// Folders that `fuzz` wrote
    #[arg(required_unless_present = "step", value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// The folder for the report, and for a copy of each finding
    #[arg(long, value_name = "DIR", default_value = "copyproof-report")]
    out: PathBuf,
    /// Case files or folders whose findings are no news
    #[arg(long, value_name = "PATH")]
    known: Vec<PathBuf>,
    /// An llc that was tested, to see whether known findings are fixed [default: if on the PATH]
    #[arg(long, value_name = "PROGRAM")]
    llc: Vec<PathBuf>,
    /// The command that was tested, for the same
    #[arg(long, value_name = "COMMAND")]
    exec: Option<String>,
    /// Report this verdict, but leave it out of the exit code
    #[arg(long, value_name = "VERDICT", value_delimiter = ',', value_parser = verdict)]
    allow: Vec<Verdict>,
    /// Another check with its exit code, to be shown and to count towards ours
    #[arg(long, value_name = "NAME=CODE", value_parser = step)]
    step: Vec<(String, u8)>,
    #[command(flatten)]
    baseline: BaselineArgs,
    #[command(flatten)]
    output: FormatArgs,
}

impl Report {
    pub(crate) fn run(self) -> Result<Exit> {
        let mut review = Review::default();
        (review.folders, review.known, review.llcs) = (self.folders, self.known, self.llc);
        (review.exec, review.allowed, review.steps) = (self.exec, self.allow, self.step);
        review.baseline = self.baseline.baseline;
        let overview = review.write(&self.out)?;
        remark(format!("the report is {}", self.out.join("index.html").display()));

        let mut reporter = Reporter::new(self.output.is_json(), review.allowed);
        overview.problems.iter().for_each(|problem| reporter.reject(problem));
        for example in &overview.undecided {
            reporter.weigh(example.verdict, example.verdict.into());
        }
        if overview.has_checked_nothing() {
            reporter.nothing_was_checked("the campaigns ended first");
        }
        let mut worst_step = Exit::Success;
        for (name, code) in review.steps.iter().filter(|(_, code)| *code != 0) {
            remark(format!("the step {name} exited with code {code}"));
            match code {
                2 => worst_step = worst_step.max(Exit::BadInput),
                3 => reporter.weigh(Verdict::Unproved, Exit::Undecided),
                4 => worst_step = Exit::Conflict,
                _ => worst_step = worst_step.max(Exit::Failure),
            }
        }
        let (fixed, not_seen): (Vec<_>, Vec<_>) =
            overview.absent.iter().partition(|absent| absent.is_fixed);
        for Absent { id, path, is_fixed, remark, .. } in &overview.absent {
            if !reporter.json {
                let status = if *is_fixed { "fixed" } else { "not seen" };
                say(format!("{id} ({status}): {remark}: {}", path.display()));
            }
        }
        let summary = overview.summary;
        let extra = json!({
            "seed": summary.seed, "interrupted": summary.is_interrupted, "problems": overview.problems,
            "fixed": to_json(&fixed), "not_seen": to_json(&not_seen),
        });
        Ok(conclude(summary, reporter, extra).max(worst_step))
    }
}

fn to_json(all: &[&Absent]) -> Value {
    let one = |Absent { id, path, remark, .. }: &Absent| json!({"id": id, "path": path.to_string_lossy(), "reason": remark});
    all.iter().copied().map(one).collect()
}

fn step(text: &str) -> Result<(String, u8)> {
    let (name, code) = text.rsplit_once('=').context("write it as NAME=CODE, such as corpus=0")?;
    Ok((name.into(), code.parse()?))
}
