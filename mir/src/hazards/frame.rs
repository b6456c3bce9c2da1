//! The hazards that come of the prologue, the epilogue and the registers that hold the frame.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{explicit_reads, gains};
use crate::abi::{BASE_POINTER, FramePointer, callee_saved, demands_frame_pointer};
use crate::analysis::{Cfg, Footprint};
use crate::{
    Abi, Block, Function, Instruction, InstructionFlags, Operand, Operation, PhysReg, RegMask,
    StackObject, Unit, UnitSet,
};

/// What the prologue may save. For a convention that isn't modelled, that is any register.
fn saved(function: &Function) -> UnitSet {
    let own = callee_saved(function).map_or(UnitSet::EMPTY, |mask| mask.destroyed());
    let free = own & RegMask::standard().destroyed();
    (UnitSet::ALL - free - UnitSet::of(Unit::SP) - UnitSet::of(Unit::ZERO)) | PhysReg::LR.units()
}

fn named(function: &Function) -> UnitSet {
    let operands = function.instructions().flat_map(Instruction::regs);
    operands.fold(UnitSet::EMPTY, |all, own| all | own.units())
}

pub(super) fn reserves_used_register(original: &Function, result: &Function, abi: &Abi) -> bool {
    let is_alike = |key: &&str| original.attribute(key) == result.attribute(key);
    if Function::FRAME_KEYS.iter().all(is_alike)
        && original.declaration.frame_pointer == result.declaration.frame_pointer
    {
        return false;
    }
    let free = named(result) - abi.reserved;
    if !free.contains(Unit::FP) && !free.contains(BASE_POINTER) {
        return false;
    }
    let [old, new] = [original, result].map(|side| {
        let frame = side.frame();
        // Scalable objects can't be reached from `$sp` once the length of vectors has changed.
        let has_two_lengths = frame.objects.iter().any(StackObject::is_scalable)
            && side.instructions().any(Instruction::changes_streaming_mode);
        let may_be_reserved =
            side.declaration.frame_pointer.max(frame.frame_pointer) == Some(FramePointer::NonLeaf);
        [
            (Unit::FP, demands_frame_pointer(side, &frame) || may_be_reserved || has_two_lengths),
            (BASE_POINTER, frame.has_base_pointer(side)),
        ]
    });
    old.into_iter().zip(new).any(|((unit, had), (_, has))| has && !had && free.contains(unit))
}

/// Whether a frame that moves gets a base pointer also depends on SVE, and on llc's flags. Only an
/// allocator has cause to choose a further register.
pub(super) fn takes_base_pointer(original: &Function, result: &Function, abi: &Abi) -> bool {
    let declaration = &original.declaration;
    (abi.has_dynamic_frame || original.has_funclets())
        && (original.virtuals.is_empty()
            || abi.processor.has_sve
            || declaration.has_sve
            || declaration.may_stream())
        && (named(result) - named(original) - abi.frame_registers).contains(BASE_POINTER)
}

/// A signal handler may look at a reserved register at any time, and not only where an effect does.
pub(super) fn borrows_reserved_register(original: &Function, result: &Function, abi: &Abi) -> bool {
    let reserved = abi.reserved - UnitSet::of(Unit::ZERO);
    let mut gained = [0i64; Unit::WITH_SCALABLE];
    for (side, sign) in [(original, -1), (result, 1)] {
        let side = side.with_plainest_opcodes();
        let defs = side
            .instructions()
            .flat_map(Instruction::defs)
            .filter(|own| !own.implicit && !own.renamable);
        defs.flat_map(|own| (own.units() & reserved).iter())
            .for_each(|unit| gained[unit.index()] += sign);
    }
    // Blocks that are duplicated bring no new way from one write to the next.
    gained.iter().any(|count| *count > 0)
        && (original.has_shape_of(result)
            || !write_pairs(result, reserved).is_subset(&write_pairs(original, reserved)))
}

/// Each write of one of these registers with each that may be the last before it, by their hashes.
fn write_pairs(function: &Function, reserved: UnitSet) -> FxHashSet<[u64; 2]> {
    let hash = |own: &Instruction| {
        let operands = own.explicit().iter().map(|own| (own.reg().map(|own| own.reg), own.imm()));
        let of_frame = InstructionFlags::OF_FRAME.map(|flag| own.flags.has(flag));
        FxBuildHasher.hash_one((own.name(), operands.collect::<Vec<_>>(), of_frame))
    };
    let writes = |own: &&Instruction| {
        own.defs().any(|def| !def.implicit && def.units().intersects(reserved))
    };
    let (mut pairs, mut seen) = (FxHashSet::default(), FxHashSet::default());
    let (cfg, mut pending) = (Cfg::of(function), vec![(Function::ENTRY, 0)]);
    while let Some((block, mut last)) = pending.pop() {
        if seen.insert((block, last)) {
            for next in function.blocks[block].instructions.iter().filter(writes).map(hash) {
                pairs.insert([std::mem::replace(&mut last, next), next]);
            }
            pending.extend(cfg.successors[block].iter().map(|to| (*to, last)));
        }
    }
    pairs
}

