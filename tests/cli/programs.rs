//! Programs as targets: one function's crash or hang costs no other its verdict.

use serde_json::json;

use crate::sandbox::{Sandbox, function, has_llc};

fn healthy(name: &str) -> String {
    function(name, "liveins: $x1; $x0 = COPY $x1; RET_ReallyLR implicit $x0")
}

#[test]
fn each_culprit_of_a_command_is_isolated() {
    let sandbox = Sandbox::new();
    let names = ["a", "crashes", "b", "hangs", "c", "babbles", "d"];
    sandbox.write("in.mir", names.map(healthy).concat()).write(
        "pass.sh",
        "input=$(cat); case $input in *crashes*) exit 9;; *hangs*) sleep 600;; \
         *babbles*) echo '--- [';; *) echo \"$input\";; esac",
    );
    let (lines, _) =
        sandbox.json(1, "check in.mir --pass machine-cp --exec 'sh pass.sh' --timeout 2s");
    let verdicts: Vec<_> = lines.iter().map(|line| &line["verdict"]).collect();
    let expected = ["proved", "crashed", "proved", "hung", "proved", "invalid-output", "proved"];
    assert_eq!(json!(verdicts), json!(expected));
}

#[test]
fn a_crash_of_llc_keeps_the_rest_of_its_batch() {
    if !has_llc(22) {
        return;
    }
    let sandbox = Sandbox::new();
    let case = sandbox.read("corpus/register-coalescer/coalescer-crash-implicit-def-lanes.mir");
    sandbox.write("in.mir", [healthy("a"), case, healthy("b")].concat());
    let (_, summary) = sandbox.json(1, "check in.mir --pass register-coalescer --llc llc-22");
    assert_eq!(summary["verdicts"], json!({"proved": 2, "crashed": 1}));
}

#[test]
fn a_wrong_flag_or_a_missing_program_is_no_crash() {
    let sandbox = Sandbox::new();
    sandbox.write("in.mir", healthy("f"));
    for target in ["--llc no-such-llc", "--exec no-such-command"] {
        let errors = sandbox.run(2, &format!("check in.mir --pass machine-cp {target}")).errors;
        assert!(errors.contains("no-such-"), "{errors}");
    }
    if has_llc(22) {
        let printed = sandbox.run(2, "fuzz --pass machine-cp --llc llc-22 --llc-arg=-no-such-flag");
        assert!(printed.errors.contains("-no-such-flag"), "{printed:?}");
    }
}

#[test]
fn llc_gets_a_body_for_each_function_of_the_embedded_ir_and_its_triple() {
    if !has_llc(22) {
        return;
    }
    let ir = "--- |\n  target triple = \"arm64-apple-macosx\"\n  define void @left_out() { ret void }\n  \
              define void @f() { ret void }\n...\n";
    let reserved_write = function("f", "liveins: $x1; $x18 = COPY $x1; RET_ReallyLR");
    let sandbox = Sandbox::new();
    sandbox.write("in.mir", [ir.into(), healthy("left_out"), reserved_write].concat());
    sandbox.run(0, "check in.mir --function f --pass all --llc llc-22");
}

#[test]
fn a_program_that_floods_eats_memory_or_drops_a_function_is_named_for_it() {
    let sandbox = Sandbox::new();
    sandbox.write("in.mir", ["a", "floods", "nags", "eats", "drops", "b"].map(healthy).concat());
    sandbox.write(
        "pass.sh",
        "input=$(cat); case $input in *floods*) yes;; *nags*) yes >&2;; \
         *eats*) { head -c 200000000 /dev/zero; sleep 600; } | tail;; \
         *) echo \"$input\" | sed s/drops/other/;; esac",
    );
    let (lines, summary) =
        sandbox.json(1, "check in.mir --pass machine-cp --exec 'sh pass.sh' --memory-limit 100");
    let reasons =
        ["", "printing over", "printing over", "over 100 MiB of memory", "no function", ""];
    for (line, reason) in lines.iter().zip(reasons) {
        assert!(line["reason"].as_str().unwrap().contains(reason), "{line}");
    }
    assert_eq!(summary["verdicts"], json!({"proved": 2, "crashed": 3, "invalid-output": 1}));
}

#[test]
fn a_program_whose_answers_vary_is_called_out_and_its_finding_kept() {
    let sandbox = Sandbox::new();
    let once =
        |first: &str| format!("--exec 'if mkdir ran 2>/dev/null; then {first}; else cat; fi'");
    let fuzz = "fuzz --pass machine-cp --count 8 --seed 1";
    let printed = sandbox.run(0, &format!("{fuzz} {}", once("exit 9")));
    assert!(
        printed.errors.contains("none of them repeats that: the command exited"),
        "{printed:?}"
    );

    std::fs::remove_dir(sandbox.path("ran")).unwrap();
    let printed = sandbox.run(1, &format!("{fuzz} --out out {}", once("grep -v COPY")));
    assert!(printed.errors.contains("the target's answers vary"), "{printed:?}");
    sandbox.shell(1, "for case in out/findings/*/case.mir; do copyproof check $case; done");
}

#[test]
fn an_llc_without_aarch64_is_refused_in_its_own_words() {
    let sandbox = Sandbox::new();
    sandbox.write("in.mir", healthy("f")).write(
        "llc",
        "#!/bin/sh\n[ $1 = --version ] && echo 'LLVM version 22.1.0' && exit\n\
         echo 'llc: error: unable to get target for aarch64-linux-gnu' >&2; exit 1\n",
    );
    for command in ["check in.mir --pass machine-cp", "fuzz"] {
        let errors =
            sandbox.shell(2, &format!("chmod +x llc; copyproof {command} --llc ./llc")).errors;
        assert!(errors.contains("unable to get target"), "{errors}");
    }
}

#[test]
fn a_campaign_keeps_its_findings_when_its_program_goes_missing() {
    let sandbox = Sandbox::new();
    let pass =
        "input=$(cat); case $input in *f260*) exit 127;; esac; echo \"$input\" | grep -v COPY";
    let fuzz =
        "fuzz --pass machine-cp --count 300 --seed 1 --no-reduce --exec 'sh pass.sh' --out out";
    assert!(sandbox.write("pass.sh", pass).run(2, fuzz).errors.contains("cannot run"));
    let (findings, summary) = sandbox.json(1, "report out");
    assert!(!findings.is_empty() && summary["functions"] == 250, "{summary}");
}
