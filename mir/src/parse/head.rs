//! A module's embedded IR, with what that declares of each function.
//!
//! llc prints an empty name for a function that the IR only numbers, and can't read that back. So
//! such a function is named after its number, in the IR too.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{ParseError, Result, document, embedded};
use crate::name::with_globals_named;
use crate::{Declaration, Function, Module, Operand, Position};

/// All that comes before the functions of a module. With it they can be read one at a time.
#[derive(Debug, Default)]
pub struct ModuleHead {
    ir: Option<Arc<str>>,
    declarations: FxHashMap<String, Declaration>,
    /// The names for the functions that have none, in order.
    numbers: Vec<String>,
}

/// Gives each function of `module` its declaration.
pub(super) fn attach(module: &mut Module) {
    let has_unnamed = module.functions.iter().any(|function| function.name.is_empty());
    let head = ModuleHead::of(module.embedded_ir.take(), has_unnamed);
    let unnamed = module.functions.iter_mut().filter(|function| function.name.is_empty());
    unnamed.zip(&head.numbers).for_each(|(function, number)| function.name.clone_from(number));
    module.functions.iter_mut().for_each(|function| head.declare(function));
    module.embedded_ir = head.ir;
}

impl ModuleHead {
    /// `has_unnamed` says whether any function of the module has an empty name.
    pub fn read(text: &str, has_unnamed: bool) -> Self {
        Self::of(document::read(text, 1, |_| Ok(())).0.embedded_ir, has_unnamed)
    }

    fn of(ir: Option<Arc<str>>, has_unnamed: bool) -> Self {
        let Some(mut ir) = ir else { return Self::default() };
        let mut numbers = Vec::new();
        if has_unnamed {
            let names = embedded::definitions(&ir).map(|own| own.name);
            numbers.extend(
                names
                    .filter(|name| name.bytes().all(|byte| byte.is_ascii_digit()))
                    .map(String::from),
            );
            ir = with_globals_named(&ir).into();
        }
        Self { declarations: embedded::declarations(&ir), ir: Some(ir), numbers }
    }

    /// The module without its functions.
    pub fn module(&self) -> Module {
        Module { embedded_ir: self.ir.clone(), functions: Vec::new() }
    }

    /// The names for the functions that have none, in order.
    pub fn names_of_unnamed(&self) -> &[String] {
        &self.numbers
    }

    /// Reads the one function of `text`, which starts on line `line` of the module. It is to be called `name`.
    pub fn function(&self, name: &str, text: &str, line: u32) -> Result<Function> {
        let (mut module, unreadable) = document::read(text, line, |_| Ok(()));
        let missing = || ParseError {
            position: Position { line, column: 1 },
            message: "expected a function".into(),
        };
        let failure = || unreadable.into_iter().next().map_or_else(missing, |first| first.error);
        let mut function =
            Function { name: name.into(), ..module.functions.pop().ok_or_else(failure)? };
        self.declare(&mut function);
        Ok(function)
    }

    fn declare(&self, function: &mut Function) {
        for instruction in function.instructions_mut().take_while(|_| !self.numbers.is_empty()) {
            let texts = instruction.operands.iter_mut().filter_map(|operand| match operand {
                Operand::Symbol(text) | Operand::Text(text) => Some(text),
                _ => None,
            });
            let all = texts.chain(&mut instruction.trailer);
            all.for_each(|text| *text = with_globals_named(text).into());
        }
        function.declaration = self.declarations.get(&function.name).cloned().unwrap_or_default();
    }
}
