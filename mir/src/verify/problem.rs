//! What can be wrong with a function, as data. Words are made of it last.

use std::fmt::{self, Display};
use std::sync::Arc;

use super::{Flaw, Rule};
use crate::{BlockId, Function, Location, Position, RegClass, RegOperand, StackRef};

/// One thing that is wrong with a function or outside the model, and where it is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// What is wrong.
    pub problem: Problem,
    /// Where.
    pub site: Site,
}

/// The part of a function that a [`Diagnostic`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Site {
    /// All of it.
    Function,
    /// A block's live-ins, successors or label.
    Block(BlockId),
    /// An instruction.
    Instruction(Location),
}

/// A rule that is broken, with the operands that break it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Problem {
    /// No error: something that the model leaves out.
    Unmodelled(Feature),
    /// A debug instruction has a def.
    DebugDef,
    /// The operand's sub-register index doesn't fit its class.
    NoSuchPart(RegOperand),
    /// An explicit operand follows an implicit one.
    OperandOrder,
    /// The opcode, and the number of explicit operands that it takes and that it has.
    OperandCount(&'static str, [usize; 2]),
    /// The operand at this place must be of this kind.
    OperandKind(usize, OperandKind),
    /// An implicit operand of the opcode is missing.
    MissingImplicit(RegOperand),
    /// The operand has another size than the registers of the class.
    WrongSize(RegOperand, RegClass),
    /// The operand has the size of the class's registers, but is not one of them.
    WrongClass(RegOperand, RegClass),
    /// Like `WrongClass`, for an opaque opcode, whose classes vary between versions.
    WrongOpaqueClass(RegOperand),
    /// An opaque instruction hides a register that its opcode writes.
    HiddenDef(RegOperand),
    /// No instruction can do this copy.
    ImpossibleCopy,
    /// A generic pseudo-instruction has the wrong operands.
    Pseudo(PseudoProblem),
    /// A PHI follows another instruction, or stands in the entry block.
    MisplacedPhi,
    /// An instruction follows its block's branch or return.
    AfterTerminator,
    /// Code stands before a landing pad's label, or before the BTI that must open its block.
    BeforeLanding,
    /// A call has no register mask, though it had one before the pass.
    LostMask,
    /// The last block ends in a conditional branch.
    NoFallthrough,
    /// The block's list of successors differs from where its branches go.
    WrongSuccessors,
    /// A PHI's inputs differ from its block's predecessors.
    PhiInputs,
    /// A def and the use that is tied to it name different registers.
    BrokenTie([RegOperand; 2]),
    /// A def overlaps another def, or an input although it is `early-clobber`.
    Overlap([RegOperand; 2]),
    /// A physical register is read that is neither live-in nor defined.
    UndefinedPhysical(RegOperand),
    /// A virtual register is read that some path doesn't define.
    UndefinedVirtual(RegOperand),
    /// An instruction of this opcode is left after the pass that lowers it.
    NotLowered(&'static str),
    /// A virtual register is left after register allocation.
    NotAllocated(RegOperand),
    /// A second or partial def of a virtual register, in SSA form.
    NotSsa(RegOperand),
    /// A reserved register is marked `renamable`.
    RenamableReserved(RegOperand),
    /// A `killed` or `dead` register is read later.
    StaleFlag(RegOperand),
    /// Two stack objects have a byte in common while both are live.
    OverlappingObjects([StackRef; 2]),
    /// A stack object's place is too small, not aligned, or outside the frame.
    MisplacedObject(StackRef),
    /// An instruction needs the frame before the prologue or after the epilogue.
    OutsideFrame,
}

/// What an opcode demands in one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is its name")]
pub enum OperandKind {
    Immediate,
    Def,
    Use,
    Block,
    Symbol,
}

/// The rules for the operands of COPY, PHI and the like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PseudoProblem {
    /// KILL has an operand that is no register.
    KillOperands,
    /// The first operand is no def.
    NoResult,
    /// A later explicit operand is a def.
    SecondResult,
    /// A PHI has other operands than virtual registers and blocks.
    PhiOperands,
    /// The operands fit no form of the opcode.
    Operands,
    /// What is copied is no register.
    Source,
    /// A copy between tuples of different lengths.
    MemberCount,
    /// A copy between general registers of different sizes.
    CopySize,
    /// A sub-register index doesn't fit its register.
    Index,
}

