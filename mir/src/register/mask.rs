//! Register masks: what a call preserves.

use std::fmt;

use super::{Bank, PhysReg, Unit, UnitSet};

/// The registers that a call preserves. A mask can keep the low bits of a register alone.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RegMask {
    text: Box<str>,
    kept_bits: [u8; Unit::COUNT],
}

const fn general(first: u8, last: u8) -> UnitSet {
    UnitSet::range(Bank::General, first, last)
}

const fn vector(first: u8, last: u8) -> UnitSet {
    UnitSet::range(Bank::Vector, first, last)
}

const SAVED_X: UnitSet = general(19, 30);
const SAVED_D: UnitSet = vector(8, 15);
const MOST_X: UnitSet = SAVED_X.union(general(9, 15));

/// A convention's name, the registers that it keeps whole, and those whose low 64 bits it keeps.
const CONVENTIONS: &[(&str, UnitSet, UnitSet)] = &[
    ("aapcs", SAVED_X, SAVED_D),
    ("aapcs_x18", general(18, 30), SAVED_D),
    ("aapcs_thisreturn", SAVED_X.union(general(0, 0)), SAVED_D),
    ("aapcs_swifterror", general(19, 20).union(general(22, 30)), SAVED_D),
    ("aapcs_swifttail", general(19, 19).union(general(21, 21)).union(general(23, 30)), SAVED_D),
    ("aavpcs", SAVED_X.union(vector(8, 23)), UnitSet::EMPTY),
    ("sve_aapcs", SAVED_X.union(vector(8, 23)), UnitSet::EMPTY),
    ("rt_mostregs", MOST_X, SAVED_D),
    ("rt_allregs", MOST_X.union(vector(8, 31)), UnitSet::EMPTY),
    ("noneregs", general(29, 30), UnitSet::EMPTY),
    ("noregs", UnitSet::EMPTY, UnitSet::EMPTY),
];

impl RegMask {
    /// Reads a name such as `csr_aarch64_aapcs`. `None` for a convention that isn't modelled.
    pub fn from_name(name: &str) -> Option<Self> {
        let convention = name.strip_prefix("csr_aarch64_").or_else(|| {
            name.strip_prefix("csr_darwin_aarch64_").filter(|rest| !rest.contains("sve"))
        })?;
        let (_, whole, low) = CONVENTIONS.iter().find(|(known, ..)| *known == convention)?;
        let kept = whole.iter().map(Unit::whole).chain(low.iter().map(|unit| unit.register(64)));
        Some(Self::keeping(name.into(), kept))
    }

    /// The mask of the standard calling convention.
    pub fn standard() -> Self {
        Self::from_name("csr_aarch64_aapcs").expect("the table has the standard convention")
    }

    pub(crate) fn keeping(text: Box<str>, kept: impl IntoIterator<Item = PhysReg>) -> Self {
        let mut kept_bits = [0; Unit::COUNT];
        // No mask lists these two, and no callee changes them.
        for reg in kept.into_iter().chain([PhysReg::SP, PhysReg::XZR]) {
            for unit in reg.members() {
                kept_bits[unit.index()] = kept_bits[unit.index()].max(reg.shape().bits);
            }
        }
        Self { text, kept_bits }
    }

    /// How many low bits of `unit` survive the call.
    pub fn kept_bits(&self, unit: Unit) -> u8 {
        self.kept_bits[unit.index()]
    }

    /// Whether every bit that `reg` names survives the call.
    pub fn keeps(&self, reg: PhysReg) -> bool {
        reg.members().all(|unit| self.kept_bits(unit) >= reg.shape().bits)
    }

    /// The registers of which nothing survives.
    pub fn destroyed(&self) -> UnitSet {
        Unit::all().filter(|unit| self.kept_bits(*unit) == 0).collect()
    }
}

impl fmt::Display for RegMask {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}
