//! What is left of the confirmation in a build without Unicorn.

use super::{Bug, Confirmation};
use crate::target::Llc;

pub(super) fn confirm(failure: &Bug, _: &Llc) -> Option<Confirmation> {
    let account = "Not tried: this build of copyproof leaves Unicorn out.".into();
    failure
        .checked
        .judgement
        .counterexample
        .as_ref()
        .map(|_| Confirmation { is_shown: None, account })
}
