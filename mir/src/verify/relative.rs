//! Rules that differ from one version of LLVM to the next, or that LLVM itself is lax about.
//!
//! Breaking one is no flaw by itself. It is one in a result, if the original has none like it.

use rustc_hash::FxHashSet;

use super::operands::is_in_class;
use super::{Diagnostic, Flaw, Problem};
use crate::{Function, Instruction, Opcode, RegOperand};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Misfit {
    /// The operand at this place isn't in the class that LLVM's table gives it.
    Class(usize),
    /// The table says that the opcode has this def.
    HiddenDef(RegOperand),
    ImpossibleCopy,
}

/// What [`diagnose_change`] finds, in words.
pub fn new_misfit(original: &Function, result: &Function) -> Option<Flaw> {
    Some(diagnose_change(original, result)?.render(result))
}

/// The first such rule that `result` breaks and `original` keeps. Both must have a meaning.
pub fn diagnose_change(original: &Function, result: &Function) -> Option<Diagnostic> {
    let mut known = None;
    result.located().find_map(|(at, instruction)| {
        let misfit = misfits(result, instruction).into_iter().find(|misfit| {
            !known
                .get_or_insert_with(|| all_misfits(original))
                .contains(&(instruction.opcode, *misfit))
        })?;
        let problem = match misfit {
            Misfit::Class(index) => Problem::WrongOpaqueClass(*instruction.reg(index)),
            Misfit::HiddenDef(def) => Problem::HiddenDef(def),
            Misfit::ImpossibleCopy => Problem::ImpossibleCopy,
        };
        Some(Diagnostic::at(at, problem))
    })
}

fn all_misfits(function: &Function) -> FxHashSet<(Opcode, Misfit)> {
    let of = |i: &Instruction| misfits(function, i).into_iter().zip(std::iter::repeat(i.opcode));
    function.instructions().flat_map(of).map(|(misfit, opcode)| (opcode, misfit)).collect()
}

fn misfits(function: &Function, instruction: &Instruction) -> Vec<Misfit> {
    if instruction.opcode == Opcode::COPY {
        let [to, from] = [0, 1].map(|place| function.lanes(instruction.reg(place)));
        return (!to.can_be_copied_from(&from))
            .then_some(Misfit::ImpossibleCopy)
            .into_iter()
            .collect();
    }
    if instruction.opcode.side_effects().is_none() {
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
    outside.chain(missing.map(|required| Misfit::HiddenDef(*required))).collect()
}
