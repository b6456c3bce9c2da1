//! How sure it is that a failure matters.

use copyproof_oracle::Verdict;
use serde::{Deserialize, Serialize};

/// What shows a failure. The strongest is the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Evidence {
    /// LLVM IR shows it in llc's ordinary pipeline, and for a wrong value, in the final machine code.
    Source,
    /// llc's own code for the MIR case has the wrong value.
    MachineCode,
    /// Neither.
    #[default]
    Rules,
}

impl Evidence {
    const ALL: [Self; 3] = [Self::Source, Self::MachineCode, Self::Rules];

    /// As it is printed.
    pub fn name(self) -> &'static str {
        match self {
            Self::Source => "source",
            Self::MachineCode => "machine-code",
            Self::Rules => "rules",
        }
    }

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|own| own.name() == name)
    }

    /// What it means for a failure with this verdict, as a clause.
    pub fn meaning(self, verdict: Verdict) -> &'static str {
        match self {
            Self::Source if is_wrong_value(verdict) => {
                "a whole program of LLVM IR is right at -O0, and wrong when it is optimised"
            }
            Self::Source => "LLVM IR leads to it in llc's ordinary pipeline",
            Self::MachineCode => {
                "llc's machine code for the MIR is wrong, but no LLVM IR is known to lead there"
            }
            Self::Rules => {
                "the MIR breaks LLVM's rules, but no wrong machine code or LLVM IR is known to show it"
            }
        }
    }
}

pub(crate) fn is_wrong_value(verdict: Verdict) -> bool {
    matches!(verdict, Verdict::Miscompiled | Verdict::Suspect)
}
