//! Registers, and the hardware that they name.
//!
//! Every AArch64 register is the low bits of one to eight hardware registers. So two ideas are
//! enough to tell what overlaps what: a [`Cell`] is one hardware register's worth of storage,
//! physical or virtual, and [`Lanes`] are the low bits of some cells.

mod class;
mod mask;
mod physical;
mod subreg;
mod unit;

pub use class::RegClass;
pub use mask::RegMask;
pub use physical::PhysReg;
pub use subreg::SubReg;
pub use unit::{Unit, UnitSet};

index_vec::define_index_type! {
    /// A virtual register. Its name and class are in [`crate::Function::virtuals`].
    pub struct VirtReg = u32;
}

/// A file of hardware registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Bank {
    /// `$x0` to `$lr`, the zero register and `$sp`.
    General,
    /// NEON and floating point.
    Vector,
    /// NZCV, and SVE's predicates.
    Flags,
}

impl Bank {
    /// The width of one hardware register.
    pub const fn bits(self) -> u8 {
        match self {
            Self::General => 64,
            Self::Vector => 128,
            Self::Flags => 4,
        }
    }
}

/// The layout of a register: `count` members, each the low `bits` of a hardware register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Shape {
    /// Which registers.
    pub bank: Bank,
    /// The width of one member.
    pub bits: u8,
    /// How many members it has: more than one for a tuple.
    pub count: u8,
}

impl Shape {
    /// A 32-bit general register.
    pub const W: Self = Self::single(Bank::General, 32);
    /// A 64-bit general register.
    pub const X: Self = Self::single(Bank::General, 64);
    /// The low 8 bits of a vector register.
    pub const B: Self = Self::single(Bank::Vector, 8);
    /// The low 16 bits.
    pub const H: Self = Self::single(Bank::Vector, 16);
    /// The low 32 bits.
    pub const S: Self = Self::single(Bank::Vector, 32);
    /// The low 64 bits.
    pub const D: Self = Self::single(Bank::Vector, 64);
    /// A NEON register.
    pub const Q: Self = Self::single(Bank::Vector, 128);
    /// `$nzcv`
    pub const FLAGS: Self = Self::single(Bank::Flags, 4);
    /// An SVE vector. Its `bits` only say that it is wider than Q.
    pub const Z: Self = Self::single(Bank::Vector, 192);
    /// An SVE predicate, as wide as it is for vectors of 1,024 bits.
    pub const P: Self = Self::single(Bank::Flags, 128);

    /// No tuple.
    pub const fn single(bank: Bank, bits: u8) -> Self {
        Self { bank, bits, count: 1 }
    }

    /// A tuple of `count` such registers.
    pub const fn times(self, count: u8) -> Self {
        Self { count, ..self }
    }

    /// Whether a register of this shape leaves upper bits of its hardware registers unnamed.
    pub fn is_narrow(self) -> bool {
        self.bits < self.bank.bits()
    }

    /// Whether its size depends on the vector length.
    pub fn is_scalable(self) -> bool {
        self.bits == Self::Z.bits || self.is_predicate()
    }

    fn is_predicate(self) -> bool {
        self.times(1) == Self::P
    }

    /// Whether AArch64 has registers of this shape.
    pub fn exists(self) -> bool {
        match (self.bank, self.count) {
            (Bank::Vector, 1..=4) | (Bank::Flags, 1 | 2) if self.is_scalable() => true,
            (Bank::General, 8) => self.bits == 64,
            (Bank::General, 1 | 2) => matches!(self.bits, 32 | 64),
            (Bank::Vector, 1) => matches!(self.bits, 8 | 16 | 32 | 64 | 128),
            (Bank::Vector, 2..=4) => matches!(self.bits, 64 | 128),
            _ => self == Self::FLAGS,
        }
    }

    /// Whether one `COPY` can move a register of shape `source` into one of this shape.
    pub fn can_copy_from(self, source: Self) -> bool {
        let same_size = self.bits == source.bits && self.count == source.count;
        let crosses_freely = self.count == 1 && ![self.bank, source.bank].contains(&Bank::Flags);
        same_size && self != Self::FLAGS && (self.bank == source.bank || crosses_freely)
    }
}

/// One hardware register's worth of storage: a [`Unit`], or one member of a virtual register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cell(u32);

impl Cell {
    const MEMBERS: usize = 8;

    /// Member number `member` of `reg`.
    pub fn of_virtual(reg: VirtReg, member: u8) -> Self {
        Self((Unit::WITH_SCALABLE + reg.index() * Self::MEMBERS) as u32 + u32::from(member))
    }

    /// The size of a table indexed by [`Cell::index`], given the number of virtual registers.
    pub fn count(virtuals: usize) -> usize {
        Unit::WITH_SCALABLE + virtuals * Self::MEMBERS
    }

    /// A dense number, for tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// `None` if it is virtual.
    pub fn unit(self) -> Option<Unit> {
        Unit::from_index(self.index())
    }

    /// The virtual register that this cell belongs to, and which member of it this is.
    pub fn member_of(self) -> Option<(VirtReg, u8)> {
        let offset = self.index().checked_sub(Unit::WITH_SCALABLE)?;
        Some((VirtReg::new(offset / Self::MEMBERS), (offset % Self::MEMBERS) as u8))
    }
}

impl From<Unit> for Cell {
    fn from(unit: Unit) -> Self {
        Self(unit.index() as u32)
    }
}

/// What a register operand names: the low `shape.bits` of each of its cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lanes {
    /// The bank and size of what is named.
    pub shape: Shape,
    cells: [Cell; Cell::MEMBERS],
}

impl Lanes {
    /// Asks for each member in order. It has no loop, since every operand comes here many times.
    #[inline]
    pub(crate) fn each(shape: Shape, mut member: impl FnMut(u8) -> Cell) -> Self {
        let mut cell = |number| if number < shape.count { member(number) } else { Cell::default() };
        Self {
            shape,
            cells: [cell(0), cell(1), cell(2), cell(3), cell(4), cell(5), cell(6), cell(7)],
        }
    }

    /// One for each member.
    #[inline]
    pub fn cells(&self) -> &[Cell] {
        &self.cells[..usize::from(self.shape.count)]
    }

    /// The part that `index` names, if a register of this shape has such a part.
    pub fn part(&self, index: SubReg) -> Option<Self> {
        let shape = index.shape_within(self.shape)?;
        let mut members = index.members();
        Some(Self::each(shape, |_| self.cells[usize::from(members.next().unwrap_or(0))]))
    }

    /// Whether some instruction can copy `source` into these lanes, as far as `$sp` goes.
    ///
    /// In any one instruction, register number 31 means either the stack pointer or zero, and in a
    /// move between the banks it means zero. So `$sp` moves only to and from the other general
    /// registers. A copy into the zero register needs no instruction.
    pub fn can_be_copied_from(&self, source: &Self) -> bool {
        let has = |lanes: &Self, unit: Unit| lanes.cells().contains(&unit.into());
        let is_within_bank = self.shape.bank == source.shape.bank;
        !(has(source, Unit::SP) && !is_within_bank
            || has(self, Unit::SP) && (!is_within_bank || has(source, Unit::ZERO)))
    }

    /// Whether the two share storage. The zero register has none.
    pub fn overlaps(&self, other: &Self) -> bool {
        let zero = Cell::from(Unit::ZERO);
        self.cells().iter().any(|cell| *cell != zero && other.cells().contains(cell))
    }
}
