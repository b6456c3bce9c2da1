//! Steps that put a plainer instruction in another's place.

use copyproof_mir::{
    Function, Instruction, Location, Opcode, Operand, Operation, PhysReg, RegOperand, Shape, SubReg,
};

use super::Subject;
use super::edit::{Reduction, edit};
use super::forward::first_member;
use super::measure::{intricacy, is_undef_copy};

/// Computes a result by a copy of an input or by a constant instead. A PHI becomes a copy of one
/// of its inputs, and a tail call a return.
pub(super) fn instructions(subject: &Subject) -> Vec<Reduction> {
    let function = &subject.function;
    let mut edits = Vec::new();
    for (at, instruction) in function.located() {
        let mut plainer = stand_ins(function, instruction);
        plainer.retain(|stand_in| intricacy(stand_in) < intricacy(instruction));
        edits.extend(plainer.into_iter().map(|stand_in| replacement(at, stand_in)));
    }
    edits
}

/// Says the same with an IMPLICIT_DEF, so that an `undef` copy stays only where the failure needs one.
pub(super) fn undef_copies(subject: &Subject) -> Vec<Reduction> {
    let copies = subject.function.located().filter(|(_, own)| is_undef_copy(own));
    let plain =
        |copy: &Instruction| Instruction::new(Opcode::IMPLICIT_DEF, vec![(*copy.reg(0)).into()]);
    copies.map(|(at, copy)| replacement(at, plain(copy))).collect()
}

fn stand_ins(function: &Function, instruction: &Instruction) -> Vec<Instruction> {
    if instruction.operation() == Operation::TailCall {
        let arguments = instruction.operands.iter().filter(|o| o.reg().is_some_and(|o| o.implicit));
        return vec![Instruction::new(Opcode::named("RET_ReallyLR"), arguments.cloned().collect())];
    }
    let mut all = Vec::new();
    let is_call = instruction.operation() == Operation::Call;
    for def in instruction.defs().filter(|def| !def.implicit || is_call && !def.ends_value) {
        let result = RegOperand { implicit: false, early_clobber: false, ..*def };
        let shape = function.shape(def);
        let inputs = instruction.reads().filter(|input| !input.implicit);
        let sources = inputs.filter_map(|input| low_part(function, input, shape));
        all.extend(sources.map(|source| Instruction::copy(result, source)));
        all.extend(constant(result, shape));
    }
    all
}

/// `operand` if a copy can move it into `shape`, or else its lowest part of that shape.
fn low_part(function: &Function, operand: &RegOperand, shape: Shape) -> Option<RegOperand> {
    if shape.can_copy_from(function.shape(operand)) {
        return Some(*operand);
    }
    part(function, operand, shape, 0)
}

/// The part of `operand` that has `shape` and starts at its member `first`.
pub(super) fn part(
    function: &Function,
    operand: &RegOperand,
    shape: Shape,
    first: u8,
) -> Option<RegOperand> {
    SubReg::portable(function.try_lanes(operand)?.shape, shape, first)?;
    if let Some(reg) = operand.phys() {
        let reg = PhysReg::new(shape, reg.number() + first).into();
        return Some(RegOperand { reg, ..*operand });
    }
    let first = first + first_member(operand.sub);
    let index = SubReg::portable(function.whole_lanes(operand.reg).shape, shape, first)?;
    // A def that was of the whole register has no older lanes to keep.
    let undef = operand.undef || operand.is_def && operand.sub.is_none();
    Some(RegOperand { sub: Some(index), undef, ..*operand })
}

/// What gives a constant to the only result of `instruction`, if that isn't one already.
pub(super) fn constant_for(function: &Function, instruction: &Instruction) -> Option<Instruction> {
    let mut results = instruction.defs().filter(|def| !def.implicit);
    let result = *results.next().filter(|_| results.next().is_none())?;
    instruction.reads().next().and(constant(result, function.shape(&result)))
}

fn constant(result: RegOperand, shape: Shape) -> Option<Instruction> {
    let name = match shape {
        Shape::W => "MOVi32imm",
        Shape::X => "MOVi64imm",
        Shape::D => "MOVID",
        Shape::Q => "MOVIv2d_ns",
        _ => return None,
    };
    Some(Instruction::new(Opcode::named(name), vec![result.into(), Operand::Imm(1)]))
}

fn replacement(at: Location, stand_in: Instruction) -> Reduction {
    edit(move |function| {
        let block = &mut function.blocks[at.block];
        let position = block.instructions.remove(at.index).position;
        let index = at.index.max(block.phis().len());
        block.instructions.insert(index, Instruction { position, ..stand_in.clone() });
    })
}
