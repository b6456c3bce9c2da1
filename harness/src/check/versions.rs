//! What other versions of LLVM make of a failure.

use copyproof_mir::Module;
use copyproof_oracle::{Judgement, Settings, Verdict};
use serde::{Deserialize, Serialize};

use super::{Checked, Checker};
use crate::error::{Error, Result};
use crate::target::{Chain, Failure, Llc, TargetChoice};

/// The major versions of LLVM that don't give a case its own verdict.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Versions {
    /// Those that fail on it with another verdict.
    pub fail_differently: Vec<u32>,
    /// Those on which it doesn't fail.
    pub unaffected: Vec<u32>,
}

impl Versions {
    /// The installed versions that are neither among these nor in `alike`. There are none if that is empty, as it
    /// is for a failure of another target than an llc.
    pub fn untried(&self, alike: &[u32]) -> Vec<u32> {
        let mut all = if alike.is_empty() { Vec::new() } else { Llc::installed_versions() };
        all.retain(|version| {
            [alike, &self.fail_differently, &self.unaffected]
                .iter()
                .all(|own| !own.contains(version))
        });
        all
    }
}

/// The verdict on the first function of `module`. It is `invalid-input` too if the target lacks a pass or a flag.
pub(crate) fn verdict_on(
    choice: &TargetChoice,
    chain: &Chain,
    settings: &Settings,
    module: &Module,
) -> Result<Checked> {
    match Checker::new(choice, chain.clone(), settings.clone()) {
        Err(Error::Unavailable(_)) => {
            let cause = Failure::Declined("a pass or a flag").cause();
            Ok(Checked::bare(Judgement::because(
                Verdict::InvalidInput,
                cause,
                "it lacks the pass or a flag",
            )))
        }
        checker => Ok(checker?.check(module)?.swap_remove(0)),
    }
}
