//! What a campaign tries: feedback, given functions, varied options, and what a hang may cost.

use serde_json::json;

use crate::background::write_script;
use crate::sandbox::{Sandbox, function, has_llc};

#[test]
fn feedback_mutates_a_share_and_swarm_can_be_switched_off() {
    let summary = |flags| {
        Sandbox::new().json(0, &format!("fuzz --pass machine-cp --seed 1 --count 300 {flags}")).1
    };
    let (steered, plain, uniform) =
        (summary("--feedback"), summary(""), summary("--no-feedback --no-swarm"));
    assert!((50..100).contains(&steered["mutated"].as_u64().unwrap()), "{steered}");
    assert_eq!(plain["mutated"], 0);
    assert!(plain["features"]["call"].as_u64().unwrap() > 0);
    assert_ne!(plain["features"], uniform["features"]);
}

#[test]
fn given_functions_are_mutated_and_the_useless_are_named() {
    let sandbox = Sandbox::new();
    let good = function(
        "good",
        "liveins: $x1; $x2 = COPY $x1; $x0 = ADDXri $x2, 1234, 0; RET_ReallyLR implicit $x0",
    );
    let unread = function("unread", "$x0 = COPY $x1; RET_ReallyLR implicit $x0");
    sandbox.write("in/a.mir", good).write("in/b.mir", unread).write("in/c.mir", "--- [");
    sandbox.write("in/notes.txt", "").write(&format!("in/machine_cp/{}", "a".repeat(40)), "bytes");
    let flags = "--pass machine-cp --seed 1 --count 100 --from in";
    let printed = sandbox.run(0, &format!("gen {flags}"));
    assert!(printed.out.matches(", 1234, ").count() > 20);
    for place in ["in/b.mir:6: unread: ", "in/c.mir:1:", "in/notes.txt"] {
        assert!(printed.errors.contains(place), "{}", printed.errors);
    }
    assert_eq!(printed.errors.lines().count(), 3, "{}", printed.errors);
    let (_, checked) =
        sandbox.write("all.mir", printed.out).json(0, "check all.mir --pass machine-cp");
    let (_, fuzzed) = sandbox.json(0, &format!("fuzz {flags} --no-feedback"));
    assert_eq!(checked["instructions"], fuzzed["instructions"]);
    assert!(fuzzed["mutated"].as_u64() > Some(80));

    assert!(sandbox.run(2, "fuzz --from in/b.mir").errors.contains("names no function"));
    assert!(sandbox.run(2, "fuzz --from nowhere").errors.contains("nowhere"));
}

#[test]
fn compiler_output_is_cut_loose_from_its_ir() {
    if !has_llc(22) {
        return;
    }
    let sandbox = Sandbox::new();
    let source = "@g = global i64 0\ndeclare i64 @h(ptr)\ndefine i64 @f(i64 %a, ptr %p) {\nentry:\n  \
                  %slot = alloca i64\n  store i64 %a, ptr %slot\n  %b = call i64 @h(ptr %slot)\n  \
                  %c = load i64, ptr @g\n  store i64 %c, ptr %p\n  %d = add i64 %b, %a\n  ret i64 %d\n}\n";
    let mut llc = assert_cmd::Command::new("llc-22");
    llc.args(["-mtriple=aarch64-linux-gnu", "-stop-before=register-coalescer", "-o", "-"]);
    sandbox.write("real.mir", llc.write_stdin(source).unwrap().stdout);
    let arguments =
        "fuzz --pass register-coalescer --llc llc-22 --from real.mir --seed 1 --count 40";
    let allowed = "--allow miscompiled,invalid-output,suspect,unproved --no-reduce";
    let (_, summary) = sandbox.json(0, &format!("{arguments} {allowed}"));
    assert!(summary["mutated"].as_u64() > Some(30), "{summary}");
    assert!(summary["verdicts"]["proved"].as_u64() > Some(30), "{summary}");
}

#[test]
fn a_finding_keeps_only_the_options_that_it_needs_and_is_written_up() {
    if !has_llc(22) {
        return;
    }
    // This llc lacks one of the switches, and crashes with the other on any batch.
    let (sandbox, arguments) = (Sandbox::new(), "fuzz --llc ./llc --seed 1 --count 4002");
    let llc = |lacking: &str| {
        let body = format!(
            "case $* in *{lacking}*) echo 'Unknown command line argument' >&2; exit 1;; \
             *spill-copy-elim*verify-machine*) kill -SEGV $$;; esac; exec llc-22 \"$@\""
        );
        write_script(&sandbox, "llc", &body);
    };
    let one_epoch = "--pass machine-cp --pass phi-node-elimination --shard 3/4";
    for lacking in ["no-such-flag", "mcp-use-is-copy-instr"] {
        llc(lacking);
        let (findings, summary) = sandbox.json(1, &format!("{arguments} {one_epoch}"));
        assert_eq!(summary["verdicts"], json!({"crashed": 1}));
        assert_eq!(findings[0]["llc_args"], json!(["-enable-spill-copy-elim"]));
        let case = findings[0]["path"].as_str().unwrap();
        sandbox.run(1, &format!("check {case} --llc ./llc"));
        assert!(sandbox.read(&case.replace("case.mir", "versions.md")).contains("| 22 | yes |"));
    }
    for flag in ["--no-vary", "--llc-arg=-O2"] {
        let (_, summary) = sandbox.json(0, &format!("{arguments} {one_epoch} {flag}"));
        assert_eq!(summary["verdicts"], json!({"proved": 1}));
    }
}

#[test]
fn hangs_are_one_finding_and_cost_no_other_function_its_verdict() {
    if !has_llc(22) {
        return;
    }
    let sandbox = Sandbox::new();
    let body = "input=$(cat); case $input in *'name: f1'* | *'name: f3'*) exec sleep 600;; esac\n\
                printf '%s\\n' \"$input\" | llc-22 \"$@\"";
    write_script(&sandbox, "llc", body);
    let healthy = function("f", "liveins: $x1; $x0 = COPY $x1; RET_ReallyLR implicit $x0");
    sandbox.write("in.mir", healthy);
    let arguments =
        "fuzz --pass machine-cp --llc ./llc --from in.mir --seed 1 --count 4 --timeout 2s";
    let (findings, summary) = sandbox.json(1, &format!("{arguments} --no-reduce"));
    assert_eq!(summary["verdicts"], json!({"proved": 2, "hung": 2}));
    assert_eq!((findings.len(), &findings[0]["hits"]), (1, &json!(2)));
    assert!(findings[0]["reason"].as_str().unwrap().ends_with("after 2s"), "{findings:?}");
}
