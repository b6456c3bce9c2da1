//! Machine code for one instruction on physical registers, from the opcode table alone.

use copyproof_mir::opcode::{IntegerOp, OperandSpec};
use copyproof_mir::{
    Bank, Instruction, Opcode, Operand, Operation, PhysReg, RegOperand, Shape, Unit,
};

/// The words that `instruction` lowers to, with a branch going `offset` words onwards.
///
/// `None` for an instruction that can't be encoded: calls, returns, virtual registers, and
/// operands that break their opcode's rules.
pub fn machine_words(instruction: &Instruction, offset: i64) -> Option<Vec<u32>> {
    let mut code = Vec::new();
    emit(instruction, offset, &mut code)?;
    Some(code)
}

pub(crate) fn emit(instruction: &Instruction, offset: i64, code: &mut Vec<u32>) -> Option<()> {
    let phys = |index: usize| instruction.operands.get(index)?.reg()?.phys();
    match instruction.operation() {
        Operation::Copy if instruction.reg(1).undef => {}
        Operation::Copy => emit_copy(phys(0)?, phys(1)?, code)?,
        Operation::Integer(IntegerOp::MoveImmediate) => {
            let (to, value) = (phys(0)?, instruction.operands.get(1)?.imm()?);
            for shift in (0..i64::from(to.shape().bits)).step_by(16) {
                let half = [value >> shift & 0xffff, shift];
                let wide = to.shape() == Shape::X;
                code.push(match shift {
                    0 => assemble(if wide { "MOVZXi" } else { "MOVZWi" }, &[to], &half)?,
                    _ => assemble(if wide { "MOVKXi" } else { "MOVKWi" }, &[to, to], &half)?,
                });
            }
        }
        Operation::ImplicitDef
        | Operation::Kill
        | Operation::Debug
        | Operation::Annotation
        | Operation::CallFrame => {}
        _ => code.push(word(instruction.opcode, instruction.explicit(), offset)?),
    }
    Some(())
}

/// One word from an opcode's name, its registers and then its immediates.
pub(crate) fn assemble(name: &str, regs: &[PhysReg], immediates: &[i64]) -> Option<u32> {
    let regs = regs.iter().map(|reg| Operand::Reg(RegOperand::read(*reg)));
    let operands: smallvec::SmallVec<[_; 4]> =
        regs.chain(immediates.iter().copied().map(Operand::Imm)).collect();
    word(Opcode::named(name), &operands, 0)
}

fn word(opcode: Opcode, operands: &[Operand], offset: i64) -> Option<u32> {
    let facts = opcode.facts();
    let field = |(spec, operand): (&OperandSpec, &Operand)| match spec {
        OperandSpec::Reg(spec) => {
            let reg = operand.reg()?.phys().filter(|reg| spec.class.contains(*reg))?;
            let tie_holds = spec.tied_to.is_none_or(|def| {
                operands[usize::from(def)].reg().and_then(RegOperand::phys) == Some(reg)
            });
            tie_holds.then_some(u32::from(reg.number().min(31)) << spec.field)
        }
        OperandSpec::Imm(spec) => spec.encode(operand.imm()?),
        OperandSpec::Block(spec) => spec.encode(offset),
        OperandSpec::Symbol => None,
    };
    let mut fields = facts.operands.iter().zip(operands).map(field);
    fields.try_fold(
        facts.encoding.filter(|_| operands.len() == facts.operands.len())?,
        |word, field| Some(word | field?),
    )
}

fn emit_copy(to: PhysReg, from: PhysReg, code: &mut Vec<u32>) -> Option<()> {
    let shape = to.shape().times(1);
    let mut members: Vec<_> = to.members().zip(from.members()).collect();
    // Go backwards if going forwards would overwrite a member that is still to be read.
    if from.members().any(|unit| unit == to.unit(0)) {
        members.reverse();
    }
    for (to, from) in members.into_iter().filter(|(to, from)| to != from && *to != Unit::ZERO) {
        emit_move(to.register(shape.bits), from.register(shape.bits), code)?;
    }
    Some(())
}

fn emit_move(to: PhysReg, from: PhysReg, code: &mut Vec<u32>) -> Option<()> {
    let wide = to.shape().bits == 64;
    let pick = |narrow_name, wide_name| if wide { wide_name } else { narrow_name };
    let zero = Unit::ZERO.register(to.shape().bits);
    let uses_stack_pointer = [to, from].iter().any(|reg| reg.unit(0) == Unit::SP);
    code.push(match (to.shape().bank, from.shape().bank) {
        (Bank::General, Bank::General) if !uses_stack_pointer => {
            assemble(pick("ORRWrr", "ORRXrr"), &[to, zero, from], &[])?
        }
        (Bank::General, Bank::General) if from.is_zero() => {
            assemble(pick("ANDWri", "ANDXri"), &[to, from], &[0])?
        }
        (Bank::General, Bank::General) => assemble(pick("ADDWri", "ADDXri"), &[to, from], &[0, 0])?,
        (Bank::General, _) => assemble(pick("FMOVSWr", "FMOVDXr"), &[to, from], &[])?,
        (_, Bank::General) => assemble(pick("FMOVWSr", "FMOVXDr"), &[to, from], &[])?,
        _ if to.shape() == Shape::Q => assemble("ORRv16i8", &[to, from, from], &[])?,
        // B and H registers move as S registers do.
        _ => assemble(
            pick("FMOVSr", "FMOVDr"),
            &[to, from].map(|reg| reg.unit(0).register(reg.shape().bits.max(32))),
            &[],
        )?,
    });
    Some(())
}
