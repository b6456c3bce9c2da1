//! The findings that case files stand for.

use std::path::PathBuf;

use copyproof_oracle::Judgement;

use crate::replay::is_artifact;
use crate::signature::finding_id;
use crate::{Case, Result, replayable_files};

/// The id of each failing function under `paths`, with its case cut down to that function.
pub(crate) fn known_cases(paths: &[PathBuf]) -> Result<Vec<(String, Case)>> {
    let mut known = Vec::new();
    for path in paths {
        for file in replayable_files(path)?.iter().filter(|file| !is_artifact(file)) {
            let case = Case::read(file)?;
            let Some(header) = case.header.as_ref().filter(|header| header.expect.is_failure())
            else {
                continue;
            };
            let judgement = Judgement::new(header.expect, &header.reason);
            for function in &case.module.functions {
                let id = finding_id(&header.chain, &judgement, function, case.result_of(function));
                let mut alone = case.clone();
                alone.module.functions = vec![function.clone()];
                known.push((id, alone));
            }
        }
    }
    Ok(known)
}
