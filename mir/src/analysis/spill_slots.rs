//! The spill slots that are as private as registers.
//!
//! No pointer of the program reaches a spill slot. If all that touches one is a plain load or store
//! at a known offset, then nothing can tell it from a register: neither a callee, nor another store.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::abi::BASE_POINTER;
use crate::opcode::{Addressing, Layout};
use crate::{
    Frame, Function, Instruction, InstructionFlags, Location, MemoryBase, MemoryOperand, Operand,
    Operation, Shape, StackObject, StackObjectKind, StackRef, Unit, UnitSet,
};

/// No register needs a slot of more bytes.
const LARGEST: u64 = 1 << 16;

/// A function's private slots, and each spill and reload.
#[derive(Clone, Debug, Default)]
pub struct SpillSlots {
    accesses: FxHashMap<Location, SlotAccess>,
    objects: FxHashSet<StackRef>,
}

/// A spill or a reload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct SlotAccess {
    /// The slot.
    pub object: StackRef,
    /// Where it starts in the slot: in bytes, or for an SVE register in whole registers.
    pub offset: u32,
    /// For an SVE register, the shape of one member.
    pub scalable: Option<Shape>,
    /// Whether it is a spill.
    pub stores: bool,
    /// Whether the frame has been laid out, so that it has an address like any other access and
    /// only its memory operand names the slot.
    pub is_placed: bool,
    /// Whether its memory operand, by which later passes move it, fails to cover it.
    pub(crate) is_misdescribed: bool,
}

impl SlotAccess {
    /// One at this offset of a slot that is the whole frame.
    pub(crate) fn in_frame(offset: u32, stores: bool) -> Self {
        let object = StackRef { is_fixed: false, number: 0 };
        Self { object, offset, scalable: None, stores, is_placed: false, is_misdescribed: false }
    }
}

impl SpillSlots {
    pub(crate) fn with_accesses(accesses: FxHashMap<Location, SlotAccess>) -> Self {
        Self { accesses, objects: FxHashSet::default() }
    }

    /// `function` must have a meaning.
    pub fn of(function: &Function) -> Self {
        let has_slots = function.attribute("stack").is_some_and(|list| list.contains("spill-slot"));
        // A second return finds the slots as they are by then, and not as they were at the call.
        if !has_slots || function.may_return_twice() {
            return Self::default();
        }
        let frame = function.frame();
        let is_candidate = |object: &&StackObject| {
            object.kind == StackObjectKind::SpillSlot
                && !object.id.is_fixed
                && !object.is_for_prologue
                && (object.stack_id.is_none() || object.is_scalable())
                && object.size <= LARGEST
        };
        let mut candidates: FxHashMap<_, _> =
            frame.objects.iter().filter(is_candidate).map(|object| (object.id, object)).collect();
        let mut accesses = FxHashMap::default();
        let (mut kinds, is_steady) = (FxHashMap::default(), has_steady_frame(function, &frame));
        for (at, instruction) in function.located().filter(|(_, own)| !own.is_debug()) {
            let access = access(function, instruction).filter(|(access, end)| {
                let kind = (access.scalable, access.is_placed);
                let fits = |object: &&StackObject| {
                    *end <= object.size && object.is_scalable() == access.scalable.is_some()
                };
                candidates.get(&access.object).is_some_and(fits)
                    && (access.is_placed || is_steady)
                    && *kinds.entry(access.object).or_insert(kind) == kind
            });
            match access {
                Some((access, _)) => _ = accesses.insert(at, access),
                None => named_objects(instruction).for_each(|id| _ = candidates.remove(&id)),
            }
        }
        if kinds.values().any(|(_, is_placed)| *is_placed) {
            let is_told = all_say_what_they_access(function);
            let overlapping = overlapping(&frame.objects);
            let is_safe = |id: &StackRef| is_told && !overlapping.contains(id);
            candidates.retain(|id, _| kinds.get(id).is_none_or(|kind| !kind.1 || is_safe(id)));
        }
        accesses.retain(|_, access| candidates.contains_key(&access.object));
        Self { accesses, objects: candidates.into_keys().collect() }
    }

    /// The spill or reload at `at`, if it is one.
    pub fn at(&self, at: Location) -> Option<SlotAccess> {
        self.accesses.get(&at).copied()
    }

    /// Each with its place, in no order.
    pub fn accesses(&self) -> impl Iterator<Item = (Location, SlotAccess)> {
        self.accesses.iter().map(|(at, access)| (*at, *access))
    }

    /// Whether `object` is a private slot. One that nothing touches is.
    pub fn contains(&self, object: StackRef) -> bool {
        self.objects.contains(&object)
    }

    /// Leaves only those placed slots that `wanted` accepts.
    pub fn retain_placed(&mut self, wanted: impl Fn(StackRef) -> bool) {
        self.accesses.retain(|_, own| !own.is_placed || wanted(own.object));
    }
}

/// Whether a slot that has yet to be placed will be at one address throughout the function.
fn has_steady_frame(function: &Function, frame: &Frame) -> bool {
    let upsets = |own: &Instruction| {
        let moves_stack = own.defs().any(|def| !def.implicit && def.units().contains(Unit::SP));
        own.flags.has(InstructionFlags::FRAME_SETUP) || moves_stack && !frame.is_dynamic()
    };
    !frame.has_callee_saved_info
        && !frame.is_shrink_wrapped()
        && !function.declaration.has("naked")
        && !function.instructions().any(upsets)
}

