//! One file gets the same answer from every version of LLVM, unless their passes differ.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, function, has_llc, installed_versions};

const STREAMING: &str = "--- |\n  define void @f() \"aarch64_pstate_sm_enabled\" \
                         \"target-features\"=\"+sme,+sme-fa64\" { unreachable }\n...\n";

/// The line for the one function of `in.mir`.
#[track_caller]
fn check(sandbox: &Sandbox, code: i32, pass: &str, version: u32) -> Value {
    sandbox.json(code, &format!("check in.mir --pass {pass} --llc llc-{version}")).0.remove(0)
}

#[test]
fn each_version_takes_what_is_generated_for_it() {
    // Only the last campaign lasts until functions are mutated.
    let campaigns = installed_versions().map(|version| (version, "", 500));
    let long = has_llc(23).then_some((23, "--pass peephole-opt", 2000));
    for (version, pass, count) in campaigns.chain(long) {
        let fuzz = format!(
            "copyproof fuzz --llc llc-{version} {pass} --count {count} --seed 7 --no-reduce --timeout 2s \
             --format json | tail -n 1"
        );
        let summary: Value = serde_json::from_str(&Sandbox::new().shell(0, &fuzz).out).unwrap();
        assert_eq!(summary["functions"], count);
        for verdict in ["invalid-input", "unsupported", "oracle-conflict"] {
            assert!(summary["verdicts"][verdict].is_null(), "llc-{version}: {summary}");
        }
    }
}

#[test]
fn either_form_of_subreg_to_reg_runs_anywhere() {
    for immediate in ["", "0, "] {
        let lines = format!(
            "%0:gpr32 = MOVi32imm 1; %1:gpr64 = SUBREG_TO_REG {immediate}%0, %subreg.sub_32; \
             $x0 = COPY %1; RET_ReallyLR implicit $x0"
        );
        let sandbox = Sandbox::new();
        sandbox.write("in.mir", function("f", &lines));
        for version in installed_versions() {
            assert_eq!(check(&sandbox, 0, "register-coalescer", version)["changed"], true);
        }
    }
}

#[test]
fn what_one_version_dumps_runs_on_the_others() {
    let source = "long g(long); long table[4];\n\
                  long f(unsigned a, long *p) {\n\
                    long kept[2] = {g(a), *p};\n\
                    __asm__(\"add %0, %0, %1\" : \"+r\"(kept[0]) : \"r\"(kept[1]));\n\
                    switch (a) { case 0: return g(1); case 1: return table[*p]; case 2: return 7;\n\
                                 case 3: return g((long)kept) + 1; default: return kept[0]; }\n\
                  }\n";
    for dumper in [16, 23].into_iter().filter(|version| has_llc(*version)) {
        let sandbox = Sandbox::new();
        let dump = format!(
            "clang-{dumper} --target=aarch64-linux-gnu -O2 -g -S -emit-llvm f.c && \
             llc-{dumper} f.ll -stop-before=phi-node-elimination -o in.mir"
        );
        sandbox.write("f.c", source).shell(0, &dump);
        for version in installed_versions() {
            let line = check(&sandbox, 0, "phi-node-elimination,twoaddressinstruction", version);
            assert_eq!(line["changed"], true, "from {dumper} to {version}");
        }
    }
}

#[test]
fn operands_for_upper_halves_are_judged() {
    let lines = [
        "liveins: $q4_q5, $q6_q7; $q0_q1 = COPY $q4_q5; $q2_q3 = COPY $q6_q7; \
         RET_ReallyLR implicit $q1_q2",
        "liveins: $w2; %0:gpr32 = COPY $w2; $w2 = COPY %0; RET_ReallyLR implicit $x2",
    ];
    for version in [20, 21].into_iter().filter(|version| has_llc(*version)) {
        for lines in lines {
            let sandbox = Sandbox::new();
            sandbox.write("in.mir", function("f", lines));
            let opt = format!("opt in.mir --pass twoaddressinstruction --llc llc-{version}");
            assert!(sandbox.run(0, &opt).out.contains("_hi"));
            check(&sandbox, 0, "twoaddressinstruction", version);
        }
    }
}

#[test]
fn a_streaming_function_s_lanes_are_checked_before_the_pass_is_blamed() {
    if !has_llc(23) {
        return;
    }
    let lines = "liveins: $d0; %0:fpr64 = COPY $d0; undef %1.dsub1:dd = FMOVDr %0; \
                 $d8 = COPY %1.dsub0; RET_ReallyLR";
    let sandbox = Sandbox::new();
    sandbox.write("in.mir", [STREAMING, &function("f", lines)].concat());
    assert_eq!(check(&sandbox, 2, "register-coalescer", 23)["verdict"], "invalid-input");
}

#[test]
fn a_write_up_has_a_verdict_for_each_version() {
    if !has_llc(23) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("case.mir", sandbox.read("corpus/register-coalescer/use-made-undef.mir"));
    let (lines, _) = sandbox.json(0, "write-up case.mir");
    assert_eq!(lines[0]["llvm"], json!([23]));
    let table = sandbox.read("versions.md");
    for version in installed_versions().filter(|version| *version < 23) {
        assert!(table.contains(&format!("| {version} | no | proved |")), "{table}");
    }
}

#[test]
fn c_is_compiled_by_the_clang_beside_llc() {
    if !has_llc(22) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox
        .write("own/llc-22", "#!/bin/sh\nexec llc-22 \"$@\"\n")
        .write("own/clang-22", "#!/bin/sh\necho 'error: the one beside llc' >&2; exit 1\n")
        .write("f.c", "int f(int a) { return a; }\n");
    let check = "chmod +x own/*; copyproof check f.c --pass machine-cp --llc own/llc-22";
    assert!(sandbox.shell(2, check).errors.contains("the one beside llc"));
}
