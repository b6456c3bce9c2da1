//! The passes that can be named, and what copyproof does with each.

use super::table::PASSES;
use super::{Chain, Llc, PassInfo, PassRef, TargetChoice};
use crate::error::Result;

/// Between them, they show every pass of llc's pipelines.
const PIPELINES: [&[&str]; 2] = [&["-O3"], &["-O0", "-global-isel"]];

/// One pass.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ListedPass {
    /// What `--pass` calls it.
    pub name: &'static str,
    /// Whether it runs with no llc.
    pub is_built_in: bool,
    /// Whether the generator has input for it.
    pub is_fuzzed: bool,
    /// Whether the model covers all that it does. Other passes are proved where they happen to keep
    /// to it.
    pub is_proved: bool,
}

/// The passes of the table. With an `llc`, those of them that it has, and then the rest of its own.
pub fn listed_passes(llc: Option<&Llc>) -> Result<Vec<ListedPass>> {
    let mut rows: Vec<PassRef> = PASSES.iter().filter(|pass| pass.is_modelled()).collect();
    if let Some(llc) = llc {
        let mut names = Vec::new();
        for flags in PIPELINES {
            names.extend(
                llc.machine_passes(&flags.iter().map(ToString::to_string).collect::<Vec<_>>())?,
            );
        }
        let is_offered = |name: &str| names.iter().any(|own| own == name);
        rows.retain(|pass| {
            pass.in_place_of.is_none()
                && is_offered(
                    pass.selected_by.map_or(pass.llc_name(llc.version), |(_, other)| other),
                )
        });
        for pass in names.iter().filter_map(|name| PassInfo::named(name).ok()) {
            rows.extend((!rows.contains(&pass)).then_some(pass));
        }
    }
    let listed = |pass: PassRef| ListedPass {
        name: pass.name,
        is_built_in: pass.builtin().is_some(),
        is_fuzzed: pass.is_modelled(),
        is_proved: pass.is_modelled(),
    };
    Ok(rows.into_iter().map(listed).collect())
}

impl TargetChoice {
    /// Each pass that the generator has input for and that such a target has.
    pub(crate) fn every_fuzzed_pass(&self) -> Vec<Chain> {
        // An llc that can't be asked fails with its own message once a pass is to run on it.
        let llc = self.llc.as_deref().and_then(|path| Llc::open(path).ok());
        match llc.and_then(|llc| listed_passes(Some(&llc)).ok()) {
            Some(all) => all
                .iter()
                .filter(|own| own.is_fuzzed)
                .filter_map(|own| own.name.parse().ok())
                .collect(),
            None => self.passes().into_iter().map(Chain::from).collect(),
        }
    }
}
