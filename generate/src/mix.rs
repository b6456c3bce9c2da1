//! Swarm testing: the features that one function uses, and how often.
//!
//! A bug needs a few features to meet, and most others get in the way. So each function leaves
//! out about half of them, rather than using a little of everything.

use std::sync::LazyLock;

use arbitrary::Unstructured;
use copyproof_mir::{Form, Shape};
use smallvec::SmallVec;

use crate::aim::{Additions, UNUSUAL};
use crate::catalog::Family;
use crate::dice::Dice;
use crate::{Aim, Generator};

/// One function's features. The numbers are chances in percent.
pub(crate) struct Mix {
    /// Each step with the sum of the weights up to its own.
    steps: SmallVec<[(Step, u16); 24]>,
    /// The shapes that copies move and that opcodes are chosen for.
    pub(crate) shapes: &'static [Shape],
    /// An operand is a register that was written a moment ago.
    pub(crate) locality: u8,
    /// A copy is the last reader of its source.
    pub(crate) last_use: u8,
    /// A copy's source is `undef`, or has undefined bits. Other operands do so more rarely.
    pub(crate) undefined: u8,
    /// A copy's source has lanes from an IMPLICIT_DEF, which no flag on the copy tells.
    pub(crate) gaps: u8,
    /// A copy changes bank.
    pub(crate) cross_bank: u8,
    /// A copy is a real instruction, such as ORR or FMOV.
    pub(crate) real_moves: u8,
    /// An instruction names a super-register in an implicit operand.
    pub(crate) implicit: u8,
    /// An operand is the zero register or the stack pointer.
    pub(crate) special: u8,
    /// A virtual operand passes through a temporary of its own.
    pub(crate) temporaries: u8,
    /// A value that has been read already is returned as well.
    pub(crate) returned: u8,
    pub(crate) renamable: u8,
    /// An operand that could be `killed` or `dead` is marked so.
    pub(crate) endings: u8,
    /// Whether code reads the zeros above a narrow result that no operand mentions.
    pub(crate) reads_zeroed_bits: bool,
    /// An access has a memory operand. Without one, LLVM neither moves nor deletes it.
    pub(crate) memory_operands: u8,
    /// A live-in names more than is read.
    pub(crate) wide_live_ins: u8,
    /// Whether it is short and has few kinds of step, which makes those meet all the more.
    pub(crate) is_narrow: bool,
    pub(crate) aim: Aim,
    /// A branch is a call that throws, or an `asm goto`.
    pub(crate) forks: u8,
    /// Whether it may write `$sp` and `$fp`, through which stack objects and spill slots are reached.
    pub(crate) moves_frame: bool,
    /// Whether an allocator gets it, which takes `$fp` for any other register unless the frame needs it.
    pub(crate) is_allocated_later: bool,
    /// Whether it is yet to get its prologue. It then leaves `$sp` alone, and returns nothing in a saved register.
    pub(crate) awaits_frame: bool,
    /// How many members a tuple of predicates may have.
    pub(crate) most_predicates: u8,
}

/// What one record of input adds to a block: from one instruction to a dozen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    Copy,
    /// An earlier copy again, or reversed, perhaps through another view of its registers.
    Echo,
    /// A read of a register that was just in use, through any view of it.
    Reread,
    /// The same for a write.
    Overwrite,
    /// A sign or zero extension whose source is read again.
    Extend,
    ReservedCopy,
    Machine(Family),
    Call,
    SpillChain,
    /// A result that is made in one register and then moved to another.
    Relay,
    ImplicitDef,
    Kill,
    Debug,
    Assemble,
    Permute,
    Rotate,
    /// A narrow result and its SUBREG_TO_REG.
    Widen,
    PhysicalDetour,
    /// A value that goes through other banks and widths, and comes back.
    RoundTrip,
    /// A value that is put away in the other bank, or fetched from there.
    Park,
    /// A reserved register that is saved and restored.
    SaveReserved,
    /// A tied instruction between the copies that two-address lowering puts around it.
    LoweredTie,
    /// A test of a fresh result. Where the mix has these, its branches are such tests too.
    Test,
    /// An earlier computation again, or nearly so.
    Repeat,
    /// A stack object is read, written or has its address taken.
    Frame,
    /// A load that says that its memory never changes.
    Invariant,
    /// A sum that serves as an address, perhaps in a later block.
    Address,
    Assembly,
    /// An instruction whose result must not share a register with its inputs.
    EarlyClobber,
    /// Something that destroys nearly every register.
    Clobber,
    /// One member of a tuple is used, and gets a new value.
    Refill,
    /// A variable is given the value that it has.
    Idle,
    Idiom,
    /// A constant that was compared with. Where the mix has these, its branches are such compares.
    Restate,
    /// An SVE predicate is made, copied or used.
    Predicate,
    /// Accesses from one base, and perhaps a step of that base.
    Neighbours,
    /// A chain of operations that could be grouped in another way.
    Sums,
    /// A pseudo-instruction with several expansions.
    Pseudo,
}

