//! Instructions on general registers.

use copyproof_mir::InstructionFlags;
use copyproof_mir::opcode::{
    BitfieldOp, IntegerOp, SecondOperand, ShiftOp, decode_logical_immediate,
};

use super::flags::{self, Sum};
use super::{Computation, Port, logic};
use crate::value::{Bits, Value};

pub(super) fn evaluate<B: Bits>(op: IntegerOp, c: &Computation, inputs: &[Value<B>]) -> Value<B> {
    let constant = |value: i64| Value::constant(c.bits, value as u128);
    match (op, inputs) {
        (IntegerOp::Arithmetic { subtract, second }, [a, rest @ ..]) => {
            let b = match second {
                SecondOperand::Immediate => {
                    Value::constant(a.width(), (c.immediates[0] << c.immediates[1]) as u128)
                }
                SecondOperand::Shifted => shifted(&rest[0], c.immediate(0)),
                SecondOperand::Extended => extended(&rest[0], c.immediate(0), a.width()),
            };
            sum(c, a, &b, subtract, None)
        }
        (IntegerOp::WithCarry { subtract }, [a, b, nzcv]) => {
            sum(c, a, b, subtract, Some(&nzcv.bit(flags::CARRY)))
        }
        (IntegerOp::Logic { op, invert, .. }, [a, rest @ ..]) => {
            let b = rest.first().map(|b| shifted(b, c.immediate(0))).unwrap_or_else(|| {
                let mask = decode_logical_immediate(c.immediates[0], a.width());
                Value::constant(a.width(), mask.expect("the verifier checks immediates").into())
            });
            let result = logic(op, invert, a, &b);
            if c.port == Port::Flags { flags::of_logic(&result) } else { result }
        }
        (IntegerOp::MoveWide { invert }, []) => {
            let placed = c.immediates[0] << c.immediates[1];
            constant(if invert { !placed } else { placed })
        }
        (IntegerOp::MoveKeep, [old]) => {
            old.insert(c.immediate(1), &Value::constant(16, c.immediates[0] as u128))
        }
        (IntegerOp::MoveImmediate, []) => constant(c.immediates[0]),
        (IntegerOp::MoveBits, [source]) => source.clone(),
        (IntegerOp::Bitfield(op), _) => bitfield(op, inputs, c.immediate(0), c.immediate(1)),
        (IntegerOp::Extract, [high, low]) => low.window(high, c.immediate(0)),
        (IntegerOp::Shift(op), [value, amount]) => value.shift_by(op, amount),
        (IntegerOp::Divide { signed: false }, [a, b]) => a.divide(b),
        (IntegerOp::Divide { signed: true }, [a, b]) => {
            let magnitude = a.absolute().divide(&b.absolute());
            a.sign().xor(&b.sign()).choose(&magnitude.negate(), &magnitude)
        }
        (IntegerOp::MultiplyAdd { subtract, signed }, [a, b, addend]) => addend.add_or_subtract(
            &a.resize(c.bits, signed).multiply(&b.resize(c.bits, signed)),
            subtract,
        ),
        (IntegerOp::MultiplyHigh { signed }, [a, b]) => {
            a.resize(128, signed).multiply(&b.resize(128, signed)).extract(64, 64)
        }
        (IntegerOp::Select { invert, increment }, [a, b, condition]) => {
            let b = if invert { &b.not() } else { b };
            condition.choose(a, &b.add(&constant(increment.into())))
        }
        (IntegerOp::ConditionalCompare { subtract }, [a, register @ .., condition]) => {
            let b = register
                .first()
                .cloned()
                .unwrap_or_else(|| Value::constant(a.width(), c.immediates[0] as u128));
            let otherwise = constant(c.immediates[1 - register.len()]);
            condition.choose(&Sum::of(a, &b, subtract, None).flags(), &otherwise)
        }
        (IntegerOp::LeadingZeros, [value]) => leading_zeros(value, c.bits),
        (IntegerOp::LeadingSigns, [value]) => {
            let changes = value.extract(1, c.bits - 1).xor(&value.extract(0, c.bits - 1));
            leading_zeros(&changes, c.bits)
        }
        (IntegerOp::Reverse { element, container }, [value]) => Value::gather(
            value.elements(container).map(|part| Value::gather(part.elements(element).rev())),
        ),
        _ => unreachable!("{op:?} does not take {} inputs", inputs.len()),
    }
}

fn sum<B: Bits>(
    c: &Computation,
    a: &Value<B>,
    b: &Value<B>,
    subtract: bool,
    carry: Option<&Value<B>>,
) -> Value<B> {
    let sum = Sum::of(a, b, subtract, carry);
    if c.port == Port::Flags {
        return sum.flags();
    }
    let overflows = c.promises.has(InstructionFlags::NSW).then(|| sum.overflow());
    let wraps = c.promises.has(InstructionFlags::NUW).then(|| sum.carry());
    let wraps = wraps.map(|carry| if subtract { carry.not() } else { carry });
    match overflows.into_iter().chain(wraps).reduce(|a, b| a.or(&b)) {
        Some(is_broken) if c.port == Port::BrokenPromise => is_broken,
        Some(is_broken) => sum.result.poisoned_by(&is_broken),
        None => sum.result,
    }
}

fn shifted<B: Bits>(value: &Value<B>, shift: u8) -> Value<B> {
    let kinds = [ShiftOp::Left, ShiftOp::Right, ShiftOp::SignedRight, ShiftOp::Rotate];
    value.shift(kinds[usize::from(shift >> 6)], shift & 63)
}

fn extended<B: Bits>(value: &Value<B>, extend: u8, width: u8) -> Value<B> {
    let (source_bits, signed) = (8 << (extend >> 3 & 3), extend >> 5 == 1);
    value.extract(0, source_bits).resize(width, signed).shift(ShiftOp::Left, extend & 7)
}

/// Moves bits `rotation` to `top` down to bit 0, or if `top` is lower, bits 0 to `top` upwards.
fn bitfield<B: Bits>(op: BitfieldOp, inputs: &[Value<B>], rotation: u8, top: u8) -> Value<B> {
    let source = &inputs[inputs.len() - 1];
    let width = source.width();
    let (field, lowest) = match top.checked_sub(rotation) {
        Some(span) => (source.extract(rotation, span + 1), 0),
        None => (source.extract(0, top + 1), width - rotation),
    };
    match op {
        BitfieldOp::Insert => inputs[0].insert(lowest, &field),
        _ => field.resize(width, op == BitfieldOp::Signed).shift(ShiftOp::Left, lowest),
    }
}

fn leading_zeros<B: Bits>(value: &Value<B>, result_bits: u8) -> Value<B> {
    let count = |zeros: u8| Value::constant(8, zeros.into());
    let width = value.width();
    let zeros = (0..width)
        .fold(count(width), |below, bit| value.bit(bit).choose(&count(width - 1 - bit), &below));
    zeros.resize(result_bits, false)
}
