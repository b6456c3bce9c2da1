//! `findings/`: the best case of each finding.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Duration;

use copyproof_mir::Function;
use copyproof_oracle::{Judgement, Verdict};
use serde::{Deserialize, Serialize};

use super::{Manifest, read_json, write_json};
use crate::case::write_whole;
use crate::generate::steady_hash;
use crate::signature::finding_id;
use crate::{Case, Chain, Checked, Checker, Error, Finding, Result, explanation};

const CASE: &str = "case.mir";
const EVIDENCE: &str = "report.txt";
const NOTE: &str = "finding.json";

/// Orders the cases of one finding, whichever thread or shard comes first. The least is kept.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Rank {
    options: usize,
    instructions: usize,
    tie_break: String,
}

/// What a case file doesn't say. It is written last, so it never claims too good a rank.
#[derive(Serialize, Deserialize)]
struct Note {
    run: u64,
    found_after: f64,
    rank: Rank,
}

pub(crate) struct Stored {
    pub(crate) finding: Finding,
    pub(crate) rank: Rank,
}

/// Those of the running campaign.
pub(crate) struct Findings {
    folder: PathBuf,
    run: u64,
    inherited: Vec<String>,
    by_id: BTreeMap<String, Stored>,
}

impl Rank {
    /// `detail` tells apart the functions of one name.
    pub(crate) fn of(options: &[String], function: &Function, detail: impl Display) -> Self {
        Self {
            options: options.len(),
            instructions: function.instruction_count(),
            tie_break: format!("{} {:x}", function.name, steady_hash(detail.to_string())),
        }
    }
}

/// Sorted. A folder with no case is one that a killed campaign had only just made.
pub(crate) fn ids_in(campaign: &Path) -> Result<Vec<String>> {
    let (folder, mut ids) = (campaign.join("findings"), Vec::new());
    for entry in std::fs::read_dir(&folder).map_err(Error::at(&folder))? {
        let entry = entry.map_err(Error::at(&folder))?;
        if entry.path().join(CASE).exists() {
            ids.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    ids.sort_unstable();
    Ok(ids)
}

impl Stored {
    /// It needs only the case file, which is all that is sure to be there.
    pub(crate) fn read(campaign: &Path, id: &str) -> Result<Self> {
        let folder = campaign.join("findings").join(id);
        let case = Case::read(&folder.join(CASE))?;
        let note = read_json::<Note>(&folder.join(NOTE))?;
        let evidence = std::fs::read_to_string(folder.join(EVIDENCE)).unwrap_or_default();
        let mut finding = describe(id, &case, evidence.split_once('\n').unwrap_or_default().1)?;
        finding.found_after = note.as_ref().map_or(0.0, |note| note.found_after);
        let unranked =
            || Rank { options: usize::MAX, ..Rank::of(&[], &case.module.functions[0], "") };
        Ok(Self { finding, rank: note.map_or_else(unranked, |note| note.rank) })
    }
}

fn is_inherited(id: &str, note: &Option<Note>, manifest: &Manifest) -> bool {
    manifest.inherited.iter().any(|inherited| inherited == id)
        && note.as_ref().is_none_or(|note| note.run != manifest.run)
}

fn describe(id: &str, case: &Case, explanation: &str) -> Result<Finding> {
    let no_header = || Error::on_line(&case.path, 1, "a finding's case needs a header");
    let header = case.header.as_ref().ok_or_else(no_header)?;
    Ok(Finding {
        id: id.into(),
        chain: header.chain.clone(),
        verdict: header.expect,
        reason: header.reason.clone(),
        path: case.path.clone(),
        instructions: case.module.functions[0].instruction_count(),
        hits: 1,
        known: false,
        explanation: explanation.into(),
        llc_args: header.llc_args.clone(),
        found_after: 0.0,
    })
}

impl Findings {
    pub(super) fn read(campaign: &Path, manifest: &Manifest) -> Result<Self> {
        let (folder, mut by_id) = (campaign.join("findings"), BTreeMap::new());
        for id in ids_in(campaign)? {
            // What earlier campaigns left is the user's, who may have edited it.
            let note = read_json(&folder.join(&id).join(NOTE)).unwrap_or_default();
            if !is_inherited(&id, &note, manifest) {
                by_id.insert(id.clone(), Stored::read(campaign, &id)?);
            }
        }
        Ok(Self { folder, run: manifest.run, inherited: manifest.inherited.clone(), by_id })
    }

    pub(crate) fn len(&self) -> usize {
        self.by_id.len()
    }

    pub(crate) fn sorted(&self) -> Vec<Finding> {
        self.by_id.values().map(|stored| stored.finding.clone()).collect()
    }

    pub(crate) fn rank(&self, id: &str) -> Option<Rank> {
        Some(self.by_id.get(id)?.rank.clone())
    }

    pub(crate) fn hang_of(&self, chain: &Chain) -> Option<String> {
        let mut findings = self.by_id.values().map(|stored| &stored.finding);
        let hang = findings.find(|own| own.verdict == Verdict::Hung && own.chain == *chain);
        hang.map(|finding| finding.id.clone())
    }

    /// Keeps the case if it is its finding's best, and says whether it is the first.
    pub(crate) fn add(
        &mut self,
        checker: &Checker,
        function: &Function,
        checked: &Checked,
        rank: Rank,
        elapsed: Duration,
    ) -> Result<(Finding, bool)> {
        let id = finding_id(&checker.chain, &checked.judgement, function, checked.after.as_ref());
        let (folder, earlier) = (self.folder.join(&id), self.by_id.get(&id));
        if let Some(better) = earlier.filter(|earlier| earlier.rank <= rank) {
            return Ok((better.finding.clone(), false));
        }
        let found_after = earlier.map_or(elapsed.as_secs_f64(), |own| own.finding.found_after);
        let case = Case::record(folder.join(CASE), checker, function.clone().into(), checked);
        if earlier.is_none() && self.inherited.contains(&id) {
            self.set_aside(&case.path)?;
        }
        let Judgement { verdict, reason, .. } = &checked.judgement;
        let explanation = explanation(function, checked).to_string();
        case.write()?;
        write_whole(&folder.join(EVIDENCE), &format!("{verdict}: {reason}\n{explanation}"))?;
        write_json(&folder.join(NOTE), &Note { run: self.run, found_after, rank: rank.clone() })?;
        let finding = Finding { found_after, ..describe(&id, &case, &explanation)? };
        let stored = Stored { finding: finding.clone(), rank };
        Ok((finding, self.by_id.insert(id, stored).is_none()))
    }

    /// An earlier campaign's case with the same id may show another bug, or another target's.
    fn set_aside(&self, case: &Path) -> Result<()> {
        let kept = case.with_file_name(format!("before-run-{}.mir", self.run));
        match std::fs::read(case) {
            Ok(text) if !kept.exists() => write_whole(&kept, &String::from_utf8_lossy(&text)),
            _ => Ok(()),
        }
    }
}
