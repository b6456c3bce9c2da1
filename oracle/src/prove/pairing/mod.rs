//! Pairs the two control-flow graphs.
//!
//! A *segment* is a stretch that both functions run in step. It ends at a branch or fork, at a
//! block where paths join, or at an exit. Blocks with one way in are walked through, so splitting
//! an edge changes nothing. Where the joins don't match one to one, [`product`] takes over.
//! Which way a branch corresponds is a guess, which the proof then checks.

mod product;
mod regions;

use std::collections::BTreeSet;

use copyproof_mir::opcode::BranchOp;
use copyproof_mir::{BlockId, Fork, Function, Instruction, Location, Operand, Operation};
use index_vec::{IndexVec, index_vec};

pub(super) use self::product::pair as pair_decisions;
pub(super) use self::regions::Guide;
use super::Gap;
use crate::Obstacle;
use crate::machine::{Next, Program};

index_vec::define_index_type! {
    pub(super) struct SegmentId = u32;
}

pub(super) const ROOT: SegmentId = SegmentId::from_raw_unchecked(0);

/// The original and the result, in that order.
pub(super) type Sides<T> = [T; 2];

pub(super) type Segments = IndexVec<SegmentId, Segment>;

pub(super) struct Segment {
    /// More than one only at a join.
    pub(super) predecessors: Vec<SegmentId>,
    /// Where each side is when it starts, if it starts at a join.
    pub(super) join: Option<Sides<Location>>,
    /// Whether the original's branch was taken, if it starts with an arm of one.
    pub(super) arm: Option<bool>,
    pub(super) moves: Sides<Vec<Move>>,
    /// Where each side is at its end.
    pub(super) last: Sides<Location>,
    pub(super) end: Ending,
}

#[derive(Clone, Copy)]
pub(super) enum Move {
    Enter {
        from: Option<BlockId>,
        to: BlockId,
    },
    Run(Location),
    /// The rest go through the [`regions`] of the original, with a stack. This pushes the condition of a branch.
    Test(Location),
    /// Pushes what the PHIs of `to` would get on this edge.
    Arrive {
        from: BlockId,
        to: BlockId,
    },
    /// Pushes whether the branches so far, as one, are taken.
    Outcome(bool),
    /// Pops a condition with what its two arms have pushed, and pushes a select.
    Choose,
    /// Pops the values of this block's PHIs, and is at its top.
    Settle(BlockId),
}

#[derive(Clone, Copy)]
pub(super) enum Ending {
    Stop,
    Join,
    /// Both take the way of the same name.
    Fork,
    /// With `crossed`, the result's branch is taken when the original's isn't. It is `doubtful`
    /// unless the two opcodes say so themselves.
    Branch {
        crossed: bool,
        doubtful: bool,
    },
}

#[derive(Clone, Copy)]
enum Start {
    Edge(Option<BlockId>, BlockId),
    At(Location),
}

#[derive(Clone, Copy)]
enum Stop {
    Exit,
    Unreachable,
    Join(BlockId),
    Branch(BlockId),
    Fork,
}

/// Pairs the functions. The original's branches in `flipped` get the other guess.
pub(super) fn pair_joins(
    functions: Sides<&Function>,
    flipped: &[Location],
) -> Result<Segments, Gap> {
    pair_folding(functions, flipped, false)
        .or_else(|gap| pair_folding(functions, flipped, true).map_err(|_| gap))
}

fn parting(at: Sides<Location>) -> Gap {
    Gap { at, obstacle: Obstacle::ControlFlow, problem: "the two control-flow graphs part".into() }
}

/// Where the branch at `at` goes on if it is taken, and if it isn't.
fn arms(at: Location, target: BlockId) -> [Start; 2] {
    [Start::Edge(Some(at.block), target), Start::At(Location { index: at.index + 1, ..at })]
}

