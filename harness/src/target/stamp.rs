//! Tells whether a program is still the one that was asked before, so that it needn't be asked again.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use super::process;
use super::tools::START_UP_LIMIT;

/// Changes whenever its file is written or replaced.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stamp {
    path: PathBuf,
    inode: u64,
    bytes: u64,
    /// The seconds and nanoseconds of its last change, which no program can set back.
    changed: (i64, i64),
}

/// Programs' answers to one kind of question.
pub(super) struct Answers<Q, A>(Mutex<BTreeMap<(Stamp, Q), A>>);

impl Stamp {
    pub(crate) fn of_file(path: &Path) -> Option<Self> {
        let own = path.metadata().ok()?;
        let changed = (own.ctime(), own.ctime_nsec());
        Some(Self { path: path.into(), inode: own.ino(), bytes: own.len(), changed })
    }

    /// `program` may be a name for the search path. A script has none, since it may run anything.
    pub(crate) fn of_program(program: &Path) -> Option<Self> {
        let (path, mut start) = (which::which(program).ok()?, [0; 4]);
        File::open(&path).and_then(|mut file| file.read_exact(&mut start)).ok()?;
        Self::of_file(&path).filter(|_| start == *b"\x7fELF")
    }

    /// That of `program`, and of each library that it loads. A rebuilt libLLVM leaves llc itself as it was.
    pub(super) fn with_libraries(program: &Path) -> Option<Vec<Self>> {
        let (own, mut command) = (Self::of_program(program)?, Command::new(program));
        command.arg("--version").env("LD_TRACE_LOADED_OBJECTS", "1");
        let list = process::run(command, "", START_UP_LIMIT).ok()?.output;
        let paths = list.lines().filter_map(|line| {
            Some(line.split_once(" => ").map_or(line, |own| own.1).trim().rsplit_once(" (0x")?.0)
        });
        let libraries: Vec<_> = paths
            .filter(|path| path.contains('/'))
            .map(|path| Self::of_file(path.as_ref()))
            .collect::<Option<_>>()?;
        // Without that list, the program may be static or its loader of another kind.
        (!libraries.is_empty()).then(|| [vec![own], libraries].concat())
    }
}

impl<Q: Ord, A: Clone> Answers<Q, A> {
    pub(super) const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// What `ask` has said about `program` before, or else says now. An error isn't kept.
    pub(super) fn get<E>(
        &self,
        program: &Path,
        question: Q,
        ask: impl FnOnce() -> Result<A, E>,
    ) -> Result<A, E> {
        let Some(stamp) = Stamp::of_program(program) else { return ask() };
        let (key, all) =
            ((stamp, question), || self.0.lock().expect("nothing panics with the lock held"));
        if let Some(answer) = all().get(&key) {
            return Ok(answer.clone());
        }
        let answer = ask()?;
        all().insert(key, answer.clone());
        Ok(answer)
    }
}
