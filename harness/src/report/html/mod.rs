//! `index.html`: one file with no script, which fetches nothing. The template escapes all text.

mod chart;
mod finding;
mod graph;
mod listing;

use std::path::Path;

use askama::Template;
use rayon::prelude::*;

use self::chart::{Chart, time};
use self::finding::{FindingView, link};
use super::Overview;
use super::folder::FolderView;

#[derive(Template)]
#[template(path = "index.html")]
struct Page<'p> {
    overview: &'p Overview,
    verdicts: Vec<Vec<String>>,
    campaigns: Vec<[String; 6]>,
    chart: Option<Chart>,
    /// Each with its title.
    yields: Vec<(String, Vec<Bar>)>,
    findings_shown: Vec<FindingView<'p>>,
    undecided_links: Vec<String>,
}

struct Bar {
    label: String,
    value: String,
    percent: u32,
}

pub(super) fn page(overview: &Overview, out: &Path) -> String {
    let findings = overview.findings_by_urgency().into_par_iter();
    let links = overview.undecided.iter().map(|own| link(&own.path, out).display().to_string());
    let page = Page {
        overview,
        verdicts: overview.verdict_table(),
        campaigns: overview.sources.iter().map(campaign).collect(),
        chart: Chart::of(overview),
        yields: yields(overview),
        findings_shown: findings
            .filter_map(|finding| FindingView::of(finding, overview, out))
            .collect(),
        undecided_links: links.collect(),
    };
    page.render().expect("a string takes any text")
}

fn campaign(source: &FolderView) -> [String; 6] {
    let folder = source.path.display().to_string();
    let Some(setup) = source.setup() else {
        return [&folder, "", "", "", "", "findings only"].map(String::from);
    };
    let target = Some(source.target_flags()).filter(|flags| !flags.is_empty());
    [
        folder,
        target.unwrap_or_else(|| "built-in".into()),
        setup.seed.to_string(),
        format!("{}/{}", setup.shard.0, setup.shard.1),
        time(source.ledger.elapsed().as_secs_f64()),
        if source.ledger.is_finished { "finished" } else { "unfinished" }.into(),
    ]
}

fn yields(overview: &Overview) -> Vec<(String, Vec<Bar>)> {
    let summary = &overview.summary;
    let bar = |label: &str, value: String, share: f64| Bar {
        label: label.into(),
        value,
        percent: (100.0 * share).ceil() as u32,
    };
    let share = |label: &str, part: u64, whole: u64| {
        let share = part as f64 / whole.max(1) as f64;
        bar(label, format!("{:.1} %", 100.0 * share), share)
    };
    let changed = summary.passes.iter().map(|(pass, own)| share(pass, own.changed, own.functions));
    let all_seconds: f64 = summary.seconds.values().sum();
    let stages = summary.seconds.iter().map(|(stage, s)| bar(stage, time(*s), s / all_seconds));
    let features = summary.tally.features.iter();
    let features = features.map(|(name, count)| share(name, *count, summary.tally.functions));
    let mut yields = vec![
        ("Functions changed".into(), changed.collect::<Vec<_>>()),
        ("Time in each stage".into(), stages.collect()),
        ("Functions with each feature".into(), features.collect()),
    ];
    for (pass, counts) in &summary.tally.mechanisms {
        let most = counts.values().max().map_or(1.0, |most| *most as f64);
        let bars = counts.iter().map(|(name, n)| bar(name, n.to_string(), *n as f64 / most));
        yields.push((format!("Mechanisms of {}", pass.name()), bars.collect()));
    }
    yields.retain(|(_, bars)| !bars.is_empty());
    yields
}
