//! Opaque opcodes whose results are known all the same, because passes rely on their meaning.

use copyproof_mir::{Instruction, Opcode, Operand};

use super::{Input, Machine, Program, UndefAliases};
use crate::semantics::{Computation, Port};

/// What the exact opcode `name` computes, at this width.
fn like(name: &str, bits: u8) -> Computation {
    let operation = Opcode::named(name).facts().operation;
    Computation { operation, ..Computation::of_port(Port::Result(0), bits) }
}

impl Program<'_> {
    /// The pieces of the result, from those of the operands.
    pub(super) fn exact_results<M: Machine>(
        &self,
        machine: &mut M,
        instruction: &Instruction,
        name: &str,
        inputs: &[Input<M::Word>],
    ) -> Option<Vec<M::Word>> {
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
                (like("CSELXr", first.bits), inputs)
            }
            _ => return None,
        };
        Some(vec![machine.compute(&computation, &inputs, UndefAliases::NONE)])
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
