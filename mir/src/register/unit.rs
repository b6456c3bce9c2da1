//! Hardware registers and sets of them.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use super::{Bank, PhysReg, Shape};

/// A hardware register. Two physical registers overlap exactly when they share a unit.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Unit(u8);

impl Unit {
    /// `$fp`
    pub const FP: Self = Self(29);
    /// `$lr`
    pub const LR: Self = Self(30);
    /// `$xzr`
    pub const ZERO: Self = Self(31);
    /// `$sp`
    pub const SP: Self = Self(32);
    /// `$nzcv`
    pub const NZCV: Self = Self(33);
    const FIRST_VECTOR: u8 = 34;
    /// How many there are.
    pub const COUNT: usize = Self::FIRST_VECTOR as usize + 32;
    const FIRST_PREDICATE: u8 = Self::COUNT as u8;
    const FIRST_UPPER: u8 = Self::FIRST_PREDICATE + 16;
    /// [`Self::COUNT`], and those that only SVE has: the predicates, and for each Z register all
    /// that lies above its Q register.
    pub const WITH_SCALABLE: usize = Self::FIRST_UPPER as usize + 32;

    /// Register `number` of `bank`. In the general bank, 31 is the zero register and 32 is SP.
    pub const fn new(bank: Bank, number: u8) -> Self {
        match bank {
            Bank::General => {
                assert!(number <= Self::SP.0);
                Self(number)
            }
            Bank::Vector => Self(Self::FIRST_VECTOR + number % 32),
            Bank::Flags => Self::NZCV,
        }
    }

    pub(super) fn from_index(index: usize) -> Option<Self> {
        (index < Self::WITH_SCALABLE).then_some(Self(index as u8))
    }

    pub(super) const fn predicate(number: u8) -> Self {
        Self(Self::FIRST_PREDICATE + number % 16)
    }

    /// Those of a processor without SVE.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        (0..Self::COUNT as u8).map(Self)
    }

    /// Those that only SVE has.
    pub fn scalable() -> impl Iterator<Item = Self> + Clone {
        (Self::FIRST_PREDICATE..Self::WITH_SCALABLE as u8).map(Self)
    }

    /// The rest of the Z register whose Q register this is.
    pub fn upper(self) -> Self {
        Self(Self::FIRST_UPPER + self.number())
    }

    /// Its full width.
    pub fn bits(self) -> u8 {
        if self.0 < Self::FIRST_PREDICATE { self.bank().bits() } else { 128 }
    }

    /// A dense number, for tables.
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// Which kind of register it is.
    pub fn bank(self) -> Bank {
        match self {
            Self::NZCV => Bank::Flags,
            _ if self.0 < Self::FIRST_VECTOR => Bank::General,
            Self(Self::FIRST_PREDICATE..Self::FIRST_UPPER) => Bank::Flags,
            _ => Bank::Vector,
        }
    }

    /// Its number within its bank.
    pub fn number(self) -> u8 {
        match self.bank() {
            _ if self.0 >= Self::FIRST_UPPER => self.0 - Self::FIRST_UPPER,
            _ if self.0 >= Self::FIRST_PREDICATE => self.0 - Self::FIRST_PREDICATE,
            Bank::General => self.0,
            Bank::Vector => self.0 - Self::FIRST_VECTOR,
            Bank::Flags => 0,
        }
    }

    /// The narrowest register that names at least its low `bits`.
    pub fn register(self, bits: u8) -> PhysReg {
        let bank = self.bank();
        if self.0 >= Self::FIRST_PREDICATE || bits == Shape::Z.bits {
            let shape = if bank == Bank::Flags { Shape::P } else { Shape::Z };
            return PhysReg::new(shape, self.number());
        }
        let narrowest = if bank == Bank::General { 32 } else { 8 };
        let bits = bits.next_power_of_two().max(narrowest).min(bank.bits());
        PhysReg::new(Shape::single(bank, bits), self.number())
    }

    /// The register that names all of it.
    pub fn whole(self) -> PhysReg {
        self.register(self.bank().bits())
    }
}

impl fmt::Debug for Unit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.whole())
    }
}

/// A set of hardware registers.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct UnitSet(u128);

impl UnitSet {
    /// No unit.
    pub const EMPTY: Self = Self(0);
    /// Those of [`Unit::all`].
    pub const ALL: Self = Self((1 << Unit::COUNT) - 1);

    /// Just `unit`.
    pub const fn of(unit: Unit) -> Self {
        Self(1 << unit.0)
    }

    /// Whether it has `unit`.
    pub fn contains(self, unit: Unit) -> bool {
        self.intersects(Self::of(unit))
    }

    /// Whether it has all of `other`.
    pub fn contains_all(self, other: Self) -> bool {
        (other - self).is_empty()
    }

    /// Whether it has any of `other`.
    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether it has none.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Adds `unit`.
    pub fn insert(&mut self, unit: Unit) {
        *self |= Self::of(unit);
    }

    /// In ascending order.
    pub fn iter(self) -> impl Iterator<Item = Unit> + Clone {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let unit = (rest != 0).then(|| Unit(rest.trailing_zeros() as u8))?;
            rest &= rest - 1;
            Some(unit)
        })
    }
}

impl BitOr for UnitSet {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for UnitSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for UnitSet {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for UnitSet {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl FromIterator<Unit> for UnitSet {
    fn from_iter<I: IntoIterator<Item = Unit>>(units: I) -> Self {
        units.into_iter().fold(Self::EMPTY, |set, unit| set | Self::of(unit))
    }
}

impl fmt::Debug for UnitSet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
