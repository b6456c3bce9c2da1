//! Looks for an input on which llc's real code for a function differs from the interpreter of LLVM IR.

use copyproof_ir::{Check, Input, Program, Whole};

use super::link::Linked;
use crate::error::Result;
use crate::target::Compiler;

/// What registers and the stack hold at first. A wrong value must not rest on either.
const GARBAGE: [u8; 2] = [0, 0xa5];

/// A program, with llc's code for it.
pub(super) struct Experiment {
    whole: Whole,
    code: Linked,
}

impl Experiment {
    /// `None` if llc can't compile it, or if it needs a library.
    pub(super) fn of(compiler: &Compiler, program: &Program) -> Result<Option<Self>> {
        // Before that, a function restores a callee-saved register even if it is reserved.
        let whole = if compiler.llc.version >= 21 {
            program.whole_with_registers()
        } else {
            program.whole()
        };
        let code =
            compiler.object(&whole.open_ended(), &[])?.and_then(|object| Linked::of(&object));
        Ok(code.map(|code| Self { whole, code }))
    }

    /// The first of `count` inputs on which it is wrong.
    pub(super) fn search(&mut self, hints: &[u128], count: usize) -> Option<Input> {
        let inputs: Vec<_> = self.whole.inputs(hints).take(count).collect();
        inputs.into_iter().find(|input| self.broken_check(input).is_some())
    }

    fn broken_check(&mut self, input: &Input) -> Option<Check> {
        let (mut broken, bytes) =
            (self.whole.expected(input)?, input.bytes(&|name| self.code.address_of(name)));
        for garbage in GARBAGE {
            self.code.run(&bytes, garbage)?;
            broken.retain(|own| {
                self.code
                    .read(&own.global, own.offset, own.bytes.len())
                    .is_some_and(|found| found != own.bytes)
            });
            broken.first()?;
        }
        broken.into_iter().next()
    }

    /// The whole program that checks a wrong output for `input`, with as much of that zero as can be.
    pub(super) fn program(&mut self, mut input: Input) -> Option<String> {
        for index in 0..input.count() {
            let simpler = input.zeroing(index);
            if self.broken_check(&simpler).is_some() {
                input = simpler;
            }
        }
        self.broken_check(&input).map(|check| self.whole.checking(&input, &check))
    }
}

/// Whether the `main` of `ir` returns 0 when it is compiled at `-O0`, and something else with the flags as
/// they are.
pub(crate) fn fails_only_when_optimised(compiler: &Compiler, ir: &str) -> Result<bool> {
    let always = |more: &[&str], is_zero: bool| -> Result<bool> {
        let code = compiler.object(ir, more)?.and_then(|object| Linked::of(&object));
        Ok(code.is_some_and(|mut code| {
            GARBAGE
                .iter()
                .all(|garbage| code.run(&[], *garbage).is_some_and(|own| (own == 0) == is_zero))
        }))
    };
    Ok(always(&[], false)? && always(&["-O0"], true)?)
}
