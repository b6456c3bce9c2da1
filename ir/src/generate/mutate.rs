//! Changes a given function without changing what it does to its own data.
//!
//! Generated steps go in at a few places. They read the function's values and write two buffers of their
//! own, and an operand of the next instruction is hidden. So a mutant is as defined as its parent.

use super::memory::BUFFER_BYTES;
use super::{Builder, Generator};
use crate::edit::Writer;
use crate::instruction::{Id, Op, Operand, Value};
use crate::program::{Global, Program};
use crate::types::Type;

const BUFFERS: [&str; 2] = ["mutant.data", "mutant.out"];

/// How many of the function's values one place makes use of.
const BORROWED: usize = 4;

impl Generator {
    /// Mutant number `index` of `parent`, in the run that `seed` starts.
    pub fn mutant(&self, parent: &Program, seed: u64, index: u64) -> Program {
        let mut program = parent.clone().named(&format!("f{index}"));
        program.globals.extend(
            BUFFERS.map(|name| Global::variable(name, &Type::bytes(BUFFER_BYTES as usize))),
        );
        let mut builder =
            Builder::new(self, Writer { function: program.function, current: 0 }, (seed, index));
        BUFFERS.iter().for_each(|name| builder.add_buffer(Operand::address(name, 0)));
        for _ in 0..builder.pick(&[1, 2, 4, 8]) {
            builder.insert_somewhere(parent);
        }
        program.function = builder.out.function;
        program.drop_unused_globals();
        program
    }
}

/// Whether the generator's steps can take a `ty`.
fn is_workable(ty: &Type) -> bool {
    match ty {
        Type::Int(_) | Type::Float(_) => true,
        Type::Vector(_, lane) => {
            matches!(ty.bits(), 64 | 128)
                && matches!(**lane, Type::Int(8 | 16 | 32 | 64) | Type::Float(_))
        }
        _ => false,
    }
}

impl Builder<'_> {
    /// Before one of the instructions that come from `parent`.
    fn insert_somewhere(&mut self, parent: &Program) {
        let is_original = |id: Id| id.0 < parent.function.next_id;
        let mut places = Vec::new();
        for (place, block) in self.out.function.blocks.iter().enumerate() {
            // An alloca outside the entry block would be dynamic.
            let allocas =
                block.instructions.iter().rposition(|own| matches!(own.op, Op::Alloca(..)));
            let first = block.first_free().max(allocas.map_or(0, |last| last + 1));
            let free = block.instructions.iter().enumerate().skip(first);
            places.extend(
                free.filter(|(_, own)| is_original(own.id)).map(|(index, _)| (place, index)),
            );
        }
        let (place, index) = self.pick(&places);
        self.out.current = place;
        let (old, mut available) = (self.out.block(), self.out.function.available_at(place, index));
        // A vector that is being put together may still have lanes without a value.
        let parts = parent
            .function
            .instructions()
            .filter(|own| matches!(own.op, Op::InsertElement | Op::Shuffle));
        let parts: Vec<_> = parts.map(|own| own.id).collect();
        let is_whole = |id| is_original(id) && !parts.contains(&id);
        available.retain(|own| is_workable(&own.ty) && own.local().is_some_and(is_whole));
        let mut rest = self.out.function.blocks[place].instructions.split_off(index);
        let successors = rest.last().map(|end| end.successors().to_vec()).unwrap_or_default();

        // One of them may be poison, which must not reach a branch.
        self.values = available.iter().rev().take(BORROWED).map(|own| self.freeze(own)).collect();
        self.pointers.truncate(BUFFERS.len());
        let (borrowed, count) = (self.values.len(), self.pick(&[0, 0, 1, 2]));
        self.steps_left = 2 * count;
        self.steps(count);
        let is_hideable = |own: &Operand| match rest[0].op {
            // Other instructions may need a constant to be one.
            Op::Binary(_) | Op::Compare(_) | Op::Select | Op::Store(_) | Op::Return => {
                own.value != Value::Poison
            }
            _ => own.local().is_some(),
        };
        let places: Vec<_> = (0..rest[0].operands.len())
            .filter(|at| {
                is_workable(&rest[0].operands[*at].ty) && is_hideable(&rest[0].operands[*at])
            })
            .collect();
        if !places.is_empty() {
            let at = self.pick(&places);
            let frozen = self.freeze(&rest[0].operands[at]);
            rest[0].operands[at] = self.equal_to(&frozen);
        }
        let pointers = self.unread_pointers(0).into_iter().map(|own| own.address);
        self.unread(borrowed).into_iter().chain(pointers).for_each(|value| self.observe(&value));

        let new = self.out.block();
        self.out.function.blocks[self.out.current].instructions.append(&mut rest);
        for block in self.out.function.blocks.iter_mut().filter(|own| successors.contains(&own.id))
        {
            let phis = block.instructions.iter_mut().filter(|own| own.op == Op::Phi);
            phis.flat_map(|phi| &mut phi.blocks)
                .filter(|from| **from == old)
                .for_each(|from| *from = new);
        }
    }
}
