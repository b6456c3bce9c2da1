//! Instructions on general registers, and the moves between banks.

use super::operand::{RA, RD, RM, RN, def, old, range, src, src_or_sp, stepped, unsigned};
use super::{
    BitfieldOp, ImmSpec, IntegerOp, Legal, LogicOp, OperandSpec, RegSpec, SecondOperand, ShiftOp,
    Table,
};
use crate::{PhysReg, Shape};

/// Each width's letter in opcode names, its registers, and its `sf` bit.
pub(super) const WIDTHS: [Width; 2] = [('W', Shape::W, 0), ('X', Shape::X, 1 << 31)];

type Width = (char, Shape, u32);

pub(super) fn add(table: &mut Table) {
    for width in WIDTHS {
        add_arithmetic(table, width);
        add_logic(table, width);
        add_constants(table, width);
        add_bitfields(table, width);
        add_products(table, width);
        add_conditionals(table, width);
        add_unary(table, width);
    }
    add_long_products(table);
    for (name, encoding, to, from) in [
        ("FMOVWSr", 0x1e27_0000, Shape::S, Shape::W),
        ("FMOVSWr", 0x1e26_0000, Shape::W, Shape::S),
        ("FMOVXDr", 0x9e67_0000, Shape::D, Shape::X),
        ("FMOVDXr", 0x9e66_0000, Shape::X, Shape::D),
        ("FMOVSr", 0x1e20_4000, Shape::S, Shape::S),
        ("FMOVDr", 0x1e60_4000, Shape::D, Shape::D),
    ] {
        table.add(name, IntegerOp::MoveBits, encoding, [def(to), src(from, RN)]);
    }
}

/// The result of a form that can write SP, unless it sets the flags.
fn def_or_sp(shape: Shape, sets_flags: bool) -> OperandSpec {
    if sets_flags { def(shape) } else { RegSpec::read(shape, RD).or_sp().written() }
}

fn binary(shape: Shape) -> [OperandSpec; 3] {
    [def(shape), src(shape, RN), src(shape, RM)]
}

/// Adds the `rs` form of `name`, and the `rr` form that leaves out the shift.
fn add_shifted(table: &mut Table, name: &str, op: IntegerOp, word: u32, shape: Shape, flags: bool) {
    let kinds = if matches!(op, IntegerOp::Logic { .. }) { 4 } else { 3 };
    let shift = ImmSpec::new(Legal::Shift { bits: shape.bits, kinds }).split((10, 6), (22, 2));
    table.add(format!("{name}rr"), op, word, binary(shape)).setting_flags_if(flags);
    let operands = binary(shape).into_iter().chain([shift]);
    table.add(format!("{name}rs"), op, word, operands).setting_flags_if(flags);
}

fn add_arithmetic(table: &mut Table, (r, shape, sf): Width) {
    for (subtract, flags) in [(false, false), (false, true), (true, false), (true, true)] {
        let variant = sf | u32::from(subtract) << 30 | u32::from(flags) << 29;
        let s = if flags { "S" } else { "" };
        let name = format!("{}{s}{r}", if subtract { "SUB" } else { "ADD" });
        let op = |second| IntegerOp::Arithmetic { subtract, second };
        let (result, first) = (def_or_sp(shape, flags), src_or_sp(shape));

        let operands = [result, first, unsigned(10, 12), stepped(0, 12, 12).at(22, 1)];
        table
            .add(format!("{name}ri"), op(SecondOperand::Immediate), 0x1100_0000 | variant, operands)
            .setting_flags_if(flags);
        add_shifted(table, &name, op(SecondOperand::Shifted), 0x0b00_0000 | variant, shape, flags);
        for (form, source) in [("rx", Shape::W), ("rx64", Shape::X)] {
            if source.bits <= shape.bits {
                let extend = ImmSpec::new(Legal::Extend { wide: source == Shape::X }).at(10, 6);
                let operands = [result, first, src(source, RM), extend];
                let (op, word) = (op(SecondOperand::Extended), 0x0b20_0000 | variant);
                table.add(format!("{name}{form}"), op, word, operands).setting_flags_if(flags);
            }
        }

        let name = format!("{}{s}{r}r", if subtract { "SBC" } else { "ADC" });
        table
            .add(name, IntegerOp::WithCarry { subtract }, 0x1a00_0000 | variant, binary(shape))
            .setting_flags_if(flags)
            .reading(PhysReg::NZCV);
    }
}

