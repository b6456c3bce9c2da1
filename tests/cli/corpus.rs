//! Every case of `corpus/` gets its verdict, as a stored pair and through each llc that it lists.

use copyproof_harness::oracle::Verdict;
use copyproof_harness::{Case, Header, replayable_files};

use crate::sandbox::{Sandbox, has_llc};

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
        // What LLVM's verifier says of an analysis can't be seen in the text.
        if header.result.is_none() || header.reason.contains("LLVM's verifier") {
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
fn each_listed_llc_gives_the_expected_verdict() {
    let sandbox = Sandbox::new();
    let cases = cases(&sandbox);
    for version in [13, 14, 15, 16, 19, 22].into_iter().filter(|version| has_llc(*version)) {
        let listed = cases.iter().filter(|(_, header)| header.llvm_versions.contains(&version));
        let (paths, headers): (Vec<_>, Vec<_>) = listed.cloned().unzip();
        let (lines, _) =
            sandbox.json(0, &format!("replay --llc llc-{version} {}", paths.join(" ")));
        assert_eq!(lines.len(), headers.len());
        for (line, header) in lines.iter().zip(headers) {
            assert_eq!(line["verdict"], header.expect.name(), "{line}");
        }
    }
}

#[test]
fn the_built_in_passes_are_right_where_llvm_is_wrong() {
    let sandbox = Sandbox::new();
    for (path, header) in cases(&sandbox) {
        if header.expect != Verdict::InvalidInput {
            let (_, summary) = sandbox.json(0, &format!("check {path} --pass {}", header.chain));
            assert_eq!(summary["verdicts"]["proved"], 1, "{path}");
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
    sandbox.write("old.mir", case.replace("llvm: 13 14 15 16 19", "llvm: 99"));
    let (lines, _) = sandbox.json(3, "replay old.mir");
    assert_eq!(lines[0]["outcome"], "unavailable");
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
