//! Single instructions on physical registers, for testing one opcode at a time.

use arbitrary::Unstructured;
use copyproof_mir::opcode::{Facts, OperandSpec, Role};
use copyproof_mir::{
    Bank, Instruction, Opcode, Operand, Operation, PhysReg, RegClass, RegOperand, UnitSet,
};

use crate::dice::Dice;
use crate::immediate::immediate;

/// A legal and architecturally well-defined instance of `opcode`.
///
/// `None` for branches, calls, returns and opcodes that have no machine word of their own.
pub fn instance(opcode: Opcode, u: &mut Unstructured) -> Option<Instruction> {
    let facts = opcode.facts();
    if facts.encoding.is_none() || facts.operation.is_terminator() {
        return None;
    }
    let dice = &mut Dice::take(u);
    let neighbourhood = dice.between(0, 31);
    let mut operands: Vec<Operand> = Vec::new();
    for (index, spec) in facts.operands.iter().enumerate() {
        operands.push(match spec {
            OperandSpec::Imm(spec) => Operand::Imm(immediate(spec.legal, dice)),
            OperandSpec::Reg(spec) => {
                let tied = spec.tied_to.and_then(|def| operands[usize::from(def)].reg()?.phys());
                let rivals = (0..index).filter(|other| must_differ(facts, index, *other));
                let taken = rivals
                    .filter_map(|other| operands[other].reg())
                    .fold(UnitSet::EMPTY, |all, other| all | other.units());
                let reg = tied.unwrap_or_else(|| register(spec.class, neighbourhood, taken, dice));
                RegOperand { is_def: spec.is_def, ..RegOperand::read(reg) }.into()
            }
            OperandSpec::Block(_) | OperandSpec::Symbol => return None,
        });
    }
    Some(Instruction::complete(opcode, operands))
}

/// Whether operands `a` and `b` must not overlap, lest the result be unpredictable.
pub(crate) fn must_differ(facts: &Facts, a: usize, b: usize) -> bool {
    let specs = (facts.operands[a].reg(), facts.operands[b].reg());
    let (Operation::Memory(op), (Some(a), Some(b))) = (facts.operation, specs) else {
        return false;
    };
    let one_is_base = (a.role == Role::Base) != (b.role == Role::Base);
    a.is_def && b.is_def || op.writes_back() && one_is_base
}

/// A member of `class` outside `taken`. Many lie just above `neighbourhood`, so operands collide.
fn register(class: RegClass, neighbourhood: u8, taken: UnitSet, dice: &mut Dice) -> PhysReg {
    // The general bank has both a zero register and a stack pointer.
    let count = if class.shape.bank == Bank::General { 33 } else { 32 };
    let start = match dice.below(8) {
        0..=2 => neighbourhood + dice.between(0, 1),
        3 => 31,
        _ => dice.between(0, 31),
    };
    (0..count)
        .map(|step| PhysReg::new(class.shape, (start + step) % count))
        .find(|reg| class.contains(*reg) && !reg.units().intersects(taken))
        .expect("no instruction exhausts a class")
}
