//! Bad input gets an error that names the file, the line and the cause.

use serde_json::json;

use crate::sandbox::{Sandbox, function};

#[track_caller]
fn refuses(contents: impl AsRef<[u8]>, command: &str, message: &str) {
    let printed = Sandbox::new().write("in.mir", contents).run(2, command);
    assert!(printed.errors.contains(message) || printed.out.contains(message), "{printed:?}");
}

#[test]
fn text_that_is_not_a_function() {
    let check = "check in.mir --pass machine-cp";
    refuses("", check, "in.mir:1:1: the file holds no machine function");
    refuses(b"\x7fELF\x02\x01\xff\0\0\n", check, "in.mir:1:");
    refuses(function("f", "B %bb.4"), check, "in.mir:6:");
    refuses(function("f", "$x0 = COPY $x1; RET_ReallyLR"), check, "in.mir:6:5");
    refuses("", "check absent.mir --pass machine-cp", "absent.mir");
}

#[test]
fn one_bad_file_does_not_hide_the_others() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.mir", "body: [").write("good.mir", function("f", "RET_ReallyLR"));
    let (lines, _) = sandbox.json(2, "check bad.mir good.mir --pass machine-cp");
    assert_eq!(lines[0]["verdict"], "proved");
}

#[test]
fn a_case_cannot_name_a_plugin_or_a_file_to_write() {
    let body = function("f", "RET_ReallyLR");
    for flag in ["-load=plugin.so", "-stats-file=stats.txt", "@flags.txt"] {
        let header = "# copyproof-format: 1\n# pass: machine-cp\n# target: llc\n# expect: proved";
        let case = format!("{header}\n# llc-args: {flag}\n{body}");
        refuses(case, "replay in.mir --llc no-such-llc", "in.mir:5:1: a file may not give llc");
    }
}

#[test]
fn a_case_from_a_later_release() {
    let case = format!("# copyproof-format: 2\n{}", function("f", "RET_ReallyLR"));
    refuses(case, "replay in.mir", "in.mir:1:1: this release reads case format 1");
}

#[test]
fn flags_that_make_no_sense() {
    refuses("", "fuzz --pass machine-dp", "unknown pass `machine-dp`");
    refuses("", "fuzz --shard 0/2", "from 1 to N");
    refuses("", "fuzz --pass peephole-opt --fault ignore-regmask", "is in machine-cp");
    refuses("", "fuzz --pass machine-cp,peephole-opt", "does not leave the form");
    refuses("", "fuzz --count 1 --out in.mir", "in.mir");
}

#[test]
fn one_bad_function_does_not_hide_the_others() {
    let (sandbox, good) = (Sandbox::new(), |name| function(name, "RET_ReallyLR"));
    let with_middle = |middle: String| [good("a"), middle, good("c")].concat();
    sandbox.write("good.mir", with_middle(good("b")));
    for bad in [function("b", "$x99 = COPY $x1"), good("b").replace("body", "?!\nbody")] {
        sandbox.write("bad.mir", with_middle(bad));
        for command in [
            "check bad.mir --pass machine-cp",
            "check bad.mir good.mir",
            "check good.mir bad.mir",
            "replay bad.mir --pass machine-cp --exec cat",
        ] {
            let (lines, summary) = sandbox.json(2, command);
            assert_eq!(summary["verdicts"], json!({"proved": 2, "invalid-input": 1}), "{command}");
            let refused = lines.iter().find(|line| line["function"] == "b").unwrap();
            assert!(
                refused["file"] == "bad.mir" && refused["line"].as_u64() > Some(7),
                "{refused}"
            );
        }
        sandbox.run(0, "check bad.mir --pass machine-cp --function c");
    }
}

#[test]
fn past_a_limit_it_refuses_within_a_cap_on_memory_and_time() {
    let sandbox = Sandbox::new();
    let refuses = |message: &str| {
        let script =
            "ulimit -v 1500000; ulimit -t 20; copyproof -j1 check in.mir --pass machine-cp";
        let errors = sandbox.shell(2, script).errors;
        assert!(errors.contains("in.mir") && errors.contains(message), "{errors}");
    };
    let blocks: String = (1..=50_000).map(|number| format!("bb.{number}:;")).collect();
    for (lines, message) in [
        ("$x0 = COPY $x1;".repeat(250_000), "250000 lines of code"),
        (blocks, "50000 blocks"),
        (format!("RET_ReallyLR {}1", "implicit $x0, ".repeat(10_000)), "10000 operands"),
        (format!("RET_ReallyLR :: {}", "(".repeat(257)), "256 nested brackets"),
        (format!("BL @{}", "f".repeat(1 << 20)), "1048576 bytes in a line"),
    ] {
        sandbox.write("in.mir", function("f", &lines));
        refuses(message);
    }
    sandbox.write("in.mir", "\n".repeat(10_000_001));
    refuses("10000000 lines in a file");
    std::fs::File::create(sandbox.path("in.mir")).unwrap().set_len(1 << 33).unwrap();
    refuses("256 MiB");
}

#[test]
fn a_case_s_text_stays_text() {
    let sandbox = Sandbox::new();
    let call = "BL &g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp";
    let body = format!(
        "liveins: $x1; renamable $x19 = COPY $x1; {call}; $x0 = ADDXri renamable $x19, 1, 0; RET_ReallyLR implicit $x0"
    );
    let header = "# RUN: touch escaped; llc -run-pass=machine-cp -o escaped %s > escaped\n\
                  # copyproof-format: 1\n# pass: machine-cp\n# target: exec\n# expect: proved\n\
                  # exec: touch escaped\n# llc: ./escaped\n";
    sandbox.write("in.mir", header.to_string() + &function("'../../../$(touch escaped)'", &body));
    sandbox.run(3, "replay in.mir");
    sandbox.run(1, "fuzz --from in.mir --fault ignore-regmask --count 5 --out out/a/b");
    sandbox.run(1, "report out/a/b --out out/a/b");
    let files = sandbox.shell(0, "find . -type f ! -path './out/a/b/*'").out;
    assert_eq!(files, "./in.mir\n");
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let sandbox = Sandbox::new();
    for command in [
        "gen --pass machine-cp --seed 1 --count 100000000",
        "completions bash",
        "faults",
        "fuzz --count 20 --seed 1",
        "check corpus/machine-cp/reserved-registers.mir --format json",
    ] {
        let script = format!("{{ sleep 0.1; copyproof {command} 2>&1; echo $? >&2; }} | true");
        assert_eq!(sandbox.shell(0, &script).errors, "0\n", "{command}");
    }
}
