//! Instructions without an exact meaning, and operands that are kept as text.

use std::ops::Range;

use crate::opcode::{OperandSpec, SideEffects};
use crate::{Function, Instruction, InstructionFlags, Opcode, Operand, Operation};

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

    /// The system register that it names, such as `$fpcr`, and whether it is a def.
    pub fn system_register(&self) -> Option<(&str, bool)> {
        let Self::Text(text) = self else { return None };
        let name = text.rsplit(' ').next().filter(|name| is_system_register(name))?;
        Some((name, text.starts_with("def ") || text.starts_with("implicit-def ")))
    }
}

impl Function {
    /// Whether anything in it may write `$fpcr`. If not, LLVM moves floating point across any call.
    pub fn may_change_rounding(&self) -> bool {
        /// The functions of `<fenv.h>` that set the mode start so.
        const SETTERS: [&str; 3] = ["feset", "feupdate", "fehold"];
        let may_change = |operand: &Operand| match operand {
            Operand::Symbol(text) => {
                SETTERS.iter().any(|name| text.contains(name))
                    || text.to_ascii_lowercase().contains("fpcr")
            }
            _ => operand.system_register() == Some(("$fpcr", true)),
        };
        self.declaration.has("strictfp")
            || self
                .instructions()
                .any(|own| own.name().starts_with("MSR") || own.operands.iter().any(may_change))
    }
}

impl Instruction {
    /// The same as [`Self::side_effects`].
    pub fn conduct(&self) -> Option<SideEffects> {
        self.side_effects()
    }

    /// What it may do, if its opcode is opaque.
    pub fn side_effects(&self) -> Option<SideEffects> {
        let mut effects = self.opcode.side_effects()?;
        if self.is_assembly() {
            effects = self.assembly_side_effects();
        }
        let mut system = self.operands.iter().filter_map(Operand::system_register);
        // Before LLVM 16, floating point neither reads `$fpcr` nor counts as raising exceptions.
        let raises = effects.may_raise
            && !self.flags.has(InstructionFlags::NO_EXCEPTION)
            && system.clone().any(|(name, _)| name == "$fpcr");
        effects.may_raise &= !raises
            && !self.flags.has(InstructionFlags::NO_EXCEPTION)
            && !effects.lists_control_register;
        effects.calls |= self.mask().is_some();
        // What takes an exception may have arguments, as a call has.
        effects.is_variadic |=
            effects.calls || matches!(self.name(), "SVC" | "HVC" | "SMC" | "BRK" | "HLT");
        let acquires =
            || ["LDAP", "LDIAP", "LDLAR"].iter().any(|start| self.name().starts_with(start));
        effects.has_side_effects |= raises
            || system.any(|(_, is_def)| is_def)
            || effects.loads && (self.ordering().is_some() || acquires());
        Some(effects)
    }

    /// Whether it is a conditional branch other than B.cond, CBZ, TBZ and their inverses.
    pub fn is_opaque_branch(&self) -> bool {
        matches!(self.operation(), Operation::Branch(_)) && self.opcode.side_effects().is_some()
    }

    /// Whether it enters or leaves SME's streaming mode, which changes the length of vectors.
    pub fn changes_streaming_mode(&self) -> bool {
        // The first operand is 2 where only the matrix storage is switched.
        self.operation() == Operation::Unknown
            && (self.name().starts_with("MSRpstate")
                && !self.name().starts_with("MSRpstateImm")
                && self.operands.first() != Some(&Operand::Imm(2))
                || self.operands.iter().any(|own| own.system_register() == Some(("$vg", true))))
    }

