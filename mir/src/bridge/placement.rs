//! `prolog-epilog` gives each stack object its address, and adds the code that makes and unmakes the frame.
//!
//! The original is then read as if it had that frame from start to end, and its objects those addresses. What
//! is checked here makes that a fair reading: the objects lie apart and within the frame, and the result has
//! its frame for as long as it keeps anything there. Its code is left to the prover.

use rustc_hash::{FxHashMap, FxHashSet};

use super::frame_access::frame_accesses;
use super::frame_rules::{check_frame_record, check_is_modelled, check_stack_pointer};
use super::local_block::{check_apart, is_aligned};
use super::offsets::{Offsets, State};
use super::unwind::{self, Order, is_directive};
use super::{Bridge, Result, doubt, flaw};
use crate::analysis::{SlotAccess, SpillSlots};
use crate::opcode::Layout;
use crate::{
    Abi, AbiOptions, Function, Instruction, InstructionFlags, Location, MemoryBase, MemoryOperand,
    Operation, PhysReg, Problem, StackObject, StackObjectKind, StackRef, Unit, UnitSet,
};

/// The alignment of the stack.
pub(super) const STACK_ALIGNMENT: u64 = 16;

/// A laid-out frame.
#[derive(Debug)]
#[non_exhaustive]
pub struct Placement {
    /// The stack pointer between the prologue and the epilogue, until the function moves it itself.
    pub body: FrameAddress,
    /// Where each of the original's objects is.
    pub addresses: FxHashMap<StackRef, FrameAddress>,
    /// For each of the result's objects, the original's that it is.
    pub partners: FxHashMap<StackRef, StackRef>,
    /// The result's spills, reloads, saves and restores, as accesses to one private slot.
    pub private: SpillSlots,
    /// Where the objects lie that no pointer reaches, and their sizes.
    pub private_extents: Vec<(FrameAddress, u64)>,
    /// The instructions of the original that may touch its frame, and so need the result to have one.
    pub frame_accesses: FxHashSet<Location>,
    /// What the caller must get back as it was.
    pub restored: Vec<PhysReg>,
    /// The original's, in which no register holds the frame, and the result's.
    pub abis: [Abi; 2],
}

/// So many bytes from the stack pointer on entry, or from where that has been aligned to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameAddress {
    /// How it has been aligned.
    pub realignment: Option<Realignment>,
    /// In bytes.
    pub offset: i64,
}

/// An address of the frame, rounded down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Realignment {
    /// From the stack pointer on entry.
    pub offset: i64,
    /// The mask, as the immediate of an AND.
    pub encoded: i64,
    pub(super) alignment: u64,
}

impl FrameAddress {
    pub(super) const ON_ENTRY: Self = Self { realignment: None, offset: 0 };

    /// What it is for this stack pointer on entry.
    pub fn given(self, on_entry: u64) -> u64 {
        let aligned = |own: Realignment| {
            on_entry.wrapping_add_signed(own.offset) & own.alignment.wrapping_neg()
        };
        self.realignment.map_or(on_entry, aligned).wrapping_add_signed(self.offset)
    }

    pub(super) fn plus(self, bytes: i64) -> Self {
        Self { offset: self.offset.wrapping_add(bytes), ..self }
    }

    /// Whether it is sure not to lie above `other`.
    pub(super) fn is_at_most(self, other: Self) -> bool {
        match (self.realignment, other.realignment) {
            (ours, theirs) if ours == theirs => self.offset <= other.offset,
            (Some(own), None) => own.offset.saturating_add(self.offset) <= other.offset,
            _ => false,
        }
    }

    /// How far above `start` it lies, if that is fixed.
    pub(super) fn above(self, start: Self) -> Option<i64> {
        (self.realignment == start.realignment).then(|| self.offset.wrapping_sub(start.offset))
    }
}

pub(super) fn is_of_frame(instruction: &Instruction) -> bool {
    InstructionFlags::OF_FRAME.iter().any(|flag| instruction.flags.has(*flag))
}

