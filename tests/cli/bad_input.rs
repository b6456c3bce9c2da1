//! Bad input gets an error that names the file, the line and the cause.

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
    refuses(b"---\nname: \xff\n", check, "in.mir:2:1: this is not UTF-8");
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
