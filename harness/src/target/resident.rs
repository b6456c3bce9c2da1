//! Keeps an llc running from one input to the next, since starting it costs as much as a hundred functions.
//!
//! With `-time-compilations=N`, llc reads its input anew and compiles it N times. Here that input is a datagram
//! socket, on which an empty message reads as the end of the file. So each time can bring other functions.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixDatagram;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::guardian::Group;
use super::llc::{Llc, TRIVIAL};
use super::process::{self, End, Finished, Limits};
use super::stamp::{Answers, Stamp};
use super::tools::START_UP_LIMIT;

/// llc's memory grows, so it is replaced after so many inputs, or so many bytes of them.
const MOST_INPUTS: usize = 400;
const MOST_BYTES: usize = 16 << 20;

/// How many are kept waiting. Each set of flags needs its own.
const MOST_IDLE: usize = 6;

/// llc reads at least so much at a time. The rest of a longer message would be lost.
const MESSAGE_BYTES: usize = 4096;

/// llc prints all of its results at once. After so long a pause in them, some are missing.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

const END_OF_DOCUMENT: &[u8] = b"\n...\n";

/// The llcs that wait for more input, the latest last. They end when this is dropped.
#[derive(Default)]
pub(crate) struct Residents(Mutex<Vec<Resident>>);

struct Resident {
    /// The program and its flags.
    words: Vec<OsString>,
    child: Child,
    group: Group,
    input: UnixDatagram,
    output: ChildStdout,
    errors: File,
    inputs: usize,
    bytes: usize,
}

/// What llc is given, and what it may spend on that.
#[derive(Clone, Copy)]
pub(super) struct Input<'i> {
    pub(super) text: &'i str,
    /// How many it will print as MIR.
    pub(super) functions: usize,
    pub(super) limits: Limits,
    pub(super) deadline: Option<Instant>,
}

/// Whether the llc at `path` can be kept running.
pub(super) fn can_reside(path: &Path) -> bool {
    static ABLE: Answers<(), bool> = Answers::new();
    let try_it = || {
        let mut command = Command::new(path);
        command.args(["-mtriple=aarch64", "-run-pass=none", "-x", "mir", "-"]);
        let (mut resident, limits) = (Resident::start(command)?, Limits::only_time(START_UP_LIMIT));
        for name in ["first", "second"] {
            let text = &TRIVIAL.replace("name: f", &format!("name: {name}"));
            let finished = resident.ask(Input { text, functions: 1, limits, deadline: None })?;
            if !finished.is_some_and(|own| own.output.contains(&format!("@{name}("))) {
                return Ok(false);
            }
        }
        io::Result::Ok(true)
    };
    Stamp::of_program(path).is_some() && ABLE.get(path, (), try_it).unwrap_or(false)
}

/// Runs `command`, in which `llc` reads standard input and has no `-o`. One of `residents` stands in if it can.
pub(super) fn run(
    llc: &Llc,
    command: impl Fn() -> Command,
    input: Input,
    residents: Option<&Residents>,
) -> io::Result<Finished> {
    // A type would be renamed if an earlier input had its name.
    let fits = !input.text.contains(" = type ");
    if let Some(residents) = residents.filter(|_| fits && llc.can_reside())
        && let Some(finished) = residents.run(command(), input)?
    {
        return Ok(finished);
    }
    let mut own = command();
    own.args(["-o", "-"]);
    process::run_fairly(own, input.text, input.limits, input.deadline)
}

fn words(command: &Command) -> Vec<OsString> {
    [command.get_program()].into_iter().chain(command.get_args()).map(OsString::from).collect()
}

impl Residents {
    /// `None` if it takes a new llc to tell what becomes of `input`.
    fn run(&self, command: Command, input: Input) -> io::Result<Option<Finished>> {
        let idle = || self.0.lock().expect("nothing panics with the lock held");
        let wanted = words(&command);
        let waiting = idle().extract_if(.., |own| own.words == wanted).next();
        let mut resident = waiting.map_or_else(|| Resident::start(command), Ok)?;
        let Some(finished) = resident.ask(input)? else { return Ok(None) };
        if finished.end == End::Code(0) && finished.errors.is_empty() {
            if resident.inputs < MOST_INPUTS && resident.bytes < MOST_BYTES {
                let mut idle = idle();
                idle.push(resident);
                if idle.len() > MOST_IDLE {
                    idle.remove(0);
                }
            }
            return Ok(Some(finished));
        }
        // An end that comes with no word about this input may be the work of an earlier one.
        let is_explained = ["error: ", "*** Bad machine code", "' on function '"]
            .iter()
            .any(|words| finished.errors.contains(words));
        let is_plain = matches!(finished.end, End::Code(0) | End::TimedOut);
        Ok(Some(finished).filter(|_| resident.inputs == 1 || is_explained || is_plain))
    }
}

