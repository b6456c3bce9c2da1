//! The opcode, flags and operands of one instruction.

use std::ops::RangeInclusive;

use super::{Dialect, LATER};
use crate::tables::{self, Kind};
use crate::{Instruction, InstructionFlags, Opcode, Operand, Operation};

/// Two names of one opcode. Each version has one of them.
const RENAMED: [[&str; 2]; 10] = [
    ["CPYi8", "DUPi8"],
    ["CPYi16", "DUPi16"],
    ["CPYi32", "DUPi32"],
    ["CPYi64", "DUPi64"],
    ["CompilerBarrier", "MEMBARRIER"],
    ["STGOffset", "STGi"],
    ["STZGOffset", "STZGi"],
    ["ST2GOffset", "ST2Gi"],
    ["STZ2GOffset", "STZ2Gi"],
    ["TCRETURNriBTI", "TCRETURNrix16x17"],
];

/// The flags that some versions refuse, with those that read each. None reads the last three,
/// although llc prints them.
const FLAGS: [(&str, Option<RangeInclusive<u32>>); 10] = [
    ("unpredictable", Some(17..=LATER)),
    ("nneg", Some(19..=LATER)),
    ("disjoint", Some(19..=LATER)),
    ("samesign", Some(20..=LATER)),
    ("nusw", Some(21..=LATER)),
    ("inbounds", Some(22..=LATER)),
    ("lr-split", Some(23..=LATER)),
    ("nomerge", None),
    ("noconvergent", None),
    ("nonnull", None),
];

/// The system registers that opcodes have come to list among their implicit operands.
const LISTED_LATER: [&str; 5] = ["fpcr", "fpsr", "fpmr", "vg", "ffr"];

impl Dialect {
    pub(super) fn convert_instruction(self, instruction: &mut Instruction) {
        if let Some(name) = self.other_name(instruction.name()) {
            (instruction.opcode, instruction.unknown_name) = Opcode::with_spelling(name);
        }
        if !instruction.flags.is_empty() {
            self.drop_flags(&mut instruction.flags);
        }
        match instruction.operation() {
            Operation::SubregToReg => self.convert_subreg_to_reg(instruction),
            Operation::Annotation => return,
            _ if instruction.is_assembly() => self.convert_assembly(instruction),
            _ => {}
        }
        instruction.operands.retain(|operand| !self.lacks_register_of(operand));
        self.add_system_registers(instruction);
        self.convert_memory_operands(instruction);
    }

    /// The name that this version gives the opcode `name`, if that is another.
    pub(super) fn other_name(self, name: &str) -> Option<&'static str> {
        let names = RENAMED.iter().find(|names| names.contains(&name))?;
        names.iter().copied().find(|own| *own != name && !self.lacks(Kind::Opcode, own))
    }

    fn drop_flags(self, flags: &mut InstructionFlags) {
        for (name, versions) in &FLAGS {
            if !versions.as_ref().is_some_and(|versions| self.is_among(versions)) {
                *flags = flags.without(InstructionFlags::from_name(name).expect("a known flag"));
            }
        }
    }

    /// Up to LLVM 22 its first input is an immediate, which nothing reads.
    fn convert_subreg_to_reg(self, instruction: &mut Instruction) {
        match (instruction.operands.get(1), self.version >= 23) {
            (Some(Operand::Imm(_)), true) => _ = instruction.operands.remove(1),
            (Some(Operand::Reg(_)), false) => instruction.operands.insert(1, Operand::Imm(0)),
            _ => {}
        }
    }

    fn lacks_register_of(self, operand: &Operand) -> bool {
        let Operand::Text(text) = operand else { return false };
        let name = text.rsplit_once('$').filter(|_| operand.is_implicit());
        name.is_some_and(|(_, name)| self.lacks(Kind::Register, name))
    }

    /// llc refuses an instruction that lacks an implicit operand of its opcode.
    fn add_system_registers(self, instruction: &mut Instruction) {
        if instruction.opcode.side_effects().is_none()
            && instruction.operation() != Operation::CallFrame
        {
            return;
        }
        let fact = tables::section(Kind::Opcode).find(instruction.name(), self.version);
        let implicit = fact.and_then(|fact| fact.detail.rsplit('|').next()).unwrap_or_default();
        for word in implicit.split_whitespace() {
            let (name, is_def) = (word.trim_start_matches('='), word.starts_with('='));
            let mut present = instruction.operands.iter().filter_map(Operand::system_register);
            if LISTED_LATER.contains(&name)
                && !present.any(|own| (&own.0[1..], own.1) == (name, is_def))
            {
                let kind = if is_def { "implicit-def" } else { "implicit" };
                instruction.operands.push(Operand::Text(format!("{kind} ${name}").into()));
                // Floating point that didn't read `$fpcr` raised no exception that anyone saw.
                if name == "fpcr" && !is_def {
                    instruction.flags.set(InstructionFlags::NO_EXCEPTION);
                }
            }
        }
    }

    fn convert_memory_operands(self, instruction: &mut Instruction) {
        let has_scalable = self.version >= 20;
        let is_refused = |access: &crate::MemoryOperand| {
            access.is_scalable && !has_scalable || access.has_extended_type() && self.version < 23
        };
        if instruction.memory_operands().any(|access| is_refused(&access)) {
            let convert = |access: crate::MemoryOperand| match is_refused(&access) {
                true => access.with_plain_size(has_scalable),
                false => access.to_string(),
            };
            let accesses: Vec<_> = instruction.memory_operands().map(convert).collect();
            let metadata = instruction.split_trailer().0.to_string();
            instruction.set_trailer(&metadata, &accesses);
        }
    }
}