/// Each step, how many functions in a hundred use it, and its greatest weight in them.
type Menu = [(Step, u8, u8)];

const COMMON: &Menu = &[
    (Step::Copy, 100, 60),
    (Step::Echo, 60, 28),
    (Step::Reread, 40, 20),
    (Step::Overwrite, 40, 20),
    (Step::ReservedCopy, 28, 10),
    (Step::Machine(Family::Integer), 60, 20),
    (Step::Machine(Family::Conditional), 30, 12),
    (Step::Machine(Family::Constant), 50, 14),
    (Step::Machine(Family::Vector), 55, 20),
    (Step::Machine(Family::Tied), 35, 14),
    (Step::Machine(Family::Load), 55, 20),
    (Step::Machine(Family::Store), 55, 14),
    (Step::Call, 35, 10),
    (Step::ImplicitDef, 20, 6),
    (Step::Debug, 12, 12),
];

const PHYSICAL: &Menu = &[(Step::Relay, 45, 30), (Step::SpillChain, 18, 10), (Step::Kill, 15, 6)];

const VIRTUAL: &Menu = &[
    (Step::Assemble, 55, 24),
    (Step::Permute, 40, 16),
    (Step::Rotate, 40, 14),
    (Step::Extend, 10, 10),
    (Step::Widen, 35, 12),
    (Step::PhysicalDetour, 20, 8),
    (Step::Test, 45, 12),
    (Step::RoundTrip, 20, 12),
    (Step::Park, 12, 40),
    (Step::SaveReserved, 10, 10),
    (Step::LoweredTie, 15, 12),
];

/// The peephole's folds need several things to be just so.
const SSA: &Menu = &[(Step::Test, 35, 16)];

fn menus(form: Form) -> &'static [&'static Menu] {
    match form {
        Form::Allocated => &[COMMON, PHYSICAL],
        Form::Ssa => &[COMMON, VIRTUAL, SSA],
        _ => &[COMMON, VIRTUAL],
    }
}

const fn d(count: u8) -> Shape {
    Shape::D.times(count)
}

const fn q(count: u8) -> Shape {
    Shape::Q.times(count)
}

/// Sets of shapes that overlap one another, since bugs come from two views of one register.
const PALETTES: [&[Shape]; 16] = {
    let [w, x, b, h, s] = [Shape::W, Shape::X, Shape::B, Shape::H, Shape::S];
    [
        &[x],
        &[w, x],
        &[w, x, x],
        &[w, w, x],
        &[w, x, x.times(2), w.times(2)],
        &[w, x, s, d(1)],
        &[w, x, d(1), q(1)],
        &[d(1), q(1)],
        &[b, h, s, d(1), q(1)],
        &[q(1), q(2), q(2), q(2)],
        &[q(1), q(2), q(3)],
        &[q(1), q(3), q(4)],
        &[d(1), d(2), d(2), d(3)],
        &[d(1), q(1), d(2), q(2)],
        &[s, d(1), d(2), d(3), d(4), q(1), q(2), q(3), q(4)],
        &[w, x, b, h, s, d(1), q(1), d(2), q(2), q(3)],
    ]
};

const SCALABLE_PALETTES: [&[Shape]; 5] = {
    let z = Shape::Z;
    [
        &[z],
        &[z, z, q(1), d(1)],
        &[z, z.times(2), z.times(2)],
        &[z, z.times(2), z.times(3), z.times(4)],
        &[Shape::X, z, q(1), q(2), z.times(2)],
    ]
};

/// Each shape as often as the palettes have it.
static EVERY_SHAPE: LazyLock<Vec<Shape>> = LazyLock::new(|| PALETTES.concat());

/// The palettes before this one have general registers.
const FIRST_WITHOUT_GENERAL: usize = 7;

/// The palettes from this one on have vector tuples.
const FIRST_WITH_TUPLES: usize = 9;