impl Resident {
    fn start(mut command: Command) -> io::Result<Self> {
        let ((input, theirs), errors) = (UnixDatagram::pair()?, process::stream(&[])?);
        input.set_write_timeout(Some(START_UP_LIMIT))?;
        let words = words(&command);
        // It would leave the last part of its results in a buffer if it were given `-`.
        command.arg(format!("-time-compilations={}", MOST_INPUTS + 1)).args(["-o", "/dev/fd/1"]);
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::piped()).stderr(errors.try_clone()?);
        let (mut child, group) = Group::start(&mut command)?;
        let output = child.stdout.take().expect("it has just been piped");
        Ok(Self { words, child, group, input, output, errors, inputs: 0, bytes: 0 })
    }

    /// Waiting for it also adds its processor time to ours.
    fn end(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }

    /// `End::Code(0)` stands for a whole answer, after which it goes on. `None` for a part of one.
    fn ask(&mut self, input: Input) -> io::Result<Option<Finished>> {
        (self.inputs, self.bytes) = (self.inputs + 1, self.bytes + input.text.len());
        for message in input.text.as_bytes().chunks(MESSAGE_BYTES).chain([&[][..]]) {
            // It has ended or is stuck, and the watch will tell.
            if rustix::io::retry_on_intr(|| rustix::io::write(&self.input, message)).is_err() {
                break;
            }
        }
        let (mut printed, mut documents, mut last_news) = (Vec::new(), 0, Instant::now());
        let wait = |child: &mut Child| {
            let known = printed.len();
            if read_some(&mut self.output, &mut printed)? {
                let news = &printed[known.saturating_sub(END_OF_DOCUMENT.len() - 1)..];
                documents += memchr::memmem::find_iter(news, END_OF_DOCUMENT).count();
                last_news = Instant::now();
            } else if let Some(status) = child.try_wait()? {
                return Ok(Some(status.into()));
            } else if self.errors.metadata()?.len() > 0 && is_aborting(&self.errors)? {
                return Ok(Some(End::ABORTED));
            }
            // The module's IR is a document too.
            let is_over = documents > input.functions
                || !printed.is_empty() && last_news.elapsed() > LONGEST_PAUSE;
            let is_flood =
                printed.len() as u64 + self.errors.metadata()?.len() > input.limits.output;
            Ok(is_flood
                .then_some(End::Flooded(input.limits.output))
                .or(is_over.then_some(End::Code(0))))
        };
        let end = process::watch(&mut self.child, input.limits, input.deadline, wait)?;
        match end {
            End::Code(0) => {}
            End::TimedOut => process::stop(&mut self.child, &self.group)?,
            _ => self.end(),
        }
        end.ensure_genuine()?;
        let errors = process::read_errors(&self.errors)?;
        let output = if end == End::Code(0) {
            String::from_utf8_lossy(&printed).into()
        } else {
            String::new()
        };
        Ok((end != End::Code(0) || documents > input.functions).then_some(Finished {
            end,
            output,
            errors,
        }))
    }
}

/// Whether the verifier has had its say. Naming the functions on its stack would take llc half as long as starting.
fn is_aborting(errors: &File) -> io::Result<bool> {
    let mut end = [0; 4096];
    let start = errors.metadata()?.len().saturating_sub(end.len() as u64);
    let count = errors.read_at(&mut end, start)?;
    let end = String::from_utf8_lossy(&end[..count]);
    Ok(end.contains(" machine code errors.") && end.contains("Stack dump without symbol names"))
}

/// Waits briefly for something to add to `bytes`, and says whether that came.
fn read_some(pipe: &mut ChildStdout, bytes: &mut Vec<u8>) -> io::Result<bool> {
    const PATIENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 1_000_000 };
    if poll(&mut [PollFd::new(pipe, PollFlags::IN)], Some(&PATIENCE)).unwrap_or(0) == 0 {
        return Ok(false);
    }
    let mut buffer = [0; 1 << 16];
    let count = pipe.read(&mut buffer)?;
    if count == 0 {
        // It is about to end.
        std::thread::sleep(Duration::from_micros(200));
    }
    bytes.extend(&buffer[..count]);
    Ok(count > 0)
}

impl Drop for Resident {
    fn drop(&mut self) {
        self.end();
    }
}
