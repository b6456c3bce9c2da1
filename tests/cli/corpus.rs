//! Every case of `corpus/` gets its verdict, as a stored pair and through each llc that it lists.

use copyproof_harness::oracle::Verdict;
use copyproof_harness::{Case, Header, replayable_files};
use serde_json::Value;

use crate::sandbox::{Sandbox, has_llc, installed_versions};

/// Cases that hold something which the built-in passes don't take.
const BEYOND_BUILT_IN: [&str; 9] = [
    "join-passes-throwing-call",
    "catch-funclet",
    "first-fault-read-sets-flags",
    "flags-copied-to-register",
    "reserved-write-passes-assembly",
    "statepoint-tied-pointer",
    "streaming-flag-dropped",
    "strided-pair-copy",
    "undef-copy-ends-copied-lane",
];

fn cases(sandbox: &Sandbox) -> Vec<(String, Header)> {
    let files = replayable_files(&sandbox.path("corpus")).unwrap();
    let case = |path: &std::path::PathBuf| {
        let quoted = shlex::try_quote(path.to_str().unwrap()).unwrap().into_owned();
        (quoted, Case::read(path).unwrap().header.unwrap())
    };
    assert!(files.len() >= 38);
    files.iter().map(case).collect()
}

#[test]
fn stored_pairs_get_their_verdicts() {
    let sandbox = Sandbox::new();
    for (path, header) in cases(&sandbox) {
        // What only LLVM's verifier objects to is found by running llc again.
        let needs_llc = header.expect == Verdict::InvalidOutput;
        if header.result.is_none() || needs_llc && !has_llc(*header.llvm_versions.last().unwrap()) {
            continue;
        }
        let code = match header.expect {
            Verdict::Proved => 0,
            Verdict::InvalidInput => 2,
            _ => 1,
        };
        for solver in ["auto", "always"] {
            let (lines, _) = sandbox.json(code, &format!("check {path} --solver {solver}"));
            assert_eq!(lines[0]["verdict"], header.expect.name(), "{path}");
        }
    }
}

#[test]
fn a_case_lists_just_the_versions_that_give_its_verdict() {
    let sandbox = Sandbox::new();
    let cases = cases(&sandbox);
    for version in installed_versions() {
        let replay = format!("copyproof replay corpus --llc llc-{version} --format json");
        // LLVM 13 fails a case that is expected to be proved. Later, a nightly job must be green.
        let worst = if version == 13 { 1 } else { 0 };
        let printed = sandbox.shell(0, &format!("{replay} || [ $? -le {worst} ]")).out;
        assert_eq!(printed.lines().count(), cases.len() + 1);
        for (line, (_, header)) in printed.lines().zip(&cases) {
            let line: Value = serde_json::from_str(line).unwrap();
            let is_listed = header.llvm_versions.contains(&version);
            assert_eq!(line["verdict"] == header.expect.name(), is_listed, "{line}");
            // An old version may have a bug where the others are proved.
            assert!(line["outcome"] != "unexpected" || header.expect == Verdict::Proved, "{line}");
        }
    }
}

#[test]
fn the_manual_lists_each_failing_case() {
    let (sandbox, page) = (Sandbox::new(), include_str!("../../docs/llvm-bugs.md"));
    for (path, _) in cases(&sandbox).iter().filter(|(_, header)| header.expect.is_failure()) {
        let name = std::path::Path::new(path).file_stem().unwrap().display();
        assert!(page.contains(&format!("`{name}`")), "{path}");
    }
}

#[test]
fn the_built_in_passes_are_right_where_llvm_is_wrong() {
    let sandbox = Sandbox::new();
    let (passes, _) = sandbox.json(0, "passes");
    let is_built_in =
        |name| passes.iter().any(|own| own["name"] == name && own["built_in"] == true);
    for (path, header) in cases(&sandbox) {
        if header.expect != Verdict::InvalidInput && header.chain.names().all(is_built_in) {
            let is_beyond = BEYOND_BUILT_IN.iter().any(|name| path.contains(name));
            let (code, verdict) = if is_beyond { (3, "unsupported") } else { (0, "proved") };
            let (_, summary) = sandbox.json(code, &format!("check {path} --pass {}", header.chain));
            assert_eq!(summary["verdicts"][verdict], 1, "{path}");
        }
    }
}

#[test]
fn several_versions_give_a_table_and_a_fix_is_no_failure() {
    if !has_llc(19) || !has_llc(22) {
        return;
    }
    let (sandbox, case) = (Sandbox::new(), "corpus/machine-cp/regmask-half-preserved-q.mir");
    let table = sandbox.run(0, &format!("replay {case} --llc llc-19 --llc llc-22")).out;
    let row: Vec<_> = table.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(row, [case, "miscompiled", "proved", "llc-19"]);
    sandbox.run(1, &format!("replay {case} --llc llc-19 --bisect"));
    sandbox.run(0, &format!("replay {case} --llc llc-22 --bisect"));
    sandbox.run(125, &format!("replay {case} --llc no-such-llc --bisect"));
}

#[test]
fn a_missing_llc_is_never_replaced_by_the_built_in_pass() {
    let sandbox = Sandbox::new();
    let case = sandbox.read("corpus/machine-cp/regmask-half-preserved-q.mir");
    sandbox.write("old.mir", case.replace("llvm: 13 14 15 16 17 18 19 20", "llvm: 99"));
    let (lines, _) = sandbox.json(3, "replay old.mir");
    assert_eq!(lines[0]["outcome"], "unavailable");
}

#[test]
fn a_case_that_is_too_new_is_excused_only_beside_another() {
    if !has_llc(16) {
        return;
    }
    let (sandbox, new) = (Sandbox::new(), "corpus/machine-cp/streaming-flag-dropped.mir");
    let old = "corpus/machine-cp/regmask-half-preserved-q.mir";
    let (lines, _) = sandbox.json(0, &format!("replay {new} {old} --llc llc-16"));
    assert_eq!(lines[0]["outcome"], "unavailable");
    sandbox.run(3, &format!("replay {new} --llc llc-16"));
    sandbox.run(125, &format!("replay {new} --llc llc-16 --bisect"));
}

#[test]
fn a_test_with_only_a_run_line_is_expected_to_be_proved() {
    let sandbox = Sandbox::new();
    let case = sandbox.read("corpus/machine-cp/spill-chain-wider-def.mir");
    let kept = case.lines().filter(|line| !line.starts_with('#') || line.contains("RUN:"));
    sandbox.write("lit.mir", kept.collect::<Vec<_>>().join("\n"));
    if has_llc(22) {
        let (lines, _) = sandbox.json(1, "replay lit.mir --llc llc-22");
        assert_eq!(lines[0]["outcome"], "unexpected");
    }
}
