//! The rules for physical live-ins, `killed` and `dead`.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::{Problem, Verifier};
use crate::Operation::{Return, TailCall};
use crate::analysis::{Cfg, Footprint, Liveness, recompute_live_ins};
use crate::{Function, Instruction, Location, Opcode, PhysReg, RegOperand, UnitSet};

impl Verifier<'_> {
    /// Each physical register that is read must be at least partly defined.
    pub(super) fn check_physical_reads(&mut self, cfg: &Cfg) {
        let function = self.function;
        if !function.tracks_liveness {
            return;
        }
        for (id, block) in function.blocks.iter_enumerated().filter(|(id, _)| cfg.reachable[*id]) {
            let mut defined = block.live_in_units() | self.abi.always_live();
            for (index, instruction) in block.instructions.iter().enumerate() {
                if let Some(operand) =
                    instruction.reads().find(|o| is_undefined(instruction, o, defined))
                {
                    self.report(
                        Location { block: id, index },
                        Problem::UndefinedPhysical(*operand),
                    );
                }
                let lost = instruction.mask().map_or(UnitSet::EMPTY, |mask| mask.lost_predicates());
                defined =
                    Footprint::of(instruction).defined_after(defined - lost) | self.abi.reserved;
            }
        }
    }

    pub(super) fn check_ending_flags(&mut self, cfg: &Cfg) {
        if !self.function.instructions().flat_map(Instruction::regs).any(|o| o.ends_value) {
            return;
        }
        // A live-in that nothing reads makes no flag stale. Passes leave such ones behind.
        let listed =
            self.function.tracks_liveness.then(|| self.stale_endings(self.function, cfg, |_| true));
        if listed.as_ref().is_none_or(|found| !found.is_empty()) {
            let mut tracked = self.function.clone();
            tracked.blocks.iter_mut().for_each(|block| block.other_live_ins.clear());
            let mut sure = tracked.clone();
            sure.instructions_mut().for_each(|own| *own = self.with_sure_reads(own).into_owned());
            recompute_live_ins(&mut sure, self.abi);
            tracked
                .blocks
                .iter_mut()
                .zip(sure.blocks)
                .for_each(|(own, sure)| own.live_ins = sure.live_ins);
            let listed: Option<FxHashSet<_>> = listed.map(FxHashSet::from_iter);
            let mut found = self.stale_endings(&tracked, cfg, |_| true);
            found.retain(|own| listed.as_ref().is_none_or(|listed| listed.contains(own)));
            self.report_stale(found);
        }
        // Every call has a dead def of `$lr`, and tests often leave out the code that restores it.
        let restored = self.abi.restored.iter().filter(|reg| **reg != PhysReg::LR);
        let units: UnitSet = restored.clone().map(|reg| reg.unit(0)).collect();
        let is_restoring =
            |operand: &RegOperand| operand.is_def && operand.units().intersects(units);
        let mut defs = self.function.instructions().flat_map(Instruction::defs);
        if !self.abi.restored.is_empty() && defs.any(|def| def.ends_value && is_restoring(def)) {
            let mut spelled_out = self.function.clone();
            let leaves = |i: &&mut Instruction| matches!(i.operation(), Return | TailCall);
            for exit in spelled_out.instructions_mut().filter(leaves) {
                let reads = restored.clone().map(|reg| RegOperand::read(*reg).implicitly().into());
                exit.operands.extend(reads);
            }
            recompute_live_ins(&mut spelled_out, self.abi);
            self.report_stale(self.stale_endings(&spelled_out, cfg, is_restoring));
        }
    }

    /// Where lanes are tracked, a read of a hardware tuple doesn't say which of its members are live.
    fn with_sure_reads<'i>(&self, instruction: &'i Instruction) -> Cow<'i, Instruction> {
        let is_unsure =
            |own: &RegOperand| !own.is_def && own.phys().is_some_and(|reg| reg.shape().count > 1);
        let mut sure = Cow::Borrowed(instruction);
        if self.abi.processor.tracks_lanes && instruction.regs().any(is_unsure) {
            sure.to_mut().regs_mut().for_each(|own| own.undef |= is_unsure(own));
        }
        sure
    }

    fn report_stale(&mut self, found: Vec<(Location, RegOperand)>) {
        found.into_iter().for_each(|(at, operand)| self.report(at, Problem::StaleFlag(operand)));
    }

    /// `function` is the verifier's own, perhaps with other live-ins and more reads.
    fn stale_endings(
        &self,
        function: &Function,
        cfg: &Cfg,
        wanted: impl Fn(&RegOperand) -> bool,
    ) -> Vec<(Location, RegOperand)> {
        let (liveness, mut found) = (Liveness::of(function, cfg), Vec::new());
        for (id, block) in function.blocks.iter_enumerated() {
            let mut live = liveness.at_end(id);
            // What only a fork's targets read is not needed once the fork has been passed.
            let has_forks = !function.side_exits(id).is_empty();
            let mut onwards = has_forks.then(|| liveness.past_forks(function, id));
            for (index, instruction) in block.instructions.iter().enumerate().rev() {
                // A PHI reads on the edge, and liveness isn't tracked for reserved registers.
                let is_phi = instruction.opcode == Opcode::PHI;
                let flagged = instruction.regs().filter(|operand| {
                    operand.ends_value
                        && wanted(operand)
                        && (operand.is_def || !is_phi && !operand.undef)
                        && !instruction.is_debug()
                        && !operand.units().intersects(self.abi.reserved)
                });
                let at = Location { block: id, index };
                onwards.take_if(|_| function.forks_at(at));
                let needed = onwards.as_ref().unwrap_or(&live);
                let stale = flagged.filter(|own| needed.outlives(function, instruction, own));
                found.extend(stale.map(|operand| (at, *operand)));
                let instruction = &*self.with_sure_reads(instruction);
                live.step_back(function, instruction);
                onwards.iter_mut().for_each(|own| own.step_back(function, instruction));
            }
        }
        found
    }
}

/// An implicit use of a larger register vouches for its parts, as it does in LLVM.
fn is_undefined(instruction: &Instruction, operand: &RegOperand, defined: UnitSet) -> bool {
    let vouched = || {
        instruction.reads().any(|other| {
            other.implicit
                && other.units().contains_all(operand.units())
                && other.units().intersects(defined)
        })
    };
    operand.phys().is_some() && !operand.units().intersects(defined) && !vouched()
}
