//! Integer NEON instructions.

use super::operand::{RM, RN, def, old, range, src, stepped};
use super::{LaneOp, LogicOp, OperandSpec, ShiftOp, Table, VectorKind, VectorOp};
use crate::{Bank, Shape};

/// A way to divide a D or Q register into elements.
#[derive(Clone, Copy)]
pub(super) struct Arrangement {
    pub(super) shape: Shape,
    pub(super) element: u8,
}

pub(super) const ARRANGEMENTS: [Arrangement; 8] = {
    const fn of(shape: Shape, element: u8) -> Arrangement {
        Arrangement { shape, element }
    }
    let (d, q) = (Shape::D, Shape::Q);
    [of(d, 8), of(q, 8), of(d, 16), of(q, 16), of(d, 32), of(q, 32), of(d, 64), of(q, 64)]
};

impl Arrangement {
    fn lanes(self) -> u8 {
        self.shape.bits / self.element
    }

    /// Such as `v4i32`.
    fn type_name(self) -> String {
        format!("v{}i{}", self.lanes(), self.element)
    }

    /// Such as `v4s`.
    pub(super) fn assembly_name(self) -> String {
        format!("v{}{}", self.lanes(), ['b', 'h', 's', 'd'][self.size() as usize])
    }

    /// The bit that selects a Q register.
    pub(super) fn q(self) -> u32 {
        u32::from(self.shape == Shape::Q) << 30
    }

    pub(super) fn size(self) -> u32 {
        (self.element / 8).ilog2()
    }

    fn op(self, kind: VectorKind) -> VectorOp {
        VectorOp { kind, element: self.element }
    }

    /// The result, its old value if it is `tied`, then `sources` registers.
    fn operands(self, tied: bool, sources: usize) -> Vec<OperandSpec> {
        let sources = [RN, RM].into_iter().take(sources).map(|field| src(self.shape, field));
        [def(self.shape)].into_iter().chain(tied.then(|| old(self.shape))).chain(sources).collect()
    }

    /// The index of an element of a Q register, in the `imm5` field.
    fn lane(self) -> OperandSpec {
        let size = self.size() as u8;
        range(0, i64::from(128 / self.element) - 1).at(17 + size, 4 - size)
    }

    /// The bit of `imm5` that gives the element's size.
    fn lane_size(self) -> u32 {
        1 << (16 + self.size())
    }

    /// The general register that holds one element.
    fn general(self) -> Shape {
        if self.element == 64 { Shape::X } else { Shape::W }
    }
}

const UNSIGNED: u32 = 1 << 29;

pub(super) fn add(table: &mut Table) {
    for arrangement in ARRANGEMENTS.into_iter().filter(|arrangement| arrangement.lanes() > 1) {
        add_lanewise(table, arrangement);
        add_shifts(table, arrangement);
        add_broadcasts(table, arrangement);
        if arrangement.shape == Shape::Q {
            add_lane_moves(table, arrangement);
        }
        if arrangement.element < 64 {
            add_resizes(table, arrangement);
            add_immediates(table, arrangement);
        }
        if arrangement.element == 8 {
            add_bitwise(table, arrangement);
            add_lookups(table, arrangement);
        }
    }
    let byte_mask = VectorOp { kind: VectorKind::MoveByteMask, element: 64 };
    table.add("MOVID", byte_mask, 0x2f00_e400, [def(Shape::D), byte()]);
    table.add("MOVIv2d_ns", byte_mask, 0x6f00_e400, [def(Shape::Q), byte()]);
}

fn byte() -> OperandSpec {
    range(0, 255).split((5, 5), (16, 3))
}

