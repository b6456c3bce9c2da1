//! What the oracles conclude about a pair of functions.

use std::fmt;

use copyproof_mir::{Diagnostic, Function, Location, Position, Reg, Rule, Site};

use crate::{Cause, Known, Side, Spot};

/// What is concluded about a pair of functions.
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
    /// The pass brought its program down.
    Crashed,
    /// The pass was still running at the time limit.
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

/// One of the three judges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Oracle {
    /// Shows that no input tells the two apart.
    Prover,
    /// Runs both on some inputs.
    Interpreter,
    /// Runs both as machine code.
    Unicorn,
}

/// A verdict with its evidence.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Judgement {
    /// The conclusion.
    pub verdict: Verdict,
    /// One line, for people. Empty for a proof.
    pub reason: String,
    /// The same, for programs.
    pub cause: Cause,
    /// The place that it is about. `block` and `instruction` give the same in words.
    pub spot: Option<Spot>,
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
    /// The input that shows a difference.
    pub counterexample: Option<Box<Counterexample>>,
    /// Where the two functions part, if their values aren't proved equal and that was asked for.
    pub first_difference: Option<Box<FirstDifference>>,
    /// For a `suspect`: the opcode of an opaque instruction or a branch on whose made-up outcome the
    /// difference may rest.
    pub guessed: Option<String>,
    /// What is amiss, but leaves the verdict as it is.
    pub warnings: Vec<String>,
    /// Those of the warnings that are about debug instructions.
    pub stale_debug_values: Vec<StaleDebugValue>,
    /// Whether Z3 checked every block of the proof.
    pub audited: bool,
    /// What a proof relates at the top of each block, if that was asked for.
    pub relation: Vec<BlockRelation>,
}

/// The earliest instruction whose inputs or result stop matching.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FirstDifference {
    /// The number of its block in the original.
    pub block: u32,
    /// Its text in the original.
    pub before: String,
    /// Its text in the result.
    pub after: String,
    /// Its place in the original and in the result. One may be the end of a block.
    pub locations: [Location; 2],
    /// Such as `file.c:12`. Whoever has the module's debug information fills it in.
    pub source: Option<String>,
}

impl FirstDifference {
    pub(crate) fn at(functions: [&Function; 2], locations: [Location; 2]) -> Self {
        let [before, after] = [0, 1].map(|side| {
            let (function, at) = (functions[side], locations[side]);
            let block = &function.blocks[at.block];
            let text = block.instructions.get(at.index).map(|own| function.show(own).to_string());
            text.unwrap_or_else(|| format!("(the end of bb.{})", block.number))
        });
        Self {
            block: functions[0].blocks[locations[0].block].number,
            before,
            after,
            locations,
            source: None,
        }
    }
}

/// An input on which the two functions differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Counterexample {
    /// The registers, memory and callees' results that the original reads.
    pub inputs: Vec<(String, Known)>,
    /// `None` where the functions differ in what they do, not in a value.
    pub value: Option<WrongValue>,
    /// The branch of the original and that of the result after which their paths part, if they do.
    pub branches: Option<[TakenBranch; 2]>,
    /// Why the prover found no proof, if it was asked.
    pub failed_proof: Option<String>,
    /// Where the wrong value is observed.
    #[cfg_attr(not(feature = "unicorn"), expect(dead_code))]
    pub(crate) place: Option<crate::machine::Place>,
    /// The whole input, to run other code on.
    #[cfg_attr(not(feature = "unicorn"), expect(dead_code))]
    pub(crate) environment: crate::execute::Inputs,
}

/// One run of a conditional branch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TakenBranch {
    /// The number of its block.
    pub block: u32,
    /// Its text.
    pub instruction: String,
    /// What it reads. For the flags, what the instruction that set them read comes first.
    pub values: Vec<(String, Known)>,
    /// The number of the block that runs next. `None` if the branch rests on an undefined value.
    pub next_block: Option<u32>,
}