impl Step {
    /// In a chain, a pass's aim may meet another pass's form.
    fn suits(self, generator: &Generator) -> bool {
        let config = &generator.config;
        match self {
            Self::Debug => generator.is_for_copies(),
            // These passes run once the frame is laid out, and take every base for a register.
            Self::Frame => config.has_virtuals() || !generator.aims.contains(&Aim::Accesses),
            Self::ReservedCopy => !generator.aims.contains(&Aim::Frames),
            Self::Idiom | Self::Sums => config.form == Form::Ssa,
            Self::Clobber => config.has_virtuals() && config.llvm_version.is_some(),
            Self::Assemble | Self::Permute | Self::Idle | Self::Test | Self::Refill => {
                config.has_virtuals()
            }
            _ => true,
        }
    }

    /// Whether other steps may interrupt it. Those must not be such steps, or they could nest forever.
    pub(crate) fn has_strays(self) -> bool {
        matches!(
            self,
            Self::SpillChain
                | Self::Relay
                | Self::Widen
                | Self::PhysicalDetour
                | Self::Test
                | Self::SaveReserved
                | Self::LoweredTie
                | Self::Address
                | Self::Idiom
                | Self::Neighbours
        )
    }
}

impl Mix {
    pub(crate) fn draw(form: Form, u: &mut Unstructured) -> Self {
        Self::draw_usual(form, u).0
    }

    /// One for the aim and the target of `generator`.
    pub(crate) fn draw_for(generator: &Generator, aim: Aim, u: &mut Unstructured) -> Self {
        let (mut mix, mut dice) = match generator.swarm {
            true => Self::draw_usual(generator.config.form, u),
            false => (Self::average(generator.config.form), Dice::peek(u)),
        };
        mix.aim = aim;
        mix.adapt(generator, &mut dice);
        mix
    }

    fn adapt(&mut self, generator: &Generator, dice: &mut Dice) {
        let (emphasis, usual) = (self.aim.emphasis(), self.total());
        self.add(emphasis.steps, usual, dice);
        if dice.chance(emphasis.tuples) {
            self.shapes = dice.pick(&PALETTES[FIRST_WITH_TUPLES..]);
        }
        if dice.chance(emphasis.undefined) {
            self.undefined = dice.pick(&[12, 24, 32]);
        }
        match self.aim {
            Aim::Pressure => self.returned = dice.pick(&[30, 80, 100]),
            Aim::Sinking | Aim::Hoisting => {
                (self.memory_operands, self.renamable) = (dice.pick(&[0, 100, 100]), 100);
                self.returned = dice.pick(&[0, 0, 30]);
            }
            Aim::Accesses => self.memory_operands = dice.pick(&[0, 100, 100, 100]),
            // Only what is in single registers can be selected, and a compare needs a general one.
            Aim::Conditions => self.shapes = dice.pick(&PALETTES[..FIRST_WITHOUT_GENERAL]),
            Aim::BranchFacts => self.implicit = dice.pick(&[0, 40, 80]),
            _ => {}
        }
        if generator.config.llvm_version.is_some() && dice.chance(emphasis.unusual) {
            self.add(UNUSUAL, usual, dice);
            self.forks = dice.pick(&[0, 50, 100]);
            if generator.has_feature("sve") && dice.chance(75) {
                self.shapes = dice.pick(&SCALABLE_PALETTES);
                self.most_predicates = if generator.has_feature("sve2p1") { 2 } else { 1 };
                self.add(&[(Step::Predicate, 60, 40)], usual, dice);
            }
        }
        let unsuited = self.steps.iter_mut().filter(|(step, _)| !step.suits(generator));
        unsuited.for_each(|(step, _)| *step = Step::Copy);
        self.awaits_frame = generator.aims.contains(&Aim::Frames);
        if self.awaits_frame {
            self.special = 0;
        }
        self.moves_frame = generator.is_for_copies() && !self.uses(Step::Frame);
        self.is_allocated_later = generator.aims.contains(&Aim::Pressure);
    }

    fn add(&mut self, additions: &Additions, usual: u16, dice: &mut Dice) {
        for &(step, share, most) in additions {
            let weight = (u32::from(usual) * u32::from(dice.between(most / 3, most))).div_ceil(100);
            if dice.chance(share) {
                self.steps.push((step, self.total() + weight as u16));
            }
        }
    }

    fn total(&self) -> u16 {
        self.steps.last().map_or(1, |(_, total)| *total)
    }

    pub(crate) fn is_scalable(&self) -> bool {
        self.shapes.iter().any(|shape| shape.is_scalable())
    }

