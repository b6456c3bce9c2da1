//! Generates, transforms, judges, groups and shrinks, on every core.
//!
//! The unit of work is an [`epoch`]: a fixed range of one chain's functions, with its own budget
//! for shrinking. With a count, what an epoch finds depends on nothing outside it, so the results
//! are the same however epochs are dealt to threads and shards.

mod epoch;
mod findings;
mod tally;

use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use copyproof_oracle::{Settings, Verdict};

use self::epoch::Epoch;
pub use self::findings::Finding;
use self::findings::Findings;
pub use self::tally::Tally;
use crate::target::MOVES_ARE_COPIES;
use crate::{Chain, Checker, Error, Result, TargetChoice};

/// How many functions an epoch has. Changing it changes what a seed finds.
const EPOCH: u64 = 2000;

/// How long shrinking may go on after the time is up.
const GRACE: Duration = Duration::from_secs(3);

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Campaign {
    pub target: TargetChoice,
    pub chains: Vec<Chain>,
    pub settings: Settings,
    pub seed: u64,
    pub limit: Limit,
    /// This shard's number from 1, and how many there are.
    pub shard: (u64, u64),
    pub out: PathBuf,
    /// Case files, or folders of them, whose findings are no news.
    pub known: Vec<PathBuf>,
    /// Verdicts that don't stop a campaign that fails fast.
    pub allowed: Vec<Verdict>,
    pub fail_fast: bool,
    pub reduce: bool,
    /// Whether the built-in passes' options change from epoch to epoch.
    pub vary: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Limit {
    Time(Duration),
    /// Functions in all, shared evenly among the chains.
    Count(u64),
}

/// Told of a campaign's news as it happens, from any thread.
pub trait Progress: Sync {
    fn advanced(&self, tally: &Tally, findings: usize);
    fn found(&self, finding: &Finding);
}

/// What the threads of a running campaign share.
struct Running<'c> {
    campaign: &'c Campaign,
    progress: &'c dyn Progress,
    /// For each chain, the variants of its options.
    checkers: Vec<Vec<Checker>>,
    end: Option<Instant>,
    next_epoch: AtomicU64,
    is_stopped: AtomicBool,
    results: Mutex<(Tally, Findings)>,
}

impl Campaign {
    /// One minute on `chains`, with every default.
    pub fn new(target: TargetChoice, chains: Vec<Chain>, seed: u64, out: PathBuf) -> Self {
        Self {
            target,
            chains,
            settings: Settings::default(),
            seed,
            limit: Limit::Time(Duration::from_secs(60)),
            shard: (1, 1),
            out,
            known: Vec::new(),
            allowed: Vec::new(),
            fail_fast: false,
            reduce: true,
            vary: true,
        }
    }

    /// Runs on the threads of the current `rayon` pool. Each finding is on disk from the moment
    /// that it is found, even if this fails later.
    pub fn run(&self, progress: &dyn Progress) -> Result<(Tally, Vec<Finding>)> {
        let end = if let Limit::Time(time) = self.limit {
            Instant::now().checked_add(time)
        } else {
            None
        };
        let running = Running {
            campaign: self,
            progress,
            checkers: self
                .chains
                .iter()
                .map(|chain| self.variants(chain))
                .collect::<Result<_>>()?,
            end,
            next_epoch: AtomicU64::new(0),
            is_stopped: AtomicBool::new(false),
            results: Mutex::new((Tally::default(), Findings::open(&self.out, &self.known)?)),
        };
        let outcomes = rayon::broadcast(|_| running.work().inspect_err(|_| running.stop()));
        outcomes.into_iter().collect::<Result<()>>()?;
        let (tally, findings) = running.results.into_inner().expect("no worker panicked");
        Ok((tally, findings.into_sorted()))
    }

    fn variants(&self, chain: &Chain) -> Result<Vec<Checker>> {
        if let Some([first, second]) = chain.misfit() {
            return Err(Error::Usage(format!(
                "{} does not leave the form of MIR that {} takes",
                first.name(),
                second.name()
            )));
        }
        let mut all = vec![Checker::new(&self.target, chain.clone(), self.settings.clone())?];
        if self.vary && all[0].target.is_builtin() && self.target.llc_args.is_empty() {
            let choice =
                TargetChoice { llc_args: vec![MOVES_ARE_COPIES.into()], ..self.target.clone() };
            all.push(Checker::new(&choice, chain.clone(), self.settings.clone())?);
        }
        Ok(all)
    }
}

impl Running<'_> {
    fn work(&self) -> Result<()> {
        let (shard, shards) = self.campaign.shard;
        let chains = self.checkers.len() as u64;
        while !self.is_over() {
            let number = self
                .next_epoch
                .fetch_add(1, Ordering::Relaxed)
                .saturating_mul(shards)
                .saturating_add(shard - 1);
            let (chain, round) = (number % chains, number / chains);
            let first = round.saturating_mul(EPOCH);
            let count = match self.campaign.limit {
                Limit::Count(count) if first >= count.div_ceil(chains) => break,
                Limit::Count(count) => count / chains + u64::from(chain < count % chains),
                Limit::Time(_) => u64::MAX,
            };
            let variants = &self.checkers[chain as usize];
            Epoch::new(self, &variants[round as usize % variants.len()])
                .run(first..count.min(first.saturating_add(EPOCH)))?;
        }
        Ok(())
    }

    fn stop(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
    }

    fn is_over(&self) -> bool {
        self.is_stopped.load(Ordering::Relaxed) || self.end.is_some_and(|end| Instant::now() >= end)
    }

    fn shrinking_deadline(&self) -> Option<Instant> {
        self.end.and_then(|end| end.checked_add(GRACE))
    }

    fn results(&self) -> std::sync::MutexGuard<'_, (Tally, Findings)> {
        self.results.lock().expect("no worker panics with the lock held")
    }
}
