//! Accesses that lie next to each other, which a pass may pair, merge or reorder.

use copyproof_mir::{Bank, Instruction, Opcode, Operand, PhysReg, Shape};

use super::machine::zero;
use super::{Builder, letter};
use crate::pool::Storage;

/// What an opcode's name says of the data, the shape of its register, and its bytes.
type Width = (&'static str, Shape, u8);

const NARROW: [Width; 3] = [("BB", Shape::W, 1), ("HH", Shape::W, 2), ("W", Shape::W, 4)];

impl Builder<'_> {
    pub(super) fn neighbours(&mut self) {
        let base = match self.dice.chance(self.mix.special) {
            true => Storage::physical(PhysReg::SP),
            false => self.source(Shape::X, &[]),
        };
        let (mut width, mut stores) = (self.width(), self.dice.chance(50));
        let (zeros, step) = (self.dice.chance(20), self.dice.pick(&[1, 1, 1, -1, -1, 0, 2]));
        let mut index = self.dice.pick(&[0, 0, 0, 1, 2, 3, -1, -2, 30, 62, 63, 64, 254]);
        self.maybe_advance(base, width, 15);
        for _ in 0..self.dice.pick(&[1, 2, 2, 2, 3, 4]) {
            if base.operand.phys() != Some(PhysReg::SP) && !self.state.is_defined(&base.lanes) {
                return;
            }
            let offset = index * i64::from(width.2);
            self.neighbour((base, offset), width, stores, zeros);
            index += step;
            match self.dice.below(10) {
                0 | 1 => self.stray(),
                2 => stores = !stores,
                // The same bytes again, or a part of them.
                3 => {
                    (width, stores) = (self.width(), !stores);
                    index = offset / i64::from(width.2) + self.dice.below(2) as i64;
                }
                _ => {}
            }
        }
        self.maybe_advance(base, width, 30);
    }

    fn width(&mut self) -> Width {
        let shape = self.plain_shape();
        match (shape.bank, letter(shape)) {
            (Bank::General, 'W') => self.dice.pick(&NARROW),
            (Bank::General, _) if self.dice.chance(15) => ("SW", shape, 4),
            (Bank::General, _) => ("X", shape, 8),
            _ => (
                ["B", "H", "S", "D", "Q"][(shape.bits / 8).ilog2() as usize],
                shape,
                shape.bits / 8,
            ),
        }
    }

    fn neighbour(
        &mut self,
        (base, offset): (Storage, i64),
        width: Width,
        stores: bool,
        zeros: bool,
    ) {
        let (suffix, shape, bytes) = if stores && width.0 == "SW" { NARROW[2] } else { width };
        let keeps_base = [base];
        let data = match stores {
            true if zeros && shape.bank == Bank::General => zero(shape),
            true => self.source(shape, &[]),
            false if self.dice.chance(10) => self.destination(shape, &[]),
            false => self.destination(shape, &keeps_base),
        };
        let (direction, verb) = if stores { ("ST", "store") } else { ("LD", "load") };
        let (name, immediate) = match offset < 0 || offset < 256 && self.dice.chance(20) {
            true => (format!("{direction}UR{suffix}i"), offset.max(-256)),
            false => (format!("{direction}R{suffix}ui"), (offset / i64::from(bytes)).min(4095)),
        };
        let operands = vec![data.operand.into(), base.operand.into(), Operand::Imm(immediate)];
        let mut access = Instruction::complete(Opcode::named(&name), operands);
        // The rest get what the mix gives any access.
        if self.dice.chance(92) {
            access.trailer = Some(format!(":: ({verb} (s{}))", 8 * u32::from(bytes)).into());
        }
        self.emit_fitted(access);
    }

    /// Moves `base` by what an access could add to it by itself, or nearly so.
    fn maybe_advance(&mut self, base: Storage, (_, _, bytes): Width, percent: u8) {
        if base.operand.phys() == Some(PhysReg::SP)
            || !self.state.is_defined(&base.lanes)
            || !self.dice.chance(percent)
        {
            return;
        }
        let amount = i64::from(bytes) * self.dice.pick(&[1, 1, 2, 2, 3, 16, 64]);
        let (name, shift) = (
            self.dice.pick(&["ADDXri", "ADDXri", "SUBXri"]),
            if self.dice.chance(5) { 12 } else { 0 },
        );
        self.produce(name, base, &[base.operand.into(), Operand::Imm(amount), Operand::Imm(shift)]);
    }
}
