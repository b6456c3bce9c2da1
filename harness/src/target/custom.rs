//! Someone's own Rust pass as a target.

use std::fmt;

use copyproof_mir::{Abi, Function};

use super::PassKind;

/// A pass written in Rust, to be fuzzed, judged and shrunk like a built-in one.
///
/// Put it in [`TargetChoice::custom`](crate::TargetChoice::custom), and give that to a
/// [`Campaign`](crate::Campaign) or a [`Checker`](crate::Checker). `examples/own_pass.rs` does so.
pub trait Pass: Send + Sync {
    /// The pass of LLVM whose place it takes. That decides which form of MIR it gets and must leave.
    fn kind(&self) -> PassKind;

    /// Transforms a well-formed function. `abi` names the registers that matter outside it.
    ///
    /// It is called from several threads. A panic is a `crashed` verdict, but nothing stops a pass
    /// that never returns: run one that might through `--exec`.
    fn run(&self, function: &mut Function, abi: &Abi);
}

impl fmt::Debug for dyn Pass {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "your own {}", self.kind().name())
    }
}
