//! The rules for physical live-ins, `killed` and `dead`.

use super::{Rule, Verifier};
use crate::analysis::{Cfg, Footprint, Liveness};
use crate::{Instruction, Location, RegOperand, UnitSet};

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
                    let problem = format!(
                        "{} is read, but is neither live-in nor defined",
                        function.show_reg(operand)
                    );
                    self.report(Rule::UndefinedRead, Location { block: id, index }, problem);
                }
                defined = Footprint::of(instruction).defined_after(defined) | self.abi.reserved;
            }
        }
    }

    pub(super) fn check_ending_flags(&mut self, cfg: &Cfg) {
        let function = self.function;
        let liveness = Liveness::of(function, cfg);
        for (id, block) in function.blocks.iter_enumerated() {
            let mut live = liveness.at_end(id);
            for (index, instruction) in block.instructions.iter().enumerate().rev() {
                // A PHI reads on the edge, and liveness isn't tracked for reserved registers.
                let is_phi = index < block.phis().len();
                let flagged = instruction.regs().filter(|operand| {
                    operand.ends_value
                        && (operand.is_def || !is_phi && !operand.undef)
                        && !instruction.is_debug()
                        && !operand.units().intersects(self.abi.reserved)
                });
                for operand in
                    flagged.filter(|operand| live.outlives(function, instruction, operand))
                {
                    let (rule, flag) = if operand.is_def {
                        (Rule::StaleDead, "dead")
                    } else {
                        (Rule::StaleKill, "killed")
                    };
                    let problem = format!(
                        "{} is marked {flag}, but is read later or live out",
                        function.show_reg(operand)
                    );
                    self.report(rule, Location { block: id, index }, problem);
                }
                live.step_back(function, instruction);
            }
        }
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
