//! What a laid-out frame must keep to although no value shows it, and the frames that aren't modelled.

use super::offsets::Offsets;
use super::placement::{STACK_ALIGNMENT, is_of_body, is_of_frame, moves_stack, room_for_arguments};
use super::unwind::is_directive;
use super::{FrameAddress, Result, doubt};
use crate::abi::{FramePointer, callee_saved};
use crate::hazards::while_exclusive;
use crate::opcode::Addressing;
use crate::platform::is_windows;
use crate::{
    Abi, Function, Instruction, InstructionFlags, Operand, Operation, PhysReg, Unit, UnitSet,
};

/// No frame of more bytes is looked into.
const LARGEST: u64 = 1 << 28;

/// So many bytes of a frame never need a probe.
const UNPROBED: u64 = 1024;

pub(super) fn check_is_modelled([original, result]: [&Function; 2], abi: &Abi) -> Result {
    let frame = result.frame();
    let is_exact = |own: &Instruction| own.opcode.side_effects().is_none() && own.mask().is_none();
    let has_object = |own: &Instruction| own.operands.iter().any(Operand::is_stack_object);
    let code = || original.instructions().filter(|own| !own.is_debug());
    let passes_on_stack = |own: &Instruction| match own.operation() {
        Operation::TailCall => own.explicit().iter().find_map(Operand::imm) != Some(0),
        Operation::CallFrame => own.name().ends_with("UP") && own.operands[1].imm() != Some(0),
        _ => false,
    };
    let mut saved = frame.objects.iter().filter_map(|own| own.restores);
    let has_red_zone = result.attribute("machineFunctionInfo").is_some_and(|info| {
        info.split_once("hasRedZone:")
            .is_some_and(|(_, rest)| rest.trim_start().starts_with("true"))
    });
    let kept =
        callee_saved(original).map_or(UnitSet::EMPTY, |mask| UnitSet::ALL - mask.destroyed());
    let kept = kept - abi.reserved - UnitSet::of(Unit::SP) - UnitSet::of(Unit::LR);
    let sets_link = code()
        .flat_map(Instruction::defs)
        .any(|own| !own.implicit && own.units().contains(Unit::LR));
    let kept = if sets_link { kept | UnitSet::of(Unit::LR) } else { kept };
    let leaves_with_saved = |own: &Instruction| {
        matches!(own.operation(), Operation::Return | Operation::TailCall)
            && own.reads().any(|read| read.units().intersects(kept))
    };
    let room = room_for_arguments(original).unwrap_or(0);
    let passes_beyond_arguments = |own: &Instruction| {
        let Operation::Memory(op) = own.operation() else { return false };
        let offset = match op.addressing {
            Addressing::Offset { scale } => {
                own.explicit().last().and_then(Operand::imm).map(|own| own * i64::from(scale))
            }
            _ => Some(0),
        };
        own.reads().any(|read| !read.implicit && read.phys() == Some(PhysReg::SP))
            && offset.is_none_or(|offset| offset < 0 || offset + i64::from(op.size()) > room)
    };
    let incoming = original.blocks[Function::ENTRY].live_in_units() - abi.reserved;
    let hides_argument =
        incoming.iter().any(|unit| unit.number() > 8) && original.declared_live_ins().is_empty();
    let declaration = &original.declaration;
    let is_windows = declaration.triple.as_deref().is_some_and(is_windows);
    let saves_link = frame.objects.iter().any(|own| own.restores == Some(PhysReg::LR));
    let signs = |scope| declaration.mentions(&format!("\"sign-return-address\"=\"{scope}\""));
    let guards_link = signs("non-leaf")
        || declaration.mentions("\"ptrauth-returns")
        || declaration.has("shadowcallstack");
    let borrowed =
        abi.reserved - abi.frame_registers - [Unit::SP, Unit::FP, Unit::ZERO].into_iter().collect();
    let borrows = |own: &Instruction| {
        !is_of_body(own) && own.defs().any(|def| def.units().intersects(borrowed))
    };
    let [old_accesses, new_accesses] = [original, result].map(|side| {
        while_exclusive(side)
            .into_iter()
            .filter(|at| matches!(side[*at].operation(), Operation::Memory(_)))
            .count()
    });
    let unusual = [
        (is_windows && frame.stack_size > 0, "the rules of Windows"),
        (declaration.probes_stack() && frame.stack_size > UNPROBED, "a need for probes"),
        (signs("all") || guards_link && saves_link, "a protected return address"),
        (
            matches!(declaration.convention.as_deref(), Some("tailcc" | "swifttailcc")),
            "arguments to pop",
        ),
        (result.instructions().any(borrows), "code that writes a reserved register"),
        (new_accesses > old_accesses, "an access between an exclusive load and its store"),
        (hides_argument, "an unusual argument that the function doesn't declare"),
        (code().any(leaves_with_saved), "a saved register that also holds a result"),
        (
            !abi.has_dynamic_frame && code().any(passes_beyond_arguments),
            "code that reaches into it from the stack pointer",
        ),
        (frame.objects.iter().any(|own| own.stack_id.is_some()), "scalable objects"),
        (frame.stack_size > LARGEST || has_red_zone, "an unusual size"),
        (original.has_funclets() || original.declaration.has("naked"), "an unusual kind of entry"),
        (code().any(passes_on_stack), "calls that leave the stack pointer elsewhere"),
        (code().any(|own| has_object(own) && !is_exact(own)), "an object in an opaque instruction"),
        (
            code()
                .flat_map(Instruction::regs)
                .any(|own| own.units().intersects(abi.frame_registers)),
            "code that looks at it",
        ),
        (
            saved.any(|reg| {
                reg.units().intersects(abi.reserved - abi.frame_registers - UnitSet::of(Unit::FP))
            }),
            "a reserved register in it",
        ),
        (code().any(is_directive), "directives of its own"),
    ];
    let strange = result.instructions().find(|own| is_of_frame(own) && !is_exact(own));
    match (unusual.iter().find(|(is_so, _)| *is_so), strange) {
        (Some((_, what)), _) => doubt(format!("has a frame with {what}")),
        (_, Some(own)) => doubt(format!("has a {} in its prologue or epilogue", own.name())),
        _ => Ok(()),
    }
}

