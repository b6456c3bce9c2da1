//! Physical registers and their names.

use std::fmt;

use super::{Bank, Cell, Lanes, Shape, Unit, UnitSet};

/// A physical register, such as `$w3`, `$sp` or `$q31_q0_q1`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PhysReg {
    shape: Shape,
    first: u8,
    /// That of its first member. It follows from the rest, but is asked for all the time.
    unit: Unit,
    /// How far apart its members are. It is 1, except in SME2's tuples such as `$z0_z8`.
    stride: u8,
}

const PREFIXES: [(char, Shape); 9] = [
    ('w', Shape::W),
    ('x', Shape::X),
    ('b', Shape::B),
    ('h', Shape::H),
    ('s', Shape::S),
    ('d', Shape::D),
    ('q', Shape::Q),
    ('z', Shape::Z),
    ('p', Shape::P),
];

/// `$pn0`, which is `$p0` read as a counter, has this number.
const FIRST_COUNTER: u8 = 16;

const SPECIAL_NAMES: [(&str, PhysReg); 7] = [
    ("fp", PhysReg::new(Shape::X, 29)),
    ("lr", PhysReg::LR),
    ("xzr", PhysReg::XZR),
    ("wzr", PhysReg::WZR),
    ("sp", PhysReg::SP),
    ("wsp", PhysReg::new(Shape::W, 32)),
    ("nzcv", PhysReg::NZCV),
];

impl PhysReg {
    /// `$lr`
    pub const LR: Self = Self::new(Shape::X, 30);
    /// `$xzr`
    pub const XZR: Self = Self::new(Shape::X, 31);
    /// `$wzr`
    pub const WZR: Self = Self::new(Shape::W, 31);
    /// `$sp`
    pub const SP: Self = Self::new(Shape::X, 32);
    /// `$nzcv`
    pub const NZCV: Self = Self::new(Shape::FLAGS, 0);

    /// The register of `shape` whose first member is number `first`, as in [`Unit::new`].
    pub const fn new(shape: Shape, first: u8) -> Self {
        let first = if matches!(shape.bank, Bank::Vector) { first % 32 } else { first };
        Self { shape, first, unit: Self::unit_of(shape, first), stride: 1 }
    }

    /// Reads a name without its `$`.
    pub fn from_name(name: &str) -> Option<Self> {
        let mut members = name.split('_').map(Self::single_from_name);
        let mut tuple = members.next()??;
        for (count, member) in (1..).zip(members) {
            let member = member.filter(|_| count < 8)?;
            if count == 1 && member.shape == Shape::Z && member.first > tuple.first {
                tuple.stride = member.first - tuple.first;
            }
            if member != tuple.member(count) {
                return None;
            }
            tuple.shape.count += 1;
        }
        // A strided tuple spreads evenly over one half of the registers.
        let spreads = tuple.stride * tuple.shape.count == 16 && tuple.first % 16 < tuple.stride;
        if !tuple.shape.exists() || tuple.is_strided() && !spreads {
            return None;
        }
        let odd_pair =
            tuple.shape.bank == Bank::General && tuple.shape.count > 1 && tuple.first % 2 == 1;
        (!odd_pair).then_some(tuple)
    }

    /// The strided tuple of `shape` that starts at register number `first`.
    pub(super) fn strided(shape: Shape, first: u8) -> Self {
        Self { stride: 16 / shape.count, ..Self::new(shape, first) }
    }

    /// Whether it is a tuple whose members aren't neighbours.
    pub fn is_strided(self) -> bool {
        self.stride > 1
    }

    fn single_from_name(name: &str) -> Option<Self> {
        if let Some(digits) = name.strip_prefix("pn") {
            let plain = Self::single_from_name(&format!("p{digits}"))?;
            return (plain.first < FIRST_COUNTER)
                .then(|| Self::new(Shape::P, plain.first + FIRST_COUNTER));
        }
        let numbered = || {
            let (digits, shape) = PREFIXES
                .iter()
                .find_map(|(prefix, shape)| Some((name.strip_prefix(*prefix)?, *shape)))?;
            let last = match shape {
                Shape::X => 28,
                Shape::W => 30,
                Shape::P => 15,
                _ => 31,
            };
            let plain = digits == "0" || !digits.starts_with(['0', '+']);
            let number = digits.parse().ok().filter(|number| plain && *number <= last)?;
            Some(Self::new(shape, number))
        };
        numbered().or_else(|| SPECIAL_NAMES.iter().find(|(n, _)| *n == name).map(|(_, reg)| *reg))
    }

