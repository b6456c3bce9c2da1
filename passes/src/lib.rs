//! The built-in register-copy passes, and the faults that can be seeded in them.
//!
//! Given a function that verifies in the form that it takes, a pass with no fault leaves one that
//! verifies and refines it. A pass never calls the oracle, and does no I/O.
//!
//! ```
//! use copyproof_mir::{Abi, AbiOptions, parse};
//! use copyproof_passes::{BuiltinPass, Options};
//!
//! let text = "
//! name: f
//! tracksRegLiveness: true
//! body: |
//!   bb.0:
//!     liveins: $x0
//!     $x1 = COPY $x0
//!     $x0 = COPY $x1
//!     RET_ReallyLR implicit $x0
//! ";
//! let mut function = parse(text)?.functions.remove(0);
//! let abi = Abi::of(&function, &AbiOptions::default());
//! BuiltinPass::named("machine-cp").unwrap().run(&mut function, &abi, &Options::default());
//! assert_eq!(function.instruction_count(), 1);
//! # Ok::<(), copyproof_mir::ParseError>(())
//! ```

mod analysis;
mod coalescer;
mod fault;
mod fresh;
mod machine_cp;
mod mechanism;
mod peephole;
mod phi;
mod phi_elimination;
mod properties;
mod select;
mod strong_phi;
mod two_address;

use copyproof_mir::{Abi, Function};

pub use fault::Fault;
use mechanism::Counts;

/// One of the built-in passes.
pub struct BuiltinPass {
    /// LLVM's name for it.
    pub name: &'static str,
    /// The names of the things that it can do.
    pub mechanisms: &'static [&'static str],
    transform: fn(&mut Function, &Abi, &Options, &Counts),
}

/// How the passes run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Whether `ORR d, zr, s` counts as a copy, as it must once `COPY` has been lowered.
    pub moves_are_copies: bool,
    /// Whether to leave nested spills and reloads unfolded.
    pub keep_spill_chains: bool,
    /// A safety condition to drop, which makes the pass wrong on purpose.
    pub fault: Option<Fault>,
}

impl BuiltinPass {
    /// In the order of the pipeline.
    pub const ALL: &[Self] = &[
        Self { name: "peephole-opt", mechanisms: peephole::MECHANISMS, transform: peephole::run },
        Self {
            name: "phi-node-elimination",
            mechanisms: phi_elimination::MECHANISMS,
            transform: phi_elimination::run,
        },
        Self {
            name: "strong-phi-elimination",
            mechanisms: strong_phi::MECHANISMS,
            transform: strong_phi::run,
        },
        Self {
            name: "twoaddressinstruction",
            mechanisms: two_address::MECHANISMS,
            transform: two_address::run,
        },
        Self {
            name: "register-coalescer",
            mechanisms: coalescer::MECHANISMS,
            transform: coalescer::run,
        },
        Self { name: "machine-cp", mechanisms: machine_cp::MECHANISMS, transform: machine_cp::run },
    ];

    /// By LLVM's name.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|pass| pass.name == name)
    }

    /// Transforms `function`, and returns how often each of [`Self::mechanisms`] fired.
    ///
    /// The function must be in the form that the pass takes, with no flaw but stale flags.
    pub fn run(&self, function: &mut Function, abi: &Abi, options: &Options) -> Vec<u32> {
        let counts = Counts::new(self.mechanisms.len());
        (self.transform)(function, abi, options, &counts);
        counts.into_vec()
    }
}

impl Options {
    /// Whether the safety condition that `fault` drops is in force.
    pub(crate) fn guards(&self, fault: Fault) -> bool {
        self.fault != Some(fault)
    }
}