pub(super) fn moves_stack(instruction: &Instruction) -> bool {
    instruction.defs().any(|def| !def.implicit && def.units().contains(Unit::SP))
}

/// Whether it has nothing to do with the frame. A base pointer is copied from `$sp` with no flag.
pub(super) fn is_of_body(instruction: &Instruction) -> bool {
    let reads_stack = instruction.opcode.side_effects().is_none()
        && instruction.reads().any(|read| !read.implicit && read.units().contains(Unit::SP));
    !is_of_frame(instruction) && !moves_stack(instruction) && !reads_stack
}

impl Function {
    /// Whether `prolog-epilog` has run on it, as far as it tells.
    pub(super) fn has_prologue(&self) -> bool {
        let says = |key, words| self.attribute(key).is_some_and(|text| text.contains(words));
        says("frameInfo", "isCalleeSavedInfoValid: true")
            || says("machineFunctionInfo", "hasRedZone")
            || self.instructions().any(|own| own.flags.has(InstructionFlags::FRAME_SETUP))
    }
}

impl Abi {
    /// That of `result`, if it has the prologue that `original` lacks. This is the original's.
    pub fn once_laid_out(&self, original: &Function, result: &Function) -> Option<Self> {
        let is_new = self.restored.is_empty() && !original.has_prologue() && result.has_prologue();
        let reserved = self.reserved - self.frame_registers;
        let options = AbiOptions { reserved, after_prologue: Some(true), overrides_triple: true };
        is_new.then(|| Self { processor: self.processor, ..Self::of(result, &options) })
    }
}

impl Bridge<'_> {
    pub(super) fn lay_out_frame(&mut self, before: &Abi, after: Abi) -> Result {
        let [original, result] = self.sides();
        check_is_modelled([original, result], before)?;
        let size = result.frame().stack_size;
        let body = body_of(result, size)?;
        let offsets = Offsets::of(result, body);
        check_stack_pointer([original, result], &offsets, body, before)?;
        let objects = Objects::of([original, result], body, before)?;
        let private = objects.private_accesses(result, &offsets, before)?;
        objects.check_saves(&offsets)?;
        check_frame_record([original, result], &offsets)?;
        unwind::check(result, &offsets, &after, Order::Paths)?;
        let mut plain = before.clone();
        (plain.reserved, plain.frame_registers) =
            (before.reserved - before.frame_registers, UnitSet::EMPTY);
        let held = (after.frame_registers | UnitSet::of(Unit::SP)).iter().map(Unit::whole);
        self.placement = Some(Placement {
            body,
            private_extents: objects.private.iter().map(|(own, at, _)| (*at, own.size)).collect(),
            addresses: objects.addresses,
            partners: objects.partners,
            private,
            frame_accesses: frame_accesses(original),
            restored: after.restored.iter().copied().chain(held).collect(),
            abis: [plain, after],
        });
        self.blank(1, is_directive);
        Ok(())
    }
}

/// How many bytes above the stack pointer its calls pass their arguments in.
pub(super) fn room_for_arguments(function: &Function) -> Option<i64> {
    let markers = function.instructions().filter(|own| own.operation() == Operation::CallFrame);
    markers.filter_map(|own| own.operands[0].imm()).max()
}

fn body_of(result: &Function, size: u64) -> Result<FrameAddress> {
    let plain = FrameAddress::ON_ENTRY.plus(-(size as i64));
    let mut realignments = Vec::new();
    if result.instructions().any(|own| own.name() == "ANDXri" && moves_stack(own)) {
        Offsets::of(result, plain).try_each(|at, [state, _]| {
            realignments.extend(state.realignment(&result[at]));
            Ok(())
        })?;
    }
    match realignments[..] {
        [] if size.is_multiple_of(STACK_ALIGNMENT) => Ok(plain),
        [own] if own.offset <= plain.offset && own.alignment >= STACK_ALIGNMENT => {
            Ok(FrameAddress { realignment: Some(own), offset: 0 })
        }
        _ => doubt("has a stack pointer that may not be aligned"),
    }
}

