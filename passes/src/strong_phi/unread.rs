//! Finds the PHIs whose values nothing needs.

use copyproof_mir::{Function, Instruction, Operand, Operation, RegOperand, VirtReg};
use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use super::Mechanism;
use crate::mechanism::Counts;
use crate::phi::{Input, Phi};

/// Takes the inputs from each PHI that feeds only such PHIs, directly or through copies. Merging
/// them would give one register defs that no read connects, which LLVM rejects.
pub(super) fn drop_inputs(function: &Function, phis: &mut [Phi], counts: &Counts) {
    let mut sources: IndexVec<VirtReg, SmallVec<[VirtReg; 2]>> =
        index_vec![SmallVec::new(); function.virtuals.len()];
    for phi in phis.iter() {
        sources[phi.result].extend(phi.inputs.iter().filter_map(Input::source));
    }
    let mut needed = Vec::new();
    for instruction in function.instructions() {
        match bare_copy(instruction) {
            Some((to, from)) => sources[to].push(from),
            None => needed.extend(instruction.reads().filter_map(RegOperand::virt)),
        }
    }
    while let Some(reg) = needed.pop() {
        needed.extend(std::mem::take(&mut sources[reg]));
    }
    for phi in phis.iter_mut().filter(|phi| !sources[phi.result].is_empty()) {
        counts.fire(Mechanism::DropUnread);
        phi.inputs.clear();
    }
}

/// The destination and the source of a copy between virtual registers that does nothing else.
pub(super) fn bare_copy(instruction: &Instruction) -> Option<(VirtReg, VirtReg)> {
    let [Operand::Reg(to), Operand::Reg(from)] = &instruction.operands[..] else { return None };
    to.virt()
        .zip(from.virt())
        .filter(|_| instruction.operation() == Operation::Copy && from.reads())
}