    /// Whether the zero register, as operand `index`, may mean something else than the number zero or
    /// a result that is thrown away.
    pub fn minds_zero_register(&self, index: usize) -> bool {
        /// Pseudo-instructions that only put their inputs into real ones.
        const PLAIN: [&str; 8] = [
            "CMP_SWAP",
            "FAKE_USE",
            "INLINEASM",
            "MOPSMemorySet",
            "MSR_",
            "STACKMAP",
            "STATEPOINT",
            "StoreSwift",
        ];
        let (Some(effects), name) = (self.opcode.side_effects(), self.name()) else { return false };
        if self.reg(index).is_def {
            // An atomic whose result goes there is a store, which acquires nothing. What a
            // pseudo-instruction becomes may read its result back.
            let is_exclusive = ["ST", "LDX", "LDAX"].iter().any(|start| name.starts_with(start));
            return effects.is_pseudo && !name.starts_with("READ_REGISTER")
                || self.is_assembly()
                || effects.loads && effects.stores && !is_exclusive;
        }
        let is_plain =
            PLAIN.iter().any(|start| name.starts_with(start)) || name.contains("_PSEUDO");
        name.ends_with("_POST") || effects.is_pseudo && !is_plain && !name.starts_with("CB")
    }

    /// Whether it matters which register the explicit operand `index` is, and not only what it holds.
    pub fn is_fixed_register(&self, index: usize) -> bool {
        let is_renamable = self.operands[index].reg().is_some_and(|own| own.renamable);
        self.is_chosen_register(index) && !is_renamable
            || self.explicit_arguments().contains(&index)
    }

    /// The places of a call's arguments, for the opcodes that don't list them as implicit.
    fn explicit_arguments(&self) -> Range<usize> {
        const ANY_REGISTER_CONVENTION: i64 = 13;
        let first =
            self.explicit().iter().take_while(|o| o.reg().is_some_and(|o| o.is_def)).count();
        let number = |at: usize| {
            let found = self.operands.get(first + at).and_then(Operand::imm);
            found.map_or(0, |number| (number as usize).min(self.operands.len()))
        };
        let is_patchable =
            || self.operands.get(first + 4) != Some(&Operand::Imm(ANY_REGISTER_CONVENTION));
        let start = match self.name() {
            "STATEPOINT" => return first + 4..first + 4 + number(2),
            "PATCHPOINT" if is_patchable() => return first + 5..first + 5 + number(3),
            "BLR_BTI" => 1,
            // The callee follows the runtime's function and, in later versions, a number.
            "BLR_RVMARKER" => {
                2 + usize::from(self.operands.get(1).and_then(Operand::imm).is_some())
            }
            "BLRA_RVMARKER" => {
                5 + usize::from(self.operands.get(1).and_then(Operand::imm).is_some())
            }
            "BLRA" => 4,
            _ => return 0..0,
        };
        start..self.operands.len()
    }

    /// The places of each tied def and the use that it is tied to.
    pub fn ties(&self) -> impl Iterator<Item = (usize, usize)> {
        self.opcode.facts().ties().chain(self.spelt_ties())
    }

    /// Those that its opcode doesn't imply, and that MIR spells out as `tied-def`.
    pub(crate) fn spelt_ties(&self) -> impl Iterator<Item = (usize, usize)> {
        self.assembly_ties().chain(self.statepoint_ties())
    }

    /// Forgets what the table says of an opaque opcode whose operands don't fit it: in the LLVM
    /// that printed them, the name may stand for something else.
    pub(crate) fn distrust_misfit(&mut self) {
        let Some(effects) = self.opcode.side_effects().filter(|effects| !effects.ends_block) else {
            return;
        };
        let (specs, explicit) = (&self.opcode.facts().operands, self.explicit());
        let fits = |(spec, operand): (&OperandSpec, &Operand)| match (spec, operand) {
            (OperandSpec::Reg(spec), Operand::Reg(operand)) => spec.is_def == operand.is_def,
            (OperandSpec::Reg(spec), _) => {
                operand.is_stack_object() && !spec.is_def && spec.tied_to.is_none()
            }
            (_, operand) => effects.is_variadic || operand.reg().is_none(),
        };
        let has_all =
            explicit.len() == specs.len() || effects.is_variadic && explicit.len() > specs.len();
        if self.opcode != Opcode::UNKNOWN && !(has_all && specs.iter().zip(explicit).all(fits)) {
            self.unknown_name = Some(self.name().into());
            self.opcode = Opcode::UNKNOWN;
        }
    }
}
