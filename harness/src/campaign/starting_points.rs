//! Opens a campaign's sources of input, with the functions that a user gives it to start from.

use std::collections::BTreeMap;
use std::path::Path;

use copyproof_mir::{Dialect, Function, Module, Position};
use copyproof_oracle::{Judgement, Verdict};
use walkdir::WalkDir;

use super::Campaign;
use super::feedback::Corpus;
use super::fit::fit;
use super::options::Checkers;
use super::source::InputSource;
use crate::check::{is_artifact, is_mir, read_any, replayable_files};
use crate::error::{Error, Result};
use crate::target::{Chain, Llc, TargetChoice};

struct Given {
    file: String,
    function: Function,
}

/// The endless series of functions that a campaign on `chain` and `target` tries without feedback.
pub fn generate(
    target: &TargetChoice,
    chain: &Chain,
    seed: u64,
) -> Result<impl Iterator<Item = Function> + use<>> {
    Campaign::new(target.clone(), Vec::new(), seed, Default::default()).functions(chain, &|_| {})
}

impl Campaign {
    /// The endless series of functions that it tries on `chain` without feedback. `warn` is told
    /// of each part of [`Campaign::from`] that can't be used.
    pub fn functions(
        &self,
        chain: &Chain,
        warn: &dyn Fn(&str),
    ) -> Result<impl Iterator<Item = Function> + use<>> {
        let source = self.sources(std::slice::from_ref(chain), warn)?.remove(0);
        let (seed, corpus) = (self.seed, Corpus::default());
        Ok((0..).map(move |index| source.function(seed, index, &corpus).0))
    }

    pub(crate) fn sources(
        &self,
        chains: &[Chain],
        warn: &dyn Fn(&str),
    ) -> Result<Vec<InputSource>> {
        let llc = self.target.llc.as_deref().map(Llc::open).transpose()?;
        let llvm_version = llc.map(|llc| llc.version);
        let mut passes = chains.iter().flat_map(Chain::rows);
        if let Some(pass) = passes.find(|pass| !pass.is_modelled()) {
            return Err(Error::Usage(format!(
                "the generator has no input for {}: `copyproof passes` says which passes it has some for",
                pass.name
            )));
        }
        let source = |chain| InputSource::new(self, chain, llvm_version);
        let mut sources: Vec<_> = chains.iter().map(source).collect();
        read_starting_points(self, &mut sources, warn)?;
        Ok(sources)
    }
}

/// Gives each source the functions of `campaign.from` that its chain takes, and warns of the rest.
fn read_starting_points(
    campaign: &Campaign,
    sources: &mut [InputSource],
    warn: &dyn Fn(&str),
) -> Result<()> {
    if campaign.from.is_empty() {
        return Ok(());
    }
    let mut given = Vec::new();
    for path in &campaign.from {
        warn_of_other_files(path, warn);
        for file in replayable_files(path)? {
            match read(&file, &sources[0], warn) {
                Ok(functions) => given.extend(functions),
                Err(error) => warn(&format!("{error}; the file is left out")),
            }
        }
    }
    // By place in `given`. Serving one chain is enough, so `None` overrides any complaint.
    let mut complaints = BTreeMap::new();
    for source in &mut *sources {
        for (place, complaint) in adopt(campaign, &given, source)? {
            let kept = complaints.entry(place).or_insert_with(|| complaint.clone());
            *kept = kept.take().min(complaint);
        }
    }
    complaints.values().flatten().for_each(|(_, complaint)| warn(complaint));
    let idle: Vec<_> = sources.iter().filter(|own| own.starting_points.is_empty()).collect();
    if idle.len() == sources.len() {
        return Err(Error::Usage("--from names no function that these passes take".into()));
    }
    for InputSource { chain, .. } in idle {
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

fn read(file: &Path, source: &InputSource, warn: &dyn Fn(&str)) -> Result<Vec<Given>> {
    let (case, unreadable) = read_any(file, Some(&Chain::of(&source.chain.rows()[..1])))?;
    let (Module { embedded_ir, functions, .. }, file) = (case.module, file.display().to_string());
    let given = |mut function: Function| {
        // llc loads it in a batch of strangers.
        if embedded_ir.is_some() {
            function.detach();
        }
        Given { file: file.clone(), function }
    };
    for (function, checked) in unreadable {
        warn(&given(function).complaint(&checked.judgement, "it is left out"));
    }
    Ok(functions.into_iter().map(given).collect())
}

/// Whether a function is left out altogether, and the words for it.
type Complaint = (bool, String);

/// Fills `source`, and says how each of `given` fared.
fn adopt(
    campaign: &Campaign,
    given: &[Given],
    source: &mut InputSource,
) -> Result<Vec<(usize, Option<Complaint>)>> {
    let left_out = |place: usize, why: &Judgement| {
        (place, Some((true, given[place].complaint(why, "it is left out"))))
    };
    let (mut fates, mut module, mut cuts) = (Vec::new(), Module::default(), Vec::new());
    for (place, Given { function, .. }) in given.iter().enumerate() {
        match fit(function, &source.config) {
            Ok((mut function, cut)) => {
                source
                    .config
                    .llvm_version
                    .into_iter()
                    .for_each(|own| Dialect::of(own).convert(&mut function));
                module.functions.push(Function { name: format!("f{place}"), ..function });
                cuts.push((place, cut));
            }
            Err(why) => fates.push(left_out(place, &why)),
        }
    }
    // An llc may lack what the file uses, and would then refuse every mutant.
    let mut results = Vec::new();
    if campaign.target.llc.is_some() {
        let checkers = Checkers::open(campaign, &source.chain)?;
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
                source.starting_points.push(function);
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
