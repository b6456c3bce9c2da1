//! Gets each finding of an llc ready to file, without keeping the search waiting.

use std::time::{Duration, Instant};

use copyproof_oracle::Verdict;

use super::Finding;
use super::running::Running;
use crate::check::Case;
use crate::error::{Error, Result};
use crate::target::is_interrupted;

/// Against the clock, the share of the time that may go into write-ups before the end.
const SHARE: f64 = 0.1;

/// How long after the time is up they may still try other versions of LLVM.
const GRACE: Duration = Duration::from_secs(3);

/// A hang costs the whole time limit on each version, so it gets only so many limits in all.
const LIMITS_FOR_A_HANG: u32 = 2;

impl Running<'_> {
    /// Does those that there is time for. With a count they all wait for the end, when the cases
    /// have stopped changing.
    pub(super) fn keep_up_with_write_ups(&self) -> Result<()> {
        let room = || self.effort().mul_f64(SHARE).saturating_sub(self.spent_writing_up());
        while self.end.is_some() && !self.is_over() && !room().is_zero() {
            let fits = |finding: &Finding| time_for(finding, self).is_none_or(|t| t <= room());
            if !self.write_one_up(fits)? {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn finish_write_ups(&self) -> Result<()> {
        while !is_interrupted() && self.write_one_up(|_| true)? {}
        Ok(())
    }

    pub(super) fn spent_writing_up(&self) -> Duration {
        *self.writing_up.lock().expect("nothing panics with the lock held")
    }

    /// Says whether any was waiting.
    fn write_one_up(&self, fits: impl Fn(&Finding) -> bool) -> Result<bool> {
        let (target, start) = (&self.campaign.target, Instant::now());
        // Nobody files a case at its full size.
        let llc = target.llc.as_ref().filter(|_| self.campaign.reduce);
        let is_news = |finding: &Finding| {
            self.known.with_id(&finding.id).is_none() && fits(finding) && !finding.is_old()
        };
        let claim = llc.and_then(|_| {
            let findings = &mut self.folder().findings;
            findings
                .claim(is_news)
                .or_else(|| findings.claim(|finding| fits(finding) && !finding.is_old()))
        });
        let Some((finding, rank)) = claim else { return Ok(false) };
        let own = time_for(&finding, self).and_then(|time| start.checked_add(time));
        let deadline = own.into_iter().chain(self.end.map(|end| end + GRACE)).min();
        let outcome = self.author.write_up(&Case::read(&finding.path)?, target, deadline);
        *self.writing_up.lock().expect("nothing panics with the lock held") += start.elapsed();
        let written = match outcome {
            // It will have taken the programs that were stopped for failures.
            _ if is_interrupted() => {
                return self.folder().findings.release(&finding.id).map(|()| false);
            }
            Err(error @ Error::File { .. }) => return Err(error),
            Err(error) => {
                self.progress.warned(&format!("{} is not written up: {error}", finding.id));
                None
            }
            Ok(written) => Some(written),
        };
        self.folder().findings.note_write_up(&finding.id, &rank, written)?;
        Ok(true)
    }
}

fn time_for(finding: &Finding, running: &Running) -> Option<Duration> {
    let timeout = running.campaign.target.timeout;
    (finding.verdict == Verdict::Hung).then(|| timeout.saturating_mul(LIMITS_FOR_A_HANG))
}