/// A signal handler may write below the stack pointer at any time. So that may rise only once, to leave.
pub(super) fn check_stack_pointer(
    [original, result]: [&Function; 2],
    offsets: &Offsets,
    body: FrameAddress,
    abi: &Abi,
) -> Result {
    let makes_room = |own: &Instruction| {
        own.operation() == Operation::CallFrame && own.operands[0].imm() != Some(0)
    };
    let own_moves = original.instructions().filter(|own| moves_stack(own) || makes_room(own));
    let mut spare = if abi.has_dynamic_frame { own_moves.count() } else { 0 };
    if !abi.has_dynamic_frame && original.instructions().any(moves_stack) {
        return doubt("has a frame of fixed size in which the code moves the stack pointer");
    }
    offsets.try_each(|at, states| {
        let [old, new] = states.map(|state| state.address_in(Unit::SP));
        let (own, is_leaving) = (&result[at], states[0].is_leaving);
        let is_right = match new {
            _ if !moves_stack(own) => true,
            Some(new) if !new.is_at_most(FrameAddress::ON_ENTRY) => false,
            Some(new) if !new.offset.unsigned_abs().is_multiple_of(STACK_ALIGNMENT) => false,
            Some(new) if is_leaving => old.is_some_and(|old| old.is_at_most(new)),
            Some(_) if own.flags.has(InstructionFlags::FRAME_DESTROY) => true,
            Some(new) if is_of_frame(own) || states[0].realignment(own).is_some() => {
                old.is_some_and(|old| new.is_at_most(old))
            }
            // Each other move stands for one of the original's.
            _ => {
                let has_frame = old.is_none_or(|old| old.is_at_most(body)) && !is_leaving;
                has_frame && spare.checked_sub(1).map(|left| spare = left).is_some()
            }
        };
        if is_right { Ok(()) } else { doubt("moves the stack pointer in an unusual way") }
    })
}

/// Where the function is to keep a frame record, each callee must find that through `$fp`.
pub(super) fn check_frame_record([original, result]: [&Function; 2], offsets: &Offsets) -> Result {
    if original.declaration.frame_pointer.max(original.frame().frame_pointer)
        < Some(FramePointer::WithCalls)
    {
        return Ok(());
    }
    offsets.try_each(|at, [state, _]| {
        let has_record = |start: FrameAddress| {
            [(Unit::FP, start), (Unit::LR, start.plus(8))]
                .iter()
                .all(|own| state.saved.contains(own))
        };
        match result[at].operation() != Operation::Call
            || state.address_in(Unit::FP).is_some_and(has_record)
        {
            true => Ok(()),
            false => doubt("makes a call without a frame record"),
        }
    })
}