/// With `folds`, a branch whose outcome is fixed needs no partner.
fn pair_folding(
    functions: Sides<&Function>,
    flipped: &[Location],
    folds: bool,
) -> Result<Segments, Gap> {
    let joins = functions.map(|function| joins(function, folds));
    let mut partners = functions.map(|function| index_vec![None; function.blocks.len()]);
    let mut segments = Segments::new();
    let mut starts: IndexVec<SegmentId, _> =
        index_vec![([Start::Edge(None, Function::ENTRY); 2], None)];
    let (mut edges, mut arms_taken) = (Vec::new(), Vec::new());
    while let Some(&(start, join)) = starts.get(segments.next_idx()) {
        let id = segments.next_idx();
        let [(before, at, stop), (after, after_at, after_stop)] =
            [0, 1].map(|side| walk(functions[side], &joins[side], start[side], folds));
        let last = [at, after_at];
        let end = match (stop, after_stop) {
            (Stop::Exit, Stop::Exit) | (Stop::Unreachable, Stop::Unreachable) => Some(Ending::Stop),
            (Stop::Join(ours), Stop::Join(theirs)) => {
                if partners[0][ours].is_none() && partners[1][theirs].is_none() {
                    let join = Some(starts.push((last.map(Start::At), Some(last))));
                    (partners[0][ours], partners[1][theirs]) = (join, join);
                }
                let join: Option<SegmentId> =
                    partners[0][ours].filter(|join| partners[1][theirs] == Some(*join));
                edges.extend(join.map(|join| (id, join)));
                join.map(|_| Ending::Join)
            }
            (Stop::Branch(ours), Stop::Branch(theirs)) => {
                let (guess, doubtful) = guess_polarity(functions, last);
                let crossed =
                    guess != flipped.contains(&at) && has_opposite(&functions[1][after_at]);
                let (ours, theirs) = (arms(at, ours), arms(after_at, theirs));
                for arm in 0..2 {
                    let next = starts.push(([ours[arm], theirs[arm ^ usize::from(crossed)]], None));
                    edges.push((id, next));
                    arms_taken.push((next, arm == 0));
                }
                Some(Ending::Branch { crossed, doubtful })
            }
            (Stop::Fork, Stop::Fork) => fork_arms(functions, last).map(|arms| {
                edges.extend(arms.into_iter().map(|arm| (id, starts.push((arm, None)))));
                Ending::Fork
            }),
            _ => None,
        };
        let (moves, end) = ([before, after], end.ok_or_else(|| parting(last))?);
        segments.push(Segment { predecessors: Vec::new(), join, arm: None, moves, last, end });
    }
    edges.into_iter().for_each(|(from, to)| segments[to].predecessors.push(from));
    arms_taken.into_iter().for_each(|(id, is_taken)| segments[id].arm = Some(is_taken));
    Ok(segments)
}

/// Where the two sides go on from their forks, unless these have different ways.
fn fork_arms(functions: Sides<&Function>, at: Sides<Location>) -> Option<Vec<Sides<Start>>> {
    let [ours, theirs] = [0, 1].map(|side| functions[side].fork(at[side]));
    let names = |fork: &Fork| {
        (fork.may_continue, fork.ways.iter().map(|way| way.0.clone()).collect::<Vec<_>>())
    };
    let targets: BTreeSet<_> =
        ours.ways.iter().zip(&theirs.ways).map(|(a, b)| [a.1, b.1]).collect();
    let edges =
        targets.iter().map(|to| [0, 1].map(|side| Start::Edge(Some(at[side].block), to[side])));
    let onwards =
        ours.may_continue.then(|| at.map(|at| Start::At(Location { index: at.index + 1, ..at })));
    (names(&ours) == names(&theirs)).then(|| edges.chain(onwards).collect())
}

