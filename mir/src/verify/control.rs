//! The rules for branches, successor lists and the placement of PHIs.

use smallvec::SmallVec;

use super::{Problem, Verifier};
use crate::analysis::Cfg;
use crate::{BlockId, Function, Location, Operation};

impl Verifier<'_> {
    pub(super) fn check_control_flow(&mut self, cfg: &Cfg) {
        for id in self.function.blocks.indices() {
            self.check_order(id);
            self.check_successor_list(id, cfg);
            self.check_phi_edges(id, cfg);
        }
    }

    /// PHIs come first and terminators last, and nothing follows a barrier.
    fn check_order(&mut self, id: BlockId) {
        let block = &self.function.blocks[id];
        let phis = block.phis().len();
        let (mut terminated, mut barred) = (false, false);
        for (index, instruction) in block.instructions.iter().enumerate() {
            let (at, operation) = (Location { block: id, index }, instruction.operation());
            if operation == Operation::Phi && (index >= phis || id == Function::ENTRY) {
                self.report(at, Problem::MisplacedPhi);
            } else if !instruction.is_debug()
                && (barred || terminated && !operation.is_terminator())
            {
                self.report(at, Problem::AfterTerminator);
            }
            terminated |= operation.is_terminator();
            barred |= operation.is_barrier();
        }
        if terminated && !barred && self.function.fallthrough(id).is_none() {
            self.report_block(id, Problem::NoFallthrough);
        }
    }

    fn check_successor_list(&mut self, id: BlockId, cfg: &Cfg) {
        let blocks = &self.function.blocks;
        let is_right = match &blocks[id].listed_successors {
            Some(listed) => same_blocks(listed.iter().map(|(to, _)| *to), &cfg.successors[id]),
            // llc would take a landing pad that is only named for that of the block's call.
            None => !blocks[id].named_blocks().any(|to| blocks[to].is_landing_pad()),
        };
        if !is_right {
            self.report_block(id, Problem::WrongSuccessors);
        }
    }

    fn check_phi_edges(&mut self, id: BlockId, cfg: &Cfg) {
        for (index, phi) in self.function.blocks[id].phis().iter().enumerate() {
            let mut inputs: SmallVec<[_; 4]> =
                phi.incoming().map(|(o, from)| (from, (o.reg, o.sub, o.undef))).collect();
            inputs.sort_by_key(|(from, _)| *from);
            let ambiguous = inputs.windows(2).any(|two| two[0].0 == two[1].0 && two[0] != two[1]);
            if ambiguous
                || !same_blocks(inputs.iter().map(|(from, _)| *from), &cfg.predecessors[id])
            {
                let at = Location { block: id, index };
                self.report(at, Problem::PhiInputs);
            }
        }
    }
}

fn same_blocks(a: impl Iterator<Item = BlockId>, b: &[BlockId]) -> bool {
    let mut sets: [SmallVec<[BlockId; 4]>; 2] = [a.collect(), b.into()];
    for set in &mut sets {
        set.sort_unstable();
        set.dedup();
    }
    sets[0] == sets[1]
}
