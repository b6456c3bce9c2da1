//! The built-in register-copy passes, and the faults that can be seeded in them.
//!
//! Given a function that verifies, a pass with no fault leaves one that verifies and refines it.
//! A pass never calls the oracle, and does no I/O.

mod fault;
mod machine_cp;

pub use fault::Fault;
pub use machine_cp::machine_cp;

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
