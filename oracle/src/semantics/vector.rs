//! Integer NEON instructions.

use copyproof_mir::opcode::{LaneOp, ShiftOp, VectorKind, VectorOp};

use super::{Computation, logic};
use crate::value::{Bits, Value};

pub(super) fn evaluate<B: Bits>(op: VectorOp, c: &Computation, inputs: &[Value<B>]) -> Value<B> {
    let (element, amount) = (op.element, c.immediate(0));
    let lanes = c.bits / element;
    let each = |lane: &dyn Fn(u8) -> Value<B>| Value::gather((0..lanes).map(lane));
    let at = |input: usize, lane: u8| inputs[input].element(element, lane);
    let last = inputs.len().wrapping_sub(1);
    let immediate = || {
        let shifted = Value::constant(element, u128::from(amount) << c.immediate(1));
        each(&|_| shifted.clone())
    };
    match op.kind {
        VectorKind::Lanewise(op) => each(&|i| lane(op, &at(0, i), &at(last, i), amount)),
        VectorKind::Accumulate { op, subtract } => each(&|i| {
            at(0, i).add_or_subtract(&lane(op, &at(1, i), &at(last, i), amount), subtract)
        }),
        VectorKind::Logic { op, invert } => logic(op, invert, &inputs[0], &inputs[1]),
        VectorKind::Not => inputs[0].not(),
        VectorKind::BitSelect => select_bits(&inputs[0], &inputs[1], &inputs[2]),
        VectorKind::BitInsert { invert } => {
            let [mask, set, clear] = insert_as_select(invert);
            select_bits(&inputs[mask], &inputs[set], &inputs[clear])
        }
        VectorKind::ShiftInsert(op) => {
            let kept = Value::constant(element, u128::MAX).shift(op, amount).not();
            each(&|i| at(0, i).and(&kept).or(&at(1, i).shift(op, amount)))
        }
        VectorKind::Zip { upper } => {
            each(&|i| at(usize::from(i % 2), i / 2 + u8::from(upper) * lanes / 2))
        }
        VectorKind::Unzip { odd } => {
            each(&|i| at(usize::from(2 * i / lanes), 2 * i % lanes + u8::from(odd)))
        }
        VectorKind::Transpose { odd } => {
            each(&|i| at(usize::from(i % 2), i / 2 * 2 + u8::from(odd)))
        }
        VectorKind::Window => inputs[0].window(&inputs[1], 8 * amount),
        VectorKind::Narrow { upper } => {
            let narrowed = Value::gather(inputs[last].elements(element).step_by(2));
            if upper { inputs[0].insert(64, &narrowed) } else { narrowed }
        }
        VectorKind::Widen { signed, upper } => {
            let half = inputs[0].element(64, upper.into());
            let widen =
                |narrow: Value<B>| narrow.resize(2 * element, signed).shift(ShiftOp::Left, amount);
            Value::gather(half.elements(element).map(widen))
        }
        // A general register as the source has no lane immediate, and reads as lane 0.
        VectorKind::Insert => inputs[0].insert(amount * element, &at(1, c.immediate(1))),
        VectorKind::Broadcast => each(&|_| at(0, amount)),
        VectorKind::ReadLane { signed } => at(0, amount).resize(c.bits, signed),
        VectorKind::Lookup { keep } => {
            let table = &inputs[usize::from(keep)..last];
            each(&|i| look_up(table, &at(last, i), if keep { at(0, i) } else { Value::zero(8) }))
        }
        VectorKind::MoveByteMask => {
            let byte = |i: u8| Value::constant(8, u128::from(amount >> (i % 8) & 1) * 0xff);
            Value::gather((0..c.bits / 8).map(byte))
        }
        VectorKind::MoveImmediate { invert: false } => immediate(),
        VectorKind::MoveImmediate { invert: true } => immediate().not(),
        VectorKind::ModifyImmediate { clear: false } => inputs[0].or(&immediate()),
        VectorKind::ModifyImmediate { clear: true } => inputs[0].and(&immediate().not()),
    }
}

fn lane<B: Bits>(op: LaneOp, a: &Value<B>, b: &Value<B>, amount: u8) -> Value<B> {
    let everywhere = |bit: Value<B>| bit.resize(a.width(), true);
    match op {
        LaneOp::Add => a.add(b),
        LaneOp::Subtract => a.subtract(b),
        LaneOp::Multiply => a.multiply(b),
        LaneOp::Equal => everywhere(a.xor(b).is_zero()),
        LaneOp::Test => everywhere(a.and(b).is_zero().not()),
        LaneOp::Greater { signed, or_equal: false } => everywhere(b.less_than(a, signed)),
        LaneOp::Greater { signed, or_equal: true } => everywhere(a.less_than(b, signed).not()),
        LaneOp::Extreme { signed, minimum: true } => a.less_than(b, signed).choose(a, b),
        LaneOp::Extreme { signed, minimum: false } => a.less_than(b, signed).choose(b, a),
        LaneOp::Distance { signed } => {
            a.less_than(b, signed).choose(&b.subtract(a), &a.subtract(b))
        }
        LaneOp::Negate => a.negate(),
        LaneOp::Absolute => a.absolute(),
        LaneOp::Shift(op) => a.shift(op, amount),
    }
}

/// The order in which BSL would take the inputs of BIT, or of BIF.
pub(super) fn insert_as_select(invert: bool) -> [usize; 3] {
    if invert { [2, 0, 1] } else { [2, 1, 0] }
}

fn select_bits<B: Bits>(mask: &Value<B>, set: &Value<B>, clear: &Value<B>) -> Value<B> {
    // The last term keeps a bit defined where both choices are one, whatever the mask is.
    mask.and(set).or(&mask.not().and(clear)).or(&set.and(clear))
}

/// Byte `index` of `table`, or `outside` if the table is too short.
fn look_up<B: Bits>(table: &[Value<B>], index: &Value<B>, outside: Value<B>) -> Value<B> {
    let within = |register: &Value<B>| {
        (0..4).rev().fold(register.clone(), |bytes, bit| {
            let half = bytes.width() / 2;
            index.bit(bit).choose(&bytes.element(half, 1), &bytes.element(half, 0))
        })
    };
    (0..).zip(table).fold(outside, |earlier, (number, register)| {
        let is_here = index.extract(4, 4).xor(&Value::constant(4, number)).is_zero();
        is_here.choose(&within(register), &earlier)
    })
}
