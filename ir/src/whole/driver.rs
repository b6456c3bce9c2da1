//! The function that loads the arguments, calls the one under test, and stores what that returns.

use super::{Check, Whole};
use crate::edit::Writer;
use crate::instruction::{Binary, Call, Cast, Op, Operand, Predicate, Value};
use crate::program::{Function, Global};
use crate::types::{I32, I64, Type, mask};

/// In the name of each global that holds an argument.
pub(super) const ARGUMENT: &str = "argument.";

/// The size of a buffer whose parameter says nothing of that.
const USUAL_BYTES: usize = 512;

/// The driver, and the inputs that it reads.
pub(super) fn driver(
    function: &Function,
    name: &str,
    shows_registers: bool,
    globals: &mut Vec<Global>,
) -> (Function, Vec<(usize, Option<Operand>)>) {
    let (mut writer, prefix) = (Writer::new(Function::new(name, I32)), format!("{name}."));
    let (mut inputs, mut arguments, mut buffers) = (Vec::new(), Vec::new(), Vec::new());
    let mut add_input = |name: String, ty: &Type, buffer: Option<Operand>| {
        inputs.push((globals.len(), buffer));
        globals.push(Global::variable(&name, ty));
        Operand::address(&name, 0)
    };
    for (index, Operand { ty, .. }) in function.parameters.iter().enumerate() {
        let (name, attributes) =
            (format!("{prefix}{ARGUMENT}{index}"), function.interface.parameter(index));
        if *ty != Type::Pointer {
            let stored = writer.load(&in_memory(ty), &add_input(name, &in_memory(ty), None), 1);
            arguments.push(writer.resize(&stored, ty, Cast::Zext));
            continue;
        }
        let promised = attributes
            .split_once("dereferenceable(")
            .and_then(|(_, rest)| rest.split(')').next()?.parse().ok());
        let bytes = Type::bytes(promised.unwrap_or(0).max(USUAL_BYTES));
        let buffer = add_input(format!("{prefix}buffer.{index}"), &bytes, None);
        buffers.push(buffer.clone());
        // An attribute with a size or a type rules out null.
        arguments.push(match attributes.contains('(') {
            true => buffer,
            false => writer.load(ty, &add_input(name, ty, Some(buffer)), 8),
        });
    }
    let mut saved = Vec::new();
    for register in function.named_registers() {
        saved.push((writer.read_register(&register), register.clone()));
        let first =
            writer.load(&I64, &add_input(format!("{prefix}{ARGUMENT}{register}"), &I64, None), 8);
        writer.write_register(&register, &first);
    }
    let fixed = function.is_variadic.then_some(arguments.len());
    let call = Call { interface: function.interface.clone(), fixed, ..Call::to(&function.name) };
    let result =
        writer.emit(Op::Call(call), &function.result, &arguments.iter().collect::<Vec<_>>());
    let shown = saved.iter().filter(|_| shows_registers);
    let mut all: Vec<_> = shown.map(|(_, register)| writer.read_register(register)).collect();
    saved.iter().for_each(|(value, register)| writer.write_register(register, value));
    all.extend(outputs(&mut writer, &result, &buffers));
    for (number, output) in all.iter().enumerate() {
        let name = format!("{prefix}result.{number}");
        globals.push(Global::variable(&name, &output.ty));
        writer.store(output, &Operand::address(&name, 0), 1);
    }
    (writer.function, inputs)
}

/// `ty`, with each integer widened to a size that memory has.
fn in_memory(ty: &Type) -> Type {
    match ty.scalar() {
        Type::Int(bits) => ty.with_scalar(Type::Int(bits.next_power_of_two().max(8))),
        _ => ty.clone(),
    }
}

/// What can be stored of `value`. A pointer gives its distance from each of `buffers`.
fn outputs(writer: &mut Writer, value: &Operand, buffers: &[Operand]) -> Vec<Operand> {
    match &value.ty {
        Type::Void => Vec::new(),
        Type::Struct { .. } | Type::Array(..) => {
            let mut of_member = |index| {
                let member = writer.member(value, index);
                outputs(writer, &member, buffers)
            };
            (0..value.ty.count().unwrap_or(0)).flat_map(&mut of_member).collect()
        }
        Type::Pointer => {
            let address = writer.cast(Cast::Ptrtoint, value, &I64);
            let distance = |buffer| {
                let start = writer.cast(Cast::Ptrtoint, buffer, &I64);
                writer.binary(Binary::Sub, &address, &start)
            };
            let distances: Vec<_> = buffers.iter().map(distance).collect();
            if distances.is_empty() { vec![address] } else { distances }
        }
        ty => vec![writer.resize(value, &in_memory(ty), Cast::Zext)],
    }
}

/// The driver of `whole`, which ends by printing `number` and a checksum of the places of `checks`. It
/// returns whether that is wrong.
pub(super) fn summing(whole: &Whole, checks: &[Check], number: usize) -> Function {
    const FACTOR: u128 = 1_000_003;
    let function = whole.functions.last().expect("there is a driver").clone();
    let mut writer = Writer { function, current: 0 };
    let (mut sum, mut right) = (Operand::zero(&I64), 0);
    for Check { global, offset, bytes } in checks {
        let found = writer.load(
            &Type::Int(8 * bytes.len() as u32),
            &Operand::address(global, *offset as u64),
            1,
        );
        let (found, scaled) = (
            writer.cast(Cast::Zext, &found, &I64),
            writer.with_number(Binary::Mul, &sum, FACTOR as i128),
        );
        sum = writer.binary(Binary::Add, &scaled, &found);
        let value = bytes.iter().rev().fold(0, |all, byte| all << 8 | u128::from(*byte));
        right = (right * FACTOR + value) & mask(64);
    }
    let arguments = [&Operand::address("format", 0), &Operand::number(&I32, number as i128), &sum];
    writer.emit(Op::Call(Call { fixed: Some(1), ..Call::to("printf") }), &I32, &arguments);
    let is_wrong =
        writer.compare(Predicate::Ne, &sum, &Operand { ty: I64, value: Value::Bits(right) });
    let code = writer.cast(Cast::Zext, &is_wrong, &I32);
    writer.terminate(Op::Return, &[&code], &[]);
    writer.function
}
