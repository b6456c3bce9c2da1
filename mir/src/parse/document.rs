//! The YAML around function bodies.
//!
//! MIR uses little of YAML, and all but four keys must survive untouched, so this reads top-level
//! keys line by line and leaves their values as text.

use rustc_hash::FxHashSet;

use super::names::Names;
use super::span::Span;
use super::{Result, body, embedded};
use crate::{Attribute, Function, Module};

/// A top-level key, the rest of its line, and the lines nested under it.
struct Entry<'t> {
    key: Span<'t>,
    value: Span<'t>,
    nested: Vec<Span<'t>>,
}

pub(super) fn read(text: &str) -> Result<Module> {
    let mut module = Module::default();
    let mut seen = FxHashSet::default();
    let mut lines = Span::lines(text).peekable();
    let is_marker = |line: &Span| line.text.starts_with("---") || line.text.starts_with("...");
    while lines.peek().is_some() {
        let marker = lines.next_if(is_marker);
        let document = std::iter::from_fn(|| lines.next_if(|line| !is_marker(line)));
        if marker.is_some_and(|marker| marker.text[3..].trim_start().starts_with('|')) {
            let ir = document.filter(|line| !line.text.starts_with('#'));
            module.embedded_ir =
                Some(ir.flat_map(|line| [line.text, "\n"]).collect::<String>().into());
            continue;
        }
        let entries = entries(document)?;
        // Functions that are pasted one after another may have no marker between them.
        for entries in entries.chunk_by(|last, next| !starts_function(last, next.key)) {
            let function = function(entries)?;
            if !seen.insert(function.name.clone()) {
                return Err(entries[0]
                    .key
                    .error(format!("function `{}` is defined twice", function.name)));
            }
            module.functions.push(function);
        }
    }
    let mut declarations =
        embedded::declarations(module.embedded_ir.as_deref().unwrap_or_default());
    for function in &mut module.functions {
        function.declaration = declarations.remove(&*function.name).unwrap_or_default();
    }
    Ok(module)
}

fn starts_function(last: &Entry, key: Span) -> bool {
    (last.key.text, key.text) == ("body", "name")
}

fn entries<'t>(lines: impl Iterator<Item = Span<'t>>) -> Result<Vec<Entry<'t>>> {
    let (mut entries, mut keys) = (Vec::<Entry>::new(), FxHashSet::default());
    for line in lines.filter(|line| !line.is_empty() && !line.trim().text.starts_with('#')) {
        let (key, rest) = line.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match (rest.strip(":"), entries.last_mut()) {
            (Some(value), _) if !key.is_empty() => {
                if entries.last().is_some_and(|last| starts_function(last, key)) {
                    keys.clear();
                }
                if !keys.insert(key.text) {
                    return Err(key.error(format!("`{}` is given twice in one function", key.text)));
                }
                entries.push(Entry { key, value, nested: Vec::new() });
            }
            (_, Some(entry)) if line.text.starts_with([' ', '\t', '-']) => entry.nested.push(line),
            _ => return Err(line.trim().expected("a key of a machine function, such as `name:`")),
        }
    }
    Ok(entries)
}

fn function(entries: &[Entry]) -> Result<Function> {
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
        let nested = entry.nested.iter().flat_map(|line| ["\n", line.text]);
        let value = [entry.value.text].into_iter().chain(nested).collect();
        function.attributes.push(Attribute { key: entry.key.text.into(), value });
    }
    if let Some(entry) = find("body") {
        if !entry.value.trim().text.starts_with('|') && !scalar(entry.value)?.is_empty() {
            return Err(entry.value.trim().expected("`|` after `body:`"));
        }
        function.blocks = body::read(&entry.nested, &mut names)?;
    }
    function.virtuals = names.into_virtuals()?;
    Ok(function)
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
