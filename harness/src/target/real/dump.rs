//! What llc has printed of a module, left in its file and read one function at a time.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex};

use copyproof_mir::{Function, Module, ModuleHead, parse};
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};

pub(crate) struct Dump {
    file: File,
    /// Names it in errors.
    title: String,
    pub(crate) head: Arc<ModuleHead>,
    /// In the order of the text.
    pub(crate) functions: Vec<Listing>,
}

/// Where one function stands in a dump.
pub(crate) struct Listing {
    pub(crate) name: String,
    /// As [`Function::instruction_count`] would give it.
    pub(crate) instructions: usize,
    bytes: Range<u64>,
    line: u32,
}

/// The heads of one unit's dumps, by the hash of their text. Machine passes seldom change the IR, so most share one.
#[derive(Default)]
pub(super) struct Heads(Mutex<HashMap<[u8; 32], Arc<ModuleHead>>>);

/// The text before the first function, and each function.
fn index(mut file: &File) -> io::Result<(String, Vec<Listing>)> {
    file.rewind()?;
    let (mut reader, mut text) = (BufReader::with_capacity(1 << 16, file), Vec::new());
    let (mut head, mut functions) = (Vec::new(), Vec::<Listing>::new());
    let (mut end, mut line, mut is_in_body) = (0, 0, false);
    while reader.read_until(b'\n', &mut text)? > 0 {
        let start = end;
        (end, line) = (start + text.len() as u64, line + 1);
        if text == b"---\n" {
            functions.push(Listing {
                name: String::new(),
                instructions: 0,
                bytes: start..end,
                line,
            });
            is_in_body = false;
        }
        match functions.last_mut() {
            None => head.extend(&text),
            Some(function) => {
                function.bytes.end = end;
                function.instructions += usize::from(is_in_body && is_instruction(&text));
                is_in_body |= text.starts_with(b"body:");
                if text.starts_with(b"name:") {
                    let alone = parse(&String::from_utf8_lossy(&text))
                        .ok()
                        .and_then(|mut own| own.functions.pop());
                    function.name = alone.map(|own| own.name).unwrap_or_default();
                }
            }
        }
        text.clear();
    }
    Ok((String::from_utf8_lossy(&head).into(), functions))
}

fn is_instruction(line: &[u8]) -> bool {
    let words = line.strip_prefix(b"    ").unwrap_or_default().trim_ascii();
    !words.is_empty()
        && ![&b"successors:"[..], b"liveins:", b"}", b";"]
            .iter()
            .any(|start| words.starts_with(start))
}

impl Dump {
    /// `mend` is applied to the text before the first function, and must keep its lines.
    pub(super) fn of(
        file: File,
        title: String,
        heads: &Heads,
        mend: impl Fn(&str) -> String,
    ) -> Result<Self> {
        let (text, mut functions) = index(&file).map_err(Error::at(std::env::temp_dir()))?;
        let has_unnamed = functions.iter().any(|own| own.name.is_empty());
        let mut heads = heads.0.lock().expect("nothing panics with the lock held");
        let read = || ModuleHead::read(&mend(&text), has_unnamed).into();
        let head = heads.entry(Sha256::digest(&text).into()).or_insert_with(read).clone();
        let unnamed = functions.iter_mut().filter(|own| own.name.is_empty());
        unnamed.zip(head.names_of_unnamed()).for_each(|(own, name)| own.name.clone_from(name));
        Ok(Self { file, title, head, functions })
    }

    fn bytes(&self, range: Range<u64>) -> Result<String> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.file
            .read_exact_at(&mut bytes, range.start)
            .map_err(Error::at(std::env::temp_dir()))?;
        Ok(String::from_utf8_lossy(&bytes).into())
    }

    pub(super) fn whole_text(&self) -> Result<String> {
        self.bytes(0..self.file.metadata().map_err(Error::at(std::env::temp_dir()))?.len())
    }

    pub(crate) fn text(&self, function: &Listing) -> Result<String> {
        self.bytes(function.bytes.clone())
    }

    /// `text` is that of `function`.
    pub(crate) fn read(&self, function: &Listing, text: &str) -> Result<Function> {
        let unreadable = |error| Error::Usage(format!("{} can't be read: {error}", self.title));
        self.head.function(&function.name, text, function.line).map_err(unreadable)
    }

    /// Every function, or those named `only`.
    pub(crate) fn listed(&self, only: Option<&str>) -> Vec<&Listing> {
        self.functions.iter().filter(|own| only.is_none_or(|name| own.name == name)).collect()
    }

    /// The same, all read.
    pub(crate) fn module(&self, only: Option<&str>) -> Result<Module> {
        let functions = self.listed(only).into_iter().map(|own| self.read(own, &self.text(own)?));
        Ok(Module { functions: functions.collect::<Result<_>>()?, ..self.head.module() })
    }
}
