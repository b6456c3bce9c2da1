//! The opcodes that have no exact meaning here. LLVM's own table says what each may do.

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use super::{Facts, OperandSpec, Operation, RegSpec};
use crate::{PhysReg, RegClass, RegOperand, tables};

/// What an instruction may do besides turning its register operands into results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conduct {
    pub loads: bool,
    pub stores: bool,
    pub has_side_effects: bool,
    pub calls: bool,
    /// Whether its first two inputs can change places.
    pub commutes: bool,
    /// Whether implicit operands other than its opcode's own carry values.
    pub is_variadic: bool,
    pub(crate) may_raise: bool,
    pub(crate) ends_block: bool,
}

impl Conduct {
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

struct Entry {
    name: &'static str,
    signature: &'static str,
    /// Most programs meet a few hundred of the nine thousand.
    details: OnceLock<Box<(Facts, Conduct)>>,
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let entry = |(name, signature)| Entry { name, signature, details: OnceLock::new() };
    tables::opcodes().map(entry).collect()
});

static PLACES: LazyLock<FxHashMap<&str, usize>> =
    LazyLock::new(|| ENTRIES.iter().map(|entry| entry.name).zip(0..).collect());

pub(super) fn place_of(name: &str) -> Option<usize> {
    PLACES.get(name).copied()
}

#[inline(never)]
pub(super) fn details(place: usize) -> &'static (Facts, Conduct) {
    let entry = &ENTRIES[place];
    entry.details.get_or_init(|| Box::new(read(entry)))
}

fn read(entry: &Entry) -> (Facts, Conduct) {
    let mut parts = entry.signature.split('|').map(str::split_whitespace);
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
    let conduct = Conduct {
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
    (facts, conduct)
}

fn operand(word: &str) -> OperandSpec {
    let (word, tie) = word.split_once('~').map_or((word, None), |(w, def)| (w, def.parse().ok()));
    RegClass::from_name(word.trim_start_matches('=')).map_or(OperandSpec::Symbol, |class| {
        let (is_def, plain) = (word.starts_with('='), RegSpec::read(class.shape, 0));
        OperandSpec::Reg(RegSpec { class, is_def, tied_to: tie, ..plain })
    })
}

fn implicit_operand(word: &str) -> Option<RegOperand> {
    let reg = PhysReg::from_name(word.trim_start_matches('='))?;
    Some(RegOperand { is_def: word.starts_with('='), ..RegOperand::read(reg) }.implicitly())
}
