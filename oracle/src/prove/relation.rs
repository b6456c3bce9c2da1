//! The register relation of a finished proof, for people to read.

use copyproof_mir::analysis::{Cfg, Liveness};
use copyproof_mir::{Cell, Function, Location, Reg, Unit};
use index_vec::IndexVec;

use super::build::Behaviour;
use super::claim::Claim;
use super::graph::{NodeId, UNDEFINED};
use super::pairing::{SegmentId, Sides};
use super::search::Search;
use crate::machine::Program;
use crate::verdict::BlockRelation;

/// For the first block of each segment: which live registers of the result refine which of the
/// original's, as far as the proof needed to know.
pub(super) fn describe(
    programs: Sides<Program>,
    behaviours: &Sides<IndexVec<SegmentId, Behaviour>>,
    search: &Search,
) -> Vec<BlockRelation> {
    let liveness =
        programs.map(|program| Liveness::of(program.function, &Cfg::of(program.function)));
    let mut all = Vec::new();
    for (before, after) in behaviours[0].iter().zip(&behaviours[1]) {
        let Some((ours, theirs)) = before.states.first().zip(after.states.first()) else {
            continue;
        };
        let states = [ours, theirs];
        let live = [0, 1].map(|side| live_values(programs[side], &liveness[side], states[side]));
        let mut pairs = Vec::new();
        for &(cell, bits, before) in &live[0] {
            for &(partner, most, after) in &live[1] {
                let bits = bits.min(most);
                if search.graph.within(before, 0, bits) != UNDEFINED
                    && search.stands(Claim::low_bits(before, after, bits))
                {
                    pairs.push((
                        programs[0].function.cell_name(cell, bits),
                        programs[1].function.cell_name(partner, bits),
                    ));
                }
            }
        }
        all.push(BlockRelation {
            blocks: [0, 1].map(|side| programs[side].function.blocks[states[side].0.block].number),
            pairs,
        });
    }
    all.sort_by_key(|relation| relation.blocks);
    all
}

/// Each cell that is live at `at` once its PHIs have run, with its width and its value.
fn live_values(
    program: Program,
    liveness: &Liveness,
    (at, values): &(Location, Vec<NodeId>),
) -> Vec<(Cell, u8, NodeId)> {
    let function: &Function = program.function;
    let block = &function.blocks[at.block];
    let mut live = liveness.at_end(at.block);
    block.instructions[block.phis().len()..]
        .iter()
        .rev()
        .for_each(|instruction| live.step_back(function, instruction));
    let live_bits = program.live_bits(at.block);
    let units = Unit::all()
        .filter(|unit| *unit != Unit::ZERO)
        .map(|unit| (Cell::from(unit), live_bits[unit.index()]));
    let classed = function.virtuals.iter_enumerated().filter(|(_, info)| info.class.is_some());
    let virtuals = classed.flat_map(|(reg, _)| {
        let lanes = function.whole_lanes(Reg::Virt(reg));
        lanes.cells().iter().map(|cell| (*cell, lanes.shape.bits.min(128))).collect::<Vec<_>>()
    });
    let wanted = units.chain(virtuals).filter(|(cell, bits)| *bits > 0 && live.contains(*cell));
    wanted.map(|(cell, bits)| (cell, bits, values[cell.index()])).collect()
}
