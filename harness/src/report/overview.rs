//! Merges campaign folders into one page, one JUnit file and one Markdown summary.
//!
//! A folder is data, like a case file: no program or command that it names is ever run.

use std::path::{Path, PathBuf};

use copyproof_oracle::Verdict;

use super::folder::FolderView;
use super::{Absent, absent, html, junit, markdown, merge};
use crate::campaign::{Finding, Summary};
use crate::check::Known;
use crate::error::{Error, Result};
use crate::files::{refuse_links, write_whole};
use crate::target::Llc;

/// What to merge, and what to hold it against.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Review {
    /// The campaigns' folders.
    pub folders: Vec<PathBuf>,
    /// Case files, or folders of them, whose findings are no news.
    pub known: Vec<PathBuf>,
    /// The programs that the campaigns tested, to run the known cases that they didn't meet.
    pub llcs: Vec<PathBuf>,
    /// The same for a command.
    pub exec: Option<String>,
    /// Verdicts that count as no failure.
    pub allowed: Vec<Verdict>,
    /// Other checks of the same night, each with its name and exit code.
    pub steps: Vec<(String, u8)>,
    /// An llc on which each finding's case is run. One that fails there too is old.
    pub baseline: Option<PathBuf>,
}

/// What the campaigns of a [`Review`] come to.
#[derive(Debug)]
#[non_exhaustive]
pub struct Overview {
    /// Their counts and findings, merged.
    pub summary: Summary,
    /// An example of each way in which functions stayed undecided.
    pub undecided: Vec<Finding>,
    /// The known findings that no campaign met.
    pub absent: Vec<Absent>,
    /// Why the results aren't whole: missing, repeated or unfinished shards, and unreadable files.
    pub problems: Vec<String>,
    pub(super) sources: Vec<FolderView>,
    pub(super) review: Review,
}

impl Review {
    /// Writes `index.html`, `junit.xml`, `summary.md` and a copy of each finding under `out`.
    pub fn write(&self, out: &Path) -> Result<Overview> {
        let mut overview = merge::merge(self);
        self.baseline.as_deref().map(Llc::open).transpose()?;
        refuse_links(out, &["index.html", "junit.xml", "summary.md", "findings", "undecided"])?;
        overview.absent = absent::compare(&mut overview, Known::read(&self.known)?)?;
        std::fs::create_dir_all(out).map_err(Error::at(out))?;
        overview.copy_cases(out)?;
        write_whole(&out.join("index.html"), html::page(&overview, out))?;
        write_whole(&out.join("junit.xml"), junit::document(&overview))?;
        write_whole(&out.join("summary.md"), markdown::summary(&overview))?;
        Ok(overview)
    }
}

impl Overview {
    /// Whether campaigns were to judge functions, and judged none.
    pub fn has_checked_nothing(&self) -> bool {
        let mut setups = self.sources.iter().filter_map(FolderView::setup);
        self.summary.tally.functions == 0 && setups.any(|setup| setup.count != Some(0))
    }

    /// Makes `out` stand by itself, unless it is a campaign's folder, which only that may change.
    fn copy_cases(&mut self, out: &Path) -> Result<()> {
        let here = out.canonicalize().map_err(Error::at(out))?;
        let is_here = |folder: &PathBuf| folder.canonicalize().is_ok_and(|folder| folder == here);
        if self.review.folders.iter().any(is_here) || out.join("campaign.json").exists() {
            return Ok(());
        }
        for finding in &mut self.summary.findings {
            let (from, to) =
                (finding.path.with_file_name(""), out.join("findings").join(&finding.id));
            for entry in std::fs::read_dir(&from).map_err(Error::at(&from))? {
                let entry = entry.map_err(Error::at(&from))?;
                if entry.file_type().is_ok_and(|kind| kind.is_file()) {
                    copy(&entry.path(), &to.join(entry.file_name()))?;
                }
            }
            let case = to.join("case.mir");
            copy(&std::mem::replace(&mut finding.path, case), &finding.path)?;
            finding.set_evidence(finding.evidence);
        }
        for example in &mut self.undecided {
            let to = out.join("undecided").join(format!("{}.mir", example.id));
            copy(&std::mem::replace(&mut example.path, to), &example.path)?;
        }
        Ok(())
    }

    /// `new`, `known`, `old` or `allowed`. Only what is new fails the night.
    pub(super) fn status(&self, finding: &Finding) -> &'static str {
        match finding.known {
            true => "known",
            false if finding.is_old() => "old",
            false if self.review.allowed.contains(&finding.verdict) => "allowed",
            false => "new",
        }
    }

    /// New ones first, and among those the best shown and then the gravest.
    pub(super) fn findings_by_urgency(&self) -> Vec<&Finding> {
        let mut findings: Vec<_> = self.summary.findings.iter().collect();
        findings.sort_by_key(|finding| {
            let is_ours = finding.verdict == Verdict::OracleConflict;
            (self.status(finding) != "new", !is_ours, finding.evidence, finding.verdict)
        });
        findings
    }

    /// Each of [`Review::steps`], with `passed`, `undecided` or `failed`.
    pub(super) fn steps(&self) -> impl Iterator<Item = (&str, u8, &'static str)> {
        self.review.steps.iter().map(|(name, code)| match code {
            0 => (&**name, *code, "passed"),
            3 => (&**name, *code, "undecided"),
            _ => (&**name, *code, "failed"),
        })
    }

    /// What needs attention, in a few words. `None` if nothing does.
    pub(super) fn alarm(&self) -> Option<String> {
        let new = self.summary.findings.iter().filter(|own| self.status(own) == "new").count();
        let failed = self.steps().filter(|(.., outcome)| *outcome == "failed").count();
        let counts =
            [(new, "new finding"), (failed, "failed step"), (self.problems.len(), "problem")];
        let phrases = counts
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }));
        Some(phrases.collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty())
    }

    pub(super) fn headline(&self) -> String {
        let has_checked = !self.has_checked_nothing();
        self.alarm().unwrap_or_else(|| {
            if has_checked { "No new findings" } else { "Nothing was checked" }.into()
        })
    }

    /// The campaigns' targets, each once.
    pub(super) fn tested(&self) -> String {
        let mut all: Vec<_> = self.sources.iter().filter_map(FolderView::tested).collect();
        all.sort_unstable();
        all.dedup();
        all.extend(
            self.review.baseline.as_ref().map(|llc| format!("the baseline is {}", llc.display())),
        );
        all.join("; ")
    }

    /// Verdicts by pass as rows of text, under a row of headings.
    pub(super) fn verdict_table(&self) -> Vec<Vec<String>> {
        let Summary { tally: total, passes, .. } = &self.summary;
        let headings = ["Pass", "Functions", "Changed", "Mutated"].into_iter();
        let headings = headings.chain(total.verdicts.keys().map(|verdict| verdict.name()));
        let all = (passes.len() > 1).then_some(("all", total));
        let rows = passes.iter().map(|(pass, tally)| (&**pass, tally)).chain(all);
        let rows = rows.map(|(pass, tally)| {
            let verdicts = total.verdicts.keys().map(|v| tally.verdicts.get(v).map_or(0, |n| *n));
            let counts =
                [tally.functions, tally.changed, tally.mutated].into_iter().chain(verdicts);
            [pass.into()].into_iter().chain(counts.map(|count| count.to_string())).collect()
        });
        [headings.map(String::from).collect()].into_iter().chain(rows).collect()
    }
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    write_whole(to, std::fs::read(from).map_err(Error::at(from))?)
}
