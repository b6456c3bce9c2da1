//! Passes that only llc has, inside the model and outside it.

use serde_json::Value;

use crate::sandbox::{Sandbox, function, has_llc};

const LIVE_ACROSS_CLOBBER: &str = "liveins: $q0; %0:fpr128 = COPY $q0; \
    BL &g, csr_aarch64_aapcs, implicit-def dead $lr, implicit $sp; $q0 = COPY %0; \
    RET_ReallyLR implicit $q0";

fn listed(arguments: &str) -> Vec<Value> {
    Sandbox::new().json(0, &format!("passes {arguments}")).0
}

#[test]
fn the_list_says_what_is_built_in_fuzzed_and_proved() {
    let marks = |lines: &[Value], name: &str| {
        let line = lines.iter().find(|line| line["name"] == name)?;
        Some(["built_in", "fuzzed", "proved"].map(|key| line[key] == true))
    };
    assert_eq!(marks(&listed(""), "machine-cp"), Some([true; 3]));
    if has_llc(14) && has_llc(23) {
        let [old, new] = [14, 23].map(|version| listed(&format!("--llc llc-{version}")));
        assert_eq!(marks(&new, "greedy"), Some([false, true, true]));
        assert_eq!(marks(&new, "strong-phi-elimination"), None);
        assert_eq!(marks(&new, "livedebugvalues"), Some([false; 3]));
        assert_eq!(marks(&old, "machine-latecleanup"), None);
    }
}

#[test]
fn each_allocator_s_spill_is_proved_also_in_a_chain() {
    let sandbox = Sandbox::new();
    sandbox.write("in.mir", function("f", LIVE_ACROSS_CLOBBER));
    let chains =
        ["greedy", "greedy,virtregrewriter", "regallocbasic", "regallocfast,postrapseudos"];
    for version in [14, 23].into_iter().filter(|version| has_llc(*version)) {
        for chain in chains.into_iter().chain(["stack-slot-coloring"]) {
            let arguments = format!("in.mir --pass {chain} --llc llc-{version}");
            assert_eq!(sandbox.json(0, &format!("check {arguments}")).0[0]["changed"], true);
        }
        let opt = format!("opt in.mir --pass greedy --llc llc-{version}");
        assert!(sandbox.run(0, &opt).out.contains("STRQui"));
    }
}

#[test]
fn a_shrunk_asm_goto_is_no_miscompile_in_the_version_with_the_fix() {
    if !has_llc(20) || !has_llc(21) {
        return;
    }
    let (sandbox, case) = (Sandbox::new(), "corpus/regallocfast/fast-reload-before-spill.mir");
    sandbox.run(0, &format!("reduce {case} --llc llc-20 -o small.mir"));
    let verdict = |version| {
        let replay =
            format!("copyproof replay small.mir --llc llc-{version} --format json | head -n 1");
        serde_json::from_str::<Value>(&sandbox.shell(0, &replay).out).unwrap()["verdict"].clone()
    };
    assert_eq!(verdict(20), "miscompiled");
    assert_ne!(verdict(21), "miscompiled");
}

#[test]
fn a_pass_outside_the_model_raises_no_alarm_and_is_not_fuzzed() {
    if !has_llc(22) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("f.c", "long g(long *); long f(long a) { return g(&a) + a; }\n");
    let check =
        "check f.c --pass aarch64-ptrauth --llc llc-22 --cflags=-mbranch-protection=pac-ret";
    assert_eq!(sandbox.json(3, check).0[0]["verdict"], "unproved");
    let refusal = sandbox.run(2, "fuzz --pass aarch64-ptrauth --llc llc-22 --count 1").errors;
    assert!(refusal.contains("no input for aarch64-ptrauth"), "{refusal}");
    sandbox.write("in.mir", function("f", "RET_ReallyLR"));
    for name in ["no-such-pass", "dot-machine-cfg", "virtregrewriter"] {
        let errors = sandbox.run(2, &format!("check in.mir --pass {name} --llc llc-22")).errors;
        assert!(errors.contains(name), "{errors}");
    }
}

#[test]
fn each_fuzzed_pass_changes_many_of_its_functions_and_refuses_none() {
    if !has_llc(23) {
        return;
    }
    let is_llc_s_alone = |line: &&Value| line["fuzzed"] == true && line["built_in"] == false;
    let lines = listed("--llc llc-23");
    let names: Vec<_> = lines.iter().filter(is_llc_s_alone).map(|line| &line["name"]).collect();
    assert!(names.len() >= 21);
    for name in names {
        let fuzz = format!(
            "copyproof fuzz --pass {name} --llc llc-23 --count 60 --seed 1 --no-reduce --timeout 2s \
             --format json | tail -n 1"
        );
        let summary: Value = serde_json::from_str(&Sandbox::new().shell(0, &fuzz).out).unwrap();
        assert!(summary["changed"].as_u64() >= Some(12), "{name}: {summary}");
        for verdict in ["invalid-input", "unsupported", "oracle-conflict"] {
            assert!(summary["verdicts"][verdict].is_null(), "{name}: {summary}");
        }
    }
}

#[test]
fn every_pass_is_proved_on_real_code() {
    if !has_llc(23) {
        return;
    }
    let check = "check tests/real/runtime.c --pass everything --llc llc-23";
    let (lines, summary) = Sandbox::new().json(0, check);
    assert!(lines.iter().any(|line| line["pass"] == "greedy" && line["changed"] == true));
    assert_eq!(summary["verdicts"]["proved"], summary["functions"]);
}

#[test]
fn llvm_19_s_own_ways_raise_no_alarm() {
    if !has_llc(19) {
        return;
    }
    // It can't be told to stop at the first of these passes, and allocates `$fp` in a leaf function.
    let loads: String = (0..32).map(|n| format!("long v{n} = p[{n}];")).collect();
    let stores: String = (0..32).map(|n| format!("p[{n}] = v{n};")).collect();
    let sandbox = Sandbox::new();
    sandbox.write("leaf.c", format!("void f(volatile long *p) {{ {loads} {stores} }}"));
    let check =
        "check leaf.c --pass aarch64-cond-br-tuning --pass greedy --llc llc-19 --keep-dumps dumps";
    assert_eq!(sandbox.json(0, check).1["verdicts"]["proved"], 2);
    assert!(sandbox.read("dumps/leaf.c.after-virtregrewriter-0.mir").contains("renamable $fp"));
}

#[test]
fn a_slot_whose_value_the_allocator_knows_to_be_undefined_may_be_shared() {
    if !has_llc(23) {
        return;
    }
    let call = "csr_aarch64_noneregs, implicit-def $lr, implicit $sp";
    let text = function(
        "f",
        &format!(
            "liveins: $w0, $x1, $x2, $x3; %0:gpr32 = COPY $w0; %1:tcgpr64 = COPY $x1; %2:gpr64 = COPY $x2; %3:gpr64 = COPY $x3; CBNZX %1, %bb.2; \
             bb.1:; BL &g, {call}; STRXui %1, $sp, 0; %0:gpr32 = IMPLICIT_DEF; \
             bb.2:; BLR %3, {call}; $w4 = COPY %0; RET_ReallyLR implicit $w4"
        ),
    );
    let sandbox = Sandbox::new();
    sandbox.write("in.mir", text.replace("    bb.", "  bb."));
    let flags = "in.mir --pass greedy,stack-slot-coloring --llc llc-23";
    assert!(!sandbox.run(0, &format!("opt {flags}")).out.contains("%stack.1"));
    sandbox.run(0, &format!("check {flags}"));
}
