//! Splits congruence classes until no two members of one are live at once.
//!
//! In SSA form two registers interfere exactly when one is live at the def of the other, which it
//! then dominates. So a walk down the dominator tree need only compare each write to a class with
//! the nearest member above it: an earlier one that lived so long would have met that member.
//!
//! Isolating a register never undoes an earlier check. Its new copies write the class only where
//! the register itself held it.

use copyproof_mir::{BlockId, Instruction, Location, RegOperand, VirtReg};
use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::classes::Classes;
use super::{Context, Mechanism};
use crate::Fault;
use crate::analysis::Dominators;

/// For a carrier that takes no value from a predecessor: the member of its class that is still
/// live at the end of that block.
pub(super) type Occupants = FxHashMap<(VirtReg, BlockId), VirtReg>;

pub(super) fn split_classes(
    classes: &mut Classes,
    dominators: &Dominators,
    context: &Context,
) -> Occupants {
    let function = context.function;
    let mut results: IndexVec<BlockId, Vec<_>> = index_vec![Vec::new(); function.blocks.len()];
    let mut loads: IndexVec<BlockId, Vec<_>> = index_vec![Vec::new(); function.blocks.len()];
    for phi in context.phis {
        results[phi.block].push(phi.result);
        phi.inputs.iter().for_each(|input| loads[input.from].push((phi.carrier, input.value)));
    }
    let above = index_vec![Vec::new(); function.virtuals.len()];
    let mut walk = Walk { context, dominators, classes, above, occupants: Occupants::default() };
    for &block in dominators.preorder() {
        for result in &results[block] {
            walk.define(*result, Location { block, index: 0 }, |_| false);
        }
        for (index, instruction) in function.blocks[block].instructions.iter().enumerate() {
            walk.visit(instruction, Location { block, index: index + 1 });
        }
        let end = Location { block, index: function.blocks[block].first_terminator() };
        walk.load_carriers(&loads[block], end);
    }
    walk.occupants
}

struct Walk<'w> {
    context: &'w Context<'w>,
    dominators: &'w Dominators,
    classes: &'w mut Classes,
    /// For each class, a stack of the members that have been passed, with the blocks of their defs.
    above: IndexVec<VirtReg, Vec<(VirtReg, BlockId)>>,
    occupants: Occupants,
}

impl Walk<'_> {
    fn visit(&mut self, instruction: &Instruction, next: Location) {
        for (index, def) in instruction.indexed_regs().filter(|(_, operand)| operand.is_def) {
            let Some(reg) = def.virt() else { continue };
            let is_early = def.early_clobber && self.guards(Fault::StrongIgnoreEarlyClobber);
            let clobbers = |member| is_early && reads_untied(instruction, member, index);
            self.define(reg, next, clobbers);
        }
    }

    /// Passes the def of `reg`, just before `next`. The def `clobbers` some inputs of its own.
    fn define(&mut self, reg: VirtReg, next: Location, clobbers: impl Fn(VirtReg) -> bool) {
        let Some(class) = self.classes.class_of(reg) else { return };
        if let Some(member) = self.nearest_member(class, next.block) {
            let liveness = self.context.liveness;
            let is_read =
                self.guards(Fault::StrongIgnoreLaterRead) && liveness.is_read_from(member, next);
            let is_live_out =
                self.guards(Fault::StrongIgnoreLiveOut) && liveness.is_live_out(member, next.block);
            if is_read || is_live_out || clobbers(member) {
                self.separate(member, reg, Mechanism::IsolateRegister);
            }
        }
        self.above[class].push((reg, next.block));
    }

    /// Passes the place where carriers take their inputs. Those copies run whichever successor
    /// follows, so on a critical edge they also meet what the other edges need.
    fn load_carriers(&mut self, loads: &[(VirtReg, Option<RegOperand>)], end: Location) {
        let mut loaded = FxHashMap::default();
        for &(carrier, value) in loads {
            let Some(class) = self.classes.class_of(carrier) else { continue };
            let occupant = self.nearest_member(class, end.block).filter(|r| self.survives(*r, end));
            let Some(value) = value else {
                self.occupants.extend(occupant.map(|member| ((carrier, end.block), member)));
                continue;
            };
            let is_contested = loaded.get(&class).is_some_and(|other| *other != value);
            if is_contested && self.guards(Fault::StrongIgnoreRivalPhi) {
                self.isolate(carrier, Mechanism::IsolatePhi);
            } else if let Some(member) = occupant.filter(|reg| RegOperand::read(*reg) != value) {
                self.separate(member, carrier, Mechanism::IsolatePhi);
            }
            if self.classes.class_of(carrier).is_some() {
                loaded.insert(class, value);
            }
        }
    }

    /// Whether `member` is needed after the copies that stand before the branches at `end`.
    fn survives(&self, member: VirtReg, end: Location) -> bool {
        let liveness = self.context.liveness;
        self.guards(Fault::StrongIgnoreBranchRead) && liveness.is_read_from(member, end)
            || self.guards(Fault::StrongLoseCopy) && liveness.outlives_edges(member, end.block)
    }

    /// The member of `class` whose def most closely dominates the walk's place in `block`.
    fn nearest_member(&mut self, class: VirtReg, block: BlockId) -> Option<VirtReg> {
        let is_gone = |(member, home): &mut (VirtReg, BlockId)| {
            self.classes.class_of(*member).is_none() || !self.dominators.dominates(*home, block)
        };
        while self.above[class].pop_if(is_gone).is_some() {}
        self.above[class].last().map(|(member, _)| *member)
    }

    /// Isolates whichever costs less: `member`, or the `writer` that would overwrite it. A tie goes
    /// against `member`, which may well be in the way of later writes too.
    fn separate(&mut self, member: VirtReg, writer: VirtReg, if_writer: Mechanism) {
        if self.classes.cost_of_isolating(writer) < self.classes.cost_of_isolating(member) {
            self.isolate(writer, if_writer);
        } else {
            self.isolate(member, Mechanism::IsolateRegister);
        }
    }

    fn isolate(&mut self, reg: VirtReg, mechanism: Mechanism) {
        self.context.counts.fire(mechanism);
        self.classes.isolate(reg);
    }

    fn guards(&self, fault: Fault) -> bool {
        self.context.options.guards(fault)
    }
}

/// Whether `instruction` reads `reg` in an operand that isn't tied to its operand `def`.
fn reads_untied(instruction: &Instruction, reg: VirtReg, def: usize) -> bool {
    let is_tied = |used| instruction.opcode.facts().ties().any(|tie| tie == (def, used));
    let mut operands = instruction.indexed_regs();
    operands.any(|(at, operand)| operand.reads() && operand.virt() == Some(reg) && !is_tied(at))
}