fn add_lanewise(table: &mut Table, a: Arrangement) {
    use LaneOp::*;
    use VectorKind::{Accumulate, Lanewise, Transpose, Unzip, Zip};
    let mut rows = vec![
        ("ADD", 0x20_8400, Lanewise(Add)),
        ("SUB", UNSIGNED | 0x20_8400, Lanewise(Subtract)),
        ("CMTST", 0x20_8c00, Lanewise(Test)),
        ("CMEQ", UNSIGNED | 0x20_8c00, Lanewise(Equal)),
        ("CMGT", 0x20_3400, Lanewise(Greater { signed: true, or_equal: false })),
        ("CMGE", 0x20_3c00, Lanewise(Greater { signed: true, or_equal: true })),
        ("CMHI", UNSIGNED | 0x20_3400, Lanewise(Greater { signed: false, or_equal: false })),
        ("CMHS", UNSIGNED | 0x20_3c00, Lanewise(Greater { signed: false, or_equal: true })),
        ("ABS", 0x20_b800, Lanewise(Absolute)),
        ("NEG", UNSIGNED | 0x20_b800, Lanewise(Negate)),
        ("UZP1", 0x1800, Unzip { odd: false }),
        ("UZP2", 0x5800, Unzip { odd: true }),
        ("TRN1", 0x2800, Transpose { odd: false }),
        ("TRN2", 0x6800, Transpose { odd: true }),
        ("ZIP1", 0x3800, Zip { upper: false }),
        ("ZIP2", 0x7800, Zip { upper: true }),
    ];
    if a.element < 64 {
        let accumulate = |op, subtract| Accumulate { op, subtract };
        rows.extend([
            ("MUL", 0x20_9c00, Lanewise(Multiply)),
            ("MLA", 0x20_9400, accumulate(Multiply, false)),
            ("MLS", UNSIGNED | 0x20_9400, accumulate(Multiply, true)),
            ("SMAX", 0x20_6400, Lanewise(Extreme { signed: true, minimum: false })),
            ("SMIN", 0x20_6c00, Lanewise(Extreme { signed: true, minimum: true })),
            ("UMAX", UNSIGNED | 0x20_6400, Lanewise(Extreme { signed: false, minimum: false })),
            ("UMIN", UNSIGNED | 0x20_6c00, Lanewise(Extreme { signed: false, minimum: true })),
            ("SABD", 0x20_7400, Lanewise(Distance { signed: true })),
            ("UABD", UNSIGNED | 0x20_7400, Lanewise(Distance { signed: false })),
            ("SABA", 0x20_7c00, accumulate(Distance { signed: true }, false)),
            ("UABA", UNSIGNED | 0x20_7c00, accumulate(Distance { signed: false }, false)),
        ]);
    }
    for (name, variant, kind) in rows {
        let sources = if matches!(kind, Lanewise(Absolute | Negate)) { 1 } else { 2 };
        let operands = a.operands(matches!(kind, Accumulate { .. }), sources);
        let word = 0x0e00_0000 | a.q() | a.size() << 22 | variant;
        table.add(format!("{name}{}", a.type_name()), a.op(kind), word, operands);
    }
}

fn add_bitwise(table: &mut Table, a: Arrangement) {
    let logic = |op, invert| VectorKind::Logic { op, invert };
    let rows = [
        ("AND", logic(LogicOp::And, false)),
        ("BIC", logic(LogicOp::And, true)),
        ("ORR", logic(LogicOp::Or, false)),
        ("ORN", logic(LogicOp::Or, true)),
        ("EOR", logic(LogicOp::Xor, false)),
        ("BSL", VectorKind::BitSelect),
        ("BIT", VectorKind::BitInsert { invert: false }),
        ("BIF", VectorKind::BitInsert { invert: true }),
    ];
    let name = |stem| format!("{stem}{}", a.type_name());
    for (row, (stem, kind)) in (0..).zip(rows) {
        let word = 0x0e20_1c00 | a.q() | (row / 4 * UNSIGNED) | (row % 4) << 22;
        table.add(name(stem), a.op(kind), word, a.operands(row > 4, 2));
    }
    table.add(name("NOT"), a.op(VectorKind::Not), 0x2e20_5800 | a.q(), a.operands(false, 1));
    let start = range(0, i64::from(a.lanes()) - 1).at(11, 4);
    let operands = a.operands(false, 2).into_iter().chain([start]);
    table.add(name("EXT"), a.op(VectorKind::Window), 0x2e00_0000 | a.q(), operands);
}

fn add_lookups(table: &mut Table, a: Arrangement) {
    for (registers, count) in (1..).zip(["One", "Two", "Three", "Four"]) {
        for (stem, keep) in [("TBL", false), ("TBX", true)] {
            let sources = [src(Shape::Q.times(registers), RN), src(a.shape, RM)];
            let word = 0x0e00_0000 | a.q() | u32::from(registers - 1) << 13 | u32::from(keep) << 12;
            let name = format!("{stem}{}{count}", a.type_name());
            let operands = a.operands(keep, 0).into_iter().chain(sources);
            table.add(name, a.op(VectorKind::Lookup { keep }), word, operands);
        }
    }
}

/// The amount of a shift by immediate. The field holds the element's size just above it.
fn shift_amount(a: Arrangement, left: bool) -> OperandSpec {
    let (element, width) = (i64::from(a.element), a.element.ilog2() as u8);
    if left {
        range(0, element - 1).at(16, width)
    } else {
        range(1, element).negated().at(16, width)
    }
}

fn shift_word(a: Arrangement) -> u32 {
    0x0f00_0400 | a.q() | u32::from(a.element) << 16
}