/// Something that llc takes and the model leaves out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Feature {
    /// A function without blocks.
    NoBody,
    /// This calling convention.
    Convention(Arc<str>),
    /// This live-in.
    LiveIn(Arc<str>),
    /// This operand.
    Operand(Arc<str>),
    /// This register class.
    Class(Arc<str>),
    /// A bundle that holds virtual registers.
    VirtualBundle,
    /// An instruction that GlobalISel has yet to select.
    GenericMir,
    /// A branch of this opcode.
    Branch(Arc<str>),
    /// An implicit def on a branch or a PHI.
    DefOnEdge,
    /// An operand after a directive for the unwinder.
    DirectiveOperand,
    /// A register mask on another instruction than a call, or a second one.
    StrayMask,
    /// A symbol or stack object where the opcode usually has none.
    StrayAddress,
    /// A copy between registers of different sizes.
    UnusualCopy,
    /// A sub-register index that is given as a number.
    NumberedIndex,
}

impl Problem {
    /// The broad kind of rule that it breaks.
    pub fn rule(&self) -> Rule {
        use Problem::*;
        match self {
            Unmodelled(_) => Rule::Unsupported,
            DebugDef | NoSuchPart(_) | OperandOrder | OperandCount(..) | OperandKind(..)
            | MissingImplicit(_) | LostMask | WrongSize(..) | Pseudo(_) => Rule::Operands,
            MisplacedPhi | AfterTerminator | BeforeLanding | NoFallthrough | WrongSuccessors
            | PhiInputs => Rule::ControlFlow,
            WrongClass(..) | WrongOpaqueClass(_) | HiddenDef(_) | ImpossibleCopy => {
                Rule::RegisterClass
            }
            BrokenTie(_) => Rule::Tie,
            Overlap(_) | OverlappingObjects(_) | MisplacedObject(_) => Rule::Overlap,
            UndefinedPhysical(_) | UndefinedVirtual(_) => Rule::UndefinedRead,
            NotLowered(_) | NotAllocated(_) | NotSsa(_) | OutsideFrame => Rule::Form,
            RenamableReserved(_) => Rule::Renamable,
            StaleFlag(operand) if operand.is_def => Rule::StaleDead,
            StaleFlag(_) => Rule::StaleKill,
        }
    }

    /// A name for the problem that never changes, and the opcode or class that it concerns, if any.
    /// Case files store them, and the ids of findings rest on them.
    pub fn key(&self) -> (&'static str, &str) {
        use Problem::*;
        let name = match self {
            Unmodelled(feature) => return feature.key(),
            OperandCount(opcode, _) => return ("operand-count", opcode),
            NotLowered(opcode) => return ("not-lowered", opcode),
            WrongSize(_, class) | WrongClass(_, class) => {
                return ("wrong-class", class.name().unwrap_or_default());
            }
            DebugDef => "debug-def",
            NoSuchPart(_) => "no-such-part",
            OperandOrder => "operand-order",
            OperandKind(_, kind) => kind.text().0,
            MissingImplicit(operand) if !operand.is_def => "missing-implicit-use",
            MissingImplicit(_) | HiddenDef(_) => "missing-implicit-def",
            WrongOpaqueClass(_) => "wrong-opaque-class",
            ImpossibleCopy => "impossible-copy",
            Pseudo(problem) => problem.text().0,
            MisplacedPhi => "misplaced-phi",
            AfterTerminator => "after-terminator",
            BeforeLanding => "before-landing",
            LostMask => "lost-mask",
            NoFallthrough => "no-fallthrough",
            WrongSuccessors => "wrong-successors",
            PhiInputs => "phi-inputs",
            BrokenTie(_) => "broken-tie",
            Overlap([_, other]) if other.is_def => "overlapping-defs",
            Overlap(_) => "early-clobber-overlap",
            UndefinedPhysical(_) => "undefined-physical",
            UndefinedVirtual(_) => "undefined-virtual",
            NotAllocated(_) => "not-allocated",
            NotSsa(_) => "not-ssa",
            RenamableReserved(_) => "renamable-reserved",
            StaleFlag(operand) if operand.is_def => "stale-dead",
            StaleFlag(_) => "stale-kill",
            OverlappingObjects(_) => "overlapping-objects",
            MisplacedObject(_) => "misplaced-object",
            OutsideFrame => "outside-frame",
        };
        (name, "")
    }

