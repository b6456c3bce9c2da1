//! Inputs that the function may have promised not to get.
//!
//! LLVM reorders two accesses if the IR says that their pointers never meet, as `noalias` does. A run
//! in which they meet all the same shows nothing.

use std::hash::BuildHasher;

use copyproof_mir::{AliasFacts, Aliasing, Function, Instruction, Location};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Trace;
use super::compare::written;
use crate::value::Concrete;

/// How many different instructions that meet at one byte are looked at.
const MOST_MEETING: usize = 32;

/// An instruction's access to one byte.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Access {
    at: Location,
    stores: bool,
}

/// Whether the sides make their accesses to some byte in another order, and the original may have promised
/// that two of those don't meet.
pub(crate) fn rests_on_aliasing(functions: [&Function; 2], traces: [&Trace<Concrete>; 2]) -> bool {
    if written_order(functions[0]) == written_order(functions[1]) {
        return false;
    }
    let [ours, theirs] = [0, 1].map(|side| histories(functions[side], traces[side]));
    let (original, facts) = (functions[0], AliasFacts::of(functions[0]));
    let is_same = |(a, b): (&Access, &Access)| {
        let known = |place| places(&functions[1][b.at]).any(|own| own == place);
        a.stores == b.stores && places(&original[a.at]).any(known)
    };
    let mut asked = FxHashSet::default();
    ours.iter().any(|(address, history)| {
        let other = theirs.get(address).map_or(&[][..], |own| own);
        if history.len() == other.len() && history.iter().zip(other).all(is_same) {
            return false;
        }
        let mut seen = FxHashSet::default();
        let all: Vec<_> =
            history.iter().filter(|own| seen.insert(**own)).take(MOST_MEETING + 1).collect();
        let pairs =
            all.iter().filter(|own| own.stores).flat_map(|a| all.iter().map(|b| [a.at, b.at]));
        let mut pairs = pairs.filter(|pair| pair[0] != pair[1] && asked.insert(*pair));
        all.len() > MOST_MEETING
            || pairs.any(|[a, b]| facts.between(&original[a], &original[b]) != Aliasing::MayMeet)
    })
}

/// A hash of what each of its memory operands names.
fn places(instruction: &Instruction) -> impl Iterator<Item = u64> {
    let named = instruction
        .memory_operands()
        .filter(|own| own.base.is_some() || own.tags().next().is_some());
    named.map(|own| {
        FxBuildHasher.hash_one((own.base, own.offset, own.stores, own.tags().collect::<Vec<_>>()))
    })
}

/// The places that each block with an access names.
fn written_order(function: &Function) -> Vec<Vec<Vec<u64>>> {
    let of_access = |own| Some(Vec::from_iter(places(own))).filter(|own| !own.is_empty());
    let blocks = function.blocks.iter().map(|own| own.instructions.iter().filter_map(of_access));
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
        let is_named = places(&function[at]).next().is_some();
        for address in addresses.into_iter().filter(|_| is_named) {
            histories.entry(address).or_default().push(Access { at, stores });
        }
    }
    histories
}
