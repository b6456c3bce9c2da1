//! Turns C and C++ into LLVM IR that a given llc can read.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::target::process::{self, End};
use crate::target::{Llc, installed_clangs};

const TIME_LIMIT: Duration = Duration::from_secs(30 * 60);

/// How C and C++ are compiled.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Frontend {
    /// `None` picks the one that goes with llc.
    pub clang: Option<PathBuf>,
    /// They come after those of a compilation database.
    pub flags: Vec<String>,
    /// A folder in which to keep what llc has before and after each pass, for IR as well.
    pub keep_dumps: Option<PathBuf>,
}

pub(super) struct Job<'j> {
    pub(super) source: &'j Path,
    pub(super) folder: Option<&'j Path>,
    /// From a compilation database, and so perhaps for another compiler or processor.
    pub(super) recorded_flags: &'j [String],
    pub(super) triple: &'j str,
    pub(super) output: &'j Path,
}

pub(super) struct Compiled {
    /// What clang would have told its own back end.
    pub(super) llc_args: Vec<String>,
    pub(super) dropped_flags: Vec<String>,
    /// Set if the IR comes from a later LLVM than llc does.
    pub(super) newer_clang: Option<String>,
}

impl Frontend {
    pub(super) fn compile(&self, job: &Job, llc: &Llc) -> Result<Compiled> {
        let (clang, is_newer) = self.find(llc)?;
        let (mut recorded, mut dropped_flags) = (job.recorded_flags.to_vec(), Vec::new());
        // A bare name is for the search path, and a relative path must outlast the change of folder.
        let program =
            if clang.components().count() > 1 { absolute(&clang)? } else { clang.clone() };
        loop {
            let flags: Vec<String> =
                ["-O2".into()].iter().chain(&recorded).chain(&self.flags).cloned().collect();
            let mut command = Command::new(&program);
            command.arg(format!("--target={}", job.triple)).args(&flags);
            command.args(["-w", "-fno-lto", "-S", "-emit-llvm", "-o"]).arg(job.output);
            command.arg(absolute(job.source)?).current_dir(job.folder.unwrap_or(".".as_ref()));
            let finished = process::run(command, "", TIME_LIMIT).map_err(Error::at(&clang))?;
            if finished.end == End::Code(0) {
                let newer_clang = is_newer.then(|| clang.display().to_string());
                return Ok(Compiled {
                    llc_args: back_end_flags(&flags),
                    dropped_flags,
                    newer_clang,
                });
            }
            let known = dropped_flags.len();
            dropped_flags
                .extend(recorded.extract_if(.., |flag| is_refused(flag, &finished.errors)));
            if dropped_flags.len() == known {
                let said: Vec<_> =
                    finished.errors.lines().filter(|l| l.contains("error")).take(5).collect();
                let said = if said.is_empty() {
                    finished.end.describe()
                } else {
                    format!("says:\n{}", said.join("\n"))
                };
                return Err(Error::Usage(format!(
                    "{}: {} {said}",
                    job.source.display(),
                    clang.display()
                )));
            }
        }
    }

    /// The clang to use, and whether it is newer than `llc`. An llc reads older IR, but not newer.
    fn find(&self, llc: &Llc) -> Result<(PathBuf, bool)> {
        let named = which::which(&llc.path).ok();
        let real = named.as_ref().and_then(|path| path.canonicalize().ok());
        // A plain `clang` beside a link to llc may belong to any version.
        let numbered = format!("clang-{}", llc.version);
        let places = [(&real, "clang"), (&real, &numbered), (&named, &numbered)];
        let siblings = places.map(|(llc, name)| Some(llc.as_ref()?.with_file_name(name)));
        let sibling = siblings.into_iter().flatten().find(|path| path.is_file());
        if let Some(clang) = self.clang.clone().or(sibling) {
            return Ok((clang, false));
        }
        let nearest = installed_clangs()
            .into_iter()
            .min_by_key(|(_, version)| (*version > llc.version, version.abs_diff(llc.version)));
        nearest.map(|(name, version)| (name.into(), version > llc.version)).ok_or_else(|| {
            let version = llc.version;
            Error::Unavailable(format!(
                "C and C++ need a clang: install clang-{version}, or name one with --clang"
            ))
        })
    }
}

pub(super) fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(Error::at(path))
}

/// Whether clang's driver says in `errors` that it doesn't take `flag`.
fn is_refused(flag: &str, errors: &str) -> bool {
    let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
    let mut refusals = errors.lines().filter(|line| {
        ["unknown argument", "unsupported option", "unsupported argument", "does not support"]
            .iter()
            .any(|words| line.contains(words))
    });
    flag.starts_with('-')
        && refusals.any(|line| {
            line.contains(&format!("'{flag}'"))
                || line.contains(&format!("'{name}='"))
                    && (line.contains(value) || !line.contains("argument"))
        })
}

fn back_end_flags(flags: &[String]) -> Vec<String> {
    let level =
        flags.iter().rev().find_map(|flag| flag.strip_prefix("-O")).map(|level| match level {
            "0" => "-O0",
            "" | "1" | "g" => "-O1",
            "3" | "4" | "fast" => "-O3",
            _ => "-O2",
        });
    let selector = flags.iter().rev().find_map(|flag| match flag.as_str() {
        "-fglobal-isel" => Some("-global-isel"),
        "-fno-global-isel" => Some("-global-isel=0"),
        _ => None,
    });
    let passed_on =
        flags.windows(2).filter(|pair| pair[0] == "-mllvm").map(|pair| pair[1].as_str());
    level.into_iter().chain(selector).chain(passed_on).map(String::from).collect()
}
