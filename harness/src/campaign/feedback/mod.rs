//! Chooses which functions to mutate, for targets that show no coverage.
//!
//! What a pass did is read from the difference between its input and its output, as a set of
//! [`Edit`]s. A rare edit comes from a rare path through the pass, so its input is worth varying.

mod corpus;
mod edits;

pub(crate) use corpus::Corpus;
pub(crate) use edits::{Edit, edits};
