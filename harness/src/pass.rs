//! The passes under test, by LLVM's names.

use std::fmt;
use std::str::FromStr;

use copyproof_mir::Form;
use copyproof_passes::BuiltinPass;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum PassKind {
    Peephole,
    PhiElimination,
    /// Only built in.
    StrongPhiElimination,
    TwoAddress,
    Coalescer,
    MachineCp,
}

/// One or more passes that run one after another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chain(Vec<PassKind>);

impl PassKind {
    /// In the order of LLVM's pipeline.
    pub const ALL: &[Self] = &[
        Self::Peephole,
        Self::PhiElimination,
        Self::StrongPhiElimination,
        Self::TwoAddress,
        Self::Coalescer,
        Self::MachineCp,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Peephole => "peephole-opt",
            Self::PhiElimination => "phi-node-elimination",
            Self::StrongPhiElimination => "strong-phi-elimination",
            Self::TwoAddress => "twoaddressinstruction",
            Self::Coalescer => "register-coalescer",
            Self::MachineCp => "machine-cp",
        }
    }

    /// Also takes the names that some versions of llc and its new pass manager use.
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        match name {
            "simple-register-coalescing" => Some(Self::Coalescer),
            "two-address-instruction" => Some(Self::TwoAddress),
            _ => Self::ALL.iter().copied().find(|pass| pass.name() == name),
        }
    }

    pub(crate) fn builtin(self) -> &'static BuiltinPass {
        BuiltinPass::named(self.name()).expect("every pass is built in")
    }

    /// The form that it takes, and the form that it must leave.
    pub(crate) fn forms(self) -> [Form; 2] {
        match self {
            Self::Peephole => [Form::Ssa, Form::Ssa],
            Self::PhiElimination | Self::StrongPhiElimination => [Form::Ssa, Form::NoPhis],
            Self::TwoAddress => [Form::NoPhis, Form::TwoAddress],
            Self::Coalescer => [Form::TwoAddress, Form::TwoAddress],
            Self::MachineCp => [Form::Allocated, Form::Allocated],
        }
    }
}

impl Chain {
    pub fn passes(&self) -> &[PassKind] {
        &self.0
    }

    pub(crate) fn input_form(&self) -> Form {
        self.0[0].forms()[0]
    }

    /// Two neighbours of which the first needn't leave the form that the second takes.
    pub(crate) fn misfit(&self) -> Option<[PassKind; 2]> {
        self.0
            .windows(2)
            .map(|pair| [pair[0], pair[1]])
            .find(|[first, second]| first.forms()[1] != second.forms()[0])
    }
}

impl From<PassKind> for Chain {
    fn from(pass: PassKind) -> Self {
        Self(vec![pass])
    }
}

impl FromStr for Chain {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let pass = |name: &str| {
            let known: Vec<_> = PassKind::ALL.iter().map(|pass| pass.name()).collect();
            PassKind::from_name(name.trim()).ok_or_else(|| {
                format!("unknown pass `{name}`: the passes are {}", known.join(", "))
            })
        };
        text.split(',').map(pass).collect::<Result<_, _>>().map(Self)
    }
}

impl fmt::Display for Chain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.iter().map(|pass| pass.name()).collect::<Vec<_>>().join(","))
    }
}
