//! What matters about a function, but is no part of what its instructions compute.
//!
//! A result is simply held to its original in all of it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Cfg, recompute_live_ins};
use crate::function::masked_register;
use crate::hazards::new_hazard;
use crate::pools::Constant;
use crate::{
    Abi, AbiOptions, Block, Function, Instruction, InstructionFlags, Operand, Operation, PhysReg,
};

type Test = fn(&Function, &Function) -> bool;

const DECLARES: &str = "declares something else";

/// Each completes a sentence that starts with the result.
const CHANGES: &[(&str, Test)] = &[
    ("no longer tracks liveness", |old, new| old.tracks_liveness && !new.tracks_liveness),
    ("has other attributes in its IR", |old, new| !old.declaration.is_kept_by(&new.declaration)),
    ("has other stack objects", |old, new| !new.keeps_stack_objects_of(old)),
    ("has other constants", changes_constants),
    ("has another lane mask on a live-in", changes_lane_masks),
    ("bundles other instructions", changes_bundles),
    ("has its instructions' symbols elsewhere", |old, new| symbols(old) != symbols(new)),
    ("has inline assembly that the original lacks", invents_assembly),
    ("drops an `early-clobber`", drops_early_clobber),
    (DECLARES, |old, new| new.changed_declaration(old).is_some()),
    ("drops a register from the function's `liveins`", drops_declared_live_in),
    ("marks its blocks otherwise", |old, new| marked_blocks(old) != marked_blocks(new)),
    ("moves an instruction into or out of the prologue or epilogue", changes_frame_flags),
    ("has calls that name other system registers", |old, new| {
        system_arguments(old) != system_arguments(new)
    }),
];

/// How `result` differs from `original` in a way that no comparison of values would show.
pub fn unmodelled_change(original: &Function, result: &Function) -> Option<&'static str> {
    CHANGES.iter().find(|(_, shows)| shows(original, result)).map(|(change, _)| *change)
}

/// The same, with the key that differs if it is one of the YAML's. It also knows what is risky about
/// the registers and instructions that `result` has chosen.
pub fn describe_unmodelled_change(
    original: &Function,
    result: &Function,
    abi: &Abi,
) -> Option<String> {
    Some(
        match unmodelled_change(original, result).or_else(|| new_hazard(original, result, abi))? {
            DECLARES => format!("has another `{}`", result.changed_declaration(original)?),
            change => change.into(),
        },
    )
}

fn drops_declared_live_in(original: &Function, result: &Function) -> bool {
    original.attribute("liveins").is_some_and(|list| Some(list) != result.attribute("liveins")) && {
        let kept = result.declared_live_ins();
        original.declared_live_ins().iter().any(|reg| !kept.contains(reg))
    }
}

/// What is said of each block that control can reach by no plain branch.
fn marked_blocks(function: &Function) -> Vec<[bool; 4]> {
    let marks = |block: &Block| {
        let [funclet, scope] =
            ["ehfunclet-entry", "ehscope-entry"].map(|name| block.has_attribute(name));
        [block.is_address_taken(), block.is_landing_pad(), funclet, scope]
    };
    let mut all: Vec<_> =
        function.blocks.iter_enumerated().map(|(id, own)| (id, marks(own))).collect();
    all.retain(|(_, marks)| marks.contains(&true));
    if !all.is_empty() {
        let cfg = Cfg::of(function);
        all.retain(|(id, marks)| cfg.reachable[*id] || marks[0]);
    }
    let mut all: Vec<_> = all.into_iter().map(|(_, marks)| marks).collect();
    all.sort_unstable();
    all
}

/// Unwind tables are made from these flags. An instruction that has one may go, but not lose it.
fn changes_frame_flags(original: &Function, result: &Function) -> bool {
    let flags = |own: &Instruction| InstructionFlags::OF_FRAME.map(|flag| own.flags.has(flag));
    let mut all = original.instructions().chain(result.instructions());
    if all.all(|own| flags(own) == [false; 2]) {
        return false;
    }
    let mut gains = FxHashMap::<_, [i64; 3]>::default();
    for (side, sign) in [(original, -1), (result, 1)] {
        for own in side.instructions() {
            let kind = flags(own).iter().position(|is_set| *is_set).unwrap_or(2);
            gains.entry(own.opcode).or_default()[kind] += sign;
        }
    }
    let is_moved = |[setup, destroy, plain]: &[i64; 3]| {
        *setup.min(destroy) < 0 && *plain > 0
            || *setup.max(destroy) > 0 && *plain.min(setup).min(destroy) < 0
    };
    gains.values().any(is_moved)
}

/// How often calls name each system register. Later passes order writes of it by that.
fn system_arguments(function: &Function) -> FxHashMap<(&str, bool), usize> {
    let mut counts = FxHashMap::default();
    let calls = function
        .instructions()
        .filter(|own| matches!(own.operation(), Operation::Call | Operation::TailCall));
    for named in calls.flat_map(|own| &own.operands).filter_map(Operand::system_register) {
        *counts.entry(named).or_default() += 1;
    }
    counts
}

fn changes_constants(original: &Function, result: &Function) -> bool {
    let [old, new] = [original, result].map(Function::constants);
    let new: FxHashMap<_, _> = new.iter().map(|own| (own.number, own)).collect();
    let is_kept = |old: &Constant| {
        new.get(&old.number)
            .is_some_and(|own| own.value == old.value && own.alignment >= old.alignment)
    };
    !old.iter().all(is_kept)
}

