//! The few registers that one function works on, so that its instructions keep colliding.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use copyproof_mir::{
    Bank, Cell, Function, Lanes, PhysReg, RegClass, RegOperand, Shape, SubReg, Unit, UnitSet,
    VirtReg,
};
use smallvec::SmallVec;

use crate::dice::Dice;

/// The cells at which operands may start: hardware registers, or members of virtual variables.
#[derive(Default)]
pub(crate) struct Pool {
    general: SmallVec<[Cell; 16]>,
    vector: SmallVec<[Cell; 16]>,
    pub(crate) variables: Vec<VirtReg>,
}

/// A register or sub-register, with the storage that it names.
#[derive(Clone, Copy)]
pub(crate) struct Storage {
    /// A plain use of it.
    pub(crate) operand: RegOperand,
    pub(crate) lanes: Lanes,
}

impl Pool {
    /// At least `least` hardware registers of each bank, none of them in `excluded`.
    /// Tuples of `widest` members need more room.
    pub(crate) fn physical(least: u8, widest: u8, excluded: UnitSet, dice: &mut Dice) -> Self {
        let run = |bank, start: u8, length: u8| {
            let count = if bank == Bank::General { 31 } else { 32 };
            let units = (0..count).map(move |step| Unit::new(bank, (start + step) % count));
            units.filter(|unit| !excluded.contains(*unit)).take(length.into()).map(Cell::from)
        };
        // Runs start where they straddle the edge of what calls keep, or the wrap of tuples.
        let anywhere = dice.between(0, 31);
        let general = dice.pick(&[0, 0, 6, 16, 17, 19, 28, anywhere]);
        let vector = dice.pick(&[0, 0, 6, 8, 13, 21, 29, 30, anywhere]);
        Self {
            general: run(Bank::General, general, dice.between(least, least + 4)).collect(),
            vector: run(Bank::Vector, vector, dice.between(least, least + 3 * widest)).collect(),
            variables: Vec::new(),
        }
    }

    pub(crate) fn add_variable(&mut self, function: &mut Function, class: RegClass) -> Storage {
        let reg = function.add_virtual(class);
        let place = Storage::of(function, RegOperand::read(reg));
        self.admit(place);
        place
    }

    /// Adds `whole`, a general or vector register, unless it is here already.
    pub(crate) fn admit(&mut self, whole: Storage) {
        let cells = match whole.shape().bank {
            Bank::General => &mut self.general,
            _ => &mut self.vector,
        };
        for cell in whole.lanes.cells() {
            if !cells.contains(cell) {
                cells.push(*cell);
            }
        }
        self.variables.extend(whole.operand.virt().filter(|reg| !self.variables.contains(reg)));
    }

    pub(crate) fn cells(&self, bank: Bank) -> &[Cell] {
        if bank == Bank::General { &self.general } else { &self.vector }
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = Cell> {
        self.general.iter().chain(&self.vector).copied()
    }

    /// The place of `shape` that starts at `cell`, if there is one that code may write.
    pub(crate) fn view(&self, function: &Function, cell: Cell, shape: Shape) -> Option<Storage> {
        if let Some(unit) = cell.unit() {
            // Vector tuples may run out of the pool, but general registers there have other jobs.
            let allowed = unit.bank() == shape.bank
                && (shape.bank == Bank::Vector || self.holds_general(unit.number(), shape.count));
            return allowed.then(|| Storage::physical(PhysReg::new(shape, unit.number())));
        }
        let (reg, member) = cell.member_of()?;
        let whole = function.virtuals[reg].class?.shape;
        let sub =
            if (whole, member) == (shape, 0) { None } else { Some(part(whole, shape, member)?) };
        Some(Storage::of(function, RegOperand { sub, ..RegOperand::read(reg) }))
    }

    fn holds_general(&self, first: u8, count: u8) -> bool {
        let held = |number| self.general.contains(&Unit::new(Bank::General, number).into());
        first.is_multiple_of(count) && (first..first + count).all(held)
    }
}

/// [`SubReg::portable`], which searches by name, from a table.
pub(crate) fn part(whole: Shape, part: Shape, first: u8) -> Option<SubReg> {
    static PARTS: LazyLock<BTreeMap<(Shape, Shape, u8), SubReg>> = LazyLock::new(|| {
        let all = || shapes().chain([Shape::P, Shape::P.times(2)]);
        let pairs = all().flat_map(|whole| all().map(move |part| (whole, part)));
        let keys = pairs.flat_map(|(whole, part)| (0..4).map(move |first| (whole, part, first)));
        keys.filter_map(|key| Some((key, SubReg::portable(key.0, key.1, key.2)?))).collect()
    });
    let fits = part.bits <= whole.bits && first + part.count <= whole.count;
    fits.then(|| PARTS.get(&(whole, part, first)).copied())?
}

/// Every shape of general and vector register.
pub(crate) fn shapes() -> impl Iterator<Item = Shape> {
    let singles = [Shape::W, Shape::X, Shape::B, Shape::H, Shape::S, Shape::D, Shape::Q, Shape::Z];
    let all = (1..=4).flat_map(move |count| singles.map(|single| single.times(count)));
    all.filter(|shape| shape.exists())
}

impl Storage {
    pub(crate) fn of(function: &Function, operand: RegOperand) -> Self {
        Self { operand, lanes: function.lanes(&operand) }
    }

    pub(crate) fn physical(reg: PhysReg) -> Self {
        Self { operand: RegOperand::read(reg), lanes: reg.lanes() }
    }

    pub(crate) fn shape(&self) -> Shape {
        self.lanes.shape
    }

    pub(crate) fn first(&self) -> Cell {
        self.lanes.cells()[0]
    }

    pub(crate) fn is_apart_from(&self, others: &[Self]) -> bool {
        !others.iter().any(|other| other.touches(self))
    }

    /// Whether the two share storage, or are parts of one virtual register.
    pub(crate) fn touches(&self, other: &Self) -> bool {
        self.operand.reg == other.operand.reg || self.lanes.overlaps(&other.lanes)
    }
}
