//! SVE's vectors and predicates. Their instructions are opaque, so a few of each sort will do.

use copyproof_mir::{Instruction, Opcode, Operand, PhysReg, RegClass, RegOperand, Shape};

use super::Builder;
use crate::pool::Storage;

impl Builder<'_> {
    pub(super) fn access_scalable(&mut self, direction: &str, place: Storage) {
        let opcode = Opcode::named(&format!("{direction}R_ZXI"));
        for member in self.members(place).collect::<Vec<_>>() {
            let index = Operand::Imm(self.dice.below(8) as i64);
            let operands = vec![member.operand.into(), RegOperand::read(PhysReg::SP).into(), index];
            self.emit_fitted(Instruction::complete(opcode, operands));
        }
    }

    pub(super) fn compute_scalable(&mut self, place: Storage) {
        for member in self.members(place).collect::<Vec<_>>() {
            if self.dice.chance(35) {
                let constant = Operand::Imm(self.dice.below(4) as i64);
                self.produce("DUP_ZI_S", member, &[constant, Operand::Imm(0)]);
            } else {
                let inputs = [(); 2].map(|()| self.source(Shape::Z, &[]).operand.into());
                let name = self.dice.pick(&["ADD_ZZZ_D", "EOR_ZZZ", "ZIP1_ZZZ_S"]);
                self.produce(name, member, &inputs);
            }
        }
    }

    /// Copies a predicate or a pair of them, or counts the active elements of one.
    pub(super) fn predicate(&mut self) {
        let shape = Shape::P.times(self.dice.between(1, self.mix.most_predicates));
        let source = self.some_predicate(shape);
        for member in self.members(source).collect::<Vec<_>>() {
            if !self.state.is_defined(&member.lanes) || self.dice.chance(15) {
                let pattern = Operand::Imm(self.dice.pick(&[1, 2, 3, 4, 31]));
                let name = self.dice.pick(&["PTRUE_B", "PTRUE_S"]);
                self.produce(name, member, &[pattern]);
            }
        }
        let mut read = source;
        if self.dice.chance(60) {
            read = self.some_predicate(shape);
            self.emit_copy(read, source.operand);
        }
        if self.dice.chance(70) {
            let members: Vec<_> = self.members(read).collect();
            let (member, count) = (self.dice.pick(&members), self.destination(Shape::X, &[]));
            self.produce("CNTP_XPP_B", count, &[member.operand.into(), member.operand.into()]);
        }
    }

    fn some_predicate(&mut self, shape: Shape) -> Storage {
        let number = self.dice.between(0, 2);
        if !self.config.has_virtuals() {
            // Calls keep the predicates from the fourth on.
            return Storage::physical(PhysReg::new(shape, 2 + number));
        }
        let known = self.predicates.iter().filter(|own| own.shape() == shape).nth(number.into());
        known.copied().unwrap_or_else(|| {
            let variable = self.temporary(RegClass::of(shape));
            self.predicates.push(variable);
            variable
        })
    }
}
