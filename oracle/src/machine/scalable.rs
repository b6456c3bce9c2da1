//! Where the bits of an SVE vector are kept.
//!
//! Its Q register is in the usual cell. All above that is in an *upper* cell, as one word: only
//! opaque instructions look into it, so its width doesn't matter.

use copyproof_mir::{Bank, Cell, Function, RegOperand, Shape, Unit, UnitSet};

use super::Program;

/// The low `bits` of `cell`, which is `low` or its upper cell.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub(crate) cell: Cell,
    pub(crate) low: Cell,
    pub(crate) bits: u8,
}

/// All that `operand` names. An upper cell comes right after its low one.
pub(crate) fn pieces(function: &Function, operand: &RegOperand) -> impl Iterator<Item = Piece> {
    let lanes = function.lanes(operand);
    let (is_scalable, bits) = (lanes.shape.bits == Shape::Z.bits, lanes.shape.bits.min(128));
    let halves = usize::from(is_scalable);
    (0..lanes.cells().len() << halves).filter_map(move |place| {
        let low = lanes.cells()[place >> halves];
        Some(Piece {
            cell: if place & halves == 0 { low } else { upper(function, low)? },
            low,
            bits,
        })
    })
}

/// The upper cells of virtual registers are those of further registers that nothing names.
fn upper(function: &Function, cell: Cell) -> Option<Cell> {
    let count = function.virtuals.len();
    match (cell.unit(), cell.member_of()) {
        (Some(unit), _) => {
            (unit.bank() == Bank::Vector && unit.index() < Unit::COUNT).then(|| unit.upper().into())
        }
        (_, member) => {
            let (reg, member) = member.filter(|(reg, _)| reg.index() < count)?;
            Some(Cell::of_virtual(reg + count, member))
        }
    }
}

/// `cell`, or for the upper cell of a virtual register, the one that operands name.
pub(super) fn named_cell(function: &Function, cell: Cell) -> Cell {
    let count = function.virtuals.len();
    let low = cell.member_of().filter(|(reg, _)| reg.index() >= count);
    low.map_or(cell, |(reg, member)| Cell::of_virtual(reg - count, member))
}

impl Program<'_> {
    /// `None` too where the function can't tell what upper cells hold.
    pub(crate) fn upper(&self, cell: Cell) -> Option<Cell> {
        self.is_scalable.then(|| upper(self.function, cell))?
    }

    pub(crate) fn cell_count(&self) -> usize {
        let (virtuals, slots) = (self.function.virtuals.len(), self.prepared.slots.len());
        Cell::count((virtuals << u8::from(self.is_scalable || slots > 0)) + slots)
    }

    /// The hardware registers that the function can tell apart.
    pub(crate) fn units(&self) -> UnitSet {
        if self.is_scalable { UnitSet::ALL | Unit::scalable().collect() } else { UnitSet::ALL }
    }
}
