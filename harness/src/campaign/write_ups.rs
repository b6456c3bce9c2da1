//! Gets each finding of an llc ready to file, once the search is over and its case has stopped changing.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use copyproof_oracle::Verdict;

use super::running::Running;
use super::{Finding, Limit};
use crate::check::Case;
use crate::error::{Error, Result};
use crate::target::is_interrupted;

/// Against the clock, the time that the search leaves for each finding that is news, and the largest share for all.
const TIME_FOR_ONE: Duration = Duration::from_secs(1);
const SHARE: f64 = 0.1;

/// How long after the time is up they may still try other versions of LLVM.
const GRACE: Duration = Duration::from_secs(3);

/// A hang costs the whole time limit on each version, so it gets only so many limits in all.
const LIMITS_FOR_A_HANG: u32 = 2;

impl Running<'_> {
    /// How long before the end the search must stop.
    pub(super) fn time_for_write_ups(&self) -> Duration {
        let Limit::Time(time) = self.campaign.limit else { return Duration::ZERO };
        let count = if self.writes_up() { self.news.load(Ordering::Relaxed) } else { 0 };
        (TIME_FOR_ONE * count / rayon::current_num_threads() as u32).min(time.mul_f64(SHARE))
    }

    /// Nobody files a case at its full size.
    fn writes_up(&self) -> bool {
        self.campaign.target.llc.is_some() && self.campaign.reduce
    }

    pub(super) fn write_all_up(&self) -> Result<()> {
        while self.writes_up() && !is_interrupted() && self.write_one_up()? {}
        Ok(())
    }

    pub(super) fn spent_writing_up(&self) -> Duration {
        *self.writing_up.lock().expect("nothing panics with the lock held")
    }

    /// Says whether any was waiting.
    fn write_one_up(&self) -> Result<bool> {
        let (target, start) = (&self.campaign.target, Instant::now());
        let claim = self.folder().findings.claim(|finding| !finding.is_old());
        let Some((finding, rank)) = claim else { return Ok(false) };
        let own = time_for(&finding, self).and_then(|time| start.checked_add(time));
        let deadline = own.into_iter().chain(self.end.map(|end| end + GRACE)).min();
        let known_in = self.known.versions_of(&finding.id, target);
        let outcome = self.author.write_up(&Case::read(&finding.path)?, target, deadline, known_in);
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
