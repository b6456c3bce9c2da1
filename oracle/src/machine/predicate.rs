//! What is known of the SVE instructions that make or test a predicate.
//!
//! Which elements come out true stays opaque. Which can't, and the flags, are exact.

use copyproof_mir::{Function, Instruction, Opcode, Operation, PhysReg, RegOperand, Shape};

use super::{Input, Machine, UndefAliases};
use crate::semantics::{Computation, Port, PredicateOp};

/// Each also has a form with an S, which sets the flags.
const LOGIC: [&str; 12] = [
    "AND_PPzPP",
    "BIC_PPzPP",
    "EOR_PPzPP",
    "NAND_PPzPP",
    "NOR_PPzPP",
    "ORN_PPzPP",
    "ORR_PPzPP",
    "BRKA_PPzP",
    "BRKB_PPzP",
    "BRKPA_PPzPP",
    "BRKPB_PPzPP",
    "RDFFR_PPz",
];

pub(super) struct Recipe {
    /// The name of the form that computes the same predicate and sets no flags.
    pub(super) name: String,
    kind: Kind,
    element_bytes: u8,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Test,
    AllTrue,
    /// Every element is active.
    Ungoverned,
    /// The first input says which elements are active. The others come out false.
    Governed,
}

impl Recipe {
    pub(super) fn of(function: &Function, instruction: &Instruction) -> Option<Self> {
        let is_predicate = |index: usize| {
            let operand = instruction.explicit().get(index).and_then(|operand| operand.reg());
            operand.is_some_and(|operand| function.shape(operand) == Shape::P)
        };
        let (mnemonic, form) = is_predicate(0).then(|| instruction.name().split_once('_'))??;
        let sets_flags = instruction.defs().any(|def| def.phys() == Some(PhysReg::NZCV));
        if sets_flags != instruction.opcode.facts().sets_flags()
            && instruction.opcode != Opcode::UNKNOWN
        {
            return None;
        }
        let sizes = ["B", "H", "S", "D"];
        let element = sizes.iter().position(|size| form.rsplit('_').next() == Some(size));
        let plain = format!("{}_{form}", mnemonic.strip_suffix('S').unwrap_or(mnemonic));
        let is_logic = LOGIC.contains(&plain.trim_end_matches("_REAL"));
        let compares = mnemonic.starts_with("CMP") || mnemonic.ends_with("MATCH");
        let kind = match mnemonic {
            "PTEST" if is_predicate(1) => Kind::Test,
            "PTRUE" if form.len() == 1 && instruction.operands.get(1)?.imm() == Some(31) => {
                Kind::AllTrue
            }
            _ if mnemonic.starts_with("WHILE") && form.starts_with('P') && element.is_some() => {
                Kind::Ungoverned
            }
            _ if (is_logic || compares && element.is_some()) && is_predicate(1) => Kind::Governed,
            _ => return None,
        };
        let name = if is_logic { plain } else { instruction.name().into() };
        Some(Self { name, kind, element_bytes: 1 << element.unwrap_or(0) })
    }

    /// Replaces the opaque `values` of `defs`.
    pub(super) fn refine<M: Machine>(
        &self,
        machine: &mut M,
        inputs: &[Input<M::Word>],
        defs: &[RegOperand],
        values: &mut [M::Word],
    ) {
        let mut compute = |op, words: &[&M::Word]| {
            let computation = Computation {
                operation: Operation::Unknown,
                port: Port::Predicate(op),
                bits: if op == PredicateOp::Test { 4 } else { 128 },
                immediates: [0; 3],
                promises: Default::default(),
            };
            let words: Vec<_> =
                words.iter().map(|word| Input { word: (*word).clone(), bits: 128 }).collect();
            machine.compute(&computation, &words, UndefAliases::NONE)
        };
        let elements = compute(PredicateOp::AllTrue(self.element_bytes), &[]);
        let active = match self.kind {
            Kind::Test => inputs[0].word.clone(),
            Kind::Governed => compute(PredicateOp::And, &[&inputs[0].word, &elements]),
            Kind::AllTrue | Kind::Ungoverned => elements,
        };
        let result = match self.kind {
            Kind::Test => inputs[1].word.clone(),
            Kind::AllTrue => active.clone(),
            _ => compute(PredicateOp::And, &[&active, &values[0]]),
        };
        for (def, value) in defs.iter().zip(values) {
            *value = match def.phys() {
                Some(PhysReg::NZCV) => compute(PredicateOp::Test, &[&active, &result]),
                _ => result.clone(),
            };
        }
    }
}
