//! Checks translation units side by side, and prints the verdicts in order.

use std::io::IsTerminal;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::{Result, ensure};
use copyproof_harness::mir::Module;
use copyproof_harness::oracle::{Settings, Verdict};
use copyproof_harness::{Chain, Checked, Frontend, Pipeline, Source, Stage, Tally, TargetChoice};
use indicatif::ProgressBar;
use rayon::prelude::*;

use crate::output::{Entry, Reporter, counted, remark, say, verdict_counts};

pub(crate) struct RealCode<'r> {
    pub(crate) frontend: Frontend,
    pub(crate) choice: &'r TargetChoice,
    pub(crate) chains: Vec<Chain>,
    pub(crate) settings: Settings,
    pub(crate) only: Option<&'r str>,
}

pub(crate) type Judged = (Stage, Result<(Module, Vec<Checked>)>);

struct Progress {
    bar: ProgressBar,
    start: Instant,
}

impl RealCode<'_> {
    pub(crate) fn report(&self, sources: &[Source], reporter: &mut Reporter) {
        // Enough to keep every thread busy, without holding a whole project's dumps at once.
        for some in sources.chunks(rayon::current_num_threads()) {
            let progress = Progress::new();
            let outcomes: Vec<_> =
                some.par_iter().map(|source| self.judge_with(source, &progress)).collect();
            progress.bar.finish_and_clear();
            for (source, outcome) in some.iter().zip(outcomes) {
                match outcome {
                    Ok((_, stages)) => report_unit(source, stages, reporter),
                    Err(error) => reporter.reject(&error),
                }
            }
        }
    }

    pub(crate) fn judge(&self, source: &Source) -> Result<(Pipeline, Vec<Judged>)> {
        let progress = Progress::new();
        let outcome = self.judge_with(source, &progress);
        progress.bar.finish_and_clear();
        outcome
    }

    fn judge_with(&self, source: &Source, progress: &Progress) -> Result<(Pipeline, Vec<Judged>)> {
        let name = source.path().display();
        progress.show(format!("{name}: compiling"));
        let pipeline = Pipeline::open(source, &self.frontend, self.choice)?;
        if let Some(note) = pipeline.note() {
            progress.bar.suspend(|| remark(format!("{name}: {note}")));
        }
        let (absent, present): (Vec<_>, Vec<_>) =
            self.chains.iter().partition(|chain| pipeline.stages(chain).is_empty());
        let absent = absent.iter().map(|chain| chain.to_string()).collect::<Vec<_>>().join(" or ");
        ensure!(!present.is_empty(), "{name}: with these flags, llc doesn't run {absent}");
        if !absent.is_empty() {
            progress
                .bar
                .suspend(|| remark(format!("{name}: with these flags, llc doesn't run {absent}")));
        }
        let stages: Vec<_> = present.into_iter().flat_map(|chain| pipeline.stages(chain)).collect();
        let (count, done) = (stages.len(), AtomicUsize::new(0));
        let check = |stage: Stage| {
            let mut outcome = pipeline.check(&stage, &self.settings, self.only);
            for checked in outcome.iter_mut().flat_map(|(_, verdicts)| verdicts) {
                checked.after.take_if(|_| checked.judgement.verdict == Verdict::Proved);
            }
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            progress.show(format!("{name}: {} is judged ({done} of {count})", stage.chain));
            (stage, outcome.map_err(Into::into))
        };
        let judged = stages.into_par_iter().with_max_len(1).map(check).collect();
        Ok((pipeline, judged))
    }
}

/// As text, a function that is proved without a warning is only counted.
fn report_unit(source: &Source, stages: Vec<Judged>, reporter: &mut Reporter) {
    let (file, mut complaints) = (source.path(), Vec::new());
    for (Stage { chain, instance, .. }, outcome) in stages {
        let (module, verdicts) = match outcome {
            Ok(judged) => judged,
            // What stops llc early stops it for every stage.
            Err(error) if complaints.contains(&error.to_string()) => continue,
            Err(error) => {
                reporter.reject(&error);
                complaints.push(error.to_string());
                continue;
            }
        };
        let mut tally = Tally::default();
        for (function, checked) in module.functions.iter().zip(&verdicts) {
            let judgement = &checked.judgement;
            tally.count(function, checked);
            let is_routine = judgement.verdict == Verdict::Proved
                && judgement.warnings.is_empty()
                && judgement.relation.is_empty();
            if is_routine && !reporter.json {
                reporter.tally.count(function, checked);
            } else {
                reporter.function(&Entry { file, function, chain: Some(&chain), checked });
            }
        }
        if !reporter.json {
            let (functions, changed) = (counted(tally.functions, "function"), tally.changed);
            let line = format!(
                "{} ({chain}, instance {instance}): {functions}, {changed} changed: {}",
                file.display(),
                verdict_counts(&tally)
            );
            say(line.trim_end_matches(": "));
        }
    }
}

impl Progress {
    fn new() -> Self {
        Self { bar: ProgressBar::new_spinner(), start: Instant::now() }
    }

    fn show(&self, news: String) {
        let line = format!("{}s: {news}", self.start.elapsed().as_secs());
        if std::io::stderr().is_terminal() {
            self.bar.set_message(line.replace(char::is_control, " "))
        } else {
            remark(line)
        }
    }
}