fn add_logic(table: &mut Table, (r, shape, sf): Width) {
    let rows = [
        ("AND", "BIC", LogicOp::And),
        ("ORR", "ORN", LogicOp::Or),
        ("EOR", "EON", LogicOp::Xor),
        ("ANDS", "BICS", LogicOp::And),
    ];
    for (opc, (plain, inverted, op)) in (0..).zip(rows) {
        let (variant, flags) = (sf | opc << 29, opc == 3);
        for (name, invert) in [(plain, false), (inverted, true)] {
            let op = IntegerOp::Logic { op, invert, second: SecondOperand::Shifted };
            let word = 0x0a00_0000 | variant | u32::from(invert) << 21;
            add_shifted(table, &format!("{name}{r}"), op, word, shape, flags);
        }
        let op = IntegerOp::Logic { op, invert: false, second: SecondOperand::Immediate };
        let mask = ImmSpec::new(Legal::Logical { bits: shape.bits }).at(10, 13);
        let operands = [def_or_sp(shape, flags), src(shape, RN), mask];
        table
            .add(format!("{plain}{r}ri"), op, 0x1200_0000 | variant, operands)
            .setting_flags_if(flags);
    }
}

fn add_constants(table: &mut Table, (r, shape, sf): Width) {
    let (half, shift) = (unsigned(5, 16), stepped(0, i64::from(shape.bits) - 16, 16).at(21, 2));
    for (name, invert, word) in [("MOVN", true, 0x1280_0000), ("MOVZ", false, 0x5280_0000)] {
        let op = IntegerOp::MoveWide { invert };
        table.add(format!("{name}{r}i"), op, word | sf, [def(shape), half, shift]);
    }
    let operands = [def(shape), old(shape), half, shift];
    table.add(format!("MOVK{r}i"), IntegerOp::MoveKeep, 0x7280_0000 | sf, operands);

    let any =
        if sf == 0 { range(i32::MIN.into(), u32::MAX.into()) } else { range(i64::MIN, i64::MAX) };
    let name = format!("MOVi{}imm", shape.bits);
    table.pseudo(name, IntegerOp::MoveImmediate, [def(shape), any.unencoded()]);
}

fn add_bitfields(table: &mut Table, (r, shape, sf): Width) {
    // These encodings repeat `sf` in their N bit.
    let width = sf | sf >> 9;
    let position = |lowest| range(0, i64::from(shape.bits) - 1).at(lowest, 6);
    let rows =
        [("SBFM", BitfieldOp::Signed), ("BFM", BitfieldOp::Insert), ("UBFM", BitfieldOp::Unsigned)];
    for (opc, (name, op)) in (0..).zip(rows) {
        let kept = (op == BitfieldOp::Insert).then(|| old(shape));
        let rest = [src(shape, RN), position(16), position(10)];
        let operands = [def(shape)].into_iter().chain(kept).chain(rest);
        let word = 0x1300_0000 | width | opc << 29;
        table.add(format!("{name}{r}ri"), IntegerOp::Bitfield(op), word, operands);
    }
    let operands = binary(shape).into_iter().chain([position(10)]);
    table.add(format!("EXTR{r}rri"), IntegerOp::Extract, 0x1380_0000 | width, operands);

    let rows = [
        ("LSLV", ShiftOp::Left),
        ("LSRV", ShiftOp::Right),
        ("ASRV", ShiftOp::SignedRight),
        ("RORV", ShiftOp::Rotate),
    ];
    for (kind, (name, op)) in (0..).zip(rows) {
        let word = 0x1ac0_2000 | sf | kind << 10;
        table.add(format!("{name}{r}r"), IntegerOp::Shift(op), word, binary(shape));
    }
}

