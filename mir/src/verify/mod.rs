//! The rules of well-formed MIR.
//!
//! They are stricter than LLVM's verifier where that is too lax to vouch for a pass's input: it
//! accepts a kill of a register that is live out, and an early-clobber def that overlaps an input.

mod control;
mod flags;
mod model;
mod operands;
mod problem;
mod pseudo;
mod relative;
mod virtuals;

use rustc_hash::FxHashSet;

pub use self::problem::{Diagnostic, Feature, OperandKind, Problem, PseudoProblem, Site};
pub use self::relative::{diagnose_change, new_misfit};
use crate::analysis::Cfg;
use crate::{Abi, BlockId, Function, Location, Position};

/// A [`Diagnostic`] in words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flaw {
    /// The broad kind of rule that is broken.
    pub rule: Rule,
    /// What is wrong, and in which block and instruction.
    pub message: String,
    /// Where, in the text that the function was read from.
    pub position: Option<Position>,
}

/// The kinds of flaw, gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Rule {
    /// Not an error: the function uses something outside the model.
    Unsupported,
    /// The number, kind or size of the operands, or an immediate's value.
    Operands,
    /// Branches, successors and PHIs must fit together.
    ControlFlow,
    /// A register of the right size that the operand's class lacks.
    RegisterClass,
    /// Tied operands must name one register.
    Tie,
    /// An early-clobber def overlaps an input, or two defs overlap.
    Overlap,
    /// A register is read although no def reaches it.
    UndefinedRead,
    /// The function isn't in the form that the pass takes or must leave.
    Form,
    /// A reserved register is never `renamable`.
    Renamable,
    /// A `killed` register is not read later.
    StaleKill,
    /// A `dead` def is not read later.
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
    /// After PHI elimination: virtual registers may have several defs.
    NoPhis,
    /// No PHI, REG_SEQUENCE or INSERT_SUBREG, and tied operands are equal.
    TwoAddress,
    /// No virtual registers.
    Allocated,
}

/// What [`diagnose`] finds, in words.
pub fn verify(function: &Function, abi: &Abi, form: Form) -> Vec<Flaw> {
    diagnose(function, abi, form).iter().map(|found| found.render(function)).collect()
}

/// All that is wrong with `function` or outside the model, gravest first.
pub fn diagnose(function: &Function, abi: &Abi, form: Form) -> Vec<Diagnostic> {
    let claims = |property| function.property(property) == Some(true);
    let mut verifier = Verifier {
        function,
        abi,
        form,
        is_ssa: form == Form::Ssa || claims("isSSA"),
        is_allocated: form == Form::Allocated || claims("noVRegs"),
        has_no_phis: !matches!(form, Form::Any | Form::Ssa) || claims("noPhis"),
        found: Vec::new(),
    };
    verifier.check_model();
    // Each stage relies on what the earlier ones have checked.
    let site =
        |found: &Diagnostic| if let Site::Instruction(at) = found.site { Some(at) } else { None };
    let unmodelled: FxHashSet<_> = verifier.found.iter().filter_map(site).collect();
    for (at, _) in function.located().filter(|(at, _)| !unmodelled.contains(at)) {
        verifier.check_instruction(at);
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
    verifier.found.sort_by_key(Diagnostic::rule);
    verifier.found
}

struct Verifier<'f> {
    function: &'f Function,
    abi: &'f Abi,
    form: Form,
    /// These three follow from the form, or from what the function's own keys claim.
    is_ssa: bool,
    is_allocated: bool,
    has_no_phis: bool,
    found: Vec<Diagnostic>,
}

/// A diagnostic quotes its instruction, so one with more operands gets a single one of each kind.
const MANY_OPERANDS: usize = 100;

impl Verifier<'_> {
    fn has_meaning(&self) -> bool {
        self.found.iter().all(|found| found.rule().leaves_meaning())
    }

    fn report(&mut self, at: Location, problem: Problem) {
        let new = Diagnostic::at(at, problem);
        let is_repeat = |last: &Diagnostic| (last.site, last.rule()) == (new.site, new.rule());
        if self.function[at].operands.len() <= MANY_OPERANDS
            || !self.found.last().is_some_and(is_repeat)
        {
            self.found.push(new);
        }
    }

    fn report_block(&mut self, id: BlockId, problem: Problem) {
        self.found.push(Diagnostic { problem, site: Site::Block(id) });
    }
}
