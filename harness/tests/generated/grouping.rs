//! The failing cases of `corpus/` fall into one finding for each cause and verdict.

use std::collections::BTreeMap;
use std::path::Path;

use copyproof_harness::{Case, replayable_files};

/// The cases that share a finding. Every other case has one to itself. A later bug may have the id of one that
/// is fixed.
const TOGETHER: &[&[&str]] = &[
    &["address-leaves-stale-dead", "address-leaves-stale-kill"],
    &["backward-drops-implicit-def", "erased-implicit-def-leaves-kill"],
    &["branch-on-undef-without-def", "crash-on-undef-without-def"],
    &["callee-saved-use-made-undef", "use-made-undef"],
    &["coalescer-crash-implicit-def-lanes", "coalescer-crash-on-undefined-lane"],
    &["coalescer-malformed-implicit-def", "undef-widening-leaves-path"],
    &["coalescer-undef-copy-partial-def", "undef-copy-marks-live-lane-dead"],
    &["condopt-ignores-shift-unsigned", "condopt-ignores-shift"],
    &["copyelim-drops-zero-extension", "copyelim-drops-zeroing"],
    &["early-clobber-shares-undef-input", "undef-input-in-clobbered-register"],
    &["erased-lane-leaves-dead-def", "range-continues-after-dead-def"],
    &["erased-lane-no-live-segment", "undef-copy-no-live-segment"],
    &["extension-reuse-wrong-class", "extension-reuse-wrong-size"],
    &["identity-copy-loses-lane", "streaming-loses-lane"],
    &["ir-run-misses-verifier-error", "reserved-def-loses-value"],
    &["narrow-copy-after-undef-copy", "undef-copy-replaces-real-copy"],
    &["undef-copy-leaves-stale-dead", "undef-copy-leaves-stale-kill", "undef-copy-reads-nothing"],
];

#[test]
fn cases_of_one_cause_share_a_finding_and_no_others_do() {
    let mut by_id = BTreeMap::<_, Vec<String>>::new();
    for path in replayable_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus")).unwrap()
    {
        for id in Case::read(&path).unwrap().finding_ids() {
            by_id.entry(id).or_default().push(path.file_stem().unwrap().to_str().unwrap().into());
        }
    }
    let mut shared: Vec<_> = by_id.into_values().filter(|names| names.len() > 1).collect();
    shared.sort();
    assert_eq!(shared, TOGETHER);
}
