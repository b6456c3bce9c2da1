//! The rules for the defs of virtual registers.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use super::{Problem, Verifier};
use crate::analysis::{Cfg, Dominators};
use crate::{BlockId, Function, Location, Operation, RegOperand, VirtReg};

/// With fewer, a search is quicker than a dominator tree.
const MANY_BLOCKS: usize = 32;

impl Verifier<'_> {
    pub(super) fn check_virtual_registers(&mut self, cfg: &Cfg) {
        if self.function.virtuals.is_empty() {
            return;
        }
        self.check_defs_reach_reads(cfg);
        if self.is_ssa {
            self.check_single_defs();
        }
    }

    fn check_single_defs(&mut self) {
        let mut defined = FxHashSet::default();
        for (at, instruction) in self.function.located() {
            for def in instruction.defs().filter(|def| def.virt().is_some()) {
                if !defined.insert(def.reg) || def.sub.is_some() {
                    self.report(at, Problem::NotSsa(*def));
                }
            }
        }
    }

    /// On every path to a read, some part of the register must have been defined. A partial def
    /// without `undef` reads the rest.
    fn check_defs_reach_reads(&mut self, cfg: &Cfg) {
        let function = self.function;
        let mut defined: FxHashSet<(VirtReg, BlockId)> = FxHashSet::default();
        // For each register: the reads that need it at the start of a block, or on a PHI's edge.
        let mut needs: IndexVec<VirtReg, Vec<(Location, Option<BlockId>)>> =
            index_vec![Vec::new(); function.virtuals.len()];
        for (at, instruction) in function.located().filter(|(at, _)| cfg.reachable[at.block]) {
            if instruction.operation() == Operation::Phi {
                for (source, from) in instruction.incoming().filter(|(source, _)| source.reads()) {
                    source.virt().into_iter().for_each(|reg| needs[reg].push((at, Some(from))));
                }
            } else {
                let partial = instruction.defs().filter(|def| def.sub.is_some() && !def.undef);
                let read = instruction.reads().chain(partial).filter_map(RegOperand::virt);
                for reg in read.filter(|reg| !defined.contains(&(*reg, at.block))) {
                    needs[reg].push((at, None));
                }
            }
            defined
                .extend(instruction.defs().filter_map(RegOperand::virt).map(|reg| (reg, at.block)));
        }
        // Most registers have a def that dominates their reads, which takes no search to see.
        let mut first_def: IndexVec<VirtReg, Option<BlockId>> = index_vec![None; needs.len()];
        defined.iter().for_each(|(reg, block)| {
            first_def[*reg] = Some(first_def[*reg].map_or(*block, |own| own.min(*block)))
        });
        let dominators = (function.blocks.len() > MANY_BLOCKS).then(|| Dominators::of(cfg));
        let mut visited_for = index_vec![None; function.blocks.len()];
        for (reg, reads) in needs.iter_enumerated() {
            let is_open = |id: &BlockId| cfg.reachable[*id] && !defined.contains(&(reg, *id));
            let reaches_entry = |(at, edge): &&(Location, Option<BlockId>)| {
                if let Some((dominators, def)) = dominators.as_ref().zip(first_def[reg])
                    && (edge.is_some() || def != at.block)
                    && dominators.dominates(def, edge.unwrap_or(at.block))
                {
                    return false;
                }
                let mut pending: Vec<_> = edge
                    .map_or(Some(at.block), |from| Some(from).filter(is_open))
                    .into_iter()
                    .collect();
                while let Some(id) = pending.pop() {
                    if id == Function::ENTRY {
                        return true;
                    }
                    if visited_for[id].replace(reg) != Some(reg) {
                        pending.extend(cfg.predecessors[id].iter().copied().filter(is_open));
                    }
                }
                false
            };
            if let Some((at, _)) = reads.iter().find(reaches_entry) {
                self.report(*at, Problem::UndefinedVirtual(RegOperand::read(reg)));
            }
        }
    }
}
