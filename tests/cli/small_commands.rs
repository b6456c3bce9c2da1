//! `opt`, `run`, `faults`, `doctor`, and `replay` of libFuzzer's files.

use crate::sandbox::{Sandbox, function};

#[test]
fn opt_prints_the_result() {
    let sandbox = Sandbox::new();
    let dead_copy = "liveins: $x1; $x2 = COPY $x1; RET_ReallyLR";
    let printed =
        sandbox.write("in.mir", function("f", dead_copy)).run(0, "opt in.mir --pass machine-cp");
    assert_eq!(printed.out, function("f", "liveins: $x1; RET_ReallyLR"));
}

#[test]
fn run_executes_on_the_given_values() {
    let sandbox = Sandbox::new();
    let product = "liveins: $w1, $w2; $w0 = MADDWrrr $w1, $w2, $wzr; RET_ReallyLR implicit $x0";
    sandbox.write("in.mir", function("f", product));
    let (lines, _) = sandbox.json(0, "run in.mir --set w1=6 --set w2=-7 --trace");
    assert_eq!(lines[0]["writes"]["$w0"], "0xffffffd6");
    let returned = &lines.last().unwrap()["values"][0];
    assert_eq!(returned["interpreter"], "0x00000000ffffffd6");
    assert_eq!(returned["unicorn"] == returned["interpreter"], cfg!(feature = "unicorn"));
    sandbox.run(2, "run in.mir --set x9=1");
    sandbox.write("loop.mir", function("f", "B %bb.0")).run(3, "run loop.mir");
}

#[test]
fn faults_lists_at_least_forty() {
    let listed = Sandbox::new().run(0, "faults --format json").out;
    assert!(listed.lines().filter(|line| line.contains(r#""type":"fault""#)).count() >= 40);
}

#[test]
fn doctor_names_z3() {
    let report = Sandbox::new().run(0, "doctor").out;
    assert!(report.contains(&copyproof_harness::oracle::z3_version().to_string()), "{report}");
}

#[test]
fn an_artifact_is_replayed_on_the_pass_that_its_folder_names() {
    let sandbox = Sandbox::new();
    sandbox.write("artifacts/peephole_opt/crash-1", [0xa7; 300]);
    let (lines, _) = sandbox.json(0, "replay artifacts");
    assert_eq!([&lines[0]["pass"], &lines[0]["verdict"]], ["peephole-opt", "proved"]);
}

#[test]
fn completions_and_man_pages_know_the_flags() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish"] {
        assert!(sandbox.run(0, &format!("completions {shell}")).out.contains("fail-fast"));
    }
    sandbox.run(0, "man pages");
    assert!(sandbox.read("pages/copyproof-fuzz.1").contains(r"fail\-fast"));
}
