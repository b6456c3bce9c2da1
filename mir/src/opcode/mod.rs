//! The opcode table: each opcode's operands, constraints and encoding.
//!
//! An entry also names an [`Operation`], to which the oracle gives a meaning. The table is built
//! by one file for each group of instructions. Every other opcode of LLVM is opaque.

mod control;
mod integer;
mod memory;
mod opaque;
mod operand;
mod operation;
mod vector;

use std::fmt;
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;

pub use opaque::{Conduct, SideEffects};
pub use operand::{ImmSpec, Legal, OperandSpec, RegSpec, Role, decode_logical_immediate};
pub use operation::*;

use crate::{PhysReg, RegOperand};

/// An entry of the opcode table.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Opcode(u16);

/// All that is known of an opcode apart from its meaning.
#[derive(Debug)]
pub struct Facts {
    /// As MIR spells it.
    pub name: String,
    /// What it does.
    pub operation: Operation,
    /// The explicit operands. Pseudo-instructions that take any register list none.
    pub operands: Vec<OperandSpec>,
    /// The implicit operands that every instance must have.
    pub implicit: Vec<RegOperand>,
    /// The machine word with every operand field zero, where one word does the job.
    pub encoding: Option<u32>,
    /// The first LLVM version that has this name.
    pub since: u32,
}

#[derive(Default)]
struct Table {
    facts: Vec<Facts>,
    by_name: FxHashMap<String, Opcode>,
}

/// Opcodes that have constants, in the order of those constants.
const GENERIC: [(&str, Operation); 10] = [
    ("<unknown>", Operation::Unknown),
    ("COPY", Operation::Copy),
    ("IMPLICIT_DEF", Operation::ImplicitDef),
    ("KILL", Operation::Kill),
    ("PHI", Operation::Phi),
    ("INSERT_SUBREG", Operation::InsertSubreg),
    ("EXTRACT_SUBREG", Operation::ExtractSubreg),
    ("SUBREG_TO_REG", Operation::SubregToReg),
    ("REG_SEQUENCE", Operation::RegSequence),
    ("DBG_VALUE", Operation::Debug),
];

/// They follow DBG_VALUE.
const OTHER_DEBUG: [&str; 4] = ["DBG_VALUE_LIST", "DBG_INSTR_REF", "DBG_PHI", "DBG_LABEL"];

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    for (name, operation) in GENERIC {
        table.pseudo(name, operation, []);
    }
    for name in OTHER_DEBUG {
        table.pseudo(name, Operation::Debug, []);
    }
    // The instructions in a bundle run one after another, and its head only sums them up.
    for name in ["CFI_INSTRUCTION", "BUNDLE"] {
        table.pseudo(name, Operation::Annotation, []);
    }
    control::add(&mut table);
    integer::add(&mut table);
    memory::add(&mut table);
    vector::add(&mut table);
    table
});

impl Opcode {
    /// Stands for every opcode that the table lacks.
    pub const UNKNOWN: Self = Self(0);
    /// `COPY`
    pub const COPY: Self = Self(1);
    /// `IMPLICIT_DEF`
    pub const IMPLICIT_DEF: Self = Self(2);
    /// `KILL`
    pub const KILL: Self = Self(3);
    /// `PHI`
    pub const PHI: Self = Self(4);
    /// `INSERT_SUBREG`
    pub const INSERT_SUBREG: Self = Self(5);
    /// `EXTRACT_SUBREG`
    pub const EXTRACT_SUBREG: Self = Self(6);
    /// `SUBREG_TO_REG`
    pub const SUBREG_TO_REG: Self = Self(7);
    /// `REG_SEQUENCE`
    pub const REG_SEQUENCE: Self = Self(8);
    /// `DBG_VALUE`
    pub const DBG_VALUE: Self = Self(9);

    /// `None` if the opcode is opaque or unknown.
    pub fn from_name(name: &str) -> Option<Self> {
        let opaque = || Some(Self((TABLE.facts.len() + opaque::place_of(name)?) as u16));
        TABLE.by_name.get(name).copied().or_else(opaque)
    }

