//! Adds campaigns up, and checks that their shards fit together.

use std::collections::BTreeMap;

use super::folder::FolderView;
use super::{Overview, Review};
use crate::campaign::folder::Stored;
use crate::campaign::{Finding, Stats, Summary};

/// No more missing shards of one campaign than this are named.
const MOST_NAMED: usize = 20;

pub(super) fn merge(review: &Review) -> Overview {
    let (mut sources, mut problems) = (Vec::new(), Vec::new());
    for folder in &review.folders {
        match FolderView::read(folder, &mut problems) {
            Ok(source) => sources.push(source),
            Err(error) => problems.push(error.to_string()),
        }
    }
    let counted = each_shard_once(&sources, &mut problems);
    let mut stats = Stats::default();
    counted.iter().for_each(|source| stats.add(&source.ledger.stats()));
    let mut summary = Summary::new(stats, best_findings(&sources));

    let seeds: Vec<_> = sources.iter().filter_map(|source| Some(source.setup()?.seed)).collect();
    summary.seed = seeds.first().copied().filter(|first| seeds.iter().all(|seed| seed == first));
    for source in counted.iter().filter(|source| !source.ledger.is_finished) {
        summary.is_interrupted = true;
        problems.push(format!("the campaign in {} has not finished", source.path.display()));
    }
    let mut undecided: Vec<_> = sources.iter().flat_map(|own| own.undecided.clone()).collect();
    undecided.sort_by(|a, b| (&a.id, a.instructions).cmp(&(&b.id, b.instructions)));
    undecided.dedup_by(|later, first| later.id == first.id);
    Overview { summary, undecided, absent: Vec::new(), problems, sources, review: review.clone() }
}

/// The sources whose counts are to be added. Of a repeated shard, that is the one that got furthest.
fn each_shard_once<'s>(
    sources: &'s [FolderView],
    problems: &mut Vec<String>,
) -> Vec<&'s FolderView> {
    let mut campaigns = BTreeMap::<_, BTreeMap<u64, Vec<&FolderView>>>::new();
    for source in sources {
        let Some(setup) = source.setup() else { continue };
        let shards = campaigns.entry((setup.campaign(), setup.shard.1)).or_default();
        shards.entry(setup.shard.0).or_default().push(source);
    }
    let mut counted = Vec::new();
    for ((_, count), shards) in &campaigns {
        let name = |source: &&FolderView| source.path.display().to_string();
        let one = shards.values().flatten().next().map(name).unwrap_or_default();
        let mut missing = (1..=*count).filter(|index| !shards.contains_key(index));
        for index in missing.by_ref().take(MOST_NAMED) {
            problems.push(format!("shard {index}/{count} is missing from the campaign in {one}"));
        }
        problems.extend(missing.next().map(|_| format!("more shards are missing beside {one}")));
        for (index, copies) in shards {
            if copies.len() > 1 {
                let places = copies.iter().map(name).collect::<Vec<_>>().join(" and ");
                problems
                    .push(format!("shard {index}/{count} is repeated in {places}; it counts once"));
            }
            let progress = |own: &&&FolderView| (own.ledger.is_finished, own.ledger.elapsed());
            counted.extend(copies.iter().max_by_key(progress));
        }
    }
    counted
}

/// For each id, the case that one campaign would have kept.
fn best_findings(sources: &[FolderView]) -> Vec<Finding> {
    let mut all: Vec<&Stored> = sources.iter().flat_map(|source| &source.findings).collect();
    all.sort_by_key(|stored| stored.rank());
    let mut by_id = BTreeMap::new();
    for finding in all.into_iter().map(Stored::finding) {
        let best = by_id.entry(finding.id.clone()).or_insert_with(|| finding.clone());
        best.found_after = best.found_after.min(finding.found_after);
    }
    by_id.into_values().collect()
}
