//! Merging campaigns, and the page, the JUnit file and the summary that come of it.

use std::process::Command;

use serde_json::{Value, json};

use crate::background::{can, cases};
use crate::sandbox::Sandbox;

const FAULTY: &str = "fuzz --fault ignore-regmask --oracles prover --seed 1";

/// What a campaign and a report on it must agree on.
fn essence((mut findings, summary): (Vec<Value>, Value)) -> Value {
    findings.iter_mut().for_each(|finding| finding["path"] = Value::Null);
    let keys =
        ["functions", "changed", "instructions", "verdicts", "mutated", "features", "mechanisms"];
    json!([findings, keys.map(|key| &summary[key])])
}

#[test]
fn three_shards_merge_to_the_whole_and_a_gap_or_a_double_is_named() {
    let (sandbox, arguments) = (Sandbox::new(), format!("{FAULTY} --count 5000"));
    let whole = essence(sandbox.json(1, &format!("{arguments} --out whole --jobs 2")));
    for shard in 1..=3 {
        sandbox.run(1, &format!("{arguments} --shard {shard}/3 --jobs {shard} --out {shard}"));
    }
    assert_eq!(essence(sandbox.json(1, "report 3 1 2 --out merged")), whole);
    assert_eq!(cases(&sandbox, "merged"), cases(&sandbox, "whole"));
    sandbox.run(0, "report 1 2 3 --known merged");

    let doubled = sandbox.json(2, "report 1 2 3 ./2 --known merged");
    assert_eq!(
        doubled.1["problems"],
        json!(["shard 2/3 is repeated in 2 and ./2; it counts once"])
    );
    assert_eq!(doubled.1["functions"], 5000);
    let errors = sandbox.run(2, "report 1 3 corpus --known merged").errors;
    assert!(
        errors.contains("shard 2/3 is missing") && errors.contains("corpus: no campaign"),
        "{errors}"
    );
    assert_eq!(sandbox.read("copyproof-report/junit.xml").matches("<error ").count(), 2);
}

#[test]
fn a_known_finding_is_fixed_only_if_its_case_is_now_proved() {
    let sandbox = Sandbox::new();
    let (findings, _) = sandbox.json(1, &format!("{FAULTY} --count 1000 --out before"));
    sandbox.run(0, &format!("{FAULTY} --count 0 --out unlucky"));
    sandbox.run(0, "fuzz --pass machine-cp --count 10 --out mended");
    for (folder, status, other) in
        [("unlucky", "not_seen", "fixed"), ("mended", "fixed", "not_seen")]
    {
        let (_, summary) = sandbox.json(0, &format!("report {folder} --known before"));
        assert_eq!(summary[status].as_array().unwrap().len(), findings.len());
        assert_eq!(summary[other], json!([]));
    }
    assert!(sandbox.read("copyproof-report/summary.md").contains("| fixed |"));
    sandbox.run(1, "report mended --step corpus=0 --step libfuzzer=77");
    assert!(sandbox.read("copyproof-report/index.html").contains("<h1>1 failed step</h1>"));
}

/// A folder from before there were manifests.
fn bare_folder(sandbox: &Sandbox, function_name: &str) {
    let case = format!(
        "# copyproof-format: 1\n# pass: machine-cp\n# target: built-in\n# expect: miscompiled\n\
         # reason: $x0 differs at the return in bb.2 | {function_name}\n{}{}",
        branching(function_name, "$x2")
            .lines()
            .map(|line| format!("#| {line}\n"))
            .collect::<String>(),
        branching(function_name, "$x1"),
    );
    let unproved = case.replace("expect: miscompiled", "expect: unproved");
    sandbox.write("old/findings/machine-cp-0a1b2c/case.mir", case);
    sandbox.write("old/findings/machine-cp-0a1b2c/report.txt", "miscompiled: x\n  the evidence\n");
    sandbox.write("old/undecided/machine-cp-3d4e5f.mir", unproved);
}

fn branching(name: &str, source: &str) -> String {
    format!(
        "---\nname: '{name}'\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $x0, $x1, $x2\n    \
         CBZW $w0, %bb.2\n  bb.1:\n    liveins: $x1, $x2\n    $x0 = COPY {source}\n  bb.2:\n    \
         liveins: $x0\n    RET_ReallyLR implicit $x0\n...\n"
    )
}

#[test]
fn a_folder_without_a_manifest_opens_whole() {
    let sandbox = Sandbox::new();
    bare_folder(&sandbox, "f");
    let before = cases(&sandbox, "old");
    assert!(sandbox.run(1, "report old --out old").out.contains("the evidence"));
    sandbox.run(3, "report old --known old");
    assert!(
        sandbox.read("copyproof-report/index.html").contains("./undecided/machine-cp-3d4e5f.mir")
    );
    sandbox.run(0, "fuzz --pass machine-cp --count 10 --out old --known old");
    assert_eq!(cases(&sandbox, "old"), before);

    sandbox.write("old/findings/torn/case.mir", "--- [");
    let (findings, summary) = sandbox.json(1, "report old");
    assert_eq!(findings[0]["id"], "machine-cp-0a1b2c");
    assert!(summary["problems"][0].as_str().unwrap().starts_with("old/findings/torn/case.mir:1:"));
}

#[test]
fn in_a_browser_hostile_names_stay_text() {
    let (sandbox, name) =
        (Sandbox::new(), "</code></td><img src=x><script>document.write(1)</script>]]>`");
    bare_folder(&sandbox, name);
    sandbox.run(1, &format!("{FAULTY} --count 1000 --out '<img src=y>'"));
    sandbox.run(1, "report old '<img src=y>' --step '<img src=z>=0' --out page");
    assert!(!sandbox.read("page/junit.xml").contains("<img"));
    assert!(sandbox.read("page/summary.md").contains(&format!("bb.2 \\| {name} `` |")));
    if !can("command -v chromium") {
        return;
    }
    let mut chromium = Command::new("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
    ]);
    chromium.args(["--disable-background-networking", "--disable-component-update", "--dump-dom"]);
    chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    chromium.arg(format!("--user-data-dir={}", sandbox.path("profile").display()));
    let output = chromium.arg(sandbox.path("page/index.html")).output().unwrap();
    let document = String::from_utf8(output.stdout).unwrap();
    assert!(!document.contains("<img") && !document.contains("<script"));
    let shown = [
        "&lt;script&gt;document.write(1)&lt;/script&gt;",
        "<mark>$x0</mark> = COPY $x2",
        "CBZW <mark>$w0</mark>",
        "<rect class=\"guilty\"",
        "<td>input $x1</td>",
        "<svg class=\"chart\"",
        "copyproof replay ./findings/machine-cp-0a1b2c/case.mir",
    ];
    shown.iter().for_each(|part| assert!(document.contains(part), "{part} is not in\n{document}"));
}
