//! What can go wrong apart from a verdict.

use std::io;
use std::path::{Path, PathBuf};

use copyproof_mir::Position;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("{}:{}:{}: {message}", path.display(), position.line, position.column)]
    Text { path: PathBuf, position: Position, message: String },
    /// The target isn't installed, or lacks a pass or a flag.
    #[error("{0}")]
    Unavailable(String),
    #[error("{0}")]
    Usage(String),
}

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
