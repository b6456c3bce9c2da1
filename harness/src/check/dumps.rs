//! Judges one dump of real code against another, a function at a time, so that memory doesn't grow with the module.

use std::collections::HashMap;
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
    /// Whether one that is proved comes back as its name alone.
    pub(super) drops_proved: bool,
}

/// Each function of `before` that is wanted, and the verdict on what `pass` has made of it. `is_accused` says
/// which must come back whole in any case.
pub(super) fn check_dumps(
    [before, after]: [&Dump; 2],
    pass: PassRef,
    settings: &Settings,
    wanted: Wanted,
    is_accused: impl Fn(&str) -> bool + Sync,
) -> Result<(Module, Vec<Checked>)> {
    let mut settings = settings.clone();
    settings.forms = pass.forms;
    // A pass that must leave another form can be wrong by doing nothing.
    let trusts_text = settings.spares_unchanged()
        && pass.forms[0] == pass.forms[1]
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
            check_result(&original, after.read(theirs, &their_text)?, &[pass], &settings);
        checked.find_source(&module, &debug_info);
        Ok(if is_dropped && checked.is_proved() { dropped(checked) } else { (original, checked) })
    };
    let (functions, verdicts) =
        before.listed(wanted.only).into_par_iter().map(check).collect::<Result<_>>()?;
    Ok((Module { functions, ..before.head.module() }, verdicts))
}