fn add_shifts(table: &mut Table, a: Arrangement) {
    use ShiftOp::{Left, Right, SignedRight};
    let plain = |op| VectorKind::Lanewise(LaneOp::Shift(op));
    let accumulate = |op| VectorKind::Accumulate { op: LaneOp::Shift(op), subtract: false };
    for (stem, variant, kind, left) in [
        ("SHL", 0x5000, plain(Left), true),
        ("SSHR", 0, plain(SignedRight), false),
        ("USHR", UNSIGNED, plain(Right), false),
        ("SSRA", 0x1000, accumulate(SignedRight), false),
        ("USRA", UNSIGNED | 0x1000, accumulate(Right), false),
        ("SLI", UNSIGNED | 0x5000, VectorKind::ShiftInsert(Left), true),
        ("SRI", UNSIGNED | 0x4000, VectorKind::ShiftInsert(Right), false),
    ] {
        let tied = !matches!(kind, VectorKind::Lanewise(_));
        let operands = a.operands(tied, 1).into_iter().chain([shift_amount(a, left)]);
        let name = format!("{stem}{}_shift", a.type_name());
        table.add(name, a.op(kind), shift_word(a) | variant, operands);
    }
}

/// Narrowing and widening. Their Q forms work on the upper half of the narrow side.
fn add_resizes(table: &mut Table, a: Arrangement) {
    let upper = a.shape == Shape::Q;
    let operands = a.operands(upper, 0).into_iter().chain([src(Shape::Q, RN)]);
    let word = 0x0e21_2800 | a.q() | a.size() << 22;
    table.add(format!("XTN{}", a.type_name()), a.op(VectorKind::Narrow { upper }), word, operands);
    for (stem, variant, signed) in [("SSHLL", 0xa000, true), ("USHLL", UNSIGNED | 0xa000, false)] {
        let operands = [def(Shape::Q), src(a.shape, RN), shift_amount(a, true)];
        let name = format!("{stem}{}_shift", a.type_name());
        table.add(
            name,
            a.op(VectorKind::Widen { signed, upper }),
            shift_word(a) | variant,
            operands,
        );
    }
}

fn add_broadcasts(table: &mut Table, a: Arrangement) {
    let (op, word) = (a.op(VectorKind::Broadcast), 0x0e00_0400 | a.q() | a.lane_size());
    let name = |source| format!("DUP{}{source}", a.type_name());
    table.add(name("gpr"), op, word | 0x800, [def(a.shape), src(a.general(), RN)]);
    table.add(name("lane"), op, word, [def(a.shape), src(Shape::Q, RN), a.lane()]);
}

fn add_lane_moves(table: &mut Table, a: Arrangement) {
    let (element, size) = (a.element, a.size() as u8);
    let insert =
        |source: &[OperandSpec]| [&[def(Shape::Q), old(Shape::Q), a.lane()], source].concat();
    let op = a.op(VectorKind::Insert);
    let from_general = insert(&[src(a.general(), RN)]);
    table.add(format!("INSvi{element}gpr"), op, 0x4e00_1c00 | a.lane_size(), from_general);
    let source_lane = range(0, i64::from(a.lanes()) - 1).at(11 + size, 4 - size);
    let from_lane = insert(&[src(Shape::Q, RN), source_lane]);
    table.add(format!("INSvi{element}lane"), op, 0x6e00_0400 | a.lane_size(), from_lane);

    let mut read = |name, signed, word: u32, to: Shape| {
        let word = word | a.lane_size() | u32::from(to == Shape::X) << 30;
        let op = a.op(VectorKind::ReadLane { signed });
        // LLVM 13 calls the scalar DUP `CPY`.
        let since = if to.bank == Bank::Vector { 14 } else { 0 };
        table.add(name, op, word, [def(to), src(Shape::Q, RN), a.lane()]).since = since;
    };
    read(format!("UMOVvi{element}"), false, 0x0e00_3c00, a.general());
    read(format!("DUPi{element}"), false, 0x5e00_0400, Shape { bits: element, ..Shape::Q });
    for to in [Shape::W, Shape::X].into_iter().filter(|to| to.bits > element) {
        read(format!("SMOVvi{element}to{}", to.bits), true, 0x0e00_2c00, to);
    }
}

fn add_immediates(table: &mut Table, a: Arrangement) {
    if a.element == 8 {
        let op = a.op(VectorKind::MoveImmediate { invert: false });
        let name = format!("MOVI{}_ns", a.assembly_name());
        table.add(name, op, 0x0f00_e400 | a.q(), [def(a.shape), byte()]);
        return;
    }
    let shift = stepped(0, i64::from(a.element) - 8, 8).at(13, 2);
    let word = 0x0f00_0400 | a.q() | u32::from(a.element == 16) << 15;
    for (stem, variant, kind) in [
        ("MOVI", 0, VectorKind::MoveImmediate { invert: false }),
        ("MVNI", UNSIGNED, VectorKind::MoveImmediate { invert: true }),
        ("ORR", 0x1000, VectorKind::ModifyImmediate { clear: false }),
        ("BIC", UNSIGNED | 0x1000, VectorKind::ModifyImmediate { clear: true }),
    ] {
        let tied = matches!(kind, VectorKind::ModifyImmediate { .. });
        let operands = a.operands(tied, 0).into_iter().chain([byte(), shift]);
        table.add(format!("{stem}{}", a.type_name()), a.op(kind), word | variant, operands);
    }
}
