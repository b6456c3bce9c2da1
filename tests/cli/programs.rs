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
