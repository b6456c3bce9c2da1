//! What memory operands, and the LLVM IR that they name, say about two accesses meeting.
//!
//! These are promises of the program, which a run may break only if its behaviour is undefined. Two
//! different names promise nothing by themselves. What isn't understood here is [`Aliasing::Unknown`].

mod calls;
mod embedded;
mod escapes;
mod pointers;
mod tags;
mod types;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

pub(crate) use self::embedded::EmbeddedIr;
use self::pointers::Pointers;
use crate::{
    Function, Instruction, MemoryBase, MemoryOperand, Operand, StackObject, StackObjectKind,
    StackRef,
};

/// Whether two accesses of one run through a block can have a byte in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Aliasing {
    /// They can't.
    Apart,
    /// LLVM may know more than is understood here.
    Unknown,
    /// Nothing promises that they don't.
    MayMeet,
}

/// The alias facts of one function, read as they are needed.
pub struct AliasFacts<'f> {
    function: &'f Function,
    objects: OnceCell<Vec<StackObject>>,
    pointers: OnceCell<Option<Pointers<'f>>>,
}

/// Whether so many bytes from each of two offsets have none in common. Addresses wrap around.
pub fn are_disjoint([(a, a_bytes), (b, b_bytes)]: [(i64, u64); 2]) -> bool {
    b.wrapping_sub(a) as u64 >= a_bytes && a.wrapping_sub(b) as u64 >= b_bytes
}

/// Its offset from its base, and its size, if that is fixed.
fn extent(access: &MemoryOperand) -> Option<(i64, u64)> {
    Some((access.offset, access.size.filter(|_| !access.is_scalable)?))
}

impl<'f> AliasFacts<'f> {
    /// This costs nothing yet.
    pub fn of(function: &'f Function) -> Self {
        Self { function, objects: OnceCell::new(), pointers: OnceCell::new() }
    }

    /// For two instructions of one block, of which one at least stores.
    pub fn between(&self, first: &'f Instruction, second: &'f Instruction) -> Aliasing {
        // LLVM also says `stack` of the area in which a variadic function saves its registers.
        let may_be_save = |own: &&Instruction| {
            own.memory_operands().any(|access| access.base == Some(MemoryBase::Pseudo("stack")))
                && (own.operands.iter().any(Operand::is_stack_object)
                    || self.pointers().is_some_and(Pointers::is_variadic))
        };
        if [first, second].iter().any(may_be_save) {
            let is_named = [first, second].iter().any(|own| self.stays_in_variables(own));
            return if is_named { Aliasing::Apart } else { Aliasing::Unknown };
        }
        let pairs = first
            .memory_operands()
            .flat_map(|ours| second.memory_operands().map(move |theirs| [ours.clone(), theirs]));
        pairs.map(|pair| self.of_operands(&pair)).max().unwrap_or(Aliasing::MayMeet)
    }