    /// The opcode of any name, with that name if it isn't the opcode's own.
    pub(crate) fn with_spelling(name: &str) -> (Self, Option<Arc<str>>) {
        match Self::from_name(name) {
            Some(opcode) => (opcode, None),
            // Each version of LLVM has its own variants for the classes of the target register.
            None if name.starts_with("TCRETURNri") => {
                (Self::named("TCRETURNriALL"), Some(name.into()))
            }
            None => (Self::UNKNOWN, Some(name.into())),
        }
    }

    /// The opcode of a name that is written in our own source.
    pub fn named(name: &str) -> Self {
        Self::from_name(name).unwrap_or_else(|| panic!("the opcode table has no {name}"))
    }

    /// Those that have an exact meaning.
    pub fn all() -> impl Iterator<Item = Self> {
        (1..TABLE.facts.len() as u16).map(Self)
    }

    /// Its name, operands and operation.
    #[inline]
    pub fn facts(self) -> &'static Facts {
        let (exact, place) = (&TABLE.facts, usize::from(self.0));
        exact.get(place).unwrap_or_else(|| &opaque::details(place - exact.len()).0)
    }

    /// Whether LLVM's table says that operand `index` of this opaque opcode is an early clobber.
    pub(crate) fn has_early_clobber(self, index: usize) -> bool {
        index < 16 && self.side_effects().is_some_and(|own| own.early_clobbers >> index & 1 == 1)
    }

    pub(crate) fn is_debug(self) -> bool {
        usize::from(self.0.wrapping_sub(Self::DBG_VALUE.0)) <= OTHER_DEBUG.len()
    }

    /// `None` for an opcode with an exact meaning.
    pub(crate) fn side_effects(self) -> Option<SideEffects> {
        match usize::from(self.0).checked_sub(TABLE.facts.len()) {
            Some(place) => Some(opaque::details(place).1),
            None => (self == Self::UNKNOWN).then_some(SideEffects::WORST),
        }
    }
}

impl fmt::Debug for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.facts().name)
    }
}

impl Facts {
    /// The places of each tied def and the use that it is tied to.
    pub fn ties(&self) -> impl Iterator<Item = (usize, usize)> {
        let operands = self.operands.iter().enumerate();
        operands.filter_map(|(used, spec)| Some((usize::from(spec.reg()?.tied_to?), used)))
    }

    /// Whether it reads `$nzcv`.
    pub fn reads_flags(&self) -> bool {
        self.implicit.contains(&RegOperand::read(PhysReg::NZCV).implicitly())
    }

    /// Whether it writes `$nzcv`.
    pub fn sets_flags(&self) -> bool {
        self.implicit.contains(&RegOperand::write(PhysReg::NZCV).implicitly())
    }

    fn reading(&mut self, reg: PhysReg) -> &mut Self {
        self.implicit.push(RegOperand::read(reg).implicitly());
        self
    }

    fn writing(&mut self, reg: PhysReg) -> &mut Self {
        self.implicit.push(RegOperand::write(reg).implicitly());
        self
    }

    fn setting_flags_if(&mut self, sets: bool) -> &mut Self {
        if sets { self.writing(PhysReg::NZCV) } else { self }
    }
}

impl Table {
    /// Adds an opcode that is one machine word.
    fn add(
        &mut self,
        name: impl Into<String>,
        operation: impl Into<Operation>,
        encoding: u32,
        operands: impl IntoIterator<Item = OperandSpec>,
    ) -> &mut Facts {
        let facts = self.pseudo(name, operation, operands);
        facts.encoding = Some(encoding);
        facts
    }

    /// Adds an opcode that has no encoding of its own.
    fn pseudo(
        &mut self,
        name: impl Into<String>,
        operation: impl Into<Operation>,
        operands: impl IntoIterator<Item = OperandSpec>,
    ) -> &mut Facts {
        let (name, index) = (name.into(), self.facts.len());
        let earlier = self.by_name.insert(name.clone(), Opcode(index as u16));
        assert!(earlier.is_none(), "{name} is in the opcode table twice");
        self.facts.push(Facts {
            name,
            operation: operation.into(),
            operands: operands.into_iter().collect(),
            implicit: Vec::new(),
            encoding: None,
            since: 0,
        });
        &mut self.facts[index]
    }
}
