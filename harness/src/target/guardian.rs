//! Ends the programs that we have started if we end first, even by `kill -9`.
//!
//! Each program has a process group of its own, so that its children can be ended with it. A shell holds
//! the list of those groups, and acts when its pipe from us closes.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex};

use rustix::process::{Pid, Signal, kill_process_group};

const SCRIPT: &str = r#"trap '' HUP INT TERM
while read -r line; do groups=$line; done
for id in $groups; do kill -s KILL -- "-$id"; done"#;

/// The shell, unless it can't be started, and the groups that it has been told of.
static GUARDIAN: LazyLock<Mutex<(Option<Child>, Vec<Pid>)>> = LazyLock::new(|| {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", SCRIPT]).env_remove("groups").current_dir("/").process_group(0);
    let shell = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    Mutex::new((shell.ok(), Vec::new()))
});

/// A program's process group. All that is left of it is killed when this is dropped.
pub(super) struct Group(Pid);

fn tell(change: impl FnOnce(&mut Vec<Pid>)) {
    let (shell, groups) = &mut *GUARDIAN.lock().expect("nothing panics with the lock held");
    change(groups);
    let line: String = groups.iter().map(|id| format!("{} ", id.as_raw_nonzero())).collect();
    if let Some(pipe) = shell.as_mut().and_then(|own| own.stdin.as_mut()) {
        // Without the shell, a program still ends by its limit on processor time.
        _ = pipe.write_all((line + "\n").as_bytes());
    }
}

impl Group {
    pub(super) fn start(command: &mut Command) -> std::io::Result<(Child, Self)> {
        LazyLock::force(&GUARDIAN);
        let child = command.process_group(0).spawn()?;
        let id = Pid::from_child(&child);
        tell(|groups| groups.push(id));
        Ok((child, Self(id)))
    }

    /// It fails only if the group is empty.
    pub(super) fn signal(&self, signal: Signal) {
        _ = kill_process_group(self.0, signal);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        tell(|groups| groups.retain(|id| *id != self.0));
    }
}
