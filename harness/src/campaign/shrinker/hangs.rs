//! A function on which the target hangs costs a time limit on every run, so few are looked into.

use std::time::Instant;

use copyproof_mir::Function;
use copyproof_oracle::{Judgement, Verdict};

use super::{Hit, Shrinker};
use crate::check::Checked;
use crate::error::Result;
use crate::target::Failure;

impl Shrinker<'_> {
    /// The verdict on a function that outlasted the campaign's patience. Only a chain's first hang
    /// is given the user's whole time limit.
    pub(in crate::campaign) fn wait_out(
        &self,
        function: &Function,
        is_old: bool,
    ) -> Result<Checked> {
        let (running, patience) = (self.running, self.checkers.patience);
        let timeout = running.campaign.target.timeout;
        let hung = Failure::Hung(patience);
        if patience == timeout || self.known_hang().is_some_and(|(_, was_old)| is_old || !was_old) {
            return Ok(Checked::bare(hung.judgement()));
        }
        let can_wait = running.budget() / 4 >= timeout || running.folder().findings.len() == 0;
        let checker = self.checkers.patient(self.options)?;
        let checked = if can_wait { checker.check_one(function, running.end)? } else { None };
        let reason = format!("{hung}, and the campaign was too short to wait for its time limit");
        let undecided = Judgement::because(Verdict::Unproved, hung.cause(), reason);
        Ok(checked.unwrap_or(Checked::bare(undecided)))
    }

    /// The chain's finding of a hang, and whether that is old.
    pub(in crate::campaign) fn known_hang(&self) -> Option<(String, bool)> {
        self.running.folder().findings.hang_of(&self.checkers.chain)
    }

    pub(super) fn bucket_hang(&self, mut failure: Hit) -> Result<String> {
        if let Some((id, _)) =
            self.known_hang().filter(|(_, was_old)| failure.checked.is_old() || !was_old)
        {
            return Ok(id);
        }
        let (running, timeout) = (self.running, self.running.campaign.target.timeout);
        let time = (running.budget() / 6).min(timeout.saturating_mul(3));
        if time >= timeout {
            let last = running.shrinking_deadline();
            let deadline = [Instant::now().checked_add(time), last].into_iter().flatten().min();
            let shrunk = self.shrink(vec![failure.clone()], deadline)?.remove(0);
            // Shrinking was hasty, and may have left something that is only slow.
            let again = self.checkers.patient(&shrunk.options)?.check_one(&shrunk.function, last);
            if let Ok(Some(checked)) = again
                && checked.judgement.verdict == Verdict::Hung
            {
                failure = Hit { checked, ..shrunk };
            }
        }
        self.record(&failure, None)
    }
}
