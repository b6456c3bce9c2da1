use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use copyproof_harness::{Campaign, Chain, Finding, Limit, Progress, Tally};
use indicatif::ProgressBar;
use serde_json::json;

use crate::args::{PassChoice, TargetArgs, VerdictArgs, duration};
use crate::output::{Exit, counted, remark, say, verdict_counts};

/// How often progress is logged where there is no terminal to redraw.
const LOG_EVERY: Duration = Duration::from_secs(10);

/// Generate functions, run a pass on them, judge the results and shrink the failures
#[derive(clap::Args)]
pub(crate) struct Fuzz {
    /// A pass, a chain such as `a,b`, or `all`; repeat it for several [default: all]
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
    /// The folder for findings
    #[arg(long, value_name = "DIR", default_value = "copyproof-out")]
    out: PathBuf,
    /// Do part I of N, counted from 1
    #[arg(long, value_name = "I/N", default_value = "1/1", value_parser = shard)]
    shard: (u64, u64),
    /// Stop at the first finding
    #[arg(long)]
    fail_fast: bool,
    /// Case files or folders whose findings don't fail the run
    #[arg(long, value_name = "PATH")]
    known: Vec<PathBuf>,
    /// Make every function from the seed alone, as `gen` does. Every campaign does so
    #[arg(long)]
    no_feedback: bool,
    /// Don't vary the options of the built-in passes
    #[arg(long)]
    no_vary: bool,
    /// Keep failures at their full size
    #[arg(long)]
    no_reduce: bool,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    verdicts: VerdictArgs,
}

struct ProgressLine {
    bar: ProgressBar,
    start: Instant,
    logged: Mutex<Instant>,
}

impl Fuzz {
    pub(crate) fn run(self) -> Result<Exit> {
        ensure!(
            self.verdicts.function.is_none(),
            "--function picks from a file, and fuzz reads none; `gen` prints its functions"
        );
        let campaign = self.campaign();
        let passes: Vec<_> = campaign.chains.iter().map(Chain::to_string).collect();
        remark(format!("fuzzing {} with --seed {}", passes.join(" and "), campaign.seed));
        let progress = ProgressLine {
            bar: ProgressBar::new_spinner(),
            start: Instant::now(),
            logged: Mutex::new(Instant::now()),
        };
        let outcome = campaign.run(&progress);
        progress.bar.finish_and_clear();
        let (tally, findings) = outcome?;

        let mut reporter = self.verdicts.reporter();
        for finding in &findings {
            reporter.weigh(
                finding.verdict,
                if finding.known { Exit::Success } else { finding.verdict.into() },
            );
            print(finding, reporter.json);
        }
        for verdict in tally
            .verdicts
            .keys()
            .filter(|verdict| !verdict.is_failure() && Exit::from(**verdict) != Exit::Success)
        {
            reporter.weigh(*verdict, (*verdict).into());
            remark(format!(
                "examples of {verdict} functions are in {}",
                self.out.join("undecided").display()
            ));
        }
        reporter.tally = tally;
        Ok(reporter.finish(json!({"seed": campaign.seed, "findings": findings.len()})))
    }

    fn campaign(&self) -> Campaign {
        let target = self.target.choice();
        let mut chains = Vec::new();
        let choices = if self.pass.is_empty() { &[PassChoice::ALL] } else { &self.pass[..] };
        for chain in choices.iter().flat_map(|choice| choice.chains(&target)) {
            chains.extend((!chains.contains(&chain)).then_some(chain));
        }
        let seed = self.seed.unwrap_or_else(|| rand::random::<u32>().into());
        let mut campaign = Campaign::new(target, chains, seed, self.out.clone());
        campaign.settings = self.verdicts.settings(None);
        campaign.limit = self.count.map_or(Limit::Time(self.time), Limit::Count);
        (campaign.shard, campaign.known, campaign.allowed) =
            (self.shard, self.known.clone(), self.verdicts.allow.clone());
        (campaign.fail_fast, campaign.reduce, campaign.vary) =
            (self.fail_fast, !self.no_reduce, !self.no_vary);
        campaign
    }
}

fn print(finding: &Finding, json: bool) {
    let Finding {
        id, chain, verdict, reason, path, instructions, hits, known, explanation, ..
    } = finding;
    if json {
        return say(json!({
            "type": "finding", "id": id, "pass": chain.to_string(), "verdict": verdict.name(), "path": path.to_string_lossy(),
            "instructions": instructions, "hits": hits, "reason": reason, "known": known,
        }));
    }
    let (size, hits) = (counted(*instructions as u64, "instruction"), counted(*hits, "hit"));
    say(format!(
        "{id}{}: {verdict}: {reason}\n  {size}, {hits}: {}",
        if *known { " (known)" } else { "" },
        path.display()
    ));
    if !known {
        say(explanation);
    }
}

fn shard(text: &str) -> Result<(u64, u64)> {
    let (index, count) = text.split_once('/').context("write it as I/N, such as 1/4")?;
    let (index, count) = (index.parse()?, count.parse()?);
    ensure!((1..=count).contains(&index), "I must be from 1 to N");
    Ok((index, count))
}

impl Progress for ProgressLine {
    fn advanced(&self, tally: &Tally, findings: usize) {
        let seconds = self.start.elapsed().as_secs_f64();
        let (functions, findings) = (tally.functions, counted(findings as u64, "finding"));
        let line = format!(
            "{seconds:.0}s: {functions} functions ({:.0}/s), {}; {findings}",
            functions as f64 / seconds,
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
