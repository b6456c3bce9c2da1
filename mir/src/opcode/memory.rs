//! Loads and stores.

use super::operand::{RA, RD, RM, RN, range, signed, unsigned};
use super::vector::ARRANGEMENTS;
use super::{Addressing, Layout, MemoryOp, OperandSpec, RegSpec, Role, Table};
use crate::Shape;

pub(super) fn add(table: &mut Table) {
    add_singles(table);
    add_pairs(table);
    for store in [false, true] {
        for registers in 1..=4 {
            add_structures(table, store, registers);
            add_lanes(table, store, registers);
        }
    }
}

fn base() -> RegSpec {
    RegSpec { role: Role::Base, ..RegSpec::read(Shape::X, RN).or_sp() }
}

fn offset(shape: Shape) -> OperandSpec {
    OperandSpec::Reg(RegSpec { role: Role::Offset, ..RegSpec::read(shape, RM) })
}

fn data(store: bool, shape: Shape, field: u8) -> OperandSpec {
    let spec = RegSpec::read(shape, field);
    if store { OperandSpec::Reg(spec) } else { spec.written() }
}

/// The operands in LLVM's order: the new base, if it is written back, `data`, the base, `rest`.
fn operands(op: MemoryOp, data: &[OperandSpec], rest: &[OperandSpec]) -> Vec<OperandSpec> {
    if !op.writes_back() {
        return [data, &[OperandSpec::Reg(base())], rest].concat();
    }
    let early_clobber = op.addressing != Addressing::BaseThenAdvance;
    [&[RegSpec { early_clobber, ..base() }.written()], data, &[base().tied(0)], rest].concat()
}

fn mnemonic(store: bool) -> &'static str {
    if store { "ST" } else { "LD" }
}

fn add_singles(table: &mut Table) {
    const SIGNED_TO_X: u32 = 2 << 22;
    const SIGNED_TO_W: u32 = 3 << 22;
    const VECTOR: u32 = 1 << 26;
    let plain = [
        ("BB", Shape::W, 1, 0),
        ("HH", Shape::W, 2, 0),
        ("W", Shape::W, 4, 0),
        ("X", Shape::X, 8, 0),
        ("B", Shape::B, 1, VECTOR),
        ("H", Shape::H, 2, VECTOR),
        ("S", Shape::S, 4, VECTOR),
        ("D", Shape::D, 8, VECTOR),
        ("Q", Shape::Q, 16, VECTOR | 2 << 22),
    ];
    let single = |store, signed, bytes| MemoryOp {
        store,
        addressing: Addressing::Base,
        layout: Layout::Plain { signed },
        registers: 1,
        bytes,
    };
    for (suffix, shape, bytes, variant) in plain {
        add_single(table, suffix, shape, single(true, false, bytes), variant);
        add_single(table, suffix, shape, single(false, false, bytes), variant | 1 << 22);
    }
    for (suffix, shape, bytes, variant) in [
        ("SBW", Shape::W, 1, SIGNED_TO_W),
        ("SBX", Shape::X, 1, SIGNED_TO_X),
        ("SHW", Shape::W, 2, SIGNED_TO_W),
        ("SHX", Shape::X, 2, SIGNED_TO_X),
        ("SW", Shape::X, 4, SIGNED_TO_X),
    ] {
        add_single(table, suffix, shape, single(false, true, bytes), variant);
    }
}

/// Adds one access in each of its addressing modes.
fn add_single(table: &mut Table, suffix: &str, shape: Shape, op: MemoryOp, variant: u32) {
    let variant = variant | (op.bytes.ilog2() & 3) << 30;
    let indexed = |shape| vec![offset(shape), unsigned(15, 1), unsigned(12, 1)];
    for (stem, form, addressing, word, rest) in [
        ("R", "ui", Addressing::Offset { scale: op.bytes }, 0x3900_0000, vec![unsigned(10, 12)]),
        ("UR", "i", Addressing::Offset { scale: 1 }, 0x3800_0000, vec![signed(12, 9)]),
        ("R", "post", Addressing::PostIndex { scale: 1 }, 0x3800_0400, vec![signed(12, 9)]),
        ("R", "pre", Addressing::PreIndex { scale: 1 }, 0x3800_0c00, vec![signed(12, 9)]),
        ("R", "roW", Addressing::Indexed, 0x3820_4800, indexed(Shape::W)),
        ("R", "roX", Addressing::Indexed, 0x3820_6800, indexed(Shape::X)),
    ] {
        let op = MemoryOp { addressing, ..op };
        let name = format!("{}{stem}{suffix}{form}", mnemonic(op.store));
        table.add(name, op, word | variant, operands(op, &[data(op.store, shape, RD)], &rest));
    }
}