/// A function that is naked gets no prologue.
pub(super) fn uses_unsaved_register(original: &Function, result: &Function, abi: &Abi) -> bool {
    if !abi.restored.is_empty() || !original.declaration.has("naked") {
        return false;
    }
    let saved = saved(original);
    let written = |block: &Block| {
        let uses_frame =
            block.instructions.iter().flat_map(|own| &own.operands).any(Operand::is_stack_object);
        let defs = block
            .instructions
            .iter()
            .fold(UnitSet::EMPTY, |all, own| all | Footprint::of(own).defs);
        defs & saved | if uses_frame { UnitSet::of(Unit::SP) } else { UnitSet::EMPTY }
    };
    result.blocks.iter_enumerated().any(|(id, block)| {
        !original.blocks.get(id).map_or(UnitSet::EMPTY, written).contains_all(written(block))
    })
}

/// The prologue's place was chosen for the code as it stood. LLVM runs no pass in between.
pub(super) fn changes_wrapped_code(original: &Function, result: &Function, abi: &Abi) -> bool {
    abi.restored.is_empty()
        && original.attribute("frameInfo").is_some_and(|info| info.contains("bb."))
        && original.frame().is_shrink_wrapped()
        && !result.same_code_as(original)
}

pub(super) fn exits_through_saved(original: &Function, result: &Function, abi: &Abi) -> bool {
    let is_risky = |exit: &Instruction| {
        let allowed = match exit.operation() {
            Operation::Return => PhysReg::LR.units(),
            Operation::TailCall => UnitSet::EMPTY,
            _ => return false,
        };
        explicit_reads(exit).any(|own| (own.units() - allowed).intersects(saved(original)))
    };
    abi.restored.is_empty() && gains(original, result, is_risky)
}

/// A proof takes these registers for live everywhere. Later passes go by the live-in lists.
pub(super) fn hides_saved_register(original: &Function, result: &Function, abi: &Abi) -> bool {
    let used = abi.always_live() - abi.reserved - abi.pristine;
    if used.is_empty() || !original.tracks_liveness {
        return false;
    }
    let mut gained = [0i64; Unit::WITH_SCALABLE];
    for (side, sign) in [(original, -1), (result, 1)] {
        let cfg = Cfg::of(side);
        for (id, block) in side.blocks.iter_enumerated().skip(1) {
            let successors = cfg.successors[id].iter().map(|to| side.blocks[*to].live_in_units());
            let live_out = successors.fold(UnitSet::EMPTY, |all, own| all | own);
            let code = block.instructions.iter().filter(|own| !own.is_debug());
            let needed = code.rev().fold(live_out, |live, own| {
                let reads = own.reads().fold(UnitSet::EMPTY, |all, read| all | read.units());
                (live - Footprint::of(own).defs) | reads
            });
            let unlisted = (needed & used) - block.live_in_units();
            unlisted.iter().for_each(|unit| gained[unit.index()] += sign);
        }
    }
    gained.iter().any(|count| *count > 0)
}

pub(super) fn misleads_unwinder(original: &Function, result: &Function, abi: &Abi) -> bool {
    let bases = original.instructions().filter_map(frame_base);
    let bases = bases.fold(UnitSet::EMPTY, |all, own| all | own.units()) - abi.reserved;
    let [old, new] = [original, result].map(|side| {
        let is_write = |own: &Instruction| own.defs().any(|def| def.units().intersects(bases));
        let is_event =
            |own: &&Instruction| !bases.is_empty() && (frame_base(own).is_some() || is_write(own));
        let events = side.instructions().filter(is_event);
        (events.map(frame_base).collect::<Vec<_>>(), described_lengths(side))
    });
    old != new
}

/// The register from which a CFI directive has the unwinder find the frame.
fn frame_base(directive: &Instruction) -> Option<PhysReg> {
    let text = directive.trailer.as_deref().filter(|_| directive.name() == "CFI_INSTRUCTION")?;
    let (_, rest) = text.trim_start().strip_prefix("def_cfa")?.split_once('$')?;
    PhysReg::from_name(rest.split([',', ' ']).next()?)
}

/// On Windows, each directive of a prologue or an epilogue describes the code since the one before.
fn described_lengths(function: &Function) -> Vec<usize> {
    let mut lengths = Vec::new();
    for block in &function.blocks {
        for run in block.instructions.split_inclusive(|own| own.name().starts_with("SEH_")) {
            let last = run[run.len() - 1].name();
            if last.starts_with("SEH_") && last != "SEH_EpilogStart" {
                lengths.push(run.iter().filter(|own| own.has_code()).count());
            }
        }
    }
    lengths
}