fn changes_lane_masks(original: &Function, result: &Function) -> bool {
    let read = |text: &str| {
        let digits = text.rsplit(':').next()?.trim().trim_start_matches("0x");
        Some((masked_register(text)?, u64::from_str_radix(digits, 16).ok()))
    };
    if result
        .blocks
        .iter()
        .all(|block| block.other_live_ins.iter().all(|text| read(text).is_none()))
    {
        return false;
    }
    let abi = Abi::of(original, &AbiOptions::default());
    let [old_needs, new_needs] = [original, result].map(|side| {
        let mut tracked = side.clone();
        tracked.blocks.iter_mut().for_each(|own| own.other_live_ins.clear());
        recompute_live_ins(&mut tracked, &abi);
        tracked.blocks.into_iter().map(|block| block.live_ins).collect::<Vec<_>>()
    });
    let covers = |list: &[PhysReg], (unit, bits)| {
        list.iter().flat_map(|reg| reg.pieces()).any(|own| own.0 == unit && own.1 >= bits)
    };
    // Each version of LLVM numbers the lanes in its own way, so no further read may depend on a mask.
    result.blocks.iter_enumerated().any(|(id, block)| {
        block.other_live_ins.iter().filter_map(|text| read(text)).any(|mask| {
            let old = original.blocks.get(id).into_iter().flat_map(|old| &old.other_live_ins);
            let is_kept = old.into_iter().any(|text| read(text) == Some(mask));
            let restored = abi.restored.iter().filter(|_| !is_kept);
            let mut needs =
                new_needs[id.index()].iter().chain(restored).flat_map(|reg| reg.pieces());
            needs.any(|piece| {
                mask.0.units().contains(piece.0)
                    && !covers(&block.live_ins, piece)
                    && !(is_kept
                        && covers(&old_needs[id.index()], piece)
                        && !covers(&original.blocks[id].live_ins, piece))
            })
        })
    })
}

/// Where blocks are moved, merged or duplicated, only the kinds of bundle can be compared.
fn changes_bundles(original: &Function, result: &Function) -> bool {
    let [old, new] = [original, result].map(bundles);
    if old == new || original.has_shape_of(result) {
        return old != new;
    }
    let is_loose = |side: &Function, all: &[Vec<&str>], name: &str| {
        side.instructions().filter(|own| own.name() == name).count()
            > all.iter().flatten().filter(|own| **own == name).count()
    };
    let [old_kinds, new_kinds] = [&old, &new].map(FxHashSet::from_iter);
    let mut members = old_kinds.iter().copied().flatten();
    old_kinds != new_kinds
        || members.any(|name| is_loose(result, &new, name) && !is_loose(original, &old, name))
}

/// The opcodes in each bundle. Hardware or a runtime may need them to stand together.
fn bundles(function: &Function) -> Vec<Vec<&str>> {
    let (mut all, mut is_open) = (Vec::<Vec<_>>::new(), false);
    for instruction in function.instructions() {
        if instruction.flags.has(InstructionFlags::OPENS_BUNDLE) {
            all.push(Vec::new());
            is_open = true;
        }
        if let Some(bundle) = all.last_mut().filter(|_| is_open && !instruction.is_debug()) {
            bundle.push(instruction.name());
        }
        is_open &= !instruction.flags.has(InstructionFlags::CLOSES_BUNDLE);
    }
    all
}

/// The labels around instructions and the types of calls, each with its opcode and how many calls come first.
fn symbols(function: &Function) -> Vec<(usize, &str, [Option<&str>; 3])> {
    let (mut all, mut calls) = (Vec::new(), 0);
    for instruction in function.instructions() {
        let labels = ["pre-instr-symbol <mcsymbol ", "post-instr-symbol <mcsymbol ", "cfi-type "]
            .map(|key| instruction.trailing(key));
        all.extend((labels != [None; 3]).then(|| (calls, instruction.name(), labels)));
        calls += usize::from(instruction.operation() == Operation::Call);
    }
    all
}

fn assembly_text(instruction: &Instruction) -> Option<&Operand> {
    instruction.operands.first().filter(|_| instruction.is_assembly())
}

/// Assembly without side effects may be dropped, but it can still trap.
fn invents_assembly(original: &Function, result: &Function) -> bool {
    let [old, new] = [original, result].map(|side| side.instructions().filter_map(assembly_text));
    let old: FxHashSet<_> = old.collect();
    new.into_iter().any(|text| !old.contains(text))
}

/// An exact opcode implies the flag, but for an opaque one only the flag says it.
fn drops_early_clobber(original: &Function, result: &Function) -> bool {
    let [old, new] = [original, result].map(|side| {
        let opaque = side.instructions().filter(|i| i.operation() == Operation::Unknown);
        let defs = opaque.flat_map(|i| {
            let defs = i.indexed_regs().filter(|(_, operand)| operand.is_def);
            // In assembly, the number before a def says what kind it is.
            let kind = |place: usize| i.operands[..place].last().and_then(Operand::assembly_number);
            defs.map(move |(place, def)| {
                ((i.name(), assembly_text(i), place, kind(place)), def.early_clobber)
            })
        });
        defs.collect::<FxHashSet<_>>()
    });
    new.iter().any(|def| !def.1 && !old.contains(def) && old.contains(&(def.0, true)))
}
