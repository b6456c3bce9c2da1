//! Generates, transforms, judges, groups and shrinks, on every core.
//!
//! The unit of work is an [`epoch`]: a fixed range of one chain's functions, with its own options,
//! corpus and budget for shrinking. With a count, what an epoch finds depends on nothing outside
//! it, so the results are the same however epochs are dealt to threads, shards and restarts.

mod epoch;
mod options;
mod running;
mod shrinker;
mod summary;
mod tally;
mod triage;
mod write_ups;

use std::path::PathBuf;
use std::time::Duration;

use copyproof_oracle::{Settings, Verdict};

pub(crate) use self::options::{Checkers, drawn_options};
use self::running::Running;
pub use self::summary::{Finding, Summary};
pub(crate) use self::tally::Harvest;
pub use self::tally::Tally;
use crate::{Chain, Error, Result, TargetChoice};

/// How many functions an epoch has. Changing it changes what a seed finds.
pub(crate) const EPOCH: u64 = 2000;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Campaign {
    pub target: TargetChoice,
    pub chains: Vec<Chain>,
    pub settings: Settings,
    pub seed: u64,
    /// Whether `seed` gives way to that of an unfinished campaign in `out`.
    pub any_seed: bool,
    pub limit: Limit,
    /// This shard's number from 1, and how many there are.
    pub shard: (u64, u64),
    pub out: PathBuf,
    /// Whether it is an error for `out` to hold a campaign with other settings. If not, this one
    /// takes its place, and leaves its findings there.
    pub refuse_others: bool,
    /// Case files, or folders of them, whose findings are no news.
    pub known: Vec<PathBuf>,
    /// MIR files, folders of them, or libFuzzer inputs, to try and then to mutate.
    pub from: Vec<PathBuf>,
    /// Verdicts that don't stop a campaign that fails fast.
    pub allowed: Vec<Verdict>,
    pub fail_fast: bool,
    pub reduce: bool,
    /// Whether the target's options change from epoch to epoch, unless it is given some.
    pub vary: bool,
    /// Whether functions that made the pass do something rare are mutated.
    pub feedback: bool,
    /// Whether each generated function draws its own mix of features.
    pub swarm: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Limit {
    Time(Duration),
    /// Functions in all, shared evenly among the chains.
    Count(u64),
}

/// Told of a campaign's news as it happens, from any thread.
pub trait Progress: Sync {
    /// `resumed` is what was judged before, if the campaign goes on from there.
    fn began(&self, _seed: u64, _resumed: Option<&Tally>) {}
    fn advanced(&self, tally: &Tally, findings: usize);
    fn found(&self, finding: &Finding);
    /// Something was left out or set aside, and the campaign goes on.
    fn warned(&self, _warning: &str) {}
}

/// Says nothing.
impl Progress for () {
    fn advanced(&self, _: &Tally, _: usize) {}
    fn found(&self, _: &Finding) {}
}

impl Campaign {
    /// One minute on `chains`, with every default.
    pub fn new(target: TargetChoice, chains: Vec<Chain>, seed: u64, out: PathBuf) -> Self {
        Self {
            target,
            chains,
            settings: Settings::default(),
            seed,
            any_seed: false,
            limit: Limit::Time(Duration::from_secs(60)),
            shard: (1, 1),
            out,
            refuse_others: false,
            known: Vec::new(),
            from: Vec::new(),
            allowed: Vec::new(),
            fail_fast: false,
            reduce: true,
            vary: true,
            feedback: true,
            swarm: true,
        }
    }

    /// Like [`Campaign::summarise`], for the counts and the findings alone.
    pub fn run(&self, progress: &dyn Progress) -> Result<(Tally, Vec<Finding>)> {
        self.summarise(progress).map(|summary| (summary.tally, summary.findings))
    }

    /// Runs on the threads of the current `rayon` pool, or resumes if `out` holds this campaign
    /// unfinished. Each finding is on disk from the moment that it is found, even if this fails.
    pub fn summarise(&self, progress: &dyn Progress) -> Result<Summary> {
        if let Some([first, second]) = self.chains.iter().find_map(Chain::misfit) {
            return Err(Error::Usage(format!(
                "{} does not leave the form of MIR that {} takes",
                first.name(),
                second.name()
            )));
        }
        if self.chains.is_empty() {
            return Err(Error::Usage("a campaign needs a pass".into()));
        }
        Running::begin(self, progress)?.finish()
    }
}
