//! What a power cut or a careless copy has done to a campaign's folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::stored::{CASE, EVIDENCE, NOTE, Note};
use super::{Ledger, OWN_FILES};
use crate::error::{Error, Result};

/// The case file of each finding that `ledger` counts or that has other files, where that is missing.
pub(crate) fn lost_cases(folder: &Path, ledger: &Ledger) -> Vec<PathBuf> {
    let findings = folder.join("findings");
    let present =
        std::fs::read_dir(&findings).into_iter().flatten().flatten().map(|entry| entry.path());
    let begun = present.filter(|own| [NOTE, EVIDENCE].iter().any(|name| own.join(name).exists()));
    let all: BTreeSet<_> =
        begun.chain(ledger.stats().hits.keys().map(|id| findings.join(id))).collect();
    all.into_iter().map(|own| own.join(CASE)).filter(|case| !case.exists()).collect()
}

/// Removes the files that never reached the disk, so that they are made again, and says whether there were any.
pub(super) fn remove_empty_files(folder: &Path, warn: &dyn Fn(&str)) -> Result<bool> {
    let names = OWN_FILES.iter().filter(|name| **name != "lock");
    let entries = names.flat_map(|name| WalkDir::new(folder.join(name)).max_depth(2)).flatten();
    let empty: Vec<_> = entries
        .filter(|own| own.metadata().is_ok_and(|own| own.is_file() && own.len() == 0))
        .collect();
    for path in empty.iter().map(walkdir::DirEntry::path) {
        warn(&format!("{} is empty, so it is made again", path.display()));
        std::fs::remove_file(path).map_err(Error::at(path))?;
        let finding = path.with_file_name("");
        if let Ok(Some(note)) = Note::read(&finding) {
            Note { write_up: None, ..note }.write(&finding)?;
        }
    }
    Ok(!empty.is_empty())
}

/// Those that [`write_whole`](crate::files::write_whole) had yet to rename when its process was killed.
pub(super) fn remove_half_written_files(folder: &Path) {
    let places = [(folder.into(), 1), (folder.join("findings"), 2), (folder.join("undecided"), 1)];
    let entries = places.into_iter().flat_map(|(top, depth)| WalkDir::new(top).max_depth(depth));
    for entry in entries.flatten() {
        let name = entry.file_name().to_string_lossy();
        if name.strip_prefix(".tmp").is_some_and(|random| random.len() == 6) {
            _ = std::fs::remove_file(entry.path());
        }
    }
}
