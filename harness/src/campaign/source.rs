//! The functions of a campaign.

use copyproof_generate::{Config, mark_undefined_lanes, mutant, seeded, seeded_without_swarm};
use copyproof_mir::{Form, Function};
use rand::Rng;
use rand::seq::IndexedRandom;

use super::Campaign;
use super::dice::dice_for;
use super::feedback::Corpus;
use super::options::drawn_options;
use super::plan::EPOCH;
use crate::target::{Chain, tracks_lanes};

/// Makes one chain's functions. Each depends only on the seed, its index and the corpus.
pub(crate) struct InputSource {
    pub(crate) chain: Chain,
    pub(crate) config: Config,
    swarm: bool,
    /// The flags that llc gets. `None` if they change from epoch to epoch.
    llc_args: Option<Vec<String>>,
    /// The user's functions. They are tried first, and then mutated in place of new ones.
    pub(crate) starting_points: Vec<Function>,
}

impl InputSource {
    /// With no starting points. `llvm_version` is that of the campaign's llc.
    pub(super) fn new(campaign: &Campaign, chain: &Chain, llvm_version: Option<u32>) -> Self {
        let (mut abi, llc_args) = (campaign.settings.abi, &campaign.target.llc_args);
        abi.add_llc_args(llc_args);
        let is_varied = llvm_version.is_some() && campaign.varies_options();
        Self {
            chain: chain.clone(),
            config: Config { form: chain.input_form(), llvm_version, abi },
            swarm: campaign.swarm,
            llc_args: (!is_varied).then(|| llc_args.clone()),
            starting_points: Vec::new(),
        }
    }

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
        match parent.and_then(|parent| mutant(parent, &self.config, dice.random())) {
            Some(mutant) => (named(mutant), true),
            None if self.swarm => (seeded(&self.config, seed, index), false),
            None => (seeded_without_swarm(&self.config, seed, index), false),
        }
    }
}
