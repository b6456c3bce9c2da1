use std::path::PathBuf;

use anyhow::{Context, Result};
use copyproof_harness::{Campaign, Chain, InputKind, Llc, PassChoice, TargetChoice};

use crate::args::TargetArgs;
use crate::output::{Exit, emit, remark};

/// Print the functions that `fuzz --no-feedback` would try, as one .mir or .ll file
#[derive(clap::Args)]
pub(crate) struct Generate {
    /// A pass or a chain. LLVM IR needs none
    #[arg(long)]
    pass: Option<Chain>,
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
    /// What to generate
    #[arg(long, value_name = "KIND", default_value = "mir")]
    source: Kind,
    /// Try and then mutate these: MIR files, folders of them or a libFuzzer corpus; for IR, LLVM IR or C
    #[arg(long, value_name = "PATH")]
    from: Vec<PathBuf>,
    /// Give every function every feature, not a mix of its own
    #[arg(long)]
    no_swarm: bool,
    /// Don't vary the options of llc or of the built-in passes
    #[arg(long)]
    no_vary: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    /// Machine functions, for each pass by itself
    Mir,
    /// LLVM IR, for llc's own pipeline
    Ir,
}

impl SourceArgs {
    pub(super) fn is_ir(&self) -> bool {
        self.source == Kind::Ir
    }

    /// `choice`, or for LLVM IR without a target, the newest llc.
    pub(super) fn target(&self, mut choice: TargetChoice) -> TargetChoice {
        if self.is_ir() && !choice.is_explicit() {
            choice.llc = Llc::installed().next().map(|llc| llc.path);
        }
        choice
    }

    pub(super) fn apply_to(&self, campaign: &mut Campaign) {
        (campaign.from, campaign.swarm) = (self.from.clone(), !self.no_swarm);
        campaign.vary = !self.no_vary;
        campaign.input = if self.is_ir() { InputKind::Ir } else { InputKind::Mir };
    }
}

impl Generate {
    pub(crate) fn run(self) -> Result<Exit> {
        let seed = self.seed.unwrap_or_else(|| {
            let seed = rand::random::<u32>().into();
            remark(format!("generating with --seed {seed}"));
            seed
        });
        let target = self.source.target(self.target.choice());
        let chains = match self.pass.as_ref().filter(|own| !own.is_pipeline()) {
            None if self.source.is_ir() => PassChoice::Everything.chains(&target),
            pass => vec![pass.cloned().context("name a pass with --pass, or say --source ir")?],
        };
        let mut campaign = Campaign::new(target, chains, seed, PathBuf::new());
        self.source.apply_to(&mut campaign);
        let warn = |warning: &str| remark(format!("warning: {warning}"));
        if self.source.is_ir() {
            emit(campaign.ir_module(self.count, &warn)?);
        } else {
            let functions = campaign.functions(&campaign.chains[0], &warn)?;
            functions.zip(0..self.count).take_while(|(function, _)| emit(function)).for_each(drop);
        }
        Ok(Exit::Success)
    }
}
