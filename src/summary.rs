//! Prints what campaigns have found, for `fuzz` and `report`.

use std::fmt::Display;

use copyproof_harness::oracle::Verdict;
use copyproof_harness::{Finding, Summary, Tally};
use serde_json::{Map, Value, json};

use crate::output::{Exit, Reporter, counted, joined, say};

/// Prints the findings, the yield and the summary, with `extra` fields if that is JSON.
pub(crate) fn conclude(summary: Summary, mut reporter: Reporter, extra: Value) -> Exit {
    let mut findings: Vec<_> = summary.findings.iter().collect();
    if !reporter.json {
        findings.sort_by_key(|finding| (!finding.is_news(), finding.evidence, finding.verdict));
    }
    for finding in findings {
        if finding.is_news() {
            reporter.weigh(finding.verdict, finding.verdict.into());
        }
        print_finding(finding, reporter.json);
    }
    undecided(&summary).for_each(|verdict| reporter.weigh(verdict, verdict.into()));
    if !reporter.json {
        print_yield(&summary);
    }
    let Summary { tally, findings, .. } = summary;
    let mechanisms: Map<_, _> =
        tally.mechanisms.iter().map(|(pass, counts)| (pass.name().into(), json!(counts))).collect();
    let fields = json!({
        "findings": findings.len(), "mechanisms": mechanisms, "mutated": tally.mutated, "features": tally.features,
        "same_as_baseline": tally.same_as_baseline,
    });
    reporter.tally = tally;
    reporter.finish(joined(extra, fields))
}

/// The verdicts that occurred, and are neither a proof, a finding nor old.
pub(crate) fn undecided(summary: &Summary) -> impl Iterator<Item = Verdict> {
    let Tally { verdicts, old_doubts, .. } = &summary.tally;
    // Where nothing is proved, the baseline excuses nothing.
    let is_old = |verdict| {
        old_doubts.get(verdict) == verdicts.get(verdict) && verdicts.contains_key(&Verdict::Proved)
    };
    let verdicts = verdicts.keys().filter(move |verdict| !is_old(verdict)).copied();
    verdicts.filter(|verdict| !verdict.is_failure() && *verdict != Verdict::Proved)
}

fn print_finding(finding: &Finding, json: bool) {
    let Finding {
        id,
        chain,
        verdict,
        reason,
        path,
        instructions,
        hits,
        known,
        explanation,
        llc_args,
        ..
    } = finding;
    if json {
        return say(json!({
            "type": "finding", "id": id, "pass": chain.to_string(), "verdict": verdict.name(), "path": path.to_string_lossy(),
            "instructions": instructions, "hits": hits, "reason": reason, "known": known, "llc_args": llc_args,
            "llvm": finding.llvm_versions, "confirmed": finding.confirmed, "evidence": finding.evidence.name(),
            "source_path": finding.source_path.as_ref().map(|path| path.to_string_lossy()),
            "untried": finding.untried(), "fails_differently": finding.other_versions.fail_differently,
            "baseline": finding.baseline.map(Verdict::name), "old": finding.is_old(),
            "known_case": finding.known_case.as_ref().map(|case| case.path.to_string_lossy()),
            "upstream": finding.known_case.as_ref().and_then(|case| case.upstream.as_ref()),
        }));
    }
    let (size, hits) = (counted(*instructions as u64, "instruction"), counted(*hits, "hit"));
    say(format!(
        "{id}{}: {verdict}: {reason}\n  {size}, {hits}: {}",
        if *known {
            " (known)"
        } else if finding.is_old() {
            " (old)"
        } else {
            ""
        },
        path.display()
    ));
    if let Some(case) = &finding.known_case {
        let report = case.link().or(case.upstream.clone()).map(|own| format!(", {own}"));
        say(format!("  known as {}{}", case.path.display(), report.unwrap_or_default()));
    }
    finding.baseline.iter().for_each(|verdict| say(format!("  on the baseline: {verdict}")));
    say(format!("  evidence: {}: {}", finding.evidence.name(), finding.evidence.meaning(*verdict)));
    if let Some(path) = &finding.source_path {
        say(format!("  from {}", path.display()));
    }
    if !llc_args.is_empty() {
        say(format!("  with {}", llc_args.join(" ")));
    }
    if !finding.llvm_versions.is_empty() {
        let on_hardware = match finding.confirmed {
            Some(false) => "; llc's own machine code for the MIR happens to be right",
            _ => "",
        };
        say(format!("  in LLVM {}{on_hardware}", finding.versions_in_words()));
    }
    if finding.is_news() {
        say(explanation);
    }
}

fn print_yield(Summary { tally, seconds, .. }: &Summary) {
    for (pass, counts) in &tally.mechanisms {
        let counts = counts.iter().map(|(name, count)| format!("{count} {name}"));
        print_list(format!("{} fired", pass.name()), counts);
    }
    let share = |count: &u64| 100.0 * *count as f64 / tally.functions as f64;
    let features = tally.features.iter();
    print_list("features", features.map(|(name, count)| format!("{:.0}% {name}", share(count))));
    if tally.same_as_baseline > 0 {
        say(format!(
            "not judged, since the baseline does the same: {}",
            counted(tally.same_as_baseline, "function")
        ));
    }
    print_list("time", seconds.iter().map(|(stage, seconds)| format!("{seconds:.1}s {stage}")));
}

fn print_list(label: impl Display, items: impl Iterator<Item = String>) {
    let items: Vec<_> = items.collect();
    if !items.is_empty() {
        say(format!("{label}: {}", items.join(", ")));
    }
}
