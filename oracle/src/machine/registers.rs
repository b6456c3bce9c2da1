//! The rules for reading, writing, copying and losing registers.

use copyproof_mir::{BlockId, Cell, Instruction, Operation, RegOperand, Shape, Unit, UnitSet};
use smallvec::SmallVec;

use super::{Input, Machine, Program, Slot};
use crate::transfer::{Transfer, Transfers};

impl Program<'_> {
    /// The value of one member of `operand`.
    pub(super) fn read<M: Machine>(
        &self,
        machine: &M,
        operand: &RegOperand,
        member: usize,
    ) -> Input<M::Word> {
        let lanes = self.function.lanes(operand);
        let word = if operand.undef {
            machine.undefined()
        } else {
            slot(machine, lanes.cells()[member]).value
        };
        Input { word, bits: lanes.shape.bits }
    }

    /// Passes from block `from`, or from the caller, into block `to`.
    pub(crate) fn enter<M: Machine>(&self, machine: &mut M, from: Option<BlockId>, to: BlockId) {
        if let Some(from) = from {
            copy(machine, &Transfers::on_edge(self.function, from, to), |_| {});
        }
        let live_bits = self.live_bits(to);
        for unit in Unit::all() {
            keep_low_bits(machine, unit, live_bits[unit.index()]);
        }
    }

    /// How many low bits of each hardware register are still defined on entry to `block`.
    pub(crate) fn live_bits(&self, block: BlockId) -> [u8; Unit::COUNT] {
        let mut bits = [0; Unit::COUNT];
        let whole = if self.function.tracks_liveness { self.abi.reserved } else { UnitSet::ALL };
        let listed = self.function.blocks[block].live_ins.iter().chain(&self.abi.restored).copied();
        for reg in listed.chain(whole.iter().map(Unit::whole)) {
            reg.members()
                .for_each(|unit| bits[unit.index()] = bits[unit.index()].max(reg.shape().bits));
        }
        bits
    }

    /// An `undef` def of a part of a virtual register discards the other members.
    pub(super) fn discard_for_undef_defs<M: Machine>(
        &self,
        machine: &mut M,
        instruction: &Instruction,
    ) {
        for def in instruction.defs().filter(|def| def.undef && def.sub.is_some()) {
            for cell in self.function.whole_lanes(def.reg).cells() {
                machine.clear(*cell);
            }
        }
    }

    /// An `implicit-def` gives no value. It ends the lanes that the instruction neither wrote
    /// nor names in an implicit use.
    pub(super) fn apply_implicit_defs<M: Machine>(
        &self,
        machine: &mut M,
        instruction: &Instruction,
    ) {
        let covering = |operand: &RegOperand, cell: &Cell| {
            let lanes = self.function.lanes(operand);
            lanes.cells().contains(cell).then_some(lanes.shape.bits)
        };
        for def in instruction.defs().filter(|def| def.implicit) {
            let lanes = self.function.lanes(def);
            for cell in lanes.cells() {
                let written = instruction
                    .defs()
                    .any(|def| !def.implicit && covering(def, cell).is_some())
                    || *cell == Unit::NZCV.into() && instruction.opcode.facts().sets_flags()
                    || *cell == Unit::SP.into() && instruction.operation() == Operation::CallFrame;
                let uses = instruction.reads().filter(|operand| operand.implicit);
                let kept = uses.filter_map(|operand| covering(operand, cell)).max().unwrap_or(0);
                if !written && kept < lanes.shape.bits {
                    undefine(machine, *cell, kept, lanes.shape.bits);
                }
            }
        }
    }
}

/// The zero register counts as zeroed from its first bit, so a narrow copy of it is zero too.
pub(super) fn slot<M: Machine>(machine: &M, cell: Cell) -> Slot<M::Word> {
    if cell == Unit::ZERO.into() {
        Slot { value: machine.zero(), rest: machine.zero() }
    } else {
        machine.slot(cell)
    }
}

/// A real instruction's result, which zeroes the rest of its hardware register.
pub(super) fn write_result<M: Machine>(machine: &mut M, cell: Cell, shape: Shape, value: M::Word) {
    let (undefined, zero) = (machine.undefined(), machine.zero());
    let slot = match shape.is_narrow() {
        true => Slot {
            value: machine.splice(&value, shape.bits, &zero),
            rest: machine.splice(&undefined, shape.bits, &zero),
        },
        false => Slot { value, rest: undefined },
    };
    machine.set_slot(cell, slot);
}

/// A value that promises nothing about the bits above it.
pub(super) fn write_foreign<M: Machine>(machine: &mut M, cell: Cell, value: M::Word, bits: u8) {
    let rest = machine.undefined();
    let value = machine.splice(&value, bits, &rest);
    machine.set_slot(cell, Slot { value, rest });
}

/// Reads every source, calls `between`, then writes every destination.
pub(super) fn copy<M: Machine>(
    machine: &mut M,
    transfers: &Transfers,
    between: impl FnOnce(&mut M),
) {
    let read = |transfer: &Transfer| transfer.from.map(|cell| slot(machine, cell));
    let sources: SmallVec<[_; 4]> = transfers.0.iter().map(read).collect();
    between(machine);
    for (Transfer { to, shape, same_bank, .. }, source) in transfers.0.iter().zip(sources) {
        match source {
            Some(Slot { value, rest }) if *same_bank => {
                let value = if shape.is_narrow() {
                    machine.splice(&value, shape.bits, &rest)
                } else {
                    value
                };
                machine.set_slot(*to, Slot { value, rest });
            }
            Some(source) => write_foreign(machine, *to, source.value, shape.bits),
            None => machine.clear(*to),
        }
    }
}

pub(super) fn keep_low_bits<M: Machine>(machine: &mut M, unit: Unit, bits: u8) {
    if bits == 0 {
        machine.clear(unit.into());
    } else if bits < unit.bank().bits() {
        undefine(machine, unit.into(), bits, 128);
    }
}

/// Makes bits `start` up to `end` of `cell` undefined.
fn undefine<M: Machine>(machine: &mut M, cell: Cell, start: u8, end: u8) {
    let (old, undefined) = (machine.slot(cell), machine.undefined());
    let [value, rest] = [old.value, old.rest].map(|word| {
        let upper = machine.splice(&undefined, end, &word);
        if start == 0 { upper } else { machine.splice(&word, start, &upper) }
    });
    machine.set_slot(cell, Slot { value, rest });
}
