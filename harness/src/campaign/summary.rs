//! What a campaign hands back.

use std::collections::BTreeMap;
use std::path::PathBuf;

use copyproof_oracle::Verdict;
use serde::{Deserialize, Serialize};

use super::{Stats, Tally};
use crate::check::{Case, Evidence, KnownCase, PROGRAM, Versions, beside, is_old};
use crate::error::{Error, Result};
use crate::target::Chain;

/// The results of one campaign, or of several merged.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// `None` unless all the campaigns have the same.
    pub seed: Option<u64>,
    /// Of all the chains together.
    pub tally: Tally,
    /// The same for each chain.
    pub passes: BTreeMap<String, Tally>,
    /// The time in each stage, over all threads.
    pub seconds: BTreeMap<String, f64>,
    /// Sorted by id.
    pub findings: Vec<Finding>,
    /// Whether there is work left to resume.
    pub is_interrupted: bool,
}

/// Failures that seem to have one cause.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The chain and a hash of the cause, such as `machine-cp-3fa91c`.
    pub id: String,
    /// The passes.
    pub chain: Chain,
    /// The verdict on its case.
    pub verdict: Verdict,
    /// The reason for that.
    pub reason: String,
    /// The case file.
    pub path: PathBuf,
    /// The size of its case.
    pub instructions: usize,
    /// How many generated functions are put down to it.
    pub hits: u64,
    /// Whether one of the known cases stands for it.
    pub known: bool,
    /// The evidence, as [`explanation`](crate::explanation) gives it.
    pub explanation: String,
    /// The user's flags, and those of the varied ones that the case needs.
    pub llc_args: Vec<String>,
    /// How many seconds into its campaign it was first seen.
    pub found_after: f64,
    /// The major versions of LLVM that are known to have it.
    pub llvm_versions: Vec<u32>,
    /// Whether machine code from llc shows the wrong value too. `None` if that can't be told.
    pub confirmed: Option<bool>,
    /// What shows it.
    pub evidence: Evidence,
    /// The LLVM IR that does, if that is the evidence. It takes `llc_args`.
    pub source_path: Option<PathBuf>,
    /// The known case that stands for it.
    pub known_case: Option<KnownCase>,
    /// The verdict on its case on the baseline, if there is one.
    pub baseline: Option<Verdict>,
    /// What is known of the versions that `llvm_versions` lacks.
    pub other_versions: Versions,
}

/// From writing a finding up.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Learnt {
    pub(crate) llvm: Vec<u32>,
    pub(crate) confirmed: Option<bool>,
    #[serde(default)]
    pub(crate) evidence: Option<Evidence>,
    #[serde(default)]
    pub(crate) other_versions: Versions,
}

impl Finding {
    /// As far as the case file tells.
    pub(crate) fn of(id: &str, case: &Case) -> Result<Self> {
        let no_header = || Error::on_line(&case.path, 1, "a campaign's case needs a header");
        let header = case.header.as_ref().ok_or_else(no_header)?;
        let mut finding = Self {
            id: id.into(),
            chain: header.chain.clone(),
            verdict: header.expect,
            reason: header.reason.clone(),
            path: case.path.clone(),
            instructions: case.module.functions[0].instruction_count(),
            hits: 1,
            known: false,
            explanation: String::new(),
            llc_args: header.llc_args.clone(),
            found_after: 0.0,
            llvm_versions: header.llvm_versions.clone(),
            confirmed: None,
            evidence: Evidence::Rules,
            source_path: None,
            known_case: None,
            baseline: None,
            other_versions: Versions::default(),
        };
        finding.set_evidence(header.evidence.unwrap_or_default());
        Ok(finding)
    }

    /// Whether its case fails on the baseline too.
    pub fn is_old(&self) -> bool {
        is_old(self.verdict, self.baseline)
    }

    /// Whether it is neither known nor old.
    pub fn is_news(&self) -> bool {
        !self.known && !self.is_old()
    }

    /// For a finding in an llc: the installed versions that its case has not been run on.
    pub fn untried(&self) -> Vec<u32> {
        self.other_versions.untried(&self.llvm_versions)
    }

    /// Such as `22, 23; fails differently on 19; untried on 16`. It is empty unless the finding is in an llc.
    pub fn versions_in_words(&self) -> String {
        let lists = [
            ("", &self.llvm_versions),
            ("fails differently on ", &self.other_versions.fail_differently),
            ("untried on ", &self.untried()),
        ];
        let phrase = |(lead, all): (&str, &Vec<u32>)| {
            format!("{lead}{}", all.iter().map(u32::to_string).collect::<Vec<_>>().join(", "))
        };
        lists
            .into_iter()
            .filter(|(_, all)| !all.is_empty())
            .map(phrase)
            .collect::<Vec<_>>()
            .join("; ")
    }

    pub(crate) fn set_known(&mut self, case: Option<KnownCase>) {
        (self.known, self.known_case) = (case.is_some(), case);
    }

    pub(crate) fn set_evidence(&mut self, evidence: Evidence) {
        self.evidence = evidence;
        self.source_path = (evidence == Evidence::Source).then(|| beside(&self.path, PROGRAM));
    }

    pub(crate) fn add_versions(&mut self, versions: &[u32]) {
        self.llvm_versions.extend(versions);
        self.llvm_versions.sort_unstable();
        self.llvm_versions.dedup();
    }
}

impl Summary {
    pub(crate) fn new(stats: Stats, mut findings: Vec<Finding>) -> Self {
        for finding in &mut findings {
            // A finding is on disk before its epoch is counted.
            finding.hits = stats.hits.get(&finding.id).copied().unwrap_or(1);
        }
        let (tally, Stats { passes, seconds, .. }) = (stats.total(), stats);
        Self { seed: None, tally, passes, seconds, findings, is_interrupted: false }
    }
}
