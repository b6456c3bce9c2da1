//! Choices of a register or an instruction that leave every value as it was, and may still break the
//! code that later passes make of it.

use rustc_hash::FxHashSet;

use crate::abi::{BASE_POINTER, demands_frame_pointer};
use crate::analysis::{Cfg, Footprint, SpillSlots};
use crate::{
    Abi, Bank, Block, Function, Instruction, Opcode, Operand, Operation, PhysReg, RegMask,
    RegOperand, StackObject, Unit, UnitSet,
};

type Test = fn(&Function, &Function, &Abi) -> bool;

/// Each completes a sentence that starts with the result.
const HAZARDS: &[(&str, Test)] = &[
    ("needs a frame or base pointer in a register that it uses", reserves_used_register),
    ("writes a reserved register more often", borrows_reserved_register),
    (
        "uses a callee-saved register or the frame where there will be no prologue",
        uses_unsaved_register,
    ),
    ("leaves through a register that the epilogue will restore", |old, new, abi| {
        abi.restored.is_empty() && gains(old, new, exits_through_saved)
    }),
    ("has a statepoint's value in a register that the call destroys", |old, new, _| {
        old.virtuals.is_empty() && gains(old, new, maps_destroyed_register)
    }),
    ("gives a pseudo-instruction an input in its scratch register", |old, new, _| {
        gains(old, new, reads_own_scratch)
    }),
    ("has a register or an instruction that the processor may lack", needs_more_features),
    ("has a NEON instruction where that may be illegal", adds_illegal_neon),
    ("gives an early clobber an undefined input again", |old, new, _| {
        old.instructions().any(|own| own.name() == "INIT_UNDEF")
            && undefined_rivals(new) > undefined_rivals(old)
    }),
    ("spills between an exclusive load and its store", |old, new, _| {
        spills_while_exclusive(new) > spills_while_exclusive(old)
    }),
    ("has a spill or a reload whose memory operand says something else", |old, new, _| {
        Some(misdescribed(new))
            .is_some_and(|found| !found.is_empty() && !found.is_subset(&misdescribed(old)))
    }),
    ("parts a MOVPRFX or a KCFI_CHECK from its instruction", |old, new, _| {
        broken_prefixes(new) > broken_prefixes(old)
    }),
    ("writes a register that a second return from `setjmp` needs", |old, new, _| {
        new.exposes_more_than(old)
    }),
];

/// The first that `result` has and `original` lacks.
pub(crate) fn new_hazard(
    original: &Function,
    result: &Function,
    abi: &Abi,
) -> Option<&'static str> {
    HAZARDS.iter().find(|(_, shows)| shows(original, result, abi)).map(|(hazard, _)| *hazard)
}

/// Whether an instruction of `result` is risky, unless `original` has one with the same operands.
fn gains(original: &Function, result: &Function, is_risky: fn(&Instruction) -> bool) -> bool {
    let [old, new] = [original, result].map(|side| {
        let risky = side.instructions().filter(|own| is_risky(own));
        risky.map(|own| (own.opcode, own.regs().map(RegOperand::phys).collect::<Vec<_>>()))
    });
    let old: Vec<_> = old.collect();
    new.into_iter().any(|own| !old.contains(&own))
}

fn explicit_reads(instruction: &Instruction) -> impl Iterator<Item = &RegOperand> {
    instruction.reads().filter(|own| !own.implicit)
}

fn callee_saved() -> UnitSet {
    UnitSet::ALL - RegMask::standard().destroyed() - UnitSet::of(Unit::SP) - UnitSet::of(Unit::ZERO)
}

fn exits_through_saved(exit: &Instruction) -> bool {
    let saved = || match exit.operation() {
        Operation::Return => callee_saved() - PhysReg::LR.units(),
        _ => callee_saved() | PhysReg::LR.units(),
    };
    matches!(exit.operation(), Operation::Return | Operation::TailCall)
        && explicit_reads(exit).any(|own| own.units().intersects(saved()))
}

fn maps_destroyed_register(call: &Instruction) -> bool {
    let is_mapped =
        |(index, own): &(usize, &RegOperand)| !own.implicit && !call.is_fixed_register(*index);
    let is_lost =
        |own: &RegOperand| own.phys().zip(call.mask()).is_some_and(|(reg, mask)| !mask.keeps(reg));
    // The callee comes before the arguments, and is no value of the map.
    let callee = || {
        call.explicit().iter().take_while(|own| own.reg().is_some_and(|own| own.is_def)).count() + 3
    };
    call.name() == "STATEPOINT"
        && call
            .indexed_regs()
            .filter(is_mapped)
            .any(|(index, own)| index != callee() && is_lost(own))
}

