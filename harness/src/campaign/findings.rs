//! A campaign's folder: the smallest case of each finding, and of each way to stay undecided.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use copyproof_mir::Function;
use copyproof_oracle::{Judgement, Verdict};

use super::epoch::Symptom;
use crate::case::write_whole;
use crate::replay::is_artifact;
use crate::signature::finding_id;
use crate::{Case, Chain, Checked, Checker, Error, Result, explanation, replayable_files};

/// Failures that seem to have one cause.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    pub id: String,
    pub chain: Chain,
    pub verdict: Verdict,
    pub reason: String,
    /// The case file.
    pub path: PathBuf,
    pub instructions: usize,
    /// How many generated functions are put down to it.
    pub hits: u64,
    pub known: bool,
    /// The evidence, as [`explanation`] gives it.
    pub explanation: String,
}

/// Orders the cases of one finding, whichever thread comes first: by size, then by text.
///
/// Where the cause alone gives the id, the size and name before shrinking take their place. Only
/// a failure that is smaller than all earlier ones then needs shrinking.
type Rank = (usize, String);

pub(super) fn origin(unshrunk: &Function) -> Rank {
    (unshrunk.instruction_count(), unshrunk.name.clone())
}

pub(super) struct Findings {
    folder: PathBuf,
    known: HashSet<String>,
    by_id: BTreeMap<String, (Finding, Rank)>,
    undecided: HashMap<String, Rank>,
    /// The finding that each chain's symptom last turned out to be.
    diagnoses: HashMap<(String, Symptom), String>,
    start: Instant,
    shrinking: Duration,
}

impl Findings {
    /// Fails now if the folder can't be made, not when the first finding would be lost.
    pub(super) fn open(folder: &Path, known: &[PathBuf]) -> Result<Self> {
        let mut ids = HashSet::new();
        for path in known {
            for file in replayable_files(path)?.iter().filter(|file| !is_artifact(file)) {
                ids.extend(ids_of(&Case::read(file)?));
            }
        }
        std::fs::create_dir_all(folder.join("findings")).map_err(Error::at(folder))?;
        Ok(Self {
            folder: folder.into(),
            known: ids,
            by_id: BTreeMap::new(),
            undecided: HashMap::new(),
            diagnoses: HashMap::new(),
            start: Instant::now(),
            shrinking: Duration::ZERO,
        })
    }

    pub(super) fn len(&self) -> usize {
        self.by_id.len()
    }

    pub(super) fn into_sorted(self) -> Vec<Finding> {
        self.by_id.into_values().map(|(finding, _)| finding).collect()
    }

    /// Records one hit, and says whether it is the finding's first.
    pub(super) fn add(
        &mut self,
        checker: &Checker,
        function: &Function,
        checked: &Checked,
        origin: Option<Rank>,
    ) -> Result<(Finding, bool)> {
        let id = finding_id(&checker.chain, &checked.judgement, function, checked.after.as_ref());
        let (case, rank) = record(
            self.folder.join("findings").join(&id).join("case.mir"),
            checker,
            function,
            checked,
        );
        let (rank, earlier) = (origin.unwrap_or(rank), self.by_id.get(&id));
        let hits = earlier.map_or(0, |(finding, _)| finding.hits);
        if earlier.is_none_or(|(_, best)| rank < *best) {
            let Judgement { verdict, reason, .. } = checked.judgement.clone();
            let explanation = explanation(function, checked).to_string();
            case.write()?;
            write_whole(
                &case.path.with_file_name("report.txt"),
                &format!("{verdict}: {reason}\n{explanation}"),
            )?;
            let (chain, known) = (checker.chain.clone(), self.known.contains(&id));
            let finding = Finding {
                id: id.clone(),
                chain,
                verdict,
                reason,
                path: case.path,
                instructions: function.instruction_count(),
                hits,
                known,
                explanation,
            };
            self.by_id.insert(id.clone(), (finding, rank));
        }
        self.add_hits(&id, 1);
        Ok((self.by_id[&id].0.clone(), hits == 0))
    }

    /// Whether the finding's case comes from a smaller failure than `unshrunk`.
    pub(super) fn has_better(&self, id: &str, unshrunk: &Function) -> bool {
        self.by_id.get(id).is_some_and(|(_, best)| *best <= origin(unshrunk))
    }

    pub(super) fn add_hits(&mut self, id: &str, hits: u64) {
        self.by_id.get_mut(id).expect("hits go to recorded findings").0.hits += hits;
    }

    /// Keeps an example of a function that was neither proved nor found wrong.
    pub(super) fn keep_undecided(
        &mut self,
        checker: &Checker,
        function: &Function,
        checked: &Checked,
    ) -> Result<()> {
        let id = finding_id(&checker.chain, &checked.judgement, function, None);
        let (case, rank) = record(
            self.folder.join("undecided").join(format!("{id}.mir")),
            checker,
            function,
            checked,
        );
        if self.undecided.get(&id).is_none_or(|best| rank < *best) {
            case.write()?;
            self.undecided.insert(id, rank);
        }
        Ok(())
    }

    pub(super) fn note_shrinking(&mut self, symptom: (String, Symptom), id: &str, time: Duration) {
        self.diagnoses.insert(symptom, id.into());
        self.shrinking += time;
    }

    /// The finding to put `symptom` down to without shrinking, if it has been shrunk before and
    /// shrinking has had its half of the time.
    pub(super) fn stand_in(&self, symptom: &(String, Symptom), is_over: bool) -> Option<String> {
        let allowed = self.start.elapsed() * rayon::current_num_threads() as u32 / 2;
        self.diagnoses.get(symptom).filter(|_| is_over || self.shrinking > allowed).cloned()
    }
}

fn record(
    path: PathBuf,
    checker: &Checker,
    function: &Function,
    checked: &Checked,
) -> (Case, Rank) {
    let case = Case::record(path, checker, function.clone().into(), checked);
    let rank = (function.instruction_count(), case.text());
    (case, rank)
}

fn ids_of(case: &Case) -> Vec<String> {
    let Some(header) = case.header.as_ref().filter(|header| header.expect.is_failure()) else {
        return Vec::new();
    };
    let judgement = Judgement::new(header.expect, &header.reason);
    case.module
        .functions
        .iter()
        .map(|function| finding_id(&header.chain, &judgement, function, case.result_of(function)))
        .collect()
}