fn add_products(table: &mut Table, (r, shape, sf): Width) {
    for (name, signed) in [("UDIV", false), ("SDIV", true)] {
        let word = 0x1ac0_0800 | sf | u32::from(signed) << 10;
        table.add(format!("{name}{r}r"), IntegerOp::Divide { signed }, word, binary(shape));
    }
    for (name, subtract) in [("MADD", false), ("MSUB", true)] {
        let op = IntegerOp::MultiplyAdd { subtract, signed: false };
        let word = 0x1b00_0000 | sf | u32::from(subtract) << 15;
        table.add(
            format!("{name}{r}rrr"),
            op,
            word,
            binary(shape).into_iter().chain([src(shape, RA)]),
        );
    }
}

fn add_long_products(table: &mut Table) {
    for (sign, signed) in [('S', true), ('U', false)] {
        let variant = u32::from(!signed) << 23;
        for (name, subtract) in [("MADD", false), ("MSUB", true)] {
            let word = 0x9b20_0000 | variant | u32::from(subtract) << 15;
            let operands = [def(Shape::X), src(Shape::W, RN), src(Shape::W, RM), src(Shape::X, RA)];
            let op = IntegerOp::MultiplyAdd { subtract, signed };
            table.add(format!("{sign}{name}Lrrr"), op, word, operands);
        }
        let op = IntegerOp::MultiplyHigh { signed };
        table.add(format!("{sign}MULHrr"), op, 0x9b40_7c00 | variant, binary(Shape::X));
    }
}

fn add_conditionals(table: &mut Table, (r, shape, sf): Width) {
    let condition = unsigned(12, 4);
    for (name, invert, increment) in [
        ("CSEL", false, false),
        ("CSINC", false, true),
        ("CSINV", true, false),
        ("CSNEG", true, true),
    ] {
        let word = 0x1a80_0000 | sf | u32::from(invert) << 30 | u32::from(increment) << 10;
        let operands = binary(shape).into_iter().chain([condition]);
        let op = IntegerOp::Select { invert, increment };
        table.add(format!("{name}{r}r"), op, word, operands).reading(PhysReg::NZCV);
    }
    for (name, subtract) in [("CCMN", false), ("CCMP", true)] {
        for (form, bit, second) in [('r', 0, src(shape, RM)), ('i', 1 << 11, unsigned(16, 5))] {
            let word = 0x3a40_0000 | sf | u32::from(subtract) << 30 | bit;
            let operands = [src(shape, RN), second, unsigned(0, 4), condition];
            table
                .add(
                    format!("{name}{r}{form}"),
                    IntegerOp::ConditionalCompare { subtract },
                    word,
                    operands,
                )
                .writing(PhysReg::NZCV)
                .reading(PhysReg::NZCV);
        }
    }
}

fn add_unary(table: &mut Table, (r, shape, sf): Width) {
    let bytes_within = |container| IntegerOp::Reverse { element: 8, container };
    let mut rows = vec![
        ("RBIT", 0, IntegerOp::Reverse { element: 1, container: shape.bits }),
        ("REV16", 1, bytes_within(16)),
        ("REV", if sf == 0 { 2 } else { 3 }, bytes_within(shape.bits)),
        ("CLZ", 4, IntegerOp::LeadingZeros),
        ("CLS", 5, IntegerOp::LeadingSigns),
    ];
    if shape == Shape::X {
        rows.push(("REV32", 2, bytes_within(32)));
    }
    for (name, opc, op) in rows {
        table.add(
            format!("{name}{r}r"),
            op,
            0x5ac0_0000 | sf | opc << 10,
            [def(shape), src(shape, RN)],
        );
    }
}
