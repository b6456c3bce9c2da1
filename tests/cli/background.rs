//! Campaigns that run while a test does something to them, and the programs that tests need.

use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::sandbox::Sandbox;

pub(crate) const COPYPROOF: &str = env!("CARGO_BIN_EXE_copyproof");

/// Killed when it is dropped.
pub(crate) struct Background(Option<Child>);

impl Background {
    pub(crate) fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        let mut command = Command::new(COPYPROOF);
        command.args(shlex::split(arguments).unwrap()).current_dir(sandbox.path(""));
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        Self(Some(command.spawn().unwrap()))
    }

    /// Signals the campaign alone, or its programs too as a terminal does. Then waits for it.
    pub(crate) fn end(mut self, signal: Signal, with_programs: bool) -> Output {
        let child = self.0.take().unwrap();
        let send = if with_programs { kill_process_group } else { kill_process };
        send(Pid::from_child(&child), signal).unwrap();
        child.wait_with_output().unwrap()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            _ = kill_process_group(Pid::from_child(child), Signal::KILL);
            _ = child.wait();
        }
    }
}

#[track_caller]
pub(crate) fn wait_for(sandbox: &Sandbox, file: &str) {
    let is_there = (0..30_000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        sandbox.path(file).metadata().is_ok_and(|found| found.len() > 0)
    });
    assert!(is_there, "there is still no {file}");
}

/// The text of each finding's case in `folder`, by id.
pub(crate) fn cases(sandbox: &Sandbox, folder: &str) -> BTreeMap<String, String> {
    let entries = std::fs::read_dir(sandbox.path(folder).join("findings")).unwrap();
    let ids = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    ids.map(|id| (id.clone(), sandbox.read(&format!("{folder}/findings/{id}/case.mir")))).collect()
}

pub(crate) fn write_script(sandbox: &Sandbox, name: &str, body: &str) {
    let executable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    sandbox.write(name, format!("#!/bin/sh\n{body}\n"));
    std::fs::set_permissions(sandbox.path(name), executable).unwrap();
}

/// Whether the shell command `probe` succeeds. If not, the test is skipped loudly, or fails in CI.
pub(crate) fn can(probe: &str) -> bool {
    let works = Command::new("sh").args(["-c", probe]).output().unwrap().status.success();
    if !works {
        assert!(std::env::var_os("COPYPROOF_REQUIRE_TOOLS").is_none(), "`{probe}` fails");
        skip(&format!("`{probe}` fails"));
    }
    works
}

/// The test runner would swallow `eprintln!`.
pub(crate) fn skip(reason: &str) {
    _ = writeln!(std::io::stderr(), "\n*** SKIPPED, since {reason}");
}
