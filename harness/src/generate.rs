//! The functions of a campaign.

use std::hash::{Hash, Hasher};

use copyproof_generate::{Config, mark_undefined_lanes, seeded, seeded_without_swarm, vary};
use copyproof_mir::{Form, Function};
use rand::Rng;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64Mcg;

use crate::campaign::{EPOCH, drawn_options};
use crate::feedback::{Corpus, read_starting_points};
use crate::target::tracks_lanes;
use crate::{Campaign, Chain, Llc, Result, TargetChoice};

/// Makes one chain's functions. Each depends only on the seed, its index and the corpus.
pub(crate) struct Supply {
    pub(crate) chain: Chain,
    pub(crate) config: Config,
    swarm: bool,
    /// The flags that llc gets. `None` if they change from epoch to epoch.
    llc_args: Option<Vec<String>>,
    /// The user's functions. They are tried first, and then mutated in place of new ones.
    pub(crate) starting_points: Vec<Function>,
}

/// The endless series of functions that a campaign on `chain` and `target` tries without feedback.
pub fn generate(
    target: &TargetChoice,
    chain: &Chain,
    seed: u64,
) -> Result<impl Iterator<Item = Function> + use<>> {
    Campaign::new(target.clone(), Vec::new(), seed, Default::default()).functions(chain, &|_| {})
}

impl Campaign {
    /// The endless series of functions that it tries on `chain` without feedback. `warn` is told
    /// of each part of [`Campaign::from`] that can't be used.
    pub fn functions(
        &self,
        chain: &Chain,
        warn: &dyn Fn(&str),
    ) -> Result<impl Iterator<Item = Function> + use<>> {
        let supply = self.supplies(std::slice::from_ref(chain), warn)?.remove(0);
        let (seed, corpus) = (self.seed, Corpus::default());
        Ok((0..).map(move |index| supply.function(seed, index, &corpus).0))
    }

    pub(crate) fn supplies(&self, chains: &[Chain], warn: &dyn Fn(&str)) -> Result<Vec<Supply>> {
        let llc = self.target.llc.as_deref().map(Llc::open).transpose()?;
        let llvm_version = llc.map(|llc| llc.version);
        let mut abi = self.settings.abi;
        abi.add_llc_args(&self.target.llc_args);
        let is_varied = llvm_version.is_some() && self.varies_options();
        let supply = |chain: &Chain| Supply {
            chain: chain.clone(),
            config: Config { form: chain.input_form(), llvm_version, abi },
            swarm: self.swarm,
            llc_args: (!is_varied).then(|| self.target.llc_args.clone()),
            starting_points: Vec::new(),
        };
        let mut supplies: Vec<_> = chains.iter().map(supply).collect();
        read_starting_points(self, &mut supplies, warn)?;
        Ok(supplies)
    }
}

impl Supply {
    /// Function number `index`, and whether it is a mutant.
    pub(crate) fn function(&self, seed: u64, index: u64, corpus: &Corpus) -> (Function, bool) {
        let (mut function, is_mutant) = self.draw(seed, index, corpus);
        let by_lanes = || match &self.llc_args {
            Some(args) => tracks_lanes(args),
            None => tracks_lanes(&drawn_options(&self.chain, seed, index / EPOCH)),
        };
        if self.config.form == Form::TwoAddress && by_lanes() {
            mark_undefined_lanes(&mut function);
        }
        (function, is_mutant)
    }

    fn draw(&self, seed: u64, index: u64, corpus: &Corpus) -> (Function, bool) {
        let named = |function| Function { name: format!("f{index}"), ..function };
        if let Some(given) = self.starting_points.get(index as usize) {
            return (named(given.clone()), false);
        }
        let mut dice = dice_for((seed, index));
        let promising = corpus.choose(index, &mut dice);
        let parent = promising.or_else(|| self.starting_points.choose(&mut dice));
        match parent.and_then(|parent| vary(parent, &self.config, dice.random())) {
            Some(mutant) => (named(mutant), true),
            None if self.swarm => (seeded(&self.config, seed, index), false),
            None => (seeded_without_swarm(&self.config, seed, index), false),
        }
    }
}

/// The same on every run and machine.
pub(crate) fn steady_hash(value: impl Hash) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Random numbers that depend on `purpose` alone.
pub(crate) fn dice_for(purpose: impl Hash) -> Pcg64Mcg {
    rand::SeedableRng::seed_from_u64(steady_hash(purpose))
}
