//! Blocks that do nothing, and branches that only choose among those.

use copyproof_mir::{Block, BlockId, Function, Instruction, Location};

use super::Next;

/// How many empty blocks all the paths from one branch may enter together.
const MOST_ENTERED: usize = 24;

/// The block in which there is next something to do from `at` on, and the empty ones on the way there.
pub(crate) fn destination(
    function: &Function,
    mut at: Location,
) -> Option<(BlockId, Vec<BlockId>)> {
    const MOST_EMPTY: usize = 8;
    let mut entered = Vec::new();
    while entered.len() < MOST_EMPTY {
        at = match Next::folding(function, at, true) {
            Next::Edge(block) => {
                entered.push(block);
                Location { block, index: 0 }
            }
            Next::Instruction if function[at].is_debug() => Location { index: at.index + 1, ..at },
            _ => break,
        };
    }
    Some((entered.pop()?, entered))
}

/// Whether all paths from the branch at `at` lead through empty blocks to one, and bring that the same.
/// Copies of a block that leaves the function count as one.
pub(crate) fn decides_nothing(function: &Function, at: Location) -> bool {
    let (mut pending, mut entered, mut ends) = (vec![at], Vec::new(), Vec::new());
    while let Some(own) = pending.pop() {
        let onwards = Location { index: own.index + 1, ..own };
        match Next::folding(function, own, true) {
            _ if entered.len() > MOST_ENTERED => return false,
            next @ (Next::Edge(block) | Next::Branch(block)) => {
                entered.push(block);
                pending.push(Location { block, index: 0 });
                pending.extend(matches!(next, Next::Branch(_)).then_some(onwards));
            }
            Next::Instruction if function[own].is_debug() => pending.push(onwards),
            _ if own.block == at.block && own.index > at.index => return false,
            _ => ends.push(own.block),
        }
    }
    let Some(end) = ends.first().map(|id| &function.blocks[*id]) else { return false };
    let keeps_all = |own: &Block| {
        end.live_ins.iter().all(|reg| own.live_ins.contains(reg))
            && end.other_live_ins == own.other_live_ins
    };
    let is_copy = |id: &BlockId| {
        let own = &function.blocks[*id];
        own.instructions.iter().map(content).eq(end.instructions.iter().map(content))
            && own.live_ins.iter().all(|reg| end.live_ins.contains(reg))
            && function.successors(*id).is_empty()
            && function.successors(ends[0]).is_empty()
    };
    end.phis().is_empty()
        && ends.iter().all(|id| *id == ends[0] || is_copy(id))
        && entered.iter().all(|id| keeps_all(&function.blocks[*id]))
}

fn content(own: &Instruction) -> impl PartialEq {
    (own.name(), &own.operands, own.flags, &own.trailer)
}
