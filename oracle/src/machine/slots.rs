//! Private spill slots as registers, so that spills and reloads leave as little trace as copies do.
//!
//! A slot has a cell for each offset at which some access puts a register. The cell holds the sixteen
//! bytes from there on. Cells may overlap, so a spill updates each one that it touches. A reload
//! that matches its spill then finds the very same word, and any other finds it shifted.

use std::collections::BTreeMap;

use copyproof_mir::analysis::{SlotAccess, SpillSlots};
use copyproof_mir::opcode::Addressing;
use copyproof_mir::{Cell, Function, Location, Operation, StackRef, VirtReg};
use smallvec::SmallVec;

use super::{Input, Machine, Pieces, Program, Slot, UndefAliases, pieces};
use crate::semantics::Computation;

/// How many bytes a cell holds. The pieces of an SVE register count as so far apart.
const WINDOW: u32 = 16;

/// Lies beyond the end of any spill.
const MIRROR: u32 = 1 << 30;

#[derive(Default)]
pub(crate) struct SlotCells {
    pub(super) is_big_endian: bool,
    slots: SpillSlots,
    /// Each cell, and whether it belongs to an SVE register.
    cells: BTreeMap<(StackRef, u32), (Cell, bool)>,
}

/// The offset and the size in bytes of each piece of the access at `at`.
///
/// Big-endian memory is little-endian memory read from the far end, so its offsets are mirrored.
fn extents(
    is_big_endian: bool,
    function: &Function,
    at: Location,
    access: SlotAccess,
) -> impl Iterator<Item = (u32, u32)> {
    let (first, count, bytes) = match (function[at].operation(), access.scalable) {
        (Operation::Memory(op), _) => (access.offset, op.registers.into(), op.bytes.into()),
        _ => {
            let (register, members) =
                (function[at].reg(0), function.shape(function[at].reg(0)).count);
            let count = pieces(function, register).count() as u32;
            (access.offset * count / u32::from(members) * WINDOW, count, WINDOW)
        }
    };
    let is_mirrored = is_big_endian && access.scalable.is_none();
    let starts = (0..count).map(move |piece| first + piece * bytes);
    starts.map(move |start| (if is_mirrored { MIRROR - start - bytes } else { start }, bytes))
}

impl SlotCells {
    pub(super) fn new(function: &Function, slots: SpillSlots, is_big_endian: bool) -> Self {
        let mut cells = BTreeMap::new();
        for (at, access) in slots.accesses() {
            let entry = (Cell::default(), access.scalable.is_some());
            cells.extend(
                extents(is_big_endian, function, at, access)
                    .map(|(start, _)| ((access.object, start), entry)),
            );
        }
        // They come after the virtual registers and the upper cells of those.
        for (number, (cell, _)) in (2 * function.virtuals.len()..).zip(cells.values_mut()) {
            *cell = Cell::of_virtual(VirtReg::new(number), 0);
        }
        Self { is_big_endian, slots, cells }
    }

    pub(crate) fn at(&self, at: Location) -> Option<SlotAccess> {
        if self.cells.is_empty() { None } else { self.slots.at(at) }
    }

    /// Whether little-endian memory could hold them all, apart from any other.
    #[cfg(feature = "unicorn")]
    pub(crate) fn are_plain(&self) -> bool {
        self.slots.accesses().all(|(_, own)| !own.is_placed && !self.is_big_endian)
    }

    pub(crate) fn len(&self) -> usize {
        self.cells.len()
    }

    pub(super) fn scalable_cells(&self) -> impl Iterator<Item = Cell> {
        self.cells.values().filter(|(_, is_scalable)| *is_scalable).map(|(cell, _)| *cell)
    }

    /// Each cell that holds any of `bytes` bytes from `start`, with its own offset.
    fn over(&self, object: StackRef, start: u32, bytes: u32) -> impl Iterator<Item = (u32, Cell)> {
        let range = (object, start.saturating_sub(WINDOW - 1))..(object, start + bytes);
        self.cells.range(range).map(|((_, offset), (cell, _))| (*offset, *cell))
    }
}

