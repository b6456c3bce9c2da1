//! Renames the members of each congruence class to one register.

use copyproof_mir::{
    BlockId, Function, Instruction, Location, Operand, RegOperand, VirtInfo, VirtReg,
};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::Mechanism;
use super::classes::Classes;
use super::interference::Occupants;
use super::unread::bare_copy;
use crate::analysis::UnionFind;
use crate::mechanism::Counts;
use crate::phi::{Input, Phi, PhiLiveness};

/// The register that stands for each register from now on.
pub(super) struct Names(IndexVec<VirtReg, VirtReg>);

impl Names {
    /// Isolation may have cut a class into pieces. LLVM wants each live interval connected, so each
    /// piece is named after a carrier of its own, which takes a register class that suits them all.
    pub(super) fn choose(
        function: &mut Function,
        phis: &[Phi],
        classes: &Classes,
        counts: &Counts,
    ) -> Self {
        let mut pieces = UnionFind::new(function.virtuals.len());
        for phi in phis.iter().filter(|phi| !phi.inputs.is_empty()) {
            let Some(class) = classes.class_of(phi.carrier) else { continue };
            let related = phi.inputs.iter().filter_map(Input::whole).chain([phi.result]);
            for reg in related.filter(|reg| classes.class_of(*reg) == Some(class)) {
                counts.fire(Mechanism::MergeRegister);
                pieces.merge_into(reg, phi.carrier);
            }
            let info = &mut function.virtuals[phi.carrier];
            *info = VirtInfo { name: info.name.clone(), ..classes.constraint(class).clone() };
        }
        Self(function.virtuals.indices().map(|reg| pieces.find(reg)).collect())
    }

    pub(super) fn rename_instructions(
        &self,
        function: &mut Function,
        liveness: &PhiLiveness,
        counts: &Counts,
    ) {
        // For each merged register: the member that it was last seen to hold, and in which block.
        let mut held: FxHashMap<VirtReg, (VirtReg, BlockId)> = FxHashMap::default();
        for (block, contents) in function.blocks.iter_mut_enumerated() {
            let instructions = std::mem::take(&mut contents.instructions);
            for (index, mut instruction) in instructions.into_iter().enumerate() {
                if instruction.is_debug() {
                    let is_intact = |reg| {
                        held.get(&self.0[reg]) == Some(&(reg, block))
                            || liveness.is_read_from(reg, Location { block, index })
                            || liveness.is_live_out(reg, block)
                    };
                    self.drop_debug_values(&mut instruction, is_intact, counts);
                }
                let seen = instruction.reads().chain(instruction.defs());
                let members = seen.filter_map(|operand| self.merged(operand));
                held.extend(members.map(|reg| (self.0[reg], (reg, block))));
                let copy = bare_copy(&instruction).filter(|(to, from)| to != from);
                if copy.is_some_and(|(to, from)| self.0[to] == self.0[from]) {
                    counts.fire(Mechanism::EraseIdentity);
                    continue;
                }
                instruction.regs_mut().for_each(|operand| self.rename(operand));
                contents.instructions.push(instruction);
            }
        }
    }

    pub(super) fn rename_phis(&self, phis: &mut [Phi], occupants: &Occupants) {
        for phi in phis {
            for input in &mut phi.inputs {
                // Where any value will do, one that the carrier still holds must not be destroyed.
                let occupant = occupants.get(&(phi.carrier, input.from)).copied();
                let kept = occupant.filter(|member| self.0[*member] == self.0[phi.carrier]);
                input.value = input.value.or(kept.map(RegOperand::read));
                input.value.iter_mut().for_each(|value| self.rename(value));
            }
            (phi.carrier, phi.result) = (self.0[phi.carrier], self.0[phi.result]);
        }
    }

    /// The register of `operand`, if that gets a new name.
    fn merged(&self, operand: &RegOperand) -> Option<VirtReg> {
        operand.virt().filter(|reg| self.0[*reg] != *reg)
    }

    /// A flag that ended one member's value need not end the merged register's.
    fn rename(&self, operand: &mut RegOperand) {
        if let Some(reg) = self.merged(operand) {
            *operand = RegOperand { reg: self.0[reg].into(), ends_value: false, ..*operand };
        }
    }

    /// A debug instruction keeps nothing alive, so another member may have replaced its value.
    fn drop_debug_values(
        &self,
        instruction: &mut Instruction,
        is_intact: impl Fn(VirtReg) -> bool,
        counts: &Counts,
    ) {
        for operand in &mut instruction.operands {
            if operand.reg().and_then(|o| self.merged(o)).is_some_and(|reg| !is_intact(reg)) {
                counts.fire(Mechanism::DropDebugValue);
                *operand = Operand::NoReg;
            }
        }
    }
}
