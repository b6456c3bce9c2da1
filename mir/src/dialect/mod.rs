//! The ways in which versions of LLVM write the same function.
//!
//! The parser reads every version's MIR, and the printer writes what was read. So a function needs
//! converting only when it goes to an llc. Both functions of a pair are then in that llc's dialect,
//! and a mistake made here can't pass for one of the pass.

mod assembly;
mod instruction;
mod keys;
mod registers;

use std::ops::RangeInclusive;

use crate::tables::{self, Kind};
use crate::{Function, Opcode, RegMask};

/// The MIR of one major version of LLVM.
///
/// ```
/// use copyproof_mir::{Dialect, parse};
///
/// let text = "name: f\nbody: |\n  bb.0:\n    %1:gpr64 = SUBREG_TO_REG 0, $w0, %subreg.sub_32\n";
/// let mut function = parse(text).unwrap().functions.remove(0);
/// Dialect::of(23).convert(&mut function);
/// assert!(function.to_string().contains("SUBREG_TO_REG $w0, %subreg.sub_32"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    version: u32,
}

/// The end of a range of versions that goes on.
const LATER: u32 = u32::MAX;

impl Dialect {
    /// The versions that are known. A later one is taken to be like the newest.
    pub const VERSIONS: RangeInclusive<u32> = tables::VERSIONS;

    /// That of LLVM `version`.
    pub fn of(version: u32) -> Self {
        Self { version }
    }

    /// Respells `function`, in whichever dialect it is, so that this version reads it.
    ///
    /// What the version can't say is dropped if it is only a hint. If it is not, as with an opcode
    /// that came later, it stays, and llc will name it.
    pub fn convert(self, function: &mut Function) {
        self.convert_registers(function);
        self.convert_keys(function);
        function.blocks.iter_mut().for_each(|block| self.convert_label(block));
        function.instructions_mut().for_each(|instruction| self.convert_instruction(instruction));
    }

    /// Whether this version has the opcode, under any name.
    pub fn has_opcode(self, opcode: Opcode) -> bool {
        let name = &opcode.facts().name;
        !self.lacks(Kind::Opcode, self.other_name(name).unwrap_or(name))
    }

    /// Whether this version has the mask.
    pub fn has_mask(self, mask: &RegMask) -> bool {
        !self.lacks(Kind::Mask, mask.name())
    }

    /// Whether this version tracks liveness lane by lane in `function` without being asked to.
    pub fn tracks_lanes_in(self, function: &Function) -> bool {
        self.version >= 23 && function.declaration.is_streaming()
    }

    fn lacks(self, kind: Kind, name: &str) -> bool {
        tables::section(kind).lacks(name, self.version)
    }

    fn is_among(self, versions: &RangeInclusive<u32>) -> bool {
        versions.contains(&self.version)
    }
}
