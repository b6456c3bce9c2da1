//! What can go wrong apart from a verdict.

use std::io;
use std::path::{Path, PathBuf};

use copyproof_mir::Position;

/// Why a request can't be carried out. Its text names the file and the line where there are any.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file can't be read or written, or a program can't be started.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file or the program.
        path: PathBuf,
        /// What the system says.
        cause: io::Error,
    },
    /// The text of a file is wrong.
    #[error("{}:{}:{}: {message}", path.display(), position.line, position.column)]
    Text {
        /// The file.
        path: PathBuf,
        /// Where in it.
        position: Position,
        /// What is wrong there.
        message: String,
    },
    /// The target isn't installed, or lacks a pass or a flag.
    #[error("{0}")]
    Unavailable(String),
    /// What was asked for makes no sense.
    #[error("{0}")]
    Usage(String),
}

/// With [`Error`] as the error.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// For `map_err`.
    pub(crate) fn at(path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { path: path.as_ref().into(), cause }
    }

    pub(crate) fn on_line(path: &Path, line: usize, message: impl Into<String>) -> Self {
        Self::Text {
            path: path.into(),
            position: Position { line: line as u32, column: 1 },
            message: message.into(),
        }
    }
}
