//! Shrinks an original together with its stored result.

use std::path::PathBuf;
use std::time::Instant;

use copyproof_generate::{shrink_pair, standalone};
use copyproof_mir::{Function, Module};
use copyproof_oracle::{Settings, Verdict, judge};

use super::checked::guarded;
use super::{Case, Checked, Header, Symptom};
use crate::target::Chain;

/// An original whose stored result isn't proved.
#[non_exhaustive]
pub struct FailingPair {
    /// The original, with its embedded IR.
    pub module: Module,
    /// The verdict, and the result.
    pub checked: Checked,
    pub(super) chain: Chain,
    pub(super) settings: Settings,
}

impl FailingPair {
    /// Shrinks both sides for as long as they part at the same kind of instruction, and no less
    /// clearly. `progress` gets the size of each new original.
    pub fn reduce(&mut self, deadline: Option<Instant>, progress: &dyn Fn(usize)) {
        let is_in_time = || deadline.is_none_or(|deadline| Instant::now() < deadline);
        let Some(after) = &self.checked.after else { return };
        if self.adopt([&self.module.functions[0], after].map(standalone)) {
            self.module.embedded_ir = None;
        }
        while let (Some(after), Some(first)) =
            (&self.checked.after, &self.checked.judgement.first_difference)
        {
            let pair = [&self.module.functions[0], after];
            let candidates = shrink_pair(pair, &self.settings.abi, first.locations[0]);
            if !candidates.take_while(|_| is_in_time()).any(|candidate| self.adopt(candidate)) {
                return;
            }
            progress(self.module.functions[0].instruction_count());
        }
    }

    /// The case that records it.
    pub fn case(&self, path: PathBuf) -> Case {
        let header = Header::of_pair(self.chain.clone(), &self.settings, &self.checked);
        Case { path, module: self.module.clone(), header: Some(header) }
    }

    fn adopt(&mut self, [before, after]: [Function; 2]) -> bool {
        let judgement = guarded(|| judge(&before, &after, &self.settings));
        let checked = Checked::new(judgement, &before, Some(after));
        let is_as_clear = match (self.checked.judgement.verdict, checked.judgement.verdict) {
            (Verdict::Unproved, Verdict::Suspect) => true,
            (Verdict::Unproved | Verdict::Suspect, Verdict::Miscompiled) => true,
            _ => Symptom::of(&checked) == Symptom::of(&self.checked),
        };
        let is_same = is_as_clear
            && parting(&before, &checked) == parting(&self.module.functions[0], &self.checked);
        if is_same {
            (self.module.functions[0], self.checked) = (before, checked);
        }
        is_same
    }
}

/// The opcodes at the first difference.
fn parting<'f>(before: &'f Function, checked: &'f Checked) -> Option<[Option<&'f str>; 2]> {
    let (places, pair) =
        (checked.judgement.first_difference.as_ref()?.locations, [before, checked.after.as_ref()?]);
    Some([0, 1].map(|side| {
        Some(pair[side].blocks[places[side].block].instructions.get(places[side].index)?.name())
    }))
}
