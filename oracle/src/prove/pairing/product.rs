//! Pairs two control-flow graphs of different shapes.
//!
//! Both sides are followed from one *decision* to the next: a branch, a fork or an exit. They must meet the
//! same kinds in the same order, wherever their joins are. A pair of decisions that several paths lead to gets
//! a join, and so code that one side has twice and the other once is simply run twice.

use std::hash::BuildHasher;

use copyproof_mir::{BlockId, Function, Location};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::regions::{Guide, Regions};
use super::{
    Ending, Gap, Move, Segment, SegmentId, Segments, Sides, Start, arms, fork_arms, guess_polarity,
    has_opposite, parting, polarity_by_opcode,
};
use crate::machine::Next;
use crate::machine::idle::decides_nothing;

/// How many moves all paths together may have for each instruction, and in any case.
const MOVES_FOR_EACH: usize = 24;
const MOVES: usize = 20_000;

/// One side's way to its next decision.
pub(super) struct Path {
    moves: Vec<Move>,
    /// Each block that it enters, with the number of moves up to its top.
    tops: Vec<(BlockId, usize)>,
    pub(super) at: Location,
    pub(super) stop: Stop,
}

#[derive(Clone, Copy)]
pub(super) enum Stop {
    Exit,
    Unreachable,
    /// It has come round to the top of a block with no decision on the way.
    Loop,
    Fork,
    /// To this block, if it is taken.
    Branch(BlockId),
    /// Several branches as one, with the edge on which it leaves if that is taken, and if it isn't.
    Compound([Start; 2]),
}

struct Edge {
    from: Option<usize>,
    /// Whether the original's branch was taken, if it is an arm of one.
    arm: Option<bool>,
    paths: Sides<Path>,
    to: usize,
}

struct Decision {
    end: Ending,
    edges_in: Vec<usize>,
}

pub(in crate::prove) fn pair(
    functions: Sides<&Function>,
    guide: Option<Guide>,
    flipped: &[Location],
) -> Result<Segments, Gap> {
    let regions = guide.and_then(|guide| Regions::of(functions, guide));
    let mut left =
        MOVES + MOVES_FOR_EACH * functions.iter().map(|own| own.instruction_count()).sum::<usize>();
    let mut starts = vec![(None, None, [Start::Edge(None, Function::ENTRY); 2])];
    let (mut edges, mut decisions) = (Vec::new(), Vec::<Decision>::new());
    let mut numbers = FxHashMap::default();
    while let Some(&(from, arm, start)) = starts.get(edges.len()) {
        let theirs = walk(functions[1], start[1], None);
        let ours = walk(functions[0], start[0], regions.as_ref().map(|own| (own, &theirs)));
        let at = [ours.at, theirs.at];
        left = left
            .checked_sub(2 + ours.moves.len() + theirs.moves.len())
            .ok_or_else(|| parting(at))?;
        let key = (at, [ours.stop, theirs.stop].map(|stop| std::mem::discriminant(&stop)));
        let to = *numbers.entry(key).or_insert(decisions.len());
        if to == decisions.len() {
            let (end, onwards) =
                decide(functions, [&ours, &theirs], guide, flipped).ok_or_else(|| parting(at))?;
            let is_branch = matches!(end, Ending::Branch { .. });
            let arms = onwards.into_iter().enumerate();
            starts.extend(
                arms.map(|(place, start)| (Some(to), is_branch.then_some(place == 0), start)),
            );
            decisions.push(Decision { end, edges_in: Vec::new() });
        }
        decisions[to].edges_in.push(edges.len());
        edges.push(Edge { from, arm, paths: [ours, theirs], to });
    }
    segments(functions, &edges, &decisions, guide)
}

