//! Inputs that the function may have promised not to get.
//!
//! LLVM reorders two accesses if the IR says that their pointers never meet, as `noalias` does. A run
//! in which they meet all the same shows nothing. Nor does one in which assembly changes memory that it has
//! promised to leave alone.

use std::hash::BuildHasher;

use copyproof_mir::{Function, Instruction, MemoryBase};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Trace;
use super::compare::written;
use crate::value::Concrete;

/// An access, by a hash of the pointer of LLVM IR that it goes through.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Access {
    pointer: u64,
    stores: bool,
}

/// Whether the sides make their accesses to some byte in another order, and through different pointers.
pub(crate) fn rests_on_aliasing(functions: [&Function; 2], traces: [&Trace<Concrete>; 2]) -> bool {
    if written_order(functions[0]) == written_order(functions[1]) {
        return false;
    }
    let [ours, theirs] = [0, 1].map(|side| histories(functions[side], traces[side]));
    ours.iter().any(|(address, history)| {
        let meets_another =
            |store: &Access| store.stores && history.iter().any(|own| own.pointer != store.pointer);
        history.iter().any(meets_another) && theirs.get(address) != Some(history)
    })
}

/// Whether the result makes a load of the original's on the other side of assembly that clobbers no memory.
pub(crate) fn rests_on_assembly(functions: [&Function; 2], traces: [&Trace<Concrete>; 2]) -> bool {
    // For each byte that is loaded: how many effects before it may change memory, and how many more change it here.
    let [ours, theirs] = [0, 1].map(|side| {
        let mut counts = vec![[0, 0]];
        for effect in &traces[side].effects {
            let (own, mut next) = (&functions[side][effect.at], counts[counts.len() - 1]);
            let keeps_memory =
                own.is_assembly() && own.side_effects().is_some_and(|effects| !effects.stores);
            next[usize::from(keeps_memory)] += usize::from(effect.kind.is_like_call());
            counts.push(next);
        }
        let loads = traces[side]
            .loads
            .iter()
            .filter_map(|load| Some((load, *counts.get(load.earlier_effects)?)));
        loads
            .flat_map(|(load, counts)| load.addresses().map(move |address| (address, counts)))
            .collect::<FxHashSet<_>>()
    });
    let anywhere: FxHashSet<_> =
        ours.iter().map(|(address, [changes, _])| (*address, *changes)).collect();
    theirs.difference(&ours).any(|(address, [changes, _])| anywhere.contains(&(*address, *changes)))
}

fn pointer_of(instruction: &Instruction) -> Option<u64> {
    let mut bases = instruction.memory_operands().filter_map(|own| own.base);
    bases.find(|own| matches!(own, MemoryBase::Ir(_))).map(|own| FxBuildHasher.hash_one(own))
}

/// The pointers that each block with an access goes through.
fn written_order(function: &Function) -> Vec<Vec<u64>> {
    let blocks = function.blocks.iter().map(|own| own.instructions.iter().filter_map(pointer_of));
    blocks.map(Vec::from_iter).filter(|own| !own.is_empty()).collect()
}

/// The accesses to each byte, in order.
fn histories(function: &Function, trace: &Trace<Concrete>) -> FxHashMap<u64, Vec<Access>> {
    let loads = trace.loads.iter().map(|load| {
        (2 * load.earlier_effects, load.at, false, load.addresses().collect::<Vec<_>>())
    });
    let stores = trace.effects.iter().enumerate().map(|(number, effect)| {
        (2 * number + 1, effect.at, true, written(effect).map(|(address, _)| address).collect())
    });
    let mut all: Vec<_> = loads.chain(stores).collect();
    all.sort_by_key(|(time, ..)| *time);
    let mut histories = FxHashMap::<_, Vec<_>>::default();
    for (_, at, stores, addresses) in all {
        let Some(pointer) = pointer_of(&function[at]) else { continue };
        for address in addresses {
            histories.entry(address).or_default().push(Access { pointer, stores });
        }
    }
    histories
}
