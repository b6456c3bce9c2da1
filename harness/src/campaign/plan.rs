//! What a campaign is asked to do, and whom it tells.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use copyproof_mir::Function;
use copyproof_oracle::{Settings, Verdict};

use super::{Finding, Learnt, Tally};
use crate::check::{Case, Checked};
use crate::error::Result;
use crate::target::{Chain, TargetChoice};

/// How many functions an epoch has. Changing it changes what a seed finds.
pub(crate) const EPOCH: u64 = 2000;

/// A search for functions on which passes fail.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Campaign {
    /// What runs the passes.
    pub target: TargetChoice,
    /// They take turns.
    pub chains: Vec<Chain>,
    /// How results are judged.
    pub settings: Settings,
    /// Decides every random choice.
    pub seed: u64,
    /// Whether `seed` gives way to that of an unfinished campaign in `out`.
    pub any_seed: bool,
    /// When it ends.
    pub limit: Limit,
    /// This shard's number from 1, and how many there are.
    pub shard: (u64, u64),
    /// Its folder.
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
    /// Whether it stops at the first finding that is news.
    pub fail_fast: bool,
    /// Whether failures are shrunk.
    pub reduce: bool,
    /// Whether the target's options change from epoch to epoch, unless it is given some.
    pub vary: bool,
    /// Whether functions that made the pass do something rare are mutated.
    pub feedback: bool,
    /// Whether `feedback` gives way to that of an unfinished campaign in `out`.
    pub any_feedback: bool,
    /// Whether each generated function draws its own mix of features.
    pub swarm: bool,
    /// What it generates.
    pub input: InputKind,
}

/// What a campaign generates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputKind {
    /// Machine functions, for each chain by itself.
    #[default]
    Mir,
    /// LLVM IR, for llc's own pipeline. Each pass of the chains is judged wherever that runs it.
    Ir,
}

/// When a campaign ends.
#[derive(Clone, Copy, Debug)]
pub enum Limit {
    /// By the clock, restarts included.
    Time(Duration),
    /// Functions in all, shared evenly among the chains.
    Count(u64),
}

/// Told of a campaign's news as it happens, from any thread.
pub trait Progress: Sync {
    /// `resumed` is what was judged before, if the campaign goes on from there.
    fn began(&self, _seed: u64, _resumed: Option<&Tally>) {}
    /// A batch has been judged. The counts are those of the whole campaign.
    fn advanced(&self, tally: &Tally, findings: usize);
    /// A finding has its first case.
    fn found(&self, finding: &Finding);
    /// Something was left out or set aside, and the campaign goes on.
    fn warned(&self, _warning: &str) {}
}

/// Puts a campaign's findings into words.
pub(crate) trait Author: Sync {
    /// The evidence for a verdict.
    fn explain(&self, function: &Function, checked: &Checked) -> String;
    /// The same for the result that a case stores.
    fn explain_stored(&self, case: &Case) -> String;
    /// Makes `case` ready to file. `known_in` has the versions of the known case with its id, if there is one.
    fn write_up(
        &self,
        case: &Case,
        target: &TargetChoice,
        deadline: Option<Instant>,
        known_in: Option<&[u32]>,
    ) -> Result<Learnt>;
}

/// Says nothing.
impl Progress for () {
    fn advanced(&self, _: &Tally, _: usize) {}
    fn found(&self, _: &Finding) {}
}

impl Campaign {
    /// One minute on `chains`, with every default.
    pub fn new(target: TargetChoice, chains: Vec<Chain>, seed: u64, out: PathBuf) -> Self {
        let mut settings = Settings::default();
        settings.tests_unchanged = false;
        Self {
            target,
            chains,
            settings,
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
            feedback: false,
            any_feedback: true,
            swarm: true,
            input: InputKind::Mir,
        }
    }

    pub(super) fn varies_options(&self) -> bool {
        let TargetChoice { exec, custom, llc_args, .. } = &self.target;
        self.vary && exec.is_none() && custom.is_none() && llc_args.is_empty()
    }
}
