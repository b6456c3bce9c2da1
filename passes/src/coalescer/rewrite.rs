//! Applies a draft: renames operands, drops what is erased or dead, and works out the flags anew.

use std::collections::BTreeSet;

use copyproof_mir::{
    BlockId, Instruction, Location, Opcode, Operand, Operation, RegOperand, UnitSet, VirtReg,
};
use smallvec::SmallVec;

use super::groups::GroupLane;
use super::{Draft, Mechanism, classes, debug};
use crate::Fault;
use crate::analysis::{Phase, Step, UnionFind, overwrites, virtual_cells};

/// The ends of blocks, each with a register.
type Exits = BTreeSet<(BlockId, VirtReg)>;

/// Also notes in `successors` which register takes the place of which.
pub(super) fn apply(mut draft: Draft, successors: &mut UnionFind<VirtReg>) {
    let undefined = undefined_exits(&draft);
    for block in draft.function.blocks.indices() {
        rewrite_block(&mut draft, block, &undefined);
    }
    let Draft { function, groups, appended, .. } = draft;
    let placeholders = undefined.into_iter().map(|(block, reg)| {
        (block, Instruction::new(Opcode::IMPLICIT_DEF, vec![RegOperand::write(reg).into()]))
    });
    let mut additions: Vec<_> = placeholders.chain(appended).collect();
    additions.sort_by_key(|(block, _)| *block);
    for batch in additions.chunk_by(|a, b| a.0 == b.0) {
        let block = &mut function.blocks[batch[0].0];
        let at = block.first_terminator();
        block.instructions.splice(at..at, batch.iter().map(|(_, new)| new.clone()));
    }
    for (reg, info) in function.virtuals.iter_mut_enumerated() {
        successors.merge_into(reg, groups.place_of(reg).leader);
        groups[reg].class.inspect(|class| _ = classes::assign(info, *class));
    }
}

fn rewrite_block(draft: &mut Draft, block: BlockId, undefined: &Exits) {
    let mut kept = Vec::new();
    let mut unwritten = UnitSet::EMPTY;
    for index in 0..draft.function.blocks[block].instructions.len() {
        let step = draft.slots.step(Location { block, index });
        let defs = draft[step].defs().fold(UnitSet::EMPTY, |all, def| all | def.units());
        let is_debug = draft[step].is_debug();
        if is_debug {
            debug::drop_lost_values(draft, step, unwritten);
        }
        kept.push(is_debug || draft.stays(step));
        if kept[index] {
            unwritten = unwritten - defs;
            rename_operands(draft, step);
        } else if !draft.intervals.needed[step] {
            unwritten |= defs - draft.context.abi.reserved;
            count_dead(draft, step, undefined);
        }
    }
    let mut kept = kept.into_iter();
    draft.function.blocks[block].instructions.retain(|_| kept.next() == Some(true));
}

/// Where a register needs an IMPLICIT_DEF: it is live in a successor, and nothing else defines it.
fn undefined_exits(draft: &Draft) -> Exits {
    let exits = draft.intervals.undefined_exits.iter();
    let mut exits: Exits =
        exits.map(|(block, cell)| (*block, draft.groups.place(*cell).leader)).collect();
    exits.retain(|(block, leader)| {
        let tail = draft.slots.tail(*block);
        draft.groups[*leader].lanes.iter().all(|lane| lane.at(tail).is_none())
            && draft.guards(Fault::DropLiveImplicitDef)
    });
    exits
}

fn count_dead(draft: &Draft, step: Step, undefined: &Exits) {
    let comes_back =
        |reg| undefined.contains(&(draft.slots.block(step), draft.groups.place_of(reg).leader));
    if draft[step].operation() != Operation::ImplicitDef {
        draft.context.counts.fire(Mechanism::EraseDead);
    } else if !draft[step].reg(0).virt().is_some_and(comes_back) {
        draft.context.counts.fire(Mechanism::EraseImplicitDef);
    }
}

fn rename_operands(draft: &mut Draft, step: Step) {
    let operands = draft[step].indexed_regs();
    let renamed: SmallVec<[(usize, RegOperand); 6]> = operands
        .filter_map(|(index, operand)| Some((index, renamed(draft, step, operand)?)))
        .collect();
    for (index, operand) in renamed {
        draft[step].operands[index] = Operand::Reg(operand);
    }
}

/// `operand` as a part of its group's register.
fn renamed(draft: &Draft, step: Step, operand: &RegOperand) -> Option<RegOperand> {
    let reg = operand.virt()?;
    let GroupLane { leader, lane } = draft.groups.place_of(reg);
    let (own, part) = (draft.function.virtuals[reg].class?, draft.function.try_lanes(operand)?);
    let sub = match draft.groups[leader].class {
        Some(class) if class.shape != own.shape => {
            let first = lane + classes::first_member(operand);
            classes::index_of_part(class.shape, part.shape, first)
        }
        _ => operand.sub,
    };
    let undef = match operand.is_def {
        true if sub.is_none() => false,
        true if keeps_live_lanes(draft, step, leader, operand) => {
            operand.undef && !draft.guards(Fault::JoinKeepUndefFlag)
        }
        true => operand.undef || draft.guards(Fault::JoinOmitUndefFlag),
        false => operand.undef,
    };
    let ends_value = operand.ends_value && !draft.guards(Fault::JoinKeepKillFlags);
    Some(RegOperand { reg: leader.into(), sub, undef, ends_value, ..*operand })
}

/// Whether some lane of `leader` is live across `def`, which must then not be `undef`.
fn keeps_live_lanes(draft: &Draft, step: Step, leader: VirtReg, def: &RegOperand) -> bool {
    let instruction = &draft[step];
    let replaced = instruction.defs().filter(|def| overwrites(instruction, def));
    let replaced = replaced.flat_map(|def| virtual_cells(draft.function, def));
    let replaced: SmallVec<[GroupLane; 4]> =
        replaced.map(|cell| draft.groups.place(cell)).collect();
    let phases = [Phase::Before, if def.early_clobber { Phase::Early } else { Phase::Write }];
    (0..).zip(&draft.groups[leader].lanes).any(|(lane, range)| {
        !replaced.contains(&GroupLane { leader, lane })
            && phases.iter().all(|phase| range.at(step.at(*phase)).is_some())
    })
}
