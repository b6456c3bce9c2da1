//! Register masks: what a call preserves.

use std::fmt;
use std::sync::{Arc, LazyLock};

use super::{Bank, PhysReg, Unit, UnitSet};
use crate::tables::{self, Kind};

/// The registers that a call preserves. A mask can keep the low bits of a register alone.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RegMask {
    text: Arc<str>,
    kept_bits: [u8; Unit::WITH_SCALABLE],
    destroyed: UnitSet,
    changed: UnitSet,
    lost_predicates: UnitSet,
}

/// In the order of the table, so that the newest of one name comes first.
static NAMED: LazyLock<Vec<RegMask>> = LazyLock::new(|| {
    let read = |fact: &tables::Fact| {
        RegMask::keeping(fact.name.into(), fact.detail.split(' ').filter_map(PhysReg::from_name))
    };
    tables::section(Kind::Mask).all().iter().map(read).collect()
});

impl RegMask {
    /// Reads a name such as `csr_aarch64_aapcs`. `None` for one that LLVM's table lacks.
    pub fn from_name(name: &str) -> Option<Self> {
        Some(NAMED[tables::section(Kind::Mask).place_of(name)?].clone())
    }

    /// The mask of the standard calling convention.
    pub fn standard() -> Self {
        Self::from_name("csr_aarch64_aapcs").expect("the table has the standard convention")
    }

    pub(crate) fn keeping(text: Arc<str>, kept: impl IntoIterator<Item = PhysReg>) -> Self {
        let mut kept_bits = [0; Unit::WITH_SCALABLE];
        // No mask lists these two, and no callee changes them.
        for reg in kept.into_iter().chain([PhysReg::SP, PhysReg::XZR]) {
            for (unit, bits) in reg.pieces() {
                kept_bits[unit.index()] = kept_bits[unit.index()].max(bits);
            }
        }
        let keeping_less = |bits: fn(Unit) -> u8| {
            Unit::all().filter(|unit| kept_bits[unit.index()] < bits(*unit)).collect()
        };
        let is_lost = |unit: &Unit| unit.bank() == Bank::Flags && kept_bits[unit.index()] == 0;
        let lost_predicates = Unit::scalable().filter(is_lost).collect();
        Self {
            text,
            kept_bits,
            destroyed: keeping_less(|_| 1),
            changed: keeping_less(Unit::bits),
            lost_predicates,
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.text
    }

    /// How many low bits of `unit` survive the call.
    pub fn kept_bits(&self, unit: Unit) -> u8 {
        self.kept_bits[unit.index()]
    }

    /// Whether every bit that `reg` names survives the call.
    pub fn keeps(&self, reg: PhysReg) -> bool {
        reg.pieces().all(|(unit, bits)| self.kept_bits(unit) >= bits)
    }

    /// The registers of which nothing survives.
    pub fn destroyed(&self) -> UnitSet {
        self.destroyed
    }

    /// SVE's predicates that don't survive, which [`Self::destroyed`] leaves out.
    pub(crate) fn lost_predicates(&self) -> UnitSet {
        self.lost_predicates
    }

    /// The registers of which any bit may change.
    pub fn changed(&self) -> UnitSet {
        self.changed
    }
}

impl fmt::Display for RegMask {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}
