//! Runs a program on a text, with limits on its time, memory and output.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::unix::fs::FileExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};

use super::guardian::Group;
use super::interrupt::{is_interrupted, is_interrupted_soon};
use super::usage::{memory, processor_time_if_runnable};

/// How much is read of what a program says on standard error.
const MOST_ERRORS: u64 = 16 << 20;

/// How often a program's time is added up, and an interruption noticed.
const SLICE: Duration = Duration::from_millis(200);

/// How often it is asked whether it has ended. Waiting with a time limit would take a thread.
const POLL: Duration = Duration::from_millis(2);

/// How long a program that is told to abort may take over it.
const LAST_WORDS: Duration = Duration::from_millis(500);

pub(crate) struct Finished {
    pub(crate) end: End,
    pub(crate) output: String,
    pub(crate) errors: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Code(i32),
    Signal(i32),
    TimedOut,
    /// It was stopped at this limit, in bytes.
    Flooded(u64),
    OutOfMemory(u64),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    pub(super) time: Duration,
    /// In bytes.
    pub(super) memory: u64,
    /// In bytes, of both streams together.
    pub(super) output: u64,
}

impl Limits {
    /// For a compiler, whose memory is its user's business.
    pub(super) fn only_time(time: Duration) -> Self {
        Self { time, memory: u64::MAX, output: 1 << 30 }
    }
}

/// Runs `command` for at most `limit` by the clock.
pub(crate) fn run(command: Command, input: &str, limit: Duration) -> io::Result<Finished> {
    run_fairly(command, input, Limits::only_time(limit), Instant::now().checked_add(limit))
}

/// The same, but time spent waiting for a processor doesn't count.
pub(super) fn run_unhurried(
    command: Command,
    input: &str,
    limit: Duration,
) -> io::Result<Finished> {
    run_fairly(command, input, Limits::only_time(limit), None)
}

/// Time spent waiting for a processor counts towards `deadline` but not `limits`, so that a busy
/// machine makes nothing seem to hang.
///
/// The streams are unnamed files, not pipes, so that a program that leaves its input unread or a
/// child of its own running can't block us.
pub(super) fn run_fairly(
    command: Command,
    input: &str,
    limits: Limits,
    deadline: Option<Instant>,
) -> io::Result<Finished> {
    let (finished, stdout) = run_to_file(command, input, limits, deadline)?;
    match finished.end {
        End::Code(0) => Ok(Finished { output: read(&stdout, limits.output)?, ..finished }),
        _ => Ok(finished),
    }
}

/// The same, but its output is left in a file.
pub(super) fn run_to_file(
    mut command: Command,
    input: &str,
    limits: Limits,
    deadline: Option<Instant>,
) -> io::Result<(Finished, File)> {
    let (stdin, stdout, stderr) = (stream(input.as_bytes())?, stream(&[])?, stream(&[])?);
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let (mut child, group) = Group::start(&mut command)?;
    limit_processor_time(&child, limits.time);
    let wait = |child: &mut Child| {
        std::thread::sleep(POLL);
        let status = child.try_wait()?;
        let is_flood = stdout.metadata()?.len() + stderr.metadata()?.len() > limits.output;
        Ok(if is_flood { Some(End::Flooded(limits.output)) } else { status.map(End::from) })
    };
    let end = watch(&mut child, limits, deadline, wait);
    if !matches!(child.try_wait(), Ok(Some(_))) {
        stop(&mut child, &group)?;
    }
    drop(group);
    let end = end?;
    end.ensure_genuine()?;
    Ok((Finished { end, output: String::new(), errors: read_errors(&stderr)? }, stdout))
}

/// A temporary file that holds `contents`.
pub(super) fn stream(contents: &[u8]) -> io::Result<File> {
    let make = || {
        let mut file = tempfile::tempfile()?;
        file.write_all(contents)?;
        file.rewind().map(|()| file)
    };
    make().map_err(|cause: io::Error| {
        let folder = std::env::temp_dir();
        io::Error::other(format!("cannot write its files in {}: {cause}", folder.display()))
    })
}