    /// The operand that is to blame, if one is.
    pub fn operand(&self) -> Option<&RegOperand> {
        use Problem::*;
        match self {
            NoSuchPart(operand)
            | MissingImplicit(operand)
            | WrongSize(operand, _)
            | WrongClass(operand, _)
            | WrongOpaqueClass(operand)
            | HiddenDef(operand)
            | BrokenTie([operand, _])
            | Overlap([operand, _])
            | UndefinedPhysical(operand)
            | UndefinedVirtual(operand)
            | NotAllocated(operand)
            | NotSsa(operand)
            | RenamableReserved(operand)
            | StaleFlag(operand) => Some(operand),
            _ => None,
        }
    }

    fn describe(&self, function: &Function) -> String {
        use Problem::*;
        let show = |operand: &RegOperand| function.show_reg(operand).to_string();
        let reg = self.operand().map(show).unwrap_or_default();
        match self {
            Unmodelled(feature) => feature.to_string(),
            DebugDef => "a debug instruction defines a register".into(),
            NoSuchPart(_) => format!("{reg} names no part of its register"),
            OperandOrder => "an explicit operand follows an implicit one".into(),
            OperandCount(opcode, [wanted, found]) => {
                format!("{opcode} takes {wanted} explicit operands, not {found}")
            }
            OperandKind(place, kind) => format!("operand {place} must be {}", kind.text().1),
            MissingImplicit(operand) if !operand.is_def => format!("`implicit {reg}` is missing"),
            MissingImplicit(_) | HiddenDef(_) => format!("`implicit-def {reg}` is missing"),
            WrongSize(_, class) | WrongClass(_, class) => {
                format!("{reg} is not in {}", class.name().unwrap_or("its class"))
            }
            WrongOpaqueClass(_) => format!("{reg} is not in its operand's class"),
            ImpossibleCopy => "no instruction can do this copy".into(),
            Pseudo(problem) => problem.text().1.into(),
            MisplacedPhi => "a PHI must open a block other than the entry".into(),
            AfterTerminator => "the block's branch or return comes before this".into(),
            BeforeLanding => {
                "this stands before the label or BTI at which control must arrive".into()
            }
            LostMask => "this call has lost its register mask".into(),
            NoFallthrough => "ends in a conditional branch, with no block to fall into".into(),
            WrongSuccessors => "lists other successors than its branches reach".into(),
            PhiInputs => "a PHI needs one input for each predecessor".into(),
            BrokenTie([_, used]) => format!("{reg} and {} are tied, but differ", show(used)),
            Overlap([_, other]) if other.is_def => {
                format!("the def {reg} overlaps {}", show(other))
            }
            Overlap([_, other]) => format!("the early-clobber def {reg} overlaps {}", show(other)),
            UndefinedPhysical(_) => format!("{reg} is read, but is neither live-in nor defined"),
            UndefinedVirtual(_) => format!("{reg} is read, but not defined on every path"),
            NotLowered(opcode) => format!("{opcode} should be lowered by now"),
            NotAllocated(_) => format!("{reg} is virtual, after register allocation"),
            NotSsa(_) => format!("{reg} is a second or partial def, in SSA form"),
            RenamableReserved(_) => format!("{reg} is reserved, yet marked renamable"),
            OverlappingObjects([a, b]) => format!("{a} and {b} overlap while both are live"),
            MisplacedObject(id) => {
                format!("the place of {id} is too small, not aligned or outside the frame")
            }
            OutsideFrame => {
                "this needs the frame, but lies outside its prologue and epilogue".into()
            }
            StaleFlag(operand) => {
                let flag = if operand.is_def { "dead" } else { "killed" };
                format!("{reg} is marked {flag}, but is read later or live out")
            }
        }
    }
}

impl OperandKind {
    /// Its key, and its words.
    fn text(self) -> (&'static str, &'static str) {
        match self {
            Self::Immediate => ("not-an-immediate", "an immediate that the instruction can encode"),
            Self::Def => ("not-a-def", "a register def"),
            Self::Use => ("not-a-use", "a register use"),
            Self::Block => ("not-a-block", "a block"),
            Self::Symbol => ("not-a-symbol", "a symbol"),
        }
    }
}

