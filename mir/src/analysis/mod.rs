//! Analyses that more than one crate needs.

mod cfg;
mod footprint;
mod liveness;

pub use cfg::Cfg;
pub use footprint::Footprint;
pub use liveness::{LiveCells, Liveness, recompute_live_ins};
