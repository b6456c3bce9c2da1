//! What a kind of pass needs to find in a function before it does anything.
//!
//! An aim only shifts the odds. Every function still draws its own mix of the usual steps.

use crate::catalog::Family;
use crate::figures::{CONJUNCTION, DIAMOND, EARLY_EXIT, Figure, SHARED_JUMP, TRIANGLE};
use crate::mix::Step;

/// The work that a generated function should give a pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Aim {
    /// Copies to forward, join or erase.
    #[default]
    Copies,
    /// More live values than registers.
    Pressure,
    /// Tuples whose members live apart.
    Lanes,
    /// Copies of every class, to turn into real instructions.
    Lowering,
    /// Computations that are made twice.
    Repeats,
    /// Values that only one arm of a branch uses.
    Sinking,
    /// Loops that compute the same on each trip.
    Hoisting,
    /// PHIs that have nothing to choose.
    IdlePhis,
    /// Undefined inputs, also of instructions with early clobbers.
    Undefined,
    /// Wide constants, extensions and lane moves that have a shorter form.
    Idioms,
    /// Results that are only tested.
    Tests,
    /// Constants that a branch has just shown a register to hold.
    BranchFacts,
    /// Loads and stores next to each other, which say what they access.
    Accesses,
    /// Blocks that end alike or start alike, and small ones that many lead to.
    Tails,
    /// Compares one after another, and short arms without effects.
    Conditions,
    /// Chains of sums, products and logic.
    Sums,
    /// Pseudo-instructions that become several real ones.
    Pseudos,
    /// Stack objects with lifetimes, and far apart.
    Objects,
    /// Stack objects, calls and callee-saved registers that only some paths need.
    Frames,
    /// Jumps through tables.
    Tables,
}

/// Each step, how many functions in a hundred use it, and its greatest weight as a percentage of all
/// the usual steps together.
pub(crate) type Additions = [(Step, u8, u8)];

pub(crate) struct Emphasis {
    pub(crate) steps: &'static Additions,
    /// Whether it needs several blocks.
    pub(crate) is_branchy: bool,
    /// The chance that a block which could end in a conditional branch forwards does.
    pub(crate) branches: u8,
    /// How many blocks it has at least, if it has several.
    pub(crate) fewest_blocks: u8,
    /// Most functions get these where there is room, in place of random edges.
    pub(crate) figures: &'static [Figure],
    /// The chance that a block has hardly any steps.
    pub(crate) short_blocks: u8,
    /// The chances, of which one is drawn, that a block ends a loop.
    pub(crate) loopiness: &'static [u8],
    /// How many functions in a hundred have tuples, and how many have many undefined values.
    pub(crate) tuples: u8,
    pub(crate) undefined: u8,
    /// How many have [`UNUSUAL`] steps, forks or SVE registers.
    pub(crate) unusual: u8,
}

/// What only an llc takes.
pub(crate) const UNUSUAL: &Additions =
    &[(Step::Assembly, 55, 25), (Step::Frame, 45, 30), (Step::Invariant, 25, 15)];

const CONSTANT: Step = Step::Machine(Family::Constant);

impl Aim {
    pub(crate) fn emphasis(self) -> Emphasis {
        let usual = Emphasis {
            steps: &[],
            is_branchy: false,
            branches: 75,
            fewest_blocks: 0,
            figures: &[],
            short_blocks: 0,
            loopiness: &[0, 30, 60],
            tuples: 0,
            undefined: 0,
            unusual: 40,
        };
        match self {
            Self::Copies => Emphasis { unusual: 15, ..usual },
            Self::Pressure => Emphasis {
                steps: &[(Step::Clobber, 75, 30), (Step::Call, 50, 20), (CONSTANT, 40, 25)],
                unusual: 55,
                ..usual
            },
            Self::Lanes => Emphasis {
                steps: &[(Step::Refill, 90, 90), (Step::Assemble, 70, 40), (Step::Permute, 40, 30)],
                tuples: 90,
                ..usual
            },
            Self::Lowering => {
                Emphasis { steps: &[(Step::Widen, 35, 20), (Step::ReservedCopy, 30, 15)], ..usual }
            }
            Self::Repeats => Emphasis {
                steps: &[(Step::Repeat, 100, 90), (CONSTANT, 70, 40), (Step::Invariant, 25, 20)],
                ..usual
            },
            Self::Sinking => Emphasis {
                steps: &[(Step::Machine(Family::Integer), 40, 30), (Step::Address, 30, 25)],
                is_branchy: true,
                loopiness: &[0, 0, 30],
                ..usual
            },
            Self::Hoisting => Emphasis {
                steps: &[(CONSTANT, 85, 60), (Step::Frame, 35, 30), (Step::Invariant, 35, 25)],
                is_branchy: true,
                loopiness: &[60, 85],
                ..usual
            },
            Self::IdlePhis => Emphasis {
                steps: &[(Step::Idle, 80, 50)],
                is_branchy: true,
                loopiness: &[30, 60],
                ..usual
            },
            Self::Undefined => Emphasis {
                steps: &[(Step::EarlyClobber, 85, 50), (Step::ImplicitDef, 70, 25)],
                tuples: 30,
                undefined: 100,
                ..usual
            },
            Self::Idioms => Emphasis { steps: &[(Step::Idiom, 100, 80)], ..usual },
            Self::Tests => Emphasis {
                steps: &[(Step::Test, 100, 25)],
                is_branchy: true,
                branches: 95,
                ..usual
            },
            Self::Accesses => {
                Emphasis { steps: &[(Step::Neighbours, 100, 100), (Step::Frame, 30, 30)], ..usual }
            }
            Self::Tails => Emphasis {
                is_branchy: true,
                fewest_blocks: 6,
                figures: &[SHARED_JUMP],
                short_blocks: 40,
                loopiness: &[0, 0, 30],
                ..usual
            },
            Self::Conditions => Emphasis {
                is_branchy: true,
                branches: 70,
                fewest_blocks: 8,
                figures: &[CONJUNCTION, CONJUNCTION, CONJUNCTION, TRIANGLE, DIAMOND],
                short_blocks: 75,
                loopiness: &[0, 0, 0, 30],
                unusual: 15,
                ..usual
            },
            Self::Sums => Emphasis { steps: &[(Step::Sums, 100, 80)], unusual: 15, ..usual },
            Self::Pseudos => Emphasis { steps: &[(Step::Pseudo, 100, 80)], ..usual },
            Self::Objects => Emphasis { steps: &[(Step::Frame, 100, 100)], ..usual },
            Self::Frames => Emphasis {
                steps: &[(Step::Frame, 70, 25), (Step::Call, 50, 10)],
                figures: &[EARLY_EXIT],
                fewest_blocks: 4,
                is_branchy: true,
                short_blocks: 40,
                loopiness: &[0, 0, 30],
                ..usual
            },
            Self::Tables => {
                Emphasis { is_branchy: true, branches: 95, loopiness: &[0, 0, 30], ..usual }
            }
            Self::BranchFacts => Emphasis {
                steps: &[(Step::Restate, 100, 8)],
                is_branchy: true,
                branches: 95,
                loopiness: &[0, 0, 30],
                ..usual
            },
        }
    }
}
