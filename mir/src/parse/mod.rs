//! Reads MIR text.
//!
//! [`document`] splits the YAML, [`body`] reads a function's blocks, and [`instruction`] one line
//! of them. What the model doesn't cover is kept as text, for the verifier to name.

mod body;
mod document;
pub(crate) mod embedded;
mod instruction;
mod names;
mod span;

use crate::{Module, Position};

/// Why a text isn't MIR, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}:{}: {message}", position.line, position.column)]
pub struct ParseError {
    pub position: Position,
    pub message: String,
}

type Result<T> = std::result::Result<T, ParseError>;

/// Reads the contents of a `.mir` file.
pub fn parse(text: &str) -> Result<Module> {
    document::read(text.strip_prefix('\u{feff}').unwrap_or(text))
}
