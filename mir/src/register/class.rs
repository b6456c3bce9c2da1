//! Register classes.

use std::sync::LazyLock;

use super::{Bank, PhysReg, Shape, SubReg};
use crate::tables::{self, Kind};

/// A set of physical registers of one shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegClass {
    /// The bank and size of its registers.
    pub shape: Shape,
    /// Bit `n` is set when the register whose first member has number `n` belongs. For a
    /// strided tuple, that is bit `n + 32`.
    members: u64,
}

const COMMON: u64 = (1 << 31) - 1;
const ZERO: u64 = 1 << 31;
const STACK: u64 = 1 << 32;
const VECTORS: u64 = (1 << 32) - 1;
const EVEN: u64 = 0x5555_5555;
const TAIL_CALL: u64 = (1 << 19) - 1;
const X16: u64 = 1 << 16;
const X17: u64 = 1 << 17;
const LR: u64 = 1 << 30;

const NAMED: &[(&str, Shape, u64)] = &[
    ("gpr32", Shape::W, COMMON | ZERO),
    ("gpr32sp", Shape::W, COMMON | STACK),
    ("gpr32common", Shape::W, COMMON),
    ("gpr32all", Shape::W, COMMON | ZERO | STACK),
    ("gpr32arg", Shape::W, 0xff),
    ("gpr32sponly", Shape::W, STACK),
    ("matrixindexgpr32_8_11", Shape::W, 0xf00),
    ("matrixindexgpr32_12_15", Shape::W, 0xf000),
    ("gpr64", Shape::X, COMMON | ZERO),
    ("gpr64sp", Shape::X, COMMON | STACK),
    ("gpr64common", Shape::X, COMMON),
    ("gpr64all", Shape::X, COMMON | ZERO | STACK),
    ("gpr64arg", Shape::X, 0xff),
    ("gpr64sponly", Shape::X, STACK),
    ("gpr64noip", Shape::X, (COMMON | ZERO) & !(X16 | X17 | LR)),
    ("tcgpr64", Shape::X, TAIL_CALL),
    ("tcgprnotx16", Shape::X, TAIL_CALL & !X16),
    ("tcgprnotx16x17", Shape::X, TAIL_CALL & !(X16 | X17)),
    ("tcgprx16x17", Shape::X, X16 | X17),
    ("rtcgpr64", Shape::X, X16 | X17),
    ("tcgprx17", Shape::X, X17),
    ("wseqpairsclass", Shape::W.times(2), EVEN),
    ("xseqpairsclass", Shape::X.times(2), EVEN),
    ("fpr8", Shape::B, VECTORS),
    ("fpr16", Shape::H, VECTORS),
    ("fpr16_lo", Shape::H, 0xffff),
    ("fpr32", Shape::S, VECTORS),
    ("fpr64", Shape::D, VECTORS),
    ("fpr64_lo", Shape::D, 0xffff),
    ("fpr128", Shape::Q, VECTORS),
    ("fpr128_lo", Shape::Q, 0xffff),
    ("fpr128_0to7", Shape::Q, 0xff),
    ("dd", Shape::D.times(2), VECTORS),
    ("ddd", Shape::D.times(3), VECTORS),
    ("dddd", Shape::D.times(4), VECTORS),
    ("qq", Shape::Q.times(2), VECTORS),
    ("qqq", Shape::Q.times(3), VECTORS),
    ("qqqq", Shape::Q.times(4), VECTORS),
    ("ccr", Shape::FLAGS, 1),
];

/// SVE's classes, which are too many to list here, and that of LS64's tuples.
static SCALABLE: LazyLock<Vec<(&str, Shape, u64)>> = LazyLock::new(|| {
    let classes = tables::section(Kind::Class).all().iter();
    let read =
        classes.filter_map(|fact| Some((fact.name, RegClass::of_members(fact.detail.split(' '))?)));
    let scalable = read.filter(|(_, class)| class.shape.is_scalable() || class.shape.count == 8);
    scalable.map(|(name, class)| (name, class.shape, class.members)).collect()
});

fn named_classes() -> impl Iterator<Item = &'static (&'static str, Shape, u64)> {
    NAMED.iter().chain(std::iter::once_with(|| &*SCALABLE).flatten())
}

fn bit_of(reg: PhysReg) -> u8 {
    reg.number() + if reg.is_strided() { 32 } else { 0 }
}

impl RegClass {
    /// The usual class of `shape`: every vector register, or where 31 is the zero register.
    pub fn of(shape: Shape) -> Self {
        let members = match shape.bank {
            Bank::General if shape.count > 1 => EVEN,
            Bank::General => COMMON | ZERO,
            Bank::Vector => VECTORS,
            Bank::Flags if shape.is_predicate() => 0xffff,
            Bank::Flags => 1,
        };
        Self { shape, members }
    }

    /// The general registers of `shape` where 31 is the stack pointer.
    pub fn with_stack_pointer(shape: Shape) -> Self {
        Self { shape, members: COMMON | STACK }
    }

