//! Runs an original as if it had the frame that its result has laid out.

use copyproof_mir::bridge::{FrameAddress, Placement};
use copyproof_mir::opcode::{IntegerOp, LogicOp, SecondOperand};
use copyproof_mir::{Location, Shape, StackRef, Unit};

use super::opaque::local_block_start;
use super::registers::slot;
use super::{Input, Machine, Observation, Place, Program, UndefAliases};
use crate::semantics::Computation;

fn plus<M: Machine>(machine: &mut M, word: M::Word, bytes: i64) -> M::Word {
    machine.compute(&Computation::offset(bytes), &[Input { word, bits: 64 }], UndefAliases::NONE)
}

fn word_of<M: Machine>(machine: &mut M, address: FrameAddress) -> M::Word {
    let mut word = machine.argument(Unit::SP);
    if let Some(realignment) = address.realignment {
        let and =
            IntegerOp::Logic { op: LogicOp::And, invert: false, second: SecondOperand::Immediate };
        let and = Computation { operation: and.into(), ..Computation::offset(realignment.encoded) };
        let lowered = [Input { word: plus(machine, word, realignment.offset), bits: 64 }];
        word = machine.compute(&and, &lowered, UndefAliases::NONE);
    }
    plus(machine, word, address.offset)
}

impl<'f> Program<'f> {
    /// The result's frame, if this is the original and has none.
    pub(super) fn borrowed_frame(&self) -> Option<&'f Placement> {
        self.prepared.placement.filter(|_| !self.is_result)
    }

    pub(super) fn enter_frame<M: Machine>(&self, machine: &mut M) {
        if let Some(placement) = self.borrowed_frame() {
            let body = word_of(machine, placement.body);
            self.write_result(machine, Unit::SP.into(), Shape::X, body);
        }
    }

    /// The address of a stack object to which the result has given a place.
    pub(super) fn placed_object<M: Machine>(
        &self,
        machine: &mut M,
        id: StackRef,
    ) -> Option<M::Word> {
        if let Some(placement) = self.borrowed_frame() {
            return Some(word_of(machine, *placement.addresses.get(&id)?));
        }
        let block = self.prepared.local_block?;
        let offset = *block.offsets.get(&id)?;
        let start = machine.compute(
            &local_block_start(block.size),
            &self.frame_bases(machine),
            UndefAliases::NONE,
        );
        Some(plus(machine, start, offset))
    }

    /// The stack pointer, as far as it matters to the instruction at `at`, which is no call. What can't
    /// touch the frame may run before the prologue or after the epilogue.
    pub(crate) fn stack_pointer_for<M: Machine>(&self, machine: &M, at: Location) -> M::Word {
        match self.borrowed_frame().is_none_or(|own| own.frame_accesses.contains(&at)) {
            true => slot(machine, Unit::SP.into()).value,
            false => machine.undefined(),
        }
    }

    /// Makes what an exit observes of a function that has its prologue and its epilogue.
    pub(super) fn leave_frame<M: Machine>(
        &self,
        machine: &mut M,
        seen: &mut Vec<Observation<M::Word>>,
    ) {
        let Some(placement) = self.borrowed_frame() else { return };
        seen.retain(|own| own.place != Place::Unit(Unit::SP));
        for reg in &placement.restored {
            let (unit, bits) = (reg.unit(0), reg.shape().bits.min(128));
            if seen.iter().all(|own| own.place != Place::Unit(unit)) {
                let (place, word) = (Place::Unit(unit), machine.argument(unit));
                seen.push(Observation { place, cell: Some(unit.into()), bits, word });
            }
        }
    }
}
