//! The opcodes that have no exact meaning here. LLVM's own table says what each may do.

use std::sync::{LazyLock, OnceLock};

use super::{BranchOp, Facts, OperandSpec, Operation, RegSpec};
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
    /// It emits no code, but its place among the stores and calls tells later passes something.
    pub is_marker: bool,
    /// It may raise a floating-point exception. Where its operands show that, by naming `$fpcr`, an
    /// instruction has a side effect instead.
    pub may_raise: bool,
    pub(crate) lists_control_register: bool,
    pub(crate) is_pseudo: bool,
    /// A bit for each operand that is written before the inputs are read.
    pub(crate) early_clobbers: u16,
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
        is_marker: false,
        may_raise: false,
        lists_control_register: false,
        is_pseudo: true,
        early_clobbers: 0,
        ends_block: false,
    };

    /// Whether it must happen even if nothing reads its results.
    pub fn is_observed(self) -> bool {
        self.stores || self.has_side_effects || self.calls
    }
}

/// Parts of the names of markers. Unwinding tables refer to labels, and stack colouring to lifetimes.
const MARKERS: [&str; 5] = ["_LABEL", "LIFETIME_", "SEH_", "CONVERGENCECTRL_", "LOCAL_ESCAPE"];

/// LLVM's table gives a pseudo-instruction no side effects unless someone has said so, whatever it is
/// there for. So one is a function of its inputs only if it is known to be.
fn is_pure(name: &str) -> bool {
    /// Each becomes one real instruction, or a few that only move and select.
    const PLAIN: [&str; 7] =
        ["AES", "BSPv", "F128CSEL", "FMOV", "COPY_INTO_TRANSPOSED", "OBSCURE_COPY", "PAUTH_BLEND"];
    /// Each makes an address or loads a constant.
    const ADDRESSES: [&str; 6] =
        ["MOVaddr", "MOVMCSym", "MOVbaseTLS", "ADDlowTLS", "LOADgot", "LOAD_STACK_GUARD"];
    /// Each passes a value on. It is opaque, so a pass that looks through it gets no proof.
    const FENCES: [&str; 2] = ["ARITH_FENCE", "COALESCER_BARRIER"];
    /// Each is only there for a debugger.
    const FOR_DEBUGGERS: [&str; 2] = ["FAKE_USE", "JUMP_TABLE_DEBUG_INFO"];
    /// Each is an SVE or SME instruction whose form depends on the registers that it gets.
    const SCALABLE: [&str; 5] = ["_Z", "_PP", "_PSEUDO", "_UNDEF", "_ZERO"];
    let mut starts = [&PLAIN[..], &ADDRESSES, &FENCES, &FOR_DEBUGGERS].into_iter().flatten();
    // PAC signs a pointer, with keys that never change.
    name == "PAC"
        || starts.any(|start| name.starts_with(start))
        || SCALABLE.iter().any(|part| name.contains(part))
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
        _ if ["CATCHRET", "CLEANUPRET"].contains(&entry.name) => Operation::Jump,
        // Compare-and-branch. Its side effects, which no exact branch has, tell it from B.cond.
        [true, false, false, false] if entry.name.starts_with("CB") || entry.name == "BCcc" => {
            Operation::Branch(BranchOp::Flags)
        }
        [true, true, true, _] => Operation::TailCall,
        [true, true, false, _] if !has("variadic") => Operation::Return,
        [true, _, _, true] => Operation::Jump,
        _ => Operation::Unknown,
    };
    let facts = Facts {
        name: entry.name.into(),
        operation,
        operands: explicit.clone().map(operand).collect(),
        implicit: implicit.clone().filter_map(implicit_operand).collect(),
        encoding: None,
        since: 0,
    };
    let effects = SideEffects {
        loads: has("load"),
        stores: has("store"),
        has_side_effects: has("effects")
            || has("terminator")
            || has("pseudo") && !is_pure(entry.name),
        calls: has("call"),
        commutes: has("commutes"),
        is_variadic: has("variadic") || has("call"),
        is_marker: MARKERS.iter().any(|word| entry.name.contains(word)),
        may_raise: has("raises"),
        lists_control_register: implicit.clone().any(|word| word == "fpcr"),
        is_pseudo: has("pseudo"),
        early_clobbers: (0..16)
            .zip(explicit)
            .map(|(n, word)| u16::from(word.contains('!')) << n)
            .sum(),
        ends_block: has("terminator"),
    };
    (facts, effects)
}

fn operand(word: &str) -> OperandSpec {
    let word = word.replace('!', "");
    let (word, tie) = word.split_once('~').map_or((&*word, None), |(w, def)| (w, def.parse().ok()));
    RegClass::from_name(word.trim_start_matches('=')).map_or(OperandSpec::Symbol, |class| {
        let (is_def, plain) = (word.starts_with('='), RegSpec::read(class.shape, 0));
        OperandSpec::Reg(RegSpec { class, is_def, tied_to: tie, ..plain })
    })
}

fn implicit_operand(word: &str) -> Option<RegOperand> {
    let reg = PhysReg::from_name(word.trim_start_matches('='))?;
    Some(RegOperand { is_def: word.starts_with('='), ..RegOperand::read(reg) }.implicitly())
}
