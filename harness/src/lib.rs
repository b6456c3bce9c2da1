//! Everything that touches files and processes: targets, campaigns, the reducer and case files.
//!
//! A [`Checker`] runs a [`Chain`] of passes on a [`Target`] and has the oracles judge the result.
//! [`reduce`], [`replay`] and [`Campaign`] are all built on it.
//!
//! ```
//! use copyproof_harness::mir::parse;
//! use copyproof_harness::oracle::{Settings, Verdict};
//! use copyproof_harness::{Checker, Fault, TargetChoice};
//!
//! let module = parse(
//!     "
//! name: f
//! tracksRegLiveness: true
//! body: |
//!   bb.0:
//!     liveins: $x1
//!     renamable $x2 = COPY renamable $x1
//!     renamable $x1 = ADDXri renamable $x1, 1, 0
//!     renamable $x0 = ADDXrr renamable $x2, renamable $x1
//!     RET_ReallyLR implicit $x0
//! ",
//! )?;
//! let mut target = TargetChoice::default();
//! target.fault = Fault::from_name("ignore-source-clobber");
//! let checker = Checker::new(&target, "machine-cp".parse()?, Settings::default())?;
//! assert_eq!(checker.check(&module)?[0].judgement.verdict, Verdict::Miscompiled);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Each module uses only those that stand before it here.
mod error;

mod files;

mod target;

mod check;

mod campaign;

mod report;

pub mod fuzz_targets;

pub use campaign::{Campaign, Finding, InputKind, Limit, Progress, Summary, Tally, generate};
pub use check::{
    Case, Checked, Checker, Evidence, Failing, FailingPair, Header, Judged, JudgedStage, KnownCase,
    Listener, OpenStage, PassChoice, Pipeline, Replayed, Request, Stage, Standing, Versions,
    check_pair, reduce, reduce_with_progress, replay, replayable_files, stale_variables_warning,
};
pub use copyproof_mir as mir;
pub use copyproof_oracle as oracle;
pub use copyproof_passes::Fault;
pub use error::{Error, Result};
pub use report::{Absent, Overview, Review, WriteUp, explanation, relation, write_up};
pub use target::{
    Chain, Frontend, ListedPass, Llc, Pass, PassKind, Source, Target, TargetChoice, TargetKind,
    fit_address_space, installed_clangs, listed_passes, stop_on_signals,
};
