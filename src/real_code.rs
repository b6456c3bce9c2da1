//! Checks translation units side by side, and prints the verdicts in order.

use copyproof_harness::oracle::Verdict;
use copyproof_harness::{JudgedStage, Request, Source, Stage, Tally};
use rayon::prelude::*;

use crate::output::{Entry, Reporter, counted, remark, say, summed_up, verdict_counts};
use crate::pipeline::Outcome;
use crate::progress::Progress;

/// It gives what there is to say of the whole pipeline, if that was asked for.
pub(crate) fn report(request: &Request, sources: &[Source], reporter: &mut Reporter) -> Outcome {
    let mut whole = Outcome::default();
    if !sources.is_empty()
        && !request.passes.is_empty()
        && !request.target_for_sources().is_explicit()
    {
        remark(
            "judging copyproof's built-in passes; for LLVM's own, name an llc with --llc or a clang with --clang",
        );
    }
    // Enough to keep every thread busy, without holding a whole project's dumps at once.
    for some in sources.chunks(rayon::current_num_threads()) {
        let progress = Progress::new();
        let outcomes: Vec<_> =
            some.par_iter().map(|source| request.check_source(source, &progress)).collect();
        drop(progress);
        for (source, outcome) in some.iter().zip(outcomes) {
            match outcome {
                Ok((_, stages)) => report_unit(source, stages, reporter, &mut whole),
                Err(error) => reporter.reject(&error),
            }
        }
    }
    whole
}

/// As text, a function that is proved is only counted, unless it has a warning of its own.
fn report_unit(
    source: &Source,
    stages: Vec<JudgedStage>,
    reporter: &mut Reporter,
    whole: &mut Outcome,
) {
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
        let (mut tally, mut stale) = (Tally::default(), Vec::new());
        for (function, checked) in module.functions.iter().zip(&verdicts) {
            let judgement = &checked.judgement;
            tally.count(function, checked);
            if chain.is_pipeline() {
                whole.add(file, function, checked);
            }
            let is_routine = judgement.verdict == Verdict::Proved
                && checked.other_warnings().next().is_none()
                && (!reporter.has_all_warnings || judgement.warnings.is_empty())
                && judgement.relation.is_empty();
            if is_routine && !reporter.json {
                reporter.tally.count(function, checked);
                stale.extend_from_slice(&checked.stale_variables);
            } else {
                reporter.function(&Entry { file, function, chain: Some(&chain), checked });
            }
        }
        if !reporter.json {
            let (functions, changed) = (counted(tally.functions, "function"), tally.changed);
            let instance =
                if chain.is_pipeline() { String::new() } else { format!(", instance {instance}") };
            let line = format!(
                "{} ({chain}{instance}): {functions}, {changed} changed: {}",
                file.display(),
                verdict_counts(&tally)
            );
            say(line.trim_end_matches(": "));
            summed_up(&stale).iter().for_each(|warning| say(format!("  warning: {warning}")));
        }
    }
}
