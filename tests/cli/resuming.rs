//! A campaign's folder: signals, kills, a full disk, and a second campaign.

use std::process::Command;
use std::time::Duration;

use rand::{Rng, SeedableRng, rngs::StdRng};
use rustix::process::{Pid, Signal, test_kill_process};
use serde_json::Value;

use crate::background::{Background, COPYPROOF, cases, wait_for, write_script};
use crate::sandbox::{Sandbox, has_llc};

const FAULTY: &str = "fuzz --fault ignore-regmask --oracles prover";

#[test]
fn twenty_kills_and_a_full_disk_change_nothing() {
    let arguments = format!("{FAULTY} --seed 5 --count 6100 --out night --jobs 2");
    let (alone, harried) = (Sandbox::new(), Sandbox::new());
    let expected = alone.json(1, &arguments);

    let limited = format!("trap '' XFSZ; ulimit -f 2; exec \"$0\" {arguments}");
    let mut shell = Command::new("sh");
    let full =
        shell.args(["-c", &limited, COPYPROOF]).current_dir(harried.path("")).output().unwrap();
    assert_eq!(full.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&full.stderr).contains("error: night/"), "{full:?}");

    let mut rng = StdRng::seed_from_u64(1);
    for kill in 0..20 {
        let campaign = Background::start(&harried, &arguments);
        if kill == 10 {
            wait_for(&harried, "night/progress.json");
        }
        std::thread::sleep(Duration::from_millis(rng.random_range(0..250)));
        campaign.end(if kill % 5 == 4 { Signal::TERM } else { Signal::KILL }, false);
    }
    assert_eq!(harried.json(1, &arguments), expected);
    assert_eq!(cases(&harried, "night"), cases(&alone, "night"));
}

#[test]
fn a_signal_ends_the_program_and_is_no_finding() {
    for (signal, with_programs) in [(Signal::TERM, false), (Signal::INT, true)] {
        let sandbox = Sandbox::new();
        let (stuck, mut target) = ("echo $$ >pid; exec sleep 600", "--exec 'exec ./pass'");
        write_script(&sandbox, "pass", stuck);
        if with_programs && has_llc(22) {
            // It stays in our process group, and so gets Ctrl-C too.
            let llc = format!("case $* in *verify-machine*) {stuck};; esac; exec llc-22 \"$@\"");
            write_script(&sandbox, "llc", &llc);
            target = "--llc ./llc";
        }
        let arguments = format!("fuzz --pass machine-cp {target} --count 9 --format json");
        let campaign = Background::start(&sandbox, &arguments);
        wait_for(&sandbox, "pid");
        let output = campaign.end(signal, with_programs);
        let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!((&summary["interrupted"], &summary["findings"]), (&true.into(), &0.into()));
        let program = Pid::from_raw(sandbox.read("pid").trim().parse().unwrap()).unwrap();
        assert!(test_kill_process(program).is_err());
        let errors = sandbox.run(2, "report copyproof-out").errors;
        assert!(errors.contains("has not finished"), "{errors}");
    }
}

#[test]
fn a_folder_in_use_or_with_other_settings_is_refused() {
    let (sandbox, arguments) = (Sandbox::new(), "fuzz --pass machine-cp --out night --jobs 1");
    let campaign = Background::start(&sandbox, &format!("{arguments} --time 1h"));
    wait_for(&sandbox, "night/campaign.json");
    let errors = sandbox.run(2, &format!("{arguments} --time 1h")).errors;
    assert!(errors.contains("night is in use"), "{errors}");
    drop(campaign);
    let errors = sandbox.run(2, &format!("{arguments} --time 2h")).errors;
    assert!(errors.contains("time is 3600.0 there and 7200.0 here"), "{errors}");

    let manifest = sandbox.read("night/campaign.json");
    sandbox.write("night/campaign.json", manifest.replace("\"format\": 1", "\"format\": 2"));
    assert!(sandbox.run(2, arguments).errors.contains("reads campaign format 1, not 2"));
    sandbox.write("night/campaign.json", &manifest[..40]);
    assert!(sandbox.run(2, arguments).errors.contains("campaign.json:4:1: it is damaged"));
}

#[test]
fn a_random_seed_is_resumed_and_a_finished_campaign_is_not() {
    let (sandbox, arguments) =
        (Sandbox::new(), "fuzz --pass machine-cp --exec 'sh pass' --count 5");
    sandbox.write("pass", "echo $$ >pid; exec sleep 600");
    let campaign = Background::start(&sandbox, arguments);
    wait_for(&sandbox, "pid");
    campaign.end(Signal::TERM, false);
    let manifest: Value =
        serde_json::from_str(&sandbox.read("copyproof-out/campaign.json")).unwrap();
    sandbox.write("pass", "cat");
    assert_eq!(sandbox.json(0, arguments).1["seed"], manifest["settings"]["seed"]);
    sandbox.write("pass", "exit 9");
    let (_, summary) = sandbox.json(1, &format!("{arguments} --no-reduce"));
    assert_ne!(summary["seed"], manifest["settings"]["seed"]);
    sandbox.write("pass", "cat").run(0, &format!("{arguments} --no-reduce"));
}

#[test]
fn campaigns_follow_one_another_in_the_default_folder_and_lose_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run(1, &format!("{FAULTY} --seed 1 --count 1000"));
    let first = cases(&sandbox, "copyproof-out");
    assert!(sandbox.json(0, "fuzz --pass machine-cp --count 50").0.is_empty());
    sandbox.run(1, &format!("{FAULTY} --seed 2 --count 1000"));
    let (merged, _) = sandbox.json(1, "report copyproof-out");
    for (id, text) in first {
        assert!(merged.iter().any(|finding| finding["id"] == id));
        let read =
            |name| std::fs::read(sandbox.path("copyproof-out/findings").join(&id).join(name));
        let kept = read("before-run-3.mir").or_else(|_| read("case.mir")).unwrap();
        assert_eq!(kept, text.as_bytes());
    }
}

#[test]
fn ctrl_c_reaches_us_while_every_thread_is_in_z3() {
    for _ in 0..3 {
        let sandbox = Sandbox::new();
        let arguments = "fuzz --pass machine-cp --solver always --jobs 4 --out night --format json";
        let campaign = Background::start(&sandbox, arguments);
        wait_for(&sandbox, "night/campaign.json");
        std::thread::sleep(Duration::from_millis(300));
        let output = campaign.end(Signal::INT, false);
        let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(summary["interrupted"], true);
    }
}
