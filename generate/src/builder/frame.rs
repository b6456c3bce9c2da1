//! Stack objects, and other memory about which a pass knows something.

use copyproof_mir::{
    Attribute, Cell, Form, Instruction, Opcode, Operand, RegClass, Shape, VirtReg,
};

use super::{Builder, letter};
use crate::Aim;
use crate::pool::Storage;

/// The size of each object.
const BYTES: u8 = 32;

/// How many variables there are on the stack. After allocation, as many spill slots follow them.
const VARIABLES: usize = 2;

/// An index that keeps invariant loads away from what the other accesses write.
const FAR: i64 = 3000;

impl Builder<'_> {
    pub(super) fn use_frame(&mut self) {
        // Without PHIs, loops count their trips in the frame pointer.
        if self.config.form == Form::NoPhis {
            return self.invariant_load();
        } else if self.mix.aim == Aim::Objects {
            return self.live_object();
        }
        self.declare_objects();
        let (shape, number) = (self.plain_shape(), self.dice.below(VARIABLES));
        let index = self.dice.below(usize::from(BYTES / (shape.bits / 8)).min(3)) as u8;
        let variable = format!("%stack.{number}");
        match self.dice.below(8) {
            0 => {
                let (destination, offset) = (self.destination(Shape::X, &[]), 8 * i64::from(index));
                let inputs =
                    [Operand::Text(variable.into()), Operand::Imm(offset), Operand::Imm(0)];
                self.produce("ADDXri", destination, &inputs);
            }
            1 | 2 => {
                let destination = self.destination(shape, &[]);
                self.access_object("LD", destination, "%fixed-stack.0", index);
            }
            3..=5 if !self.config.has_virtuals() => self.use_slot(VARIABLES + number, shape),
            3 | 4 | 6 => {
                let source = self.source(shape, &[]);
                self.access_object("ST", source, &variable, index);
            }
            _ => {
                let destination = self.destination(shape, &[]);
                self.access_object("LD", destination, &variable, index);
            }
        }
    }

    fn declare_objects(&mut self) {
        if self.function.attribute("stack").is_some() {
            return;
        }
        let entry = |id: usize, (size, alignment): (u32, u32), more: &str| {
            format!("\n  - {{ id: {id}, size: {size}, alignment: {alignment}{more} }}")
        };
        let usual = (u32::from(BYTES), 16);
        let count = if self.config.has_virtuals() { VARIABLES } else { 2 * VARIABLES };
        let kind = |id| if id < VARIABLES { "" } else { ", type: spill-slot" };
        let is_varied = self.mix.aim == Aim::Frames;
        let mut own = |id| {
            entry(
                id,
                if is_varied && id < VARIABLES { self.object_extent() } else { usual },
                kind(id),
            )
        };
        let stack = Attribute { key: "stack".into(), value: (0..count).map(&mut own).collect() };
        let fixed =
            Attribute { key: "fixedStack".into(), value: entry(0, usual, ", isImmutable: true") };
        self.function.attributes.extend([fixed, stack]);
    }

    /// Reloads from a spill slot if that has been written, and else spills to it.
    fn use_slot(&mut self, number: usize, shape: Shape) {
        // Allocated code has no other use for these cells.
        let (cell, slot) = (Cell::of_virtual(VirtReg::new(number), 0), format!("%stack.{number}"));
        if self.state.of(cell).bits >= Some(shape.bits) && self.dice.chance(75) {
            let destination = self.destination(shape, &[]);
            return self.access_object("LD", destination, &slot, 0);
        }
        let source = self.source(shape, &[]);
        self.access_object("ST", source, &slot, 0);
        let written = &mut self.state.of_mut(cell).bits;
        *written = Some(shape.bits).max(*written);
    }

    pub(super) fn access_object(
        &mut self,
        direction: &str,
        place: Storage,
        object: &str,
        index: u8,
    ) {
        let (bits, base) = (place.shape().bits, Operand::Text(object.into()));
        let (verb, word) = if direction == "LD" { ("load", "from") } else { ("store", "into") };
        let offset = if index > 0 { format!(" + {}", index * (bits / 8)) } else { String::new() };
        let memory = format!("{verb} (s{bits}) {word} {object}{offset}");
        self.access_at(direction, place, (base, index.into()), &memory);
    }

    fn access_at(
        &mut self,
        direction: &str,
        place: Storage,
        (base, index): (Operand, i64),
        memory: &str,
    ) {
        let opcode = Opcode::named(&format!("{direction}R{}ui", letter(place.shape())));
        let mut access =
            Instruction::complete(opcode, vec![place.operand.into(), base, Operand::Imm(index)]);
        access.trailer = Some(format!(":: ({memory})").into());
        self.emit_fitted(access);
    }

    pub(super) fn invariant_load(&mut self) {
        let (shape, base) = (self.plain_shape(), self.source(Shape::X, &[]));
        let (destination, index) = (self.destination(shape, &[]), FAR + self.dice.below(2) as i64);
        let memory = format!("dereferenceable invariant load (s{})", shape.bits);
        self.access_at("LD", destination, (base.operand.into(), index), &memory);
    }

    /// Makes a sum, or uses an earlier one as an address. A pass may fold it into the access.
    pub(super) fn address(&mut self) {
        if !self.config.has_virtuals() {
            return self.fresh_copy();
        }
        let known =
            self.addresses.iter().rev().copied().find(|sum| self.state.is_defined(&sum.lanes));
        let sum = known.filter(|_| self.dice.chance(50)).unwrap_or_else(|| self.sum());
        if self.dice.chance(30) {
            return self.stray();
        }
        let (shape, index) = (self.plain_shape(), self.dice.pick(&[0, 0, 0, 1, 31, 4095]));
        let (direction, verb, place) = match self.dice.chance(60) {
            true => ("LD", "load", self.destination(shape, &[])),
            false => ("ST", "store", self.source(shape, &[])),
        };
        self.access_at(
            direction,
            place,
            (sum.operand.into(), index),
            &format!("{verb} (s{})", shape.bits),
        );
    }

    fn sum(&mut self) -> Storage {
        let (base, sum) =
            (self.source(Shape::X, &[]), self.temporary(RegClass::with_stack_pointer(Shape::X)));
        let amount = self.dice.between(0, 4).into();
        let (name, second, modifier) = match self.dice.below(4) {
            0 => ("ADDXrs", self.source(Shape::X, &[]).operand.into(), amount),
            // Extended from a word, with or without its sign.
            1 => (
                "ADDXrx",
                self.source(Shape::W, &[]).operand.into(),
                self.dice.pick(&[2, 6]) << 3 | amount,
            ),
            kind => {
                let constant = Operand::Imm(self.dice.pick(&[1, 8, 16, 255, 256, 4088]));
                (
                    if kind == 2 { "ADDXri" } else { "SUBXri" },
                    constant,
                    self.dice.pick(&[0, 0, 0, 12]),
                )
            }
        };
        self.produce(name, sum, &[base.operand.into(), second, Operand::Imm(modifier)]);
        self.addresses.push(sum);
        sum
    }
}
