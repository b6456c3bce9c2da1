//! Reads files as text, and writes them in one step.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::OnceLock;

use walkdir::{DirEntry, WalkDir};

use crate::error::{Error, Result};

/// The largest file that is read. The dump of a large C file has a few megabytes.
const MOST_BYTES: u64 = 256 << 20;
const MOST_LINES: usize = 10_000_000;

/// All of standard input. It can be read only once, and several callers look at it.
pub(crate) fn standard_input() -> Result<&'static [u8]> {
    static BYTES: OnceLock<Vec<u8>> = OnceLock::new();
    if let Some(bytes) = BYTES.get() {
        return Ok(bytes);
    }
    let bytes = read_all(std::io::stdin(), 0, "-".as_ref())?;
    Ok(BYTES.get_or_init(|| bytes))
}

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    if path == Path::new("-") {
        return standard_input().map(Vec::from);
    }
    let file = std::fs::File::open(path).map_err(Error::at(path))?;
    match file.metadata() {
        Ok(about) if about.len() > MOST_BYTES => Err(too_large(path)),
        about => read_all(file, about.map_or(0, |own| own.len() as usize), path),
    }
}

fn read_all(source: impl Read, likely_size: usize, path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(likely_size + 1);
    source.take(MOST_BYTES + 1).read_to_end(&mut bytes).map_err(Error::at(path))?;
    if bytes.len() as u64 > MOST_BYTES { Err(too_large(path)) } else { Ok(bytes) }
}

fn too_large(path: &Path) -> Error {
    Error::Usage(format!(
        "{}: it is larger than {} MiB, the limit for a file",
        path.display(),
        MOST_BYTES >> 20
    ))
}

/// A file, or standard input for `-`, as text.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    decode(path, &read_bytes(path)?)
}

/// UTF-8, unless a byte order mark says UTF-16. A stray byte becomes U+FFFD.
pub(crate) fn decode(path: &Path, bytes: &[u8]) -> Result<String> {
    let mut text = encoding_rs::UTF_8.decode(bytes).0.into_owned();
    if text.contains('\r') && !text.contains('\n') {
        text = text.replace('\r', "\n");
    }
    if text.len() > MOST_LINES && text.lines().nth(MOST_LINES).is_some() {
        let problem = format!("this is past the limit of {MOST_LINES} lines in a file");
        return Err(Error::on_line(path, MOST_LINES + 1, problem));
    }
    Ok(text)
}

/// Fails if one of `names` in `folder` is a symbolic link, or holds one. What is written there must stay there.
pub(crate) fn refuse_links(folder: &Path, names: &[&str]) -> Result<()> {
    let mut entries = names
        .iter()
        .flat_map(|name| WalkDir::new(folder.join(name)).follow_root_links(false))
        .flatten();
    entries.find(DirEntry::path_is_symlink).map_or(Ok(()), |link| {
        let path = link.path().display();
        Err(Error::Usage(format!("{path} is a symbolic link, and nothing is written through one; remove it, or name another folder with --out")))
    })
}

/// Writes the file that a user has named, which may be a device or a link.
pub(crate) fn write_named(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    match path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        true => std::fs::write(path, contents).map_err(Error::at(path)),
        false => write_whole(path, contents),
    }
}

/// Replaces whatever is at `path` in one step, so that a reader never sees half of it.
pub(crate) fn write_whole(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let write = || {
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
        std::fs::create_dir_all(folder)?;
        let readable = std::os::unix::fs::PermissionsExt::from_mode(0o666);
        let mut file = tempfile::Builder::new().permissions(readable).tempfile_in(folder)?;
        file.write_all(contents.as_ref())?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(Error::at(path))
}
