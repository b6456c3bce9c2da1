//! From LLVM IR or C to a whole program with a wrong output.

use copyproof_harness::oracle::HAS_UNICORN;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, has_llc, has_program};

const POST_INDEX: &str = "tests/miscompiled/post-index-by-zero-register.c";

fn can_run_programs() -> bool {
    HAS_UNICORN
        && has_llc(22)
        && ["clang-22", "ld.lld-22", "qemu-aarch64"].into_iter().all(has_program)
}

/// Under qemu, the program of a finding or a write-up passes at -O0, and fails with its flags as they are.
#[track_caller]
fn fails_only_when_optimised(sandbox: &Sandbox, line: &Value) {
    assert_eq!(line["evidence"], "source");
    let flags = line["llc_args"].as_array().unwrap().iter().map(|own| own.as_str().unwrap());
    let (flags, path) =
        (flags.collect::<Vec<_>>().join(" "), line["source_path"].as_str().unwrap());
    for (level, code) in [("-O0", 0), ("", 1)] {
        let build = format!(
            "llc-22 {flags} {level} -filetype=obj {path} -o p.o &&
             clang-22 --target=aarch64-linux-gnu -fuse-ld=lld -static p.o -o p"
        );
        sandbox.shell(0, &build);
        sandbox.shell(code, "qemu-aarch64 ./p");
    }
}

#[test]
fn a_campaign_from_nothing_ends_in_a_program_that_fails() {
    if !can_run_programs() {
        return;
    }
    let sandbox = Sandbox::new();
    let flags = "--source ir --pass register-coalescer --llc llc-22 --no-vary --count 3000 --seed 1 --fail-fast";
    let (findings, summary) = sandbox.json(1, &format!("fuzz {flags} --out out"));
    assert!(summary["verdicts"]["proved"].as_u64() > Some(240), "{summary}");
    let shown = findings.iter().find(|own| own["verdict"] == "miscompiled").unwrap();
    fails_only_when_optimised(&sandbox, shown);
    let program = sandbox.read(shown["source_path"].as_str().unwrap());
    assert!(
        program.split_once("define").unwrap().1.split("\n}").next().unwrap().lines().count() <= 20
    );

    sandbox.run(0, "replay out/findings");
    let (merged, _) = sandbox.json(0, "report out --out page --known corpus");
    assert!(merged.iter().any(|own| own["id"] == shown["id"] && own["evidence"] == "source"));
    assert!(sandbox.read("page/index.html").contains("wrong when it is optimised"));
}

#[test]
fn reduce_makes_such_a_program_of_a_user_s_c() {
    if !can_run_programs() {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.run(0, &format!("reduce {POST_INDEX} --pass all --llc llc-22 -o case.mir"));
    let line = sandbox.json(0, "write-up case.mir").0.remove(0);
    fails_only_when_optimised(&sandbox, &line);
    assert!(sandbox.read("report.md").contains("qemu-aarch64 ./program"));
}

#[test]
fn a_user_s_functions_are_tried_and_then_mutated() {
    if !can_run_programs() {
        return;
    }
    let flags = format!("--source ir --from {POST_INDEX} --pass machine-cp --llc llc-22 --no-vary");
    let (findings, summary) = Sandbox::new().json(1, &format!("fuzz {flags} --count 6 --seed 1"));
    assert_eq!((&summary["mutated"], &findings[0]["evidence"]), (&json!(5), &json!("source")));
}

#[test]
fn known_ir_raises_the_evidence_of_a_finding_in_mir() {
    if !can_run_programs() {
        return;
    }
    let (sandbox, case) = (Sandbox::new(), "corpus/machine-cp/post-index-by-zero-register.mir");
    let flags = format!("--pass machine-cp --llc llc-22 --from {case} --count 1 --seed 1");
    let (alone, _) = sandbox.json(1, &format!("fuzz {flags} --out alone"));
    assert_eq!(alone[0]["evidence"], "machine-code");
    let (raised, _) = sandbox.json(0, &format!("fuzz {flags} --known {case} --out raised"));
    fails_only_when_optimised(&sandbox, &raised[0]);
}

#[test]
fn a_case_that_returns_a_callee_saved_register_is_confirmed() {
    if HAS_UNICORN && has_llc(23) {
        let sandbox = Sandbox::new();
        sandbox.write(
            "case.mir",
            sandbox.read("corpus/register-coalescer/callee-saved-use-made-undef.mir"),
        );
        let line = sandbox.json(0, "write-up case.mir").0.remove(0);
        assert_eq!((&line["confirmed"], &line["evidence"]), (&json!(true), &json!("machine-code")));
    }
}

#[test]
fn generated_programs_mean_what_the_interpreter_says() {
    if can_run_programs() && has_program("opt-22") {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/ci/ir-defined");
        let printed =
            Sandbox::new().shell(0, &format!("COUNT=100 BATCH=100 COPYPROOF=copyproof '{script}'"));
        assert!(printed.out.contains("100 programs"));
    }
}

#[test]
fn shards_add_up_and_ir_needs_an_llc() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run(2, "fuzz --source ir --exec cat").errors.contains("--llc"));
    if has_llc(22) {
        let flags = "--source ir --pass opt-phis --llc llc-22 --no-vary --count 260 --seed 1 --allow unsupported";
        for (shard, count) in [(1, 250), (2, 10)] {
            let (_, summary) =
                sandbox.json(0, &format!("fuzz {flags} --shard {shard}/2 --out {shard}"));
            assert_eq!(summary["functions"], count);
        }
        assert_eq!(
            sandbox.json(0, "report 1 2 --out page --allow unsupported").1["functions"],
            260
        );
    }
}

#[test]
fn a_named_register_is_an_output_of_the_program() {
    if can_run_programs() {
        let sandbox = Sandbox::new();
        let case = sandbox.read("corpus/machinelicm/licm-speculates-reserved-write.mir");
        let ir: String =
            case.split_inclusive('\n').filter_map(|line| line.strip_prefix("#> ")).collect();
        let flags = "--function f --pass machinelicm --llc llc-22 --llc-arg=-mattr=+reserve-x20";
        sandbox.write("in.ll", ir).run(0, &format!("reduce in.ll {flags} -o case.mir"));
        fails_only_when_optimised(
            &sandbox,
            &sandbox.json(0, "write-up case.mir --llc llc-22").0[0],
        );
    }
}
