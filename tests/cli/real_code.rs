//! From source code to verdicts, through real pipelines.

use serde_json::Value;

use crate::sandbox::{Sandbox, has_llc, has_program};

const FEATURES: &str = "-fPIC -march=armv8.4-a+sve+aes+fp16";
const FIXTURES: &str = "tests/real/asm.c tests/real/atomics.c tests/real/exceptions.cpp \
                        tests/real/neon.c tests/real/runtime.c tests/real/sve.c";
const WRONG: &str = "tests/miscompiled/truncated-branch.ll";
const SUM: &str =
    "long sum(long *p, long n) { long s = SEED; while (n--) s = s * 3 + *p++; return s; }";

fn has_tools(version: u32) -> bool {
    has_llc(version) && has_program(&format!("clang-{version}"))
}

/// Everything is proved without a warning, and each pass has changed something.
#[track_caller]
fn proves_all(sandbox: &Sandbox, arguments: &str) -> Vec<Value> {
    let (lines, _) = sandbox.json(0, &format!("check {arguments} --pass all"));
    let warned = lines.iter().find(|line| line["warnings"] != Value::Array(Vec::new()));
    assert_eq!(warned, None);
    for pass in [
        "peephole-opt",
        "phi-node-elimination",
        "twoaddressinstruction",
        "register-coalescer",
        "machine-cp",
    ] {
        assert!(lines.iter().any(|line| line["pass"] == pass && line["changed"] == true), "{pass}");
    }
    lines
}

#[test]
fn our_fixtures() {
    for (version, flags) in [(22, "-O3 -g"), (22, "-O1 -fglobal-isel"), (19, "-Os -g"), (16, "-O2")]
    {
        if has_tools(version) {
            let arguments = format!("{FIXTURES} --llc llc-{version} --cflags='{flags} {FEATURES}'");
            let lines = proves_all(&Sandbox::new(), &arguments);
            let last = lines.iter().filter_map(|line| line["instance"].as_u64()).max();
            assert_eq!(last, Some(if flags.contains("-O3") { 2 } else { 1 }));
        }
    }
}

#[test]
fn code_from_debian() {
    if !has_program("csmith") {
        return;
    }
    let sandbox = Sandbox::new();
    let mut csmith = std::process::Command::new("csmith");
    let random =
        csmith.args(["--seed", "2", "--max-funcs", "3"]).current_dir(sandbox.path("")).output();
    sandbox
        .write("random.c", random.unwrap().stdout)
        .write("stb.c", "#define STB_SPRINTF_IMPLEMENTATION\n#include <stb/stb_sprintf.h>")
        .write("xxh.c", "#define XXH_INLINE_ALL\n#include <xxhash.h>\nlong h(char *p, long n) { return XXH3_64bits(p, n); }");
    for (version, flags) in [(22, "-O2"), (19, "-O3 -fglobal-isel"), (16, "-Os")] {
        if has_tools(version) {
            let flags = format!("--llc llc-{version} --cflags='{flags} -I/usr/include/csmith'");
            proves_all(&sandbox, &format!("random.c stb.c xxh.c {flags}"));
        }
    }
    // Z3 is needed among 600 blocks here, where false guesses could multiply from join to join.
    if has_tools(22) {
        sandbox.shell(0, "ulimit -v 4000000; copyproof -j1 check stb.c --pass peephole-opt --llc llc-22 --cflags=-O3");
    }
}

#[test]
fn a_miscompile_goes_from_source_to_a_small_case() {
    if !has_llc(16) {
        return;
    }
    let sandbox = Sandbox::new();
    let (lines, _) = sandbox.json(1, &format!("check {WRONG} --pass all --llc llc-16"));
    let wrong: Vec<_> = lines.iter().filter(|line| line["verdict"] != "proved").collect();
    let [line] = wrong[..] else { panic!("{wrong:?}") };
    let place = ["file", "function", "pass", "verdict"].map(|key| line[key].as_str().unwrap());
    assert_eq!(place, [WRONG, "low_half_is_zero", "peephole-opt", "miscompiled"]);
    assert!(line["instance"] == 0 && line["block"].is_u64() && line["instruction"].is_string());

    let (lines, summary) =
        sandbox.json(0, &format!("reduce {WRONG} --pass all --llc llc-16 -o small.mir"));
    assert!(lines[0]["verdict"] == "miscompiled" && summary["instructions"].as_u64() <= Some(12));
    assert!(!sandbox.read("small.mir").contains("--- |"));
    assert_eq!(sandbox.json(0, "replay small.mir").0[0]["outcome"], "reproduced");
}

#[test]
fn a_suspect_in_a_large_function_shrinks_to_a_miscompile() {
    if !has_tools(22) {
        return;
    }
    let step = |n| format!("if (a > {n}) b = g(a * b) + c; else c = g(c / b) - a; *p++ = b + c;\n");
    let steps: String = (0..20).map(step).collect();
    let sandbox = Sandbox::new();
    sandbox.write("large.c", format!("double g(double); double f(double a, double b, double c, double *p) {{ {steps} return b; }}"));
    // A pass that gives each copy to the first argument register a constant.
    let pass = "sed 's/d0 = COPY .*d[0-9]*$/d0 = MOVID 0/; s/killed //g'";
    let target = format!(
        "--pass machine-cp --allow invalid-output --exec {}",
        shlex::try_quote(pass).unwrap()
    );
    assert_eq!(sandbox.json(1, &format!("check large.c {target}")).0[1]["verdict"], "suspect");
    let (lines, summary) = sandbox.json(0, &format!("reduce large.c {target} -o small.mir"));
    assert_eq!(lines[0]["verdict"], "miscompiled");
    assert!(
        summary["instructions"].as_u64() <= Some(5)
            && summary["original_instructions"].as_u64() > Some(200)
    );
}

