//! Runs one function on chosen values, in the interpreter and in Unicorn.

use copyproof_mir::{Abi, Function, Location, PhysReg, Unit};

use crate::emulate::{Lowered, emulate};
use crate::execute::{ConcreteWorld, Decoded, End, Execution, Inputs, execute};
use crate::machine::{Machine, Place, Prepared, Program};
use crate::value::Known;

/// What one run of a function showed.
#[derive(Debug)]
#[non_exhaustive]
pub struct RunReport {
    /// The values of the entry block's live-ins.
    pub arguments: Vec<(String, Known)>,
    /// Each instruction that ran and what it wrote, if that was asked for.
    pub steps: Vec<(Location, Vec<(String, Known)>)>,
    /// The stores, calls and return, in order.
    pub events: Vec<RunEvent>,
    /// What stopped the function, if it didn't return.
    pub stopped: Option<String>,
    /// How Unicorn disagreed with the interpreter, if it did.
    pub conflict: Option<String>,
}

/// Something that can be seen from outside the function.
#[derive(Debug)]
#[non_exhaustive]
pub struct RunEvent {
    /// The instruction that did it.
    pub at: Location,
    /// Such as `store`, `call` or `return`.
    pub kind: &'static str,
    /// What it shows.
    pub values: Vec<ObservedValue>,
}

/// One value of an event.
#[derive(Debug)]
#[non_exhaustive]
pub struct ObservedValue {
    /// Such as `$x0`.
    pub name: String,
    /// As the interpreter has it.
    pub interpreter: Known,
    /// As Unicorn has it, if that ran.
    pub unicorn: Option<Known>,
}

/// What [`run`] is to do. Whatever `registers` leaves open follows from the seed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// Single registers, not tuples.
    pub registers: Vec<(PhysReg, u128)>,
    /// Decides each input that is not given.
    pub seed: u64,
    /// How many instructions may run.
    pub most_steps: usize,
    /// Whether each instruction's results are recorded.
    pub trace: bool,
}

/// `function` must have a meaning: [`crate::Original::check`] says so.
pub fn run(function: &Function, abi: &Abi, options: &RunOptions) -> RunReport {
    let prepared = Prepared::alone(function);
    let program = Program::new(&prepared, abi);
    let mut inputs = Inputs::for_trial(options.seed, 0, Default::default());
    inputs.arguments.extend(options.registers.iter().map(|(reg, value)| (reg.unit(0), *value)));
    let live_ins = function.blocks[Function::ENTRY].live_ins.iter();
    let singles =
        live_ins.flat_map(|reg| reg.members().map(|unit| unit.register(reg.shape().bits)));
    let arguments = singles
        .map(|reg| {
            (
                reg.to_string(),
                Known::defined(reg.shape().bits.min(128), inputs.argument(reg.unit(0))),
            )
        })
        .collect();

    let mut steps = Vec::new();
    let trace = execute(
        &Decoded::of(program),
        &mut ConcreteWorld::new(&inputs),
        options.most_steps,
        |at, machine| {
            steps.extend(options.trace.then(|| (at, written(function, at, machine))));
        },
    );
    let emulated =
        Lowered::of(program).map(|lowered| emulate(program, &lowered, [(&inputs, &trace)]));
    let (hardware, conflict) = emulated
        .transpose()
        .map_or_else(|conflict| (None, Some(conflict)), |traces| (traces, None));

    let mut events = Vec::new();
    for (number, effect) in trace.effects.iter().enumerate() {
        let is_named = |place: Place| match place {
            Place::Unit(unit) => {
                !abi.always_live().contains(unit)
                    || function[effect.at].defs().count() == 0
                        && function[effect.at]
                            .reads()
                            .any(|operand| operand.implicit && operand.units().contains(unit))
            }
            _ => true,
        };
        let values = effect.observations.iter().filter(|seen| is_named(seen.place)).map(|seen| {
            ObservedValue {
                name: seen.describe(function),
                interpreter: Known::from(&seen.word.extract(0, seen.bits)),
                unicorn: hardware
                    .as_ref()
                    .and_then(|traces| traces[0].value(number, seen.place))
                    .map(|bits| Known::defined(seen.bits, bits)),
            }
        });
        events.push(RunEvent { at: effect.at, kind: effect.kind.noun(), values: values.collect() });
    }
    let stopped = (trace.end != End::Returned).then(|| {
        format!(
            "{} in bb.{}, after {} steps",
            trace.end.describe(),
            function.blocks[trace.last.block].number,
            trace.steps
        )
    });
    RunReport { arguments, steps, events, stopped, conflict }
}

fn written(
    function: &Function,
    at: Location,
    machine: &Execution<ConcreteWorld>,
) -> Vec<(String, Known)> {
    let mut all = Vec::new();
    for lanes in
        function[at].defs().filter(|_| !function[at].is_debug()).map(|def| function.lanes(def))
    {
        for cell in lanes.cells().iter().filter(|cell| cell.unit() != Some(Unit::ZERO)) {
            let bits = lanes.shape.bits.min(128);
            let value = machine.slot(*cell).value.extract(0, bits);
            all.push((function.cell_name(*cell, bits), Known::from(&value)));
        }
    }
    all
}