impl Program<'_> {
    /// The cell of each piece of the spill or reload at `at`.
    pub(crate) fn slot_pieces(&self, at: Location) -> SmallVec<[Cell; 4]> {
        let slots = &self.prepared.slots;
        let all = slots.at(at).into_iter().flat_map(|access| {
            extents(slots.is_big_endian, self.function, at, access)
                .map(move |(start, _)| (access.object, start))
        });
        all.map(|place| slots.cells[&place].0).collect()
    }

    /// All the cells that the instruction at `at` changes by spilling.
    pub(crate) fn spilled_cells(&self, at: Location) -> impl Iterator<Item = Cell> {
        let slots = &self.prepared.slots;
        slots
            .at(at)
            .filter(|access| access.stores)
            .into_iter()
            .flat_map(move |access| {
                let pieces = extents(slots.is_big_endian, self.function, at, access);
                pieces.flat_map(move |(start, bytes)| slots.over(access.object, start, bytes))
            })
            .map(|(_, cell)| cell)
    }

    pub(super) fn reload<M: Machine>(&self, machine: &M, at: Location) -> Pieces<M::Word> {
        self.slot_pieces(at).into_iter().map(|cell| machine.slot(cell).value).collect()
    }

    pub(super) fn spill<M: Machine>(&self, machine: &mut M, at: Location, words: &[M::Word]) {
        let slots = &self.prepared.slots;
        let Some(access) = slots.at(at) else { return };
        for ((start, bytes), word) in
            extents(slots.is_big_endian, self.function, at, access).zip(words)
        {
            for (offset, cell) in slots.over(access.object, start, bytes) {
                let (old, rest) = (machine.slot(cell).value, machine.undefined());
                let shift = 8 * (start as i32 - offset as i32);
                let input = [Input { word: word.clone(), bits: 8 * bytes as u8 }];
                let moved = match shift {
                    0 => word.clone(),
                    _ => machine.compute(
                        &Computation::shift(shift as i8),
                        &input,
                        UndefAliases::NONE,
                    ),
                };
                let end = (shift + 8 * bytes as i32).min(128) as u8;
                let mut value = machine.splice(&moved, end, &old);
                if shift > 0 {
                    value = machine.splice(&old, shift as u8, &value);
                }
                machine.set_slot(cell, Slot { value, rest });
            }
        }
    }

    /// Follows the spill or reload at `at` of a whole X or Q register. The zeros that a narrow write has left in it
    /// go through the slot too, and a narrow copy of the reloaded register still has them.
    pub(super) fn carry_zeros<M: Machine>(&self, machine: &mut M, at: Location) {
        let (Some(access), Operation::Memory(op)) =
            (self.prepared.slots.at(at), self.function[at].operation())
        else {
            return;
        };
        let (register, lanes) =
            (self.function[at].reg(0), self.function.lanes(self.function[at].reg(0)));
        let is_whole = matches!(op.addressing, Addressing::Offset { .. })
            && !lanes.shape.is_narrow()
            && !register.undef
            && u32::from(lanes.shape.bits) == 8 * u32::from(op.bytes);
        if let (true, &[cell], &[slot]) = (is_whole, lanes.cells(), &self.slot_pieces(at)[..]) {
            let [from, to] = if access.stores { [cell, slot] } else { [slot, cell] };
            let (zeros, kept) = (machine.slot(from).rest, machine.slot(to));
            let rest = machine.splice(&zeros, lanes.shape.bits, &kept.rest);
            machine.set_slot(to, Slot { rest, ..kept });
        }
    }

    /// Runs the spill or reload of an SVE register, or of a tuple of them.
    pub(super) fn step_scalable_slot<M: Machine>(
        &self,
        machine: &mut M,
        at: Location,
        stores: bool,
    ) {
        let instruction = &self.function[at];
        let (register, all) = (instruction.reg(0), pieces(self.function, instruction.reg(0)));
        if stores {
            let words: Vec<_> =
                all.map(|own| self.read_piece(machine, instruction, register, own).word).collect();
            self.spill(machine, at, &words);
        } else {
            self.discard_for_undef_defs(machine, instruction);
            for (piece, word) in all.zip(self.reload(machine, at)) {
                self.write_foreign(machine, piece.cell, word, piece.bits);
            }
        }
        self.apply_implicit_defs(machine, instruction);
    }
}
