//! Turns C and C++ into LLVM IR that a given llc can read.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::options::ClangOption;
use crate::error::{Error, Result};
use crate::target::process::{self, End, Finished};
use crate::target::{Llc, flag_parts, installed_clangs};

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
    pub(super) recorded: &'j [ClangOption],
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
        // A bare name is for the search path, and a relative path must outlast the change of folder.
        let program =
            if clang.components().count() > 1 { absolute(&clang)? } else { clang.clone() };
        let run = |flags: &[String], source: &Path| {
            let mut command = Command::new(&program);
            command
                .arg(format!("--target={}", job.triple))
                .args(language_of(job.source))
                .args(flags);
            command.args(["-w", "-fno-lto", "-S", "-emit-llvm", "-o"]).arg(job.output);
            command.arg(source).current_dir(job.folder.unwrap_or(".".as_ref()));
            process::run(command, "", TIME_LIMIT).map_err(Error::at(&clang))
        };
        let (mut recorded, mut dropped_flags) = (job.recorded.to_vec(), Vec::new());
        loop {
            let flags = [&["-O2".into()], &recorded.concat()[..], &self.flags].concat();
            let finished = run(&flags, &absolute(job.source)?)?;
            if finished.end == End::Code(0) {
                let newer_clang = is_newer.then(|| clang.display().to_string());
                return Ok(Compiled {
                    llc_args: back_end_flags(&flags),
                    dropped_flags,
                    newer_clang,
                });
            }
            // An option for another processor or compiler fails even on an empty file.
            let empty = job
                .output
                .with_file_name("empty")
                .with_extension(job.source.extension().unwrap_or_default());
            std::fs::write(&empty, "").map_err(Error::at(&empty))?;
            let is_refused = |option: &mut ClangOption| {
                ["-f", "-m", "-O"].iter().any(|start| option[0].starts_with(start))
                    && run(option, &empty).is_ok_and(|own| own.end != End::Code(0))
            };
            let refused: Vec<_> =
                recorded.extract_if(.., is_refused).map(|own| own.join(" ")).collect();
            if refused.is_empty() {
                return Err(failure(job.source, &clang, &finished));
            }
            dropped_flags.extend(refused);
        }
    }

    /// The clang to use, and whether it is newer than `llc`. An llc reads older IR, but not newer.
    fn find(&self, llc: &Llc) -> Result<(PathBuf, bool)> {
        if llc.is_clang {
            return Ok((self.clang.clone().unwrap_or(llc.path.clone()), false));
        }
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

/// For an extension such as `.Cpp`, which clang knows only in other letters.
fn language_of(source: &Path) -> Option<&'static str> {
    let written = source.extension()?.to_string_lossy();
    match &*super::extension(source) {
        own if own == written || written == "C" => None,
        "i" => Some("--language=c"),
        _ => Some("--language=c++"),
    }
}

fn failure(source: &Path, clang: &Path, finished: &Finished) -> Error {
    let said: Vec<_> = finished.errors.lines().filter(|l| l.contains("error")).take(5).collect();
    let said = if said.is_empty() {
        finished.end.describe()
    } else {
        format!("says:\n{}", said.join("\n"))
    };
    Error::Usage(format!("{}: {} {said}", source.display(), clang.display()))
}

/// The flags with which clang's back end does what llc does with `args`. IR is compiled as it is.
pub(in crate::target) fn as_clang_flags(args: &[String]) -> Vec<String> {
    let mut flags = ["-O2", "-fno-pic", "-w", "-S", "-Xclang", "-disable-llvm-passes"]
        .map(String::from)
        .to_vec();
    for arg in args {
        match flag_parts(arg) {
            ("O0" | "O1" | "O2" | "O3", None) => flags.push(arg.clone()),
            ("mtriple", Some(triple)) => flags.push(format!("--target={triple}")),
            ("mcpu", Some(cpu)) => flags.push(format!("-mcpu={cpu}")),
            ("code-model", Some(model)) => flags.push(format!("-mcmodel={model}")),
            ("relocation-model", model) => {
                flags.extend((model == Some("pic")).then(|| "-fPIC".into()))
            }
            ("mattr", Some(list)) => {
                let feature =
                    |own| ["-Xclang", "-target-feature", "-Xclang", own].map(String::from);
                flags.extend(list.split(',').flat_map(feature));
            }
            _ => flags.extend(["-mllvm".into(), arg.clone()]),
        }
    }
    flags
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
