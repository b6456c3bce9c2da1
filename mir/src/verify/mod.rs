//! The rules of well-formed MIR.
//!
//! They are stricter than LLVM's verifier where that is too lax to vouch for a pass's input: it
//! accepts a kill of a register that is live out, and an early-clobber def that overlaps an input.

mod control;
mod flags;
mod model;
mod operands;
mod pseudo;
mod relative;
mod virtuals;

pub use self::relative::new_misfit;
use crate::analysis::Cfg;
use crate::{Abi, BlockId, Function, Location, Position};

/// One thing that is wrong with a function, or that we can't model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flaw {
    pub rule: Rule,
    /// What is wrong, and in which block and instruction.
    pub message: String,
    pub position: Option<Position>,
}

/// The kinds of flaw, gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Rule {
    /// Not an error: the function uses something outside the model.
    Unsupported,
    /// The number, kind or size of the operands, or an immediate's value.
    Operands,
    ControlFlow,
    /// A register of the right size that the operand's class lacks.
    RegisterClass,
    Tie,
    /// An early-clobber def overlaps an input, or two defs overlap.
    Overlap,
    /// A register is read although no def reaches it.
    UndefinedRead,
    /// The function isn't in the form that the pass takes or must leave.
    Form,
    Renamable,
    StaleKill,
    StaleDead,
}

impl Rule {
    /// Whether a function with such a flaw still has a meaning.
    pub fn leaves_meaning(self) -> bool {
        self >= Self::RegisterClass
    }

    /// Whether it concerns a flag that never changes a value.
    pub fn is_stale_flag(self) -> bool {
        self >= Self::Renamable
    }
}

/// The stages of the back end, each with its own rules. Release builds of llc don't check them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// No more than the rules that always hold.
    Any,
    /// Each virtual register has one def, of all of it.
    Ssa,
    NoPhis,
    /// No PHI, REG_SEQUENCE or INSERT_SUBREG, and tied operands are equal.
    TwoAddress,
    /// No virtual registers.
    Allocated,
}

/// Every flaw of `function`, gravest first.
pub fn verify(function: &Function, abi: &Abi, form: Form) -> Vec<Flaw> {
    let mut verifier = Verifier { function, abi, form, flaws: Vec::new(), latest: None };
    verifier.check_model();
    // Each stage relies on what the earlier ones have checked.
    if verifier.has_meaning() {
        function.located().for_each(|(at, _)| verifier.check_instruction(at));
    }
    if verifier.has_meaning() {
        let cfg = Cfg::of(function);
        verifier.check_control_flow(&cfg);
        if verifier.has_meaning() {
            verifier.check_physical_reads(&cfg);
            verifier.check_virtual_registers(&cfg);
            verifier.check_ending_flags(&cfg);
        }
    }
    verifier.flaws.sort_by_key(|flaw| flaw.rule);
    verifier.flaws
}

struct Verifier<'f> {
    function: &'f Function,
    abi: &'f Abi,
    form: Form,
    flaws: Vec<Flaw>,
    latest: Option<(Rule, Location)>,
}

/// A flaw quotes its instruction, so one with more operands gets a single flaw of each kind.
const MANY_OPERANDS: usize = 100;

impl Verifier<'_> {
    fn has_meaning(&self) -> bool {
        self.flaws.iter().all(|flaw| flaw.rule.leaves_meaning())
    }

    /// Whether the function's own keys say that it has `property`.
    fn claims(&self, property: &str) -> bool {
        self.function.attribute(property) == Some("true")
    }

    fn report(&mut self, rule: Rule, at: Location, problem: impl std::fmt::Display) {
        let (instruction, number) = (&self.function[at], self.function.blocks[at.block].number);
        let is_repeat = self.latest.replace((rule, at)) == Some((rule, at));
        if is_repeat && instruction.operands.len() > MANY_OPERANDS {
            return;
        }
        let message = format!("{problem}, at `{}` in bb.{number}", self.function.show(instruction));
        self.flaws.push(Flaw { rule, message, position: instruction.position });
    }

    fn report_block(&mut self, rule: Rule, id: BlockId, problem: impl std::fmt::Display) {
        let block = &self.function.blocks[id];
        let message = format!("bb.{} {problem}", block.number);
        self.flaws.push(Flaw { rule, message, position: block.position });
    }
}
