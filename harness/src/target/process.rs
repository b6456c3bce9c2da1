//! Runs a program on a text, with a time limit.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::interrupt::{is_interrupted, is_interrupted_soon};

/// How much is read of what a program prints, however much that is.
const MOST_OUTPUT: u64 = 1 << 30;
const MOST_ERRORS: u64 = 16 << 20;

/// How often a program's time is added up, and an interruption noticed.
const SLICE: Duration = Duration::from_millis(200);

/// How often it is asked whether it has ended. Waiting with a time limit would take a thread.
const POLL: Duration = Duration::from_millis(2);

pub(crate) struct Finished {
    pub(crate) end: End,
    pub(crate) output: String,
    pub(crate) errors: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    Code(i32),
    Signal(i32),
    TimedOut,
}

/// Runs `command` for at most `limit` by the clock.
pub(crate) fn run(command: Command, input: &str, limit: Duration) -> io::Result<Finished> {
    run_fairly(command, input, limit, Instant::now().checked_add(limit))
}

/// Time spent waiting for a processor counts towards `deadline` but not `limit`, so that a busy
/// machine makes nothing seem to hang.
///
/// The streams are unnamed files, not pipes, so that a program that leaves its input unread or a
/// child of its own running can't block us.
pub(super) fn run_fairly(
    mut command: Command,
    input: &str,
    limit: Duration,
    deadline: Option<Instant>,
) -> io::Result<Finished> {
    let (stdin, stdout, stderr) = (stream(input.as_bytes())?, stream(&[])?, stream(&[])?);
    let mut child =
        command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    limit_processor_time(&child, limit);
    let end = if ends_within(&mut child, limit, deadline)? {
        let status = child.wait()?;
        status.code().map_or(End::Signal(status.signal().unwrap_or_default()), End::Code)
    } else {
        stop(&mut child)?;
        End::TimedOut
    };
    if is_interrupted() || end.is_by_request() && is_interrupted_soon() {
        return Err(io::ErrorKind::Interrupted.into());
    }
    if end != End::Code(0) {
        // A full disk brings the program down too, and that is no crash of the pass.
        stream(&[0; 1 << 16])?;
    }
    let output = if end == End::Code(0) { read(stdout, MOST_OUTPUT)? } else { String::new() };
    Ok(Finished { end, output, errors: read(stderr, MOST_ERRORS)? })
}

/// A temporary file that holds `contents`.
fn stream(contents: &[u8]) -> io::Result<File> {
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

fn ends_within(child: &mut Child, limit: Duration, deadline: Option<Instant>) -> io::Result<bool> {
    let (mut left, mut computed) = (limit, Duration::ZERO);
    loop {
        let slice = deadline.map_or(SLICE, |end| end.saturating_duration_since(Instant::now()));
        let slice = slice.min(SLICE);
        if left.is_zero() || slice.is_zero() || is_interrupted() {
            return Ok(false);
        }
        let start = Instant::now();
        while start.elapsed() < slice {
            std::thread::sleep(POLL);
            if child.try_wait()?.is_some() {
                return Ok(true);
            }
        }
        let used = processor_time_if_runnable(child)
            .map(|total| total.saturating_sub(std::mem::replace(&mut computed, total)));
        left = left.saturating_sub(used.map_or(slice, |used| used.min(slice)));
    }
}

/// `None` if it is waiting for anything but a processor, or the system doesn't tell.
fn processor_time_if_runnable(child: &Child) -> Option<Duration> {
    const TICK: Duration = Duration::from_millis(10);
    let status = std::fs::read_to_string(format!("/proc/{}/stat", child.id())).ok()?;
    let mut fields = status.rsplit_once(") ")?.1.strip_prefix("R ")?.split(' ').skip(10);
    let mut ticks = || fields.next()?.parse::<u32>().ok();
    Some(TICK * ticks()? + TICK * ticks()?)
}

fn stop(child: &mut Child) -> io::Result<()> {
    // Until it is waited for, the id is the child's, and so is a group of that id if there is one.
    let id = Pid::from_child(child);
    if kill_process_group(id, Signal::KILL).is_err() {
        // On this signal, llc says which function it was working on.
        kill_process(id, Signal::ABORT)?;
        if !ends_within(child, Duration::from_millis(500), None)? {
            child.kill()?;
        }
    }
    child.wait().map(drop)
}

fn read(mut file: File, most: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(most).read_to_end(&mut bytes)?;
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|text| String::from_utf8_lossy(text.as_bytes()).into()))
}

impl End {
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
            Self::Signal(signal) if signal == Signal::SEGV.as_raw() => {
                "died of a segmentation fault".into()
            }
            Self::Signal(signal) if signal == Signal::ABORT.as_raw() => "aborted".into(),
            Self::Signal(signal) => format!("died of signal {signal}"),
            Self::TimedOut => "was stopped".into(),
        }
    }
}
