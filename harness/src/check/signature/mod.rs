//! Groups failures by their likely cause, and gives each group its id.

mod change;
mod mechanism;
mod symptom;
mod trigger;

use std::collections::BTreeSet;
use std::hash::Hasher;

use copyproof_generate::Aim;
use copyproof_mir::Function;

use self::change::Change;
pub(crate) use self::symptom::Symptom;
use self::symptom::VALUE_ENDED;
use super::Case;
use crate::target::{Chain, PassRef};

/// The most unusual thing that `before` holds or that `pass` did to it, if anything is unusual.
pub(super) fn trigger_of(
    pass: PassRef,
    before: &Function,
    after: Option<&Function>,
) -> Option<String> {
    let change = Change { before, after: after.unwrap_or(before) };
    let name = if pass.aim == Some(Aim::Copies) {
        mechanism::describe(&change, "")
    } else {
        trigger::describe(&change, pass.aim, "")
    };
    Some(name).filter(|name| name.contains(char::is_alphabetic))
}

/// Everything of that kind but the weak hints.
pub(super) fn triggers_of(
    pass: PassRef,
    before: &Function,
    after: Option<&Function>,
) -> BTreeSet<&'static str> {
    let change = Change { before, after: after.unwrap_or(before) };
    if pass.aim == Some(Aim::Copies) {
        mechanism::all(&change)
    } else {
        trigger::all(&change, pass.aim)
    }
}

/// Whether it has `trigger`, even if that isn't the most unusual thing about it.
pub(super) fn shows_trigger(
    pass: PassRef,
    before: &Function,
    after: Option<&Function>,
    trigger: &str,
) -> bool {
    let change = Change { before, after: after.unwrap_or(before) };
    if pass.aim == Some(Aim::Copies) {
        mechanism::shows(&change, trigger)
    } else {
        trigger::all(&change, pass.aim).contains(trigger)
    }
}

impl Symptom {
    /// The id of the finding that a failure belongs to, if that can be told before it is shrunk.
    pub(crate) fn id_without_case(&self, chain: &Chain) -> Option<String> {
        (!self.is_broad).then(|| self.hashed(chain, &self.phrase))
    }

    /// The id of the finding that a shrunk case belongs to, such as `machine-cp-3fa91c`.
    pub(crate) fn id(&self, chain: &Chain, before: &Function, after: Option<&Function>) -> String {
        self.id_without_case(chain).unwrap_or_else(|| {
            let change = Change { before, after: after.unwrap_or(before) };
            let aims = chain.rows().iter().filter_map(|pass| pass.aim);
            if let aim @ Some(_) = aims.rev().find(|aim| *aim != Aim::Copies) {
                return self.hashed(chain, &trigger::describe(&change, aim, &self.phrase));
            }
            let mechanism = mechanism::describe(&change, &self.phrase);
            // One change of flags may end a value, or only leave a flag stale.
            let kind = if self.phrase.contains(VALUE_ENDED) { VALUE_ENDED } else { "" };
            self.hashed(chain, &(mechanism + kind))
        })
    }

    fn hashed(&self, chain: &Chain, cause: &str) -> String {
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(format!("{} {cause}", self.verdict).as_bytes());
        let hash = hasher.finish();
        format!(
            "{}-{:06x}",
            chain.to_string().replace(',', "+"),
            (hash ^ hash >> 24 ^ hash >> 48) & 0xff_ffff
        )
    }
}

impl Case {
    /// The id of the finding that each function stands for. None if no failure is expected.
    pub fn finding_ids(&self) -> Vec<String> {
        let Some(header) = self.header.as_ref().filter(|header| header.expect.is_failure()) else {
            return Vec::new();
        };
        let symptom = Symptom::of_header(header);
        let id = |function| symptom.id(&header.chain, function, self.result_of(function));
        self.module.functions.iter().map(id).collect()
    }
}
