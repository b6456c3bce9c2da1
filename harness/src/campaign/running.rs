//! What the threads of a running campaign share.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::dice::steady_hash;
use super::folder::{Folder, Rank, Setup};
use super::ir::IrSource;
use super::options::Checkers;
use super::source::InputSource;
use super::triage::{Budget, Triage};
use super::{Author, Campaign, Finding, InputKind, Limit, Progress, Stats, Tally};
use crate::check::{Case, Checked, Evidence, Header, Known, Symptom, known_cases};
use crate::error::Result;
use crate::target::{Failure, Llc, is_interrupted};

/// How long shrinking may go on after the time is up.
const GRACE: Duration = Duration::from_millis(1500);

/// The same where findings are held against known cases or a baseline. One that is shrunk only half way has
/// another id, and would pass for news.
const GRACE_OF_A_GATE: Duration = Duration::from_secs(30);

/// However short the time, each chain gets this many epochs, and so each kind of options.
pub(super) const FEWEST_ROUNDS: u32 = 3;

const MOST_WARNINGS: usize = 20;

pub(super) struct Running<'c> {
    pub(super) campaign: &'c Campaign,
    pub(super) progress: &'c dyn Progress,
    pub(super) seed: u64,
    pub(super) has_feedback: bool,
    pub(super) known: Known,
    /// By id: known cases, and those that earlier campaigns left, that have LLVM IR.
    pub(super) with_ir: HashMap<String, Header>,
    /// Against the clock nothing repeats anyway, so epochs learn from one another.
    pub(super) shared_triage: Option<Mutex<Triage>>,
    pub(super) end: Option<Instant>,
    pub(super) author: &'c dyn Author,
    /// The time that has gone into write-ups.
    pub(super) writing_up: Mutex<Duration>,
    /// How many findings are news, and will need a whole write-up.
    pub(super) news: AtomicU32,
    pub(super) chains: Vec<(Checkers<'c>, InputSource)>,
    /// In the place of `chains`, for a campaign on LLVM IR.
    pub(super) ir: Option<IrSource>,
    start: Instant,
    /// How long it ran before it was resumed.
    earlier: Duration,
    /// Counts this shard's epochs.
    pub(super) next_turn: AtomicU64,
    is_stopped: AtomicBool,
    /// The chains that the baseline has been seen to treat differently.
    pub(super) differing: Mutex<HashSet<String>>,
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
        campaign.target.baseline.as_deref().map(Llc::open).transpose()?;
        let ir = (campaign.input == InputKind::Ir)
            .then(|| IrSource::open(campaign, &warn))
            .transpose()?;
        let chains = if ir.is_some() { &[][..] } else { &campaign.chains };
        let checkers = chains.iter().map(|chain| Checkers::open(campaign, chain));
        let checkers: Vec<_> = checkers.collect::<Result<_>>()?;
        let (sources, setup) = match &ir {
            Some(ir) => {
                (Vec::new(), Setup::of(campaign, Some(ir.llvm_version()), ir.fingerprint()))
            }
            None => {
                let sources = campaign.sources(chains, &warn)?;
                let version = checkers[0].hasty(&[])?.target.llvm_version();
                let given = sources.iter().flat_map(|source| &source.starting_points);
                let from = given.fold(0, |all, own| steady_hash((all, own.body().to_string())));
                (sources, Setup::of(campaign, version, from))
            }
        };
        let known = Known::read(&campaign.known)?;
        // What earlier campaigns left is the user's, who may have edited it.
        let left = known_cases(&[campaign.out.join("findings")]).unwrap_or_default();
        let headers = left
            .into_iter()
            .chain(known.cases.clone())
            .filter_map(|(id, case)| Some((id, case.header?)));
        let with_ir = headers.filter(|(_, own)| own.evidence == Some(Evidence::Source)).collect();
        let (mut folder, is_resumed) = Folder::claim(campaign, setup, &warn)?;
        folder.findings.mend(author)?;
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
            has_feedback: folder.has_feedback(),
            known,
            with_ir,
            ir,
            shared_triage: end.map(|_| Mutex::default()),
            end,
            author,
            writing_up: Mutex::default(),
            news: AtomicU32::new(0),
            chains: checkers.into_iter().zip(sources).collect(),
            start,
            earlier,
            next_turn: AtomicU64::new(0),
            is_stopped: AtomicBool::new(false),
            differing: Mutex::default(),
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

    /// Keeps `case` if it is its finding's best, and says whether it is the first.
    pub(super) fn record(
        &self,
        case: Case,
        checked: &Checked,
        rank: Rank,
    ) -> Result<(Finding, bool)> {
        let rank = rank.with_age(checked);
        let (mut finding, is_new) =
            self.folder().findings.add(case, checked, rank, self.elapsed(), self.author)?;
        if is_new || self.campaign.fail_fast {
            self.recognise(&mut finding);
        }
        if is_new {
            self.news.fetch_add(finding.is_news().into(), Ordering::Relaxed);
            self.progress.found(&finding);
        }
        if self.campaign.fail_fast
            && finding.is_news()
            && !self.campaign.allowed.contains(&finding.verdict)
        {
            self.stop();
        }
        Ok((finding, is_new))
    }

    /// Looks for a known case that has the cause of `finding`.
    pub(super) fn recognise(&self, finding: &mut Finding) {
        let case = (!self.known.cases.is_empty()).then(|| Case::read(&finding.path).ok()).flatten();
        finding.set_known(
            case.and_then(|case| self.known.cause_of(&finding.id, &case, &self.campaign.target)),
        );
    }

    /// Whether epoch number `round` leaves unjudged what the baseline does too. The first show what is old.
    pub(super) fn skips_what_is_alike(&self, round: u64) -> bool {
        self.campaign.target.baseline.is_some()
            && self.end.is_some()
            && round >= FEWEST_ROUNDS.into()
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
        let is_time = self.end.is_some_and(|end| Instant::now() + self.time_for_write_ups() >= end);
        self.is_stopped.load(Ordering::Relaxed) || is_time || is_interrupted()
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
        self.budget() / (FEWEST_ROUNDS * self.chains.len().max(1) as u32)
    }

    pub(super) fn shrinking_budget(&self) -> Budget {
        match self.end {
            None => Budget::Counted,
            Some(_) if self.is_over() => Budget::Timed(Duration::ZERO),
            Some(_) => Budget::Timed(self.effort()),
        }
    }

    pub(super) fn shrinking_deadline(&self) -> Option<Instant> {
        let is_gate = !self.known.cases.is_empty() || self.campaign.target.baseline.is_some();
        self.end.and_then(|end| end.checked_add(if is_gate { GRACE_OF_A_GATE } else { GRACE }))
    }

    pub(super) fn folder(&self) -> MutexGuard<'_, Folder> {
        self.folder.lock().expect("no worker panics with the lock held")
    }
}
