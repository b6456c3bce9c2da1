//! Deals a campaign's epochs to its threads.

use std::sync::atomic::Ordering;

use rayon::prelude::*;

use super::epoch::Epoch;
use super::ir::{IR_EPOCH, run_epoch};
use super::plan::EPOCH;
use super::running::Running;
use super::{Author, Campaign, Limit, Progress, Stats, Summary};
use crate::error::{Error, Result};
use crate::target::{Chain, Residents, is_interrupted};

/// Runs `campaign` to its end, or until it is interrupted.
pub(crate) fn run(
    campaign: &Campaign,
    progress: &dyn Progress,
    author: &dyn Author,
) -> Result<Summary> {
    if let Some([first, second]) = campaign.chains.iter().find_map(Chain::misfit) {
        let (first, second) = (first.name, second.name);
        return Err(Error::Usage(format!(
            "{first} does not leave the form of MIR that {second} takes"
        )));
    }
    if campaign.chains.is_empty() {
        return Err(Error::Usage("a campaign needs a pass".into()));
    }
    Running::begin(campaign, progress, author)?.finish()
}

impl Running<'_> {
    fn finish(self) -> Result<Summary> {
        let on_every_thread = |job: &(dyn Fn() -> Result<()> + Sync)| -> Result<()> {
            rayon::broadcast(|_| job().inspect_err(|_| self.stop())).into_iter().collect()
        };
        let outcome = on_every_thread(&|| self.work())
            .and_then(|()| on_every_thread(&|| self.write_all_up()));
        // An interruption makes whatever runs a program fail.
        let is_interrupted = is_interrupted();
        if !is_interrupted {
            outcome?;
        }
        let mut folder = self.folder();
        let spent = Some(self.spent_writing_up().as_secs_f64()).filter(|seconds| *seconds > 0.0);
        let seconds = spent.map(|seconds| ("writing up".into(), seconds)).into_iter().collect();
        folder.ledger.counted.add(&Stats { seconds, ..Stats::default() });
        folder.close(self.elapsed(), !is_interrupted)?;
        let mut findings: Vec<_> = folder.findings.all().collect();
        folder.ensure_whole()?;
        findings.par_iter_mut().for_each(|finding| self.recognise(finding));
        findings.iter().try_for_each(|finding| folder.findings.note_known(finding))?;
        let summary = Summary::new(folder.ledger.stats(), findings);
        Ok(Summary { seed: Some(self.seed), is_interrupted, ..summary })
    }

    fn work(&self) -> Result<()> {
        let (shard, shards) = self.campaign.shard;
        let (chains, length) = match self.ir {
            Some(_) => (1, IR_EPOCH),
            None => (self.chains.len() as u64, EPOCH),
        };
        let residents = Residents::default();
        while !self.is_over() {
            let turn = self.next_turn.fetch_add(1, Ordering::Relaxed);
            if self.folder().ledger.has(turn) {
                continue;
            }
            let number = turn.saturating_mul(shards).saturating_add(shard - 1);
            let (chain, round) = (number % chains, number / chains);
            let first = round.saturating_mul(length);
            let count = match self.campaign.limit {
                Limit::Count(count) if first >= count.div_ceil(chains) => break,
                Limit::Count(count) => count / chains + u64::from(chain < count % chains),
                Limit::Time(_) => u64::MAX,
            };
            let (indices, mut stats) =
                (first..count.min(first.saturating_add(length)), Stats::default());
            let outcome = match &self.ir {
                Some(source) => run_epoch(self, source, round, indices, &mut stats),
                None => {
                    let (checkers, source) = &self.chains[chain as usize];
                    let mut epoch = Epoch::new(self, checkers, source, &residents, round)?;
                    let outcome = epoch.run(indices);
                    stats = epoch.stats;
                    outcome
                }
            };
            // With a count, part of an epoch must be done again. Against the clock it will do.
            let is_final = self.end.is_some() || matches!(outcome, Ok(true));
            let saved = self.folder().count(is_final.then_some(turn), &stats, self.elapsed());
            outcome.and(saved)?;
        }
        Ok(())
    }
}
