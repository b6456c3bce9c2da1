//! Instructions without an exact meaning, and operands that are kept as text.

use crate::opcode::{Conduct, OperandSpec};
use crate::{Instruction, InstructionFlags, Opcode, Operand};

/// How the operands start that stand for a number or an address which no pass can change.
const CONSTANTS: [&str; 8] = [
    "%stack.",
    "%fixed-stack.",
    "%const.",
    "%jump-table.",
    "target-flags(",
    "blockaddress(",
    "<mcsymbol",
    "!",
];

/// Whether `name` is a register that is never allocated or copied: one that controls floating
/// point or SVE, or the matrix storage.
pub(crate) fn is_system_register(name: &str) -> bool {
    ["$fpcr", "$fpsr", "$fpmr", "$ffr", "$vg", "$zt0"].contains(&name) || name.starts_with("$za")
}

impl Operand {
    /// Whether it is an address or the like, which only the linker or the frame's layout decides.
    pub fn is_symbolic(&self) -> bool {
        match self {
            Self::Text(text) => CONSTANTS.iter().any(|start| text.starts_with(start)),
            other => matches!(other, Self::Symbol(_)),
        }
    }

    pub fn is_stack_object(&self) -> bool {
        matches!(self, Self::Text(text) if CONSTANTS[..2].iter().any(|s| text.starts_with(s)))
    }

    /// The system register that it names, such as `$fpcr`, and whether it is a def.
    pub fn system_register(&self) -> Option<(&str, bool)> {
        let Self::Text(text) = self else { return None };
        let name = text.rsplit(' ').next().filter(|name| is_system_register(name))?;
        Some((name, text.starts_with("def ") || text.starts_with("implicit-def ")))
    }
}

impl Instruction {
    /// What it may do, if its opcode is opaque.
    pub fn conduct(&self) -> Option<Conduct> {
        let mut conduct = self.opcode.conduct()?;
        if self.is_assembly() {
            conduct = self.assembly_conduct();
        }
        let mut system = self.operands.iter().filter_map(Operand::system_register);
        // Before LLVM 16, floating point neither reads `$fpcr` nor counts as raising exceptions.
        let raises = conduct.may_raise
            && !self.flags.has(InstructionFlags::NO_EXCEPTION)
            && system.clone().any(|(name, _)| name == "$fpcr");
        conduct.calls |= self.mask().is_some();
        conduct.is_variadic |= conduct.calls;
        conduct.has_side_effects |= raises
            || system.any(|(_, is_def)| is_def)
            || conduct.loads && self.ordering().is_some();
        Some(conduct)
    }

    /// The places of each tied def and the use that it is tied to.
    pub fn ties(&self) -> impl Iterator<Item = (usize, usize)> {
        self.opcode.facts().ties().chain(self.assembly_ties())
    }

    /// Forgets what the table says of an opaque opcode whose operands don't fit it: in the LLVM
    /// that printed them, the name may stand for something else.
    pub(crate) fn distrust_misfit(&mut self) {
        let Some(conduct) = self.opcode.conduct().filter(|conduct| !conduct.ends_block) else {
            return;
        };
        let (specs, explicit) = (&self.opcode.facts().operands, self.explicit());
        let fits = |(spec, operand): (&OperandSpec, &Operand)| match (spec, operand) {
            (OperandSpec::Reg(spec), Operand::Reg(operand)) => spec.is_def == operand.is_def,
            (OperandSpec::Reg(spec), _) => {
                operand.is_stack_object() && !spec.is_def && spec.tied_to.is_none()
            }
            (_, operand) => conduct.is_variadic || operand.reg().is_none(),
        };
        let has_all =
            explicit.len() == specs.len() || conduct.is_variadic && explicit.len() > specs.len();
        if self.opcode != Opcode::UNKNOWN && !(has_all && specs.iter().zip(explicit).all(fits)) {
            self.unknown_name = Some(self.name().into());
            self.opcode = Opcode::UNKNOWN;
        }
    }
}
