//! Narrows and widens register classes, keeping to those that LLVM has.

use std::sync::{Arc, LazyLock};

use copyproof_mir::{Function, Operation, RegClass, RegOperand, Shape, SubReg, VirtInfo, VirtReg};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::{Context, Mechanism};
use crate::Fault;

/// Widens each class to all that its register's operands accept. The copies that once asked for
/// less may be gone.
pub(super) fn inflate(function: &mut Function, context: &Context) {
    let widest = |info: &VirtInfo| Some(RegClass::of(info.class?.shape));
    let mut accepted: IndexVec<VirtReg, _> = function.virtuals.iter().map(widest).collect();
    let mut written = Vec::new();
    for instruction in function.instructions() {
        for (index, operand) in instruction.indexed_regs() {
            let Some(reg) = operand.virt() else { continue };
            written.extend(operand.is_def.then_some(reg));
            if instruction.operation() == Operation::Unknown {
                accepted[reg] = None;
            } else if let Some(spec) = instruction.spec(index)
                && (operand.is_def || context.options.guards(Fault::InflateIgnoreUses))
            {
                let first = first_member(operand);
                accepted[reg] = accepted[reg].and_then(|all| constrain(all, first, spec.class));
            }
        }
    }
    for reg in written {
        let info = &mut function.virtuals[reg];
        if let Some((old, new)) = info.class.zip(accepted[reg].take())
            && old.is_subclass_of(new)
            && assign(info, new)
        {
            context.counts.fire(Mechanism::InflateClass);
        }
    }
}

/// The registers of `whole` whose part from member `first` on is in `part`.
pub(super) fn constrain(whole: RegClass, first: u8, part: RegClass) -> Option<RegClass> {
    match index(whole.shape, part.shape, first)? {
        Some(index) => whole.constrained(index, part),
        None => whole.intersection(part),
    }
}

/// How an operand names the `part` of `whole` that starts at member `first`, if one can: by an
/// index, or by none if it is all of the register.
pub(super) fn index(whole: Shape, part: Shape, first: u8) -> Option<Option<SubReg>> {
    if whole == part { Some(None) } else { SubReg::newest(whole, part, first).map(Some) }
}

/// Like [`index`], for a part of something that is known to lie at such a place.
pub(super) fn index_of_part(whole: Shape, part: Shape, first: u8) -> Option<SubReg> {
    index(whole, part, first).expect("a part of a part has a name")
}

pub(super) fn first_member(operand: &RegOperand) -> u8 {
    operand.sub.and_then(|index| index.members().next()).unwrap_or(0)
}

/// Gives a register `class`, if that is another one and has a name, and says whether it did.
pub(super) fn assign(info: &mut VirtInfo, class: RegClass) -> bool {
    let Some(name) = (info.class != Some(class)).then(|| name(class)).flatten() else {
        return false;
    };
    (info.class, info.class_name) = (Some(class), Arc::from(name));
    true
}

/// What LLVM 22 calls `class`, if it has such a class.
pub(super) fn name(class: RegClass) -> Option<&'static str> {
    static INFERRED: LazyLock<FxHashMap<RegClass, String>> = LazyLock::new(|| {
        let names = inferred_names().into_iter();
        names.filter_map(|name| Some((RegClass::from_name(&name)?, name))).collect()
    });
    class.name().or_else(|| INFERRED.get(&class).map(String::as_str))
}

/// The classes that TableGen infers from the named ones, as far as joins tend to need them.
fn inferred_names() -> Vec<String> {
    let mut names = Vec::from(
        [
            "gpr64common_and_gpr64noip",
            "wseqpairsclass_with_subo32_in_gpr32common",
            "xseqpairsclass_with_sube64_in_gpr64noip",
            "xseqpairsclass_with_sube64_in_tcgpr64",
            "xseqpairsclass_with_subo64_in_gpr64common",
            "xseqpairsclass_with_subo64_in_gpr64noip",
            "xseqpairsclass_with_subo64_in_tcgpr64",
            "fpr32_with_hsub_in_fpr16_lo",
        ]
        .map(String::from),
    );
    for tuple in ["dd", "ddd", "dddd", "qq", "qqq", "qqqq"] {
        let low = |member| match member {
            0 if tuple.starts_with('q') => format!("{tuple}_with_qsub0_in_fpr128_lo"),
            _ => format!("{tuple}_with_dsub{member}_in_fpr64_lo"),
        };
        for last in 0..tuple.len() {
            names.push(low(last));
            names.extend((0..last).map(|first| format!("{}_and_{}", low(first), low(last))));
        }
    }
    names
}
