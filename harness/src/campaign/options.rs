//! The options that a campaign varies, and a checker for each set of them.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rand::Rng;
use rand::seq::IndexedRandom;

use super::Campaign;
use super::dice::dice_for;
use crate::check::Checker;
use crate::error::{Error, Result};
use crate::target::{Chain, Llc, TargetChoice, flag_parts};

/// A function gets at least this long before it is suspected of hanging.
const LEAST_PATIENCE: Duration = Duration::from_millis(500);

/// They differ in which instructions are cheap enough to repeat.
const CPUS: [&str; 4] = ["apple-a14", "cortex-a57", "exynos-m5", "neoverse-n1"];

/// The generator uses SVE's registers only where llc has them.
const SVE: &[&str] = &["-mattr=+sve"];

/// The user's flags, after those without which the passes of `chain` would do nothing.
pub(super) fn fixed_options(chain: &Chain, target: &TargetChoice) -> Vec<String> {
    let is_open =
        |flag: &&&str| target.llc_args.iter().all(|own| flag_parts(own).0 != flag_parts(flag).0);
    let needed = chain.rows().iter().flat_map(|pass| pass.needs).filter(is_open);
    let needed: BTreeSet<_> =
        needed.filter(|_| target.llc.is_some()).map(ToString::to_string).collect();
    needed.into_iter().chain(target.llc_args.iter().cloned()).collect()
}

/// The options of the chain's epoch number `round`: none, every switch, and a random few, in turn.
pub(crate) fn drawn_options(chain: &Chain, seed: u64, round: u64) -> Vec<String> {
    let switches = chain.rows().iter().flat_map(|pass| pass.switches);
    let mut options: Vec<String> = match round % 3 {
        0 => Vec::new(),
        1 => switches.map(ToString::to_string).collect(),
        _ => {
            let mut dice = dice_for(("options", seed, round));
            let cpu = CPUS.choose(&mut dice).map(|cpu| format!("-mcpu={cpu}")).unwrap_or_default();
            let (cpu, knobs) = ([&*cpu], chain.rows().iter().flat_map(|pass| pass.knobs).copied());
            let all = switches.map(std::slice::from_ref).chain(knobs).chain([&cpu[..], SVE]);
            let chosen: Vec<&[&str]> = all.filter(|_| dice.random()).collect();
            let setting = |settings: &[&str]| match settings {
                [on, off] => (if dice.random() { on } else { off }).to_string(),
                _ => settings.concat(),
            };
            chosen.into_iter().map(setting).collect()
        }
    };
    options.sort_unstable();
    options.dedup();
    // llc takes any number of lists of features, but no other flag twice.
    options.dedup_by(|a, b| flag_parts(a).0 == flag_parts(b).0 && flag_parts(a).0 != "mattr");
    let needed = chain.rows().iter().flat_map(|pass| pass.needs);
    options.retain(|option| needed.clone().all(|own| own != option));
    options
}

/// The checkers of one chain.
pub(crate) struct Checkers<'c> {
    campaign: &'c Campaign,
    pub(super) chain: Chain,
    /// Far less than the user's time limit, so that a common hang doesn't eat the campaign.
    pub(super) patience: Duration,
    opened: Mutex<Opened>,
    /// For a chain of several passes: those of its first alone.
    pub(super) first: Option<Box<Self>>,
}

/// By options and time limit. `None` where the target lacks an option.
type Opened = HashMap<(Vec<String>, Duration), Option<Arc<Checker>>>;

impl<'c> Checkers<'c> {
    /// Fails if the target can't run `chain` with the user's own flags.
    pub(crate) fn open(campaign: &'c Campaign, chain: &Chain) -> Result<Self> {
        let chain = chain.with_prelude();
        Checker::new(&campaign.target, chain.clone(), campaign.settings.clone())?;
        let llc = campaign.target.llc.as_deref().map(Llc::open).transpose()?;
        let for_llc = llc.map(|llc| LEAST_PATIENCE.max(15 * llc.start_up()));
        let patience = campaign.target.timeout.min(for_llc.unwrap_or(Duration::MAX));
        let of = |chain, first| Self { campaign, chain, patience, opened: Mutex::default(), first };
        let first =
            (chain.rows().len() > 1).then(|| of(Chain::of(&chain.rows()[..1]), None).into());
        Ok(of(chain, first))
    }

    /// Those of [`drawn_options`] that the target has.
    pub(super) fn options(&self, seed: u64, round: u64) -> Result<Vec<String>> {
        let options = match self.campaign.varies_options() {
            true => drawn_options(&self.chain, seed, round),
            false => Vec::new(),
        };
        let mut offered = Vec::new();
        for option in options {
            let checker = self.find(std::slice::from_ref(&option), self.patience)?;
            offered.extend(checker.map(|_| option));
        }
        Ok(offered)
    }

    /// Calls a function `hung` after [`Self::patience`].
    pub(crate) fn hasty(&self, options: &[String]) -> Result<Arc<Checker>> {
        self.require(options, self.patience)
    }

    /// Waits as long as the user asked.
    pub(super) fn patient(&self, options: &[String]) -> Result<Arc<Checker>> {
        self.require(options, self.campaign.target.timeout)
    }

    fn require(&self, options: &[String], timeout: Duration) -> Result<Arc<Checker>> {
        self.find(options, timeout)?.ok_or_else(|| {
            Error::Unavailable(format!("llc refuses `{}`; try --no-vary", options.join(" ")))
        })
    }

    fn find(&self, options: &[String], timeout: Duration) -> Result<Option<Arc<Checker>>> {
        let opened = || self.opened.lock().expect("nothing panics with the lock held");
        let key = (options.to_vec(), timeout);
        if let Some(checker) = opened().get(&key) {
            return Ok(checker.clone());
        }
        let Campaign { target, settings, .. } = self.campaign;
        let llc_args = [&fixed_options(&self.chain, target), options].concat();
        let choice = TargetChoice { llc_args, timeout, ..target.clone() };
        let checker = match Checker::new(&choice, self.chain.clone(), settings.clone()) {
            Err(Error::Unavailable(_) | Error::Usage(_)) if !options.is_empty() => None,
            checker => Some(Arc::new(checker?)),
        };
        opened().insert(key, checker.clone());
        Ok(checker)
    }
}
