//! The third layer: generates, transforms, judges, groups and shrinks, on every core.
//!
//! The unit of work is an [`epoch`]: a fixed range of one chain's functions, with its own options,
//! corpus and budget for shrinking. With a count, what an epoch finds depends on nothing outside
//! it, so the results are the same however epochs are dealt to threads, shards and restarts.

mod dice;
mod epoch;
mod feedback;
mod fit;
pub(crate) mod folder;
mod ir;
mod options;
mod plan;
mod running;
mod schedule;
mod shrinker;
mod source;
mod starting_points;
mod stats;
mod summary;
mod triage;
mod write_ups;

pub(crate) use self::plan::Author;
pub use self::plan::{Campaign, InputKind, Limit, Progress};
pub(crate) use self::schedule::run;
pub use self::starting_points::generate;
pub(crate) use self::stats::Stats;
pub use self::stats::Tally;
pub(crate) use self::summary::Learnt;
pub use self::summary::{Finding, Summary};
