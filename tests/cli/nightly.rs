//! The scripts in `ci/`, with a real Slurm.

use std::process::Command;

use crate::background::{COPYPROOF, can, skip};
use crate::sandbox::Sandbox;

fn script(sandbox: &Sandbox, path: &str) -> Command {
    let mut command = Command::new(in_repository(path));
    command.current_dir(sandbox.path("")).env("COPYPROOF", COPYPROOF);
    command
}

fn in_repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn a_night_ends_with_one_page_and_one_exit_code() {
    let sandbox = Sandbox::new();
    let night = |steps: &str, shard: &str, llcs: &[&str]| {
        let variables = [("STEPS", steps), ("SHARD", shard), ("TIME", "1s"), ("SEED", "1")];
        let mut nightly = script(&sandbox, "ci/nightly");
        nightly.envs(variables).arg("the night").args(llcs).output().unwrap().status.code()
    };
    let summary = || sandbox.read("the night/report/summary.md");
    assert_eq!(night("built-in report", "1/2", &[]), Some(2));
    assert!(summary().contains("shard 2/2 is missing"));
    assert_eq!(night("built-in report", "2/2", &[]), Some(0));
    assert!(summary().contains("| `built-in-1-of-2` | passed |"));
    assert_eq!(night("llc report", "1/1", &["./no-such-llc"]), Some(2));
    assert!(summary().contains("| `no-such-llc-1-of-1` | failed |"));
}

#[test]
fn a_slurm_array_with_a_requeued_task_gives_the_whole_result() {
    if !can("PATH=$PATH:/usr/sbin; command -v slurmd") {
        return;
    }
    // Installing something doesn't mend this, so it never fails a run.
    let trial = Command::new("unshare").args(["--net", "--pid", "--fork", "true"]).output();
    if !trial.is_ok_and(|trial| trial.status.success()) {
        return skip("this user may not make namespaces");
    }
    // The pause keeps a task running for long enough to be requeued.
    let target = "--exec 'sleep 0.5; cat' --oracles prover --no-reduce";
    let flags = format!("--pass machine-cp {target} --seed 1 --count 8000");
    let (sandbox, out) = (Sandbox::new(), "array 100%");
    let mut cluster = script(&sandbox, "ci/slurm/with-cluster");
    cluster.args(["tests/cli/requeue.sh", "ci/slurm/submit"].map(in_repository));
    let output = cluster.args(shlex::split(&flags).unwrap()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let log = sandbox.read(&format!("{out}/logs/shard-1.log"));
    assert!(log.contains("resuming after 2000 functions"), "{log}");
    assert_eq!(sandbox.read(&format!("{out}/exit-code")), "0\n");
    assert!(
        sandbox
            .read(&format!("{out}/logs/merge.log"))
            .contains("8000 functions, 0 changed: 8000 proved")
    );
}
