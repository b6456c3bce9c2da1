//! Swarm testing: the features that one function uses, and how often.

use rand::Rng;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64Mcg;

use super::hide::Disguise;
use crate::types::Type;

/// What one step adds to a function: from one instruction to a few blocks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    Arithmetic,
    Convert,
    Select,
    Overflow,
    Bits,
    /// An earlier computation again, on values that only turn out to be the same.
    Repeat,
    Load,
    Store,
    Atomic,
    /// A pointer steps.
    Advance,
    /// An object on the stack.
    Frame,
    Vector,
    Lane,
    Structure,
    Table,
    Call,
    Assembly,
    /// Something that destroys most registers.
    Pressure,
    Register,
    Branch,
    Switch,
    Loop,
    Invoke,
    Goto,
}

/// Each step, how many functions in a hundred use it, and its weight in them.
const MENU: [(Step, u32, u32); 24] = [
    (Step::Arithmetic, 60, 10),
    (Step::Convert, 35, 8),
    (Step::Select, 40, 10),
    (Step::Overflow, 20, 8),
    (Step::Bits, 15, 6),
    (Step::Repeat, 20, 8),
    (Step::Load, 45, 8),
    (Step::Store, 30, 6),
    (Step::Atomic, 15, 6),
    (Step::Advance, 20, 6),
    (Step::Frame, 15, 6),
    (Step::Vector, 25, 8),
    (Step::Lane, 30, 10),
    (Step::Structure, 35, 16),
    (Step::Table, 15, 10),
    (Step::Call, 40, 8),
    (Step::Assembly, 15, 6),
    (Step::Pressure, 20, 5),
    (Step::Register, 30, 10),
    (Step::Branch, 60, 10),
    (Step::Switch, 15, 5),
    (Step::Loop, 30, 6),
    (Step::Invoke, 10, 5),
    (Step::Goto, 8, 5),
];

/// Sets of widths, since bugs come from two views of one register.
const WIDTHS: [&[u32]; 10] = [
    &[64],
    &[32],
    &[32, 64],
    &[32, 64],
    &[32, 64],
    &[8, 32, 64],
    &[16, 32, 64],
    &[1, 8, 16, 32, 64],
    &[32, 64, 128],
    &[1, 5, 8, 16, 24, 32, 33, 48, 64, 96, 128],
];

/// The numbers are chances in percent.
pub(super) struct Mix {
    steps: Vec<(Step, u32)>,
    /// How many steps it has.
    pub(super) length: usize,
    pub(super) widths: &'static [u32],
    /// The vector and floating-point types that it uses.
    pub(super) vectors: Vec<Type>,
    pub(super) disguises: Vec<Disguise>,
    /// An operand is hidden from instruction selection.
    pub(super) hiding: u32,
    /// An operand is a constant.
    pub(super) constants: u32,
    /// An operand is one of the latest values.
    pub(super) locality: u32,
    /// A lane or a member that nothing reads is poison.
    pub(super) poison: u32,
}

impl Mix {
    pub(super) fn draw(swarm: bool, dice: &mut Pcg64Mcg) -> Self {
        let lanes = [8, 16, 32, 64].map(Type::Int);
        let vectors = [64, 128].into_iter().flat_map(|bits| {
            lanes.clone().map(|own| own.clone().times(bits / own.bits() as usize))
        });
        let vectors: Vec<_> = vectors
            .chain([Type::Float(32).times(4), Type::Float(64), Type::Float(32), Type::Float(16)])
            .collect();
        let length = *[1, 2, 2, 3, 3, 4, 4, 6, 8, 14].choose(dice).expect("there are some");
        let every = Self {
            steps: MENU.iter().map(|(step, share, weight)| (*step, share * weight)).collect(),
            length,
            widths: WIDTHS[WIDTHS.len() - 1],
            vectors,
            disguises: Disguise::ALL.into(),
            hiding: 20,
            constants: 20,
            locality: 60,
            poison: 25,
        };
        if !swarm {
            return every;
        }
        // A short function has few kinds of step, which makes those meet all the more.
        let scarcity = if length <= 4 { 200 } else { 100 };
        let used = MENU.iter().filter(|(_, share, _)| dice.random_ratio(*share, scarcity));
        let mut steps: Vec<_> = used.map(|(step, _, weight)| (*step, *weight)).collect();
        steps.push(
            *every
                .steps
                .choose_weighted(dice, |own| own.1)
                .map(|own| (own.0, 10))
                .as_ref()
                .expect("there are some"),
        );
        let mut pick = |among: &[u32]| *among.choose(dice).expect("there are some");
        let (hiding, constants, locality, poison) =
            (pick(&[0, 15, 30, 50]), pick(&[5, 20, 40]), pick(&[40, 70, 90]), pick(&[0, 20, 50]));
        let [vectors, disguises] = [pick(&[1, 2, 3]), pick(&[1, 2, 3])].map(|count| count as usize);
        let disguises = every.disguises.choose_multiple(dice, disguises).copied().collect();
        let vectors = every.vectors.choose_multiple(dice, vectors).cloned().collect();
        let widths = WIDTHS.choose(dice).expect("there are some");
        Self { steps, length, widths, vectors, disguises, hiding, constants, locality, poison }
    }

    pub(super) fn step(&self, dice: &mut Pcg64Mcg) -> Step {
        self.steps.choose_weighted(dice, |own| own.1).expect("there is one at least").0
    }

    pub(super) fn uses(&self, step: Step) -> bool {
        self.steps.iter().any(|own| own.0 == step)
    }

    pub(super) fn has_vectors(&self) -> bool {
        [Step::Vector, Step::Lane, Step::Structure, Step::Table]
            .into_iter()
            .any(|step| self.uses(step))
    }
}