/// The blocks with more than one way in. The caller is one way into the entry.
fn joins(function: &Function, folds: bool) -> IndexVec<BlockId, bool> {
    let mut ways_in: IndexVec<BlockId, u32> = index_vec![0; function.blocks.len()];
    let mut pending = vec![Function::ENTRY];
    while let Some(block) = pending.pop() {
        ways_in[block] += 1;
        for index in (0..).take_while(|_| ways_in[block] == 1) {
            match Next::folding(function, Location { block, index }, folds) {
                Next::Instruction => {}
                Next::Branch(to) => pending.push(to),
                Next::Fork => {
                    let fork = function.fork(Location { block, index });
                    pending.extend(fork.ways.iter().map(|(_, to)| to).collect::<BTreeSet<_>>());
                    if !fork.may_continue {
                        break;
                    }
                }
                Next::Edge(to) => {
                    pending.push(to);
                    break;
                }
                Next::Exit | Next::Unreachable => break,
            }
        }
    }
    ways_in.iter().map(|ways| *ways > 1).collect()
}

/// Follows one function to the end of a segment. Every loop has a join, so this ends.
fn walk(
    function: &Function,
    joins: &IndexVec<BlockId, bool>,
    mut start: Start,
    folds: bool,
) -> (Vec<Move>, Location, Stop) {
    let mut moves = Vec::with_capacity(4);
    loop {
        let at = match start {
            Start::At(at) => at,
            Start::Edge(from, to) => {
                moves.push(Move::Enter { from, to });
                let top = Location { block: to, index: 0 };
                if joins[to] {
                    return (moves, top, Stop::Join(to));
                }
                top
            }
        };
        start = match Next::folding(function, at, folds) {
            Next::Edge(to) => Start::Edge(Some(at.block), to),
            Next::Branch(to) => return (moves, at, Stop::Branch(to)),
            Next::Unreachable => return (moves, at, Stop::Unreachable),
            next @ (Next::Exit | Next::Fork) => {
                moves.push(Move::Run(at));
                return (moves, at, if next == Next::Exit { Stop::Exit } else { Stop::Fork });
            }
            Next::Instruction => {
                moves.push(Move::Run(at));
                Start::At(Location { index: at.index + 1, ..at })
            }
        };
    }
}

fn immediate(branch: &Instruction) -> i64 {
    branch.explicit().iter().find_map(Operand::imm).unwrap_or(0)
}

/// The condition codes AL and NV both always hold.
fn has_opposite(branch: &Instruction) -> bool {
    branch.operation() != Operation::Branch(BranchOp::Flags) || Program::has_condition_code(branch)
}

/// Whether the branches are opposites, if they test the same and their opcodes tell.
fn polarity_by_opcode(functions: Sides<&Function>, at: Sides<Location>) -> Option<bool> {
    let [ours, theirs] = [0, 1].map(|side| &functions[side][at[side]]);
    match (ours.operation(), theirs.operation()) {
        (Operation::Branch(a), Operation::Branch(b)) => match (a, b) {
            (BranchOp::Flags, BranchOp::Flags) => Some(immediate(ours) ^ immediate(theirs))
                .filter(|bits| *bits < 2)
                .map(|bit| bit == 1),
            (BranchOp::Zero { inverted: a }, BranchOp::Zero { inverted: b })
            | (BranchOp::BitZero { inverted: a }, BranchOp::BitZero { inverted: b }) => {
                Some(a != b)
            }
            _ => None,
        },
        _ => None,
    }
}

/// Whether the branches seem to be opposites, and whether that is in doubt.
fn guess_polarity(functions: Sides<&Function>, at: Sides<Location>) -> (bool, bool) {
    let [ours, theirs] = [0, 1].map(|side| &functions[side][at[side]]);
    let by_opcode = polarity_by_opcode(functions, at);
    if by_opcode == Some(false) {
        return (false, false);
    }
    // Folding a compare can invert a condition code and keep its target, so targets count for more.
    let same_target = ours.target().zip(theirs.target()).is_some_and(|(a, b)| {
        let [old, new] = [&functions[0].blocks[a], &functions[1].blocks[b]];
        old.label == new.label && (new.number == old.number || new.number == a.raw())
    });
    let may_be_folded = same_target && ours.operation() == Operation::Branch(BranchOp::Flags);
    let crossed = !may_be_folded && by_opcode.unwrap_or(false);
    (crossed, by_opcode != Some(crossed))
}
