//! Gets each finding of an llc ready to file, without keeping the search waiting.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use copyproof_oracle::Verdict;

use super::running::Running;
use crate::interrupt::is_interrupted;
use crate::{Case, Error, Finding, Result, write_up};

/// Against the clock, the share of the time that may go into write-ups before the end.
const SHARE: f64 = 0.1;

/// How long after the time is up they may still try other versions of LLVM.
const GRACE: Duration = Duration::from_secs(3);

/// A hang costs the whole time limit on each version, so it gets only so many limits in all.
const LIMITS_FOR_A_HANG: u32 = 2;

#[derive(Default)]
pub(super) struct WriteUps {
    spent: Mutex<Duration>,
}

impl WriteUps {
    /// Does those that there is time for. With a count they all wait for the end, when the cases
    /// have stopped changing.
    pub(super) fn keep_up(&self, running: &Running) -> Result<()> {
        let room = || running.effort().mul_f64(SHARE).saturating_sub(self.spent());
        while running.end.is_some() && !running.is_over() && !room().is_zero() {
            let fits = |finding: &Finding| time_for(finding, running).is_none_or(|t| t <= room());
            if !self.do_one(running, fits)? {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn finish(&self, running: &Running) -> Result<()> {
        while !is_interrupted() && self.do_one(running, |_| true)? {}
        Ok(())
    }

    pub(super) fn spent(&self) -> Duration {
        *self.spent.lock().expect("nothing panics with the lock held")
    }

    /// Says whether any was waiting.
    fn do_one(&self, running: &Running, fits: impl Fn(&Finding) -> bool) -> Result<bool> {
        let (target, start) = (&running.campaign.target, Instant::now());
        // Nobody files a case at its full size.
        let llc = target.llc.as_ref().filter(|_| running.campaign.reduce);
        let claim = llc.and_then(|_| running.folder().findings.claim(fits));
        let Some((finding, rank)) = claim else { return Ok(false) };
        let own = time_for(&finding, running).and_then(|time| start.checked_add(time));
        let deadline = own.into_iter().chain(running.end.map(|end| end + GRACE)).min();
        let outcome = write_up(&Case::read(&finding.path)?, target, deadline);
        *self.spent.lock().expect("nothing panics with the lock held") += start.elapsed();
        let written = match outcome {
            // It will have taken the programs that were stopped for failures.
            _ if is_interrupted() => {
                return running.folder().findings.release(&finding.id).map(|()| false);
            }
            Err(error @ Error::File { .. }) => return Err(error),
            Err(error) => {
                running.progress.warned(&format!("{} is not written up: {error}", finding.id));
                None
            }
            Ok(written) => Some(written),
        };
        running.folder().findings.note_write_up(&finding.id, &rank, written)?;
        Ok(true)
    }
}

fn time_for(finding: &Finding, running: &Running) -> Option<Duration> {
    let timeout = running.campaign.target.timeout;
    (finding.verdict == Verdict::Hung).then(|| timeout.saturating_mul(LIMITS_FOR_A_HANG))
}
