//! The files of one finding, under `findings/ID/`.

use std::cmp::Reverse;
use std::fmt::Display;
use std::io::ErrorKind;
use std::path::Path;

use copyproof_ir::{Program, module};
use copyproof_mir::Function;
use copyproof_oracle::Verdict;
use serde::{Deserialize, Serialize};

use super::{read_json, write_json};
use crate::campaign::dice::steady_hash;
use crate::campaign::{Author, Finding, Learnt};
use crate::check::{Case, Checked, Evidence, PROGRAM, TEST};
use crate::error::{Error, Result};
use crate::files::write_whole;

pub(super) const CASE: &str = "case.mir";
pub(super) const EVIDENCE: &str = "report.txt";
pub(super) const NOTE: &str = "finding.json";
const WRITE_UP: [&str; 6] =
    ["report.md", TEST, "regression.ll", "regression.test", "versions.md", PROGRAM];

/// Orders the cases of one finding, whichever thread or shard comes first. The least is kept.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Rank {
    /// Whether the baseline fails on it too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_old: bool,
    /// Whether it has LLVM IR, and then whether that is evidence. Its other numbers are then the IR's.
    #[serde(default, skip_serializing_if = "lacks_ir")]
    ir: Reverse<Option<bool>>,
    options: usize,
    instructions: usize,
    tie_break: String,
}

/// What a case file doesn't say. It is written last, so it never claims too good a rank.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Note {
    pub(super) run: u64,
    pub(super) found_after: f64,
    pub(super) rank: Rank,
    pub(super) write_up: Option<Learnt>,
    /// The name of the verdict on the baseline.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) baseline: Option<String>,
    /// The id of the known case that was found to have its cause.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) known_as: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Stored {
    finding: Finding,
    pub(super) note: Note,
}

impl Rank {
    /// `detail` tells apart the functions of one name.
    pub(crate) fn of(options: &[String], function: &Function, detail: impl Display) -> Self {
        Self {
            is_old: false,
            ir: Reverse(None),
            options: options.len(),
            instructions: function.instruction_count(),
            tie_break: format!("{} {:x}", function.name, steady_hash(detail.to_string())),
        }
    }

    pub(crate) fn of_ir(options: &[String], program: &Program, is_evidence: bool) -> Self {
        Self {
            is_old: false,
            ir: Reverse(Some(is_evidence)),
            options: options.len(),
            instructions: program.instruction_count(),
            tie_break: format!("{} {:x}", program.name(), steady_hash(module([program]))),
        }
    }

    /// The same, behind every new case if `checked` is old.
    pub(crate) fn with_age(self, checked: &Checked) -> Self {
        Self { is_old: checked.is_old(), ..self }
    }

    pub(crate) fn is_from_source(&self) -> bool {
        self.ir.0 == Some(true)
    }

    pub(crate) fn instructions(&self) -> usize {
        self.instructions
    }
}

fn lacks_ir(ir: &Reverse<Option<bool>>) -> bool {
    ir.0.is_none()
}

impl Note {
    pub(super) fn new(run: u64, found_after: f64, rank: Rank) -> Self {
        Self { run, found_after, rank, write_up: None, baseline: None, known_as: None }
    }

    pub(super) fn write(&self, folder: &Path) -> Result<()> {
        write_json(&folder.join(NOTE), self)
    }

    pub(super) fn read(folder: &Path) -> Result<Option<Self>> {
        read_json(&folder.join(NOTE))
    }
}

/// Sorted. A folder with no case is one that a killed campaign had only just made, or one that has lost it.
pub(crate) fn ids_in(campaign: &Path) -> Result<Vec<String>> {
    let (folder, mut ids) = (campaign.join("findings"), Vec::new());
    let entries = match std::fs::read_dir(&folder) {
        // Archives tend to drop empty folders.
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(ids),
        entries => entries.map_err(Error::at(&folder))?,
    };
    for entry in entries {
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
        let rank = Rank { options: usize::MAX, ..Rank::of(&[], &case.module.functions[0], "") };
        let note = Note::read(&folder)?;
        let note = note.unwrap_or(Note::new(0, 0.0, rank));
        let evidence = std::fs::read_to_string(folder.join(EVIDENCE)).unwrap_or_default();
        let explanation = evidence.split_once('\n').unwrap_or_default().1.into();
        Ok(Self { finding: Finding { explanation, ..Finding::of(id, &case)? }, note })
    }

    pub(super) fn write(id: &str, case: &Case, explanation: String, note: Note) -> Result<Self> {
        let stored = Self { finding: Finding { explanation, ..Finding::of(id, case)? }, note };
        let path = &stored.finding.path;
        stored.remove_write_up()?;
        write_whole(path, case.text())?;
        case.write_program()?;
        stored.write_explanation()?;
        stored.write_note()?;
        Ok(stored)
    }

    fn write_explanation(&self) -> Result<()> {
        let Finding { verdict, reason, explanation, path, .. } = &self.finding;
        write_whole(&path.with_file_name(EVIDENCE), format!("{verdict}: {reason}\n{explanation}"))
    }

    /// Writes the explanation again if that is missing.
    pub(super) fn mend(&mut self, author: &dyn Author) -> Result<()> {
        if self.finding.path.with_file_name(EVIDENCE).exists() {
            return Ok(());
        }
        self.finding.explanation = author.explain_stored(&Case::read(&self.finding.path)?);
        self.write_explanation()
    }

    pub(crate) fn known_as(&self) -> Option<&str> {
        self.note.known_as.as_deref()
    }

    pub(super) fn write_note(&self) -> Result<()> {
        self.note.write(&self.finding.path.with_file_name(""))
    }

    /// A write-up must never stand beside another case than its own.
    pub(super) fn remove_write_up(&self) -> Result<()> {
        let paths = WRITE_UP.map(|name| self.finding.path.with_file_name(name));
        let mut present = paths.iter().filter(|path| path.exists());
        present.try_for_each(|path| std::fs::remove_file(path).map_err(Error::at(path)))
    }

    pub(crate) fn id(&self) -> &str {
        &self.finding.id
    }

    /// Which of its folder's campaigns found it.
    pub(crate) fn run(&self) -> u64 {
        self.note.run
    }

    pub(crate) fn rank(&self) -> &Rank {
        &self.note.rank
    }

    pub(crate) fn finding(&self) -> Finding {
        let mut finding = Finding { found_after: self.note.found_after, ..self.finding.clone() };
        finding.baseline = self.note.baseline.as_deref().and_then(Verdict::from_name);
        if let Some(Learnt { llvm, confirmed, evidence, other_versions }) = &self.note.write_up {
            finding.other_versions = other_versions.clone();
            finding.add_versions(llvm);
            finding.confirmed = *confirmed;
            let by_code =
                if *confirmed == Some(true) { Evidence::MachineCode } else { Evidence::Rules };
            finding.set_evidence(evidence.unwrap_or(finding.evidence.min(by_code)));
        }
        finding
    }
}