    /// Whether all that it accesses is known to be in `alloca`s or globals.
    fn stays_in_variables(&self, instruction: &'f Instruction) -> bool {
        let is_variable = |access: MemoryOperand<'f>| match (access.base, self.pointers()) {
            (Some(MemoryBase::Ir(base)), Some(pointers)) => pointers.is_in_variable(base),
            _ => false,
        };
        let mut accesses = instruction.memory_operands().peekable();
        accesses.peek().is_some() && accesses.all(is_variable)
    }

    fn of_operands(&self, pair: &[MemoryOperand<'f>; 2]) -> Aliasing {
        let by_base = self.by_base(pair);
        let is_constant = |own: &MemoryOperand| own.is_invariant && !own.stores;
        let ir = self.function.declaration.ir.as_deref();
        match pair.iter().all(|own| own.tags().next().is_some()) {
            _ if pair.iter().any(is_constant) => Aliasing::Apart,
            true if ir.is_some_and(|ir| tags::keep_apart(ir, pair)) => Aliasing::Apart,
            true => by_base.min(Aliasing::Unknown),
            false => by_base,
        }
    }

    fn by_base(&self, [ours, theirs]: &[MemoryOperand<'f>; 2]) -> Aliasing {
        use MemoryBase::{Ir, Pseudo, StackObject};
        let extents = extent(ours).zip(extent(theirs)).map(<[_; 2]>::from);
        let is_apart = match (ours.base, theirs.base) {
            (Some(Pseudo(name)), _) | (_, Some(Pseudo(name))) if name != "stack" => true,
            (Some(a), Some(b)) if a == b => extents.is_some_and(are_disjoint),
            (Some(Ir(a)), Some(Ir(b))) => {
                return self
                    .pointers()
                    .map_or(Aliasing::Unknown, |own| own.between([a, b], extents));
            }
            (Some(StackObject(a)), Some(StackObject(b))) => self.are_objects_apart([a, b], extents),
            // The arguments that a call gets on the stack lie outside every object.
            (Some(Pseudo(_)), Some(_)) | (Some(_), Some(Pseudo(_))) => true,
            (Some(StackObject(id)), Some(Ir(_))) | (Some(Ir(_)), Some(StackObject(id))) => {
                return if self.is_unnamed(id) { Aliasing::Apart } else { Aliasing::Unknown };
            }
            _ => false,
        };
        if is_apart { Aliasing::Apart } else { Aliasing::MayMeet }
    }

    fn pointers(&self) -> Option<&Pointers<'f>> {
        self.pointers.get_or_init(|| Pointers::of(self.function)).as_ref()
    }

    /// Whether all that it accesses is known to be the caller's, or global.
    pub(crate) fn is_outside_frame(&self, instruction: &'f Instruction) -> bool {
        let is_outside = |access: MemoryOperand<'f>| match access.base {
            Some(MemoryBase::Ir(base)) => self.pointers().is_some_and(|own| own.is_foreign(base)),
            Some(MemoryBase::StackObject(id)) => id.is_fixed,
            Some(MemoryBase::Pseudo(name)) => name != "stack",
            None => false,
        };
        let mut accesses = instruction.memory_operands().peekable();
        instruction.mask().is_none() && accesses.peek().is_some() && accesses.all(is_outside)
    }

    /// The names of the IR's `alloca`s, in order.
    pub(crate) fn allocas(&self) -> Vec<&'f str> {
        self.pointers().map(Pointers::allocas).unwrap_or_default()
    }

    /// What each name of this IR is called in `other`'s, if the two differ only in names and `alloca`s.
    pub(crate) fn names_in(&self, other: &Self) -> Option<BTreeMap<&'f str, &'f str>> {
        let [ours, theirs] =
            [self.pointers()?, other.pointers()?].map(|own| own.names().collect::<Vec<_>>());
        let names: BTreeMap<_, _> = ours.iter().copied().zip(theirs.iter().copied()).collect();
        ours.iter().map(|own| names.get(own)).eq(theirs.iter().map(Some)).then_some(names)
    }

    /// Whether an access that may reach one of these `alloca`s has metadata that may keep it apart from another.
    pub(crate) fn has_tags(&self, allocas: &BTreeSet<&str>) -> bool {
        let all = self.function.instructions().flat_map(Instruction::memory_operands);
        let mut tagged = all.filter(|own| own.tags().any(|(kind, _)| kind != "!range"));
        tagged.any(|access| match (access.base, self.pointers()) {
            (Some(MemoryBase::Ir(base)), Some(pointers)) => pointers.may_point_into(base, allocas),
            (Some(MemoryBase::Pseudo(name)), _) => name == "stack",
            _ => true,
        })
    }

    fn object(&self, id: StackRef) -> Option<&StackObject> {
        self.objects.get_or_init(|| self.function.frame().objects).iter().find(|own| own.id == id)
    }

    /// Whether no pointer of the IR reaches it.
    fn is_unnamed(&self, id: StackRef) -> bool {
        self.object(id).is_some_and(|own| {
            own.kind == StackObjectKind::SpillSlot || id.is_fixed && !own.is_aliased
        })
    }

    /// Only the caller's objects may overlap.
    fn are_objects_apart(&self, ids: [StackRef; 2], extents: Option<[(i64, u64); 2]>) -> bool {
        let (Some(a), Some(b)) = (self.object(ids[0]), self.object(ids[1])) else { return false };
        let placed = |[(ours, size), (theirs, other)]: [(i64, u64); 2]| {
            [(a.offset.wrapping_add(ours), size), (b.offset.wrapping_add(theirs), other)]
        };
        !a.id.is_fixed || !b.id.is_fixed || extents.map(placed).is_some_and(are_disjoint)
    }
}
