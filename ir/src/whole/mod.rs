//! Whole programs: a function, a stand-in for each of its callees, and a `main`.
//!
//! Every input is the first value of a global, and every output the last. So one compiled program serves
//! for any number of inputs, and the interpreter needs to know nothing of calling conventions.

mod driver;
mod inputs;
mod stand_in;
mod suite;

use std::collections::HashMap;

pub use self::inputs::Input;
pub use self::suite::self_checking_module;
use crate::edit::Writer;
use crate::instruction::{Call, Callee, Cast, Name, Op, Operand, Predicate, Value};
use crate::print;
use crate::program::{Function, Global, Program};
use crate::run::{Machine, Memory};
use crate::types::{I32, Type};

/// A program that lacks only its input.
#[derive(Clone, Debug)]
pub struct Whole {
    globals: Vec<Global>,
    /// The function, the stand-ins, and last the driver, which calls the function and doesn't yet return.
    functions: Vec<Function>,
    /// The globals whose first values are inputs, by their places. A pointer has its own buffer there too.
    inputs: Vec<(usize, Option<Operand>)>,
}

/// A part of a global, and what it must hold in the end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Check {
    /// The global's symbol.
    pub global: String,
    /// In bytes.
    pub offset: usize,
    /// At most eight.
    pub bytes: Vec<u8>,
}

/// Only the function under test is to be optimised.
const UNOPTIMISED: [&str; 2] = ["noinline", "optnone"];

impl Program {
    /// It, with all that it takes to run it.
    pub fn whole(&self) -> Whole {
        self.clone().named("f").whole_with_driver("main", false)
    }

    /// The same, where what it leaves in named registers is an output too.
    pub fn whole_with_registers(&self) -> Whole {
        self.clone().named("f").whole_with_driver("main", true)
    }

    /// The names of all that is made up start with `driver`, so that several can share a module.
    fn whole_with_driver(self, driver: &str, shows_registers: bool) -> Whole {
        let (Self { mut function, mut globals }, prefix) = (self, &format!("{driver}."));
        let mut names = HashMap::<Name, Name>::new();
        for instruction in function.instructions_mut() {
            if let Op::Call(call) = &mut instruction.op
                && call.intrinsic().is_none()
                && let Call { callee: Callee::Named(name), .. } = call
            {
                let fresh = format!("{prefix}callee{}", names.len());
                *name = names.entry(name.clone()).or_insert(fresh.into()).clone();
            }
        }
        let first_new = globals.len();
        let stand_ins = stand_in::for_calls(&function, prefix, &mut globals);
        let answer = (first_new < globals.len()).then_some((first_new, None));
        let (driver, mut inputs) = driver::driver(&function, driver, shows_registers, &mut globals);
        inputs.extend(answer);
        let is_input = |own: &&Global| !own.is_constant && matches!(own.initial.ty, Type::Int(_));
        inputs.extend(
            (0..first_new).filter(|place| is_input(&&globals[*place])).map(|place| (place, None)),
        );
        let features = function.attributes.iter().filter(|own| own.starts_with("\"target-"));
        let attributes: Vec<_> =
            UNOPTIMISED.map(String::from).into_iter().chain(features.cloned()).collect();
        let helpers = stand_ins.into_iter().chain([driver]);
        let helpers = helpers.map(|own| Function { attributes: attributes.clone(), ..own });
        Whole { globals, functions: [function].into_iter().chain(helpers).collect(), inputs }
    }
}

impl Whole {
    /// What the globals hold in the end, wherever that is defined and owes nothing to an address. `None` if
    /// the program's behaviour on `input` is undefined, or if the interpreter can't tell.
    pub fn expected(&self, input: &Input) -> Option<Vec<Check>> {
        let (globals, functions) = (self.globals_for(input), self.ending_with(None));
        let run = |layout| {
            let mut machine = Machine::new(Memory::new(&globals, layout)?, &functions);
            machine.run(functions.last()?, Vec::new()).map(|_| machine.memory)
        };
        let (first, second) = (run(0)?, run(1)?);
        let mut checks = Vec::new();
        // Results come first, and they are the last globals.
        for Global { name, .. } in globals
            .iter()
            .rev()
            .filter(|own| !own.is_constant && !own.name.contains(driver::ARGUMENT))
        {
            let words = first.contents(name).chunks(8).zip(second.contents(name).chunks(8));
            for (word, (bytes, _)) in words.enumerate().filter(|(_, (a, b))| a == b) {
                let check = |at: usize, bytes| Check {
                    global: name.to_string(),
                    offset: 8 * word + at,
                    bytes,
                };
                match bytes.iter().copied().collect::<Option<Vec<_>>>() {
                    Some(all) if all.len().is_power_of_two() => checks.push(check(0, all)),
                    _ => checks.extend(
                        (0..).zip(bytes).filter_map(|(at, own)| Some(check(at, vec![(*own)?]))),
                    ),
                }
            }
        }
        Some(checks)
    }

    /// The module with no input in particular. Its `main` returns 0, and leaves the outputs in memory.
    pub fn open_ended(&self) -> String {
        print::text(&self.globals, &self.ending_with(None))
    }

    /// The module whose `main` runs the function on `input`, and returns 0 only if `check` holds.
    pub fn checking(&self, input: &Input, check: &Check) -> String {
        print::text(&self.globals_for(input), &self.ending_with(Some(check)))
    }

    fn globals_for(&self, input: &Input) -> Vec<Global> {
        let mut globals = self.globals.clone();
        for (global, (_, operand)) in self.inputs.iter().zip(&input.0) {
            globals[global.0].initial = operand.clone();
        }
        globals
    }

    fn ending_with(&self, check: Option<&Check>) -> Vec<Function> {
        let mut functions = self.functions.clone();
        let mut driver =
            Writer { function: functions.pop().expect("there is a driver"), current: 0 };
        let is_wrong = check.map(|check| check.is_broken(&mut driver));
        let code = is_wrong.map_or(Operand::zero(&I32), |own| driver.cast(Cast::Zext, &own, &I32));
        driver.terminate(Op::Return, &[&code], &[]);
        functions.push(driver.function);
        functions
    }
}

impl Check {
    fn is_broken(&self, writer: &mut Writer) -> Operand {
        let ty = Type::Int(8 * self.bytes.len() as u32);
        let right = self.bytes.iter().rev().fold(0, |all, byte| all << 8 | u128::from(*byte));
        let found = writer.load(&ty, &Operand::address(&self.global, self.offset as u64), 1);
        writer.compare(Predicate::Ne, &found, &Operand { ty, value: Value::Bits(right) })
    }
}
