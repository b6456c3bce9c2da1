//! Plain loads and stores, which give any place a value or observe it.

use copyproof_mir::{Bank, Instruction, Opcode, Operand, Operation, PhysReg, Shape};

use super::{Builder, letter};
use crate::pool::Storage;

impl Builder<'_> {
    /// Loads the members of `place` that have undefined bits.
    pub(super) fn define(&mut self, place: Storage) {
        let lacking: Vec<Storage> =
            self.members(place).filter(|member| !self.state.is_defined(&member.lanes)).collect();
        if lacking.len() == place.lanes.cells().len() {
            self.load(place);
        } else {
            lacking.into_iter().for_each(|member| self.load(member));
        }
    }

    pub(super) fn load(&mut self, place: Storage) {
        self.access("LD", place);
    }

    pub(super) fn store(&mut self, place: Storage) {
        self.access("ST", place);
    }

    fn access(&mut self, direction: &str, place: Storage) {
        let shape = place.shape();
        if shape.is_scalable() {
            return self.access_scalable(direction, place);
        }
        // A tuple's access has no offset, so only another base gives it other data.
        let varied = self.mix.awaits_frame || shape.count > 1 && self.dice.chance(75);
        let is_address = |this: &Self, base: &Storage| this.state.is_defined(&base.lanes);
        let base = if varied { self.find(Shape::X, is_address) } else { None };
        let base = base.unwrap_or_else(|| self.spare_base());
        let mut operands = vec![place.operand.into(), base.operand.into()];
        let name = if shape.count == 1 {
            operands.push(Operand::Imm(self.dice.below(32) as i64));
            format!("{direction}R{}ui", letter(shape))
        } else if shape.bank == Bank::Vector {
            let count = ["Two", "Three", "Four"][usize::from(shape.count) - 2];
            format!("{direction}1{count}v{}d", shape.bits / 64)
        } else {
            let members: Vec<Storage> = self.members(place).collect();
            return members.into_iter().for_each(|member| self.access(direction, member));
        };
        self.emit_fitted(Instruction::complete(Opcode::named(&name), operands));
    }

    /// An address that is there whatever the pool holds.
    fn spare_base(&mut self) -> Storage {
        if !self.mix.awaits_frame {
            return Storage::physical(PhysReg::SP);
        }
        let base = self.find(Shape::X, |this, own| !this.state.is_defined(&own.lanes));
        let base = base.expect("no general register of the pool is defined");
        self.produce("MOVZXi", base, &[Operand::Imm(0x4000), Operand::Imm(16)]);
        base
    }

    pub(super) fn add_memory_operand(&mut self, instruction: &mut Instruction) {
        if let Operation::Memory(op) = instruction.operation()
            && instruction.trailer.is_none()
            && self.dice.chance(self.mix.memory_operands)
        {
            let volatile = if self.dice.chance(10) { "volatile " } else { "" };
            let (kind, bits) = (if op.store { "store" } else { "load" }, u32::from(op.size()) * 8);
            // An alignment that is left out is the size, which needn't be a power of two.
            let align = if bits > 8 { ", align 1" } else { "" };
            instruction.trailer = Some(format!(":: ({volatile}{kind} (s{bits}){align})").into());
        }
    }

    /// The single registers that make up `place`.
    pub(super) fn members(&self, place: Storage) -> impl Iterator<Item = Storage> {
        (0..place.lanes.cells().len()).map(move |member| {
            let (cell, shape) = (place.lanes.cells()[member], place.shape().times(1));
            let physical = cell.unit().map(|unit| Storage::physical(unit.register(shape.bits)));
            let view = physical.or_else(|| self.view(cell, shape));
            view.expect("the members of a place are places")
        })
    }
}
