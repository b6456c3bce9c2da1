use std::path::PathBuf;

use anyhow::Result;
use copyproof_harness::mir::Module;
use copyproof_harness::oracle::Settings;
use copyproof_harness::{Case, Chain, Checker};

use crate::args::TargetArgs;
use crate::output::{Exit, complain, emit, place};

/// Print what passes make of a MIR file, without judging it
#[derive(clap::Args)]
pub(crate) struct Opt {
    /// `-` is standard input
    input: PathBuf,
    /// A pass or a chain
    #[arg(long)]
    pass: Chain,
    #[command(flatten)]
    target: TargetArgs,
}

impl Opt {
    /// A function that the pass can't take is printed as it was, so that the file stays whole.
    pub(crate) fn run(self) -> Result<Exit> {
        let case = Case::read(&self.input)?;
        let checker =
            Checker::new(&case.with_flags(&self.target.choice())?, self.pass, Settings::default())?;
        let (mut functions, mut exit) = (Vec::new(), Exit::Success);
        for (result, original) in
            checker.results(&case.module)?.into_iter().zip(&case.module.functions)
        {
            functions.push(result.unwrap_or_else(|refusal| {
                complain(&format!(
                    "{}: {}: {}: {}",
                    place(&self.input, &refusal),
                    original.name,
                    refusal.verdict,
                    refusal.reason
                ));
                exit = exit.max(refusal.verdict.into());
                original.clone()
            }));
        }
        emit(Module { functions, ..case.module });
        Ok(exit)
    }
}
