use serde_json::Value;

use crate::sandbox::{Sandbox, function, has_llc};

const FAULTY: &str = "fuzz --fault ignore-regmask --seed 1";

#[test]
fn a_finding_is_small_and_reproduces() {
    let sandbox = Sandbox::new();
    let (findings, _) = sandbox.json(1, &format!("{FAULTY} --count 2000"));
    for finding in &findings {
        assert!(finding["instructions"].as_u64().unwrap() <= 10, "{finding}");
        let path = finding["path"].as_str().unwrap();
        assert_eq!(sandbox.json(1, &format!("check {path}")).0[0]["verdict"], finding["verdict"]);
        assert_eq!(sandbox.json(0, &format!("replay {path}")).0[0]["outcome"], "reproduced");
    }
    sandbox.run(0, &format!("{FAULTY} --count 2000 --known copyproof-out/findings --out again"));
}

#[test]
fn results_depend_on_neither_jobs_nor_shards() {
    type Run = (Vec<Value>, Value);
    let run = |flags: &str| Sandbox::new().json(1, &format!("{FAULTY} --count 4500 {flags}"));
    let whole = run("--jobs 1");
    assert_eq!(whole, run("--jobs 3"));
    let shards = ["1/2", "2/2"].map(|shard| run(&format!("--shard {shard}")));
    let total = |count: &dyn Fn(&Run) -> Option<u64>| {
        assert_eq!(shards.iter().filter_map(count).sum::<u64>(), count(&whole).unwrap());
    };
    for key in ["/functions", "/changed", "/instructions", "/verdicts/proved"] {
        total(&|(_, summary)| summary.pointer(key)?.as_u64());
    }
    for id in whole.0.iter().map(|finding| &finding["id"]) {
        total(&|(findings, _)| findings.iter().find(|f| f["id"] == *id)?["hits"].as_u64());
    }
}

#[test]
fn gen_prints_what_fuzz_tries() {
    let sandbox = Sandbox::new();
    sandbox.write("all.mir", sandbox.run(0, "gen --pass machine-cp --seed 1 --count 2000").out);
    let (_, checked) = sandbox.json(1, "check all.mir --pass machine-cp --fault ignore-regmask");
    let (_, fuzzed) = sandbox.json(1, &format!("{FAULTY} --count 2000 --no-feedback --no-reduce"));
    for key in ["functions", "changed", "instructions", "verdicts"] {
        assert_eq!(checked[key], fuzzed[key]);
    }
}

#[test]
fn reduce_shrinks_a_failure_and_keeps_its_verdict() {
    let sandbox = Sandbox::new();
    let (findings, _) = sandbox.json(1, &format!("{FAULTY} --count 2000 --no-reduce"));
    let largest = findings.iter().max_by_key(|f| f["instructions"].as_u64()).unwrap();
    sandbox.run(0, &format!("reduce {} -o small.mir", largest["path"]));
    let (lines, summary) = sandbox.json(0, "replay small.mir");
    assert_eq!(lines[0]["verdict"], largest["verdict"]);
    assert!(summary["instructions"].as_u64() < largest["instructions"].as_u64());
    sandbox.run(2, "reduce small.mir --pass machine-cp --fault ignore-tie -o none.mir");
}

/// Without the copy to `%1` the result is wrong in the same way, but llc refuses the original.
#[test]
fn reduce_ends_on_a_case_that_llc_accepts() {
    if has_llc(22) {
        let lines = "liveins: $x0; %0:gpr64 = COPY $x0; undef %3.qsub0:qq = MVNIv8i16 0, 0;
            %1:qq = COPY %3; undef %2.qsub0:qq = COPY %1.qsub1; TBZX %0, 0, %bb.2;
            bb.1:; %2.qsub1:qq = MOVIv2d_ns 0;
            bb.2:; $q8 = COPY %2.qsub1; RET_ReallyLR";
        let target = "--pass register-coalescer --llc llc-22 --llc-arg=-enable-subreg-liveness";
        let sandbox = Sandbox::new();
        sandbox.write("f.mir", function("f", lines));
        sandbox.run(0, &format!("reduce f.mir {target} -o small.mir"));
        let (lines, _) = sandbox.json(0, "replay small.mir --llc llc-22");
        assert_eq!(lines[0]["verdict"], "invalid-output");
    }
}

/// The miscompiles of at most `most` instructions that a campaign on machine-cp finds.
fn small_miscompiles(sandbox: &Sandbox, target: &str, most: u64) -> Vec<String> {
    let arguments = format!("fuzz --pass machine-cp --seed 1 --count 4000 {target}");
    let findings = sandbox.json(1, &arguments).0.into_iter();
    findings
        .filter(|f| f["verdict"] == "miscompiled" && f["instructions"].as_u64() <= Some(most))
        .map(|finding| finding["path"].as_str().unwrap().into())
        .collect()
}

#[test]
fn llc_19_loses_a_copy_across_a_call() {
    if has_llc(19) {
        let sandbox = Sandbox::new();
        let cases = small_miscompiles(&sandbox, "--llc llc-19", 4);
        assert!(cases.iter().any(|case| sandbox.read(case).contains("csr_aarch64")), "{cases:?}");
    }
}

#[test]
fn llc_22_folds_a_spill_chain_wrongly() {
    if has_llc(22) {
        let (sandbox, target) = (Sandbox::new(), "--llc llc-22 --llc-arg=-enable-spill-copy-elim");
        let cases = small_miscompiles(&sandbox, target, 10).join(" ");
        let (without_folding, _) = sandbox.json(0, &format!("replay {cases} {target}=false"));
        assert!(without_folding.iter().any(|line| line["outcome"] == "fixed"), "{cases}");
    }
}

#[test]
fn gen_follows_the_options_that_change_the_functions() {
    if has_llc(22) {
        let arguments = "gen --pass register-coalescer --llc llc-22 --seed 1 --count 2200";
        let [varied, plain, by_lanes] = ["", "--no-vary", "--llc-arg=-enable-subreg-liveness"]
            .map(|flag| Sandbox::new().run(0, &format!("{arguments} {flag}")).out);
        let epochs = |text: &str| {
            text.split_once("name: f2000\n").map(|(a, b)| (a.to_string(), b.to_string())).unwrap()
        };
        assert!(epochs(&varied) == (epochs(&plain).0, epochs(&by_lanes).1));
        assert!(varied != plain);
    }
}
