//! Counts of what has been judged.

use std::collections::BTreeMap;

use copyproof_mir::Function;
use copyproof_oracle::Verdict;

use crate::Checked;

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
}

impl Tally {
    pub fn count(&mut self, original: &Function, checked: &Checked) {
        self.functions += 1;
        self.changed += u64::from(checked.changed);
        self.instructions += original.instruction_count() as u64;
        self.audited += u64::from(checked.judgement.audited);
        *self.verdicts.entry(checked.judgement.verdict).or_default() += 1;
    }
}
