//! The functions of a campaign.

use copyproof_generate::{Config, Generator, mark_undefined_lanes};
use copyproof_mir::{Form, Function};
use rand::Rng;
use rand::seq::IndexedRandom;

use super::Campaign;
use super::dice::dice_for;
use super::feedback::Corpus;
use super::options::{drawn_options, fixed_options};
use super::plan::EPOCH;
use crate::target::{Chain, flag_parts, tracks_lanes};

/// Makes one chain's functions. Each depends only on the seed, its index and the corpus.
pub(crate) struct InputSource {
    pub(crate) chain: Chain,
    pub(crate) config: Config,
    swarm: bool,
    /// The flags that llc always gets, and whether others change from epoch to epoch.
    llc_args: Vec<String>,
    is_varied: bool,
    /// The user's functions. They are tried first, and then mutated in place of new ones.
    pub(crate) starting_points: Vec<Function>,
}

impl InputSource {
    /// With no starting points. `llvm_version` is that of the campaign's llc.
    pub(super) fn new(campaign: &Campaign, chain: &Chain, llvm_version: Option<u32>) -> Self {
        let chain = chain.with_prelude();
        let (mut abi, llc_args) = (campaign.settings.abi, fixed_options(&chain, &campaign.target));
        abi.add_llc_args(&llc_args);
        Self {
            config: Config { form: chain.input_form(), llvm_version, abi },
            chain,
            swarm: campaign.swarm,
            llc_args,
            is_varied: llvm_version.is_some() && campaign.varies_options(),
            starting_points: Vec::new(),
        }
    }

    /// Function number `index`, and whether it is a mutant.
    pub(crate) fn function(&self, seed: u64, index: u64, corpus: &Corpus) -> (Function, bool) {
        let drawn = self.is_varied.then(|| drawn_options(&self.chain, seed, index / EPOCH));
        let args = [&self.llc_args[..], &drawn.unwrap_or_default()].concat();
        let (mut function, is_mutant) = self.draw(&self.generator(&args), seed, index, corpus);
        if self.config.form == Form::TwoAddress && tracks_lanes(&args) {
            mark_undefined_lanes(&mut function);
        }
        (function, is_mutant)
    }

    fn generator(&self, args: &[String]) -> Generator {
        let mut generator = Generator::new(self.config.clone());
        generator.aims = self.chain.rows().iter().filter_map(|pass| pass.aim).collect();
        generator.swarm = self.swarm;
        generator.config.abi.add_llc_args(args);
        let lists = args
            .iter()
            .filter_map(|arg| flag_parts(arg).1.filter(|_| flag_parts(arg).0 == "mattr"));
        let features =
            lists.flat_map(|list| list.split(',')).filter_map(|own| own.strip_prefix('+'));
        generator.features = features.map(String::from).collect();
        generator
    }

    fn draw(
        &self,
        generator: &Generator,
        seed: u64,
        index: u64,
        corpus: &Corpus,
    ) -> (Function, bool) {
        let named = |function| Function { name: format!("f{index}"), ..function };
        if let Some(given) = self.starting_points.get(index as usize) {
            return (named(given.clone()), false);
        }
        let mut dice = dice_for((seed, index));
        let promising = corpus.choose(index, &mut dice);
        let parent = promising.or_else(|| self.starting_points.choose(&mut dice));
        match parent.and_then(|parent| generator.mutant(parent, dice.random())) {
            Some(mutant) => (named(mutant), true),
            None => (generator.function(seed, index), false),
        }
    }
}
