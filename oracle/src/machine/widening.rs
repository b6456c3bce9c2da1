//! Finds the narrow virtual vector registers whose hidden upper bits may come to be read.

use copyproof_mir::{Bank, Cell, Function, Instruction, Operation, Reg, RegOperand};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::transfer::Transfers;

/// Those that are copied into a wide register, directly or through others, each with its width.
/// Only a call can spoil those bits, so a function without one has none.
pub(super) fn widened_cells(function: &Function) -> Vec<(Cell, u8)> {
    if function.virtuals.is_empty() || function.instructions().all(|own| own.mask().is_none()) {
        return Vec::new();
    }
    let width = |reg: Reg| {
        let shape = match reg {
            Reg::Virt(reg) => function.virtuals[reg].class?.shape,
            Reg::Phys(reg) => reg.shape(),
        };
        (shape.bank == Bank::Vector).then_some(shape.bits)
    };
    let is_wide = |own: &RegOperand| width(own.reg) >= Some(128);
    let mut reads = function.instructions().flat_map(Instruction::reads);
    let reads_wide_physical = reads.any(|own| own.phys().is_some() && is_wide(own));
    let is_copy = |own: &&Instruction| {
        own.operation() == Operation::Phi || Transfers::of(function, own).is_some()
    };
    let (mut sources, mut pending) = (FxHashMap::<Reg, Vec<Reg>>::default(), Vec::new());
    for copy in function.instructions().filter(is_copy) {
        let to = copy.reg(0);
        let narrow = copy.reads().filter(|own| own.virt().is_some() && !is_wide(own));
        let narrow = narrow.map(|own| own.reg).filter(|reg| width(*reg).is_some());
        match is_wide(to) || to.phys().is_some() && reads_wide_physical {
            true => pending.extend(narrow),
            false => sources.entry(to.reg).or_default().extend(narrow),
        }
    }
    let (mut cells, mut seen) = (Vec::new(), FxHashSet::default());
    while let Some(reg) = pending.pop() {
        if seen.insert(reg) {
            let lanes = function.whole_lanes(reg);
            cells.extend(lanes.cells().iter().map(|cell| (*cell, lanes.shape.bits)));
            pending.extend(sources.remove(&reg).unwrap_or_default());
        }
    }
    cells
}