    /// Its bank and size.
    pub fn shape(self) -> Shape {
        self.shape
    }

    /// The number of its first member.
    pub fn number(self) -> u8 {
        self.first
    }

    /// Whether it is `$xzr` or `$wzr`.
    pub fn is_zero(self) -> bool {
        self == Self::XZR || self == Self::WZR
    }

    /// The hardware register under member `member`. Vector tuples wrap from 31 to 0.
    #[inline]
    pub fn unit(self, member: u8) -> Unit {
        if member == 0 {
            self.unit
        } else {
            Self::unit_of(self.shape, self.first + member * self.stride)
        }
    }

    const fn unit_of(shape: Shape, number: u8) -> Unit {
        match shape.bank {
            Bank::General if number > 32 => Unit::SP,
            Bank::Flags if shape.bits == Shape::P.bits => Unit::predicate(number),
            bank => Unit::new(bank, number),
        }
    }

    pub(super) fn member(self, member: u8) -> Self {
        let wraps = self.shape.is_predicate() && member > 0;
        let number = self.first + member * self.stride;
        Self::new(self.shape.times(1), if wraps { number % FIRST_COUNTER } else { number })
    }

    /// The storage of each member, in order.
    pub fn members(self) -> impl Iterator<Item = Unit> {
        (0..self.shape.count).map(move |member| self.unit(member))
    }

    /// Its units, with how many bits it names of each. Each Z register has two.
    pub fn pieces(self) -> impl Iterator<Item = (Unit, u8)> {
        let uppers = self.members().filter(move |_| self.shape.bits == Shape::Z.bits);
        self.members()
            .chain(uppers.map(Unit::upper))
            .map(move |unit| (unit, self.shape.bits.min(128)))
    }

    /// The same as a set.
    #[inline]
    pub fn units(self) -> UnitSet {
        if self.shape.count == 1 { UnitSet::of(self.unit) } else { self.tuple_units() }
    }

    #[inline(never)]
    fn tuple_units(self) -> UnitSet {
        self.members().collect()
    }

    /// The same with the width that it names.
    #[inline]
    pub fn lanes(self) -> Lanes {
        Lanes::each(self.shape, |member| Cell::from(self.unit(member)))
    }

    /// The member of `self` at which `part` starts, if `part` lies wholly inside `self`.
    pub fn offset_of(self, part: Self) -> Option<u8> {
        let offset = self.members().position(|unit| unit == part.unit(0))? as u8;
        let fits = offset + part.shape.count <= self.shape.count;
        (fits
            && (part.shape.count == 1 || part.stride == self.stride)
            && part.shape.bits <= self.shape.bits)
            .then_some(offset)
    }
}

impl fmt::Display for PhysReg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let shape = self.shape.times(1);
        for member in 0..self.shape.count {
            f.write_str(if member == 0 { "$" } else { "_" })?;
            let reg = self.member(member);
            if let Some((name, _)) = SPECIAL_NAMES.iter().find(|(_, special)| *special == reg) {
                f.write_str(name)?;
            } else if shape == Shape::P && reg.first >= FIRST_COUNTER {
                write!(f, "pn{}", reg.first - FIRST_COUNTER)?;
            } else {
                let prefix = PREFIXES.iter().find(|(_, s)| *s == shape).ok_or(fmt::Error)?.0;
                write!(f, "{prefix}{}", reg.first)?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for PhysReg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_round_trip() {
        for name in [
            "w30",
            "fp",
            "wsp",
            "b0",
            "q31_q0_q1",
            "d30_d31_d0_d1",
            "x28_fp",
            "nzcv",
            "z31_z0",
            "p15_p0",
            "pn8",
        ] {
            assert_eq!(PhysReg::from_name(name).unwrap().to_string(), format!("${name}"));
        }
    }

    #[test]
    fn names_that_llvm_lacks_are_refused() {
        for name in [
            "x29", "w31", "q32", "q0_q2", "s0_s1", "x1_x2", "d0_q1", "x01", "", "sp_sp", "p16",
            "z0_z7",
        ] {
            assert_eq!(PhysReg::from_name(name), None, "{name}");
        }
    }

    #[test]
    fn parts_are_found_across_the_wrap() {
        let reg = |name| PhysReg::from_name(name).unwrap();
        assert_eq!(reg("q31_q0_q1").offset_of(reg("d0_d1")), Some(1));
        assert_eq!(reg("d31_d0").offset_of(reg("q0")), None);
        assert_eq!(reg("q31_q0").offset_of(reg("q0_q1")), None);
    }
}