fn named_objects(instruction: &Instruction) -> impl Iterator<Item = StackRef> {
    let described = instruction.memory_operands().filter_map(|access| match access.base {
        Some(MemoryBase::StackObject(object)) => Some(object),
        _ => None,
    });
    instruction.operands.iter().filter_map(Operand::stack_object).chain(described)
}

/// What `instruction` would be if the object that it names is private, and the byte where it ends.
fn access(function: &Function, instruction: &Instruction) -> Option<(SlotAccess, u64)> {
    let object = named_objects(instruction).next()?;
    let is_placed = !instruction.operands.iter().any(Operand::is_stack_object);
    if instruction.ordering().is_some() {
        return None;
    }
    let index = || instruction.explicit().last()?.imm();
    let (offset, end, scalable, stores) = match instruction.operation() {
        Operation::Memory(op) if matches!(op.layout, Layout::Plain { .. }) => {
            let offset = match op.addressing {
                Addressing::Base | Addressing::Offset { .. } if is_placed => {
                    let [access] = &instruction.memory_operands().collect::<Vec<_>>()[..] else {
                        return None;
                    };
                    (access.size == Some(op.size().into())).then_some(access.offset)?
                }
                Addressing::Base => 0,
                Addressing::Offset { scale } => index()? * i64::from(scale),
                _ => return None,
            };
            (offset, offset.checked_add(op.size().into())?, None, op.store)
        }
        Operation::Unknown if !is_placed => {
            let (mnemonic, form) = instruction.name().split_once('_')?;
            let registers = form.split_once("XI")?.0;
            let shape = function.shape(instruction.explicit().first()?.reg()?);
            let is_whole = registers.bytes().all(|letter| b"ZP".contains(&letter));
            if !matches!(mnemonic, "STR" | "LDR") || !is_whole || !shape.is_scalable() {
                return None;
            }
            let bytes = if shape.bits == Shape::Z.bits { 16 } else { 2 };
            let end = index()?.checked_add(shape.count.into())?.checked_mul(bytes)?;
            (index()?, end, Some(shape.times(1)), mnemonic == "STR")
        }
        _ => return None,
    };
    let is_truthful = |access: MemoryOperand| {
        let start = offset * scalable.map_or(1, |shape| if shape == Shape::Z { 16 } else { 2 });
        let is_whole =
            |size| access.offset <= start && access.offset.saturating_add_unsigned(size) >= end;
        access.base.is_none()
            || access.base == Some(MemoryBase::StackObject(object))
                && access.size.is_none_or(is_whole)
    };
    let is_misdescribed = !instruction.memory_operands().all(is_truthful)
        || instruction.access_promises(|own| own).has_aliasing();
    let offset = offset.try_into().ok().filter(|_| !(is_placed && is_misdescribed))?;
    let access = SlotAccess { object, offset, scalable, stores, is_placed, is_misdescribed };
    Some((access, end.try_into().ok()?))
}

/// Passes drop memory operands, and a spill or reload that has lost its own would go unnoticed.
fn all_say_what_they_access(function: &Function) -> bool {
    let frame: UnitSet = [Unit::SP, Unit::FP, BASE_POINTER].into_iter().collect();
    let from_frame =
        |own: &Instruction| own.reads().any(|own| !own.implicit && own.units().intersects(frame));
    let accesses = |own: &Instruction| {
        matches!(own.operation(), Operation::Memory(_))
            || own.side_effects().is_some_and(|own| own.loads || own.stores)
    };
    let has_pointers = function.instructions().any(|own| {
        !accesses(own)
            && from_frame(own)
            && own.defs().any(|def| !def.implicit && !def.units().intersects(frame))
    });
    let names_place = |access: MemoryOperand| {
        access.base.is_some() && !(access.loads && access.base == Some(MemoryBase::Pseudo("stack")))
    };
    let says = |own: &Instruction| {
        let (is_exact, mut described) =
            (matches!(own.operation(), Operation::Memory(_)), own.memory_operands().peekable());
        match from_frame(own) || has_pointers && is_exact {
            true => described.peek().is_some() && described.all(names_place),
            false => !is_exact || described.peek().is_some(),
        }
    };
    function.instructions().filter(|own| accesses(own)).all(says)
}

/// The objects that share a byte with another.
fn overlapping(objects: &[StackObject]) -> FxHashSet<StackRef> {
    let mut sorted: Vec<_> =
        objects.iter().filter(|own| !own.is_scalable() && own.size > 0).collect();
    sorted.sort_by_key(|object| object.offset);
    let end = |object: &StackObject| object.offset.saturating_add_unsigned(object.size);
    let (mut all, mut furthest) = (FxHashSet::default(), None::<&StackObject>);
    for object in sorted {
        if let Some(earlier) = furthest.filter(|earlier| end(earlier) > object.offset) {
            all.extend([earlier.id, object.id]);
        }
        furthest = furthest.filter(|earlier| end(earlier) > end(object)).or(Some(object));
    }
    all
}
