//! What the oracles conclude about a pair of functions.

use std::fmt;

use copyproof_mir::{Flaw, Function, Location, Position, Rule};

use crate::Known;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Verdict {
    /// The result refines the original for every input and every trip count.
    Proved,
    /// On an input that the interpreter has replayed, a defined result differs.
    Miscompiled,
    /// They differ only under an assumption, which the reason names.
    Suspect,
    /// No value differs, but the result breaks a rule of MIR.
    InvalidOutput,
    Crashed,
    Hung,
    /// The original is ill-formed, so the pass is not to blame.
    InvalidInput,
    /// Neither a proof nor a difference was found.
    Unproved,
    /// A function uses something outside the model.
    Unsupported,
    /// The oracles disagree with one another, which is a bug in them.
    OracleConflict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Oracle {
    Prover,
    Interpreter,
    Unicorn,
}

/// A verdict with its evidence.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Judgement {
    pub verdict: Verdict,
    /// One line. Empty for a proof.
    pub reason: String,
    /// The rule that an ill-formed function breaks.
    pub rule: Option<Rule>,
    /// Where in the original's text it is ill-formed or unsupported.
    pub position: Option<Position>,
    /// The number of the block that the reason speaks of.
    pub block: Option<u32>,
    /// The instruction that it speaks of, as text. It is the original's, unless the result is ill-formed.
    pub instruction: Option<String>,
    /// The oracles that bear the verdict out.
    pub confirmed_by: Vec<Oracle>,
    pub counterexample: Option<Box<Counterexample>>,
    /// For a `suspect`: an opaque opcode on whose made-up values the difference may rest.
    pub guessed: Option<String>,
    pub warnings: Vec<String>,
    /// Whether Z3 checked every block of the proof.
    pub audited: bool,
    /// What a proof relates at the top of each block, if that was asked for.
    pub relation: Vec<BlockRelation>,
}

/// An input on which the two functions differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Counterexample {
    /// The registers, memory and callees' results that the original reads.
    pub inputs: Vec<(String, Known)>,
    /// `None` where the functions differ in what they do, not in a value.
    pub value: Option<WrongValue>,
    /// Why the prover found no proof, if it was asked.
    pub failed_proof: Option<String>,
    /// The whole input, to run other code on.
    #[cfg_attr(not(feature = "unicorn"), expect(dead_code))]
    pub(crate) environment: crate::execute::Inputs,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WrongValue {
    /// Such as `$d0`.
    pub name: String,
    /// The bits that the original defines and the result doesn't keep.
    pub lost_bits: u128,
    /// The original's value and the result's.
    pub interpreter: [Known; 2],
    pub unicorn: Option<[Known; 2]>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BlockRelation {
    /// The number of the block in the original and in the result.
    pub blocks: [u32; 2],
    /// Registers of the original, each with one of the result that refines it.
    pub pairs: Vec<(String, String)>,
}

impl Verdict {
    pub const ALL: [Self; 10] = [
        Self::Proved,
        Self::Miscompiled,
        Self::Suspect,
        Self::InvalidOutput,
        Self::Crashed,
        Self::Hung,
        Self::InvalidInput,
        Self::Unproved,
        Self::Unsupported,
        Self::OracleConflict,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::Miscompiled => "miscompiled",
            Self::Suspect => "suspect",
            Self::InvalidOutput => "invalid-output",
            Self::Crashed => "crashed",
            Self::Hung => "hung",
            Self::InvalidInput => "invalid-input",
            Self::Unproved => "unproved",
            Self::Unsupported => "unsupported",
            Self::OracleConflict => "oracle-conflict",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|verdict| verdict.name() == name)
    }

    /// Whether it shows a bug, in the pass or in the oracles.
    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Proved | Self::InvalidInput | Self::Unproved | Self::Unsupported)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Oracle {
    pub const ALL: [Self; 3] = [Self::Prover, Self::Interpreter, Self::Unicorn];

    pub fn name(self) -> &'static str {
        match self {
            Self::Prover => "prover",
            Self::Interpreter => "interpreter",
            Self::Unicorn => "unicorn",
        }
    }
}

impl Judgement {
    pub fn new(verdict: Verdict, reason: impl Into<String>) -> Self {
        Self {
            verdict,
            reason: reason.into(),
            rule: None,
            position: None,
            block: None,
            instruction: None,
            confirmed_by: Vec::new(),
            counterexample: None,
            guessed: None,
            warnings: Vec::new(),
            audited: false,
            relation: Vec::new(),
        }
    }

    /// The same, about the place `at` of `function`.
    pub(crate) fn about(self, function: &Function, at: Option<Location>) -> Self {
        let block = at.map(|at| &function.blocks[at.block]);
        let instruction = at.zip(block).and_then(|(at, block)| block.instructions.get(at.index));
        let instruction = instruction.map(|instruction| function.show(instruction).to_string());
        Self { block: block.map(|block| block.number), instruction, ..self }
    }

    /// The same, about the place that the message of `flaw` ends with.
    fn about_flaw(self, flaw: &Flaw) -> Self {
        let place =
            flaw.message.split_once(", at `").and_then(|(_, rest)| rest.rsplit_once("` in bb."));
        let block = place.and_then(|(_, number)| number.parse().ok());
        Self { block, instruction: place.map(|(instruction, _)| instruction.into()), ..self }
    }

    pub(crate) fn of_original(flaw: &Flaw) -> Self {
        let verdict = if flaw.rule == Rule::Unsupported {
            Verdict::Unsupported
        } else {
            Verdict::InvalidInput
        };
        Self {
            rule: Some(flaw.rule),
            position: flaw.position,
            ..Self::new(verdict, &flaw.message).about_flaw(flaw)
        }
    }

    pub(crate) fn of_result(flaw: &Flaw) -> Self {
        let verdict = if flaw.rule == Rule::Unsupported {
            Verdict::Unsupported
        } else {
            Verdict::InvalidOutput
        };
        Self {
            rule: Some(flaw.rule),
            ..Self::new(verdict, format!("in the result, {}", flaw.message)).about_flaw(flaw)
        }
    }
}
