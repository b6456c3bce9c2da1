//! Reads the functions that a user gives a campaign to start from.

use std::collections::BTreeMap;
use std::path::Path;

use copyproof_mir::{Function, Module, Position};
use copyproof_oracle::{Judgement, Verdict};
use walkdir::WalkDir;

use super::detach::{detach, fit};
use crate::campaign::Checkers;
use crate::generate::Supply;
use crate::replay::{is_artifact, is_mir, read_any};
use crate::{Campaign, Error, Result, replayable_files};

struct Given {
    file: String,
    function: Function,
}

/// Gives each supply the functions of `campaign.from` that its chain takes, and warns of the rest.
pub(crate) fn read_starting_points(
    campaign: &Campaign,
    supplies: &mut [Supply],
    warn: &dyn Fn(&str),
) -> Result<()> {
    if campaign.from.is_empty() {
        return Ok(());
    }
    let mut given = Vec::new();
    for path in &campaign.from {
        warn_of_other_files(path, warn);
        for file in replayable_files(path)? {
            match read(&file, &supplies[0], warn) {
                Ok(functions) => given.extend(functions),
                Err(error) => warn(&format!("{error}; the file is left out")),
            }
        }
    }
    // By place in `given`. Serving one chain is enough, so `None` overrides any complaint.
    let mut complaints = BTreeMap::new();
    for supply in &mut *supplies {
        for (place, complaint) in adopt(campaign, &given, supply)? {
            let kept = complaints.entry(place).or_insert_with(|| complaint.clone());
            *kept = kept.take().min(complaint);
        }
    }
    complaints.values().flatten().for_each(|(_, complaint)| warn(complaint));
    let idle: Vec<_> = supplies.iter().filter(|own| own.starting_points.is_empty()).collect();
    if idle.len() == supplies.len() {
        return Err(Error::Usage("--from names no function that these passes take".into()));
    }
    for Supply { chain, .. } in idle {
        warn(&format!("--from has nothing for {chain}, which gets generated functions"));
    }
    Ok(())
}

fn warn_of_other_files(path: &Path, warn: &dyn Fn(&str)) {
    let entries = WalkDir::new(path).min_depth(1).sort_by_file_name().into_iter().flatten();
    let files = entries.map(walkdir::DirEntry::into_path).filter(|file| !file.is_dir());
    let mut others = files.filter(|file| !is_mir(file) && !is_artifact(file));
    if let Some(first) = others.next() {
        let (first, more) = (first.display(), others.count());
        warn(&format!("{first} and {more} more are neither .mir nor libFuzzer inputs; left out"));
    }
}

fn read(file: &Path, supply: &Supply, warn: &dyn Fn(&str)) -> Result<Vec<Given>> {
    let (case, unreadable) = read_any(file, Some(&supply.chain.passes()[0].into()))?;
    let (Module { embedded_ir, functions, .. }, file) = (case.module, file.display().to_string());
    let given = |function| Given {
        file: file.clone(),
        function: if embedded_ir.is_some() { detach(function) } else { function },
    };
    for (function, checked) in unreadable {
        warn(&given(function).complaint(&checked.judgement, "it is left out"));
    }
    Ok(functions.into_iter().map(given).collect())
}

/// Whether a function is left out altogether, and the words for it.
type Complaint = (bool, String);

/// Fills `supply`, and says how each of `given` fared.
fn adopt(
    campaign: &Campaign,
    given: &[Given],
    supply: &mut Supply,
) -> Result<Vec<(usize, Option<Complaint>)>> {
    let left_out = |place: usize, why: &Judgement| {
        (place, Some((true, given[place].complaint(why, "it is left out"))))
    };
    let (mut fates, mut module, mut cuts) = (Vec::new(), Module::default(), Vec::new());
    for (place, Given { function, .. }) in given.iter().enumerate() {
        match fit(function, &supply.config) {
            Ok((function, cut)) => {
                module.functions.push(Function { name: format!("f{place}"), ..function });
                cuts.push((place, cut));
            }
            Err(why) => fates.push(left_out(place, &why)),
        }
    }
    // An llc may lack what the file uses, and would then refuse every mutant.
    let mut results = Vec::new();
    if campaign.target.llc.is_some() {
        let checkers = Checkers::open(campaign, &supply.chain)?;
        results = checkers.hasty(&[])?.results(&module)?;
    }
    let mut results = results.into_iter();
    for (function, (place, cut)) in module.functions.into_iter().zip(cuts) {
        match results.next() {
            Some(Err(why)) if why.verdict == Verdict::InvalidInput => {
                fates.push(left_out(place, &why));
            }
            _ => {
                let kept = format!("{} of its instructions are used", function.instruction_count());
                fates.push((place, cut.map(|why| (false, given[place].complaint(&why, &kept)))));
                supply.starting_points.push(function);
            }
        }
    }
    Ok(fates)
}

impl Given {
    fn complaint(&self, why: &Judgement, consequence: &str) -> String {
        let line = why.position.or(self.function.position).map_or(1, |Position { line, .. }| line);
        format!("{}:{line}: {}: {}; {consequence}", self.file, self.function.name, why.reason)
    }
}
