//! Reads a `compile_commands.json`.
//!
//! The file is data: it gives flags to our clang, but names no program that is run.

use std::path::Path;

use serde_json::Value;

use super::clang::absolute;
use super::{C_EXTENSIONS, Language, Source};
use crate::error::{Error, Result};

/// Flags whose value is the next word, and that are kept.
const WITH_VALUE: [&str; 13] = [
    "-I",
    "-D",
    "-U",
    "-x",
    "-include",
    "-imacros",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-isysroot",
    "--sysroot",
    "-target",
    "-F",
];

/// The same, for those that are dropped.
const DROPPED_WITH_VALUE: [&str; 10] = [
    "-o",
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "-Xclang",
    "-mllvm",
    "-Xpreprocessor",
    "-Xassembler",
    "-Xlinker",
];

/// How the other flags start that can change the code.
const KEPT: [&str; 15] = [
    "-I",
    "-D",
    "-U",
    "-O",
    "-f",
    "-m",
    "-g",
    "-i",
    "-x",
    "-std",
    "--std",
    "--sysroot",
    "--target",
    "-nostd",
    "-pthread",
];

/// Among those, the ones that load code or write files.
const DROPPED: [&str; 14] = [
    "-fplugin",
    "-fpass-plugin",
    "-fmodule",
    "-ftime-trace",
    "-fsave-",
    "-foptimization-record",
    "-fcrash-",
    "-fproc-stat",
    "-fstack-usage",
    "-ftest-coverage",
    "-fsyntax-only",
    "-mllvm",
    "-gen-",
    "-index-",
];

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
        let flags = usable_flags(words.ok_or_else(|| lacks("command"))?);
        let path = folder.join(text("file")?);
        // Assembly and the like go through no pass.
        if path
            .extension()
            .and_then(|own| own.to_str())
            .is_some_and(|own| C_EXTENSIONS.contains(&own))
        {
            sources.push(Source { path, language: Language::C { folder: Some(folder), flags } });
        }
    }
    if sources.is_empty() { Err(problem("it lists no C or C++ file".into())) } else { Ok(sources) }
}

fn usable_flags(command: Vec<String>) -> Vec<String> {
    let is_cxx =
        command.iter().take_while(|word| !word.starts_with('-')).any(|word| word.contains("++"));
    let mut kept: Vec<String> = is_cxx.then(|| "--driver-mode=g++".into()).into_iter().collect();
    let mut words = command.into_iter().skip(1);
    while let Some(word) = words.next() {
        let starts_like = |starts: &[&str]| starts.iter().any(|start| word.starts_with(start));
        if word == "-target" {
            kept.extend(words.next().map(|triple| format!("--target={triple}")));
        } else if WITH_VALUE.contains(&&*word) {
            // clang would read more flags from a file that `@` names.
            let value = words.next().filter(|value| !value.starts_with('@'));
            kept.extend(value.into_iter().flat_map(|value| [word.clone(), value]));
        } else if DROPPED_WITH_VALUE.contains(&&*word) {
            words.next();
        } else if starts_like(&KEPT) && !starts_like(&DROPPED) {
            kept.push(word);
        }
    }
    kept.retain(|flag| flag.strip_prefix("--target=").is_none_or(super::dump::is_aarch64));
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_flags_that_shape_the_code_are_kept() {
        let command = "ccache g++ -I inc -DA=1 -o a.o -MD -MF a.d -Xclang -load -Xclang x.so -fplugin=x.so \
                       -target x86_64-linux-gnu -O3 @more -c a.c -D @more";
        let kept = usable_flags(shlex::split(command).unwrap());
        assert_eq!(kept, ["--driver-mode=g++", "-I", "inc", "-DA=1", "-O3"]);
    }
}
