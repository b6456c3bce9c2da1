//! The top layer: puts verdicts, findings and campaigns into words, pages and tests.

mod absent;
mod campaign;
mod diff;
mod explanation;
mod folder;
mod html;
mod junit;
mod markdown;
mod merge;
mod overview;
mod write_up;

pub use self::absent::Absent;
pub use self::explanation::{explanation, relation};
pub use self::overview::{Overview, Review};
pub use self::write_up::{WriteUp, write_up};
