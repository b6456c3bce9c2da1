//! Joins a virtual register with a reserved physical one, such as the zero register or `$sp`.
//!
//! Other physical registers are left to the allocator, which such a join would only constrain.

use copyproof_mir::analysis::Footprint;
use copyproof_mir::opcode::{Addressing, Role};
use copyproof_mir::{Instruction, Lanes, Operation, PhysReg, RegOperand, Unit, UnitSet, VirtReg};
use rustc_hash::FxHashSet;

use super::{Draft, Mechanism};
use crate::Fault;
use crate::analysis::{CopyLike, Phase, Slot, Step};

pub(super) fn sweep(draft: &mut Draft) {
    let mut copies = draft.copies();
    copies.retain(|step| {
        let reserved = |copy: CopyLike| unit(draft, copy.from).or(unit(draft, copy.to));
        draft.copy_at(*step).and_then(reserved).is_some()
    });
    if copies.is_empty() {
        return;
    }
    let (mentions, changes) = (draft.mentions(), changes(draft));
    let mut tried = FxHashSet::default();
    for &step in &copies {
        if let Some(copy) = draft.copy_at(step)
            && let Some((reg, unit)) = copy.def.virt().zip(unit(draft, copy.from))
            && tried.insert(reg)
            && can_read_directly(draft, reg, unit, &mentions[reg], &changes[unit.index()])
        {
            replace(draft, reg, unit, &mentions[reg]);
            draft.record(Mechanism::JoinReservedSource);
        }
    }
    // These move writes, so they come after everything that relies on `changes`.
    for &step in &copies {
        if let Some(copy) = draft.copy_at(step)
            && let Some((reg, unit)) = copy.source.virt().zip(unit(draft, copy.to))
            && tried.insert(reg)
            && can_write_directly(draft, (step, &copy), unit, &mentions[reg])
        {
            replace(draft, reg, unit, &mentions[reg]);
            draft.record(Mechanism::JoinReservedDestination);
        }
    }
}

/// The reserved register that `lanes` lie in.
fn unit(draft: &Draft, lanes: Lanes) -> Option<Unit> {
    let [cell] = lanes.cells() else { return None };
    cell.unit().filter(|unit| draft.context.abi.reserved.contains(*unit))
}

/// For each hardware register that is reserved, where it may change, in order.
fn changes(draft: &Draft) -> Vec<Vec<Slot>> {
    let mut changes = vec![Vec::new(); Unit::COUNT];
    for (at, instruction) in draft.function.located() {
        let is_early = instruction.defs().any(|def| def.early_clobber);
        let slot = draft.slots.step(at).at(if is_early { Phase::Early } else { Phase::Write });
        for unit in (changed_by(instruction) & draft.context.abi.reserved).iter() {
            changes[unit.index()].push(slot);
        }
    }
    changes
}

fn changed_by(instruction: &Instruction) -> UnitSet {
    match instruction.operation() {
        Operation::Unknown => UnitSet::ALL - UnitSet::of(Unit::ZERO),
        _ => Footprint::of(instruction).changes,
    }
}

/// Whether every def of `reg` copies `unit`, which then stays as it is for as long as `reg` lives.
fn can_read_directly(
    draft: &Draft,
    reg: VirtReg,
    unit: Unit,
    mentions: &[Step],
    changes: &[Slot],
) -> bool {
    let [range] = &draft.groups[reg].lanes[..] else { return false };
    let is_stable = range.segments().all(|segment| {
        let next = changes.get(changes.partition_point(|slot| *slot <= segment.start));
        next.is_none_or(|slot| segment.end <= *slot)
    });
    let suits = |step: &Step| {
        draft.operands_naming(*step, reg).into_iter().all(|index| {
            match draft[*step].reg(index).is_def {
                true => draft.copy_at(*step).is_some_and(|copy| copy.from.cells() == [unit.into()]),
                false => accepts(draft, *step, index, unit),
            }
        })
    };
    (is_stable || !draft.guards(Fault::ReservedIgnoreClobber))
        && mentions.iter().filter(|step| draft.stays(**step)).all(suits)
}

