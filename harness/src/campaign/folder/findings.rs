//! Keeps the best case of each finding of a running campaign.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use copyproof_oracle::Verdict;

use super::Manifest;
use super::stored::{CASE, Note, Rank, Stored, ids_in};
use crate::campaign::{Author, Finding, Learnt};
use crate::check::{Case, Checked};
use crate::error::Result;
use crate::files::write_whole;
use crate::target::Chain;

pub(crate) struct Findings {
    folder: PathBuf,
    run: u64,
    inherited: Vec<String>,
    by_id: BTreeMap<String, Stored>,
    /// Those that a thread is writing up.
    claimed: HashSet<String>,
}

impl Findings {
    pub(super) fn read(campaign: &Path, manifest: &Manifest) -> Result<Self> {
        let (run, inherited) = (manifest.run, manifest.inherited.clone());
        let (folder, mut by_id) = (campaign.join("findings"), BTreeMap::new());
        for id in ids_in(campaign)? {
            // What earlier campaigns left is the user's, who may have edited it.
            let note = Note::read(&folder.join(&id)).unwrap_or_default();
            if !inherited.contains(&id) || note.is_some_and(|note| note.run == run) {
                by_id.insert(id.clone(), Stored::read(campaign, &id)?);
            }
        }
        Ok(Self { folder, run, inherited, by_id, claimed: HashSet::new() })
    }

    /// Writes again what can be made of the cases alone.
    pub(crate) fn mend(&mut self, author: &dyn Author) -> Result<()> {
        self.by_id.values_mut().try_for_each(|stored| stored.mend(author))
    }

    /// Keeps which known case stands for `finding`, for a report that has no llc to find that out with.
    pub(crate) fn note_known(&mut self, finding: &Finding) -> Result<()> {
        let known_as =
            finding.known_case.as_ref().map(|case| case.id.clone()).filter(|id| *id != finding.id);
        let stored = self.by_id.get_mut(&finding.id).filter(|own| own.note.known_as != known_as);
        stored.map_or(Ok(()), |stored| {
            stored.note.known_as = known_as;
            stored.write_note()
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.by_id.len()
    }

    /// In the order of their ids.
    pub(crate) fn all(&self) -> impl Iterator<Item = Finding> {
        self.by_id.values().map(Stored::finding)
    }

    pub(crate) fn rank(&self, id: &str) -> Option<Rank> {
        Some(self.by_id.get(id)?.rank().clone())
    }

    /// The id of the finding, and whether it is old.
    pub(crate) fn hang_of(&self, chain: &Chain) -> Option<(String, bool)> {
        let hang = self.all().find(|own| own.verdict == Verdict::Hung && own.chain == *chain);
        hang.map(|finding| (finding.id.clone(), finding.is_old()))
    }

    /// Keeps the case if it is its finding's best, and says whether it is the first.
    pub(crate) fn add(
        &mut self,
        mut case: Case,
        checked: &Checked,
        rank: Rank,
        elapsed: Duration,
        author: &dyn Author,
    ) -> Result<(Finding, bool)> {
        let id = case.finding_ids().remove(0);
        let (path, earlier) = (self.folder.join(&id).join(CASE), self.by_id.get(&id));
        if let Some(better) = earlier.filter(|earlier| *earlier.rank() <= rank) {
            return Ok((better.finding(), false));
        }
        if earlier.is_none() && self.inherited.contains(&id) {
            self.set_aside(&path)?;
        }
        let found_after = earlier.map_or(elapsed.as_secs_f64(), |own| own.note.found_after);
        let baseline = checked.baseline.map(|verdict| verdict.name().into());
        let note = Note { baseline, ..Note::new(self.run, found_after, rank) };
        case.path = path;
        let explanation = author.explain(&case.module.functions[0], checked);
        let stored = Stored::write(&id, &case, explanation, note)?;
        Ok((stored.finding(), self.by_id.insert(id, stored).is_none()))
    }

    /// An earlier campaign's case with the same id may show another bug, or another target's.
    fn set_aside(&self, case: &Path) -> Result<()> {
        let kept = case.with_file_name(format!("before-run-{}.mir", self.run));
        match std::fs::read(case) {
            Ok(text) if !kept.exists() => write_whole(&kept, text),
            _ => Ok(()),
        }
    }

    /// The gravest finding that `fits` and that nobody has written up, with the rank of its case.
    pub(crate) fn claim(&mut self, fits: impl Fn(&Finding) -> bool) -> Option<(Finding, Rank)> {
        let waiting = self
            .by_id
            .iter()
            .filter(|(id, stored)| stored.note.write_up.is_none() && !self.claimed.contains(*id));
        let (finding, rank) = waiting
            .map(|(_, stored)| (stored.finding(), stored.rank().clone()))
            .filter(|(finding, _)| fits(finding))
            .min_by_key(|(finding, _)| finding.verdict)?;
        self.claimed.insert(finding.id.clone());
        Some((finding, rank))
    }

    /// Discards a claimed finding's write-up, so that it is done again.
    pub(crate) fn release(&mut self, id: &str) -> Result<()> {
        self.claimed.remove(id);
        self.by_id[id].remove_write_up()
    }

    /// Ends a claim. `written` is `None` for a finding that can't be written up.
    pub(crate) fn note_write_up(
        &mut self,
        id: &str,
        rank: &Rank,
        written: Option<Learnt>,
    ) -> Result<()> {
        let Some(stored) = self.by_id.get_mut(id).filter(|stored| stored.rank() == rank) else {
            // A better case has come meanwhile.
            return self.release(id);
        };
        stored.note.write_up = Some(written.unwrap_or_default());
        self.claimed.remove(id);
        stored.write_note()
    }
}
