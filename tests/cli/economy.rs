//! The work that is spared changes no result: a resident llc, shared dumps and cached proofs.

use serde_json::Value;

use crate::background::write_script;
use crate::sandbox::{Sandbox, has_llc};

const SUMS: &str = "define i64 @sum(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i64 [ 0, %entry ], [ %t, %loop ]
  %a = getelementptr i64, ptr %p, i64 %i
  %v = load i64, ptr %a
  %t = add i64 %s, %v
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %t
}
define void @0() {
  call void @\"a b\"()
  ret void
}
define void @\"a b\"() {
  ret void
}
";

/// With `./llc`, a script that logs its flags. Being a script, it is started anew for every run.
fn with_logging_llc() -> Sandbox {
    let sandbox = Sandbox::new();
    write_script(&sandbox, "llc", "echo \"$*\" >>log\nexec llc-22 \"$@\"");
    sandbox
}

fn runs_with(sandbox: &Sandbox, flag: &str) -> usize {
    sandbox.read("log").lines().filter(|line| line.contains(flag)).count()
}

#[test]
fn a_resident_llc_finds_what_one_does_that_is_started_anew() {
    if !has_llc(22) {
        return;
    }
    let sandbox = with_logging_llc();
    let [resident, fresh] = [("llc-22", "a"), ("./llc", "b")].map(|(llc, out)| {
        let flags =
            "--pass register-coalescer --count 300 --seed 1 --known corpus --allow unproved";
        let (findings, summary) = sandbox.json(0, &format!("fuzz {flags} --llc {llc} --out {out}"));
        let case = |own: &Value| (own["hits"].clone(), sandbox.read(own["path"].as_str().unwrap()));
        (findings.iter().map(case).collect::<Vec<_>>(), summary["verdicts"].clone())
    });
    assert!(resident.0.len() >= 2, "{resident:?}");
    assert_eq!(resident, fresh);
    assert_eq!(runs_with(&sandbox, "-time-compilations"), 0);
}

#[test]
fn the_verifier_objects_to_as_many_results_when_it_runs_last() {
    if !has_llc(22) {
        return;
    }
    let sandbox = Sandbox::new();
    let flags = "--pass register-coalescer --llc llc-22 --no-vary --count 600 --seed 1";
    sandbox.write("all.mir", sandbox.run(0, &format!("gen {flags}")).out);
    let (_, checked) = sandbox.json(1, "check all.mir --pass register-coalescer --llc llc-22");
    let (_, fuzzed) = sandbox.json(0, &format!("fuzz {flags} --known corpus --allow unproved"));
    assert!(checked["verdicts"]["invalid-output"].as_u64() > Some(10), "{checked}");
    // The verifier itself may crash on a result that is ill-formed.
    for verdict in ["proved", "miscompiled"] {
        assert_eq!(checked["verdicts"][verdict], fuzzed["verdicts"][verdict]);
    }
}

#[test]
fn neighbouring_passes_share_a_dump_and_all_share_the_verifier() {
    if !has_llc(22) {
        return;
    }
    let sandbox = with_logging_llc();
    let (lines, summary) =
        sandbox.write("in.ll", SUMS).json(0, "check in.ll --pass all --llc ./llc");
    assert_eq!(
        (runs_with(&sandbox, " -stop-"), runs_with(&sandbox, "-verify-machineinstrs")),
        (10, 1)
    );
    let names: Vec<_> = lines[..3].iter().map(|line| line["function"].as_str().unwrap()).collect();
    assert_eq!(names, ["sum", "0", "a b"]);

    // Naming the oracles has even an unchanged function read and judged.
    let (all, in_full) =
        sandbox.json(0, "check in.ll --pass all --llc ./llc --oracles prover,interpreter");
    assert_eq!(summary, in_full);
    assert!(all.iter().all(|line| line["confirmed_by"][1] == "interpreter"));
    assert!(lines.iter().any(|line| line["confirmed_by"][1].is_null() && line["changed"] == false));
    assert!(!sandbox.path(".cache").exists(), "a script may run any llc");
}

#[test]
fn a_second_run_redoes_only_what_has_changed() {
    if !has_llc(22) || !has_llc(19) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", SUMS).write("b.ll", SUMS.replace("@sum", "@other"));
    let check = |more: &str| {
        let printed = sandbox.run(0, &format!("check a.ll b.ll --pass all --format json {more}"));
        (printed.errors.matches("6 of 6 stages are as they were").count(), printed.out)
    };
    let (hits, first) = check("--llc llc-22");
    assert_eq!((hits, check("--llc llc-22")), (0, (2, first.clone())));
    for other in [
        "--llc llc-19",
        "--llc llc-22 --no-cache",
        "--llc llc-22 --llc-arg=-mcpu=apple-m1",
        "--llc llc-22 --budget 2",
    ] {
        assert_eq!(check(other).0, 0, "{other}");
    }
    sandbox.write("b.ll", SUMS.replace("add i64 %s", "xor i64 %s"));
    assert_eq!(check("--llc llc-22").0, 1);

    sandbox.write("b.ll", SUMS.replace("@sum", "@other"));
    sandbox.shell(0, "for entry in .cache/copyproof/*; do echo '[{' >\"$entry\"; done");
    assert_eq!(check("--llc llc-22"), (0, first));
}

#[test]
fn a_failure_is_never_cached() {
    if !has_llc(22) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("case.mir", sandbox.read("corpus/machine-cp/post-index-by-zero-register.mir"));
    sandbox.run(0, "write-up case.mir --llc llc-22 --time 1ns");
    for _ in 0..2 {
        let printed = sandbox.run(1, "check program.ll --pass all --llc llc-22");
        assert!(printed.out.contains("miscompiled"), "{}", printed.out);
    }
}
