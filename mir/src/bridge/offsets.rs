//! Follows the stack pointer through a function that has its prologue, and the registers made from it.

use std::collections::BTreeSet;

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use super::{FrameAddress, Realignment};
use crate::analysis::Footprint;
use crate::opcode::{
    Addressing, IntegerOp, LogicOp, MemoryOp, Role, SecondOperand, decode_logical_immediate,
};
use crate::{
    BlockId, Function, Instruction, InstructionFlags, Location, Opcode, Operation, RegOperand,
    Shape, Unit, UnitSet,
};

/// What is so at one point, on every path to it.
#[derive(Clone, PartialEq)]
pub(super) struct State {
    addresses: SmallVec<[(Unit, FrameAddress); 4]>,
    /// The registers whose values on entry have been stored, and where.
    pub(super) saved: SmallVec<[(Unit, FrameAddress); 12]>,
    /// The registers that some path has written.
    pub(super) written: UnitSet,
    /// Whether some path has given back a part of the frame.
    pub(super) is_leaving: bool,
}

pub(super) struct Offsets<'f> {
    function: &'f Function,
    /// The stack pointer between the prologue and the epilogue.
    body: FrameAddress,
    /// `None` for a block that can't be reached.
    on_entry: IndexVec<BlockId, Option<State>>,
}

fn x_register(operand: &RegOperand) -> Option<Unit> {
    operand.phys().filter(|reg| reg.shape() == Shape::X && !operand.undef).map(|reg| reg.unit(0))
}

fn in_role(instruction: &Instruction, role: Role) -> impl Iterator<Item = &RegOperand> {
    let has_role = move |index| instruction.spec(index).is_some_and(|spec| spec.role == role);
    instruction.indexed_regs().filter(move |(index, _)| has_role(*index)).map(|(_, own)| own)
}

impl State {
    pub(super) fn address_in(&self, unit: Unit) -> Option<FrameAddress> {
        self.addresses.iter().find(|(own, _)| *own == unit).map(|(_, address)| *address)
    }

    fn read(&self, operand: &RegOperand) -> Option<FrameAddress> {
        self.address_in(x_register(operand)?)
    }

    /// Where in the frame `instruction` loads or stores, and what it leaves in its base register.
    pub(super) fn access(
        &self,
        instruction: &Instruction,
    ) -> Option<(MemoryOp, [FrameAddress; 2])> {
        let Operation::Memory(op) = instruction.operation() else { return None };
        let base = self.read(in_role(instruction, Role::Base).find(|own| !own.is_def)?)?;
        let moved =
            |scale: u8| Some(base.plus(instruction.explicit().last()?.imm()? * i64::from(scale)));
        let addresses = match op.addressing {
            Addressing::Base => [base; 2],
            Addressing::Offset { scale } => [moved(scale)?, base],
            Addressing::PreIndex { scale } => [moved(scale)?; 2],
            Addressing::PostIndex { scale } => [base, moved(scale)?],
            Addressing::Indexed | Addressing::BaseThenAdvance => return None,
        };
        Some((op, addresses))
    }

    /// How `instruction` aligns the stack pointer, if it does.
    pub(super) fn realignment(&self, instruction: &Instruction) -> Option<Realignment> {
        let and =
            IntegerOp::Logic { op: LogicOp::And, invert: false, second: SecondOperand::Immediate };
        if instruction.operation() != and.into() || x_register(instruction.reg(0))? != Unit::SP {
            return None;
        }
        let (from, encoded) = (self.read(instruction.reg(1))?, instruction.operands[2].imm()?);
        let alignment = decode_logical_immediate(encoded, 64)?.wrapping_neg();
        let realignment = Realignment { offset: from.offset, alignment, encoded };
        (alignment.is_power_of_two() && from.realignment.is_none()).then_some(realignment)
    }

    /// The register in which `instruction` leaves an address of the frame, and that address.
    fn result(&self, instruction: &Instruction) -> Option<(Unit, FrameAddress)> {
        let immediate = |place: usize| instruction.operands.get(place)?.imm();
        let address = match instruction.operation() {
            _ if instruction.opcode == Opcode::COPY => self.read(instruction.reg(1))?,
            _ if instruction.is_move() => self.read(instruction.reg(2))?,
            Operation::Integer(IntegerOp::Arithmetic {
                subtract,
                second: SecondOperand::Immediate,
            }) => {
                let bytes = immediate(2)? << immediate(3)?;
                self.read(instruction.operands[1].reg()?)?.plus(if subtract {
                    -bytes
                } else {
                    bytes
                })
            }
            Operation::Memory(op) if op.writes_back() => self.access(instruction)?.1[1],
            _ => FrameAddress { realignment: Some(self.realignment(instruction)?), offset: 0 },
        };
        Some((x_register(instruction.reg(0)).filter(|unit| *unit != Unit::ZERO)?, address))
    }

