//! The loads whose memory never changes, so that a pass may make them at any time.

use rustc_hash::FxHashSet;

use crate::name::split_target_flags;
use crate::opcode::Addressing;
use crate::{
    Function, Instruction, Location, MemoryBase, MemoryOperand, Operand, Operation, StackRef,
};

impl Function {
    /// The loads that say that they are invariant and dereferenceable, and those from the GOT, the
    /// constant pool or an immutable argument.
    pub fn constant_loads(&self) -> FxHashSet<Location> {
        let may_be = |own: &Instruction| {
            let words = ["invariant", "from got", "from constant-pool", "from %fixed-stack"];
            own.trailer.as_ref().is_some_and(|text| words.iter().any(|word| text.contains(word)))
        };
        let mut immutable = None;
        let mut is_constant = |access: MemoryOperand| {
            access.loads
                && !access.stores
                && !access.is_ordered()
                && match access.base {
                    Some(MemoryBase::StackObject(object)) => {
                        immutable.get_or_insert_with(|| self.immutable_objects()).contains(&object)
                    }
                    Some(MemoryBase::Pseudo("got" | "constant-pool")) => true,
                    _ => access.is_invariant && access.is_dereferenceable,
                }
        };
        let loads = self.located().filter(|(_, own)| may_be(own) && !own.may_store());
        let loads = loads.filter(|(_, own)| {
            let mut accesses = own.memory_operands().peekable();
            accesses.peek().is_some() && accesses.all(&mut is_constant)
        });
        // Only a variable whose offset is in the GOT has a page. Any other is reached from the thread pointer.
        let pages = self.instructions().filter(|own| own.name() == "ADRP");
        let paged: FxHashSet<_> = pages.filter_map(Instruction::thread_local).collect();
        let loads_offset = |own: &Instruction| {
            own.name() == "LDRXui"
                && !own.may_have_memory_operands()
                && own.thread_local().is_some_and(|name| paged.contains(name))
        };
        let from_table =
            self.located().filter(|(_, own)| own.loads_got_entry() || loads_offset(own));
        loads.chain(from_table).map(|(at, _)| at).collect()
    }

    /// A tail call writes its arguments over the function's own, under other names.
    fn immutable_objects(&self) -> FxHashSet<StackRef> {
        let writes_argument = |own: &Instruction| {
            let described = own.memory_operands().filter_map(|access| match access.base {
                Some(MemoryBase::StackObject(object)) => Some(object),
                _ => None,
            });
            let mut objects =
                own.operands.iter().filter_map(Operand::stack_object).chain(described);
            own.may_store() && objects.any(|object| object.is_fixed)
        };
        let objects = if self.instructions().any(writes_argument) {
            Vec::new()
        } else {
            self.frame().objects
        };
        objects.iter().filter(|own| own.id.is_fixed && own.is_immutable).map(|own| own.id).collect()
    }
}

impl Instruction {
    fn may_store(&self) -> bool {
        matches!(self.operation(), Operation::Memory(op) if op.store)
            || self.side_effects().is_some_and(|own| own.stores)
    }

    /// The thread-local variable that it names.
    fn thread_local(&self) -> Option<&str> {
        self.operands.iter().find_map(|own| match own {
            Operand::Text(text) => {
                let (flags, name) = split_target_flags(text);
                flags.contains("aarch64-tls").then_some(name)
            }
            _ => None,
        })
    }

    /// LOADgot, and the load that it becomes, say so by their operand alone.
    fn loads_got_entry(&self) -> bool {
        let is_entry = |own: &Operand| matches!(own, Operand::Text(text) if split_target_flags(text).0.contains("aarch64-got"));
        (self.operands.iter().any(is_entry)
            || self.thread_local().is_some() && self.name() == "LOADgot")
            && matches!(self.name(), "LOADgot" | "LDRXui")
            && !self.may_have_memory_operands()
    }

    /// Whether it loads from the GOT or the constant pool, at a place that it names.
    pub fn loads_named_constant(&self) -> bool {
        let mut accesses = self.memory_operands().peekable();
        let is_mapped = |own: MemoryOperand| {
            matches!(own.base, Some(MemoryBase::Pseudo("got" | "constant-pool")))
        };
        let is_name = |own: &Operand| own.is_symbolic() && !own.is_stack_object();
        self.operands.iter().any(is_name) && accesses.peek().is_some() && accesses.all(is_mapped)
            || self.name() == "LOADgot" && self.loads_got_entry()
    }

    /// The stack object that it loads from, and the byte at which the access ends, if both are fixed.
    pub fn loaded_object(&self) -> Option<(StackRef, u64)> {
        let object = self.operands.iter().find_map(Operand::stack_object)?;
        let Operation::Memory(op) = self.operation() else { return None };
        let offset = match op.addressing {
            Addressing::Base => 0,
            Addressing::Offset { scale } => self.explicit().last()?.imm()? * i64::from(scale),
            _ => return None,
        };
        Some((object, u64::try_from(offset).ok()? + u64::from(op.size())))
    }
}