fn add_pairs(table: &mut Table) {
    for (suffix, shape, bytes, word) in [
        ("W", Shape::W, 4, 0x2800_0000),
        ("SW", Shape::X, 4, 0x6800_0000),
        ("X", Shape::X, 8, 0xa800_0000),
        ("S", Shape::S, 4, 0x2c00_0000),
        ("D", Shape::D, 8, 0x6c00_0000),
        ("Q", Shape::Q, 16, 0xac00_0000),
    ] {
        let extends = suffix == "SW";
        for store in [false, true].into_iter().filter(|store| !(*store && extends)) {
            for (form, mode, addressing) in [
                ("post", 1, Addressing::PostIndex { scale: bytes }),
                ("i", 2, Addressing::Offset { scale: bytes }),
                ("pre", 3, Addressing::PreIndex { scale: bytes }),
            ] {
                let layout = Layout::Plain { signed: extends };
                let op = MemoryOp { store, addressing, layout, registers: 2, bytes };
                let pair = [data(store, shape, RD), data(store, shape, RA)];
                let word = word | mode << 23 | u32::from(!store) << 22;
                let name = format!("{}P{suffix}{form}", mnemonic(store));
                table.add(name, op, word, operands(op, &pair, &[signed(15, 7)]));
            }
        }
    }
}

/// Adds a NEON access that has no offset, and its `_POST` form.
fn add_with_post(table: &mut Table, name: &str, op: MemoryOp, word: u32, data: &[OperandSpec]) {
    let word = word | u32::from(!op.store) << 22;
    table.add(name, op, word, operands(op, data, &[]));

    let op = MemoryOp { addressing: Addressing::BaseThenAdvance, ..op };
    // The new base goes first, so a tie to the loaded register moves along.
    let moved = data.iter().map(|spec| match spec {
        OperandSpec::Reg(reg) if reg.tied_to.is_some() => reg.tied(1),
        _ => *spec,
    });
    let operands = operands(op, &moved.collect::<Vec<_>>(), &[offset(Shape::X)]);
    table.add(format!("{name}_POST"), op, word | 1 << 23, operands);
}

/// The bits that tell a single-structure access how many registers it has.
fn register_count_bits(registers: u8) -> u32 {
    let extra = u32::from(registers) - 1;
    (extra & 1) << 21 | (extra >> 1) << 13
}

fn add_structures(table: &mut Table, store: bool, registers: u8) {
    let index = usize::from(registers) - 1;
    let (ld, count) = (mnemonic(store), ["One", "Two", "Three", "Four"][index]);
    for arrangement in ARRANGEMENTS {
        let (shape, element) = (arrangement.shape, arrangement.element);
        let suffix = arrangement.assembly_name();
        let size = arrangement.q() | arrangement.size() << 10;
        let tuple = [data(store, shape.times(registers), RD)];
        let op = |layout, bytes| MemoryOp {
            store,
            addressing: Addressing::Base,
            layout,
            registers,
            bytes,
        };

        let whole = op(Layout::Plain { signed: false }, shape.bits / 8);
        let word = 0x0c00_0000 | size | [0x7000, 0xa000, 0x6000, 0x2000][index];
        add_with_post(table, &format!("{ld}1{count}{suffix}"), whole, word, &tuple);
        if registers > 1 && element < shape.bits {
            let interleaved = op(Layout::Interleaved { element }, shape.bits / 8);
            let word = 0x0c00_0000 | size | (4 - u32::from(registers)) << 14;
            add_with_post(
                table,
                &format!("{ld}{registers}{count}{suffix}"),
                interleaved,
                word,
                &tuple,
            );
        }
        if !store {
            let word = 0x0d00_c000 | size | register_count_bits(registers);
            let replicated = op(Layout::Replicated, element / 8);
            add_with_post(table, &format!("LD{registers}R{suffix}"), replicated, word, &tuple);
        }
    }
}

fn add_lanes(table: &mut Table, store: bool, registers: u8) {
    let shape = Shape::Q.times(registers);
    for (log_bytes, variant) in (0u8..).zip([0, 0x4000, 0x8000, 0x8400]) {
        let bytes = 1 << log_bytes;
        let lane =
            range(0, 16 / i64::from(bytes) - 1).split((10 + log_bytes, 3 - log_bytes), (30, 1));
        let kept = (!store).then(|| RegSpec::read(shape, RD).tied(0));
        let data: Vec<_> = [data(store, shape, RD)].into_iter().chain(kept).chain([lane]).collect();
        let op = MemoryOp {
            store,
            addressing: Addressing::Base,
            layout: Layout::Lane,
            registers,
            bytes,
        };
        let name = format!("{}{registers}i{}", mnemonic(store), bytes * 8);
        add_with_post(
            table,
            &name,
            op,
            0x0d00_0000 | variant | register_count_bits(registers),
            &data,
        );
    }
}
