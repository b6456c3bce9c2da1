//! Chooses the critical edges that are worth a block of their own.

use std::collections::BTreeSet;

use copyproof_mir::analysis::Cfg;
use copyproof_mir::{BlockId, Function};

use super::Mechanism;
use super::split::Edge;
use crate::analysis::{Dominators, Loops};
use crate::mechanism::Counts;
use crate::phi::{Phi, PhiLiveness};

/// A copy is likely to be coalesced if its input dies there. An input that only another successor
/// needs does so once the copy stands on the edge itself.
pub(super) fn edges_to_split(
    function: &Function,
    cfg: &Cfg,
    phis: &[Phi],
    counts: &Counts,
) -> BTreeSet<Edge> {
    let liveness = PhiLiveness::of(function, cfg, phis);
    let loops = Loops::of(cfg, &Dominators::of(cfg));
    let mut edges = BTreeSet::new();
    for phi in phis.iter().filter(|phi| cfg.predecessors[phi.block].len() > 1) {
        for input in phi.inputs.iter().filter(|input| cfg.successors[input.from].len() > 1) {
            let (from, to) = (input.from, phi.block);
            // A block on a back edge would cost a jump on every trip.
            let is_back_edge = loops.header(from) == Some(to);
            let surviving = input.source().filter(|reg| liveness.outlives_edges(*reg, from));
            let reason = match surviving.filter(|_| !is_back_edge) {
                Some(reg) if !liveness.is_live_in(reg, to) => Mechanism::SplitEdge,
                Some(_) if leaves_loop(&loops, from, to) => Mechanism::SplitLoopExit,
                _ => continue,
            };
            if edges.insert(Edge { from, to }) {
                counts.fire(reason);
            }
        }
    }
    edges
}

/// An edge enters at most one loop, so if it goes deeper it has left none.
fn leaves_loop(loops: &Loops, from: BlockId, to: BlockId) -> bool {
    loops.header(from) != loops.header(to) && loops.depth(from) >= loops.depth(to)
}
