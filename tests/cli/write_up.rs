//! `write-up`: the report, the lit test and the confirmation on llc's own machine code.

use std::process::Command;

use copyproof_harness::oracle::HAS_UNICORN;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, has_llc};

/// Writes up a copy of a corpus case, as `case.mir`.
fn write_up(case: &str, flags: &str) -> (Sandbox, Value) {
    let sandbox = Sandbox::new();
    sandbox.write("case.mir", sandbox.read(&format!("corpus/{case}.mir")));
    let line = sandbox.json(0, &format!("write-up case.mir {flags}")).0.remove(0);
    (sandbox, line)
}

/// Whether the RUN line of `regression.mir` succeeds, as lit would have it, on an llc whose output goes through `filter`.
fn passes_through(sandbox: &Sandbox, version: u32, filter: &str) -> bool {
    let test = sandbox.read("regression.mir");
    let line = test.lines().next().unwrap().strip_prefix("# RUN: llc").unwrap();
    let line = line
        .replace("%s", "regression.mir")
        .replace("FileCheck", &format!("{filter} | FileCheck-22"));
    let script = format!("set -o pipefail; llc-{version}{line}");
    let output =
        Command::new("bash").args(["-c", &script]).current_dir(sandbox.path("")).output().unwrap();
    assert!(!String::from_utf8_lossy(&output.stderr).contains("command not found"), "{output:?}");
    output.status.success()
}

fn passes_lit_test(sandbox: &Sandbox, version: u32) -> bool {
    passes_through(sandbox, version, "cat")
}

#[test]
fn a_miscompile_gets_a_report_a_table_and_a_test_that_fails_until_the_fix() {
    if !has_llc(19) || !has_llc(22) {
        return;
    }
    let (sandbox, line) = write_up("machine-cp/regmask-half-preserved-q", "--llc llc-19");
    assert_eq!(
        line["files"],
        json!(["report.md", "regression.test", "versions.md", "regression.mir"])
    );
    assert_eq!(line["confirmed"], json!(HAS_UNICORN.then_some(true)));
    let (report, table) = (sandbox.read("report.md"), sandbox.read("versions.md"));
    assert!(table.contains("| 19 | yes | miscompiled |") && table.contains("| 22 | no | proved |"));
    for part in
        ["LLVM version 19.", "-run-pass=machine-cp", "| Expected | `0x", "well-defined", &table]
    {
        assert!(report.contains(part), "{part}\n{report}");
    }
    assert!(!passes_lit_test(&sandbox, 19) && passes_lit_test(&sandbox, 22));
    assert!(!passes_through(&sandbox, 19, "sed 's/, /,  /; s/^  $//'"));
    assert!(!sandbox.read("regression.mir").contains("NOT"));
    sandbox.shell(0, "mkdir folder; mv *.mir folder");
    let (replayed, _) = sandbox.json(0, "replay folder");
    assert_eq!(replayed.len(), 1);
}

#[test]
fn machine_code_confirms_wrong_values_and_not_lucky_ones() {
    if !has_llc(22) || !HAS_UNICORN {
        return;
    }
    for (case, is_shown) in [
        ("peephole-opt/peephole-branch-through-truncation", true),
        ("register-coalescer/coalescer-implicit-def-lane-swap", true),
        ("peephole-opt/repeat-of-undef-copy", false),
    ] {
        assert_eq!(write_up(case, "").1["confirmed"], is_shown, "{case}");
    }
}

#[test]
fn a_crash_has_its_backtrace() {
    if !has_llc(22) {
        return;
    }
    let (sandbox, line) = write_up("register-coalescer/coalescer-crash-implicit-def-lanes", "");
    assert_eq!(line["confirmed"], Value::Null);
    assert!(
        sandbox.read("report.md").contains("Running pass 'Register Coalescer'")
            && !passes_lit_test(&sandbox, 22)
    );
}

#[test]
fn a_bug_of_every_version_has_checks_from_its_input_and_a_wrong_branch_its_values() {
    if !has_llc(22) {
        return;
    }
    let (sandbox, _) = write_up("peephole-opt/peephole-branch-through-truncation", "--llc llc-22");
    assert!(
        sandbox.read("regression.mir").contains("the unchanged input")
            && !passes_lit_test(&sandbox, 22)
    );
    let without_pass =
        sandbox.read("regression.mir").replace("-run-pass=peephole-opt", "-run-pass=none");
    assert!(passes_lit_test(sandbox.write("regression.mir", without_pass), 22));
    let report = sandbox.read("report.md");
    assert!(report.contains("- Actual: `TB") && report.contains(", and goes to bb."), "{report}");
}

#[test]
fn what_there_is_no_time_for_is_left_out_but_the_test_gets_its_checks() {
    if !has_llc(19) || !has_llc(21) || !has_llc(22) {
        return;
    }
    let (sandbox, line) =
        write_up("peephole-opt/compare-folded-into-dead-flags", "--time 1ns --llc llc-22");
    assert_eq!((&line["llvm"][0], &line["confirmed"]), (&json!(22), &Value::Null));
    assert!(line["untried"].as_array().unwrap().contains(&json!(19)));
    assert!(sandbox.read("versions.md").contains("| 19 | unknown | not tried: the time was up |"));
    assert!(sandbox.read("regression.mir").contains("the result of LLVM 21"));
}

#[test]
fn a_case_that_does_not_fail_is_refused() {
    if has_llc(22) {
        let errors = Sandbox::new().run(2, "write-up corpus/machine-cp/undef-operands.mir").errors;
        assert!(errors.contains("nothing to write up"), "{errors}");
    }
}
