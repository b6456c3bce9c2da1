//! Tells new findings from known ones, and finds out whether the other known ones are fixed.
//!
//! A campaign that doesn't meet a bug hasn't shown that it is gone, so its case is run again.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use copyproof_oracle::{Judgement, Settings, Verdict};
use copyproof_passes::Fault;
use rayon::prelude::*;

use super::folder::FolderView;
use super::{Overview, Review};
use crate::campaign::Finding;
use crate::campaign::folder::{Manifest, Setup, Stored};
use crate::check::{Baseline, Case, Checked, Checker, Header, Known};
use crate::error::{Error, Result};
use crate::target::{Llc, TargetChoice, TargetKind};

/// A known finding that no campaign met.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Absent {
    /// The finding's id.
    pub id: String,
    /// Its case file.
    pub path: PathBuf,
    /// Whether its case is now proved on every target.
    pub is_fixed: bool,
    /// What came of running it.
    pub remark: String,
}

/// Marks the known and the old findings of `overview`, and returns the rest of `known` that it could have met.
pub(super) fn compare(overview: &mut Overview, known: Known) -> Result<Vec<Absent>> {
    let Overview { review, sources, summary, .. } = overview;
    let examine = |finding: &mut Finding| -> Result<Vec<String>> {
        let (Ok(case), Some((source, stored))) =
            (Case::read(&finding.path), holder(sources, finding))
        else {
            return Ok(Vec::new());
        };
        // The release that named its folder may have grouped failures otherwise.
        let mut ids = [case.finding_ids(), vec![finding.id.clone()]].concat();
        let is_own = source.manifest.as_ref().is_some_and(|manifest| manifest.run == stored.run());
        let target = target_of(source, review).ok().filter(|_| is_own).unwrap_or_default();
        let found = ids.iter().find_map(|id| known.cause_of(id, &case, &target));
        finding.set_known(found.or_else(|| known.with_id(stored.known_as()?)));
        if let Some((llc, header)) = review.baseline.as_ref().zip(case.header.as_ref()) {
            finding.baseline = on_baseline(&case, header, llc)?;
        }
        ids.extend(finding.known_case.as_ref().map(|case| case.id.clone()));
        Ok(ids)
    };
    let met: Result<Vec<_>> = summary.findings.par_iter_mut().map(examine).collect();
    let met: HashSet<_> = met?.into_iter().flatten().collect();
    let known: Vec<_> = known.cases.into_iter().filter(|(id, _)| !met.contains(id)).collect();
    let Overview { review, sources, .. } = &*overview;
    let mut targets = Vec::<(&FolderView, _)>::new();
    // A folder without a manifest doesn't say what was tested, so it counts only where none does.
    let is_any_named = sources.iter().any(|source| source.manifest.is_some());
    let telling = sources.iter().filter(|source| source.manifest.is_some() == is_any_named);
    for source in telling.filter(|_| !known.is_empty()) {
        let key =
            |own: &FolderView| (own.target_flags(), own.setup().map(|setup| setup.pass.clone()));
        if targets.iter().all(|(earlier, _)| key(earlier) != key(source)) {
            targets.push((source, target_of(source, review)));
        }
    }
    let examine = |(id, case): &(String, Case)| {
        let header = case.header.as_ref()?;
        let relevant = targets.iter().filter(|(source, _)| could_meet(source.setup(), header));
        let outcomes = relevant.map(|(_, target)| {
            let target = target.as_ref().map_err(Error::to_string)?;
            verdict_on(case, header, target).map_err(|error| error.to_string())
        });
        let (is_fixed, remark) = match outcomes.max_by_key(|own| *own != Ok(Verdict::Proved))? {
            Ok(Verdict::Proved) => (true, "its case is now proved".into()),
            Ok(verdict) => (false, format!("its case is {verdict}")),
            Err(why) => (false, format!("its case was not run: {why}")),
        };
        Some(Absent { id: id.clone(), path: case.path.clone(), is_fixed, remark })
    };
    Ok(known.par_iter().filter_map(examine).collect())
}

/// The folder that has the best case of `finding`, and its record there.
pub(super) fn holder<'s>(
    sources: &'s [FolderView],
    finding: &Finding,
) -> Option<(&'s FolderView, &'s Stored)> {
    let all = sources
        .iter()
        .flat_map(|source| source.findings.iter().map(move |stored| (source, stored)));
    all.filter(|(_, stored)| stored.id() == finding.id).min_by_key(|(_, stored)| stored.rank())
}

fn on_baseline(case: &Case, header: &Header, llc: &Path) -> Result<Option<Verdict>> {
    let choice = case.with_flags(&TargetChoice::default().on_llc(llc))?;
    let mut settings = Settings::default();
    settings.abi.after_prologue = header.after_prologue;
    let mut verdicts = [Checked::bare(Judgement::new(header.expect, ""))];
    Baseline::new(choice, header.chain.clone(), settings).ask(&case.module, &mut verdicts)?;
    Ok(verdicts[0].baseline)
}

fn could_meet(setup: Option<&Setup>, header: &Header) -> bool {
    setup.is_none_or(|setup| {
        let kind = match (setup.llc, &setup.exec) {
            (Some(_), _) => TargetKind::Llc,
            (_, Some(_)) => TargetKind::Exec,
            _ => TargetKind::Builtin,
        };
        // A campaign on LLVM IR can't meet what no IR is known to lead to.
        (setup.source.is_none() || header.ir.is_some())
            && kind == header.target
            && setup.pass.contains(&header.chain.to_string())
    })
}

/// A program comes from the user or from the search path, and never from the folder.
fn target_of(source: &FolderView, review: &Review) -> Result<TargetChoice> {
    let lacking = |what: String| Error::Unavailable(format!("name the campaign's {what}"));
    let Some(Manifest { settings, llc_path, .. }) = &source.manifest else {
        let (llc, exec) = (review.llcs.first().cloned(), review.exec.clone());
        let choice = Some(TargetChoice { llc, exec, ..TargetChoice::default() });
        return choice.filter(TargetChoice::is_explicit).ok_or(lacking("llc with --llc".into()));
    };
    let mut choice = TargetChoice::default();
    if let Some(version) = settings.llc {
        let given: Result<Vec<_>> = review.llcs.iter().map(|path| Llc::open(path)).collect();
        let installed = Llc::installed().filter(|llc| which::which(&llc.path).ok() == *llc_path);
        let llc = given?.into_iter().chain(installed).find(|llc| llc.version == version);
        choice.llc = Some(llc.ok_or_else(|| lacking(format!("llc {version} with --llc")))?.path);
    } else if settings.exec.is_some() {
        choice.exec = Some(review.exec.clone().ok_or(lacking("command with --exec".into()))?);
    } else if let Some(name) = &settings.fault {
        let unknown = || Error::Unavailable(format!("this release has no fault `{name}`"));
        choice.fault = Some(Fault::from_name(name).ok_or_else(unknown)?);
    }
    Ok(choice)
}

fn verdict_on(case: &Case, header: &Header, target: &TargetChoice) -> Result<Verdict> {
    let choice = TargetChoice { fault: target.fault, ..case.with_flags(target)? };
    let mut settings = Settings::default();
    settings.abi.after_prologue = header.after_prologue;
    let checked = Checker::new(&choice, header.chain.clone(), settings)?.check(&case.module)?;
    Ok(checked.first().map_or(Verdict::Unproved, |checked| checked.judgement.verdict))
}
