//! Small shapes of control flow that one kind of pass looks for, and that random edges seldom make.

use copyproof_mir::BlockId;

use self::Filling::{Bare, Harmless, Usual};
use self::Way::{Branch, Fall, Jump, Return};
use crate::dice::Dice;
use crate::plan::{Exit, PlannedBlock};

/// Blocks in a row, whose edges lead no further than to the block after them.
pub(crate) type Figure = &'static [(Way, Filling)];

/// How a block ends. A number counts blocks from the figure's first.
#[derive(Clone, Copy)]
pub(crate) enum Way {
    Fall,
    Jump(usize),
    Branch(usize),
    Return,
}

#[derive(Clone, Copy)]
pub(crate) enum Filling {
    Usual,
    /// A step or two without effects.
    Harmless,
    /// Hardly ever a step.
    Bare,
}

/// `if (a) x = y;`
pub(crate) const TRIANGLE: Figure = &[(Branch(2), Usual), (Fall, Harmless)];

/// `x = a ? y : z;`
pub(crate) const DIAMOND: Figure = &[(Branch(2), Usual), (Jump(3), Harmless), (Fall, Harmless)];

/// `if (a && b) ...`
pub(crate) const CONJUNCTION: Figure = &[(Branch(3), Usual), (Branch(3), Bare), (Fall, Usual)];

/// Two arms that meet in a small block, which jumps away.
pub(crate) const SHARED_JUMP: Figure = &[
    (Branch(5), Usual),
    (Branch(3), Usual),
    (Jump(4), Usual),
    (Fall, Usual),
    (Jump(6), Bare),
    (Fall, Usual),
];

/// `if (!a) return;`, before anything needs a frame.
pub(crate) const EARLY_EXIT: Figure = &[(Branch(2), Bare), (Return, Bare)];

/// The blocks of `figure`, of which the first is number `start`. A usual one has about `share` steps.
pub(crate) fn place(figure: Figure, start: usize, share: u8, dice: &mut Dice) -> Vec<PlannedBlock> {
    let block = |&(way, filling): &(Way, Filling)| {
        let exit = match way {
            Fall => Exit::Fall,
            Jump(to) => Exit::Jump(BlockId::new(start + to)),
            Branch(to) => Exit::Branch(BlockId::new(start + to)),
            Return => Exit::Return,
        };
        let steps = match filling {
            Usual => dice.between(share / 3, share + share / 3),
            Harmless => dice.between(1, 2),
            Bare => dice.chance(20).into(),
        };
        let is_harmless = !matches!(filling, Usual);
        PlannedBlock { steps, exit, heads_loop: false, is_harmless, arrival: None }
    };
    figure.iter().map(block).collect()
}
