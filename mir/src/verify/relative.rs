//! Rules that differ from one version of LLVM to the next, or that LLVM itself is lax about.
//!
//! Breaking one is no flaw by itself. It is one in a result, if the original has none like it.

use super::operands::is_in_class;
use super::{Flaw, Rule};
use crate::{Bank, Function, Instruction, Opcode, PhysReg, RegOperand, Unit};

#[derive(Clone, Copy, PartialEq)]
enum Misfit {
    /// The operand at this place isn't in the class that LLVM's table gives it.
    Class(usize),
    /// The table says that the opcode writes this register.
    MissingDef(Option<PhysReg>),
    /// No instruction moves between `$sp` and the other register.
    StackPointerCopy,
}

/// The first misfit of `result` that `original` lacks.
pub fn new_misfit(original: &Function, result: &Function) -> Option<Flaw> {
    let mut known = None;
    result.located().find_map(|(at, instruction)| {
        let misfit = misfits(result, instruction).into_iter().find(|misfit| {
            !known
                .get_or_insert_with(|| all_misfits(original))
                .contains(&(instruction.opcode, *misfit))
        })?;
        let problem = match misfit {
            Misfit::Class(index) => {
                format!("{} is not in its operand's class", result.show_reg(instruction.reg(index)))
            }
            Misfit::MissingDef(reg) => format!("`implicit-def {}` is missing", reg?),
            Misfit::StackPointerCopy => "no instruction can do this copy".into(),
        };
        let (shown, block) = (result.show(instruction), result.blocks[at.block].number);
        let message = format!("{problem}, at `{shown}` in bb.{block}");
        Some(Flaw { rule: Rule::RegisterClass, message, position: instruction.position })
    })
}

fn all_misfits(function: &Function) -> Vec<(Opcode, Misfit)> {
    let of = |i: &Instruction| misfits(function, i).into_iter().zip(std::iter::repeat(i.opcode));
    function.instructions().flat_map(of).map(|(misfit, opcode)| (opcode, misfit)).collect()
}

fn misfits(function: &Function, instruction: &Instruction) -> Vec<Misfit> {
    if instruction.opcode == Opcode::COPY {
        let (to, from) = (instruction.reg(0), instruction.reg(1));
        let is_stack = |operand: &RegOperand| operand.units().contains(Unit::SP);
        let is_vector = |operand| function.shape(operand).bank == Bank::Vector;
        let has_none = is_stack(from) && is_vector(to)
            || is_stack(to) && (is_vector(from) || from.units().contains(Unit::ZERO));
        return has_none.then_some(Misfit::StackPointerCopy).into_iter().collect();
    }
    if instruction.opcode.conduct().is_none() {
        return Vec::new();
    }
    let outside = instruction.indexed_regs().filter(|(index, operand)| {
        instruction.spec(*index).is_some_and(|spec| !is_in_class(function, spec, operand))
    });
    let missing = instruction.opcode.facts().implicit.iter().filter(|required| {
        let is_masked =
            instruction.mask().is_some_and(|mask| mask.destroyed().contains_all(required.units()));
        required.is_def && !is_masked && instruction.defs().all(|def| def.reg != required.reg)
    });
    let outside = outside.map(|(index, _)| Misfit::Class(index));
    outside.chain(missing.map(|required| Misfit::MissingDef(required.phys()))).collect()
}