/// What it becomes may write that register before it reads its inputs.
fn reads_own_scratch(pseudo: &Instruction) -> bool {
    let scratch = || {
        let defs = pseudo.opcode.facts().implicit.iter().filter(|own| own.is_def);
        defs.fold(UnitSet::EMPTY, |all, own| all | own.units()) - UnitSet::of(Unit::SP)
    };
    pseudo.opcode.side_effects().is_some_and(|own| own.is_pseudo && !own.calls)
        && explicit_reads(pseudo).any(|own| own.units().intersects(scratch()))
}

/// A signal handler may look at a reserved register at any time, and not only where an effect does.
fn borrows_reserved_register(original: &Function, result: &Function, abi: &Abi) -> bool {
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
    gained.iter().any(|count| *count > 0)
}

/// A function that is naked gets no prologue, and one that is shrink-wrapped has it only on some paths.
fn uses_unsaved_register(original: &Function, result: &Function, abi: &Abi) -> bool {
    let is_wrapped = || {
        original.attribute("frameInfo").is_some_and(|info| info.contains("bb."))
            && original.frame().is_shrink_wrapped
    };
    if !abi.restored.is_empty() || !original.declaration.has("naked") && !is_wrapped() {
        return false;
    }
    let saved = callee_saved() | PhysReg::LR.units();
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

/// What the original has is all that the processor is known to have.
fn needs_more_features(original: &Function, result: &Function, abi: &Abi) -> bool {
    let has_vectors = |side: &Function| {
        let mut operands =
            side.instructions().flat_map(Instruction::regs).filter(|own| !own.implicit);
        operands.any(|own| side.try_lanes(own).is_some() && side.shape(own).bank == Bank::Vector)
    };
    // Whatever has the registers can copy them.
    let raised = result.with_plainest_opcodes();
    let [old, new] = [original, &raised]
        .map(|side| side.instructions().filter(|own| own.operation() == Operation::Unknown));
    let known: FxHashSet<_> = old.map(Instruction::name).collect();
    // Passes fold a test into the form that sets the flags, and they spill.
    let is_usual = |own: &Instruction| {
        own.regs().any(|def| def.is_def && def.phys() == Some(PhysReg::NZCV))
            || own.name().ends_with("XI")
            || own.side_effects().is_some_and(|effects| effects.is_pseudo)
    };
    new.into_iter().any(|own| !known.contains(own.name()) && !is_usual(own))
        || has_vectors(result) && !has_vectors(original)
        || result.uses_scalable_registers()
            && !original.uses_scalable_registers()
            && !abi.processor.has_sve
            && !original.declaration.is_streaming()
}

/// How many of those two don't agree in their registers with the instruction that follows.
fn broken_prefixes(function: &Function) -> usize {
    let is_predicate = |own: &&RegOperand| {
        !own.implicit && own.phys().is_some_and(|reg| reg.shape().bank == Bank::Flags)
    };
    let fits = |prefix: &Instruction, next: &Instruction| {
        let first = |own: &Instruction| own.regs().next().map(|own| own.reg);
        let reads = explicit_reads(next).filter(|own| Some(own.reg) == first(prefix)).count();
        let predicate = |own: &Instruction| own.reads().find(is_predicate).map(|own| own.reg);
        first(prefix) == first(next)
            && reads == 1
            && predicate(prefix).is_none_or(|own| Some(own) == predicate(next))
    };
    let of_block = |block: &Block| {
        let code = block.instructions.iter().filter(|own| own.has_code());
        let is_prefix =
            |own: &Instruction| own.name().starts_with("MOVPRFX") || own.name() == "KCFI_CHECK";
        let pairs = code.clone().zip(code.skip(1).map(Some).chain([None]));
        pairs
            .filter(|(own, next)| is_prefix(own) && next.is_none_or(|next| !fits(own, next)))
            .count()
    };
    function.blocks.iter().map(of_block).sum()
}

fn reserves_used_register(original: &Function, result: &Function, abi: &Abi) -> bool {
    let is_alike = |key: &&str| original.attribute(key) == result.attribute(key);
    if Function::FRAME_KEYS.iter().all(is_alike)
        && original.declaration.frame_pointer == result.declaration.frame_pointer
    {
        return false;
    }
    let named = result.instructions().flat_map(Instruction::regs);
    let free = named.fold(UnitSet::EMPTY, |all, own| all | own.units()) - abi.reserved;
    if !free.contains(Unit::FP) && !free.contains(BASE_POINTER) {
        return false;
    }
    let [old, new] = [original, result].map(|side| {
        let frame = side.frame();
        // Scalable objects can't be reached from `$sp` once the length of vectors has changed.
        let has_two_lengths = frame.objects.iter().any(StackObject::is_scalable)
            && side.instructions().any(Instruction::changes_streaming_mode);
        [
            (Unit::FP, demands_frame_pointer(side, &frame) || has_two_lengths),
            (BASE_POINTER, frame.has_base_pointer()),
        ]
    });
    old.into_iter().zip(new).any(|((unit, had), (_, has))| has && !had && free.contains(unit))
}

/// Each spill or reload that later passes may move wrongly, without its registers.
fn misdescribed(function: &Function) -> FxHashSet<(Opcode, Vec<&Operand>, Option<&str>)> {
    let slots = SpillSlots::of(function);
    let wrong =
        slots.accesses().filter(|(_, own)| own.is_misdescribed).map(|(at, _)| &function[at]);
    wrong
        .map(|own| {
            (
                own.opcode,
                own.operands.iter().filter(|own| own.reg().is_none()).collect(),
                own.trailer.as_deref(),
            )
        })
        .collect()
}

/// How many instructions with an early clobber have an input to which an allocator may give the same
/// register, since it has no value.
fn undefined_rivals(function: &Function) -> usize {
    let empty = function.instructions().filter(|own| own.opcode == Opcode::IMPLICIT_DEF);
    let empty: FxHashSet<_> =
        empty.flat_map(Instruction::defs).filter_map(RegOperand::virt).collect();
    let is_undefined = |own: &RegOperand| {
        !own.is_def && own.virt().is_some_and(|reg| own.undef || empty.contains(&reg))
    };
    let clobbering = function.instructions().filter(|own| own.defs().any(|def| def.early_clobber));
    clobbering.map(|own| own.regs().filter(|own| is_undefined(own)).count()).sum()
}

fn adds_illegal_neon(original: &Function, result: &Function, abi: &Abi) -> bool {
    let declaration = &original.declaration;
    let may_stream = declaration.is_streaming() || declaration.has("aarch64_pstate_sm_compatible");
    if !may_stream && !declaration.lacks_neon && !abi.processor.lacks_neon {
        return false;
    }
    let known: FxHashSet<_> = original.instructions().map(Instruction::name).collect();
    // Its opcode names an arrangement such as `v4i32`, or it moves an element.
    let is_neon = |name: &str| {
        let has_lanes =
            name.split('v').skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        has_lanes
            || ["DUPi", "CPYi", "INSvi", "UMOVvi", "SMOVvi", "MOVID", "LD1i", "ST1i"]
                .iter()
                .any(|own| name.starts_with(own))
    };
    // Only NEON has tuples of D or Q registers, and only it can copy them.
    let is_tuple = |reg: PhysReg| {
        reg.shape().bank == Bank::Vector && reg.shape().count > 1 && !reg.shape().is_scalable()
    };
    let has_tuples = || {
        original
            .instructions()
            .flat_map(Instruction::regs)
            .filter_map(RegOperand::phys)
            .any(is_tuple)
    };
    let mut added = result
        .instructions()
        .map(Instruction::name)
        .filter(|name| is_neon(name) && !known.contains(name));
    added.any(|name| !(name.starts_with("ORRv") && has_tuples()))
}

/// Any access may clear the monitor, and then the loop around the two never ends.
fn spills_while_exclusive(function: &Function) -> usize {
    let starts =
        |own: &Instruction, names: &[&str]| names.iter().any(|name| own.name().starts_with(name));
    let loads = function
        .located()
        .filter(|(_, own)| own.operation() == Operation::Unknown && starts(own, &["LDX", "LDAX"]));
    let loads: Vec<_> = loads.map(|(at, _)| at).collect();
    if loads.is_empty() {
        return 0;
    }
    let is_end = |at| starts(&function[at], &["STX", "STLX", "CLREX"]);
    let (between, slots) =
        (function.reached_from(&Cfg::of(function), loads, is_end), SpillSlots::of(function));
    between
        .into_iter()
        .filter(|at| slots.at(*at).is_some() || function[*at].name() == "STRQpre")
        .count()
}
