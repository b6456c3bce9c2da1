//! `--pass pipeline`: every machine pass of an llc, on real code.

use crate::sandbox::{Sandbox, has_llc, has_program};

const STEP: &str = "define i64 @step(i64 %a) {\n  %b = add i64 %a, 77\n  ret i64 %b\n}\n";

/// An llc whose dumps all go through `edit` from the end of `pass` on.
fn faulty_llc(sandbox: &Sandbox, pass: &str, edit: &str) {
    let script = format!(
        r#"#!/bin/sh
later=$(llc-22 -mtriple=aarch64 -debug-pass=Arguments -o /dev/null /dev/null 2>&1 | sed -n 's/.* -{pass} /{pass} /p' | sed 's/ -/ /g')
for word; do
    stop=${{word#-stop-after=}}
    case " $later " in *" ${{stop%,*}} "*) llc-22 "$@" | sed '{edit}'; exit ;; esac
done
exec llc-22 "$@"
"#
    );
    sandbox.write("llc", script).shell(0, "chmod +x llc");
}

#[test]
fn right_code_is_proved_to_the_end() {
    for version in
        [19, 23].into_iter().filter(|own| has_llc(*own) && has_program(&format!("clang-{own}")))
    {
        let command = format!(
            "check tests/real/runtime.c tests/real/exceptions.cpp --pass pipeline --llc llc-{version}"
        );
        let printed = Sandbox::new().run(0, &command).out;
        assert!(printed.contains("proved from instruction selection to emission"), "{printed}");
    }
}

#[test]
fn the_pass_that_broke_a_program_is_named() {
    if has_llc(22) && has_program("clang-22") {
        let command =
            "check tests/miscompiled/post-index-by-zero-register.c --pass pipeline --llc llc-22";
        let (lines, _) = Sandbox::new().json(1, command);
        let wrong = lines.iter().find(|line| line["function"] == "put").unwrap();
        assert_eq!([&wrong["verdict"], &wrong["stage"]], ["miscompiled", "machine-cp"]);
        assert!(Sandbox::new().run(1, command).out.contains("next: copyproof reduce"));
    }
}

#[test]
fn a_mistake_in_the_middle_of_a_span_is_placed() {
    if has_llc(22) {
        for pass in ["early-ifcvt", "machine-scheduler", "branch-folder", "aarch64-jump-tables"] {
            let sandbox = Sandbox::new();
            faulty_llc(sandbox.write("step.ll", STEP), pass, "s/, 77, 0/, 78, 0/");
            for command in ["check step.ll --pass pipeline", "replay step.ll"] {
                let (lines, _) = sandbox.json(1, &format!("{command} --llc ./llc"));
                assert_eq!([&lines[0]["verdict"], &lines[0]["stage"]], ["miscompiled", pass]);
            }
        }
    }
}

#[test]
fn an_unproved_stage_hides_nothing_after_it() {
    if has_llc(22) {
        let sandbox = Sandbox::new();
        let probed = STEP.replace(
            ") {",
            r#") "probe-stack"="inline-asm" {
  %room = alloca [300000 x i8]
  store volatile i8 0, ptr %room"#,
        );
        faulty_llc(sandbox.write("step.ll", probed), "block-placement", "s/, 77, 0/, 78, 0/");
        let (lines, _) = sandbox.json(1, "check step.ll --pass pipeline --llc ./llc");
        assert_eq!(lines[0]["stage"], "block-placement");
        let first = &lines[0]["open_stages"][0];
        assert_eq!([&first["pass"], &first["verdict"]], ["prolog-epilog", "unproved"]);
    }
}
