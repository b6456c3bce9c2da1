//! The interpreter. It gives no result where LLVM's rules give none, or leave a choice.
//!
//! Whatever isn't one known value counts as poison: `undef`, memory that was never written, a NaN that
//! was computed, and `freeze` of any of those. That may refuse a program that is defined, but it never
//! accepts one that isn't.

mod assembly;
mod datum;
mod intrinsics;
mod memory;
mod neon;
mod scalar;

use rustc_hash::FxHashMap;

pub(crate) use self::assembly::SPOIL;
pub(crate) use self::datum::Datum;
pub(crate) use self::memory::Memory;
use crate::instruction::{Call, Callee, Cast, Flag, Id, Instruction, Name, Op, Operand, Value};
use crate::program::Function;
use crate::types::{Type, signed};

/// A run that takes more steps counts as endless.
const MOST_STEPS: usize = 200_000;

pub(crate) struct Machine<'m> {
    pub(crate) memory: Memory,
    /// All that can be called. None of them is recursive.
    functions: &'m [Function],
    registers: FxHashMap<Name, Datum>,
    steps: usize,
}

type Frame = FxHashMap<Id, Datum>;

/// What an instruction does next.
enum Flow {
    Next(Datum),
    /// To its successor of this number.
    Jump(usize, Datum),
    Return(Datum),
}

/// In all that follows, `None` is undefined behaviour, or something that isn't known here.
impl<'m> Machine<'m> {
    pub(crate) fn new(memory: Memory, functions: &'m [Function]) -> Self {
        Self { memory, functions, registers: FxHashMap::default(), steps: 0 }
    }

    pub(crate) fn run(&mut self, function: &Function, arguments: Vec<Datum>) -> Option<Datum> {
        let ids = function.parameters.iter().filter_map(Operand::local);
        let mut frame: Frame = ids.zip(arguments).collect();
        let (mut block, mut from, objects) = (&function.blocks[0], None, self.memory.len());
        loop {
            let input = |phi: &Instruction| {
                let edge = phi.blocks.iter().position(|own| Some(*own) == from)?;
                Some((phi.id, self.operand(&frame, &phi.operands[edge])?))
            };
            let phis = block.instructions.iter().take_while(|own| own.op == Op::Phi);
            let merged: Vec<_> = phis.map(input).collect::<Option<_>>()?;
            let mut rest = block.instructions[merged.len()..].iter();
            frame.extend(merged);
            let next = loop {
                let instruction = rest.next()?;
                self.steps = Some(self.steps + 1).filter(|steps| *steps < MOST_STEPS)?;
                match self.step(function, &frame, instruction)? {
                    Flow::Next(value) => _ = frame.insert(instruction.id, value),
                    Flow::Jump(edge, value) => {
                        frame.insert(instruction.id, value);
                        break *instruction.blocks.get(edge)?;
                    }
                    Flow::Return(value) => {
                        self.memory.truncate(objects);
                        return Some(value);
                    }
                }
            };
            (from, block) = (Some(block.id), &function.blocks[function.place_of(next)]);
        }
    }

    fn operand(&self, frame: &Frame, Operand { ty, value }: &Operand) -> Option<Datum> {
        match value {
            Value::Local(id) => frame.get(id).cloned(),
            _ => Datum::of(ty, value, &|name| self.memory.address_of(name)),
        }
    }

    fn step(
        &mut self,
        function: &Function,
        frame: &Frame,
        instruction: &Instruction,
    ) -> Option<Flow> {
        let inputs = instruction.operands.iter().map(|operand| self.operand(frame, operand));
        let inputs: Vec<_> = inputs.collect::<Option<_>>()?;
        Some(match (&instruction.op, &inputs[..]) {
            (Op::Branch, []) => Flow::Jump(0, Datum::Poison),
            (Op::Branch, [condition]) => {
                Flow::Jump(usize::from(condition.bits()? == 0), Datum::Poison)
            }
            (Op::Switch, [chosen, cases @ ..]) => {
                let chosen = Some(chosen.bits()?);
                let case = cases.iter().position(|case| case.bits() == chosen);
                Flow::Jump(case.map_or(0, |number| number + 1), Datum::Poison)
            }
            (Op::Alloca(ty, alignment), _) => {
                let address = self.memory.allocate(ty.size(), *alignment)?;
                self.memory.set_alive(address, !function.starts_lifetime_of(instruction))?;
                Flow::Next(Datum::Bits(address.into()))
            }
            (Op::Return, _) => Flow::Return(inputs.into_iter().next().unwrap_or(Datum::Poison)),
            (Op::Call(call), _) => {
                let (edge, value) = self.call(instruction, call, inputs)?;
                if instruction.is_terminator() {
                    Flow::Jump(edge, value)
                } else {
                    Flow::Next(value)
                }
            }
            _ => Flow::Next(self.access(instruction, &inputs)?),
        })
    }

    /// The successor to go on with, if it has any, and the result.
    fn call(
        &mut self,
        instruction: &Instruction,
        call: &Call,
        inputs: Vec<Datum>,
    ) -> Option<(usize, Datum)> {
        let result = match (&call.callee, call.intrinsic()) {
            (Callee::Assembly { text, constraints, .. }, _) => {
                return assembly::run(text, constraints, instruction, &inputs);
            }
            (_, Some(name)) => self.intrinsic(name, instruction, &inputs)?,
            _ => {
                let callee = self.functions.iter().find(|own| Some(&own.name) == call.name())?;
                let passed = instruction.operands.iter().take(call.fixed.unwrap_or(usize::MAX));
                let fits =
                    callee.parameters.iter().map(|own| &own.ty).eq(passed.map(|own| &own.ty));
                (fits && callee.result == instruction.ty).then(|| self.run(callee, inputs))??
            }
        };
        Some((0, result))
    }

