//! What the threads of a running campaign share, and how epochs are dealt to them.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::epoch::Epoch;
use super::triage::Triage;
use super::write_ups::WriteUps;
use super::{Campaign, Checkers, EPOCH, Harvest, Limit, Progress, Summary, Tally};
use crate::Result;
use crate::folder::{Folder, Setup, known_cases};
use crate::generate::Supply;
use crate::interrupt::is_interrupted;
use crate::signature::generalise;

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
    pub(super) write_ups: WriteUps,
    chains: Vec<(Checkers<'c>, Supply)>,
    start: Instant,
    /// How long it ran before it was resumed.
    earlier: Duration,
    /// Counts this shard's epochs.
    next_turn: AtomicU64,
    is_stopped: AtomicBool,
    /// The warnings so far, without their details.
    warned: Mutex<HashSet<String>>,
    /// Includes the epochs that are under way.
    tally: Mutex<Tally>,
    folder: Mutex<Folder>,
}

impl<'c> Running<'c> {
    pub(super) fn begin(campaign: &'c Campaign, progress: &'c dyn Progress) -> Result<Self> {
        let (start, warn) = (Instant::now(), |warning: &str| progress.warned(warning));
        let checkers = campaign.chains.iter().map(|chain| Checkers::open(campaign, chain));
        let checkers: Vec<_> = checkers.collect::<Result<_>>()?;
        let supplies = campaign.supplies(&campaign.chains, &warn)?;
        let known = known_cases(&campaign.known)?.into_iter().map(|(id, _)| id).collect();
        let setup = Setup::of(campaign, &*checkers[0].hasty(&[])?, &supplies);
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
            write_ups: WriteUps::default(),
            chains: checkers.into_iter().zip(supplies).collect(),
            start,
            earlier,
            next_turn: AtomicU64::new(0),
            is_stopped: AtomicBool::new(false),
            warned: Mutex::default(),
            tally: Mutex::new(tally),
            folder: Mutex::new(folder),
        })
    }

    pub(super) fn finish(self) -> Result<Summary> {
        let on_every_thread = |job: &(dyn Fn() -> Result<()> + Sync)| -> Result<()> {
            rayon::broadcast(|_| job().inspect_err(|_| self.stop())).into_iter().collect()
        };
        let outcome = on_every_thread(&|| self.work())
            .and_then(|()| on_every_thread(&|| self.write_ups.finish(&self)));
        // An interruption makes whatever runs a program fail.
        let is_interrupted = is_interrupted();
        if !is_interrupted {
            outcome?;
        }
        let mut folder = self.folder();
        let spent = Some(self.write_ups.spent().as_secs_f64()).filter(|seconds| *seconds > 0.0);
        let seconds = spent.map(|seconds| ("writing up".into(), seconds)).into_iter().collect();
        folder.ledger.counted.add(&Harvest { seconds, ..Harvest::default() });
        folder.close(self.elapsed(), !is_interrupted)?;
        let mut findings: Vec<_> = folder.findings.all().collect();
        findings.iter_mut().for_each(|finding| finding.known = self.known.contains(&finding.id));
        let summary = Summary::new(folder.ledger.harvest(), findings);
        Ok(Summary { seed: Some(self.seed), is_interrupted, ..summary })
    }

    fn work(&self) -> Result<()> {
        let (shard, shards) = self.campaign.shard;
        let chains = self.chains.len() as u64;
        while !self.is_over() {
            let turn = self.next_turn.fetch_add(1, Ordering::Relaxed);
            if self.folder().ledger.has(turn) {
                continue;
            }
            let number = turn.saturating_mul(shards).saturating_add(shard - 1);
            let (chain, round) = (number % chains, number / chains);
            let first = round.saturating_mul(EPOCH);
            let count = match self.campaign.limit {
                Limit::Count(count) if first >= count.div_ceil(chains) => break,
                Limit::Count(count) => count / chains + u64::from(chain < count % chains),
                Limit::Time(_) => u64::MAX,
            };
            let (checkers, supply) = &self.chains[chain as usize];
            let mut epoch = Epoch::new(self, checkers, supply, round)?;
            let outcome = epoch.run(first..count.min(first.saturating_add(EPOCH)));
            // With a count, part of an epoch must be done again. Against the clock it will do.
            let is_final = self.end.is_some() || matches!(outcome, Ok(true));
            let saved =
                self.folder().count(is_final.then_some(turn), &epoch.harvest, self.elapsed());
            outcome.and(saved)?;
        }
        Ok(())
    }

    pub(super) fn announce(&self, batch: &Harvest) {
        let findings = self.folder().findings.len();
        let mut tally = self.tally.lock().expect("no worker panics with the lock held");
        tally.add(&batch.total());
        self.progress.advanced(&tally, findings);
    }

    pub(super) fn warn_once(&self, warning: &str) {
        let mut warned = self.warned.lock().expect("no worker panics with the lock held");
        if warned.len() < MOST_WARNINGS && warned.insert(generalise(warning)) {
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