/// How the two go on, if they stand at the same kind of decision.
fn decide(
    functions: Sides<&Function>,
    paths: Sides<&Path>,
    guide: Option<Guide>,
    flipped: &[Location],
) -> Option<(Ending, Vec<Sides<Start>>)> {
    let at = paths.map(|own| own.at);
    let branch = |ours: [Start; 2], target, crossed, doubtful| {
        let (theirs, other) = (arms(at[1], target), usize::from(crossed));
        (
            Ending::Branch { crossed, doubtful },
            vec![[ours[0], theirs[other]], [ours[1], theirs[1 - other]]],
        )
    };
    Some(match paths.map(|own| own.stop) {
        [Stop::Exit, Stop::Exit] | [Stop::Unreachable, Stop::Unreachable] => {
            (Ending::Stop, Vec::new())
        }
        [Stop::Loop, Stop::Loop] => (Ending::Join, vec![at.map(Start::At)]),
        [Stop::Fork, Stop::Fork] => (Ending::Fork, fork_arms(functions, at)?),
        [Stop::Compound(ours), Stop::Branch(theirs)] => branch(ours, theirs, false, false),
        [Stop::Branch(ours), Stop::Branch(theirs)] => {
            // The numbers of blocks tell nothing once a pass has renumbered them.
            let by_opcode = polarity_by_opcode(functions, at).filter(|_| guide.is_none());
            let (guess, doubtful) =
                by_opcode.map_or_else(|| guess_polarity(functions, at), |own| (own, false));
            let crossed = guess != flipped.contains(&at[0]) && has_opposite(&functions[1][at[1]]);
            branch(arms(at[0], ours), theirs, crossed, doubtful)
        }
        _ => return None,
    })
}

