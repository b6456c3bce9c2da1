//! What the last release offered still works: its API, its findings' ids and its folders.
//!
//! The folders here were written by that release, and are never rewritten.

#[rustfmt::skip]
mod api;
#[path = "../cli/sandbox.rs"]
#[expect(dead_code, reason = "it is shared with the tests of the command")]
mod sandbox;

use std::path::Path;

use copyproof_harness::oracle::Settings;
use copyproof_harness::{Case, Checker, TargetChoice, replayable_files};
use serde_json::json;

use crate::sandbox::{Sandbox, has_llc};

/// Each case of the corpus, with the id that the release gave it.
fn released_ids() -> impl Iterator<Item = (Case, &'static str)> {
    include_str!("finding-ids.txt").lines().map(|line| {
        let (path, id) = line.split_once(' ').unwrap();
        (Case::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap(), id)
    })
}

#[test]
fn stored_cases_keep_their_ids() {
    for (case, id) in released_ids() {
        assert_eq!(case.finding_ids(), [id], "{}", case.path.display());
    }
}

#[test]
fn a_failure_that_is_found_again_gets_the_same_id_whatever_its_words() {
    if !has_llc(22) {
        return;
    }
    let (sandbox, mut count) = (Sandbox::new(), 0);
    for (case, id) in released_ids() {
        let header = case.header.as_ref().unwrap();
        if !header.llvm_versions.contains(&22) {
            continue;
        }
        let mut llc = TargetChoice::default();
        llc.llc = Some("llc-22".into());
        let mut settings = Settings::default();
        settings.abi.after_prologue = header.after_prologue;
        let checker =
            Checker::new(&case.with_flags(&llc).unwrap(), header.chain.clone(), settings).unwrap();
        let mut checked = checker.check(&case.module).unwrap().remove(0);
        checked.judgement.reason = "in other words".into();
        let path = sandbox.path("again.mir");
        Case::record(path.clone(), &checker, case.module.clone(), &checked).write().unwrap();
        assert_eq!(Case::read(&path).unwrap().finding_ids(), [id], "{}", case.path.display());
        count += 1;
    }
    assert!(count > 60);
}

#[test]
fn a_finished_campaign_opens_whole() {
    let (sandbox, folder) = (Sandbox::new(), "tests/released/llc-campaign");
    let (findings, summary) = sandbox.json(1, &format!("report {folder} --out page"));
    let listed = findings.iter().map(|own| json!([own["id"], own["hits"], own["confirmed"]]));
    let chain = "phi-node-elimination+twoaddressinstruction-246376";
    let expected = [
        json!(["machine-cp-8e89f6", 1, true]),
        json!(["machine-cp-dda4b7", 1, null]),
        json!([chain, 7, null]),
    ];
    assert!(listed.eq(expected), "{findings:?}");
    assert_eq!(summary["verdicts"], json!({"proved": 491, "miscompiled": 1, "invalid-output": 8}));
    for path in replayable_files(&sandbox.path(folder)).unwrap() {
        let id = path.parent().unwrap().file_name().unwrap().to_str().unwrap();
        assert_eq!(Case::read(&path).unwrap().finding_ids(), [id]);
        assert!(sandbox.read("page/index.html").contains(id));
    }
    if has_llc(22) {
        let (lines, _) = sandbox.json(0, &format!("replay {folder}"));
        assert!(lines.iter().all(|line| line["outcome"] == "reproduced"), "{lines:?}");
    }
}

#[test]
fn an_interrupted_campaign_resumes() {
    let sandbox = Sandbox::new();
    sandbox.shell(0, "cp -r tests/released/interrupted-campaign out");
    let fuzz = "fuzz --fault ignore-regmask --count 12000 --seed 1 --out out --fail-fast";
    let printed = sandbox.run(1, fuzz);
    assert!(printed.errors.contains("resum"), "{printed:?}");
    assert!(printed.out.contains("machine-cp-be7a84"), "{printed:?}");
}
