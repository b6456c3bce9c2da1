use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use copyproof_harness::{
    Campaign, Chain, Finding, Limit, PassChoice, Progress, Tally, stop_on_signals,
};
use indicatif::ProgressBar;
use serde_json::json;

use super::generate::SourceArgs;
use crate::args::{BaselineArgs, TargetArgs, VerdictArgs, duration};
use crate::output::{Exit, counted, remark, verdict_counts};
use crate::summary::{conclude, undecided};

/// How often progress is logged where there is no terminal to redraw.
const LOG_EVERY: Duration = Duration::from_secs(10);

/// Generate functions, run a pass on them, judge the results and shrink the failures
#[derive(clap::Args)]
pub(crate) struct Fuzz {
    /// A pass, a chain such as `a,b`, `all` or `everything`; repeat it for several [default: all, or for IR everything]
    #[arg(long)]
    pass: Vec<PassChoice>,
    /// How long to run, shrinking included
    #[arg(long, default_value = "1m", value_parser = duration, conflicts_with = "count")]
    time: Duration,
    /// How many functions to try; the results then depend on the seed and flags alone
    #[arg(long, value_name = "N")]
    count: Option<u64>,
    /// [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The campaign's folder, from which the same command resumes [default: copyproof-out]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Do part I of N, counted from 1
    #[arg(long, value_name = "I/N", default_value = "1/1", value_parser = shard)]
    shard: (u64, u64),
    /// Stop at the first finding
    #[arg(long)]
    fail_fast: bool,
    /// Case files or folders whose findings don't fail the run
    #[arg(long, value_name = "PATH")]
    known: Vec<PathBuf>,
    /// Mutate the functions that made the pass do something rare [default: only with --baseline]
    #[arg(long, conflicts_with = "no_feedback")]
    feedback: bool,
    /// Don't, even with --baseline; `gen` then prints what is tried
    #[arg(long)]
    no_feedback: bool,
    /// Keep failures at their full size
    #[arg(long)]
    no_reduce: bool,
    #[command(flatten)]
    baseline: BaselineArgs,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    verdicts: VerdictArgs,
}

struct ProgressLine {
    passes: String,
    bar: ProgressBar,
    start: Instant,
    /// How many functions were judged before this start.
    resumed: AtomicU64,
    logged: Mutex<Instant>,
}

impl Fuzz {
    pub(crate) fn run(self) -> Result<Exit> {
        ensure!(
            self.verdicts.function.is_none(),
            "--function picks from a file, and fuzz reads none; `gen` prints its functions"
        );
        let campaign = self.campaign();
        stop_on_signals()?;
        let passes: Vec<_> = campaign.chains.iter().map(Chain::to_string).collect();
        let progress = ProgressLine {
            passes: if self.source.is_ir() && self.pass.is_empty() {
                "llc's pipeline".into()
            } else {
                passes.join(" and ")
            },
            bar: ProgressBar::new_spinner(),
            start: Instant::now(),
            resumed: AtomicU64::new(0),
            logged: Mutex::new(Instant::now()),
        };
        let outcome = campaign.summarise(&progress);
        progress.bar.finish_and_clear();
        let summary = outcome?;
        if summary.is_interrupted {
            remark("interrupted; the same command resumes this campaign");
        }
        for verdict in undecided(&summary) {
            let folder = campaign.out.join("undecided");
            remark(format!("examples of {verdict} functions are in {}", folder.display()));
        }
        let mut extra = json!({"seed": summary.seed, "interrupted": summary.is_interrupted});
        // With a count, the summary is the same on every run.
        if self.count.is_none() {
            extra["seconds"] = json!(summary.seconds);
        }
        let mut reporter = self.verdicts.reporter();
        // A count may leave a shard with nothing to do.
        if summary.tally.functions == 0 && (self.count.is_none() || summary.is_interrupted) {
            reporter.nothing_was_checked("the campaign ended first");
        } else if self.count.is_none()
            && !self.source.is_ir()
            && summary.passes.len() < passes.len()
            && !self.fail_fast
        {
            remark(format!(
                "warning: there was time for only {} of the {} passes",
                summary.passes.len(),
                passes.len()
            ));
        }
        Ok(conclude(summary, reporter, extra))
    }

    fn campaign(&self) -> Campaign {
        let target = self.source.target(self.baseline.add_to(self.target.choice()));
        let mut chains = Vec::new();
        let usual = [if self.source.is_ir() { PassChoice::Everything } else { PassChoice::All }];
        let choices = if self.pass.is_empty() { &usual } else { &self.pass[..] };
        for chain in choices.iter().flat_map(|choice| choice.fuzzed_chains(&target)) {
            chains.extend((!chains.contains(&chain)).then_some(chain));
        }
        let seed = self.seed.unwrap_or_else(|| rand::random::<u32>().into());
        let out = self.out.clone().unwrap_or_else(|| "copyproof-out".into());
        let mut campaign = Campaign::new(target, chains, seed, out);
        (campaign.refuse_others, campaign.any_seed) = (self.out.is_some(), self.seed.is_none());
        campaign.feedback =
            self.feedback || !self.no_feedback && campaign.target.baseline.is_some();
        campaign.any_feedback = !self.feedback && !self.no_feedback;
        self.source.apply_to(&mut campaign);
        campaign.settings = self.verdicts.settings();
        campaign.limit = self.count.map_or(Limit::Time(self.time), Limit::Count);
        (campaign.shard, campaign.known, campaign.allowed) =
            (self.shard, self.known.clone(), self.verdicts.allow.clone());
        (campaign.fail_fast, campaign.reduce) = (self.fail_fast, !self.no_reduce);
        campaign
    }
}

fn shard(text: &str) -> Result<(u64, u64)> {
    let (index, count) = text.split_once('/').context("write it as I/N, such as 1/4")?;
    let (index, count) = (index.parse()?, count.parse()?);
    ensure!((1..=count).contains(&index), "I must be from 1 to N");
    Ok((index, count))
}

impl Progress for ProgressLine {
    fn began(&self, seed: u64, resumed: Option<&Tally>) {
        remark(format!("fuzzing {} with --seed {seed}", self.passes));
        if let Some(Tally { functions, .. }) = resumed {
            self.resumed.store(*functions, Ordering::Relaxed);
            remark(format!("resuming after {}", counted(*functions, "function")));
        }
    }

    fn warned(&self, warning: &str) {
        self.bar.suspend(|| remark(format!("warning: {warning}")));
    }

    fn advanced(&self, tally: &Tally, findings: usize) {
        let seconds = self.start.elapsed().as_secs_f64();
        let (functions, findings) = (tally.functions, counted(findings as u64, "finding"));
        let line = format!(
            "{seconds:.0}s: {functions} functions ({:.0}/s), {}; {findings}",
            functions.saturating_sub(self.resumed.load(Ordering::Relaxed)) as f64 / seconds,
            verdict_counts(tally)
        );
        if std::io::stderr().is_terminal() {
            self.bar.set_message(line);
        } else if let Ok(mut logged) = self.logged.lock()
            && logged.elapsed() >= LOG_EVERY
        {
            *logged = Instant::now();
            remark(line);
        }
    }

    fn found(&self, finding: &Finding) {
        let seconds = self.start.elapsed().as_secs_f64();
        self.bar.suspend(|| {
            remark(format!("{seconds:.0}s: found {} ({})", finding.path.display(), finding.verdict))
        });
    }
}
