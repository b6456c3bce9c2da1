//! Failures that start from LLVM IR: finding them in llc's pipeline, shrinking the IR, and showing a
//! wrong value with a whole program.

mod evidence;
#[cfg_attr(not(feature = "unicorn"), path = "no_link.rs")]
mod link;
mod shrink;
mod trace;
mod witness;

pub use self::evidence::Evidence;
pub(crate) use self::evidence::is_wrong_value;
pub(crate) use self::shrink::{IrFailure, MirFailure};
pub(crate) use self::trace::{Traced, Tracer};
pub(crate) use self::witness::fails_only_when_optimised;
