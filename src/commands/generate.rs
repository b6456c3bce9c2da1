use anyhow::Result;
use copyproof_harness::{Chain, generate};

use crate::args::TargetArgs;
use crate::output::{Exit, emit, remark};

/// Print the functions that `fuzz` would try, as one .mir file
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
    target: TargetArgs,
}

impl Generate {
    pub(crate) fn run(self) -> Result<Exit> {
        let seed = self.seed.unwrap_or_else(|| {
            let seed = rand::random::<u32>().into();
            remark(format!("generating with --seed {seed}"));
            seed
        });
        let functions = generate(&self.target.choice(), &self.pass, seed)?;
        functions.zip(0..self.count).take_while(|(function, _)| emit(function)).for_each(drop);
        Ok(Exit::Success)
    }
}
