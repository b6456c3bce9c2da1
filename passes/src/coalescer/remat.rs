//! Rematerialisation: repeats a def that costs no more than a move, in place of a copy of its
//! result. The first def then often dies.

use copyproof_mir::opcode::{IntegerOp, SecondOperand, VectorKind};
use copyproof_mir::{Cell, Instruction, Operand, Operation, PhysReg, RegClass, RegOperand, Unit};

use super::{Draft, Mechanism, classes};
use crate::Fault;
use crate::analysis::{CopyLike, Phase, Source, Step};

pub(super) fn sweep(draft: &mut Draft) {
    for step in draft.copies() {
        if let Some(repeated) = repeat(draft, step) {
            let trailer = draft[step].trailer.take();
            draft[step] = Instruction { trailer, position: draft[step].position, ..repeated };
            draft.record(Mechanism::Rematerialise);
        }
    }
}

/// The instruction to put in place of the copy at `step`. Its destination gets a class to suit.
fn repeat(draft: &mut Draft, step: Step) -> Option<Instruction> {
    let copy = draft.copy_at(step).filter(|copy| copy.source.virt().is_some())?;
    let (cell, def) = only_origin(draft, step, &copy)?;
    if !is_cheap(&draft[def]) || !has_same_inputs(draft, def, step) {
        return None;
    }
    let mut repeated = draft[def].clone();
    let wanted = repeated.spec(0)?.class;
    match cell.unit() {
        Some(unit) => write_physical(draft, &mut repeated, &copy, unit, wanted)?,
        None => *repeated.reg_mut(0) = virtual_def(draft, cell, wanted)?,
    }
    Some(repeated)
}

/// The one lane of the copy's result that matters, and the instruction that computed its value.
fn only_origin(draft: &Draft, step: Step, copy: &CopyLike) -> Option<(Cell, Step)> {
    let is_wanted = |cell: Cell| {
        cell.unit().is_some() || draft.groups.range(cell).at(step.at(Phase::After)).is_some()
    };
    let lanes = copy.to.cells().iter().zip(copy.from.cells()).filter(|(to, _)| is_wanted(**to));
    let mut moved = lanes.filter_map(|(to, from)| Some((*to, draft.value_before(*from, step)?)));
    let (cell, value) = moved.next()?;
    let is_alone = moved.next().is_none() || !draft.guards(Fault::RematIgnoreOtherLanes);
    let origin = &draft.versions.all[value.origin];
    let is_computed = matches!(origin.source, Source::Computed);
    (is_alone && is_computed).then_some((cell, origin.start.step))
}

/// Whether `instruction` has one result and no other effect, and is about as fast as a move.
fn is_cheap(instruction: &Instruction) -> bool {
    use IntegerOp::{Arithmetic, Logic, MoveImmediate, MoveWide};
    let last_immediate = instruction.operands.last().and_then(Operand::imm).unwrap_or(0);
    let is_quick = match instruction.operation() {
        Operation::Integer(MoveWide { .. }) => true,
        Operation::Integer(MoveImmediate) => takes_two_moves_at_most(last_immediate),
        Operation::Integer(Arithmetic { second, .. } | Logic { second, .. }) => match second {
            SecondOperand::Immediate => true,
            SecondOperand::Shifted => last_immediate == 0,
            SecondOperand::Extended => false,
        },
        Operation::Vector(op) => {
            matches!(op.kind, VectorKind::MoveByteMask | VectorKind::MoveImmediate { .. })
        }
        _ => false,
    };
    // In another register, LLVM may take a W move for a COPY, and then its zeros are lost.
    let is_narrow_move = instruction.is_move() && instruction.name().starts_with("ORRW");
    is_quick && !is_narrow_move && instruction.explicit().len() == instruction.operands.len()
}

/// MOVZ or MOVN sets one halfword and fills the others, and each MOVK sets one more.
fn takes_two_moves_at_most(constant: i64) -> bool {
    let differing =
        |fill: u16| (0..4).filter(|half| (constant >> (16 * half)) as u16 != fill).count();
    differing(0).min(differing(u16::MAX)) <= 2
}

/// Whether each input of `def` is live at `step` anyway, with the value that `def` read.
fn has_same_inputs(draft: &Draft, def: Step, step: Step) -> bool {
    let is_constant = |input: &RegOperand| input.phys().is_none_or(PhysReg::is_zero);
    let is_available = |cell: Cell, wanted| {
        let held = draft.value_before(cell, step);
        held.is_some_and(|held| {
            held.refines(wanted) || !draft.guards(Fault::RematIgnoreOperandChange)
        })
    };
    let mut read = draft.versions.reads(def).iter().map(|read| read.version);
    draft[def].reads().all(is_constant)
        && read.all(|id| is_available(draft.versions.all[id].cell, draft.values[id]))
}

/// The def may be wider than the copy, whose upper bits promised nothing else. Where it is narrower,
/// an `implicit-def` stands for the rest.
fn write_physical(
    draft: &Draft,
    repeated: &mut Instruction,
    copy: &CopyLike,
    unit: Unit,
    wanted: RegClass,
) -> Option<()> {
    let result = Some(unit.register(wanted.shape.bits)).filter(|reg| wanted.contains(*reg))?;
    let mut whole = copy.def.phys()?;
    if !draft.guards(Fault::RematClobberNeighbours) {
        let tuple = draft.function.whole_lanes(copy.source.reg).shape;
        let first = whole.number() + 32 - classes::first_member(&copy.source);
        whole =
            if tuple.count > 1 && tuple.bits == 128 { PhysReg::new(tuple, first) } else { whole };
    }
    *repeated.reg_mut(0) = RegOperand::write(result);
    if result.offset_of(whole).is_none() {
        repeated.operands.push(RegOperand::write(whole).implicitly().into());
    }
    Some(())
}

fn virtual_def(draft: &mut Draft, cell: Cell, wanted: RegClass) -> Option<RegOperand> {
    let (reg, member) = cell.member_of()?;
    let class = classes::constrain(draft.groups[reg].class?, member, wanted)?;
    let sub = classes::index(class.shape, wanted.shape, member)?;
    classes::name(class)?;
    draft.groups[reg].class = Some(class);
    Some(RegOperand { sub, ..RegOperand::write(reg) })
}
