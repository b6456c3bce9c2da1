//! What the threads of a running campaign share.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::folder::{Folder, Setup};
use super::options::Checkers;
use super::source::InputSource;
use super::triage::Triage;
use super::{Author, Campaign, Limit, Progress, Stats, Tally};
use crate::check::{Symptom, known_cases};
use crate::error::Result;
use crate::target::{Failure, is_interrupted};

/// How long shrinking may go on after the time is up.
const GRACE: Duration = Duration::from_millis(1500);

/// However short the time, each chain gets this many epochs, and so each kind of options.
const FEWEST_ROUNDS: u32 = 3;

const MOST_WARNINGS: usize = 20;

pub(super) struct Running<'c> {
    pub(super) campaign: &'c Campaign,
    pub(super) progress: &'c dyn Progress,
    pub(super) seed: u64,
    pub(super) known: HashSet<String>,
    /// Against the clock nothing repeats anyway, so epochs learn from one another.
    pub(super) shared_triage: Option<Mutex<Triage>>,
    pub(super) end: Option<Instant>,
    pub(super) author: &'c dyn Author,
    /// The time that has gone into write-ups.
    pub(super) writing_up: Mutex<Duration>,
    pub(super) chains: Vec<(Checkers<'c>, InputSource)>,
    start: Instant,
    /// How long it ran before it was resumed.
    earlier: Duration,
    /// Counts this shard's epochs.
    pub(super) next_turn: AtomicU64,
    is_stopped: AtomicBool,
    /// The failures that have been warned of.
    warned: Mutex<HashSet<Symptom>>,
    /// Includes the epochs that are under way.
    tally: Mutex<Tally>,
    folder: Mutex<Folder>,
}

impl<'c> Running<'c> {
    pub(super) fn begin(
        campaign: &'c Campaign,
        progress: &'c dyn Progress,
        author: &'c dyn Author,
    ) -> Result<Self> {
        let (start, warn) = (Instant::now(), |warning: &str| progress.warned(warning));
        let checkers = campaign.chains.iter().map(|chain| Checkers::open(campaign, chain));
        let checkers: Vec<_> = checkers.collect::<Result<_>>()?;
        let sources = campaign.sources(&campaign.chains, &warn)?;
        let known = known_cases(&campaign.known)?.into_iter().map(|(id, _)| id).collect();
        let setup = Setup::of(campaign, &*checkers[0].hasty(&[])?, &sources);
        let (folder, is_resumed) = Folder::claim(campaign, setup, &warn)?;
        let (seed, tally) = (folder.seed(), folder.ledger.counted.total());
        progress.began(seed, is_resumed.then_some(&tally));
        let earlier = folder.ledger.elapsed();
        let end = match campaign.limit {
            Limit::Time(time) => start.checked_add(time.saturating_sub(earlier)),
            Limit::Count(_) => None,
        };
        Ok(Self {
            campaign,
            progress,
            seed,
            known,
            shared_triage: end.map(|_| Mutex::default()),
            end,
            author,
            writing_up: Mutex::default(),
            chains: checkers.into_iter().zip(sources).collect(),
            start,
            earlier,
            next_turn: AtomicU64::new(0),
            is_stopped: AtomicBool::new(false),
            warned: Mutex::default(),
            tally: Mutex::new(tally),
            folder: Mutex::new(folder),
        })
    }

    pub(super) fn announce(&self, batch: &Stats) {
        let findings = self.folder().findings.len();
        let mut tally = self.tally.lock().expect("no worker panics with the lock held");
        tally.add(&batch.total());
        self.progress.advanced(&tally, findings);
    }

    pub(super) fn warn_once(&self, (failure, warning): &(Failure, String)) {
        let mut warned = self.warned.lock().expect("no worker panics with the lock held");
        if warned.len() < MOST_WARNINGS
            && warned.insert(Symptom::new(failure.verdict(), None, &failure.cause()))
        {
            self.progress.warned(warning);
        }
    }

    pub(super) fn stop(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_late(&self) -> bool {
        self.end.is_some_and(|end| Instant::now() >= end)
    }

    pub(super) fn is_over(&self) -> bool {
        self.is_stopped.load(Ordering::Relaxed) || self.is_late() || is_interrupted()
    }

    /// Restarts included.
    pub(super) fn elapsed(&self) -> Duration {
        self.earlier + self.start.elapsed()
    }

    /// The time of all threads since this start.
    pub(super) fn effort(&self) -> Duration {
        self.start.elapsed().saturating_mul(rayon::current_num_threads() as u32)
    }

    /// The time of all threads that the whole campaign has.
    pub(super) fn budget(&self) -> Duration {
        match self.campaign.limit {
            Limit::Time(time) => time.saturating_mul(rayon::current_num_threads() as u32),
            Limit::Count(_) => Duration::MAX,
        }
    }

    pub(super) fn time_for_an_epoch(&self) -> Duration {
        self.budget() / (FEWEST_ROUNDS * self.chains.len() as u32)
    }

    pub(super) fn shrinking_deadline(&self) -> Option<Instant> {
        self.end.and_then(|end| end.checked_add(GRACE))
    }

    pub(super) fn folder(&self) -> MutexGuard<'_, Folder> {
        self.folder.lock().expect("no worker panics with the lock held")
    }
}
