//! `--known`: a finding is known by its cause.

use serde_json::Value;

use crate::sandbox::{Sandbox, function, has_llc};

/// The finding that llc-22 has on `case`, where `known` are the known cases.
fn finding(sandbox: &Sandbox, case: &str, known: &str, code: i32) -> Value {
    sandbox.write("in.mir", case);
    let fuzz = "fuzz --pass machine-cp --llc llc-22 --from in.mir --count 1 --seed 1";
    sandbox.json(code, &format!("{fuzz} --known {known}")).0.remove(0)
}

#[test]
fn a_case_that_is_fixed_excuses_nothing() {
    if !has_llc(22) {
        return;
    }
    let sandbox = Sandbox::new();
    let path = "corpus/machine-cp/post-index-by-zero-register.mir";
    let case: String =
        sandbox.read(path).split_inclusive('\n').filter(|line| !line.starts_with("#>")).collect();
    sandbox.write(
        "known.mir",
        case.replace("# expect:", "# upstream: llvm/llvm-project#1\n# expect:"),
    );
    let known = finding(&sandbox, &case, "known.mir", 0);
    assert_eq!(
        (&known["known_case"], &known["upstream"]),
        (&"known.mir".into(), &"llvm/llvm-project#1".into())
    );
    sandbox.run(0, "report copyproof-out --known known.mir");
    assert!(sandbox.read("copyproof-report/index.html").contains("llvm-project/issues/1\""));

    // Its stored result, and so its id, stay as they are.
    let (header, function) = case.rsplit_once("\n---\n").unwrap();
    sandbox.write(
        "fixed.mir",
        format!("{header}\n---\n{}", function.replace("COPY $xzr", "COPY $fp")),
    );
    let new = finding(&sandbox, &case, "fixed.mir", 1);
    assert_eq!((&new["id"], &new["known"]), (&known["id"], &false.into()));
}

#[test]
fn a_known_bug_is_known_in_another_bank_and_excuses_no_other() {
    if !has_llc(22) || !has_llc(23) {
        return;
    }
    let sandbox = Sandbox::new();
    let body = "undef %0.subo32:wseqpairsclass = COPY $w0
    undef %0.subo32:wseqpairsclass = COPY %0.subo32
    $w1 = COPY %0.subo32
    RET_ReallyLR implicit $w1";
    let head = "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $w0";
    sandbox.write("in.mir", format!("{head}\n    {body}\n...\n"));
    let fuzz = "fuzz --pass register-coalescer --llc llc-23 --llc-arg=-enable-subreg-liveness \
                --from in.mir --count 1 --seed 1 --known corpus/register-coalescer";
    let known = sandbox.json(0, &format!("{fuzz}/identity-copy-loses-lane.mir")).0.remove(0);
    assert_eq!(known["verdict"], "miscompiled");
    sandbox.run(1, &format!("{fuzz}/join-zero-register-post-index.mir --out other"));
}

#[test]
fn many_copies_around_an_undef_copy_are_no_chain_of_spills() {
    if !has_llc(22) {
        return;
    }
    let case = "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $q1
    dead $q0 = COPY $q1
    $d1 = COPY undef $d0
    $s2 = COPY $s1
    $s0 = COPY $s1
    $q1 = MOVIv8i16 0, 0
    $d0 = COPY $d1
    RET_ReallyLR implicit $q0\n...\n";
    let known = "corpus/machine-cp/undef-copy-leaves-stale-dead.mir";
    assert_eq!(finding(&Sandbox::new(), case, known, 0)["known_case"], known);
}

#[test]
fn a_call_that_only_shows_the_damage_is_no_new_cause() {
    if !has_llc(22) || !has_llc(23) {
        return;
    }
    let body = "liveins: $x0, $q0; %0:fpr128 = COPY $q0; %1:gpr64 = COPY $x0; $d0 = COPY %0.dsub;
                BLR %1, csr_aarch64_aapcs, implicit-def $lr, implicit $sp, implicit $d0;
                %0:fpr128 = COPY %0; $q0 = COPY %0; RET_ReallyLR";
    let sandbox = Sandbox::new();
    sandbox.write("in.mir", function("f", body));
    let fuzz = "fuzz --pass register-coalescer --llc llc-23 --llc-arg=-enable-subreg-liveness \
                --from in.mir --count 1 --seed 1 --known corpus/register-coalescer";
    let known = sandbox.json(0, &format!("{fuzz}/identity-copy-loses-lane.mir")).0.remove(0);
    assert_eq!(known["known"], true);
    sandbox.run(1, &format!("{fuzz}/join-zero-register-post-index.mir --out other"));
}

#[test]
fn the_test_of_a_known_bug_has_the_checks_of_a_version_that_lacks_it() {
    if !has_llc(21) || !has_llc(22) {
        return;
    }
    let (sandbox, case) =
        (Sandbox::new(), "corpus/peephole-opt/compare-folded-into-dead-flags.mir");
    let fuzz = format!(
        "fuzz --pass peephole-opt --llc llc-22 --from {case} --count 1 --seed 1 --known {case}"
    );
    let found = sandbox.json(0, &fuzz).0.remove(0);
    let table = sandbox.read(&found["path"].as_str().unwrap().replace("case.mir", "versions.md"));
    assert!(table.contains("| 21 | no | proved |"), "{table}");
    assert!(!table.contains("| 20 | no"), "{table}");
}

#[test]
fn a_version_that_has_the_known_bug_gives_the_checks_if_it_gets_this_case_right() {
    if !has_llc(21) || !has_llc(22) {
        return;
    }
    let sandbox = Sandbox::new();
    let case = sandbox.read("corpus/peephole-opt/compare-folded-into-dead-flags.mir");
    let versions = case.lines().find(|line| line.starts_with("# llvm:")).unwrap();
    let all = "# llvm: 13 14 15 16 17 18 19 20 21 22 23";
    sandbox.write("known.mir", case.replace(versions, all));
    let fuzz = "fuzz --pass peephole-opt --llc llc-22 --from known.mir --count 1 --seed 1";
    let found = sandbox.json(0, &format!("{fuzz} --known known.mir")).0.remove(0);
    let test = sandbox.read(&found["path"].as_str().unwrap().replace("case.mir", "regression.mir"));
    assert!(test.contains("The checks are from the result of LLVM"), "{test}");
}
