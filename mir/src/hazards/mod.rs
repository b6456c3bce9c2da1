//! Choices of a register or an instruction that leave every value as it was, and may still break the
//! code that later passes make of it.

mod frame;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Cfg, SpillSlots};
use crate::{
    Abi, Bank, Block, Function, Instruction, Location, MemoryBase, Opcode, Operand, Operation,
    PhysReg, RegOperand, Unit, UnitSet,
};

type Test = fn(&Function, &Function, &Abi) -> bool;

/// Each completes a sentence that starts with the result.
const HAZARDS: &[(&str, Test)] = &[
    ("needs a frame or base pointer in a register that it uses", frame::reserves_used_register),
    ("uses the register that may become the base pointer", frame::takes_base_pointer),
    ("writes a reserved register more often", frame::borrows_reserved_register),
    (
        "uses a callee-saved register or the frame where there will be no prologue",
        frame::uses_unsaved_register,
    ),
    ("is changed between shrink-wrapping and the prologue", frame::changes_wrapped_code),
    ("leaves through a register that the epilogue will restore", frame::exits_through_saved),
    ("needs a saved register in a block that doesn't list it", frame::hides_saved_register),
    ("has other code than its unwind directives describe", frame::misleads_unwinder),
    ("drops an `implicit-def` of a scratch register", |old, new, _| drops_scratch(old, new)),
    ("gives an access other metadata", |old, new, _| retags_access(old, new)),
    ("has more accesses whose memory tag is checked", |old, new, _| {
        old.instructions().any(sets_tag) && checked_accesses(new) > checked_accesses(old)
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
fn gains(original: &Function, result: &Function, is_risky: impl Fn(&Instruction) -> bool) -> bool {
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

/// LLVM adds some of these to an instruction as it makes it, so the opcode table lacks them.
fn drops_scratch(original: &Function, result: &Function) -> bool {
    let scratch = |own: &Instruction| {
        let results: UnitSet =
            own.defs().filter(|def| !def.implicit).flat_map(|def| def.units().iter()).collect();
        let others = own.defs().filter(|def| !def.units().intersects(results));
        others.flat_map(|def| def.units().iter()).collect::<UnitSet>()
    };
    let [old, new] = [original, result].map(|side| {
        let opaque = side.instructions().filter(|own| own.operation() == Operation::Unknown);
        opaque.filter(|own| own.mask().is_none())
    });
    let mut known = FxHashMap::<_, UnitSet>::default();
    for own in old {
        known
            .entry(own.name())
            .and_modify(|all| *all = *all & scratch(own))
            .or_insert(scratch(own));
    }
    new.into_iter()
        .any(|own| known.get(own.name()).is_some_and(|all| !scratch(own).contains_all(*all)))
}

/// Nodes can be told apart by their numbers only where both modules have the same metadata.
fn retags_access(original: &Function, result: &Function) -> bool {
    let metadata = original.declaration.metadata;
    if metadata.count == 0 || metadata != result.declaration.metadata {
        return false;
    }
    let [old, new] = [original, result].map(|side| {
        let accesses = side.instructions().flat_map(Instruction::memory_operands);
        accesses.flat_map(|access| {
            let pointer = access.base.filter(|base| matches!(base, MemoryBase::Ir(_)));
            // The back end's own nodes come after the module's, and llc numbers them afresh.
            let tags = access.tags().filter(move |(_, node)| *node < metadata.count);
            tags.map(move |tag| (pointer, tag)).collect::<Vec<_>>()
        })
    });
    let old: FxHashSet<_> = old.flat_map(|(pointer, tag)| [(pointer, tag), (None, tag)]).collect();
    new.into_iter().any(|own| !old.contains(&own))
}

fn sets_tag(instruction: &Instruction) -> bool {
    ["STG", "ST2G", "STZG", "STZ2G"].iter().any(|start| instruction.name().starts_with(start))
}

/// MTE checks no access through `$sp`, but does check one through a copy of it.
fn checked_accesses(function: &Function) -> usize {
    let is_stack = |own: &Operand| {
        own.is_stack_object() || own.reg().and_then(RegOperand::phys) == Some(PhysReg::SP)
    };
    let is_access = |own: &Instruction| {
        matches!(own.operation(), Operation::Memory(_))
            || own.side_effects().is_some_and(|effects| effects.loads || effects.stores)
    };
    let accesses = function.instructions().filter(|own| is_access(own));
    accesses.filter(|own| !own.explicit().iter().any(is_stack)).count()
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
    let names = old.map(|own| own.name().trim_end_matches("Tied"));
    // Every processor has ADRP, and any with vector registers can select between them.
    let known: FxHashSet<_> = names.chain(["ADRP", "FCSELSrrr", "FCSELDrrr"]).collect();
    // Passes fold a test into the form that sets the flags, and they spill.
    let is_usual = |own: &Instruction| {
        own.regs().any(|def| def.is_def && def.phys() == Some(PhysReg::NZCV))
            || own.name().ends_with("XI")
            || own.side_effects().is_some_and(|effects| effects.is_pseudo)
    };
    new.into_iter()
        .any(|own| !known.contains(own.name().trim_end_matches("Tied")) && !is_usual(own))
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
    if !declaration.may_stream() && !declaration.lacks_neon && !abi.processor.lacks_neon {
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

fn spills_while_exclusive(function: &Function) -> usize {
    let between = while_exclusive(function);
    if between.is_empty() {
        return 0;
    }
    let slots = SpillSlots::of(function);
    between
        .into_iter()
        .filter(|at| slots.at(*at).is_some() || function[*at].name() == "STRQpre")
        .count()
}

/// What lies between an exclusive load and its store. Any access there may clear the monitor, and then the
/// loop around the two never ends.
pub(crate) fn while_exclusive(function: &Function) -> Vec<Location> {
    let starts =
        |own: &Instruction, names: &[&str]| names.iter().any(|name| own.name().starts_with(name));
    let loads = function
        .located()
        .filter(|(_, own)| own.operation() == Operation::Unknown && starts(own, &["LDX", "LDAX"]));
    let loads: Vec<_> = loads.map(|(at, _)| at).collect();
    if loads.is_empty() {
        return Vec::new();
    }
    let is_end = |at| starts(&function[at], &["STX", "STLX", "CLREX"]);
    function.reached_from(&Cfg::of(function), loads, is_end).into_iter().collect()
}
