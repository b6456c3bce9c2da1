//! Edges that no plain branch makes: to a landing pad, from `asm goto`, and through a table.

use copyproof_mir::{
    Attribute, Bank, BlockId, Instruction, Opcode, Operand, RegMask, RegOperand, Shape, Unit,
};

use super::Builder;
use crate::plan::Arrival;
use crate::pool::Storage;

impl Builder<'_> {
    /// Ends the block with a call that may throw to `pad`.
    pub(super) fn throw(&mut self, pad: BlockId) {
        self.label();
        self.call_with(&RegMask::standard().into(), true);
        self.finish_fork(pad, " (landing-pad)");
    }

    pub(super) fn go_to(&mut self, target: BlockId) {
        self.assembly(Some(target));
        self.finish_fork(target, " (machine-block-address-taken, inlineasm-br-indirect-target)");
    }

    /// Ends the block with a jump through a table, to `target` or to the next block. It is for allocated code.
    pub(super) fn jump_through_table(&mut self, target: BlockId) {
        let (next, number) = (self.block + 1, self.function.jump_tables().len());
        let [table, place] =
            [16, 17].map(|own| Storage::physical(Unit::new(Bank::General, own).whole()));
        let (value, index) =
            (self.source(Shape::X, &[]), self.destination(Shape::X, &[table, place]));
        // The mask is 3.
        self.produce("ANDXri", index, &[value.operand.into(), Operand::Imm(0x1001)]);
        let name = |flags: &str| Operand::Text(format!("{flags}%jump-table.{number}").into());
        let halves = ["target-flags(aarch64-page) ", "target-flags(aarch64-pageoff, aarch64-nc) "];
        self.produce("MOVaddrJT", table, &halves.map(name));
        let scratch = self.destination(Shape::X, &[table, place, index]);
        let defs = [place, scratch].map(|own| RegOperand { early_clobber: true, ..self.def(own) });
        let operands = defs.into_iter().chain([table.operand, index.operand]).map(Operand::from);
        self.emit(Instruction::new(
            Opcode::named("JumpTableDest32"),
            operands.chain([name("")]).collect(),
        ));
        self.state.forget(scratch.first());
        self.emit_named("BR", [place.operand.into()]);
        self.state.forget(place.first());
        self.state.forget(table.first());

        let mut entries =
            [target, next, self.dice.pick(&[target, next]), self.dice.pick(&[target, next])];
        entries.rotate_left(self.dice.below(4));
        let blocks = entries.map(|own| format!("'%bb.{}'", own.index())).join(", ");
        if number == 0 {
            let value = "\n  kind: label-difference32\n  entries:".into();
            self.function.attributes.push(Attribute { key: "jumpTable".into(), value });
        }
        let tables = self.function.attributes.iter_mut().filter(|own| own.key == "jumpTable");
        tables.for_each(|own| {
            own.value += &format!("\n    - {{ id: {number}, blocks: [ {blocks} ] }}")
        });
        self.function.blocks[self.block].listed_successors =
            Some(vec![(next, None), (target, None)]);
    }

    fn finish_fork(&mut self, target: BlockId, attributes: &str) {
        let (blocks, next) = (&mut self.function.blocks, self.block + 1);
        blocks[self.block].listed_successors = Some(vec![(next, None), (target, None)]);
        blocks[target].label = Some(attributes.into());
        self.emit_named("B", [Operand::Block(next)]);
    }

    /// One of the labels by which the unwinder knows a call or a landing pad.
    pub(super) fn label(&mut self) {
        let number = self.function.instruction_count();
        let symbol = Operand::Text(format!("<mcsymbol .Ltmp{number}>").into());
        self.emit(Instruction::new(Opcode::named("EH_LABEL"), vec![symbol]));
    }

    /// Opens a block that a fork leads to, and takes the values that come along.
    pub(super) fn arrive(&mut self, arrival: Arrival) {
        let block = self.block;
        let results = self.arriving.extract_if(.., |(target, _)| *target == block);
        let mut values: Vec<Storage> = results.map(|(_, value)| value).collect();
        if arrival == Arrival::Thrown {
            self.label();
            for unit in (self.function.blocks[block].set_by_unwinder() - self.reserved).iter() {
                self.state.of_mut(unit.into()).bits = Some(Shape::X.bits);
                values.extend(self.dice.chance(50).then(|| Storage::physical(unit.whole())));
            }
        }
        for value in values {
            let destination = self.destination(value.shape(), &[]);
            self.emit_copy(destination, value.operand);
        }
    }
}
