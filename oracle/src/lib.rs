//! Decides whether one machine function refines another, in three ways.
//!
//! - `semantics` gives each instruction its one meaning, and `machine` says what it does to the
//!   registers. Both are generic over the kind of value.
//! - `execute` runs them on concrete bits: the reference interpreter.
//! - `prove` runs them on a value graph, and on Z3's terms where structure isn't enough.
//! - `emulate` runs real machine code in Unicorn, as a check on `semantics`. It shares with the
//!   others which cells a pseudo-instruction moves (`transfer`) and which a call observes.
//!
//! [`judge`] combines the three into a [`Verdict`]. Nothing here knows how a pass works.
//!
//! ```
//! use copyproof_oracle::{Settings, Verdict, judge};
//!
//! let function = |source: &str| {
//!     let text = format!(
//!         "name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $x1, $x2
//!     $x3 = COPY $x1
//!     $x0 = ADDXri {source}, 1, 0
//!     RET_ReallyLR implicit $x0"
//!     );
//!     copyproof_mir::parse(&text).unwrap().functions.remove(0)
//! };
//! let verdict = |source| judge(&function("$x3"), &function(source), &Settings::default()).verdict;
//! assert_eq!(verdict("$x1"), Verdict::Proved);
//! assert_eq!(verdict("$x2"), Verdict::Miscompiled);
//! ```

mod budget;
mod cause;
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

use std::sync::atomic::{AtomicBool, Ordering};

pub use cause::{Cause, Conflict, Obstacle, Side, Spot};
#[cfg(feature = "unicorn")]
pub use emulate::foreign::{Deviation, ForeignCode, run_foreign};
#[cfg(feature = "unicorn")]
pub use emulate::image::Image;
pub use encode::machine_words;
pub use judge::{Original, Settings, SolverUse, judge};
pub use smt::z3_version;
pub use standalone::{ObservedValue, RunEvent, RunOptions, RunReport, run};
pub use value::Known;
pub use verdict::{
    BlockRelation, Counterexample, FirstDifference, Judgement, Oracle, StaleDebugValue,
    TakenBranch, Verdict, WrongValue,
};

/// Whether this build links Unicorn.
pub const HAS_UNICORN: bool = cfg!(feature = "unicorn");

static LEAVES_UNICORN_OUT: AtomicBool = AtomicBool::new(false);

/// From now on Unicorn is never started. It ends the whole process if it can't map its buffer.
pub fn leave_unicorn_out() {
    LEAVES_UNICORN_OUT.store(true, Ordering::Relaxed);
}

/// Whether it is linked, and not left out.
pub fn can_run_unicorn() -> bool {
    HAS_UNICORN && !LEAVES_UNICORN_OUT.load(Ordering::Relaxed)
}
