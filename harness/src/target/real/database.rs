//! Reads a `compile_commands.json`.
//!
//! The file is data: it gives flags to our clang, but names no program that is run.

use std::path::Path;

use serde_json::Value;

use super::clang::absolute;
use super::options::Options;
use super::{C_EXTENSIONS, Language, Source, extension};
use crate::error::{Error, Result};

pub(super) fn read(path: &Path) -> Result<Vec<Source>> {
    let text = crate::files::read_text(path)?;
    let database: Value = serde_json::from_str(&text).map_err(|error| {
        Error::on_line(path, error.line(), format!("this is not JSON: {error}"))
    })?;
    let problem = |cause: String| Error::Usage(format!("{}: {cause}", path.display()));
    let entries = database
        .as_array()
        .ok_or_else(|| problem("a compilation database is a list of commands".into()))?;
    let home = absolute(path)?.parent().map(Path::to_path_buf).unwrap_or_default();
    let mut sources = Vec::new();
    for (number, entry) in (1..).zip(entries) {
        let lacks = |key: &str| problem(format!("entry {number} has no usable `{key}`"));
        let text = |key: &str| entry[key].as_str().ok_or_else(|| lacks(key));
        let folder = home.join(text("directory")?);
        let words = match entry["arguments"].as_array() {
            Some(words) => words.iter().map(|word| word.as_str().map(String::from)).collect(),
            None => shlex::split(text("command")?),
        };
        let options = Options::of(words.ok_or_else(|| lacks("command"))?, &folder);
        let path = folder.join(text("file")?);
        // Assembly and the like go through no pass.
        if C_EXTENSIONS.contains(&&*extension(&path)) {
            sources.push(Source { path, language: Language::C { folder: Some(folder), options } });
        }
    }
    if sources.is_empty() { Err(problem("it lists no C or C++ file".into())) } else { Ok(sources) }
}