/// `regions` are the original's, with the result's path for a guide.
fn walk(function: &Function, mut start: Start, regions: Option<(&Regions, &Path)>) -> Path {
    let (mut moves, mut tops, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    let (at, stop) = loop {
        let at = match start {
            Start::At(at) => at,
            Start::Edge(from, to) => {
                moves.push(Move::Enter { from, to });
                Location { block: to, index: 0 }
            }
        };
        if at.index == 0 && !moves.is_empty() {
            tops.push((at.block, moves.len()));
        }
        if at.index == 0 && !seen.insert(at.block) {
            break (at, Stop::Loop);
        }
        start = match Next::folding(function, at, true) {
            Next::Edge(to) => Start::Edge(Some(at.block), to),
            Next::Unreachable => break (at, Stop::Unreachable),
            Next::Exit => break (at, Stop::Exit),
            Next::Fork => break (at, Stop::Fork),
            Next::Instruction => {
                moves.push(Move::Run(at));
                Start::At(Location { index: at.index + 1, ..at })
            }
            Next::Branch(to) if decides_nothing(function, at) => Start::Edge(Some(at.block), to),
            Next::Branch(to) => {
                match regions.and_then(|(own, theirs)| own.absorb(at, theirs, &mut moves)) {
                    None => break (at, Stop::Branch(to)),
                    Some(Ok(block)) => Start::At(Location { block, index: 0 }),
                    Some(Err(exits)) => break (at, Stop::Compound(exits)),
                }
            }
        };
    };
    Path { moves, tops, at, stop }
}

fn segments(
    functions: Sides<&Function>,
    edges: &[Edge],
    decisions: &[Decision],
    guide: Option<Guide>,
) -> Result<Segments, Gap> {
    let mut segments = Segments::new();
    // The segment that ends in each decision, and the blocks at which the paths to it join.
    let mut ends: Vec<(SegmentId, Option<Sides<BlockId>>)> = Vec::new();
    for edge in edges {
        let (decision, at) = (&decisions[edge.to], edge.paths.each_ref().map(|own| own.at));
        let is_first = edge.to == ends.len();
        let joins = match decision.edges_in[..] {
            [_] => None,
            _ if is_first => {
                let all: Vec<_> = decision.edges_in.iter().map(|own| &edges[*own].paths).collect();
                let found = meeting(functions, &all, guide);
                // The branches within a compound one must be tested in the segment that it ends.
                if found.is_none() && all.iter().any(|own| matches!(own[0].stop, Stop::Compound(_)))
                {
                    return Err(parting(at));
                }
                found
            }
            _ => ends[edge.to].1,
        };
        let cuts = [0, 1].map(|side| {
            let Path { tops, moves, .. } = &edge.paths[side];
            let top = tops.iter().find(|(block, _)| Some(*block) == joins.map(|own| own[side]));
            top.map_or(moves.len(), |(_, cut)| *cut)
        });
        let up_to_decision = |starts: Sides<usize>| {
            [0, 1].map(|side| {
                let path = &edge.paths[side];
                let last =
                    matches!(path.stop, Stop::Exit | Stop::Fork).then_some(Move::Run(path.at));
                path.moves[starts[side]..].iter().copied().chain(last).collect()
            })
        };
        let predecessors = edge.from.map(|from| ends[from].0).into_iter().collect();
        let whole = Segment {
            predecessors,
            join: None,
            arm: edge.arm,
            moves: Default::default(),
            last: at,
            end: decision.end,
        };
        if decision.edges_in.len() == 1 {
            ends.push((segments.push(Segment { moves: up_to_decision([0; 2]), ..whole }), None));
            continue;
        }
        let place = joins.map_or(at, |blocks| blocks.map(|block| Location { block, index: 0 }));
        let moves = [0, 1].map(|side| edge.paths[side].moves[..cuts[side]].to_vec());
        let way_in = segments.push(Segment { moves, last: place, end: Ending::Join, ..whole });
        if is_first {
            let (predecessors, moves) = (Vec::new(), up_to_decision(cuts));
            let joined = Segment {
                predecessors,
                join: Some(place),
                arm: None,
                moves,
                last: at,
                end: decision.end,
            };
            ends.push((segments.push(joined), joins));
        }
        segments[ends[edge.to].0].predecessors.push(way_in);
    }
    Ok(segments)
}

/// The first blocks that all these paths enter, and from which both sides seem to do the same. With none,
/// the paths join at the decision itself.
fn meeting(
    functions: Sides<&Function>,
    all: &[&Sides<Path>],
    guide: Option<Guide>,
) -> Option<Sides<BlockId>> {
    let [ours, theirs] = [0, 1].map(|side| {
        let first = &all[0][side];
        // Paths that share a block share all that follows it.
        let shared = |other: &&Sides<Path>| {
            let pairs = first.tops.iter().rev().zip(other[side].tops.iter().rev());
            pairs.take_while(|(a, b)| a.0 == b.0).count()
        };
        let count =
            all.iter().map(shared).min().filter(|_| !matches!(first.stop, Stop::Loop)).unwrap_or(0);
        let (mut hash, mut end, mut tops) = (0, first.moves.len(), Vec::new());
        for &(block, start) in first.tops.iter().rev().take(count) {
            for step in first.moves[start..end].iter().rev() {
                if let Move::Run(at) = *step
                    && functions[side][at].has_code()
                {
                    hash = FxBuildHasher.hash_one((hash, functions[side][at].opcode));
                }
            }
            tops.push((block, hash));
            end = start;
        }
        tops.reverse();
        tops
    });
    let by_code: FxHashMap<_, _> =
        theirs.iter().rev().map(|(block, code)| (*code, *block)).collect();
    let by_number = |ours: BlockId| {
        let mut blocks = theirs.iter().map(|(block, _)| *block);
        blocks.find(|own| guide.is_some_and(|guide| guide.is_same(functions, [ours, *own])))
    };
    let found = ours.iter().find_map(|(block, code)| {
        Some([*block, by_number(*block).or(by_code.get(code).copied())?])
    });
    found.or_else(|| {
        let is_compound = matches!(all[0][0].stop, Stop::Compound(_));
        Some([ours.last()?.0, theirs.last()?.0]).filter(|_| is_compound)
    })
}
