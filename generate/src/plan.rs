//! The shape of a function's control flow, drawn before any instruction.
//!
//! Edges may join any two blocks, so loops nest, overlap and have several entries, and many edges
//! are critical. Every edge that goes backwards spends fuel, which makes all of them terminate.

use copyproof_mir::{BlockId, Form};

use crate::dice::Dice;
use crate::figures::{Figure, place};
use crate::mix::Mix;
use crate::{Aim, Config};

pub(crate) struct PlannedBlock {
    pub(crate) steps: u8,
    pub(crate) exit: Exit,
    pub(crate) heads_loop: bool,
    /// Whether its steps have no effects, so that a pass may run them in any case.
    pub(crate) is_harmless: bool,
    /// How each branch to it is made, if they aren't plain ones. Nothing else leads to it then.
    pub(crate) arrival: Option<Arrival>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arrival {
    /// By a call that throws.
    Thrown,
    /// By an `asm goto`.
    Goto,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Fall,
    Jump(BlockId),
    /// Forwards to this block, or on to the next.
    Branch(BlockId),
    /// Back to this block while there is fuel, then on to the next.
    Loop(BlockId),
    Return,
}

/// Blocks in layout order. Each is reached by a forward edge, and none jumps to the entry.
pub(crate) fn plan(config: &Config, mix: &Mix, dice: &mut Dice) -> Vec<PlannedBlock> {
    let (form, is_short, emphasis) = (config.form, mix.is_narrow, mix.aim.emphasis());
    let is_branchy = emphasis.is_branchy || mix.forks > 0;
    // The chance of several blocks, by how much the form's passes look across them.
    let branchy = match form {
        _ if is_branchy => 100,
        Form::Allocated | Form::NoPhis => 35,
        Form::Ssa => 92,
        Form::TwoAddress | Form::Any => 70,
    };
    let large = !is_short && dice.chance(6);
    let (fewest, most) = if large {
        (30, 100)
    } else if is_short {
        (5, 14)
    } else {
        (8, 24)
    };
    let steps = dice.between(fewest, most);
    // Virtual code spends more instructions on a step, and on its arguments and results.
    let steps = if form == Form::Allocated { steps } else { steps / 3 * 2 };
    let most = if large {
        12
    } else if is_short {
        4
    } else {
        6
    };
    let count = usize::from(if dice.chance(branchy) {
        let fewest =
            emphasis.fewest_blocks.max(if form == Form::Ssa || is_branchy { 3 } else { 2 });
        dice.between(fewest, most.max(fewest + 1))
    } else {
        1
    });
    let loopiness = dice.pick(emphasis.loopiness);

    let mut blocks: Vec<PlannedBlock> = Vec::with_capacity(count);
    let mut targeted = vec![false; count];
    let share = steps / count as u8;
    let has_figures = !emphasis.figures.is_empty() && dice.chance(75);
    while blocks.len() < count {
        let index = blocks.len();
        let figure = has_figures.then(|| dice.pick(emphasis.figures));
        // A function that has had to make its frame gains nothing from another early exit.
        let fits = |own: &Figure| index + own.len() < count && (index == 0 || !mix.awaits_frame);
        if let Some(figure) = figure.filter(fits) {
            blocks.extend(place(figure, index, share, dice));
            targeted[blocks.len()] = true;
            continue;
        }
        let beyond_next = count.saturating_sub(index + 2);
        let forward = |dice: &mut Dice| {
            let is_near = mix.aim == Aim::Conditions && dice.chance(50);
            BlockId::new(
                index + 2 + dice.below(if is_near { beyond_next.min(2) } else { beyond_next }),
            )
        };
        let exit = if index + 1 == count {
            Exit::Return
        } else if index > 0 && dice.chance(loopiness) {
            Exit::Loop(BlockId::new(1 + dice.below(index)))
        } else if targeted[index + 1] && dice.chance(50) {
            if beyond_next > 0 && dice.chance(80) {
                Exit::Jump(forward(dice))
            } else {
                Exit::Return
            }
        } else if beyond_next > 0 && dice.chance(emphasis.branches) {
            // Two tests with one way out are what `a && b` becomes.
            let earlier = blocks
                .last()
                .map(|own| own.exit)
                .filter(|own| matches!(own, Exit::Branch(to) if to.index() > index + 1));
            earlier
                .filter(|_| mix.aim == Aim::Conditions && dice.chance(60))
                .unwrap_or_else(|| Exit::Branch(forward(dice)))
        } else if dice.chance(4) {
            // Both sides of the branch are one block.
            Exit::Branch(BlockId::new(index + 1))
        } else {
            Exit::Fall
        };
        let steps = if count == 1 { steps } else { dice.between(share / 3, share + share / 3) };
        let is_short = emphasis.short_blocks > 0
            && (index > 0 || mix.awaits_frame)
            && dice.chance(emphasis.short_blocks);
        let (steps, is_harmless) = (
            if is_short { dice.pick(&[0, 0, 1, 2]) } else { steps },
            is_short && mix.aim == Aim::Conditions,
        );
        blocks.push(PlannedBlock { steps, exit, heads_loop: false, is_harmless, arrival: None });
        match exit {
            Exit::Jump(target) | Exit::Branch(target) => targeted[target.index()] = true,
            Exit::Loop(head) => blocks[head.index()].heads_loop = true,
            Exit::Fall | Exit::Return => {}
        }
    }
    for index in 2..count {
        if dice.chance(mix.forks) {
            // Until LLVM 15, `asm goto` names blocks of the IR.
            let may_go = config.llvm_version >= Some(15) && dice.chance(50);
            fork_to(&mut blocks, index, if may_go { Arrival::Goto } else { Arrival::Thrown });
        }
    }
    blocks
}

/// Turns the branches to block `index` into forks, if it can be kept from having another way in.
fn fork_to(blocks: &mut [PlannedBlock], index: usize, arrival: Arrival) {
    let id = BlockId::new(index);
    let count = |exit| blocks[..index - 1].iter().filter(|block| block.exit == exit).count();
    let most = if arrival == Arrival::Goto { 1 } else { usize::MAX };
    if blocks[index].heads_loop
        || count(Exit::Jump(id)) > 0
        || !(1..=most).contains(&count(Exit::Branch(id)))
    {
        return;
    }
    match blocks[index - 1].exit {
        Exit::Fall if index + 1 < blocks.len() => blocks[index - 1].exit = Exit::Jump(id + 1),
        Exit::Fall => blocks[index - 1].exit = Exit::Return,
        Exit::Jump(_) | Exit::Return => {}
        Exit::Branch(_) | Exit::Loop(_) => return,
    }
    blocks[index].arrival = Some(arrival);
}

/// Each block's immediate dominator, which comes before it. The entry has itself.
pub(crate) fn dominators(blocks: &[PlannedBlock]) -> Vec<BlockId> {
    // Bit `n` of a block's set says that no path found so far avoids block `n` on the way there.
    let mut sets = vec![u32::MAX; blocks.len()];
    sets[0] = 1;
    for _ in blocks {
        for (from, block) in blocks.iter().enumerate() {
            for to in block.exit.targets(BlockId::new(from)).map(BlockId::index) {
                sets[to] &= sets[from] | 1 << to;
            }
        }
    }
    let latest = |(own, set): (usize, u32)| (set & !(1 << own)).checked_ilog2().unwrap_or(0);
    sets.into_iter().enumerate().map(latest).map(BlockId::from_raw).collect()
}

impl Exit {
    /// Where this exit of block `from` may lead.
    pub(crate) fn targets(self, from: BlockId) -> impl Iterator<Item = BlockId> {
        let both = match self {
            Self::Fall => [Some(from + 1), None],
            Self::Jump(target) => [Some(target), None],
            Self::Branch(target) | Self::Loop(target) => [Some(target), Some(from + 1)],
            Self::Return => [None, None],
        };
        both.into_iter().flatten()
    }
}
