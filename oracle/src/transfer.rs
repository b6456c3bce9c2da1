//! Decodes the pseudo-instructions that only move values: what goes where, all at once.

use copyproof_mir::{Cell, Function, Instruction, Lanes, Operand, Operation, RegOperand, Shape};
use smallvec::SmallVec;

/// One cell's part in a parallel copy.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub(crate) to: Cell,
    /// `None` where the source is `undef`, or there is none.
    pub(crate) from: Option<Cell>,
    /// The shape of the destination.
    pub(crate) shape: Shape,
    pub(crate) same_bank: bool,
}

/// Transfers with one entry for each destination cell.
#[derive(Default)]
pub(crate) struct Transfers(pub(crate) SmallVec<[Transfer; 4]>);

impl Transfers {
    /// What `instruction` moves, if that is all that it does. PHIs move values on edges instead.
    pub(crate) fn of(function: &Function, instruction: &Instruction) -> Option<Self> {
        use Operation::{Copy, ExtractSubreg, ImplicitDef, InsertSubreg, RegSequence, SubregToReg};
        let operation = instruction.operation();
        if !matches!(
            operation,
            Copy | ExtractSubreg | ImplicitDef | InsertSubreg | RegSequence | SubregToReg
        ) {
            return None;
        }
        let (result, operands) = (function.lanes(instruction.reg(0)), &instruction.explicit()[1..]);
        let part = |lanes: Lanes, index: &Operand| {
            index
                .sub_reg()
                .and_then(|index| lanes.part(index))
                .expect("the verifier checks indices")
        };
        let mut all = Self::default();
        match operation {
            Copy | InsertSubreg => all.add(result, source(function, instruction.reg(1))),
            ExtractSubreg => {
                all.add(result, source(function, instruction.reg(1)).map(|l| part(l, &operands[1])))
            }
            _ => all.add(result, None),
        }
        // The parts are the trailing pairs of a register and an index.
        for pair in operands.rchunks_exact(2).rev().filter(|_| operation != ExtractSubreg) {
            all.add(part(result, &pair[1]), pair[0].reg().and_then(|reg| source(function, reg)));
        }
        Some(all)
    }

    pub(crate) fn copy(function: &Function, to: &RegOperand, from: &RegOperand) -> Self {
        let mut all = Self::default();
        all.add(function.lanes(to), source(function, from));
        all
    }

    /// Adds a copy, which overrides earlier ones to the same cells.
    fn add(&mut self, to: Lanes, from: Option<Lanes>) {
        self.0.retain(|earlier| !to.cells().contains(&earlier.to));
        let same_bank = from.is_some_and(|from| from.shape.bank == to.shape.bank);
        for (member, cell) in to.cells().iter().enumerate() {
            let from = from.map(|from| from.cells()[member]);
            self.0.push(Transfer { to: *cell, from, shape: to.shape, same_bank });
        }
    }
}

fn source(function: &Function, operand: &RegOperand) -> Option<Lanes> {
    (!operand.undef).then(|| function.lanes(operand))
}
