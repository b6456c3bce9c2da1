//! Edges that no plain branch makes: to a landing pad, and from `asm goto`.

use copyproof_mir::{BlockId, Instruction, Opcode, Operand, RegMask, Shape};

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
