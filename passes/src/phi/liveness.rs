//! Where the inputs and results of PHIs are live.

use copyproof_mir::analysis::Cfg;
use copyproof_mir::{BlockId, Function, Location, RegOperand, VirtReg};
use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Input, Phi};

/// Liveness of whole registers in SSA form. It knows only the registers that PHIs name, and
/// answers only for places that a register's def dominates.
///
/// A PHI reads at the end of the predecessor, so that makes nothing live into the PHI's block.
pub(crate) struct PhiLiveness<'c> {
    cfg: &'c Cfg,
    live_in: FxHashSet<(VirtReg, BlockId)>,
    read_by_phi: FxHashSet<(VirtReg, BlockId)>,
    /// The index of the last instruction of a block that reads a register.
    last_read: FxHashMap<(VirtReg, BlockId), usize>,
}

impl<'c> PhiLiveness<'c> {
    /// `phis` have been taken out of `function`. The cost is the total length of the live ranges.
    pub(crate) fn of(function: &Function, cfg: &'c Cfg, phis: &[Phi]) -> Self {
        let inputs = || phis.iter().flat_map(|phi| &phi.inputs);
        let read_by_phi: FxHashSet<_> =
            inputs().filter_map(|input| Some((input.source()?, input.from))).collect();
        let mut is_named: IndexVec<VirtReg, _> = index_vec![false; function.virtuals.len()];
        let mut home: IndexVec<VirtReg, _> = index_vec![None; function.virtuals.len()];
        inputs().filter_map(Input::source).for_each(|reg| is_named[reg] = true);
        for phi in phis {
            (is_named[phi.result], home[phi.result]) = (true, Some(phi.block));
        }
        let mut last_read = FxHashMap::default();
        for (at, instruction) in function.located().filter(|(at, _)| cfg.reachable[at.block]) {
            for reg in instruction.defs().filter_map(RegOperand::virt) {
                home[reg] = Some(at.block);
            }
            for reg in instruction.reads().filter_map(RegOperand::virt).filter(|r| is_named[*r]) {
                last_read.insert((reg, at.block), at.index);
            }
        }
        let mut live_in = FxHashSet::default();
        let mut pending: Vec<_> = last_read.keys().chain(&read_by_phi).copied().collect();
        while let Some((reg, block)) = pending.pop() {
            if home[reg] != Some(block) && live_in.insert((reg, block)) {
                let earlier = cfg.predecessors[block].iter().filter(|from| cfg.reachable[**from]);
                pending.extend(earlier.map(|from| (reg, *from)));
            }
        }
        Self { cfg, live_in, read_by_phi, last_read }
    }

    pub(crate) fn is_live_in(&self, reg: VirtReg, block: BlockId) -> bool {
        self.live_in.contains(&(reg, block))
    }

    /// Whether `reg` is still needed after the PHIs of the successors of `block` have read it.
    pub(crate) fn outlives_edges(&self, reg: VirtReg, block: BlockId) -> bool {
        self.cfg.successors[block].iter().any(|next| self.is_live_in(reg, *next))
    }

    pub(crate) fn is_live_out(&self, reg: VirtReg, block: BlockId) -> bool {
        self.read_by_phi.contains(&(reg, block)) || self.outlives_edges(reg, block)
    }

    /// Whether the instruction at `start`, or a later one of its block, reads `reg`.
    pub(crate) fn is_read_from(&self, reg: VirtReg, start: Location) -> bool {
        self.last_read.get(&(reg, start.block)).is_some_and(|last| *last >= start.index)
    }
}
