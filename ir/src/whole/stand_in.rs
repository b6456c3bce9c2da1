//! Callees that note what they are given, spoil every register that they may, and return something new.

use crate::edit::Writer;
use crate::instruction::{Binary, Call, Cast, Instruction, Op, Operand};
use crate::program::{Function, Global};
use crate::run::SPOIL;
use crate::types::{I64, Type};

/// An odd number, so that multiplying by it loses nothing.
const MIXER: i128 = 0x2545_f491_4f6c_dd1d;

/// The globals that the stand-ins share.
struct Shared {
    /// The next result. It is an input.
    answer: Operand,
    /// A hash of all the arguments so far.
    trace: Operand,
    /// What a pointer that they return points to.
    heap: Operand,
}

/// One for each callee of `function`. If there is any, `globals` gains the answer and then others.
pub(super) fn for_calls(
    function: &Function,
    prefix: &str,
    globals: &mut Vec<Global>,
) -> Vec<Function> {
    let names = ["answer", "trace", "heap"].map(|name| format!("{prefix}{name}"));
    let [answer, trace, heap] = names.each_ref().map(|name| Operand::address(name, 0));
    let (shared, mut all) = (Shared { answer, trace, heap }, Vec::<Function>::new());
    for instruction in function.instructions() {
        let Some(call) = instruction.call().filter(|call| call.intrinsic().is_none()) else {
            continue;
        };
        if call.name().is_some_and(|name| all.iter().all(|own| own.name != *name)) {
            all.push(shared.stand_in(instruction, call, function));
        }
    }
    let operands = || all.iter().flat_map(Function::operands);
    let count = if operands().any(|own| *own == shared.heap) {
        3
    } else {
        2 * usize::from(!all.is_empty())
    };
    let types = [I64, I64, Type::bytes(512)];
    globals
        .extend(names.iter().zip(&types).take(count).map(|(name, ty)| Global::variable(name, ty)));
    all
}

impl Shared {
    fn stand_in(&self, instruction: &Instruction, call: &Call, caller: &Function) -> Function {
        let mut function =
            Function::new(call.name().expect("it has a name"), instruction.ty.clone());
        for argument in instruction.operands.iter().take(call.fixed.unwrap_or(usize::MAX)) {
            function.add_parameter(argument.ty.clone(), "");
        }
        (function.interface, function.is_variadic) = (call.interface.clone(), call.fixed.is_some());
        let (mut seen, mut writer) = (function.parameters.clone(), Writer::new(function));
        seen.extend(caller.named_registers().iter().map(|name| writer.read_register(name)));
        let mut trace = writer.load(&I64, &self.trace, 8);
        let words: Vec<_> = seen.iter().flat_map(|own| words(&mut writer, own)).collect();
        for word in words.iter().chain([&Operand::number(&I64, 1)]) {
            let scaled = writer.with_number(Binary::Mul, &trace, MIXER);
            trace = writer.binary(Binary::Add, &scaled, word);
        }
        writer.store(&trace, &self.trace, 8);
        let general = (0..=8).chain([16, 17]).map(|number| format!("~{{x{number}}}"));
        let clobbers: Vec<_> =
            general.chain((0..32).map(|number| format!("~{{v{number}}}"))).collect();
        writer.emit(Op::Call(Call::assembly(SPOIL, &clobbers.join(","), true)), &Type::Void, &[]);
        let result =
            (instruction.ty != Type::Void).then(|| self.answer(&mut writer, &instruction.ty));
        writer.terminate(Op::Return, &result.iter().collect::<Vec<_>>(), &[]);
        writer.function
    }

    fn answer(&self, writer: &mut Writer, ty: &Type) -> Operand {
        if *ty == Type::Pointer {
            return self.heap.clone();
        } else if ty.count().is_some() && !is_one_word_or_two(ty) {
            return ty.members().enumerate().fold(Operand::poison(ty), |whole, (index, own)| {
                let member = self.answer(writer, own);
                writer.with_member(&whole, index, &member)
            });
        }
        let answer = writer.load(&I64, &self.answer, 8);
        let next = writer.with_number(Binary::Mul, &answer, MIXER);
        writer.store(&next, &self.answer, 8);
        let bits = writer.resize(&answer, &Type::Int(ty.bits()), Cast::Sext);
        writer.cast(Cast::Bitcast, &bits, ty)
    }
}

fn is_one_word_or_two(ty: &Type) -> bool {
    (1..=128).contains(&ty.bits()) && *ty.scalar() != Type::Pointer
}

/// The bits of `value` in 64-bit pieces. An address is left out, since it differs from run to run.
fn words(writer: &mut Writer, value: &Operand) -> Vec<Operand> {
    if !is_one_word_or_two(&value.ty) {
        let mut of_member = |index| {
            let member = writer.member(value, index);
            words(writer, &member)
        };
        return (0..value.ty.count().unwrap_or(0)).flat_map(&mut of_member).collect();
    }
    let bits = writer.cast(Cast::Bitcast, value, &Type::Int(value.ty.bits()));
    let high = (value.ty.bits() > 64).then(|| writer.with_number(Binary::Lshr, &bits, 64));
    [bits].iter().chain(&high).map(|own| writer.resize(own, &I64, Cast::Zext)).collect()
}
