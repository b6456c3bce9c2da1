//! Real code: from C, C++ or LLVM IR to dumps from inside llc's own pipeline.

mod clang;
mod compiler;
mod database;
mod dump;
mod unit;

use std::path::{Path, PathBuf};

pub use self::clang::Frontend;
pub(crate) use self::compiler::{Compiler, Step};
pub(crate) use self::dump::is_aarch64;
pub(crate) use self::unit::Unit;
use crate::error::Result;

/// One translation unit.
#[derive(Clone, Debug)]
pub struct Source {
    path: PathBuf,
    language: Language,
}

#[derive(Clone, Debug)]
enum Language {
    /// As text or as bitcode.
    Ir,
    /// Whatever clang compiles, with the folder and the flags from a compilation database.
    C { folder: Option<PathBuf>, flags: Vec<String> },
}

const C_EXTENSIONS: [&str; 9] = ["c", "i", "C", "cc", "cp", "cpp", "cxx", "c++", "ii"];

impl Source {
    /// The units that `path` stands for, going by its extension. `None` if it should be MIR.
    pub fn all_in(path: &Path) -> Result<Option<Vec<Self>>> {
        let language = match path.extension().and_then(|extension| extension.to_str()) {
            Some("json") => return database::read(path).map(Some),
            Some("ll" | "bc") => Language::Ir,
            Some(extension) if C_EXTENSIONS.contains(&extension) => {
                Language::C { folder: None, flags: Vec::new() }
            }
            _ if path == Path::new("-") && is_ir(crate::files::standard_input()?) => Language::Ir,
            _ => return Ok(None),
        };
        Ok(Some(vec![Self { path: path.into(), language }]))
    }

    pub(crate) fn is_named_like_one(path: &Path) -> bool {
        let extension = path.extension().and_then(|extension| extension.to_str());
        extension
            .is_some_and(|own| C_EXTENSIONS.contains(&own) || ["ll", "bc", "json"].contains(&own))
    }

    /// The file that holds it.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b")
}

/// Whether `bytes` are bitcode, or text that defines a function of LLVM IR outside any YAML.
pub(crate) fn is_ir(bytes: &[u8]) -> bool {
    is_bitcode(bytes) || bytes.split(|byte| *byte == b'\n').any(|line| line.starts_with(b"define "))
}