impl PseudoProblem {
    /// Its key, and its words.
    fn text(self) -> (&'static str, &'static str) {
        match self {
            Self::KillOperands => ("kill-operands", "KILL takes registers"),
            Self::NoResult => ("no-result", "the first operand must be a def"),
            Self::SecondResult => ("second-result", "only one result is allowed"),
            Self::PhiOperands => ("phi-operands", "PHI takes virtual registers and blocks"),
            Self::Operands => ("pseudo-operands", "the number or kind of operands is wrong"),
            Self::Source => ("copy-source", "the source must be a register"),
            Self::MemberCount => {
                ("copy-members", "the two sides of a copy have different numbers of members")
            }
            Self::CopySize => ("copy-size", "the two sides of a copy have different sizes"),
            Self::Index => ("wrong-index", "the sub-register index names no part of the register"),
        }
    }
}

impl Feature {
    fn key(&self) -> (&'static str, &str) {
        match self {
            Self::NoBody => ("no-body", ""),
            Self::Convention(name) => ("convention", name),
            Self::LiveIn(_) => ("live-in", ""),
            Self::Operand(_) => ("operand", ""),
            Self::Class(name) => ("class", name),
            Self::VirtualBundle => ("virtual-bundle", ""),
            Self::GenericMir => ("generic-mir", ""),
            Self::Branch(opcode) => ("branch", opcode),
            Self::DefOnEdge => ("def-on-edge", ""),
            Self::DirectiveOperand => ("directive-operand", ""),
            Self::StrayMask => ("stray-mask", ""),
            Self::StrayAddress => ("stray-address", ""),
            Self::UnusualCopy => ("unusual-copy", ""),
            Self::NumberedIndex => ("numbered-index", ""),
        }
    }
}

impl Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoBody => return f.write_str("the function has no body"),
            Self::LiveIn(name) => return write!(f, "has the live-in {name}"),
            Self::Convention(name) => write!(f, "the convention {name}"),
            Self::Operand(text) => write!(f, "the operand `{text}`"),
            Self::Class(name) => write!(f, "the register class `{name}`"),
            Self::VirtualBundle => f.write_str("a bundle of virtual registers"),
            Self::GenericMir => f.write_str(
                "generic MIR, which GlobalISel has yet to select (stop llc after instruction-select),",
            ),
            Self::Branch(opcode) => write!(f, "the branch {opcode}"),
            Self::DefOnEdge => f.write_str("an implicit def on a branch or PHI"),
            Self::DirectiveOperand => f.write_str("an operand after a directive"),
            Self::StrayMask => f.write_str("a register mask outside a call, or a second one,"),
            Self::StrayAddress => f.write_str("an address in this place"),
            Self::UnusualCopy => {
                f.write_str("a copy between registers of different sizes")
            }
            Self::NumberedIndex => f.write_str("a sub-register index given as a number"),
        }?;
        f.write_str(" is not modelled")
    }
}

impl Diagnostic {
    pub(crate) fn at(at: Location, problem: Problem) -> Self {
        Self { problem, site: Site::Instruction(at) }
    }

    /// The broad kind of rule that is broken.
    pub fn rule(&self) -> Rule {
        self.problem.rule()
    }

    /// One line about it, for the `function` that it was found in.
    pub fn describe(&self, function: &Function) -> String {
        let problem = self.problem.describe(function);
        match self.site {
            Site::Function => problem,
            Site::Block(id) => format!("bb.{} {problem}", function.blocks[id].number),
            Site::Instruction(at) => {
                let number = function.blocks[at.block].number;
                format!("{problem}, at `{}` in bb.{number}", function.show(&function[at]))
            }
        }
    }

    /// Where it is in the text that `function` was read from.
    pub fn position(&self, function: &Function) -> Option<Position> {
        match self.site {
            Site::Function => function.position,
            Site::Block(id) => function.blocks[id].position,
            Site::Instruction(at) => function[at].position,
        }
    }

    pub(super) fn render(&self, function: &Function) -> Flaw {
        Flaw {
            rule: self.rule(),
            message: self.describe(function),
            position: self.position(function),
        }
    }
}
