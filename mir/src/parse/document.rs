//! The YAML around function bodies.
//!
//! MIR uses little of YAML, and all but four keys must survive untouched, so this reads top-level
//! keys line by line and leaves their values as text.

use rustc_hash::FxHashSet;

use super::names::Names;
use super::span::Span;
use super::{ParseError, Result, Unreadable, body, embedded};
use crate::{Attribute, Function, Module};

/// A top-level key, the rest of its line, and the lines nested under it.
struct Entry<'t> {
    key: Span<'t>,
    value: Span<'t>,
    nested: Vec<Span<'t>>,
}

/// Looks at the lines of a body before they are read.
type Gate = fn(&[Span]) -> Result<()>;

/// A text with so many is hardly MIR, and the rest of it is left unread.
const MOST_UNREADABLE: usize = 10_000;

pub(super) fn read(text: &str, gate: Gate) -> (Module, Vec<Unreadable>) {
    let (mut module, mut unreadable) = (Module::default(), Vec::new());
    let mut seen = FxHashSet::default();
    let mut lines = Span::lines(text.strip_prefix('\u{feff}').unwrap_or(text)).peekable();
    let is_marker = |line: &Span| line.text.starts_with("---") || line.text.starts_with("...");
    while let Some(next) = lines.peek() {
        if unreadable.len() == MOST_UNREADABLE {
            let error = next.error("too many functions can't be read; the rest are left out");
            unreadable.push(Unreadable { name: String::new(), error });
            break;
        }
        let marker = lines.next_if(is_marker);
        if marker.is_some_and(|marker| marker.text[3..].trim_start().starts_with('|')) {
            let mut ir = String::new();
            while let Some(line) = lines.next_if(|line| !is_marker(line)) {
                ir.extend([line.text, "\n"].into_iter().filter(|_| !line.text.starts_with('#')));
            }
            module.embedded_ir = Some(ir.into());
            continue;
        }
        // Functions that are pasted one after another may have no marker between them.
        let (mut has_name, mut has_body) = (false, false);
        let (entries, flaw) = entries(std::iter::from_fn(|| {
            let starts_next = |line: &Span| has_name && has_body && line.text.starts_with("name:");
            let line = lines.next_if(|line| !is_marker(line) && !starts_next(line))?;
            has_name |= line.text.starts_with("name:");
            has_body |= line.text.starts_with("body:");
            Some(line)
        }));
        let outcome = match (flaw, entries.first()) {
            (Some(error), _) => Err(error),
            (None, None) => continue,
            (None, Some(first)) => function(&entries, gate).and_then(|function| {
                let twice = format!("function `{}` is defined twice", function.name);
                if seen.insert(function.name.clone()) {
                    Ok(function)
                } else {
                    Err(first.key.error(twice))
                }
            }),
        };
        match outcome {
            Ok(function) => module.functions.push(function),
            Err(error) => {
                let name = entries.iter().find(|entry| entry.key.text == "name");
                let name = name.and_then(|entry| scalar(entry.value).ok()).unwrap_or_default();
                unreadable.push(Unreadable { name, error });
            }
        }
    }
    let mut declarations =
        embedded::declarations(module.embedded_ir.as_deref().unwrap_or_default());
    for function in &mut module.functions {
        function.declaration = declarations.remove(&*function.name).unwrap_or_default();
    }
    (module, unreadable)
}

/// The keys of one function, and the first thing that is wrong with them.
fn entries<'t>(lines: impl Iterator<Item = Span<'t>>) -> (Vec<Entry<'t>>, Option<ParseError>) {
    let (mut entries, mut keys, mut flaw) = (Vec::<Entry>::new(), FxHashSet::default(), None);
    for line in lines.filter(|line| !line.is_empty() && !line.trim().text.starts_with('#')) {
        let (key, rest) = line.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match (rest.strip(":"), entries.last_mut()) {
            (Some(value), _) if !key.is_empty() && keys.insert(key.text) => {
                entries.push(Entry { key, value, nested: Vec::new() });
            }
            _ if flaw.is_some() => {}
            (Some(_), _) if !key.is_empty() => {
                flaw = Some(key.error(format!("`{}` is given twice in one function", key.text)));
            }
            (_, Some(entry)) if line.text.starts_with([' ', '\t', '-']) => entry.nested.push(line),
            _ => flaw = Some(line.trim().expected("a key of a machine function, such as `name:`")),
        }
    }
    (entries, flaw)
}

fn function(entries: &[Entry], gate: Gate) -> Result<Function> {
    let find = |key: &str| entries.iter().find(|entry| entry.key.text == key);
    let name = find("name").ok_or_else(|| entries[0].key.error("this function has no `name:`"))?;
    let mut function = Function::new(scalar(name.value)?);
    function.position = Some(name.key.position());
    function.tracks_liveness = false;
    let mut names = Names::default();
    for entry in entries {
        match entry.key.text {
            "name" | "body" => continue,
            "tracksRegLiveness" => {
                let expected = |_| entry.value.trim().expected("`true` or `false`");
                function.tracks_liveness = scalar(entry.value)?.parse().map_err(expected)?;
                continue;
            }
            "registers" => declare_registers(entry, &mut names)?,
            _ => {}
        }
        let nested = entry.nested.iter().flat_map(|line| ["\n", without_comment(line.text)]);
        let value = [without_comment(entry.value.text)].into_iter().chain(nested).collect();
        function.attributes.push(Attribute { key: entry.key.text.into(), value });
    }
    if let Some(entry) = find("body") {
        if !entry.value.trim().text.starts_with('|') && !scalar(entry.value)?.is_empty() {
            return Err(entry.value.trim().expected("`|` after `body:`"));
        }
        gate(&entry.nested)?;
        function.blocks = body::read(&entry.nested, &mut names)?;
    }
    function.virtuals = names.into_virtuals()?;
    Ok(function)
}

fn without_comment(line: &str) -> &str {
    let mut quote = None;
    let start = line.contains(" #").then(|| {
        line.char_indices().find(|&(at, letter)| {
            if "'\"".contains(letter) && quote.is_none_or(|open| open == letter) {
                quote = quote.xor(Some(letter));
            }
            quote.is_none() && line[at..].starts_with(" #")
        })
    });
    start.flatten().map_or(line, |(start, _)| line[..start].trim_end())
}

/// A plain or quoted YAML scalar.
fn scalar(value: Span) -> Result<String> {
    let value = value.trim();
    for quote in ["'", "\""] {
        if let Some(rest) = value.strip(quote) {
            let end =
                rest.text.rfind(quote).ok_or_else(|| value.error("this quote is never closed"))?;
            return Ok(rest.text[..end].replace(&quote.repeat(2), quote));
        }
    }
    Ok(value.text.split(" #").next().unwrap_or_default().trim_end().into())
}

/// Reads the `id` and `class` of each entry of `registers:`, in flow or block style.
fn declare_registers<'t>(entry: &Entry<'t>, names: &mut Names<'t>) -> Result<()> {
    let mut current = None;
    for line in [entry.value].iter().chain(&entry.nested) {
        let field = |key: &str| {
            let value = line.from(line.text.find(key)? + key.len()).trim();
            let value = value.strip("'").unwrap_or(value);
            Some(value.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_').0)
        };
        current = field("id:").or(current);
        if let Some((id, class)) = current.zip(field("class:")) {
            let reg = names.virtual_register(id);
            names.set_class(reg, class)?;
        }
    }
    Ok(())
}