#[test]
fn bitcode_and_compilation_databases() {
    if !has_tools(22) {
        return;
    }
    let sandbox = Sandbox::new();
    let database = r#"[{"directory": "src", "file": "sum.c", "command": "gcc -DSEED=4 -mavx2 -O3 -o sum.o -c sum.c"},
                       {"directory": "src", "file": "broken.c", "arguments": ["cc", "-c", "broken.c"]}]"#;
    sandbox
        .write("src/sum.c", SUM)
        .write("src/broken.c", "\nint f( {")
        .write("compile_commands.json", database);
    let printed = sandbox.run(2, "check compile_commands.json --pass machine-cp --llc llc-22");
    assert!(printed.out.contains("sum.c (machine-cp, instance 2): 1 function"), "{printed:?}");
    assert!(
        printed.errors.contains("left out -mavx2") && printed.errors.contains("broken.c:2:"),
        "{printed:?}"
    );

    let mut clang = std::process::Command::new("clang-22");
    clang.args(["--target=aarch64-linux-gnu", "-DSEED=1", "-O2", "-emit-llvm", "-c", "src/sum.c"]);
    assert!(clang.current_dir(sandbox.path("")).status().unwrap().success());
    let chain = "phi-node-elimination,twoaddressinstruction,register-coalescer";
    for target in ["--llc llc-22", ""] {
        let (lines, _) = sandbox.json(0, &format!("check sum.bc --pass {chain} {target}"));
        assert!(lines.len() == 1 && lines[0]["changed"] == true);
    }
}

#[test]
fn sources_that_cannot_be_used() {
    if !has_tools(22) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox
        .write("x86.ll", "target triple = \"x86_64-linux-gnu\"\n")
        .write("bad.ll", "\ndefine oops")
        .write("sum.c", SUM);
    for (arguments, message) in [
        ("x86.ll --pass all", "x86.ll: it is for x86_64"),
        ("bad.ll --pass all", "bad.ll:2:8: "),
        ("absent.c --pass all", "absent.c: "),
        ("sum.c", "name a pass"),
        ("sum.c --pass machine-cp --cflags='-O0 -DSEED=0'", "llc doesn't run machine-cp"),
    ] {
        let printed = sandbox.run(2, &format!("check {arguments} --llc llc-22"));
        assert!(printed.errors.contains(message), "{printed:?}");
    }
}

#[test]
fn replay_names_the_versions_that_miscompile_a_module() {
    if has_llc(16) && has_llc(22) {
        let sandbox = Sandbox::new();
        let table = sandbox.run(1, &format!("replay {WRONG} --llc llc-16 --llc llc-22")).out;
        let row: Vec<_> = table
            .lines()
            .find(|line| line.contains("(unexpected)"))
            .unwrap()
            .split_whitespace()
            .collect();
        assert_eq!(row[1..], ["miscompiled", "(unexpected)", "proved", "llc-16"]);
        sandbox.run(1, &format!("replay {WRONG} --llc llc-16 --bisect"));
        sandbox.run(0, &format!("replay {WRONG} --llc llc-22 --bisect"));
        sandbox.run(125, &format!("replay {WRONG} --llc no-such-llc --bisect"));
    }
}

#[test]
fn llc_reads_what_we_print_of_its_dumps() {
    for version in [16, 22].into_iter().filter(|version| has_tools(*version)) {
        let sandbox = Sandbox::new();
        for source in FIXTURES.split_whitespace() {
            let tool = |program: &str, arguments: String| {
                let mut command = std::process::Command::new(format!("{program}-{version}"));
                let status =
                    command.args(arguments.split(' ')).current_dir(sandbox.path("")).status();
                assert!(status.unwrap().success());
            };
            tool(
                "clang",
                format!(
                    "--target=aarch64-linux-gnu -O3 -g {FEATURES} -S -emit-llvm -o m.ll {source}"
                ),
            );
            for (pass, stop) in [("peephole-opt", "peephole-opt"), ("machine-cp", "machine-cp,2")] {
                tool("llc", format!("-O3 -relocation-model=pic -stop-before={stop} -o m.mir m.ll"));
                sandbox.run(0, &format!("check m.mir --pass {pass} --llc llc-{version}"));
            }
        }
    }
}

#[test]
fn a_windows_cleanup_handler_is_proved() {
    if has_llc(22) {
        let sandbox = Sandbox::new();
        sandbox.write("in.ll", include_str!("../funclet.ll"));
        assert_eq!(
            sandbox.json(0, "check in.ll --pass all --llc llc-22").1["verdicts"]["proved"],
            6
        );
    }
}

#[test]
fn a_lane_that_only_llc_knows_to_be_undefined_raises_no_alarm() {
    if has_llc(23) {
        let (lines, _) =
            Sandbox::new().json(3, "check tests/undefined-lane.ll --pass greedy --llc llc-23");
        assert!(lines[0]["reason"].as_str().unwrap().contains("only in the pipeline"));
    }
}
