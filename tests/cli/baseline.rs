//! `--baseline`: what another llc gets wrong too is old.

use serde_json::{Value, json};

use crate::background::write_script;
use crate::sandbox::{Sandbox, has_llc};

/// With `./patched`, an llc-22 whose machine-cp adds 77 in the place of other constants.
fn with_patched_llc() -> Option<Sandbox> {
    let sandbox = Sandbox::new();
    let script = r#"out=$(llc-22 "$@") || exit
case $* in *run-pass=machine-cp* | *stop-after=machine-cp*) bug='s/\(= ADDXri [a-z ]*$x[0-9]*\), [0-9]*,/\1, 77,/';; esac
printf '%s\n' "$out" | sed "$bug""#;
    write_script(&sandbox, "patched", script);
    sandbox.write("add.ll", "define i64 @f(i64 %a) {\n  %b = add i64 %a, 5\n  ret i64 %b\n}\n");
    has_llc(22).then_some(sandbox)
}

fn ages(lines: &[Value]) -> Vec<(&str, &str)> {
    lines
        .iter()
        .filter_map(|line| Some((line["verdict"].as_str()?, line["baseline"].as_str()?)))
        .collect()
}

#[test]
fn a_case_is_old_or_new_in_check_and_replay() {
    if !has_llc(19) || !has_llc(22) {
        return;
    }
    let sandbox = Sandbox::new();
    let case = sandbox.read("corpus/machine-cp/regmask-half-preserved-q.mir");
    sandbox.write("test.mir", case.replace("# copyproof-format: 1\n", ""));
    for command in ["check test.mir --pass machine-cp", "replay test.mir"] {
        let (lines, _) = sandbox.json(1, &format!("{command} --llc llc-19 --baseline llc-22"));
        assert_eq!(ages(&lines), [("miscompiled", "proved")]);
        let (lines, _) = sandbox.json(0, &format!("{command} --llc llc-19 --baseline llc-19"));
        assert_eq!(ages(&lines), [("miscompiled", "miscompiled")]);
        let errors =
            sandbox.run(2, &format!("{command} --llc llc-22 --baseline no-such-llc")).errors;
        assert!(errors.contains("no-such-llc"), "{errors}");
    }
}

#[test]
fn real_code_is_compiled_by_the_baseline_too() {
    let Some(sandbox) = with_patched_llc() else { return };
    let old =
        "check tests/miscompiled/post-index-by-zero-register.c --function put --pass machine-cp";
    let (lines, _) = sandbox.json(0, &format!("{old} --llc llc-22 --baseline llc-22"));
    assert_eq!(ages(&lines), [("miscompiled", "miscompiled")]);
    let (lines, _) =
        sandbox.json(1, "check add.ll --pass machine-cp --llc ./patched --baseline llc-22");
    assert_eq!(ages(&lines)[0], ("miscompiled", "proved"));
}

#[test]
fn a_campaign_is_red_only_for_what_the_patch_adds() {
    let Some(sandbox) = with_patched_llc() else { return };
    let fuzz = "fuzz --pass machine-cp --count 750 --seed 1 --baseline llc-22";
    let (findings, summary) = sandbox.json(0, &format!("{fuzz} --llc llc-22 --out same"));
    assert!(!findings.is_empty() && findings.iter().all(|own| own["old"] == true), "{findings:?}");
    assert_eq!(summary["functions"], 750);
    sandbox.run(0, "report same");
    assert!(sandbox.read("copyproof-report/index.html").contains("against llc-22"));

    let (findings, _) = sandbox.json(1, &format!("{fuzz} --llc ./patched --fail-fast --out patch"));
    let new: Vec<_> = findings.iter().filter(|own| own["old"] == false).collect();
    assert!(!new.is_empty());
    for finding in new {
        let (lines, _) = sandbox.json(0, &format!("replay {} --llc llc-22", finding["path"]));
        assert_eq!(json!([finding["baseline"], lines[0]["verdict"]]), json!(["proved", "proved"]));
    }
    sandbox.run(1, "report patch");
    sandbox.run(0, "report patch --baseline ./patched");
}

#[test]
fn a_campaign_on_llvm_ir_has_a_baseline_too() {
    let Some(sandbox) = with_patched_llc() else { return };
    let fuzz = "fuzz --source ir --pass machine-cp --from add.ll --count 1 --seed 1 --no-vary --no-reduce --llc ./patched";
    let (findings, _) = sandbox.json(1, &format!("{fuzz} --baseline llc-22"));
    assert!(ages(&findings).iter().any(|(_, there)| *there == "proved"), "{findings:?}");
    assert!(!sandbox.json(0, &format!("{fuzz} --baseline ./patched")).0.is_empty());
}
