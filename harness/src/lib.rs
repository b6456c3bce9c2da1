//! Everything that touches files and processes: targets, campaigns, the reducer and case files.
//!
//! A [`Checker`] runs a [`Chain`] of passes on a [`Target`] and has the oracles judge the result.
//! [`reduce`], [`replay`] and [`Campaign`] are all built on it.

mod campaign;
mod case;
mod check;
mod error;
mod feedback;
mod filing;
mod folder;
pub mod fuzz_targets;
mod generate;
mod interrupt;
mod overview;
mod pass;
mod real;
mod reduce;
mod replay;
mod report;
mod signature;
mod target;

pub use campaign::{Campaign, Finding, Limit, Progress, Summary, Tally};
pub use case::{Case, Header, TargetKind};
pub use check::{Checked, Checker, check_pair};
pub use copyproof_mir as mir;
pub use copyproof_oracle as oracle;
pub use copyproof_passes::Fault;
pub use error::{Error, Result};
pub use filing::{WriteUp, write_up};
pub use generate::generate;
pub use interrupt::stop_on_signals;
pub use overview::{Absent, Overview, Review};
pub use pass::{Chain, PassKind};
pub use real::{Frontend, Pipeline, Source, Stage};
pub use reduce::reduce;
pub use replay::{Replayed, Standing, replay, replayable_files};
pub use report::{explanation, relation};
pub use target::{Llc, Pass, Target, TargetChoice, installed_clangs};
