//! Finds the registers whose hidden upper bits may come to be read.
//!
//! Those bits show when a value is put in the low part of a wider register, or in a physical one
//! that is then read under a wider name. Copies and PHIs within a bank carry them there.

use copyproof_mir::analysis::Footprint;
use copyproof_mir::{Abi, Function, Instruction, PhysReg, Reg, RegOperand, Unit, VirtReg};
use index_vec::index_vec;
use rustc_hash::FxHashSet;

use super::transfer::Transfer;
use super::zeros::Zeros;
use crate::{Fault, Options};

pub(super) struct Exposed(FxHashSet<VirtReg>);

impl Exposed {
    /// Works back from each place that exposes upper bits, along the copies that carry them.
    pub(super) fn of(function: &Function, abi: &Abi, options: &Options) -> Self {
        let mut carried_from = index_vec![Vec::new(); function.virtuals.len()];
        let mut pending = Vec::new();
        for (id, block) in function.blocks.iter_enumerated() {
            let at_end = if function.successors(id).is_empty() { 0 } else { u8::MAX };
            let mut demand = Demand([at_end; Unit::COUNT]);
            for instruction in block.instructions.iter().rev() {
                let transfers = Transfer::all_of(function, instruction);
                for transfer in transfers.iter().filter(|transfer| carries(instruction, transfer)) {
                    let Reg::Virt(source) = transfer.from.reg else { continue };
                    match transfer.to.reg {
                        _ if transfer.widens(function) => pending.push(source),
                        Reg::Virt(result) => carried_from[result].push(source),
                        Reg::Phys(result) if demand.exceeds(result, abi) => pending.push(source),
                        Reg::Phys(_) => {}
                    }
                }
                demand.step_back(instruction, !transfers.is_empty());
            }
        }
        let mut exposed = FxHashSet::default();
        while let Some(reg) = pending.pop() {
            if exposed.insert(reg) && options.guards(Fault::TrackDirectExposureOnly) {
                pending.append(&mut carried_from[reg]);
            }
        }
        Self(exposed)
    }

    /// What any source that takes the place of the one of `transfer` must promise.
    pub(super) fn need_of(&self, function: &Function, transfer: &Transfer) -> Zeros {
        let is_hidden = matches!(transfer.to.reg, Reg::Virt(result) if !self.0.contains(&result));
        if is_hidden && !transfer.widens(function) {
            Zeros::Unneeded
        } else {
            Zeros::Inherited.before(transfer)
        }
    }

    pub(super) fn contains(&self, reg: VirtReg) -> bool {
        self.0.contains(&reg)
    }

    /// Records that a rewritten instruction now relies on the zeros that the def of `reg` leaves.
    pub(super) fn insert(&mut self, reg: VirtReg) {
        self.0.insert(reg);
    }
}

/// Whether the bits above the source end up above the result. In a W move they do if LLVM takes
/// it for a COPY.
fn carries(instruction: &Instruction, transfer: &Transfer) -> bool {
    !transfer.changes_bank() && (!transfer.is_real || instruction.is_move())
}

/// How many low bits of each hardware register may be read from some point on.
struct Demand([u8; Unit::COUNT]);

impl Demand {
    /// Whether bits above `reg` may be read. Calls and returns observe some registers whole.
    fn exceeds(&self, reg: PhysReg, abi: &Abi) -> bool {
        let is_read_wider = |unit: Unit| self.0[unit.index()] > reg.shape().bits;
        reg.members().any(is_read_wider) || reg.units().intersects(abi.always_live())
    }

    fn step_back(&mut self, instruction: &Instruction, is_copy_like: bool) {
        Footprint::of(instruction).overwrites.iter().for_each(|unit| self.0[unit.index()] = 0);
        for reg in instruction.reads().filter_map(RegOperand::phys) {
            let bits = if is_copy_like { u8::MAX } else { reg.shape().bits };
            reg.members().for_each(|unit| self.0[unit.index()] = self.0[unit.index()].max(bits));
        }
    }
}
