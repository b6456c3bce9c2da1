//! Calls such as `setjmp`, to which any later call may jump back by an edge that MIR doesn't show.
//!
//! The second return restores the callee-saved registers, but not the stack. So a virtual register
//! that lives across the call, and that may be spilled, must not be written after it.

use rustc_hash::FxHashSet;

use crate::analysis::{Cfg, Liveness};
use crate::{Function, Instruction, Location, Operand, Operation, Reg};

/// Those that compilers know by name, after any underscores.
const NAMES: [&str; 7] =
    ["setjmp", "setjmpex", "sigsetjmp", "savectx", "vfork", "getcontext", "qsetjmp"];

fn is_call(instruction: &Instruction) -> bool {
    instruction.operation() == Operation::Call
        || instruction.side_effects().is_some_and(|effects| effects.calls)
}

/// A callee may, and so may the handler of a signal that a trap or a volatile access raises.
fn may_jump_back(instruction: &Instruction) -> bool {
    is_call(instruction)
        || instruction.ordering().is_some()
        || instruction.side_effects().is_some_and(|own| own.has_side_effects && !own.is_marker)
}

fn calls_by_name(instruction: &Instruction) -> bool {
    let is_known = |operand: &Operand| {
        let Operand::Symbol(name) = operand else { return false };
        NAMES.contains(&name.trim_start_matches(['@', '&', '"', '_']).trim_end_matches('"'))
    };
    instruction.operands.iter().any(is_known) && is_call(instruction)
}

impl Function {
    pub(crate) fn may_return_twice(&self) -> bool {
        self.attribute("exposesReturnsTwice").is_some_and(|value| value != "false")
            && self.property("exposesReturnsTwice") == Some(true)
            || self.instructions().any(calls_by_name)
    }

    /// Whether a second return may find a register overwritten. Which of them it reads can't be told,
    /// so only the very code of `original` is as safe as that.
    pub(crate) fn exposes_more_than(&self, original: &Self) -> bool {
        !self.virtuals.is_empty()
            && original.may_return_twice()
            && self.is_exposed(original)
            && !self.same_code_as(original)
    }

    /// Whether a call may follow a write of a register that lives across such a call.
    fn is_exposed(&self, original: &Self) -> bool {
        let cfg = Cfg::of(self);
        let liveness = Liveness::of(self, &cfg);
        let declaration = &original.declaration;
        let is_declared = original.property("exposesReturnsTwice") == Some(true);
        let may_be_one = |call: &Instruction| match call.operands.first() {
            Some(Operand::Symbol(name)) if !declaration.returning_twice.is_empty() => {
                declaration.returning_twice.iter().any(|own| **own == **name)
            }
            _ => is_declared,
        };
        let mut twice =
            self.located().filter(|(_, own)| calls_by_name(own) || is_call(own) && may_be_one(own));
        let of_call = |(call, _): (Location, _)| {
            let mut live = liveness.at_end(call.block);
            let later = &self.blocks[call.block].instructions[call.index + 1..];
            later.iter().rev().for_each(|instruction| live.step_back(self, instruction));
            let is_live = |reg| {
                self.whole_lanes(Reg::Virt(reg)).cells().iter().any(|cell| live.contains(*cell))
            };
            let stop = |at| at == call;
            let mut writes = self.reached_from(&cfg, vec![call], stop);
            writes.retain(|at| self[*at].defs().filter_map(|def| def.virt()).any(is_live));
            self.reached_from(&cfg, writes, stop).into_iter().any(|at| may_jump_back(&self[at]))
        };
        twice.any(of_call)
    }

    /// The instructions that may run after one of `starts`, before one at which to `stop`.
    pub(crate) fn reached_from(
        &self,
        cfg: &Cfg,
        starts: Vec<Location>,
        stop: impl Fn(Location) -> bool,
    ) -> Vec<Location> {
        let next = |at: Location| Location { index: at.index + 1, ..at };
        let (mut pending, mut all): (Vec<_>, _) =
            (starts.into_iter().map(next).collect(), Vec::new());
        let mut seen = FxHashSet::default();
        while let Some(at) = pending.pop() {
            if !seen.insert(at) {
                continue;
            } else if at.index == self.blocks[at.block].instructions.len() {
                pending.extend(
                    cfg.successors[at.block].iter().map(|&block| Location { block, index: 0 }),
                );
            } else if !stop(at) {
                all.push(at);
                pending.push(next(at));
            }
        }
        all
    }
}