/// Ends a program that spins even if we are killed first. It may use several threads, and must
/// never reach this limit before its own.
fn limit_processor_time(child: &Child, limit: Duration) {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Resource, Rlimit, prlimit};
        let cores = std::thread::available_parallelism().map_or(1, usize::from) as u64;
        let seconds = Some((limit.as_secs() + 2).saturating_mul(cores));
        // It fails if the program has already ended, or has a lower limit.
        let both = Rlimit { current: seconds, maximum: seconds };
        _ = prlimit(Some(Pid::from_child(child)), Resource::Cpu, both);
    }
}

/// Calls `wait`, which takes a moment, until that tells of an end or `child` passes a limit.
pub(super) fn watch(
    child: &mut Child,
    limits: Limits,
    deadline: Option<Instant>,
    mut wait: impl FnMut(&mut Child) -> io::Result<Option<End>>,
) -> io::Result<End> {
    let (mut left, mut computed) = (limits.time, Duration::ZERO);
    loop {
        let slice = deadline.map_or(SLICE, |end| end.saturating_duration_since(Instant::now()));
        let slice = slice.min(SLICE);
        if left.is_zero() || slice.is_zero() || is_interrupted() {
            return Ok(End::TimedOut);
        }
        let start = Instant::now();
        while start.elapsed() < slice {
            if let Some(end) = wait(child)? {
                return Ok(end);
            }
        }
        if memory(child) > limits.memory {
            return Ok(End::OutOfMemory(limits.memory));
        }
        let used = processor_time_if_runnable(child)
            .map(|total| total.saturating_sub(std::mem::replace(&mut computed, total)));
        left = left.saturating_sub(used.map_or(slice, |used| used.min(slice)));
    }
}

pub(super) fn stop(child: &mut Child, group: &Group) -> io::Result<()> {
    // On this signal, llc says which function it was working on.
    group.signal(Signal::ABORT);
    let start = Instant::now();
    while child.try_wait()?.is_none() && start.elapsed() < LAST_WORDS {
        std::thread::sleep(POLL);
    }
    group.signal(Signal::KILL);
    child.wait().map(drop)
}

pub(super) fn read_errors(file: &File) -> io::Result<String> {
    read(file, MOST_ERRORS)
}

/// It leaves alone the file's position, which a running program shares.
pub(super) fn read(file: &File, most: u64) -> io::Result<String> {
    let mut bytes = vec![0; file.metadata()?.len().min(most) as usize];
    file.read_exact_at(&mut bytes, 0)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

impl From<ExitStatus> for End {
    fn from(status: ExitStatus) -> Self {
        status.code().map_or(Self::Signal(status.signal().unwrap_or_default()), Self::Code)
    }
}

impl End {
    pub(super) const ABORTED: Self = Self::Signal(Signal::ABORT.as_raw());
    pub(super) const SEGFAULT: Self = Self::Signal(Signal::SEGV.as_raw());

    /// Fails if this end says nothing about the program.
    pub(super) fn ensure_genuine(self) -> io::Result<()> {
        if is_interrupted() || self.is_by_request() && is_interrupted_soon() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        if self != Self::Code(0) {
            // A full disk brings the program down too, and that is no crash of the pass.
            stream(&[0; 1 << 16])?;
        }
        Ok(())
    }

    /// A terminal or a scheduler signals the program as well as us, and maybe sooner.
    fn is_by_request(self) -> bool {
        let requests = [Signal::INT, Signal::TERM].map(Signal::as_raw);
        // A shell adds 128 to the signal that ended its command.
        requests
            .iter()
            .any(|signal| [Self::Signal(*signal), Self::Code(128 + signal)].contains(&self))
    }

    /// Completes a sentence that starts with the program.
    pub(crate) fn describe(self) -> String {
        match self {
            Self::Code(code) => format!("exited with code {code}"),
            Self::SEGFAULT => "died of a segmentation fault".into(),
            Self::ABORTED => "aborted".into(),
            Self::Signal(signal) => format!("died of signal {signal}"),
            Self::TimedOut => "was stopped".into(),
            Self::Flooded(limit) => format!("was stopped for printing over {} MiB", limit >> 20),
            Self::OutOfMemory(limit) => {
                format!(
                    "was stopped for holding over {} MiB of memory (--memory-limit)",
                    limit >> 20
                )
            }
        }
    }
}
