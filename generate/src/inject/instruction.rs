//! Mistakes in the choice of an instruction.

use std::mem::discriminant;

use arbitrary::Unstructured;
use copyproof_mir::opcode::{BranchOp, IntegerOp, OperandSpec};
use copyproof_mir::{
    Bank, Function, Instruction, InstructionFlags, Opcode, Operand, Operation, PhysReg, Reg,
    RegOperand, Shape, SubReg,
};

use super::{pick, pick_instruction};
use crate::shrink::repair::is_optional;

/// Takes another opcode of the same family and operands, such as SUB or ADDS for ADD.
pub(crate) fn use_similar_opcode(function: &mut Function, u: &mut Unstructured) -> Option<()> {
    let at = pick_instruction(function, u, |i| is_related(i.operation(), i.operation()))?;
    let old = function[at].opcode;
    let similar = Opcode::all().filter(|new| {
        let (was, is) = (old.facts(), new.facts());
        let same_operands = was.operands.iter().map(outline).eq(is.operands.iter().map(outline));
        *new != old && is_related(was.operation, is.operation) && same_operands
    });
    set_opcode(&mut function[at], pick(u, similar)?);
    Some(())
}

fn is_related(a: Operation, b: Operation) -> bool {
    match (a, b) {
        (Operation::Integer(a), Operation::Integer(b)) => discriminant(&a) == discriminant(&b),
        (Operation::Vector(a), Operation::Vector(b)) => {
            discriminant(&a.kind) == discriminant(&b.kind)
        }
        (Operation::Memory(a), Operation::Memory(b)) => a.store == b.store,
        _ => false,
    }
}

fn outline(spec: &OperandSpec) -> Option<(Shape, bool, Option<u8>)> {
    spec.reg().map(|spec| (spec.class.shape, spec.is_def, spec.tied_to))
}

/// Changes the opcode, along with the implicit operands that it requires.
fn set_opcode(instruction: &mut Instruction, opcode: Opcode) {
    let old = instruction.opcode;
    let extras = instruction.regs().filter(|operand| is_optional(old, operand));
    let mut operands = Instruction::complete(opcode, instruction.explicit().to_vec()).operands;
    operands.extend(extras.map(|operand| Operand::Reg(*operand)));
    (instruction.opcode, instruction.operands) = (opcode, operands);
}

/// Works on W registers in place of X registers, or the other way round.
pub(crate) fn change_width(function: &mut Function, u: &mut Unstructured) -> Option<()> {
    let at = pick_instruction(function, u, |i| other_width(i.opcode).is_some())?;
    let mut instruction = function[at].clone();
    let opcode = other_width(instruction.opcode)?;
    for (spec, operand) in opcode.facts().operands.iter().zip(&mut instruction.operands) {
        if let (Some(spec), Some(operand)) = (spec.reg(), operand.reg_mut()) {
            *operand = resized(function, operand, spec.class.shape)?;
        }
    }
    set_opcode(&mut instruction, opcode);
    function[at] = instruction;
    Some(())
}

fn other_width(opcode: Opcode) -> Option<Opcode> {
    let facts = opcode.facts();
    let mut letters = facts.name.rmatch_indices(['W', 'X']);
    let (at, letter) =
        letters.next().filter(|_| !matches!(facts.operation, Operation::Vector(_)))?;
    let other = if letter == "W" { "X" } else { "W" };
    Opcode::from_name(&format!("{}{other}{}", &facts.name[..at], &facts.name[at + 1..]))
}

/// The view of `operand`'s register that has `shape` and starts where `operand` does.
pub(crate) fn resized(
    function: &Function,
    operand: &RegOperand,
    shape: Shape,
) -> Option<RegOperand> {
    let (old, whole) = (function.shape(operand), function.whole_lanes(operand.reg).shape);
    if old == shape {
        return Some(*operand);
    }
    if old.bank != shape.bank {
        return None;
    }
    let first = operand.sub.and_then(|index| index.members().next()).unwrap_or(0);
    Some(match operand.reg {
        Reg::Phys(reg) => RegOperand { reg: PhysReg::new(shape, reg.number()).into(), ..*operand },
        Reg::Virt(_) if whole == shape => {
            RegOperand { sub: None, undef: operand.undef && !operand.is_def, ..*operand }
        }
        Reg::Virt(_) => {
            let undef = operand.undef || operand.is_def && operand.sub.is_none();
            RegOperand { sub: Some(SubReg::portable(whole, shape, first)?), undef, ..*operand }
        }
    })
}

