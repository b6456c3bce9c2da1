//! What is known of the SVE instructions that make or test a predicate.
//!
//! Which elements come out true stays opaque. Which can't, and the flags, are exact.

use copyproof_mir::{Function, Instruction, Opcode, PhysReg, RegOperand, Shape};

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
    Test(PredicateOp),
    AllTrue,
    /// Its result says which elements are active.
    SelfGoverned,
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
            "PTEST" if is_predicate(1) => Kind::Test(match form {
                "PP" => PredicateOp::Test,
                "PP_ANY" => PredicateOp::TestFor(2),
                "PP_FIRST" => PredicateOp::TestFor(3),
                _ => return None,
            }),
            "PTRUE" | "PTRUES" if form.len() == 1 => match instruction.operands.get(1)?.imm()? {
                31 => Kind::AllTrue,
                _ => Kind::SelfGoverned,
            },
            "BRKN" | "BRKNS" => Kind::Ungoverned,
            _ if mnemonic.starts_with("WHILE") && form.starts_with('P') && element.is_some() => {
                Kind::Ungoverned
            }
            _ if (is_logic || compares && element.is_some()) && is_predicate(1) => Kind::Governed,
            _ => return None,
        };
        let has_two_forms =
            is_logic || ["PTRUE", "BRKN"].iter().any(|own| mnemonic.starts_with(own));
        let name =
            if has_two_forms { plain.trim_end_matches("_REAL") } else { instruction.name() }.into();
        Some(Self { name, kind, element_bytes: 1 << element.unwrap_or(0) })
    }

    /// The values of `defs`, from the opaque `values` of those that are explicit.
    pub(super) fn refine<M: Machine>(
        &self,
        machine: &mut M,
        inputs: &[Input<M::Word>],
        defs: &[RegOperand],
        values: &[M::Word],
    ) -> Vec<M::Word> {
        let mut compute = |op, words: &[&M::Word]| {
            let is_test = matches!(op, PredicateOp::Test | PredicateOp::TestFor(_));
            let computation =
                Computation::of_port(Port::Predicate(op), if is_test { 4 } else { 128 });
            let words: Vec<_> =
                words.iter().map(|word| Input { word: (*word).clone(), bits: 128 }).collect();
            machine.compute(&computation, &words, UndefAliases::NONE)
        };
        let elements = compute(PredicateOp::AllTrue(self.element_bytes), &[]);
        let active = match self.kind {
            Kind::Test(_) => inputs[0].word.clone(),
            Kind::Governed => compute(PredicateOp::And, &[&inputs[0].word, &elements]),
            Kind::SelfGoverned => compute(PredicateOp::And, &[&values[0], &elements]),
            Kind::AllTrue | Kind::Ungoverned => elements,
        };
        let result = match self.kind {
            Kind::Test(_) => inputs[1].word.clone(),
            Kind::AllTrue | Kind::SelfGoverned => active.clone(),
            _ => compute(PredicateOp::And, &[&active, &values[0]]),
        };
        let test = if let Kind::Test(op) = self.kind { op } else { PredicateOp::Test };
        let value = |def: &RegOperand| match def.phys() {
            Some(PhysReg::NZCV) => compute(test, &[&active, &result]),
            _ => result.clone(),
        };
        defs.iter().map(value).collect()
    }
}
