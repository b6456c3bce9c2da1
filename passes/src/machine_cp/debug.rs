//! Keeps debug instructions pointing at their values.
//!
//! The old and the new block are run side by side on value numbers. An instruction keeps its index
//! and its operands keep their places, so a def gets the same number in both, whichever register
//! it writes. That covers every kind of edit without knowing which were made.

use copyproof_mir::{Instruction, Operand, Operation, PhysReg, RegClass, RegOperand, Unit};
use smallvec::SmallVec;

use super::body::Body;
use super::context::Context;

/// Points each debug operand in `original` at a register that holds its value in `edited`, or at
/// `$noreg` if none does.
pub(super) fn repoint_users(original: &mut [Instruction], edited: &Body, context: &Context) {
    let Some(last) = original.iter().rposition(Instruction::is_debug) else { return };
    let (mut before, mut after) = (Values::on_entry(), Values::on_entry());
    for (at, instruction) in original[..=last].iter_mut().enumerate() {
        if !instruction.is_debug() {
            before.step(at, instruction, context);
            edited.get(at).inspect(|instruction| after.step(at, instruction, context));
            continue;
        }
        for operand in &mut instruction.operands {
            let Some(old) = operand.reg().and_then(RegOperand::phys) else { continue };
            let holds_value = |new: &PhysReg| after.agrees(*new, &before, old);
            if !holds_value(&old) {
                let new = same_shape(old).find(holds_value);
                *operand = new.map_or(Operand::NoReg, |new| RegOperand::read(new).into());
            }
        }
    }
}

fn same_shape(reg: PhysReg) -> impl Iterator<Item = PhysReg> {
    let shape = reg.shape();
    let numbered = (0..32).map(move |number| PhysReg::new(shape, number));
    numbered.filter(move |reg| RegClass::of(shape).contains(*reg))
}

/// What each hardware register holds.
struct Values([Value; Unit::COUNT]);

/// The low `bits` of what `origin` produced.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Value {
    origin: Origin,
    bits: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Entry { unit: usize },
    Def { at: usize, operand: usize, member: usize },
}

impl Values {
    fn on_entry() -> Self {
        Self(std::array::from_fn(|unit| Value { origin: Origin::Entry { unit }, bits: u8::MAX }))
    }

    /// Whether `reg` holds here what `other_reg` holds in `other`.
    fn agrees(&self, reg: PhysReg, other: &Self, other_reg: PhysReg) -> bool {
        let named = |values: &Self, unit: Unit| {
            let value = values.0[unit.index()];
            Value { bits: value.bits.min(reg.shape().bits), ..value }
        };
        reg.members().zip(other_reg.members()).all(|(a, b)| named(self, a) == named(other, b))
    }

    fn step(&mut self, at: usize, instruction: &Instruction, context: &Context) {
        if instruction.operation() == Operation::Kill {
            return;
        }
        let copy = context.as_copy(instruction).filter(|copy| !copy.reads_undef);
        let copied: SmallVec<[(Unit, Value); 4]> = copy.map_or_else(SmallVec::new, |copy| {
            let source = copy.source.reg;
            let values = source.members().map(|unit| self.0[unit.index()]);
            let cut = |value: Value| Value { bits: value.bits.min(source.shape().bits), ..value };
            copy.destination.reg.members().zip(values.map(cut)).collect()
        });
        if let Some(mask) = instruction.mask() {
            for (unit, value) in Unit::all().zip(&mut self.0) {
                value.bits = value.bits.min(mask.kept_bits(unit));
            }
        }
        for (operand, def) in instruction.indexed_regs().filter(|(_, operand)| operand.is_def) {
            for (member, unit) in def.phys().into_iter().flat_map(PhysReg::members).enumerate() {
                self.set(
                    unit,
                    Value { origin: Origin::Def { at, operand, member }, bits: u8::MAX },
                );
            }
        }
        copied.into_iter().for_each(|(unit, value)| self.set(unit, value));
    }

    fn set(&mut self, unit: Unit, value: Value) {
        if unit != Unit::ZERO {
            self.0[unit.index()] = value;
        }
    }
}
