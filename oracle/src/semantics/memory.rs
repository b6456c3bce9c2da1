//! Addresses, and how registers map to the bytes that loads and stores move.
//!
//! An access is cut into as many equal pieces as it has registers, so that each fits a value.

use copyproof_mir::opcode::{Addressing, Layout, MemoryOp, ShiftOp};

use super::{Computation, Port};
use crate::value::{Bits, Value};

pub(super) fn evaluate<B: Bits>(op: MemoryOp, c: &Computation, inputs: &[Value<B>]) -> Value<B> {
    match c.port {
        Port::Result(register) => loaded(op, c, inputs, register),
        Port::Stored(piece) => stored(op, c, inputs, piece),
        _ => address(op, c, inputs),
    }
}

fn address<B: Bits>(op: MemoryOp, c: &Computation, inputs: &[Value<B>]) -> Value<B> {
    let scaled = |scale: u8| Value::constant(64, (c.immediates[0] * i64::from(scale)) as u128);
    let offset = match (op.addressing, c.port) {
        (Addressing::Offset { scale } | Addressing::PreIndex { scale }, _)
        | (Addressing::PostIndex { scale }, Port::NewBase) => scaled(scale),
        (Addressing::Indexed, _) => {
            let shift = c.immediate(1) * op.bytes.ilog2() as u8;
            inputs[1].resize(64, c.immediate(0) == 1).shift(ShiftOp::Left, shift)
        }
        (Addressing::BaseThenAdvance, Port::NewBase) => {
            inputs.get(1).cloned().unwrap_or_else(|| Value::constant(64, op.size().into()))
        }
        _ => Value::zero(64),
    };
    inputs[0].add(&offset)
}

fn loaded<B: Bits>(op: MemoryOp, c: &Computation, inputs: &[Value<B>], register: u8) -> Value<B> {
    match (op.layout, inputs) {
        (Layout::Interleaved { element }, pieces) => {
            let lanes = c.bits / element;
            let places = (0..lanes).map(|lane| lane * op.registers + register);
            Value::gather(
                places.map(|place| {
                    pieces[usize::from(place / lanes)].element(element, place % lanes)
                }),
            )
        }
        (Layout::Plain { signed }, [piece]) => piece.resize(c.bits, signed),
        (Layout::Replicated, [piece]) => {
            Value::gather((0..c.bits / piece.width()).map(|_| piece.clone()))
        }
        (Layout::Lane, [piece, old]) => old.insert(c.immediate(0) * piece.width(), piece),
        _ => unreachable!("{op:?} does not take {} inputs", inputs.len()),
    }
}

fn stored<B: Bits>(op: MemoryOp, c: &Computation, registers: &[Value<B>], piece: u8) -> Value<B> {
    match op.layout {
        Layout::Interleaved { element } => {
            let lanes = c.bits / element;
            let places = piece * lanes..(piece + 1) * lanes;
            let source = |place: u8| {
                registers[usize::from(place % op.registers)].element(element, place / op.registers)
            };
            Value::gather(places.map(source))
        }
        Layout::Lane => registers[0].element(c.bits, c.immediate(0)),
        Layout::Plain { .. } | Layout::Replicated => registers[0].extract(0, c.bits),
    }
}
