//! What the two PHI eliminations share.
//!
//! Each PHI gets a *carrier*: a new register that takes the input at the end of each predecessor,
//! and hands it to the result at the top of the PHI's block. Nothing else reads a carrier, so this
//! is right on any edge, critical or not. The passes differ in how many carriers they then merge
//! with each other, or with inputs and results, before [`insert_copies`] writes what is left.

mod copies;
mod liveness;
mod parallel;

use copyproof_mir::analysis::Cfg;
use copyproof_mir::{BlockId, Function, Instruction, Operation, RegOperand, VirtReg};
use rustc_hash::FxHashSet;

use crate::fresh::FreshRegisters;
use crate::{Fault, Options};
pub(crate) use copies::insert_copies;
pub(crate) use liveness::PhiLiveness;

/// A PHI that has been taken out of its block.
pub(crate) struct Phi {
    pub(crate) block: BlockId,
    pub(crate) result: VirtReg,
    pub(crate) carrier: VirtReg,
    /// In the order of the predecessors. Empty if any value will do for the result.
    pub(crate) inputs: Vec<Input>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Input {
    pub(crate) from: BlockId,
    /// A read with no flags, or `None` if any value will do.
    pub(crate) value: Option<RegOperand>,
}

impl Input {
    /// The register of which it reads all or a part.
    pub(crate) fn source(&self) -> Option<VirtReg> {
        self.value?.virt()
    }

    /// The register of which it reads all.
    pub(crate) fn whole(&self) -> Option<VirtReg> {
        self.value.filter(|value| value.sub.is_none())?.virt()
    }
}

/// Removes every PHI from `function`, and every IMPLICIT_DEF that only PHIs needed.
pub(crate) fn take_phis(
    function: &mut Function,
    cfg: &Cfg,
    fresh: &mut FreshRegisters,
    options: &Options,
) -> Vec<Phi> {
    let valueless = valueless_registers(function);
    let mut abandoned = FxHashSet::default();
    let mut phis = Vec::new();
    for block in function.blocks.indices() {
        let count = function.blocks[block].phis().len();
        let taken: Vec<_> = function.blocks[block].instructions.drain(..count).collect();
        for phi in taken {
            let result = phi.reg(0).virt().expect("a PHI defines a virtual register");
            let inputs = inputs_of(&phi, cfg, &valueless);
            phis.push(Phi { block, result, carrier: fresh.like(function, result), inputs });
            abandoned.extend(phi.regs().filter_map(RegOperand::virt));
        }
    }
    erase_implicit_defs(function, abandoned, options);
    phis
}

/// The registers whose defs give no value. A branch can have only an `implicit-def`.
fn valueless_registers(function: &Function) -> FxHashSet<VirtReg> {
    let gives_nothing = |instruction: &&Instruction| {
        instruction.operation() == Operation::ImplicitDef || instruction.operation().is_terminator()
    };
    let defs = function.instructions().filter(gives_nothing).flat_map(Instruction::defs);
    defs.filter_map(RegOperand::virt).collect()
}

fn inputs_of(phi: &Instruction, cfg: &Cfg, valueless: &FxHashSet<VirtReg>) -> Vec<Input> {
    let input = |(operand, from): (&RegOperand, BlockId)| {
        let has_value =
            |reg: &VirtReg| operand.reads() && cfg.reachable[from] && !valueless.contains(reg);
        let read = |reg| RegOperand { sub: operand.sub, ..RegOperand::read(reg) };
        Input { from, value: operand.virt().filter(has_value).map(read) }
    };
    let mut inputs: Vec<Input> = phi.incoming().map(input).collect();
    if inputs.iter().all(|input| input.value.is_none()) {
        inputs.clear();
    }
    inputs.sort_by_key(|input| input.from);
    inputs.dedup();
    inputs
}

/// Erases the IMPLICIT_DEFs of those `candidates` that nothing reads, not even a debug instruction.
fn erase_implicit_defs(
    function: &mut Function,
    mut candidates: FxHashSet<VirtReg>,
    options: &Options,
) {
    if options.guards(Fault::PhiEraseReadImplicitDef) {
        let reads = function.instructions().flat_map(Instruction::regs).filter(|o| o.reads());
        reads.filter_map(RegOperand::virt).for_each(|reg| _ = candidates.remove(&reg));
    }
    let is_candidate = |def: &RegOperand| def.virt().is_some_and(|reg| candidates.contains(&reg));
    for block in &mut function.blocks {
        block.instructions.retain(|instruction| {
            instruction.operation() != Operation::ImplicitDef
                || !instruction.defs().all(is_candidate)
        });
    }
}
