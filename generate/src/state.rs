//! What is certain about each register at one point, on every path that leads there.

use copyproof_mir::{Bank, Cell, Function, Instruction, Lanes, Operation, RegOperand, Unit};

/// Errs towards undefined: a bit that it calls defined is so on every input.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct State {
    cells: Vec<Content>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Content {
    /// How many low bits are defined. `None` if no def reaches here, which makes a read illegal.
    pub(crate) bits: Option<u8>,
    /// Whether it holds a result that nothing has looked at yet.
    pub(crate) unread: bool,
}

pub(crate) fn predicates() -> impl Iterator<Item = Unit> {
    Unit::scalable().filter(|unit| unit.bank() == Bank::Flags)
}

impl State {
    pub(crate) fn of(&self, cell: Cell) -> Content {
        self.cells.get(cell.index()).copied().unwrap_or_default()
    }

    pub(crate) fn of_mut(&mut self, cell: Cell) -> &mut Content {
        if self.cells.len() <= cell.index() {
            self.cells.resize(cell.index() + 64, Content::default());
        }
        &mut self.cells[cell.index()]
    }

    pub(crate) fn is_defined(&self, lanes: &Lanes) -> bool {
        lanes.cells().iter().all(|cell| self.of(*cell).bits >= Some(lanes.shape.bits))
    }

    pub(crate) fn is_readable(&self, lanes: &Lanes) -> bool {
        lanes.cells().iter().all(|cell| self.of(*cell).bits.is_some())
    }

    pub(crate) fn is_unread(&self, lanes: &Lanes) -> bool {
        lanes.cells().iter().any(|cell| self.of(*cell).unread)
    }

    /// Keeps later code from reading `cell` before it is written again.
    pub(crate) fn forget(&mut self, cell: Cell) {
        *self.of_mut(cell) = Content::default();
    }

    /// Keeps only what also holds in `other`.
    pub(crate) fn meet(&mut self, other: &Self) {
        self.cells.truncate(other.cells.len());
        for (own, other) in self.cells.iter_mut().zip(&other.cells) {
            own.bits = own.bits.min(other.bits);
            own.unread |= other.unread;
        }
    }

    /// Moves this point past `instruction`. With `zeroing`, a narrow physical result of a real
    /// instruction defines its whole register.
    pub(crate) fn advance(
        &mut self,
        function: &Function,
        instruction: &Instruction,
        zeroing: bool,
    ) {
        let operation = instruction.operation();
        if matches!(operation, Operation::Debug | Operation::Kill) {
            return;
        }
        let known = self.result_bits(function, instruction);
        for operand in instruction.reads() {
            function.lanes(operand).cells().iter().for_each(|c| self.of_mut(*c).unread = false);
        }
        if let Some(mask) = instruction.mask() {
            for unit in Unit::all().chain(predicates()) {
                let kept = Some(mask.kept_bits(unit)).filter(|bits| *bits > 0);
                let content = self.of_mut(unit.into());
                content.bits = content.bits.min(kept);
            }
        }
        for def in instruction.defs() {
            let lanes = function.lanes(def);
            if def.implicit && operation != Operation::Call && lanes.shape.bits > 4 {
                self.cover(instruction, def, known[0]);
                continue;
            }
            if def.undef {
                for cell in function.whole_lanes(def.reg).cells() {
                    *self.of_mut(*cell) = Content { bits: Some(0), unread: false };
                }
            }
            let widens = zeroing && def.phys().is_some() && !def.implicit;
            let width = lanes.shape.bits.max(if widens { lanes.shape.bank.bits() } else { 0 });
            for (cell, bits) in lanes.cells().iter().zip(known) {
                let unread = operation != Operation::ImplicitDef;
                *self.of_mut(*cell) = Content { bits: Some(bits.min(width)), unread };
            }
        }
    }

    /// For each member of a result, how many low bits the inputs vouch for.
    fn result_bits(&self, function: &Function, instruction: &Instruction) -> [u8; 4] {
        let is_sound = |operand: &RegOperand| {
            operand.is_def || !operand.undef && self.is_defined(&function.lanes(operand))
        };
        match instruction.operation() {
            Operation::ImplicitDef => [0; 4],
            Operation::Call | Operation::Phi => [u8::MAX; 4],
            Operation::Copy if !instruction.reg(1).undef => {
                let source = function.lanes(instruction.reg(1));
                let bits = |cell: &Cell| self.of(*cell).bits.unwrap_or(0).min(source.shape.bits);
                std::array::from_fn(|member| source.cells().get(member).map_or(0, bits))
            }
            _ if instruction.regs().all(is_sound) => [u8::MAX; 4],
            _ => [0; 4],
        }
    }

    /// Applies an `implicit-def` of a super-register of the result, of which `known` bits are good.
    fn cover(&mut self, instruction: &Instruction, def: &RegOperand, known: u8) {
        let Some(reg) = def.phys() else { return };
        for unit in reg.members() {
            let names = |operand: &RegOperand| operand.units().contains(unit);
            let content = self.of_mut(unit.into());
            if instruction.defs().any(|other| !other.implicit && names(other)) {
                if instruction.operation() != Operation::Copy {
                    content.bits = Some(known.min(reg.shape().bits));
                }
            } else if !instruction.reads().any(|other| other.implicit && names(other)) {
                *content = Content { bits: Some(0), unread: false };
            } else {
                content.bits = content.bits.min(Some(reg.shape().bits));
            }
        }
    }
}
