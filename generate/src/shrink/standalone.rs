//! Cuts a compiler's function loose from its module.

use copyproof_mir::opcode::OperandSpec;
use copyproof_mir::{
    Block, Function, Instruction, Opcode, Operand, Operation, PhysReg, RegOperand, Shape,
};

use super::layout::jump;

/// A function like `function` that refers to no LLVM IR, stack object, constant or jump table.
///
/// It needn't do the same: it is a candidate for a reducer, like any other.
pub fn standalone(function: &Function) -> Function {
    let mut loose = function.clone();
    loose.detach();
    loose.forget_stack_objects();
    let is_kept = |key: &str| key == "frameInfo" || function.property(key).is_some();
    loose.attributes.retain(|attribute| is_kept(&attribute.key));
    super::attributes::drop_numbered_attributes(&mut loose);
    for block in &mut loose.blocks {
        block.instructions.retain(|i| i.name() != "CFI_INSTRUCTION" && i.name() != "EH_LABEL");
        block.instructions.iter_mut().for_each(cut_loose);
        spell_out_indirect_jump(function, block);
    }
    loose
}

fn cut_loose(instruction: &mut Instruction) {
    if instruction.operation() != Operation::Annotation {
        instruction.trailer = None;
    }
    let (specs, is_assembly) = (&instruction.opcode.facts().operands, instruction.is_assembly());
    for (index, operand) in instruction.operands.iter_mut().enumerate() {
        *operand = match (&*operand, specs.get(index)) {
            _ if operand.is_stack_object() => RegOperand::read(PhysReg::SP).into(),
            (_, Some(OperandSpec::Imm(_))) if operand.is_symbolic() => Operand::Imm(0),
            (Operand::Symbol(_), _) if is_assembly && index == 0 => continue,
            (Operand::Text(text) | Operand::Symbol(text), _) if operand.is_symbolic() => {
                external(text)
            }
            _ => continue,
        };
    }
}

/// An external symbol in place of any other address, with the same target flags.
fn external(address: &str) -> Operand {
    let flags = address.strip_prefix("target-flags(").and_then(|rest| rest.split_once(") "));
    let name = flags.map_or(address, |(_, name)| name);
    let name: String = name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').collect();
    let name =
        if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("s{name}") };
    match flags {
        Some((flags, _)) => Operand::Text(format!("target-flags({flags}) &{name}").into()),
        None => Operand::Symbol(format!("&{name}").into()),
    }
}

/// Tests one bit of the address for each successor, so that every edge stays.
fn spell_out_indirect_jump(function: &Function, block: &mut Block) {
    let is_indirect =
        |last: &&Instruction| last.operation() == Operation::Jump && last.target().is_none();
    let address =
        block.instructions.last().filter(is_indirect).and_then(|last| last.reads().next());
    let address = address
        .filter(|address| function.try_lanes(address).is_some_and(|lanes| lanes.shape == Shape::X));
    let Some(address) =
        address.map(|address| RegOperand { ends_value: false, implicit: false, ..*address })
    else {
        return;
    };
    let Some(((last, _), others)) =
        block.listed_successors.as_ref().and_then(|all| all.split_last())
    else {
        return;
    };
    block.instructions.pop();
    for (bit, (target, _)) in (0..64).cycle().zip(others) {
        let operands = vec![address.into(), Operand::Imm(bit), Operand::Block(*target)];
        block.instructions.push(Instruction::new(Opcode::named("TBZX"), operands));
    }
    block.instructions.push(jump(*last));
}
