//! `progress.json`: which epochs are done, and what they yielded.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{read_json, write_json};
use crate::campaign::Stats;
use crate::error::Result;

const FILE: &str = "progress.json";

/// Its size doesn't grow with the number of epochs.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Ledger {
    run: u64,
    #[serde(rename = "finished")]
    pub(crate) is_finished: bool,
    seconds: f64,
    /// Every epoch of this shard before this one is done.
    done_before: u64,
    also_done: BTreeSet<u64>,
    pub(crate) counted: Stats,
    /// From epochs that were cut short, and that resuming does again.
    unfinished: Stats,
}

impl Ledger {
    pub(super) fn new(run: u64) -> Self {
        Self { run, ..Self::default() }
    }

    /// Until its first epoch is done, a run has no file of its own.
    pub(crate) fn read(folder: &Path, run: u64) -> Result<Self> {
        let found = read_json::<Self>(&folder.join(FILE))?;
        Ok(found.filter(|ledger| ledger.run == run).unwrap_or_else(|| Self::new(run)))
    }

    pub(super) fn write(&mut self, folder: &Path, elapsed: Duration) -> Result<()> {
        self.seconds = elapsed.as_secs_f64();
        write_json(&folder.join(FILE), self)
    }

    pub(super) fn resumed(self) -> Self {
        Self { unfinished: Stats::default(), ..self }
    }

    pub(crate) fn elapsed(&self) -> Duration {
        Duration::try_from_secs_f64(self.seconds).unwrap_or_default()
    }

    pub(crate) fn has(&self, turn: u64) -> bool {
        turn < self.done_before || self.also_done.contains(&turn)
    }

    pub(super) fn add(&mut self, turn: Option<u64>, stats: &Stats) {
        let Some(turn) = turn else { return self.unfinished.add(stats) };
        self.counted.add(stats);
        self.also_done.insert(turn);
        while self.also_done.remove(&self.done_before) {
            self.done_before += 1;
        }
    }

    /// All that has been judged.
    pub(crate) fn stats(&self) -> Stats {
        let mut all = self.counted.clone();
        all.add(&self.unfinished);
        all
    }
}
