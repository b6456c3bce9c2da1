//! What a load or a store says of itself, apart from its address.

use copyproof_mir::{AccessPromises, Instruction, Location, Operand, Operation};

use super::Program;

/// Enough of an access to see that two functions make other ones, or make them in another order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct AccessOutline {
    pub(crate) stores: bool,
    pub(crate) is_pair: bool,
    bytes: u8,
    promises: AccessPromises,
    offset: Option<i64>,
}

impl Program<'_> {
    /// `None` unless the instruction at `at` is a plain access to memory, which a private slot is not.
    pub(crate) fn describe_access(&self, at: Location) -> Option<AccessOutline> {
        let instruction = &self.function[at];
        let (stores, registers, bytes) = match instruction.operation() {
            Operation::Memory(op) => (op.store, op.registers, op.bytes),
            Operation::Unknown if instruction.side_effects()?.loads => (false, 1, 0),
            _ => return None,
        };
        let is_private = self.prepared.slots.at(at).is_some_and(|own| !own.is_placed);
        let (promises, offset) =
            (self.promises(at), instruction.explicit().last().and_then(Operand::imm));
        let offset = offset.filter(|_| promises == AccessPromises::default());
        (!is_private).then_some(AccessOutline {
            stores,
            is_pair: registers > 1,
            bytes,
            promises,
            offset,
        })
    }

    /// Whether the access at `at` tells later passes all that `result`'s does, which makes some or all of it.
    ///
    /// An instruction that stands for several has the memory operands of them all, and passes go by the weakest.
    pub(crate) fn tells_no_less(
        &self,
        at: Location,
        (result, theirs): (Program, Location),
    ) -> bool {
        let is_private =
            [(self, at), (&result, theirs)].map(|(side, at)| side.prepared.slots.at(at).is_some());
        let each_is_covered = || {
            let [ours, theirs] = [self.promises_of_each(at), result.promises_of_each(theirs)];
            !ours.is_empty() && ours.iter().all(|own| theirs.iter().any(|other| own.cover(*other)))
        };
        is_private[0] == is_private[1]
            && self.is_constant_load(at) >= result.is_constant_load(theirs)
            && (self.promises(at).cover(result.promises(theirs)) || each_is_covered())
    }

    fn promises_of_each(&self, at: Location) -> &[AccessPromises] {
        let each = |instruction: &Instruction| {
            let all = instruction.memory_operands();
            all.map(|own| AccessPromises::of([own], |id| self.prepared.partner(id))).collect()
        };
        let read = || {
            let all = self.function.located().filter(|(_, own)| own.may_have_memory_operands());
            all.map(|(at, own)| (at, each(own))).collect()
        };
        self.prepared.parts.get_or_init(read).get(&at).map_or(&[], |own| own)
    }
}
