//! Everything that touches files and processes: targets, campaigns, the reducer and case files.
//!
//! A [`Checker`] runs a [`Chain`] of passes on a [`Target`] and has the oracles judge the result.
//! [`reduce`], [`replay`] and [`Campaign`] are all built on it.

mod campaign;
mod case;
mod check;
mod error;
pub mod fuzz_targets;
mod generate;
mod pass;
mod reduce;
mod replay;
mod report;
mod signature;
mod target;

pub use campaign::{Campaign, Finding, Limit, Progress, Tally};
pub use case::{Case, Header, TargetKind};
pub use check::{Checked, Checker, check_pair};
pub use copyproof_mir as mir;
pub use copyproof_oracle as oracle;
pub use copyproof_passes::Fault;
pub use error::{Error, Result};
pub use generate::generate;
pub use pass::{Chain, Pass};
pub use reduce::reduce;
pub use replay::{Replayed, Standing, replay, replayable_files};
pub use report::{explanation, relation};
pub use target::{Llc, Target, TargetChoice, installed_clangs};
