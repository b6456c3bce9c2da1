//! Analyses that more than one crate needs.

mod cfg;
mod dominators;
mod footprint;
mod liveness;
mod spill_slots;

pub use cfg::Cfg;
pub use dominators::Dominators;
pub use footprint::Footprint;
pub use liveness::{LiveCells, Liveness, recompute_live_ins};
pub use spill_slots::{SlotAccess, SpillSlots};