struct Objects {
    addresses: FxHashMap<StackRef, FrameAddress>,
    partners: FxHashMap<StackRef, StackRef>,
    /// The result's that no pointer reaches, each with its address and its place in the frame.
    private: Vec<(StackObject, FrameAddress, u32)>,
}

impl Objects {
    fn of([original, result]: [&Function; 2], body: FrameAddress, abi: &Abi) -> Result<Self> {
        let ([old, new], slots) =
            ([original, result].map(Function::frame), SpillSlots::of(original));
        let size = new.stack_size as i64;
        let saves = new.objects.iter().filter(|own| own.is_for_prologue).map(|own| own.offset);
        let lowest_save = saves.min().unwrap_or(0) & -(STACK_ALIGNMENT as i64);
        let address =
            |object: &StackObject| match object.id.is_fixed || object.offset >= lowest_save {
                true => FrameAddress::ON_ENTRY.plus(object.offset),
                false => body.plus(object.offset.wrapping_add(size)),
            };
        let [(old_fixed, old_own), (new_fixed, new_own)] = [old.objects, new.objects]
            .map(|all| all.into_iter().partition::<Vec<_>, _>(|own| own.id.is_fixed));
        let is_kept = |(old, new): (&StackObject, &StackObject)| {
            old.kind == new.kind && old.size <= new.size && old.alignment <= new.alignment
        };
        if new_own.len() < old_own.len() || !old_own.iter().zip(&new_own).all(is_kept) {
            return doubt("has other stack objects");
        }
        let placed = new_own.iter().filter(|own| own.kind != StackObjectKind::VariableSized);
        let arguments = room_for_arguments(original).filter(|_| !abi.has_dynamic_frame);
        let lowest = arguments.unwrap_or(0).saturating_sub(size);
        let fits = |object: &&StackObject| {
            let own = address(object);
            let alignment = own.realignment.map_or(STACK_ALIGNMENT, |own| own.alignment);
            let end = object.offset.saturating_add_unsigned(object.size);
            object.size == 0
                || object.offset >= lowest
                    && end <= if own.realignment.is_some() { lowest_save } else { 0 }
                    && object.alignment <= alignment
                    && is_aligned(own.offset, object)
        };
        if let Some(object) = placed.clone().find(|own| !fits(own)) {
            return flaw(Problem::MisplacedObject(object.id));
        } else if lowest > 0 || old_fixed.iter().any(|own| own.offset < lowest.max(lowest_save)) {
            return doubt("has no room in its frame for the arguments of a call");
        }
        check_apart(placed.chain(&old_fixed).map(|own| (own.offset, own)).collect())?;

        let same_place = |new: &StackObject| {
            let old =
                old_fixed.iter().find(|old| (old.offset, old.size) == (new.offset, new.size))?;
            (old.kind == new.kind
                && old.is_immutable >= new.is_immutable
                && old.is_aliased <= new.is_aliased)
                .then_some((new.id, old.id))
        };
        let Some(mut partners) =
            new_fixed.iter().map(same_place).collect::<Option<FxHashMap<_, _>>>()
        else {
            return doubt("has other stack objects");
        };
        partners.extend(new_own.iter().zip(&old_own).map(|(new, old)| (new.id, old.id)));
        let own = old_own.iter().zip(&new_own).map(|(old, new)| (old.id, address(new)));
        let addresses = old_fixed.iter().map(|old| (old.id, address(old))).chain(own).collect();
        let is_private =
            |new: &&StackObject| partners.get(&new.id).is_none_or(|old| slots.contains(*old));
        let private = new_own.iter().filter(is_private);
        let private =
            private.map(|own| (own.clone(), address(own), own.offset.wrapping_add(size) as u32));
        Ok(Self { addresses, private: private.collect(), partners })
    }

