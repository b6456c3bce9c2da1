//! All that the page shows of one finding.

use std::path::{Path, PathBuf};

use copyproof_mir::{Module, RegOperand};
use copyproof_oracle::{Counterexample, Settings, Side};

use super::graph::Graph;
use super::listing::{Row, rows};
use crate::campaign::Finding;
use crate::check::{Case, check_pair};
use crate::report::Overview;
use crate::report::absent::holder;
use crate::report::explanation::branch_in_words;
use crate::report::folder::quote;

pub(super) struct FindingView<'e> {
    pub(super) finding: &'e Finding,
    pub(super) status: &'static str,
    /// What the finding's evidence means.
    pub(super) evidence: &'static str,
    pub(super) function: String,
    pub(super) versions: String,
    /// The path of the known case, from the page.
    pub(super) known_link: String,
    pub(super) rows: Vec<Row>,
    pub(super) has_result: bool,
    pub(super) graphs: Vec<Graph>,
    /// The wrong values and the input, each with a label.
    pub(super) values: Vec<(String, String)>,
    pub(super) commands: String,
    /// The name and the path of each file of the finding.
    pub(super) files: Vec<(&'static str, String)>,
}

impl<'e> FindingView<'e> {
    pub(super) fn of(finding: &'e Finding, overview: &Overview, out: &Path) -> Option<Self> {
        let case = Case::read(&finding.path).ok()?;
        let (before, header) = (case.module.functions.first()?, case.header.as_ref()?);
        let after = case.result_of(before);

        // The stored pair is judged again, which takes no llc and works for every folder.
        let mut settings = Settings::default();
        settings.abi.after_prologue = header.after_prologue;
        settings.add_llc_args(&header.llc_args);
        let result = after.cloned().map(Module::from).unwrap_or_default();
        let judged = check_pair(&case.module, &result, None, &settings).into_iter().next();
        let judgement = judged.map(|(_, checked)| checked.judgement);
        let judgement = judgement.filter(|own| own.verdict == finding.verdict);
        let spot = judgement.as_ref().and_then(|own| own.spot);
        let register = spot.and_then(|spot| {
            let function = if spot.side == Side::Original { before } else { after? };
            Some(function.show_reg(&RegOperand::read(spot.register?)).to_string())
        });
        let block = judgement.as_ref().and_then(|own| own.block);
        let counterexample = judgement.and_then(|own| own.counterexample);

        let sides = [("Original", Some(before)), ("Result", after)];
        let sides = sides.into_iter().filter_map(|(title, side)| Some((title, side?)));
        let has_branches = sides.clone().any(|(_, side)| side.blocks.len() > 1);
        let graph = |(title, side)| Graph::of(title, side, block);
        let path = link(&finding.path, out);
        let files = [
            "case.mir",
            "program.ll",
            "report.md",
            "regression.mir",
            "regression.ll",
            "versions.md",
            "report.txt",
        ];
        let files = files.into_iter().filter(|name| finding.path.with_file_name(name).exists());
        Some(Self {
            finding,
            status: overview.status(finding),
            evidence: finding.evidence.meaning(finding.verdict),
            function: before.name.clone(),
            versions: finding.versions_in_words(),
            known_link: finding
                .known_case
                .as_ref()
                .map(|case| link(&case.path, out).display().to_string())
                .unwrap_or_default(),
            rows: rows(before, after, register.as_deref()),
            has_result: after.is_some(),
            graphs: sides.filter(|_| has_branches).map(graph).collect(),
            values: counterexample.as_deref().map(values).unwrap_or_default(),
            commands: commands(finding, &case, &path, overview),
            files: files
                .map(|name| (name, path.with_file_name(name).display().to_string()))
                .collect(),
        })
    }
}

/// `path` as it is reached from the page in `out`.
pub(super) fn link(path: &Path, out: &Path) -> PathBuf {
    match path.strip_prefix(out) {
        Ok(inside) => Path::new(".").join(inside),
        Err(_) => std::path::absolute(path).unwrap_or_else(|_| path.into()),
    }
}

fn values(counterexample: &Counterexample) -> Vec<(String, String)> {
    let mut values = Vec::new();
    if let Some(wrong) = &counterexample.value {
        for (oracle, pair) in [("", Some(wrong.interpreter)), (" in Unicorn", wrong.unicorn)] {
            for (label, value) in ["expected", "actual"].into_iter().zip(pair.iter().flatten()) {
                values.push((format!("{label} {}{oracle}", wrong.name), value.to_string()));
            }
        }
    }
    let branches = ["expected branch", "actual branch"]
        .into_iter()
        .zip(counterexample.branches.iter().flatten());
    values.extend(branches.map(|(label, branch)| (label.into(), branch_in_words(branch))));
    let inputs = counterexample.inputs.iter();
    values.extend(inputs.map(|(name, value)| (format!("input {name}"), value.to_string())));
    values
}

fn commands(finding: &Finding, case: &Case, path: &Path, overview: &Overview) -> String {
    let path = quote(&path.to_string_lossy());
    // A finding that an earlier campaign left may be another target's.
    let own = holder(&overview.sources, finding).filter(|(source, stored)| {
        source.manifest.as_ref().is_some_and(|manifest| manifest.run == stored.run())
    });
    let target = own.map(|(source, _)| source.target_flags()).unwrap_or_default();
    let replay = format!("copyproof replay {path} {target}");
    let text = case.text();
    let run_line = text.lines().next().and_then(|line| line.strip_prefix("# RUN: "));
    match run_line.and_then(|line| line.strip_suffix("%s")) {
        Some(llc) if !finding.llvm_versions.is_empty() => format!("{replay}\n{llc}{path}"),
        _ => replay,
    }
}
