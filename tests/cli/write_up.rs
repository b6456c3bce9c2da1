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

/// Whether the RUN lines of `regression.test` all succeed on `llc-VERSION`, as lit would have it.
fn passes_lit_test(sandbox: &Sandbox, version: u32) -> bool {
    let test = sandbox.read("regression.test");
    test.lines().filter_map(|line| line.strip_prefix("# RUN: ")).all(|line| {
        let line = line.replace("%s", "regression.test").replace("%t", "result");
        let line = line
            .replace("not FileCheck", "! FileCheck-22")
            .replace("llc ", &format!("llc-{version} "));
        let output = Command::new("sh").args(["-c", &line]).current_dir(sandbox.path("")).output();
        let output = output.unwrap();
        assert!(!String::from_utf8_lossy(&output.stderr).contains("not found\n"), "{output:?}");
        output.status.success()
    })
}

#[test]
fn a_miscompile_gets_a_report_a_table_and_a_test_that_fails_until_the_fix() {
    if !has_llc(19) || !has_llc(22) {
        return;
    }
    let (sandbox, line) = write_up("machine-cp/regmask-half-preserved-q", "--llc llc-19");
    assert_eq!(line["files"], json!(["report.md", "regression.test", "versions.md"]));
    assert_eq!(line["confirmed"], json!(HAS_UNICORN.then_some(true)));
    let (report, table) = (sandbox.read("report.md"), sandbox.read("versions.md"));
    assert!(table.contains("| 19 | yes | miscompiled |") && table.contains("| 22 | no | proved |"));
    for part in
        ["LLVM version 19.", "-run-pass=machine-cp", "| Expected | `0x", "well-defined", &table]
    {
        assert!(report.contains(part), "{part}\n{report}");
    }
    assert!(!passes_lit_test(&sandbox, 19) && passes_lit_test(&sandbox, 22));
    let (replayed, _) = sandbox.json(0, "replay case.mir");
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
fn a_crash_needs_no_check_lines() {
    if !has_llc(22) {
        return;
    }
    let (sandbox, line) = write_up("register-coalescer/coalescer-crash-implicit-def-lanes", "");
    assert_eq!(line["confirmed"], Value::Null);
    assert!(!sandbox.read("regression.test").contains("WRONG") && !passes_lit_test(&sandbox, 22));
}

#[test]
fn what_there_is_no_time_for_is_marked_as_left_out() {
    if !has_llc(19) || !has_llc(22) {
        return;
    }
    let (sandbox, line) = write_up("peephole-opt/compare-ignores-shift", "--time 1ns --llc llc-22");
    assert_eq!((&line["llvm"], &line["confirmed"]), (&json!([22]), &Value::Null));
    assert!(sandbox.read("versions.md").contains("| 19 | unknown | not tried: the time was up |"));
}

#[test]
fn a_case_that_does_not_fail_is_refused() {
    if has_llc(22) {
        let errors = Sandbox::new().run(2, "write-up corpus/machine-cp/undef-operands.mir").errors;
        assert!(errors.contains("nothing to write up"), "{errors}");
    }
}
