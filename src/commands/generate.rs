use std::path::PathBuf;

use anyhow::Result;
use copyproof_harness::{Campaign, Chain};

use crate::args::TargetArgs;
use crate::output::{Exit, emit, remark};

/// Print the functions that `fuzz --no-feedback` would try, as one .mir file
#[derive(clap::Args)]
pub(crate) struct Generate {
    /// A pass or a chain
    #[arg(long)]
    pass: Chain,
    /// [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[arg(long, value_name = "N", default_value = "1")]
    count: u64,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    target: TargetArgs,
}

/// What `gen` must know of a campaign to make its functions.
#[derive(clap::Args)]
pub(super) struct SourceArgs {
    /// Try and then mutate these: MIR files, folders of them, or a libFuzzer corpus
    #[arg(long, value_name = "PATH")]
    from: Vec<PathBuf>,
    /// Give every function every feature, not a mix of its own
    #[arg(long)]
    no_swarm: bool,
    /// Don't vary the options of llc or of the built-in passes
    #[arg(long)]
    no_vary: bool,
}

impl SourceArgs {
    pub(super) fn apply_to(&self, campaign: &mut Campaign) {
        (campaign.from, campaign.swarm) = (self.from.clone(), !self.no_swarm);
        campaign.vary = !self.no_vary;
    }
}

impl Generate {
    pub(crate) fn run(self) -> Result<Exit> {
        let seed = self.seed.unwrap_or_else(|| {
            let seed = rand::random::<u32>().into();
            remark(format!("generating with --seed {seed}"));
            seed
        });
        let chains = vec![self.pass.clone()];
        let mut campaign = Campaign::new(self.target.choice(), chains, seed, PathBuf::new());
        self.source.apply_to(&mut campaign);
        let functions =
            campaign.functions(&self.pass, &|warning| remark(format!("warning: {warning}")))?;
        functions.zip(0..self.count).take_while(|(function, _)| emit(function)).for_each(drop);
        Ok(Exit::Success)
    }
}
