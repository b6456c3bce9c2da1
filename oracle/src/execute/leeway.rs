//! Runs that differ only where LLVM has a freedom that the interpreter doesn't know.

use copyproof_mir::{Function, Instruction, Location, Unit};
use rustc_hash::{FxHashMap, FxHashSet};

use super::compare::written;
use super::{Inputs, Trace};
use crate::machine::{EffectKind, Program};
use crate::value::Concrete;

type Traces<'t> = [&'t Trace<Concrete>; 2];

/// Whether a difference between these runs of the original and the result shows nothing.
pub(crate) fn rests_on_leeway(pair: [Program; 2], traces: Traces, inputs: &Inputs) -> bool {
    let functions = pair.map(|side| side.function);
    passes_assembly(functions, traces)
        || merges_ordered_access(functions, traces)
        || strays_in_frame(pair[0], traces[0], inputs)
}

/// Each byte that is accessed, with the number of effects before that, and whether it is stored.
fn accessed(trace: &Trace<Concrete>) -> impl Iterator<Item = (u64, usize, bool)> {
    let loads = trace.loads.iter();
    let loads = loads.flat_map(|own| own.addresses().map(|at| (at, own.earlier_effects, false)));
    let effects = trace.effects.iter().enumerate();
    loads.chain(effects.flat_map(|(time, own)| written(own).map(move |(at, _)| (at, time, true))))
}

/// Whether the result makes an access of the original's on the other side of assembly that clobbers no memory.
fn passes_assembly(functions: [&Function; 2], traces: Traces) -> bool {
    // For each byte, between two effects that may touch it: how many that don't have come before each access.
    let [ours, theirs] = [0, 1].map(|side| {
        let mut counts = vec![[0, 0]];
        for effect in &traces[side].effects {
            let (own, mut next) = (&functions[side][effect.at], counts[counts.len() - 1]);
            let keeps_memory =
                own.is_assembly() && own.side_effects().is_some_and(|effects| !effects.stores);
            next[usize::from(keeps_memory)] += usize::from(effect.kind.is_like_call());
            counts.push(next);
        }
        let has_reader = functions[side].instructions().any(|own| {
            own.is_assembly() && own.side_effects().is_some_and(|own| own.loads && !own.stores)
        });
        let mut times = FxHashMap::<_, Vec<_>>::default();
        for (address, time, stores) in accessed(traces[side]) {
            if let Some(&[touching, others]) = counts.get(time).filter(|_| !(stores && has_reader))
            {
                times.entry((address, stores, touching)).or_default().push(others);
            }
        }
        times
    });
    theirs.iter().any(|(key, new)| {
        // A load may also be dropped.
        ours.get(key).is_some_and(|old| {
            old.len() == new.len() && old != new || new.iter().any(|own| !old.contains(own))
        })
    })
}

/// Whether an ordered access and a plain one have become one in a shared tail. That has the memory operands of both,
/// or none if one had none. LLVM takes it for ordered either way.
fn merges_ordered_access([original, result]: [&Function; 2], traces: Traces) -> bool {
    let [ours, theirs] = traces.map(|trace| {
        let is_ordered = |kind: &EffectKind| {
            matches!(
                kind,
                EffectKind::OrderedLoad { .. } | EffectKind::Store { ordering: Some(_), .. }
            )
        };
        let ordered = trace.effects.iter().filter(|own| is_ordered(&own.kind));
        ordered.map(|own| own.at).collect::<FxHashSet<_>>()
    });
    let has_bare_twin = |function: &Function, at: Location| {
        let is_bare = |own: &Instruction| own.memory_operands().next().is_none();
        function.instructions().any(|own| own.opcode == original[at].opcode && is_bare(own))
    };
    let ordered_in =
        |side: &Function| side.instructions().filter_map(Instruction::ordering).count();
    let is_reshaped = !original.has_shape_of(result);
    let is_merged = |own: &Instruction| {
        let count = |side: &Function| {
            side.instructions().filter(|other| other.opcode == own.opcode).count()
        };
        is_reshaped || count(result) < count(original)
    };
    let is_lost = |at: &Location| {
        has_bare_twin(original, *at) && has_bare_twin(result, *at) && is_merged(&original[*at])
    };
    let is_gained = |at: &Location| {
        result[*at].memory_operands().any(|own| !own.is_ordered()) && is_merged(&result[*at])
    };
    ordered_in(result) < ordered_in(original) && ours.iter().any(is_lost)
        || theirs.iter().any(is_gained)
}

/// Whether the original reaches past its objects, to where its result keeps a spill or a saved register.
fn strays_in_frame(original: Program, trace: &Trace<Concrete>, inputs: &Inputs) -> bool {
    let Some(placement) = original.prepared.placement else { return false };
    let on_entry = inputs.argument(Unit::SP) as u64;
    let is_private = |address: u64| {
        let mut all = placement.private_extents.iter();
        all.any(|(start, bytes)| address.wrapping_sub(start.given(on_entry)) < *bytes)
    };
    accessed(trace).any(|(address, ..)| is_private(address))
}
