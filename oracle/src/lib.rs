//! Decides whether one machine function refines another, in three independent ways.
//!
//! - `semantics` gives each instruction its one meaning, and `machine` says what it does to the
//!   registers. Both are generic over the kind of value.
//! - `execute` runs them on concrete bits: the reference interpreter.
//! - `prove` runs them on a value graph, and on Z3's terms where structure isn't enough.
//! - `emulate` uses neither. It runs real machine code in Unicorn, as a check on both.
//!
//! [`judge`] combines the three into a [`Verdict`]. Nothing here knows how a pass works.

#[cfg_attr(not(feature = "unicorn"), path = "emulate/absent.rs")]
mod emulate;
mod encode;
mod execute;
mod judge;
mod machine;
mod prove;
mod refute;
mod semantics;
mod smt;
mod standalone;
mod transfer;
mod value;
mod verdict;

#[cfg(feature = "unicorn")]
pub use emulate::foreign::{Deviation, ForeignCode, run_foreign};
pub use encode::machine_words;
pub use judge::{Original, Settings, SolverUse, judge};
pub use smt::z3_version;
pub use standalone::{ObservedValue, RunEvent, RunOptions, RunReport, run};
pub use value::Known;
pub use verdict::{BlockRelation, Counterexample, Judgement, Oracle, Verdict, WrongValue};

/// Whether this build links Unicorn.
pub const HAS_UNICORN: bool = cfg!(feature = "unicorn");
