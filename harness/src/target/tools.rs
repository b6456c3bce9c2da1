//! Finds LLVM's programs on the search path.

use std::io;
use std::ops::RangeInclusive;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use super::process;
use super::stamp::Answers;

/// The versions that work. The upper end is only how far a search for `llc-N` goes.
pub(super) const VERSIONS: RangeInclusive<u32> = 13..=30;

pub(super) const START_UP_LIMIT: Duration = Duration::from_secs(60);

/// The name and major version of each clang.
pub fn installed_clangs() -> Vec<(String, u32)> {
    let with_version =
        |name: String| major_version(name.as_ref(), "clang").ok()?.map(|version| (name, version));
    on_path("clang", VERSIONS.rev()).filter_map(with_version).collect()
}

/// Those of `program-N` and then plain `program` that exist.
pub(super) fn on_path(
    program: &'static str,
    versions: impl Iterator<Item = u32>,
) -> impl Iterator<Item = String> {
    let names = versions.map(move |version| format!("{program}-{version}")).chain([program.into()]);
    names.filter(|name| which::which(name).is_ok())
}

/// What `program --version` prints, and how long that takes.
pub(super) fn version_text(program: &Path) -> io::Result<(String, Duration)> {
    static TEXTS: Answers<(), (String, Duration)> = Answers::new();
    TEXTS.get(program, (), || {
        let (mut command, start) = (Command::new(program), Instant::now());
        command.arg("--version");
        Ok((process::run(command, "", START_UP_LIMIT)?.output, start.elapsed()))
    })
}

/// The number that it prints after the word `product`.
pub(super) fn major_version(program: &Path, product: &str) -> io::Result<Option<u32>> {
    Ok(version_text(program)?
        .0
        .split_once(&format!("{product} version "))
        .and_then(|(_, rest)| rest.split('.').next()?.parse().ok()))
}