    /// Later passes take a register that the frame lists as saved to be free.
    fn check_saves(&self, offsets: &Offsets) -> Result {
        let saves = self
            .private
            .iter()
            .filter_map(|(own, address, _)| Some((own.restores?.unit(0), *address)));
        let mut missing: Vec<_> = saves.collect();
        offsets.try_each(|_, [_, state]| {
            missing.retain(|own| !state.saved.contains(own));
            Ok(())
        })?;
        if missing.is_empty() {
            Ok(())
        } else {
            doubt("lists a saved register that it doesn't save")
        }
    }

    /// The private object that holds so many bytes from `start`, and their place in the frame.
    fn holder(&self, start: FrameAddress, bytes: u8) -> Option<(StackRef, u32)> {
        self.private.iter().find_map(|(object, address, place)| {
            let offset = u64::try_from(start.above(*address)?).ok()?;
            (offset + u64::from(bytes) <= object.size).then(|| (object.id, place + offset as u32))
        })
    }

    fn private_accesses(
        &self,
        result: &Function,
        offsets: &Offsets,
        abi: &Abi,
    ) -> Result<SpillSlots> {
        let mut accesses = FxHashMap::default();
        offsets.try_each(|at, states| {
            let own = &result[at];
            let named = own.memory_operands().map(|access| match access.base {
                Some(MemoryBase::StackObject(id)) => Some(id),
                _ => None,
            });
            let named: Vec<_> = named.collect();
            let is_private = |id: &StackRef| self.private.iter().any(|(own, ..)| own.id == *id);
            let is_meant = named.iter().flatten().any(is_private)
                || is_of_frame(own) && matches!(own.operation(), Operation::Memory(_));
            match self.private_access(own, states, &named, abi) {
                Some(access) => _ = accesses.insert(at, access),
                None if is_meant => {
                    return doubt(format!(
                        "has a spill, a save or a probe that isn't in a slot of its frame, at `{}`",
                        result.show(own)
                    ));
                }
                None => {}
            }
            Ok(())
        })?;
        Ok(SpillSlots::with_accesses(accesses))
    }

    /// `named` is the object of each of its memory operands.
    fn private_access(
        &self,
        instruction: &Instruction,
        states: [&State; 2],
        named: &[Option<StackRef>],
        abi: &Abi,
    ) -> Option<SlotAccess> {
        let (op, [start, _]) = states[0].access(instruction)?;
        let piece = |number: u8| self.holder(start.plus(i64::from(number * op.bytes)), op.bytes);
        let pieces = (0..op.registers).map(piece).collect::<Option<Vec<_>>>()?;
        let is_protected = |state: &State| match state.address_in(Unit::SP) {
            Some(top) => top.is_at_most(start),
            None => abi.has_dynamic_frame && !state.is_leaving,
        };
        let is_described = |(id, _): &(StackRef, u32)| {
            named.is_empty() || named.iter().any(|own| own.is_none_or(|own| own == *id))
        };
        let promises_nothing = |own: MemoryOperand| {
            matches!(own.base, None | Some(MemoryBase::StackObject(_)))
                && !own.is_invariant
                && own.tags().next().is_none()
        };
        let is_plain = matches!(op.layout, Layout::Plain { .. })
            && instruction.ordering().is_none()
            && instruction.memory_operands().all(promises_nothing);
        (is_plain && states.into_iter().any(is_protected) && pieces.iter().all(is_described))
            .then(|| SlotAccess::in_frame(pieces[0].1, op.store))
    }
}

/// Both functions without what makes and describes the frame, to compare all else that they say.
pub(super) fn bodies([original, result]: [&Function; 2]) -> [Function; 2] {
    [original, result].map(|side| {
        let mut body = side.clone();
        body.blocks.iter_mut().for_each(|block| block.instructions.retain(is_of_body));
        Function::FRAME_KEYS[1..].iter().for_each(|key| body.adopt(key, original));
        body.forget_shrink_wrapping();
        body.forget("frameInfo", |key| {
            ["stackSize", "isCalleeSavedInfoValid", "maxCallFrameSize", "maxAlignment"]
                .contains(&key)
        });
        body.forget("machineFunctionInfo", |key| {
            key == "hasRedZone" || key == "hasStackFrame" || key.starts_with("stackSize")
        });
        body
    })
}