/// A debug instruction of the result whose register isn't known to hold what the original's did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StaleDebugValue {
    /// Its place in the result.
    pub location: Location,
    /// The line that [`Judgement::warnings`] has for it.
    pub warning: String,
}

impl StaleDebugValue {
    /// For one that has been stored.
    pub fn new(location: Location, warning: String) -> Self {
        Self { location, warning }
    }
}

/// A value that the result gets wrong.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WrongValue {
    /// Such as `$d0`.
    pub name: String,
    /// The bits that the original defines and the result doesn't keep.
    pub lost_bits: u128,
    /// The original's value and the result's.
    pub interpreter: [Known; 2],
    /// The same from Unicorn, if that ran.
    pub unicorn: Option<[Known; 2]>,
}

/// What a proof relates at the top of one block.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BlockRelation {
    /// The number of the block in the original and in the result.
    pub blocks: [u32; 2],
    /// Registers of the original, each with one of the result that refines it.
    pub pairs: Vec<(String, String)>,
}

impl Verdict {
    /// Each once.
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

    /// As it is printed.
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

    /// The reverse of [`Self::name`].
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
    /// Each once.
    pub const ALL: [Self; 3] = [Self::Prover, Self::Interpreter, Self::Unicorn];

    /// As it is printed.
    pub fn name(self) -> &'static str {
        match self {
            Self::Prover => "prover",
            Self::Interpreter => "interpreter",
            Self::Unicorn => "unicorn",
        }
    }
}

impl Judgement {
    /// The verdict on a result that is its original all over again.
    pub fn unchanged() -> Self {
        Self { confirmed_by: vec![Oracle::Prover], ..Self::new(Verdict::Proved, "") }
    }

    /// A verdict in words alone.
    pub fn new(verdict: Verdict, reason: impl Into<String>) -> Self {
        Self {
            verdict,
            reason: reason.into(),
            cause: Cause::Unstated,
            spot: None,
            rule: None,
            position: None,
            block: None,
            instruction: None,
            confirmed_by: Vec::new(),
            counterexample: None,
            first_difference: None,
            guessed: None,
            warnings: Vec::new(),
            stale_debug_values: Vec::new(),
            audited: false,
            relation: Vec::new(),
        }
    }

    /// A verdict with its cause, and the same in words.
    pub fn because(verdict: Verdict, cause: Cause, reason: impl Into<String>) -> Self {
        Self { cause, ..Self::new(verdict, reason) }
    }

    /// The same, about the place `location` of `function`, which is this `side` of the pair.
    pub(crate) fn about(
        self,
        (side, function): (Side, &Function),
        location: Location,
        register: Option<Reg>,
    ) -> Self {
        let block = &function.blocks[location.block];
        let instruction = block.instructions.get(location.index);
        Self {
            spot: Some(Spot { side, location, register }),
            block: Some(block.number),
            instruction: instruction.map(|instruction| function.show(instruction).to_string()),
            ..self
        }
    }

    /// The verdict on a pair of which `function` has what `found` says.
    pub(crate) fn of_flaw(side: Side, function: &Function, found: &Diagnostic) -> Self {
        let (rule, words) = (found.rule(), found.describe(function));
        let (verdict, reason, position) = match side {
            Side::Original => (Verdict::InvalidInput, words, found.position(function)),
            Side::Result => (Verdict::InvalidOutput, format!("in the result, {words}"), None),
        };
        let verdict = if rule == Rule::Unsupported { Verdict::Unsupported } else { verdict };
        let cause = Cause::Flaw(side, found.problem.clone());
        let judgement =
            Self { rule: Some(rule), position, ..Self::because(verdict, cause, reason) };
        match found.site {
            Site::Instruction(at) => {
                judgement.about((side, function), at, found.problem.operand().map(|own| own.reg))
            }
            _ => judgement,
        }
    }
}
