//! Decides which cells get a PHI at each join, and where the world's state may have changed.

use copyproof_mir::{Bank, Cell, Instruction, Location};
use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::dominance::Layout;
use super::pairing::{Move, SegmentId};
use crate::machine::{Program, State};

/// The cells that need a PHI at each join: live hardware registers, and others where different defs
/// may meet.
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
    // The instruction that defines each virtual register, if only one does. Every path to a read of
    // it has passed that, so it needs no PHI. A PHI of the function is one def on each edge.
    let mut only_def: Vec<Option<Option<Location>>> = vec![None; function.virtuals.len()];
    let mut owners = FxHashMap::default();
    for (id, segment) in layout.segments.iter_enumerated() {
        if let Some(Location { block, index }) = segment.join.map(|places| places[side]) {
            let carried = if index == 0 { program.carried_units(block) } else { program.units() };
            merged[id].extend(carried.iter().map(Cell::from));
        }
        for step in &segment.moves[side] {
            let (instructions, at) = match *step {
                Move::Run(at) => (std::slice::from_ref(&function[at]), Some(at)),
                Move::Enter { to, .. } | Move::Settle(to) => (function.blocks[to].phis(), None),
                Move::Test(_) | Move::Arrive { .. } | Move::Outcome(_) | Move::Choose => continue,
            };
            let mut define = |cell| definers.entry(cell).or_default().push(id);
            at.into_iter().flat_map(|at| program.spilled_cells(at)).for_each(&mut define);
            if program.changes_mode && instructions.iter().any(Instruction::changes_streaming_mode)
            {
                program.scalable_cells().into_iter().for_each(&mut define);
            }
            if program.calls_spoil_zeros && instructions.iter().any(|own| own.mask().is_some()) {
                for &(cell, _) in program.spoiled_cells() {
                    [cell].into_iter().chain(program.upper(cell)).for_each(&mut define);
                }
            }
            for def in instructions.iter().flat_map(Instruction::defs) {
                let Some(reg) = def.virt() else { continue };
                let only = &mut only_def[reg.index()];
                *only = Some(at.filter(|_| only.is_none_or(|earlier| earlier == at)));
                let lanes =
                    if def.undef { function.whole_lanes(def.reg) } else { function.lanes(def) };
                let uppers = lanes.cells().iter().filter_map(|cell| program.upper(*cell));
                for cell in lanes
                    .cells()
                    .iter()
                    .copied()
                    .chain(uppers.filter(|_| lanes.shape.bank == Bank::Vector))
                {
                    define(cell);
                    owners.insert(cell, reg);
                }
            }
        }
    }
    for (cell, segments) in definers {
        let has_one_def =
            owners.get(&cell).is_some_and(|reg| only_def[reg.index()].flatten().is_some());
        let may_be_lost = program.changes_mode || program.calls_spoil_zeros;
        if has_one_def && segments.iter().all(|own| *own == segments[0]) && !may_be_lost {
            continue;
        }
        layout.visit_merges(segments, |join| {
            let is_new = merged[join].last() != Some(&cell);
            merged[join].extend(is_new.then_some(cell));
            is_new
        });
    }
    merged
}

/// For each join and each [`State`], whether the paths into it may have left different versions. It
/// goes by the original, whose effects the result must match.
pub(super) fn merged_states(original: Program, layout: &Layout) -> IndexVec<SegmentId, [bool; 3]> {
    let mut merged = index_vec![[false; 3]; layout.segments.len()];
    if layout.segments.iter().all(|segment| segment.join.is_none()) {
        return merged;
    }
    for state in State::ALL {
        let changes =
            |step: &Move| matches!(*step, Move::Run(at) if original.may_change(state, at));
        let all = layout.segments.iter_enumerated();
        let changers = all.filter(|(_, own)| own.moves[0].iter().any(changes)).map(|(id, _)| id);
        layout.visit_merges(changers.collect(), |join| {
            !std::mem::replace(&mut merged[join][state as usize], true)
        });
    }
    merged
}
