//! Judges one dump of real code against another, a function at a time, so that memory doesn't grow with the module.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use copyproof_mir::{Function, Module};
use copyproof_oracle::{Judgement, Settings};
use rayon::prelude::*;

use super::Checked;
use super::stored::{NO_RESULT, check_result, unmatched};
use crate::error::Result;
use crate::target::{Dump, Listing, PassRef};

/// Which functions to judge, and which to hand back whole.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'w> {
    pub(super) only: Option<&'w str>,
    /// The names of those to judge, unless that is all.
    pub(super) among: Option<&'w HashSet<String>>,
    /// Whether one that is proved comes back as its name alone.
    pub(super) drops_proved: bool,
}

/// Each function of `before` that is wanted, and the verdict on what `passes` have made of it. `is_accused` says
/// which must come back whole in any case.
pub(super) fn check_dumps(
    [before, after]: [&Dump; 2],
    passes: &[PassRef],
    settings: &Settings,
    wanted: Wanted,
    is_accused: impl Fn(&str) -> bool + Sync,
) -> Result<(Module, Vec<Checked>)> {
    // A pass that must leave another form can be wrong by doing nothing.
    let trusts_text = settings.spares_unchanged()
        && settings.forms[0] == settings.forms[1]
        && Arc::ptr_eq(&before.head, &after.head);
    let results: HashMap<_, _> = after.functions.iter().map(|own| (&own.name, own)).collect();
    let (module, debug_info) = (after.head.module(), OnceLock::new());
    let check = |listing: &Listing| {
        let (text, is_dropped) =
            (before.text(listing)?, wanted.drops_proved && !is_accused(&listing.name));
        let dropped = |checked| {
            (
                Function::new(&listing.name),
                Checked { size: Some(listing.instructions), after: None, ..checked },
            )
        };
        let Some(theirs) = results.get(&listing.name) else {
            return Ok((before.read(listing, &text)?, unmatched(NO_RESULT)));
        };
        let their_text = after.text(theirs)?;
        if trusts_text && is_dropped && text == their_text {
            return Ok(dropped(Checked::bare(Judgement::unchanged())));
        }
        let original = before.read(listing, &text)?;
        let mut checked =
            check_result(&original, after.read(theirs, &their_text)?, passes, settings);
        checked.find_source(&module, &debug_info);
        Ok(if is_dropped && checked.is_proved() { dropped(checked) } else { (original, checked) })
    };
    let mut listed = before.listed(wanted.only);
    listed.retain(|own| wanted.among.is_none_or(|names| names.contains(&own.name)));
    let (functions, verdicts) = listed.into_par_iter().map(check).collect::<Result<_>>()?;
    Ok((Module { functions, ..before.head.module() }, verdicts))
}
