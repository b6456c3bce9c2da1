//! Why a verdict is what it is, and where, as data. The reason says the same in words.

use copyproof_mir::{Location, Problem, Reg};

/// What lies behind a verdict.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// A proof has none, and nor has a judgement that was made of words alone.
    #[default]
    Unstated,
    /// One of the two functions is ill-formed, or outside the model.
    Flaw(Side, Problem),
    /// The result gives two registers to `undef` reads that must agree.
    PartedUndefReads,
    /// The result's liveness information, or a flag such as `nsw`, ends a value that is needed, though the hardware keeps it.
    ValueEnded,
    /// An input shows a difference. The counterexample has the details.
    Difference,
    /// There is no proof, and no difference either.
    NoProof(Obstacle),
    /// The oracles disagree.
    Conflict(Conflict),
    /// The program under test failed, which no oracle sees. Whoever ran it says how.
    Target {
        /// A name for the kind of failure that never changes.
        name: &'static str,
        /// The program's own words, if it had any.
        words: String,
    },
}

/// One function of a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Side {
    /// The pass's input.
    Original,
    /// Its output.
    Result,
}

/// The place that a verdict is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Spot {
    /// The function that it is in.
    pub side: Side,
    /// An instruction, or one past the last for the end of a block.
    pub location: Location,
    /// The register that is wrong there, if one is.
    pub register: Option<Reg>,
}

/// What a proof got stuck on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Obstacle {
    /// The control-flow graphs don't run in step.
    ControlFlow,
    /// The result lacks a store, a call or the like, or has one more.
    Effects,
    /// A branch's condition.
    Condition,
    /// The address of a load.
    Load,
    /// A value that is observed.
    Value,
    /// No value differs, but something else does that no proof covers.
    UnmodelledChange,
    /// Z3 reached its limit.
    SolverLimit,
    /// The prover was not asked.
    ProverLeftOut,
    /// All else is proved, but two accesses have changed places by alias facts that aren't understood.
    Aliasing,
}

/// Which oracles disagree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Conflict {
    /// Z3 rejects a structural proof.
    Audit,
    /// The interpreter shows a difference in a pair that is proved.
    Interpreter,
    /// Unicorn and the interpreter differ on one function.
    Unicorn,
    /// An oracle panicked.
    Panic,
}

impl Cause {
    /// A name that never changes, and the opcode, class or program's words that go with it. Unlike
    /// a reason, they can be stored and compared. The name is empty for [`Self::Unstated`].
    pub fn key(&self) -> (&'static str, &str) {
        let name = match self {
            Self::Flaw(_, problem) => return problem.key(),
            Self::Target { name, words } => return (name, words),
            Self::Unstated => "",
            Self::PartedUndefReads => "parted-undef-reads",
            Self::ValueEnded => "value-ended",
            Self::Difference => "difference",
            Self::NoProof(Obstacle::ControlFlow) => "unproved-control-flow",
            Self::NoProof(Obstacle::Effects) => "unproved-effects",
            Self::NoProof(Obstacle::Condition) => "unproved-condition",
            Self::NoProof(Obstacle::Load) => "unproved-load",
            Self::NoProof(Obstacle::Value) => "unproved-value",
            Self::NoProof(Obstacle::UnmodelledChange) => "unmodelled-change",
            Self::NoProof(Obstacle::SolverLimit) => "solver-limit",
            Self::NoProof(Obstacle::ProverLeftOut) => "prover-left-out",
            Self::NoProof(Obstacle::Aliasing) => "aliasing",
            Self::Conflict(Conflict::Audit) => "conflict-with-audit",
            Self::Conflict(Conflict::Interpreter) => "conflict-with-interpreter",
            Self::Conflict(Conflict::Unicorn) => "conflict-with-unicorn",
            Self::Conflict(Conflict::Panic) => "oracle-panicked",
        };
        (name, "")
    }
}
