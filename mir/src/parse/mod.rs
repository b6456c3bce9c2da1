//! Reads MIR text.
//!
//! [`document`] splits the file, [`body`] reads a function's blocks, and [`instruction`] one line
//! of them. What the model doesn't cover is kept as text, for the verifier to name.

mod body;
mod document;
pub(crate) mod embedded;
mod head;
mod instruction;
pub(crate) mod limits;
mod names;
mod registers;
pub(crate) mod span;

pub use self::head::ModuleHead;
use crate::{Module, Position};

/// Why a text isn't MIR, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}:{}: {message}", position.line, position.column)]
pub struct ParseError {
    /// Where the text is wrong.
    pub position: Position,
    /// What is wrong there.
    pub message: String,
}

/// A function whose text can't be read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unreadable {
    /// Empty if it has none.
    pub name: String,
    /// Why it can't be read.
    pub error: ParseError,
}

type Result<T> = std::result::Result<T, ParseError>;

/// Reads the contents of a `.mir` file.
pub fn parse(text: &str) -> Result<Module> {
    let (mut module, unreadable) = document::read(text, 1, |_| Ok(()));
    head::attach(&mut module);
    unreadable.into_iter().next().map_or(Ok(module), |first| Err(first.error))
}

/// Reads the functions that can be read, and lists the others. It is for text from anywhere, so a
/// function that is too large to judge counts among those.
pub fn parse_each(text: &str) -> (Module, Vec<Unreadable>) {
    let (mut module, unreadable) = document::read(text, 1, limits::check);
    head::attach(&mut module);
    (module, unreadable)
}
