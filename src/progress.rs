//! Says on standard error what long work is being done.

use std::io::IsTerminal;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use copyproof_harness::Listener;
use indicatif::{ProgressBar, ProgressFinish};

use crate::output::remark;

/// How long work goes on without news.
const QUIET: Duration = Duration::from_secs(5);

/// A line on the terminal, for as long as this lives. A log gets a line for each piece of news.
pub(crate) struct Progress {
    bar: ProgressBar,
    start: Instant,
    /// How many quiet spells had passed at the last routine news.
    spells: AtomicU64,
}

impl Progress {
    pub(crate) fn new() -> Self {
        let bar = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        Self { bar, start: Instant::now(), spells: AtomicU64::new(0) }
    }

    /// News that comes too often to show all of it.
    pub(crate) fn now_and_then(&self, news: &str) {
        let spells = self.start.elapsed().as_secs() / QUIET.as_secs();
        if self.spells.swap(spells, Ordering::Relaxed) != spells {
            self.working(news);
        }
    }

    /// Does `work`, and says now and then that `file` is still being judged.
    pub(crate) fn during<T>(&self, file: &Path, work: impl FnOnce() -> T) -> T {
        std::thread::scope(|scope| {
            let (_running, ended) = channel::<()>();
            scope.spawn(move || {
                while ended.recv_timeout(QUIET) == Err(RecvTimeoutError::Timeout) {
                    self.working(&format!("{}: judging", file.display()));
                }
            });
            work()
        })
    }

    /// Lets `print` have the terminal.
    pub(crate) fn aside(&self, print: impl FnOnce()) {
        if self.bar.message().is_empty() { print() } else { self.bar.suspend(print) }
    }
}

impl Listener for Progress {
    fn remark(&self, line: &str) {
        self.bar.suspend(|| remark(line));
    }

    fn working(&self, news: &str) {
        let line = format!("{}s: {news}", self.start.elapsed().as_secs());
        if std::io::stderr().is_terminal() {
            self.bar.set_message(line.replace(char::is_control, " "))
        } else {
            remark(line)
        }
    }
}