/// Whether the copy is the one use of the one def of its source, and nothing between the two would
/// notice an earlier write to `unit`.
fn can_write_directly(
    draft: &Draft,
    (step, copy): (Step, &CopyLike),
    unit: Unit,
    mentions: &[Step],
) -> bool {
    let mut real = mentions.iter().copied().filter(|step| draft.stays(*step));
    let (Some(def), Some(_), None) = (real.next(), real.next(), real.next()) else { return false };
    let mut named = draft[def].indexed_regs().filter(|(_, o)| o.reg == copy.source.reg);
    let (Some((index, result)), None) = (named.next(), named.next()) else { return false };
    let notices = |instruction: &Instruction| {
        let operation = instruction.operation();
        let observed = match operation {
            Operation::Memory(_) => UnitSet::of(Unit::SP),
            Operation::Annotation => UnitSet::ALL,
            _ => draft.context.abi.observed_by(operation),
        };
        (Footprint::of(instruction).reads | changed_by(instruction) | observed).contains(unit)
    };
    // Searching backwards stops at the previous such copy, which keeps the whole sweep linear.
    let mut between = (def.index() + 1..step.index()).rev().map(Step::new);
    result.is_def
        && !result.early_clobber
        && def < step
        && draft.slots.block(def) == draft.slots.block(step)
        && draft.function.whole_lanes(result.reg).shape == unit.whole().shape()
        && draft.function.shape(result) == copy.to.shape
        && !copy.to.shape.is_narrow()
        && accepts(draft, def, index, unit)
        && !changed_by(&draft[def]).contains(unit)
        && (!draft.guards(Fault::ReservedIgnoreObserver)
            || !between.any(|step| draft.stays(step) && notices(&draft[step])))
}

/// Whether operand `index` of `step` can be the register in `unit`, and mean the same.
fn accepts(draft: &Draft, step: Step, index: usize, unit: Unit) -> bool {
    let instruction = &draft[step];
    let Some(spec) = instruction.spec(index) else {
        return CopyLike::of(draft.function, instruction).is_some_and(|copy| {
            let joined = |own: Lanes| PhysReg::new(own.shape, unit.number()).lanes();
            match instruction.reg(index).is_def {
                true => joined(copy.to).can_be_copied_from(&copy.from),
                false => copy.to.can_be_copied_from(&joined(copy.from)),
            }
        });
    };
    let advances =
        |op| matches!(op, Operation::Memory(op) if op.addressing == Addressing::BaseThenAdvance);
    let means_size =
        unit == Unit::ZERO && spec.role == Role::Offset && advances(instruction.operation());
    spec.class.contains(PhysReg::new(spec.class.shape, unit.number()))
        && !instruction.is_tied(index)
        && !(means_size && draft.guards(Fault::ReservedIgnorePostIndex))
}

/// Puts `unit` in place of `reg`, and erases the copies between the two.
fn replace(draft: &mut Draft, reg: VirtReg, unit: Unit, mentions: &[Step]) {
    let range = std::mem::take(&mut draft.groups[reg].lanes[0]);
    for &step in mentions {
        let is_debug = draft[step].is_debug();
        let is_live = range.at(step.at(Phase::Before)).is_some();
        if !(draft.stays(step) || is_debug && is_live) {
            continue;
        }
        for index in draft.operands_naming(step, reg) {
            let old = *draft[step].reg(index);
            let new = unit.register(draft.function.shape(&old).bits).into();
            let undef = old.undef && !old.is_def;
            *draft[step].reg_mut(index) =
                RegOperand { reg: new, sub: None, undef, ends_value: false, ..old };
        }
        if draft.copy_at(step).is_some_and(|copy| copy.to == copy.from) {
            draft.erase(step);
        }
    }
}
