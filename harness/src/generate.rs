//! The functions of a campaign.

use copyproof_generate::{Config, seeded};
use copyproof_mir::{AbiOptions, Function};

use crate::{Chain, Llc, Result, TargetChoice};

/// The endless series of functions that a campaign on `chain` and `target` tries.
pub fn generate(
    target: &TargetChoice,
    chain: &Chain,
    seed: u64,
) -> Result<impl Iterator<Item = Function> + use<>> {
    let llvm_version = target.llc.as_deref().map(Llc::open).transpose()?.map(|llc| llc.version);
    let config = Config {
        form: chain.input_form(),
        llvm_version,
        abi: AbiOptions::from_llc_args(&target.llc_args),
    };
    Ok((0..).map(move |index| seeded(&config, seed, index)))
}