    fn step(&mut self, instruction: &Instruction, body: FrameAddress) {
        if let Some((op, [start, _])) = self.access(instruction).filter(|(op, _)| op.store) {
            let is_hit = |place: FrameAddress| {
                place.above(start).is_some_and(|bytes| (-7..op.size().into()).contains(&bytes))
            };
            self.saved.retain(|(_, place)| !is_hit(*place));
            for (piece, data) in (0..).zip(in_role(instruction, Role::Data)) {
                let unit = data.phys().map(|reg| reg.unit(0)).filter(|_| op.bytes >= 8);
                let unit = unit.filter(|unit| !self.written.contains(*unit));
                self.saved.extend(unit.map(|unit| (unit, start.plus(piece * i64::from(op.bytes)))));
            }
        }
        let (result, old) = (self.result(instruction), self.address_in(Unit::SP));
        let Footprint { mut changes, defs, .. } = Footprint::of(instruction);
        let is_call = instruction.operation() == Operation::Call
            || instruction
                .side_effects()
                .is_some_and(|own| own.calls && !instruction.is_assembly());
        if is_call {
            changes = changes - UnitSet::of(Unit::SP);
        }
        self.addresses.retain(|(unit, _)| !changes.contains(*unit));
        self.addresses.extend(result);
        self.written |= defs;
        if let Some((Unit::SP, new)) = result {
            self.saved.retain(|(_, place)| new.is_at_most(*place));
            self.is_leaving |= instruction.flags.has(InstructionFlags::FRAME_DESTROY);
            self.is_leaving |= !new.is_at_most(body) && old.is_none_or(|old| !new.is_at_most(old));
        }
    }

    /// Says whether that changes anything.
    fn join(&mut self, other: &Self) -> bool {
        let old = self.clone();
        self.addresses.retain(|own| other.addresses.contains(own));
        self.saved.retain(|own| other.saved.contains(own));
        self.written |= other.written;
        self.is_leaving |= other.is_leaving;
        *self != old
    }
}

impl<'f> Offsets<'f> {
    pub(super) fn of(function: &'f Function, body: FrameAddress) -> Self {
        let mut on_entry: IndexVec<BlockId, _> = index_vec![None; function.blocks.len()];
        on_entry[Function::ENTRY] = Some(State {
            addresses: [(Unit::SP, FrameAddress::ON_ENTRY)].into_iter().collect(),
            saved: SmallVec::new(),
            written: UnitSet::EMPTY,
            is_leaving: false,
        });
        let mut pending = BTreeSet::from([Function::ENTRY]);
        while let Some(block) = pending.pop_first() {
            let Some(mut state) = on_entry[block].clone() else { continue };
            let mut pass_on = |state: &State, to: BlockId| {
                let mut state = state.clone();
                let lost = function.blocks[to].set_by_unwinder();
                state.addresses.retain(|(unit, _)| !lost.contains(*unit));
                let is_new = on_entry[to].is_none();
                let is_changed = on_entry[to].get_or_insert_with(|| state.clone()).join(&state);
                pending.extend((is_new || is_changed).then_some(to));
            };
            for (index, instruction) in function.blocks[block].instructions.iter().enumerate() {
                state.step(instruction, body);
                if function.forks_at(Location { block, index }) {
                    function.side_exits(block).into_iter().for_each(|to| pass_on(&state, to));
                }
            }
            function.plain_successors(block).for_each(|to| pass_on(&state, to));
        }
        Self { function, body, on_entry }
    }

    /// Shows `visit` each instruction that can be reached, with the states before and after it.
    pub(super) fn try_each<E>(
        &self,
        mut visit: impl FnMut(Location, [&State; 2]) -> Result<(), E>,
    ) -> Result<(), E> {
        for (block, state) in self.on_entry.iter_enumerated() {
            let Some(mut after) = state.clone() else { continue };
            for (index, instruction) in self.function.blocks[block].instructions.iter().enumerate()
            {
                let before = after.clone();
                after.step(instruction, self.body);
                visit(Location { block, index }, [&before, &after])?;
            }
        }
        Ok(())
    }
}
