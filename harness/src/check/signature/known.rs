//! The findings that case files stand for.

use std::path::PathBuf;

use crate::check::{Case, is_artifact, replayable_files};
use crate::error::Result;

/// The id of each failing function under `paths`, with its case cut down to that function.
pub(crate) fn known_cases(paths: &[PathBuf]) -> Result<Vec<(String, Case)>> {
    let mut known = Vec::new();
    for path in paths {
        for file in replayable_files(path)?.iter().filter(|file| !is_artifact(file)) {
            let case = Case::read(file)?;
            for (id, function) in case.finding_ids().into_iter().zip(&case.module.functions) {
                let mut alone = case.clone();
                alone.module.functions = vec![function.clone()];
                known.push((id, alone));
            }
        }
    }
    Ok(known)
}
