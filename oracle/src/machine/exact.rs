//! Opaque opcodes whose results are known all the same, because passes rely on their meaning.

use copyproof_mir::opcode::SideEffects;
use copyproof_mir::{Instruction, Location, Opcode, Operand};

use super::opaque::{identity, unknown};
use super::step::computation;
use super::{Input, Machine, Program, Reading, UndefAliases};
use crate::semantics::{Computation, Port};

/// What the exact opcode `name` computes, at this width.
fn like(name: &str, bits: u8) -> Computation {
    let operation = Opcode::named(name).facts().operation;
    Computation { operation, ..Computation::of_port(Port::Result(0), bits) }
}

/// The flags that compare two floating-point numbers.
fn float_compare(instruction: &Instruction) -> Computation {
    let size = instruction.name().trim_end_matches("rr").chars().last();
    let compare = unknown(Port::Opaque { output: 0, commutes: false }, 4, identity(("FCMP", size)));
    Computation { promises: instruction.flags.assumptions(), ..compare }
}

impl Program<'_> {
    /// The pieces of the result, from those of the operands.
    pub(super) fn exact_results<M: Machine>(
        &self,
        machine: &mut M,
        at: Location,
        (name, effects): (&str, SideEffects),
        inputs: &[Input<M::Word>],
    ) -> Option<Vec<M::Word>> {
        let instruction = &self.function[at];
        let is_quiet = !effects.may_raise && !effects.is_observed() && !self.may_round_otherwise;
        let (computation, inputs) = match (name, inputs) {
            // With one source twice, an OR is a copy.
            ("ORR_ZZZ", [_, _, _, _]) => return Some(disjunction(machine, inputs)),
            // The first input says which elements are active.
            ("ORR_PPzPP", [_, sources @ ..]) if sources.len() == 2 => {
                return Some(disjunction(machine, sources));
            }
            // It becomes BSL, BIT or BIF, whichever suits the registers that it gets.
            ("BSPv8i8" | "BSPv16i8", [mask, _, _]) => {
                (like("BSLv16i8", mask.bits), inputs.to_vec())
            }
            // A compare may be rewritten so that only the flags of this condition stay.
            ("FCSELHrrr" | "FCSELSrrr" | "FCSELDrrr", [first, second, _]) => {
                let code = instruction.explicit().last().and_then(Operand::imm)?;
                let word = self.flags_condition(machine, instruction, code & 15);
                let inputs = vec![first.clone(), second.clone(), Input { word, bits: 1 }];
                (Computation::select(first.bits), inputs)
            }
            ("FCMPHrr" | "FCMPSrr" | "FCMPDrr", [_, _]) if is_quiet => {
                (float_compare(instruction), inputs.to_vec())
            }
            ("FCCMPHrr" | "FCCMPSrr" | "FCCMPDrr", [_, _, _]) if is_quiet => {
                let [.., Operand::Imm(flags), Operand::Imm(code)] = *instruction.explicit() else {
                    return None;
                };
                let compared =
                    machine.compute(&float_compare(instruction), &inputs[..2], UndefAliases::NONE);
                let otherwise = Computation { immediates: [flags, 0, 0], ..like("MOVi32imm", 32) };
                let otherwise = machine.compute(&otherwise, &[], UndefAliases::NONE);
                let holds = self.flags_condition(machine, instruction, code & 15);
                let inputs = [(compared, 4), (otherwise, 4), (holds, 1)];
                (Computation::select(4), inputs.map(|(word, bits)| Input { word, bits }).into())
            }
            (_, []) if !effects.is_observed() => {
                return self.address(machine, at).map(|word| vec![word]);
            }
            _ => return None,
        };
        Some(vec![machine.compute(&computation, &inputs, UndefAliases::NONE)])
    }

    /// What ADRP gives, and the pseudo-instructions that become an ADRP and one instruction more.
    fn address<M: Machine>(&self, machine: &mut M, at: Location) -> Option<M::Word> {
        let instruction = &self.function[at];
        let mut page = |symbol: &Operand| {
            let page = unknown(
                Port::Opaque { output: 0, commutes: false },
                64,
                identity(("ADRP", symbol)),
            );
            [Input { word: machine.compute(&page, &[], UndefAliases::NONE), bits: 64 }]
        };
        let real =
            |name, operands: &[Operand]| Instruction::new(Opcode::named(name), operands.into());
        match (instruction.name(), instruction.explicit()) {
            ("ADRP", [_, symbol]) => Some(page(symbol)[0].word.clone()),
            (name, [_, high @ Operand::Text(text), low])
                if name.starts_with("MOVaddr") && !text.contains("aarch64-tagged") =>
            {
                let (page, sum) = (page(high), real("ADDXri", &[low.clone(), Operand::Imm(0)]));
                Some(machine.compute(
                    &computation(&sum, Port::Result(0), 64),
                    &page,
                    UndefAliases::NONE,
                ))
            }
            ("LOADgot", [_, Operand::Text(text)])
                if self.is_constant_load(at) && !self.function.declaration.has_short_pointers() =>
            {
                let (kind, symbol) = text.strip_prefix("target-flags(")?.split_once(')')?;
                let [high, low] = match kind {
                    "aarch64-got" => {
                        ["aarch64-page, aarch64-got", "aarch64-pageoff, aarch64-got, aarch64-nc"]
                    }
                    "aarch64-tls" => {
                        ["aarch64-page, aarch64-tls", "aarch64-pageoff, aarch64-nc, aarch64-tls"]
                    }
                    _ => return None,
                };
                let part = |flags| Operand::Text(format!("target-flags({flags}){symbol}").into());
                let (page, load) = (page(&part(high)), real("LDRXui", &[part(low)]));
                let entry = machine.compute(
                    &computation(&load, Port::Address, 64),
                    &page,
                    UndefAliases::NONE,
                );
                machine.load(&entry, 1, 8, Reading::Constant).pop()
            }
            _ => None,
        }
    }
}

/// Of the pieces in the first half of `inputs` and those in the second.
fn disjunction<M: Machine>(machine: &mut M, inputs: &[Input<M::Word>]) -> Vec<M::Word> {
    let (left, right) = inputs.split_at(inputs.len() / 2);
    let wide = |input: &Input<M::Word>| Input { word: input.word.clone(), bits: 128 };
    let or = like("ORRv16i8", 128);
    let piece = |(a, b)| machine.compute(&or, &[wide(a), wide(b)], UndefAliases::NONE);
    left.iter().zip(right).map(piece).collect()
}
