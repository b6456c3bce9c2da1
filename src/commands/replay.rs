use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use copyproof_harness::oracle::Verdict;
use copyproof_harness::{Chain, Replayed, Standing, replay, replayable_files};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::args::{BaselineArgs, OtherTargetArgs, VerdictArgs};
use crate::output::{Entry, Exit, Reporter, joined, say};

/// Re-run case files, folders of them, LLVM tests, bug reports and libFuzzer artifacts
#[derive(clap::Args)]
pub(crate) struct Replay {
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Run on this llc, not on each case's own target; several give a table
    #[arg(long, value_name = "PROGRAM", conflicts_with_all = ["exec", "fault"])]
    llc: Vec<PathBuf>,
    /// The pass for files that name none
    #[arg(long)]
    pass: Option<Chain>,
    /// Exit as `git bisect run` wants: 1 for any failure, 0 for a proof, otherwise 125
    #[arg(long, conflicts_with = "baseline")]
    bisect: bool,
    #[command(flatten)]
    baseline: BaselineArgs,
    #[command(flatten)]
    target: OtherTargetArgs,
    #[command(flatten)]
    verdicts: VerdictArgs,
}

impl Replay {
    pub(crate) fn run(self) -> Result<Exit> {
        let mut reporter = self.verdicts.reporter();
        let mut files = Vec::new();
        for path in &self.paths {
            match replayable_files(path) {
                Ok(found) if found.is_empty() => {
                    reporter.reject(&format!("{}: the folder holds no case file", path.display()))
                }
                Ok(found) => files.extend(found),
                Err(error) => reporter.reject(&error),
            }
        }
        let outcomes: Vec<_> = files.par_iter().map(|file| self.replay_file(file)).collect();
        let mut table = vec![
            [String::new()]
                .into_iter()
                .chain(self.llc.iter().map(|llc| llc.display().to_string()))
                .chain(["affected".into()])
                .collect(),
        ];
        // A case that is too new for its llc is excused, unless that leaves the llc with none.
        let has_run = |target: usize| {
            outcomes
                .iter()
                .flatten()
                .flat_map(|by_target| &by_target[target])
                .any(|one| !one.is_too_new)
        };
        if !(0..self.llc.len()).all(has_run) {
            reporter.weigh(Verdict::Unsupported, Exit::Undecided);
        }
        let mut is_complete = !reporter.has_rejected();
        for (file, outcome) in files.iter().zip(outcomes) {
            let Ok(by_target) = outcome.inspect_err(|error| reporter.reject(error)) else {
                is_complete = false;
                continue;
            };
            for (name, results) in by_function(&by_target) {
                results
                    .iter()
                    .flatten()
                    .for_each(|replayed| self.report(file, replayed, &mut reporter));
                let worst = results.iter().map(|all| {
                    all.iter().copied().max_by_key(|one| Exit::from(one.checked.judgement.verdict))
                });
                let fails = |one: &Option<&Replayed>| {
                    one.is_some_and(|one| one.checked.judgement.verdict.is_failure())
                };
                let affected = self.llc.iter().zip(worst.clone()).filter(|(_, one)| fails(one));
                let affected: Vec<_> = affected.map(|(llc, _)| llc.display().to_string()).collect();
                let affected = if affected.is_empty() { "none".into() } else { affected.join(" ") };
                let cells = worst.map(|one| one.map_or("-".into(), cell));
                table.push(
                    [format!("{}{name}", file.display())]
                        .into_iter()
                        .chain(cells)
                        .chain([affected])
                        .collect(),
                );
            }
        }
        if self.llc.len() > 1 && !reporter.json {
            print_table(&table);
        }
        let request = self.verdicts.request(&[], self.target.choice(None));
        if is_complete && let Err(error) = request.ensure_found(reporter.tally.functions) {
            reporter.reject(&error);
            is_complete = false;
        }
        let verdicts: Vec<Verdict> = reporter
            .tally
            .verdicts
            .keys()
            .copied()
            .filter(|verdict| !self.verdicts.allow.contains(verdict))
            .collect();
        let exit = reporter.finish(Value::Null);
        Ok(match verdicts.iter().map(|verdict| Exit::from(*verdict)).collect::<Vec<_>>() {
            _ if !self.bisect => exit,
            exits if exits.contains(&Exit::Failure) => Exit::Failure,
            exits if is_complete && exits.iter().all(|exit| *exit == Exit::Success) => {
                Exit::Success
            }
            _ => Exit::SkipCommit,
        })
    }

    /// For each target, the results of the file's functions.
    fn replay_file(&self, file: &Path) -> Result<Vec<Vec<Replayed>>> {
        let targets: Vec<_> = if self.llc.is_empty() {
            vec![None]
        } else {
            self.llc.iter().cloned().map(Some).collect()
        };
        let (only, settings) = (self.verdicts.function.as_deref(), self.verdicts.settings());
        targets
            .into_iter()
            .map(|llc| {
                Ok(replay(
                    file,
                    &self.baseline.add_to(self.target.choice(llc)),
                    self.pass.as_ref(),
                    only,
                    &settings,
                )?)
            })
            .collect()
    }

    fn report(&self, file: &Path, replayed: &Replayed, reporter: &mut Reporter) {
        let Replayed { function, chain, target, checked, standing, .. } = replayed;
        let verdict = checked.judgement.verdict;
        let is_news = !replayed.is_too_new
            && !checked.is_old()
            && !matches!(standing, Standing::AsExpected | Standing::Reproduced | Standing::Fixed);
        reporter.tally.count(function, checked);
        reporter.weigh(verdict, if is_news { verdict.into() } else { Exit::Success });
        let entry = Entry { file, function, chain: Some(chain), checked };
        if reporter.json {
            say(joined(
                entry.to_json(reporter),
                json!({"target": target, "outcome": standing.name()}),
            ));
        } else if self.llc.len() < 2 || is_news {
            let target = target.as_ref().map(|target| format!(" on {target}")).unwrap_or_default();
            let is_alone = self.paths == [file] && self.llc.len() < 2;
            entry.print(
                reporter,
                &format!("{}{target}: ", standing.name()),
                verdict.is_failure() && (is_news || is_alone),
            );
        }
    }
}

/// A row of the table for each function: how it is named there, and its results on each target.
fn by_function(by_target: &[Vec<Replayed>]) -> Vec<(String, Vec<Vec<&Replayed>>)> {
    let (mut rows, mut places) = (Vec::new(), HashMap::new());
    for (target, results) in by_target.iter().enumerate() {
        for replayed in results {
            let place = *places.entry(&replayed.function.name).or_insert_with_key(|name| {
                rows.push((format!(": {name}"), vec![Vec::new(); by_target.len()]));
                rows.len() - 1
            });
            rows[place].1[target].push(replayed);
        }
    }
    if let [(name, _)] = &mut rows[..] {
        name.clear();
    }
    rows
}

fn cell(replayed: &Replayed) -> String {
    match replayed.standing {
        Standing::Unavailable => "-".into(),
        Standing::Unexpected => format!("{} (unexpected)", replayed.checked.judgement.verdict),
        _ => replayed.checked.judgement.verdict.to_string(),
    }
}

fn print_table(rows: &[Vec<String>]) {
    let width = |column: usize| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default()
    };
    for row in rows {
        let cells: Vec<_> = row
            .iter()
            .enumerate()
            .map(|(column, cell)| format!("{cell:0$}", width(column)))
            .collect();
        say(cells.join("  ").trim_end());
    }
}
