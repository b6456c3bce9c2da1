//! The rules for reading, writing, copying and losing registers.

use copyproof_mir::{
    Bank, BlockId, Cell, Instruction, Operand, Operation, RegMask, RegOperand, Shape, Unit, UnitSet,
};
use smallvec::SmallVec;

use super::scalable::{Piece, pieces};
use super::{Input, Machine, Place, Program, Slot};
use crate::transfer::{Transfer, Transfers};

impl Program<'_> {
    fn is_undef(&self, operand: &RegOperand) -> bool {
        operand.undef && !(self.keeps_physical && operand.phys().is_some())
    }

    /// The value of one member of `operand`.
    pub(super) fn read<M: Machine>(
        &self,
        machine: &M,
        operand: &RegOperand,
        member: usize,
    ) -> Input<M::Word> {
        let lanes = self.function.lanes(operand);
        let word = if self.is_undef(operand) {
            machine.undefined()
        } else {
            slot(machine, lanes.cells()[member]).value
        };
        Input { word, bits: lanes.shape.bits }
    }

    /// The value of one piece of `operand`, which belongs to `instruction`.
    pub(super) fn read_piece<M: Machine>(
        &self,
        machine: &mut M,
        instruction: &Instruction,
        operand: &RegOperand,
        piece: Piece,
    ) -> Input<M::Word> {
        let (value, undefined) = (slot(machine, piece.cell).value, machine.undefined());
        let word = match self.is_undef(operand).then(|| instruction.vouched_bits(operand)) {
            None => value,
            Some(Some(bits)) if piece.cell == piece.low => machine.splice(&value, bits, &undefined),
            Some(_) => undefined,
        };
        Input { word, bits: piece.bits }
    }

    /// Passes from block `from`, or from the caller, into block `to`.
    pub(crate) fn enter<M: Machine>(&self, machine: &mut M, from: Option<BlockId>, to: BlockId) {
        if let Some(from) = from {
            self.copy(machine, &self.transfers_on_edge(from, to), |_| {});
            if self.function.blocks[to].is_landing_pad() {
                self.unwind(machine, from, to);
            }
        } else {
            self.enter_frame(machine);
        }
        let live_bits = self.live_bits(to);
        let above_live = self.uppers_of_live(&live_bits);
        for unit in (machine.occupied() & self.units()).iter() {
            match live_bits[unit.index()] {
                0 if above_live.contains(unit) => {
                    let rest = machine.slot(unit.into()).rest;
                    machine.set_slot(unit.into(), Slot { value: rest.clone(), rest });
                }
                0 => machine.clear(unit.into()),
                bits if bits < unit.bits() => narrow(machine, unit.into(), bits, 128),
                _ => {}
            }
        }
    }

    /// A call that throws leaves none of its results.
    fn unwind<M: Machine>(&self, machine: &mut M, from: BlockId, to: BlockId) {
        let block = &self.function.blocks[from];
        let call = block.throwing_call().map(|index| &block.instructions[index]);
        for def in call.into_iter().flat_map(Instruction::defs) {
            if !def.units().intersects(self.abi.reserved) {
                pieces(self.function, def).for_each(|piece| machine.clear(piece.cell));
            }
        }
        if self.function.blocks[to].is_funclet() {
            // It is called like a function, and must give back the callee-saved registers that it gets.
            self.lose_all(machine);
            for reg in
                self.abi.restored.iter().filter(|reg| !self.abi.pristine.contains(reg.unit(0)))
            {
                let value = machine.call_result(Place::Thrown(reg.unit(0)));
                self.write_foreign(machine, reg.unit(0).into(), value, reg.shape().bits.min(128));
            }
        } else if self.abi.unwinds_as_standard {
            let standard = RegMask::standard();
            for unit in (self.units() - self.abi.reserved).iter() {
                keep_low_bits(machine, unit, standard.kept_bits(unit));
            }
        }
        for unit in self.function.blocks[to].set_by_unwinder().iter() {
            let value = machine.call_result(Place::Thrown(unit));
            self.write_foreign(machine, unit.into(), value, 64);
        }
    }

    /// On the way into a funclet or out of one.
    pub(super) fn lose_all<M: Machine>(&self, machine: &mut M) {
        let lost = machine.occupied() & (self.units() - self.abi.reserved - self.abi.pristine);
        lost.iter().for_each(|unit| machine.clear(unit.into()));
    }

    pub(super) fn apply_mask<M: Machine>(&self, machine: &mut M, mask: &RegMask) {
        for unit in (machine.occupied() & self.units()).iter() {
            keep_low_bits(machine, unit, mask.kept_bits(unit));
        }
        for &(cell, bits) in self.spoiled_cells() {
            undefine(machine, cell, bits, 128);
            self.upper(cell).into_iter().for_each(|upper| machine.clear(upper));
        }
        // A callee leaves its results in their registers, whether or not the call names them.
        for unit in mask.destroyed().iter().filter(|_| self.keeps_physical) {
            let value = machine.call_result(Place::Unit(unit));
            self.write_foreign(machine, unit.into(), value, unit.bits());
        }
    }

    /// The cells of virtual registers of which a call keeps only so many bits.
    pub(crate) fn spoiled_cells(&self) -> &[(Cell, u8)] {
        if self.calls_spoil_zeros { &self.prepared.widened } else { &[] }
    }

    /// How many low bits of each hardware register are still defined on entry to `block`.
    pub(crate) fn live_bits(&self, block: BlockId) -> [u8; Unit::WITH_SCALABLE] {
        let mut bits = [0; Unit::WITH_SCALABLE];
        if !self.function.tracks_liveness || self.keeps_physical {
            self.units().iter().for_each(|unit| bits[unit.index()] = unit.bits());
        }
        let listed = self.function.blocks[block].live_registers();
        let reserved = self.abi.reserved.iter().map(Unit::whole);
        for reg in listed.chain(self.abi.restored.iter().copied()).chain(reserved) {
            reg.pieces()
                .for_each(|(unit, width)| bits[unit.index()] = bits[unit.index()].max(width));
        }
        bits
    }

    /// The hardware registers of which any bit is defined on entry to `block`.
    pub(crate) fn live_units(&self, block: BlockId) -> UnitSet {
        let bits = self.live_bits(block);
        self.units().iter().filter(|unit| bits[unit.index()] > 0).collect()
    }

    /// Those, and the rest of each SVE vector whose low part is: it keeps its zeros.
    pub(crate) fn carried_units(&self, block: BlockId) -> UnitSet {
        self.live_units(block) | self.uppers_of_live(&self.live_bits(block))
    }

    fn uppers_of_live(&self, live_bits: &[u8]) -> UnitSet {
        if !self.is_scalable {
            return UnitSet::EMPTY;
        }
        let live = UnitSet::ALL.iter().filter(|unit| live_bits[unit.index()] > 0);
        live.filter_map(|unit| self.upper(unit.into())?.unit()).collect()
    }

    /// An `undef` def of a part of a virtual register discards the other members.
    pub(super) fn discard_for_undef_defs<M: Machine>(
        &self,
        machine: &mut M,
        instruction: &Instruction,
    ) {
        for def in instruction.defs().filter(|def| def.undef && def.sub.is_some()) {
            for cell in self.function.whole_lanes(def.reg).cells() {
                self.clear(machine, *cell);
            }
        }
    }

    /// An `implicit-def` gives no value. It ends the lanes that the instruction neither writes
    /// nor reads. In an original, a lane whose explicit read is `killed` ends too: that is how the
    /// allocator starts a tuple over the source of its first member.
    pub(super) fn apply_implicit_defs<M: Machine>(
        &self,
        machine: &mut M,
        instruction: &Instruction,
    ) {
        let defs = instruction.defs().filter(|def| def.implicit);
        for Piece { cell, low, bits } in defs.flat_map(|def| pieces(self.function, def)) {
            let writes = |def: &RegOperand| self.function.lanes(def).cells().contains(&low);
            let written = instruction.defs().any(|def| !def.implicit && writes(def))
                || cell == Unit::NZCV.into() && instruction.opcode.facts().sets_flags()
                || cell == Unit::SP.into() && instruction.operation() == Operation::CallFrame;
            if written
                || self.keeps_physical && cell.unit().is_some() && !is_scratch(instruction, low)
            {
                continue;
            }
            if self.exports_no_zeros && self.is_relisted_later && bits < 128 {
                undefine(machine, cell, bits, 128);
            }
            let uses =
                instruction.reads().filter(|own| own.implicit || self.is_result || !own.ends_value);
            let used = uses.flat_map(|operand| pieces(self.function, operand));
            let kept = used.filter(|piece| piece.cell == cell).map(|piece| piece.bits).max();
            let halves = instruction.operands.iter().filter_map(Operand::upper_half);
            let halves =
                halves.filter(|half| cell == half.unit.into() && !half.is_def && !half.is_undef);
            let above = |kept: &u8| Some(halves.clone().find(|half| half.start == *kept)?.end);
            let kept = std::iter::successors(Some(kept.unwrap_or(0)), above).last().unwrap_or(0);
            match kept {
                0 => undefine(machine, cell, 0, bits),
                _ if kept < bits => narrow(machine, cell, kept, bits),
                _ => {}
            }
        }
    }

    /// KILL gives no value either. It ends each register that it defines and reads no part of.
    pub(super) fn step_kill<M: Machine>(&self, machine: &mut M, kill: &Instruction) {
        let cells = |operand| pieces(self.function, operand);
        let read: SmallVec<[Cell; 8]> =
            kill.reads().flat_map(cells).map(|piece| piece.low).collect();
        for Piece { cell, low, bits } in kill.defs().flat_map(cells) {
            let is_kept = read.contains(&low) || self.keeps_physical && cell.unit().is_some();
            let read = kill.reads().flat_map(cells).filter(|own| own.cell == cell);
            if !is_kept {
                undefine(machine, cell, 0, bits);
            } else if let Some(read) = read.map(|own| own.bits).max().filter(|own| *own < 128)
                && self.exports_no_zeros
                && self.is_relisted_later
            {
                undefine(machine, cell, read, 128);
            }
        }
    }

    /// The same for an `implicit-def` such as that of `$d1_hi`, unless another def has the register.
    pub(super) fn end_upper_halves<M: Machine>(&self, machine: &mut M, instruction: &Instruction) {
        for half in instruction.operands.iter().filter_map(Operand::upper_half) {
            let low = Unit::new(half.unit.bank(), half.unit.number());
            let is_written = |def: &RegOperand| {
                let mut pieces = pieces(self.function, def);
                def.units().contains(low)
                    && (!def.implicit
                        || pieces.any(|own| own.cell == half.unit.into() && own.bits > half.start))
            };
            if half.is_def
                && !self.keeps_physical
                && self.units().contains(half.unit)
                && !instruction.defs().any(is_written)
            {
                undefine(machine, half.unit.into(), half.start, half.end);
            }
        }
    }

    /// A real instruction's result, which zeroes the rest of its hardware register.
    pub(super) fn write_result<M: Machine>(
        &self,
        machine: &mut M,
        cell: Cell,
        shape: Shape,
        value: M::Word,
    ) {
        let (undefined, zero) = (machine.undefined(), machine.zero());
        let slot = match shape.is_narrow() {
            true => Slot {
                value: machine.splice(&value, shape.bits, &zero),
                rest: machine.splice(&undefined, shape.bits, &zero),
            },
            false => Slot { value, rest: undefined },
        };
        machine.set_slot(cell, slot);
        if let Some(upper) = self.upper(cell).filter(|_| shape.bank == Bank::Vector) {
            machine.set_slot(upper, Slot { value: zero.clone(), rest: zero });
        }
    }

    /// A value that promises nothing about the bits above it.
    pub(super) fn write_foreign<M: Machine>(
        &self,
        machine: &mut M,
        cell: Cell,
        value: M::Word,
        bits: u8,
    ) {
        let rest = machine.undefined();
        let value = machine.splice(&value, bits, &rest);
        self.upper(cell).into_iter().for_each(|upper| machine.clear(upper));
        machine.set_slot(cell, Slot { value, rest });
    }

    fn clear<M: Machine>(&self, machine: &mut M, cell: Cell) {
        [cell].into_iter().chain(self.upper(cell)).for_each(|cell| machine.clear(cell));
    }

    /// Reads every source, calls `between`, then writes every destination.
    pub(super) fn copy<M: Machine>(
        &self,
        machine: &mut M,
        transfers: &Transfers,
        between: impl FnOnce(&mut M),
    ) {
        let read = |transfer: &Transfer| transfer.from.map(|cell| slot(machine, cell));
        let sources: SmallVec<[_; 4]> = transfers.0.iter().map(read).collect();
        let read_upper = |transfer: &Transfer| {
            let Slot { value, rest } = machine.slot(self.upper(transfer.from?)?);
            let value = if transfer.shape.is_scalable() { value } else { rest.clone() };
            Some((self.upper(transfer.to).filter(|_| transfer.same_bank)?, Slot { value, rest }))
        };
        let mut uppers = Vec::new();
        if self.is_scalable {
            uppers.extend(transfers.0.iter().filter_map(read_upper));
        }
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
                Some(source) => self.write_foreign(machine, *to, source.value, shape.bits),
                None if self.keeps_physical && to.unit().is_some() => {}
                None => self.clear(machine, *to),
            }
        }
        uppers.into_iter().for_each(|(cell, slot)| machine.set_slot(cell, slot));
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