    fn access(&mut self, instruction: &Instruction, inputs: &[Datum]) -> Option<Datum> {
        let type_of = |index: usize| &instruction.operands[index].ty;
        let aligned = |pointer: &Datum, alignment: u64| {
            Some(pointer.bits()? as u64).filter(|address| address.is_multiple_of(alignment))
        };
        match (&instruction.op, inputs) {
            (Op::Load(access), [pointer]) => {
                self.memory.load(&instruction.ty, aligned(pointer, access.alignment)?)
            }
            (Op::Store(access), [value, pointer]) => {
                self.memory.store(type_of(0), value, aligned(pointer, access.alignment)?)?;
                Some(Datum::Poison)
            }
            (Op::Update(op, access), [pointer, value]) => {
                let (ty, address) = (type_of(1), aligned(pointer, access.alignment)?);
                let old = self.memory.load(ty, address)?;
                let new = scalar::update(*op, ty.bits(), old.bits()?, value.bits()?);
                self.memory.store(ty, &Datum::Bits(new), address).map(|()| old)
            }
            (Op::CompareExchange(access), [pointer, expected, new]) => {
                let (ty, address) = (type_of(1), aligned(pointer, access.alignment)?);
                let old = self.memory.load(ty, address)?;
                let is_equal = old.bits()? == expected.bits()?;
                self.memory.store(ty, if is_equal { new } else { &old }, address)?;
                Some(Datum::Members(vec![old, Datum::Bits(is_equal.into())]))
            }
            (Op::Fence(_), _) => Some(Datum::Poison),
            (Op::Address(source), _) => Some(self.address(source, instruction, inputs).into()),
            _ => compute(instruction, inputs),
        }
    }

    /// `None` is only poison here.
    fn address(&self, source: &Type, instruction: &Instruction, inputs: &[Datum]) -> Option<u128> {
        let (array, base) = (Type::Array(0, source.clone().into()), inputs.first()?.bits()? as u64);
        let (mut ty, mut address) = (&array, i128::from(base));
        for (operand, index) in instruction.operands.iter().zip(inputs).skip(1) {
            let index = signed(index.bits()?, operand.ty.bits()) as i64;
            let offset = match ty {
                Type::Struct { .. } => ty.offset(index as usize).into(),
                _ => i128::from(ty.offset(1)).checked_mul(index.into())?,
            };
            (ty, address) = (ty.member(index as usize)?, address.checked_add(offset)?);
            if instruction.has(Flag::Inbounds) && !self.memory.are_in_one_object(base, address) {
                return None;
            }
        }
        Some((address as u64).into())
    }
}

/// An instruction that depends on nothing but its operands.
fn compute(instruction: &Instruction, inputs: &[Datum]) -> Option<Datum> {
    let Instruction { ty, op, operands, flags, .. } = instruction;
    let source = operands.first()?.ty.scalar();
    let lane = |vector: &Datum, index: &Datum| {
        let index = usize::try_from(index.bits()?).ok()?;
        (index < vector.members().len()).then_some(index)
    };
    match (op, inputs) {
        (Op::Binary(op), _) => {
            Datum::by_lanes(inputs, |own| scalar::binary(*op, source, flags, own))
        }
        (Op::Compare(how), _) => {
            Datum::by_defined_lanes(inputs, |own| scalar::compare(*how, source, own))
        }
        (Op::Cast(Cast::Bitcast), [value]) => Some(value.reinterpreted(&operands[0].ty, ty)),
        (Op::Cast(how), _) => Datum::by_defined_lanes(inputs, |own| {
            scalar::cast(*how, [source, ty.scalar()], flags, own[0])
        }),
        (Op::Negate, _) => {
            Datum::by_defined_lanes(inputs, |own| Some(own[0] ^ 1 << (source.bits() - 1)))
        }
        (Op::Freeze, [value]) => Some(value.clone()),
        (Op::Select, [Datum::Members(_), ..]) => Datum::by_lanes(inputs, |own| {
            Some(own[0].and_then(|condition| own[if condition == 1 { 1 } else { 2 }]))
        }),
        (Op::Select, [Datum::Bits(condition), then, otherwise]) => {
            Some(if *condition == 1 { then } else { otherwise }.clone())
        }
        (Op::Select, _) => Datum::filled(ty, &Datum::Poison),
        (Op::ExtractElement, [vector, index]) => {
            Some(lane(vector, index).map_or(Datum::Poison, |index| vector.members()[index].clone()))
        }
        (Op::InsertElement, [vector, value, index]) => match lane(vector, index) {
            Some(index) => vector.with(&[index], value),
            None => Datum::filled(ty, &Datum::Poison),
        },
        (Op::Shuffle, [first, second, picks]) => {
            let all = [first.members(), second.members()].concat();
            let pick =
                |own: &Datum| own.bits().and_then(|index| all.get(index as usize)?.bits()).into();
            Some(Datum::Members(picks.members().iter().map(pick).collect()))
        }
        (Op::ExtractValue(path), [whole]) => {
            path.iter().try_fold(whole, |own, index| own.members().get(*index)).cloned()
        }
        (Op::InsertValue(path), [whole, value]) => whole.with(path, value),
        _ => None,
    }
}
