//! The operands of a STATEPOINT, at which a garbage collector may move what pointers point to.
//!
//! After its results come an id, a size, the number of arguments, the callee and those arguments.
//! Then come values for the stack map: a convention, flags, the values for deoptimisation with their
//! number first, and the collector's pointers likewise. Each result is the new value of one pointer.

use crate::{Instruction, Operand, Operation};

impl Instruction {
    pub(crate) fn is_statepoint(&self) -> bool {
        self.operation() == Operation::Unknown && self.name() == "STATEPOINT"
    }

    /// The place of each result, with that of the pointer in a register that it is tied to.
    pub(crate) fn statepoint_ties(&self) -> Vec<(usize, usize)> {
        let pointers = if self.is_statepoint() { self.collected_pointers() } else { None };
        let in_registers =
            pointers.into_iter().flatten().filter(|at| self.operands[*at].reg().is_some());
        (0..self.results()).zip(in_registers).collect()
    }

    fn results(&self) -> usize {
        self.operands.iter().take_while(|own| own.reg().is_some_and(|reg| reg.is_def)).count()
    }

    fn collected_pointers(&self) -> Option<Vec<usize>> {
        let number = |at: usize| usize::try_from(self.operands.get(at)?.imm()?).ok();
        // A number before a value says that it is an address, is in memory, or is a constant.
        let after = |at: usize| match self.operands.get(at)? {
            Operand::Imm(0) => Some(at + 3),
            Operand::Imm(1) => Some(at + 4),
            Operand::Imm(_) => Some(at + 2),
            _ => Some(at + 1),
        };
        let list = |at: usize| {
            let mut places = vec![at + 2];
            for done in 0..number(at + 1)? {
                places.push(after(places[done])?);
            }
            Some((places.pop()?, places))
        };
        let first = self.results();
        let (pointers, _) = list((first + 8).checked_add(number(first + 2)?)?)?;
        Some(list(pointers)?.1)
    }
}
