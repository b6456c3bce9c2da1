//! The second layer: has the oracles judge what a target does, and keeps, replays, shrinks and
//! groups the failures.

mod artifact;
mod baseline;
mod cache;
mod case;
mod checked;
mod checker;
mod dumps;
mod failing;
mod from_ir;
mod hidden;
mod known;
mod pipeline;
mod reduce;
mod reduce_pair;
mod replay;
mod request;
mod signature;
mod spans;
mod stored;
mod versions;

pub(crate) use self::artifact::{decode_input, is_artifact, read_any};
pub(crate) use self::baseline::{Baseline, is_old};
pub use self::case::{Case, Header};
pub(crate) use self::case::{PROGRAM, TEST, beside};
pub use self::checked::{Checked, OpenStage, stale_variables_warning};
pub use self::checker::Checker;
pub(crate) use self::checker::{Transformed, alone};
pub use self::failing::Failing;
pub use self::from_ir::Evidence;
pub(crate) use self::from_ir::{
    IrFailure, MirFailure, Traced, Tracer, fails_only_when_optimised, is_wrong_value,
};
pub use self::known::KnownCase;
pub(crate) use self::known::{Known, known_cases};
pub use self::pipeline::{Pipeline, Stage};
pub(crate) use self::reduce::reduce_all;
pub use self::reduce::{reduce, reduce_with_progress};
pub use self::reduce_pair::FailingPair;
pub(crate) use self::replay::is_mir;
pub use self::replay::{Replayed, Standing, replay, replayable_files};
pub use self::request::{Judged, JudgedStage, Listener, PassChoice, Request};
pub(crate) use self::signature::Symptom;
pub use self::stored::check_pair;
pub use self::versions::Versions;
pub(crate) use self::versions::verdict_on;
