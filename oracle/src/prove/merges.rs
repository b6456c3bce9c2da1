//! Decides which cells get a PHI at each join.

use copyproof_mir::{Bank, Cell, Function, Instruction};
use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::build::Layout;
use super::pairing::{Move, SegmentId};
use crate::machine::Program;

/// The cells that need a PHI at each join: live hardware registers, and virtual ones where
/// different defs may meet.
pub(super) fn merged_cells(
    program: Program,
    side: usize,
    layout: &Layout,
) -> IndexVec<SegmentId, Vec<Cell>> {
    let function = program.function;
    let mut merged: IndexVec<SegmentId, Vec<Cell>> = index_vec![Vec::new(); layout.segments.len()];
    if layout.segments.iter().all(|segment| segment.join.is_none()) {
        return merged;
    }
    let mut definers: FxHashMap<Cell, Vec<SegmentId>> = FxHashMap::default();
    for (id, segment) in layout.segments.iter_enumerated() {
        if let Some(blocks) = segment.join {
            merged[id].extend(program.live_units(blocks[side]).iter().map(Cell::from));
        }
        let instructions = instructions_of(function, &segment.moves[side]);
        for def in instructions.flat_map(Instruction::defs).filter(|def| def.virt().is_some()) {
            let lanes = if def.undef { function.whole_lanes(def.reg) } else { function.lanes(def) };
            let uppers = lanes.cells().iter().filter_map(|cell| program.upper(*cell));
            let cells = lanes
                .cells()
                .iter()
                .copied()
                .chain(uppers.filter(|_| lanes.shape.bank == Bank::Vector));
            cells.for_each(|cell| definers.entry(cell).or_default().push(id));
        }
    }
    for (cell, segments) in definers {
        layout.dominance.visit_merges(segments, |join| {
            let is_new = merged[join].last() != Some(&cell);
            merged[join].extend(is_new.then_some(cell));
            is_new
        });
    }
    merged
}

fn instructions_of<'f>(
    function: &'f Function,
    moves: &[Move],
) -> impl Iterator<Item = &'f Instruction> {
    moves.iter().flat_map(|step| match *step {
        Move::Run(at) => std::slice::from_ref(&function[at]),
        Move::Enter { to, .. } => function.blocks[to].phis(),
    })
}