    /// Also returns dice for further choices.
    fn draw_usual(form: Form, u: &mut Unstructured) -> (Self, Dice) {
        let mut steps = SmallVec::new();
        let mut total = 0;
        let mut style = Dice::take(u);
        let is_narrow = style.chance(35);
        for menu in menus(form) {
            let (mut used, mut weights) = (Dice::take(u), Dice::take(u));
            for &(step, share, most) in *menu {
                // Now and then one kind of step takes over most of a function.
                let weight =
                    weights.between(most / 4, most) * if weights.chance(12) { 4 } else { 1 };
                if used.chance(if is_narrow && share < 100 { share / 2 } else { share }) {
                    // Plain copies would otherwise crowd out the few other steps.
                    let weight = if is_narrow && step == Step::Copy { weight / 3 } else { weight };
                    total += u16::from(weight);
                    steps.push((step, total));
                }
            }
        }
        let mut dice = Dice::take(u);
        // The coalescer is at its weakest with tuples that have undefined members.
        let on_tuples = form == Form::TwoAddress && dice.chance(45);
        let undefined: &[u8] = if on_tuples { &[0, 6, 12, 24] } else { &[0, 0, 0, 8, 16, 24] };
        let mut mix = Self {
            steps,
            shapes: dice.pick(&PALETTES[if on_tuples { FIRST_WITH_TUPLES } else { 0 }..]),
            locality: dice.pick(&[20, 50, 80]),
            last_use: dice.pick(&[0, 0, 30, 70]),
            undefined: dice.pick(undefined),
            gaps: 0,
            cross_bank: dice.pick(&[0, 0, 10, 30]),
            real_moves: dice.pick(&[0, 0, 0, 20, 80]),
            implicit: dice.pick(&[0, 0, 10, 40]),
            special: dice.pick(&[0, 4, 15]),
            temporaries: dice.pick(&[0, 10, 40]),
            returned: dice.pick(&[0, 0, 30, 80]),
            renamable: dice.pick(&[100, 100, 100, 100, 100, 90, 60, 0]),
            endings: dice.pick(&[100, 100, 100, 70, 0]),
            reads_zeroed_bits: dice.chance(25),
            memory_operands: style.pick(&[0, 0, 100]),
            wide_live_ins: style.pick(&[0, 0, 0, 50]),
            is_narrow,
            aim: Aim::Copies,
            forks: 0,
            moves_frame: true,
            is_allocated_later: false,
            awaits_frame: false,
            most_predicates: 1,
        };
        // The bugs of `undef` flags are common, and would hide those of IMPLICIT_DEF.
        if on_tuples && style.chance(45) {
            (mix.undefined, mix.gaps, mix.implicit) = (0, style.pick(&[15, 30, 50]), 0);
        }
        (mix, style)
    }

    /// The mix of a generator without swarm testing: every feature, at its average rate.
    pub(crate) fn average(form: Form) -> Self {
        let mut total = 0;
        let running_sum = |&(step, share, most): &(Step, u8, u8)| {
            total += (u16::from(share) * u16::from(most)).div_ceil(20);
            (step, total)
        };
        Self {
            steps: menus(form).iter().copied().flatten().map(running_sum).collect(),
            shapes: EVERY_SHAPE.as_slice(),
            locality: 50,
            last_use: 25,
            undefined: 8,
            gaps: if form == Form::TwoAddress { 6 } else { 0 },
            cross_bank: 10,
            real_moves: 20,
            implicit: 12,
            special: 6,
            temporaries: 16,
            returned: 28,
            renamable: 90,
            endings: 75,
            reads_zeroed_bits: true,
            memory_operands: 33,
            wide_live_ins: 12,
            is_narrow: false,
            aim: Aim::Copies,
            forks: 0,
            moves_frame: true,
            is_allocated_later: false,
            awaits_frame: false,
            most_predicates: 1,
        }
    }

    /// Takes a palette that has `shape`, if there is one.
    pub(crate) fn focus_on(&mut self, shape: Shape, dice: &mut Dice) {
        let fitting: Vec<_> = PALETTES.into_iter().filter(|all| all.contains(&shape)).collect();
        if !fitting.is_empty() {
            self.shapes = dice.pick(&fitting);
        }
    }

    pub(crate) fn step(&self, dice: &mut Dice) -> Step {
        let roll = dice.below(self.total().into()) as u16;
        self.steps[self.steps.partition_point(|(_, sum)| *sum <= roll)].0
    }

    pub(crate) fn uses(&self, step: Step) -> bool {
        self.steps.iter().any(|(used, _)| *used == step)
    }
}
