//! Reads LLVM IR as LLVM prints it.
//!
//! It keeps what shapes the code, and drops what only promises something: metadata, most attributes
//! and fast-math flags. Dropping a promise never makes a program less defined. Callees and globals get
//! names that no library has.

mod constants;
mod function;
mod tokens;

use std::cell::Cell;

use rustc_hash::FxHashMap;

use self::tokens::{Cursor, Parsed, tokens};
use crate::instruction::{Instruction, Name, Op, Operand};
use crate::program::{Global, Program};
use crate::types::I8;

/// A function that has something outside the subset.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unreadable {
    /// As it is printed after `@`.
    pub function: String,
    /// Counted from 1.
    pub line: usize,
    /// A sentence without its full stop.
    pub problem: String,
}

/// Where each type, global, attribute group and metadata node is defined, by its name with its sigil.
struct Definitions<'t> {
    places: FxHashMap<&'t str, Cursor<'t>>,
    /// How many types and constants are open.
    depth: Cell<usize>,
}

/// Each function that `text` defines, with the globals that it names.
pub fn parse(text: &str) -> Vec<Result<Program, Unreadable>> {
    let tokens = tokens(text);
    let (mut cursor, mut functions) = (Cursor::new(&tokens), Vec::new());
    let mut definitions = Definitions { places: FxHashMap::default(), depth: Cell::new(0) };
    let mut is_in_function = false;
    while !cursor.peek().is_empty() {
        cursor.eat("attributes");
        let mut line = cursor;
        match line.take() {
            "define" => {
                functions.push(line);
                is_in_function = true;
            }
            "}" => is_in_function = false,
            name if !is_in_function && line.eat("=") => _ = definitions.places.insert(name, line),
            _ => {}
        }
        cursor.skip_line();
    }
    let read = |mut start: Cursor<'_>| {
        definitions.program(start).map_err(|(line, problem)| {
            let mut words = std::iter::from_fn(|| Some(start.take()).filter(|own| !own.is_empty()));
            let function = words.find_map(|word| word.strip_prefix('@')).unwrap_or_default().into();
            Unreadable { function, line, problem }
        })
    };
    functions.into_iter().map(read).collect()
}

impl<'t> Definitions<'t> {
    fn program(&self, start: Cursor) -> Parsed<Program> {
        let mut function = self.function(start)?;
        for Instruction { op, ty, operands, .. } in function.instructions_mut() {
            if let Op::Call(call) = op
                && call.name().is_some()
                && call.intrinsic().is_none()
            {
                call.name_by_signature(ty, operands);
            }
        }
        let (mut globals, mut pending) = (Vec::<Global>::new(), Vec::<Name>::new());
        for operand in function.operands() {
            operand.value.visit_globals(&mut |name| pending.push(name.clone()));
        }
        while let Some(name) = pending.pop() {
            if globals.iter().all(|own| own.name != name) {
                let global = match self.places.get(&*format!("@{name}")) {
                    Some(place) => self.global(name, *place)?,
                    // Of a function, only the address is of use.
                    None => Global::variable(&name, &I8),
                };
                global.initial.value.visit_globals(&mut |name| pending.push(name.clone()));
                globals.push(global);
            }
        }
        Ok(Program { globals, function }.with_own_globals("global."))
    }

    /// One that is defined elsewhere starts as zero.
    fn global(&self, name: Name, mut cursor: Cursor) -> Parsed<Global> {
        let (mut is_external, mut word) = (false, cursor.take());
        while !matches!(word, "global" | "constant") {
            if matches!(word, "thread_local" | "alias" | "ifunc") || cursor.is_at_end_of_line() {
                return cursor.refuse(word);
            }
            is_external |= word.starts_with("extern");
            word = cursor.take();
        }
        let ty = self.ty(&mut cursor)?;
        let initial = match is_external {
            true => Operand::zero(&ty),
            false => Operand { value: self.constant(&mut cursor, &ty)?, ty },
        };
        let mut alignment = initial.ty.alignment();
        while !cursor.is_at_end_of_line() {
            if cursor.take() == "align" {
                alignment = cursor.parse()?;
            }
        }
        Ok(Global { name, initial, alignment, is_constant: word == "constant" && !is_external })
    }

    /// Where the thing of this name is defined.
    fn look_up(&self, name: &str, from: &Cursor) -> Parsed<Cursor<'t>> {
        self.places.get(name).copied().map_or_else(|| from.refuse(name), Ok)
    }
}
