//! Counts of what has been judged.

use std::collections::BTreeMap;

use copyproof_mir::Function;
use copyproof_oracle::Verdict;

use crate::{Checked, PassKind};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    pub functions: u64,
    pub changed: u64,
    /// Of the originals.
    pub instructions: u64,
    /// Proofs of which Z3 checked every block.
    pub audited: u64,
    pub verdicts: BTreeMap<Verdict, u64>,
    /// For each built-in pass that ran, how often each of its mechanisms fired.
    pub mechanisms: BTreeMap<PassKind, BTreeMap<&'static str, u64>>,
}

impl Tally {
    pub fn count(&mut self, original: &Function, checked: &Checked) {
        self.functions += 1;
        self.changed += u64::from(checked.changed);
        self.instructions += original.instruction_count() as u64;
        self.audited += u64::from(checked.judgement.audited);
        *self.verdicts.entry(checked.judgement.verdict).or_default() += 1;
        for (pass, fired) in &checked.fired {
            let totals = self.mechanisms.entry(*pass).or_default();
            for (name, count) in pass.builtin().mechanisms.iter().zip(fired) {
                *totals.entry(name).or_default() += u64::from(*count);
            }
        }
    }
}
