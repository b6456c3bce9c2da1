//! No run exits with 0 that has checked nothing, and none with 1 that has found nothing.

use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;

use crate::background::{Background, cases, wait_for, write_script};
use crate::sandbox::{Sandbox, function, has_llc};

#[test]
fn a_command_that_hangs_is_a_finding_however_seldom_it_does() {
    for pattern in ["*", "*f77[!0-9]*"] {
        let sandbox = Sandbox::new();
        sandbox.write(
            "pass",
            format!("input=$(cat); case $input in {pattern}) sleep 600;; esac; echo \"$input\""),
        );
        let fuzz = "fuzz --pass machine-cp --exec 'sh pass' --seed 1 --no-reduce";
        let (findings, _) = sandbox.json(1, &format!("{fuzz} --timeout 2s --time 5m --fail-fast"));
        assert_eq!(findings[0]["verdict"], "hung");
        sandbox.run(3, &format!("{fuzz} --time 2s --jobs 1 --out short"));
        sandbox.run(3, "report short");
    }
}

#[test]
fn a_lost_or_empty_file_is_named_and_made_again() {
    let sandbox = Sandbox::new();
    let fuzz = "fuzz --fault ignore-regmask --oracles prover --seed 5 --count 600 --out night";
    let (expected, whole) = (sandbox.json(1, fuzz), cases(&sandbox, "night"));
    let finding = format!("night/findings/{}", whole.keys().next().unwrap());
    let resume = || {
        let progress = sandbox.read("night/progress.json");
        sandbox.write(
            "night/progress.json",
            progress.replace("\"finished\": true", "\"finished\": false"),
        );
        assert_eq!(
            (sandbox.json(1, fuzz), cases(&sandbox, "night")),
            (expected.clone(), whole.clone())
        );
    };
    std::fs::remove_file(sandbox.path(&format!("{finding}/case.mir"))).unwrap();
    let errors = sandbox.run(2, "report night --allow miscompiled,invalid-output").errors;
    assert!(
        errors.contains(&format!("{finding}/case.mir: this finding's case is lost")),
        "{errors}"
    );
    resume();
    let own = ["case.mir", "finding.json", "report.txt"].map(|name| format!("{finding}/{name}"));
    for file in own.iter().map(String::as_str).chain(["night/progress.json", "night/campaign.json"])
    {
        sandbox.write(file, "");
        resume();
        assert_ne!(sandbox.read(file), "");
    }
}

#[test]
fn nothing_is_written_through_a_link() {
    for name in ["lock", "progress.json", "findings", "undecided/x.mir", "findings/id/case.mir"] {
        let sandbox = Sandbox::new();
        let link = sandbox.write("precious", "mine").path(&format!("out/{name}"));
        std::fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(sandbox.path("precious"), link).unwrap();
        let errors = sandbox.run(2, "fuzz --count 6 --out out").errors;
        assert!(errors.contains(&format!("out/{name} is a symbolic link")), "{errors}");
        assert_eq!(sandbox.read("precious"), "mine");
    }
}

#[test]
fn a_limit_on_address_space_is_no_finding() {
    let printed =
        Sandbox::new().shell(0, "ulimit -v 1000000; copyproof fuzz --count 60 --seed 1 --jobs 1");
    assert!(printed.out.contains("60 proved"), "{printed:?}");
}

#[test]
fn the_children_of_a_program_end_at_its_timeout_and_when_we_do() {
    for signal in [None, Some(Signal::INT), Some(Signal::KILL)] {
        let sandbox = Sandbox::new();
        write_script(&sandbox, "pass", "sleep 600 &\necho $! >pid\nwait");
        sandbox.write("in.mir", function("f", "RET_ReallyLR"));
        let check = "check in.mir --pass machine-cp --exec ./pass --timeout";
        if let Some(signal) = signal {
            let running = Background::start(&sandbox, &format!("{check} 1h"));
            wait_for(&sandbox, "pid");
            running.end(signal, false);
        } else {
            sandbox.run(1, &format!("{check} 1s"));
        }
        let status = format!("/proc/{}/stat", sandbox.read("pid").trim());
        let has_ended = (0..6000).any(|_| {
            std::thread::sleep(Duration::from_millis(10));
            !std::fs::read_to_string(&status).is_ok_and(|own| !own.contains(") Z "))
        });
        assert!(has_ended, "{signal:?}");
    }
}

#[test]
fn a_source_without_functions_is_no_success() {
    if !has_llc(22) {
        return;
    }
    let sandbox = Sandbox::new();
    for (name, text) in
        [("a.ll", ""), ("a.c", "\n"), ("b.ll", "@g = global i8 0\n"), ("b.c", "int g;")]
    {
        sandbox.write(name, text);
        for command in ["check", "replay"] {
            let errors =
                sandbox.run(2, &format!("{command} {name} --pass machine-cp --llc llc-22")).errors;
            assert!(errors.contains(name), "{errors}");
        }
    }
}

#[test]
fn a_run_line_keeps_its_flags_and_analyses() {
    if !has_llc(22) {
        return;
    }
    let lanes = "liveins: $d0; undef %0.dsub0:dd = COPY $d0; undef %0.dsub0:dd = COPY %0.dsub0; \
                 $d0 = COPY %0.dsub0; RET_ReallyLR implicit $d0";
    let undefined = "dead %2:qq = REG_SEQUENCE undef %0:fpr128, %subreg.qsub0, undef %1:fpr128, %subreg.qsub1; RET_ReallyLR";
    let span = "-start-before=register-coalescer -stop-after";
    let sandbox = Sandbox::new();
    for (flags, body, code) in [
        (&*format!("{span}=register-coalescer"), lanes, 0),
        (&format!("-enable-subreg-liveness {span}=register-coalescer"), lanes, 1),
        (&format!("-enable-subreg-liveness {span} rename-independent-subregs"), lanes, 1),
        (&format!("-load=x.so {span}=register-coalescer"), lanes, 2),
        ("-run-pass=twoaddressinstruction -relocation-model pic", undefined, 0),
        ("-run-pass=liveintervals,twoaddressinstruction", undefined, 1),
        ("-p 'machine-function(register-coalescer)' -mattr=+sme -force-streaming", lanes, 0),
    ] {
        sandbox.write(
            "test.mir",
            format!("# RUN: llc -mtriple=aarch64 {flags} -o - %s\n{}", function("f", body)),
        );
        sandbox.run(code, "replay test.mir --llc llc-22");
    }
}

#[test]
fn a_clang_by_itself_has_its_own_passes_judged() {
    if !has_llc(22) {
        return;
    }
    let (sandbox, check) = (
        Sandbox::new(),
        "check tests/miscompiled/post-index-by-zero-register.c --function put --pass machine-cp",
    );
    let (_, summary) = sandbox.json(1, &format!("{check} --clang clang-22"));
    assert_eq!(summary["verdicts"]["miscompiled"], json!(1));
    assert!(sandbox.run(0, check).errors.contains("built-in passes"));
}