fn keep_low_bits<M: Machine>(machine: &mut M, unit: Unit, bits: u8) {
    if bits == 0 {
        machine.clear(unit.into());
    } else if bits < unit.bits() {
        undefine(machine, unit.into(), bits, 128);
    }
}

/// Whether `instruction` declares that it spoils `cell`, and doesn't just widen one of its results.
fn is_scratch(instruction: &Instruction, cell: Cell) -> bool {
    let results = instruction.defs().filter(|def| !def.implicit);
    let results = results.fold(UnitSet::EMPTY, |all, def| all | def.units());
    let has = |def: &RegOperand| cell.unit().is_some_and(|unit| def.units().contains(unit));
    !instruction.is_move()
        && !matches!(
            instruction.operation(),
            Operation::Copy | Operation::Kill | Operation::ImplicitDef
        )
        && instruction.defs().any(|def| has(def) && !def.units().intersects(results))
}

/// Leaves of bits `start` up to `end` only the zeros that a narrow write has put there. LLVM can't say
/// that those are live, and relies on them all the same.
fn narrow<M: Machine>(machine: &mut M, cell: Cell, start: u8, end: u8) {
    let Slot { value, rest } = machine.slot(cell);
    let upper = machine.splice(&rest, end, &value);
    let value = machine.splice(&value, start, &upper);
    machine.set_slot(cell, Slot { value, rest });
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