    /// The class of these registers, if they have one shape that is modelled.
    fn of_members<'n>(names: impl Iterator<Item = &'n str> + Clone) -> Option<Self> {
        let first = names.clone().next()?.split('_');
        let shape = PhysReg::from_name(first.clone().next()?)?.shape().times(first.count() as u8);
        let bits = names.map(|name| {
            PhysReg::from_name(name).filter(|reg| reg.shape() == shape).map(|reg| 1 << bit_of(reg))
        });
        let members = bits.into_iter().try_fold(0, |all, bit| Some(all | bit?))?;
        shape.exists().then_some(Self { shape, members })
    }

    /// Reads a class name, including those that TableGen makes up: `A_and_B`, `A_with_SUB_in_B`.
    pub fn from_name(name: &str) -> Option<Self> {
        let is_made_up = name.contains("_and_") || name.contains("_with_");
        is_made_up.then(|| Self::from_table(name)).flatten().or_else(|| Self::from_terms(name))
    }

    fn from_table(name: &str) -> Option<Self> {
        let (whole, subset) =
            tables::section(Kind::Subclass).newest(name)?.detail.split_once(' ')?;
        let subset = u64::from_str_radix(subset, 16).ok()?;
        let members = tables::section(Kind::Class).newest(whole)?.detail.split(' ').enumerate();
        Self::of_members(members.filter(|(place, _)| subset >> place & 1 == 1).map(|(_, own)| own))
    }

    /// For a name that a later LLVM has made up.
    fn from_terms(name: &str) -> Option<Self> {
        let mut terms = name.split("_and_").map(Self::from_constrained_name);
        let first = terms.next()??;
        terms.try_fold(first, |class, term| class.intersection(term?))
    }

    fn from_constrained_name(name: &str) -> Option<Self> {
        let named = |name: &str| {
            let (_, shape, members) = *named_classes().find(|(known, ..)| *known == name)?;
            Some(Self { shape, members })
        };
        let mut links = name.rsplit("_in_");
        let innermost = named(links.next()?)?;
        links.try_fold(innermost, |part, link| {
            let (whole, index) = link.split_once("_with_")?;
            named(whole)?.constrained(SubReg::from_name(index)?, part)
        })
    }

    /// The name that every LLVM version gives this class, if it has one of its own.
    pub fn name(self) -> Option<&'static str> {
        named_classes()
            .find(|(_, s, m)| (*s, *m) == (self.shape, self.members))
            .map(|named| named.0)
    }

    /// Whether `reg` is one of them.
    pub fn contains(self, reg: PhysReg) -> bool {
        reg.shape() == self.shape && self.members >> bit_of(reg) & 1 == 1
    }

    /// Whether `other` has all of them.
    pub fn is_subclass_of(self, other: Self) -> bool {
        self.shape == other.shape && self.members & !other.members == 0
    }

    /// The registers that are in both, if there are any.
    pub fn intersection(self, other: Self) -> Option<Self> {
        let members = self.members & other.members;
        (self.shape == other.shape && members != 0).then_some(Self { members, ..self })
    }

    /// The class of the parts that `index` names in this class's registers.
    pub fn part(self, index: SubReg) -> Option<Self> {
        let shape = index.shape_within(self.shape)?;
        let members = self.numbers().map(|number| 1 << self.part_number(number, index));
        Some(Self { shape, members: members.fold(0, |all, bit| all | bit) })
    }

    /// This class's registers whose part `index` is in `part`, if there are any.
    pub fn constrained(self, index: SubReg, part: Self) -> Option<Self> {
        let fits = |number: &u8| part.members >> self.part_number(*number, index) & 1 == 1;
        let members = self.numbers().filter(fits).map(|number| 1 << number).sum();
        (index.shape_within(self.shape)? == part.shape && members != 0)
            .then_some(Self { members, ..self })
    }

    /// How many registers it has.
    pub(crate) fn size(self) -> u32 {
        self.members.count_ones()
    }

    fn numbers(self) -> impl Iterator<Item = u8> {
        (0..64).filter(move |number| self.members >> number & 1 == 1)
    }

    fn part_number(self, number: u8, index: SubReg) -> u8 {
        let is_strided = self.shape.is_scalable() && self.shape.count > 1 && number >= 32;
        let whole = if is_strided {
            PhysReg::strided(self.shape, number - 32)
        } else {
            PhysReg::new(self.shape, number)
        };
        whole.member(index.members().next().unwrap_or(0)).number()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn synthesised_names_have_the_sizes_that_llvm_gives_them() {
        for (name, size) in [
            ("gpr64common_and_gpr64noip", 28),
            ("qq_with_dsub1_in_fpr64_lo", 16),
            ("qqq_with_qsub0_in_fpr128_lo_and_qqq_with_dsub2_in_fpr64_lo", 14),
            ("xseqpairsclass_with_subo64_in_tcgpr64", 9),
            ("xseqpairsclass_with_sube64_in_gpr64_with_sub_32_in_matrixindexgpr32_8_11", 2),
        ] {
            assert_eq!(RegClass::from_name(name).unwrap().numbers().count(), size, "{name}");
        }
    }
}
