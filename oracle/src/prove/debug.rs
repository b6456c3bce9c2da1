//! Whether debug instructions still name the values that they did.

use copyproof_mir::{Function, Instruction, Operand};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::build::{Behaviour, DebugValue};
use super::claim::Claim;
use super::pairing::{SegmentId, Sides};
use super::search::Search;
use crate::verdict::StaleDebugValue;

/// A line for each debug instruction of the result whose register isn't known to hold what the
/// original's did. One that names no register has been given up, which is allowed.
pub(super) fn warnings(
    functions: Sides<&Function>,
    behaviours: &Sides<IndexVec<SegmentId, Behaviour>>,
    search: &mut Search,
) -> Vec<StaleDebugValue> {
    let mut all = Vec::new();
    for (before, after) in behaviours[0].iter().zip(&behaviours[1]) {
        if after.debug_values.is_empty() {
            continue;
        }
        for [old, new] in partners(functions, [&before.debug_values, &after.debug_values]) {
            for (index, values) in &new.registers {
                let Some((_, wanted)) = old.registers.iter().find(|(at, _)| at == index) else {
                    continue;
                };
                let mut pairs = wanted.iter().zip(values);
                if !pairs
                    .all(|(a, b)| search.prove(Claim::low_bits(a.word, b.word, a.bits.min(b.bits))))
                {
                    let (result, instruction) = (functions[1], &functions[1][new.at]);
                    let warning = format!(
                        "in the result, {} may no longer hold its variable's value, at `{}` in bb.{}",
                        result.show_reg(instruction.reg(*index)),
                        result.show(instruction),
                        result.blocks[new.at.block].number,
                    );
                    all.push(StaleDebugValue { location: new.at, warning });
                }
            }
        }
    }
    all
}

/// Pairs the debug instructions of one segment by their variables, in order.
fn partners<'d>(
    functions: Sides<&Function>,
    lists: Sides<&'d [DebugValue]>,
) -> Vec<Sides<&'d DebugValue>> {
    let mut waiting: FxHashMap<_, Vec<&DebugValue>> = FxHashMap::default();
    for old in lists[0].iter().rev() {
        waiting.entry(variable(&functions[0][old.at])).or_default().push(old);
    }
    let find = |new: &'d DebugValue| {
        Some([waiting.get_mut(&variable(&functions[1][new.at]))?.pop()?, new])
    };
    let pairs: Vec<_> = lists[1].iter().filter_map(find).collect();
    // llc numbers metadata afresh when it reads a file. Then only the order is left to go by.
    match pairs.len() < lists[1].len() && lists[0].len() == lists[1].len() {
        true => lists[0].iter().zip(lists[1]).map(|(old, new)| [old, new]).collect(),
        false => pairs,
    }
}

fn variable(instruction: &Instruction) -> (Vec<&Operand>, Option<&str>) {
    let metadata =
        instruction.operands.iter().filter(|operand| matches!(operand, Operand::Text(_)));
    (metadata.collect(), instruction.trailer.as_deref())
}
