//! The opcodes that have no exact meaning here. LLVM's own table says what each may do.

use std::sync::{LazyLock, OnceLock};

use super::{Facts, OperandSpec, Operation, RegSpec};
use crate::tables::{self, Fact, Kind};
use crate::{PhysReg, RegClass, RegOperand};

/// Another name for [`SideEffects`].
pub type Conduct = SideEffects;

/// What an instruction may do besides turning its register operands into results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SideEffects {
    /// It may read memory.
    pub loads: bool,
    /// It may write memory.
    pub stores: bool,
    /// It has effects that LLVM doesn't model, so nothing moves across it.
    pub has_side_effects: bool,
    /// It is a call.
    pub calls: bool,
    /// Whether its first two inputs can change places.
    pub commutes: bool,
    /// Whether implicit operands other than its opcode's own carry values.
    pub is_variadic: bool,
    pub(crate) may_raise: bool,
    pub(crate) ends_block: bool,
}

impl SideEffects {
    /// Of an opcode that nothing is known about.
    pub(crate) const WORST: Self = Self {
        loads: true,
        stores: true,
        has_side_effects: true,
        calls: true,
        commutes: false,
        is_variadic: true,
        may_raise: false,
        ends_block: false,
    };

    /// Whether it must happen even if nothing reads its results.
    pub fn is_observed(self) -> bool {
        self.stores || self.has_side_effects || self.calls
    }
}

/// The newest version's word on an opcode is taken for all, as the nearest to what hardware does.
pub(super) fn place_of(name: &str) -> Option<usize> {
    tables::section(Kind::Opcode).place_of(name)
}

#[inline(never)]
pub(super) fn details(place: usize) -> &'static (Facts, SideEffects) {
    type Details = Box<(Facts, SideEffects)>;
    // Most programs meet a few hundred of the nine thousand.
    static DETAILS: LazyLock<Vec<OnceLock<Details>>> = LazyLock::new(|| {
        tables::section(Kind::Opcode).all().iter().map(|_| OnceLock::new()).collect()
    });
    DETAILS[place].get_or_init(|| Box::new(read(&tables::section(Kind::Opcode).all()[place])))
}

fn read(entry: &Fact) -> (Facts, SideEffects) {
    let mut parts = entry.detail.split('|').map(str::split_whitespace);
    let [properties, explicit, implicit] =
        [(); 3].map(|()| parts.next().expect("a signature has three parts"));
    let has = |wanted: &str| properties.clone().any(|property| property == wanted);
    let operation = match [has("terminator"), has("return"), has("call"), has("indirect")] {
        // These two go on to a block of the same function.
        _ if ["CATCHRET", "CLEANUPRET"].contains(&entry.name) => Operation::Unknown,
        [true, true, true, _] => Operation::TailCall,
        [true, true, false, _] if !has("variadic") => Operation::Return,
        [true, _, _, true] => Operation::Jump,
        _ => Operation::Unknown,
    };
    let facts = Facts {
        name: entry.name.into(),
        operation,
        operands: explicit.map(operand).collect(),
        implicit: implicit.filter_map(implicit_operand).collect(),
        encoding: None,
        since: 0,
    };
    let effects = SideEffects {
        loads: has("load"),
        stores: has("store"),
        // Unwinding tables refer to a label's place among the calls.
        has_side_effects: has("effects") || has("terminator") || entry.name.ends_with("_LABEL"),
        calls: has("call"),
        commutes: has("commutes"),
        is_variadic: has("variadic") || has("call"),
        may_raise: has("raises"),
        ends_block: has("terminator"),
    };
    (facts, effects)
}

fn operand(word: &str) -> OperandSpec {
    let (word, tie) = word.split_once('~').map_or((word, None), |(w, def)| (w, def.parse().ok()));
    RegClass::from_name(word.trim_matches(['=', '!'])).map_or(OperandSpec::Symbol, |class| {
        let (is_def, plain) = (word.starts_with('='), RegSpec::read(class.shape, 0));
        OperandSpec::Reg(RegSpec { class, is_def, tied_to: tie, ..plain })
    })
}

fn implicit_operand(word: &str) -> Option<RegOperand> {
    let reg = PhysReg::from_name(word.trim_start_matches('='))?;
    Some(RegOperand { is_def: word.starts_with('='), ..RegOperand::read(reg) }.implicitly())
}
