//! A campaign's folder. `docs/campaign-folders.md` defines the format.
//!
//! Each file is replaced in one step. A finding is written at once, and writing it again changes
//! nothing. Counts are written an epoch at a time, with the epoch's number. So a campaign can be
//! killed at any moment, and do the epochs again that it hasn't counted.

mod damage;
mod findings;
mod ledger;
mod manifest;
mod stored;

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use copyproof_mir::Function;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use self::damage::lost_cases;
use self::damage::{remove_empty_files, remove_half_written_files};
pub(crate) use self::findings::Findings;
pub(crate) use self::ledger::Ledger;
pub(crate) use self::manifest::{Manifest, Setup};
pub(crate) use self::stored::{Rank, Stored, ids_in};
use super::{Campaign, Limit, Stats};
use crate::check::{Case, Checked, Symptom};
use crate::error::{Error, Result};
use crate::files::{refuse_links, write_whole};
use crate::target::Chain;

/// What a campaign writes in its folder.
const OWN_FILES: [&str; 5] = ["campaign.json", "progress.json", "lock", "findings", "undecided"];

/// A folder that this process alone may write.
pub(crate) struct Folder {
    path: PathBuf,
    manifest: Manifest,
    pub(crate) ledger: Ledger,
    pub(crate) findings: Findings,
    undecided: HashMap<String, Rank>,
    /// The case files that it had lost when it was resumed.
    lost: Vec<PathBuf>,
    /// The system lets go of it however the process ends.
    _lock: File,
}

impl Folder {
    /// Also says whether the folder holds this campaign unfinished. A finished one is run afresh,
    /// since the program under test may have changed in ways that can't be seen from here.
    pub(crate) fn claim(
        campaign: &Campaign,
        setup: Setup,
        warn: &dyn Fn(&str),
    ) -> Result<(Self, bool)> {
        let path = campaign.out.clone();
        refuse_links(&path, &OWN_FILES)?;
        std::fs::create_dir_all(path.join("findings")).map_err(Error::at(&path))?;
        let _lock = lock(&path)?;
        remove_half_written_files(&path);
        let had_empty_files = remove_empty_files(&path, warn)?;
        let earlier = Manifest::read(&path)?;
        if earlier.is_none() {
            // Its counts are those of a campaign that is forgotten, whose number the next one takes.
            _ = std::fs::remove_file(path.join("progress.json"));
        }
        let mut unfinished = None;
        if let Some(earlier) = &earlier {
            let ledger = Ledger::read(&path, earlier.run)?;
            let mut wanted = setup.clone();
            if campaign.any_seed {
                wanted.seed = earlier.settings.seed;
            }
            if campaign.any_feedback {
                wanted.feedback = earlier.settings.feedback;
            }
            match earlier.settings.differences(&wanted) {
                None if ledger.is_finished => {}
                None => unfinished = Some(ledger),
                Some(differences) if campaign.refuse_others => {
                    return Err(Error::Usage(format!(
                        "{} holds a campaign with other settings ({differences}); name another \
                         folder with --out",
                        path.display()
                    )));
                }
                Some(_) if ledger.is_finished => {}
                Some(differences) => warn(&format!(
                    "the unfinished campaign in {} has other settings ({differences}), so it ends \
                     here; its findings stay",
                    path.display()
                )),
            }
        }
        let is_resumed = unfinished.is_some();
        let lost = unfinished.as_ref().map(|ledger| lost_cases(&path, ledger)).unwrap_or_default();
        lost.iter().for_each(|case| {
            warn(&format!("{} is lost, so the campaign starts again", case.display()))
        });
        // With a count, only all of its epochs are sure to give the same files again.
        unfinished.take_if(|_| {
            !lost.is_empty() || had_empty_files && matches!(campaign.limit, Limit::Count(_))
        });
        let manifest = match earlier {
            Some(manifest) if is_resumed => manifest,
            earlier => Manifest::begin(campaign, setup, earlier, ids_in(&path)?)?,
        };
        let ledger = unfinished.map_or_else(|| Ledger::new(manifest.run), Ledger::resumed);
        let findings = Findings::read(&path, &manifest)?;
        let undecided = HashMap::new();
        Ok((Self { path, manifest, ledger, findings, undecided, lost, _lock }, is_resumed))
    }

    /// Fails if a case is missing that this campaign has had.
    pub(crate) fn ensure_whole(&self) -> Result<()> {
        let own = self.findings.all().map(|finding| finding.path);
        own.chain(self.lost.iter().cloned()).find(|case| !case.exists()).map_or(Ok(()), |case| {
            Err(Error::Usage(format!(
                "{}: this finding's case is lost, and was not found again",
                case.display()
            )))
        })
    }

    pub(crate) fn has_feedback(&self) -> bool {
        self.manifest.settings.feedback
    }

    pub(crate) fn seed(&self) -> u64 {
        self.manifest.settings.seed
    }

    /// Adds an epoch's yield. One without a `turn` is unfinished, and is dropped on resuming.
    pub(crate) fn count(&mut self, turn: Option<u64>, stats: &Stats, at: Duration) -> Result<()> {
        self.ledger.add(turn, stats);
        self.ledger.write(&self.path, at)
    }

    pub(crate) fn close(&mut self, at: Duration, is_finished: bool) -> Result<()> {
        self.ledger.is_finished = is_finished;
        self.ledger.write(&self.path, at)
    }

    /// Keeps the smallest example of each way to be neither proved nor found wrong.
    pub(crate) fn keep_undecided(
        &mut self,
        chain: &Chain,
        function: &Function,
        checked: &Checked,
        case: impl FnOnce(PathBuf) -> Result<Option<Case>>,
    ) -> Result<()> {
        let id = Symptom::of(checked).id(chain, function, None);
        let path = self.path.join("undecided").join(format!("{id}.mir"));
        let rank = |function: &Function| Rank::of(&[], function, "");
        let stored = || Some(rank(Case::read(&path).ok()?.module.functions.first()?));
        let best =
            self.undecided.remove(&id).or_else(stored).filter(|best| *best <= rank(function));
        if best.is_none() {
            case(path)?.map_or(Ok(()), |case| write_whole(&case.path, case.text()))?;
        }
        self.undecided.insert(id, best.unwrap_or_else(|| rank(function)));
        Ok(())
    }

    /// Keeps the shortest LLVM IR that llc makes no machine code of.
    pub(crate) fn keep_unselected(&mut self, ir: &str) -> Result<()> {
        let path = self.path.join("undecided").join("not-selected.ll");
        let is_better = std::fs::read_to_string(&path)
            .ok()
            .is_none_or(|kept| (ir.len(), ir) < (kept.len(), &kept));
        if is_better { write_whole(&path, ir) } else { Ok(()) }
    }
}

fn lock(folder: &Path) -> Result<File> {
    let path = folder.join("lock");
    let file = File::options().create(true).append(true).open(&path).map_err(Error::at(&path))?;
    // A campaign that was just killed may take a moment to let go.
    for _ in 0..10 {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(50)),
            Err(TryLockError::Error(cause)) => return Err(Error::File { path, cause }),
        }
    }
    Err(Error::Usage(format!(
        "{} is in use by another campaign; wait for it, or name another folder with --out",
        folder.display()
    )))
}

/// `None` if there is no such file.
fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    match std::fs::read(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        bytes => serde_json::from_slice(&bytes.map_err(Error::at(path))?)
            .map(Some)
            .map_err(|error| Error::on_line(path, error.line(), format!("it is damaged: {error}"))),
    }
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_whole(path, &(serde_json::to_string_pretty(value).expect("every key is text") + "\n"))
}
