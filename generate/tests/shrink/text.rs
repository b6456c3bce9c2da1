//! Functions on one line each, with `;` in place of line breaks.

use copyproof_mir::{Abi, AbiOptions, Flaw, Form, Function, parse, verify};

pub(crate) fn read(body: &str) -> Function {
    let opening = if body.starts_with("bb.") { "" } else { "  bb.0:\n" };
    let lines: String = body.split(';').map(|line| format!("  {}\n", line.trim())).collect();
    let text = format!("name: f\ntracksRegLiveness: true\nbody: |\n{opening}{lines}");
    parse(&text).unwrap_or_else(|error| panic!("{error} in\n{text}")).functions.remove(0)
}

pub(crate) fn line(function: &Function) -> String {
    let body = function.body().to_string();
    let lines = body.lines().map(str::trim).skip(usize::from(function.blocks.len() == 1));
    lines.collect::<Vec<_>>().join("; ")
}

pub(crate) fn flaws(function: &Function, form: Form) -> Vec<Flaw> {
    verify(function, &Abi::of(function, &AbiOptions::default()), form)
}