/// Copies half the bits, or one member fewer.
pub(crate) fn narrow_copy(function: &mut Function, u: &mut Unstructured) -> Option<()> {
    let at = pick_instruction(function, u, |i| copied(i).is_some())?;
    let [to, from] = copied(&function[at])?;
    let old = function.shape(&to);
    let narrower = [Shape { bits: old.bits / 2, ..old }, old.times(old.count - 1)];
    let shape = pick(u, narrower.into_iter().filter(|shape| shape.exists()))?;
    function[at] =
        Instruction::copy(resized(function, &to, shape)?, resized(function, &from, shape)?);
    Some(())
}

/// The destination and source of a COPY or an ORR move.
fn copied(instruction: &Instruction) -> Option<[RegOperand; 2]> {
    let source = match instruction.operation() {
        Operation::Copy => 1,
        _ if instruction.is_move() => 2,
        _ => return None,
    };
    Some([*instruction.operands.first()?.reg()?, *instruction.operands.get(source)?.reg()?])
}

/// Takes an ORR move for a COPY, which doesn't zero the upper bits, or the other way round.
pub(crate) fn confuse_move_and_copy(function: &mut Function, u: &mut Unstructured) -> Option<()> {
    let is_general = |operand: &RegOperand| {
        let shape = function.shape(operand);
        shape.bank == Bank::General && shape.count == 1
    };
    let at =
        pick_instruction(function, u, |i| copied(i).is_some_and(|o| o.iter().all(is_general)))?;
    let [to, from] = copied(&function[at])?;
    let (name, zero) = match function.shape(&to) {
        Shape::W => ("ORRWrs", PhysReg::WZR),
        _ => ("ORRXrs", PhysReg::XZR),
    };
    let operands = vec![to.into(), RegOperand::read(zero).into(), from.into(), Operand::Imm(0)];
    function[at] = match function[at].is_move() {
        true => Instruction::copy(to, from),
        false => Instruction::new(Opcode::named(name), operands),
    };
    Some(())
}

pub(crate) fn promise_no_overflow(function: &mut Function, u: &mut Unstructured) -> Option<()> {
    let flag = pick(u, [InstructionFlags::NSW, InstructionFlags::NUW])?;
    let at = pick_instruction(function, u, |instruction| {
        let adds =
            matches!(instruction.operation(), Operation::Integer(IntegerOp::Arithmetic { .. }));
        adds && !instruction.flags.has(flag)
    })?;
    function[at].flags.set(flag);
    Some(())
}

/// Makes a branch, a select or a conditional compare act on the opposite condition.
pub(crate) fn invert_condition(function: &mut Function, u: &mut Unstructured) -> Option<()> {
    use IntegerOp::{ConditionalCompare, Select};
    let at = pick_instruction(function, u, |instruction| {
        let operation = instruction.operation();
        matches!(
            operation,
            Operation::Branch(_) | Operation::Integer(Select { .. } | ConditionalCompare { .. })
        )
    })?;
    let instruction = &mut function[at];
    match instruction.operation() {
        Operation::Branch(BranchOp::Zero { inverted } | BranchOp::BitZero { inverted }) => {
            let (from, to) = if inverted { ("BNZ", "BZ") } else { ("BZ", "BNZ") };
            instruction.opcode = Opcode::from_name(&instruction.name().replace(from, to))?;
        }
        _ => {
            // The condition is the last immediate, and its lowest bit inverts it.
            let condition = instruction.operands.iter_mut().rfind(|o| o.imm().is_some())?;
            *condition = Operand::Imm(condition.imm()? ^ 1);
        }
    }
    Some(())
}
