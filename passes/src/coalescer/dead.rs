//! What can go at no cost: instructions that have no effect, and reads of nothing.

use copyproof_mir::analysis::Footprint;
use copyproof_mir::{Function, Instruction, Location, Opcode, Operation, UnitSet};

use super::{Context, Draft, Mechanism};
use crate::Fault;
use crate::analysis::CopyLike;

/// The instructions that must stay even if nothing reads their virtual results.
pub(super) fn roots(function: &Function, context: &Context) -> Vec<Location> {
    let mut roots = Vec::new();
    for (id, block) in function.blocks.iter_enumerated() {
        let everywhere =
            if function.tracks_liveness { context.abi.always_live() } else { UnitSet::ALL };
        let successors = context.cfg.successors[id].iter();
        let mut live =
            successors.fold(everywhere, |live, next| live | function.blocks[*next].live_in_units());
        for (index, instruction) in block.instructions.iter().enumerate().rev() {
            if instruction.is_debug() {
                continue;
            }
            let footprint = Footprint::of(instruction);
            let has_virtual_result = instruction.defs().any(|def| def.virt().is_some());
            let is_read = footprint.changes.intersects(live)
                && (context.options.guards(Fault::EraseLivePhysicalDef) || !has_virtual_result);
            if is_read || !only_writes_registers(function, instruction) {
                roots.push(Location { block: id, index });
            } else if !has_virtual_result {
                continue;
            }
            live = (live - footprint.overwrites) | footprint.reads | everywhere;
        }
    }
    roots
}

fn only_writes_registers(function: &Function, instruction: &Instruction) -> bool {
    use Operation::*;
    let is_pure = match instruction.operation() {
        Copy | SubregToReg | ExtractSubreg | ImplicitDef | Integer(_) | Vector(_) => true,
        Memory(op) => !op.store && instruction.ordering().is_none(),
        _ => false,
    };
    is_pure && instruction.defs().all(|def| function.try_lanes(def).is_some())
}

/// Puts `undef` on each read of lanes that no path defines. A copy of such lanes to a physical
/// register becomes an IMPLICIT_DEF.
pub(super) fn mark_undefined_reads(draft: &mut Draft) {
    let Draft { function, context, slots, versions, intervals, .. } = draft;
    for (step, _) in intervals.needed.iter_enumerated().filter(|(_, needed)| **needed) {
        let at = slots.location(step);
        for reads in versions.reads(step).chunk_by(|a, b| a.operand == b.operand) {
            let operand = function[at].reg_mut(reads[0].operand);
            if !operand.is_def && reads.iter().all(|read| !versions.all[read.version].is_defined) {
                operand.undef = true;
                context.counts.fire(Mechanism::MarkUndef);
            }
        }
        if CopyLike::of(function, &function[at]).is_some_and(|copy| copy.source.undef) {
            function[at].opcode = Opcode::IMPLICIT_DEF;
            function[at].operands.truncate(1);
        }
    }
}
