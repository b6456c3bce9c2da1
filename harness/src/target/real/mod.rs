//! Real code: from C, C++ or LLVM IR to dumps from inside llc's own pipeline.

mod clang;
mod compiler;
mod database;
mod dump;
mod dumper;
mod options;
mod places;
mod unit;

use std::io::Read;
use std::path::{Path, PathBuf};

pub use self::clang::Frontend;
pub(super) use self::clang::as_clang_flags;
pub(crate) use self::compiler::{Compiler, Step};
pub(crate) use self::dump::{Dump, Listing};
pub(crate) use self::dumper::is_aarch64;
use self::options::Options;
pub(crate) use self::unit::{Crash, Unit};
use super::lit::Span;
use crate::error::{Error, Result};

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
    C { folder: Option<PathBuf>, options: Options },
    /// MIR whose RUN line has llc's own pipeline start somewhere, with these flags.
    Mir { span: Span, args: Vec<String> },
}

const C_EXTENSIONS: [&str; 8] = ["c", "i", "cc", "cp", "cpp", "cxx", "c++", "ii"];

const RUSTC_RECIPE: &str = "Rust must be LLVM IR first: `rustc --target aarch64-unknown-linux-gnu -O \
                            --crate-type lib --emit llvm-ir FILE.rs`, and then check the .ll file";

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// As an object file does that was compiled with `-flto`.
fn holds_bitcode(path: &Path) -> bool {
    let mut start = [0; 4];
    path.is_file()
        && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && is_bitcode(&start)
}

impl Source {
    /// The units that `path` stands for, going by its extension, or for bitcode by its contents. `None` if it
    /// should be MIR.
    pub fn all_in(path: &Path) -> Result<Option<Vec<Self>>> {
        let language = match &*extension(path) {
            _ if holds_bitcode(path) => Language::Ir,
            "json" => return database::read(path).map(Some),
            "ll" | "bc" => Language::Ir,
            "rs" => return Err(Error::Usage(format!("{}: {RUSTC_RECIPE}", path.display()))),
            own if C_EXTENSIONS.contains(&own) => {
                Language::C { folder: None, options: Options::default() }
            }
            _ if path == Path::new("-") && is_ir(crate::files::standard_input()?) => Language::Ir,
            _ => return Ok(None),
        };
        Ok(Some(vec![Self { path: path.into(), language }]))
    }

    pub(crate) fn of_test(path: &Path, span: Span, args: Vec<String>) -> Self {
        Self { path: path.into(), language: Language::Mir { span, args } }
    }

    pub(crate) fn is_named_like_one(path: &Path) -> bool {
        let own = extension(path);
        C_EXTENSIONS.contains(&&*own) || ["ll", "bc", "json"].contains(&&*own)
    }

    /// Whether it is one of a compilation database's, of which some may well define no function.
    pub(crate) fn is_listed(&self) -> bool {
        matches!(self.language, Language::C { folder: Some(_), .. })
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
