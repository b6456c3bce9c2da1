//! The instructions that decide how often a function's loops run.
//!
//! Every cycle has an edge that goes backwards in the layout. If the branches that guard those
//! edges compute what they did before an edit, the loops still end.

use std::collections::{BTreeMap, BTreeSet};

use copyproof_mir::analysis::{Cfg, Footprint};
use copyproof_mir::{BlockId, Cell, Function, Instruction, Location, Opcode, Operation};

use crate::shrink::tag::Tag;

/// The backward slice of the branches that end loops, in terms that survive renaming.
#[derive(PartialEq)]
pub(super) struct LoopControl(BTreeMap<Tag, Link>);

#[derive(PartialEq)]
struct Link {
    block: BlockId,
    opcode: Opcode,
    immediates: Vec<i64>,
    /// For each cell that it reads, the instructions that may have written it.
    writers: Vec<BTreeSet<Tag>>,
}

impl LoopControl {
    pub(super) fn of(function: &Function) -> Self {
        let cfg = Cfg::of(function);
        let mut pending = deciding_branches(function, &cfg);
        let mut links = BTreeMap::new();
        while let Some(at) = pending.pop() {
            let instruction = &function[at];
            if links.contains_key(&Tag::of(instruction)) {
                continue;
            }
            let mut writers = Vec::new();
            for operand in instruction.reads() {
                for cell in function.lanes(operand).cells() {
                    let found = reaching_writers(function, &cfg, at, *cell);
                    writers.push(found.iter().map(|at| Tag::of(&function[*at])).collect());
                    pending.extend(found);
                }
            }
            let immediates = instruction.operands.iter().filter_map(|o| o.imm()).collect();
            let link = Link { block: at.block, opcode: instruction.opcode, immediates, writers };
            links.insert(Tag::of(instruction), link);
        }
        Self(links)
    }
}

/// The branch of each block that may go backwards. If it has none, all those that it jumps over.
fn deciding_branches(function: &Function, cfg: &Cfg) -> Vec<Location> {
    let branches = || {
        let all = function.located().filter(|(_, i)| matches!(i.operation(), Operation::Branch(_)));
        all.map(|(at, _)| at)
    };
    let mut deciding = Vec::new();
    for (latch, targets) in cfg.successors.iter_enumerated() {
        let Some(head) = targets.iter().copied().filter(|to| *to <= latch).min() else { continue };
        let first = if targets.len() > 1 { latch } else { head };
        deciding.extend(branches().filter(|at| (first..=latch).contains(&at.block)));
    }
    deciding
}

fn reaching_writers(function: &Function, cfg: &Cfg, reader: Location, cell: Cell) -> Vec<Location> {
    let writes = |instruction: &Instruction| match cell.unit() {
        Some(unit) => Footprint::of(instruction).changes.contains(unit),
        None => instruction.defs().any(|def| {
            let lanes = if def.undef { function.whole_lanes(def.reg) } else { function.lanes(def) };
            lanes.cells().contains(&cell)
        }),
    };
    let (mut found, mut seen, mut pending) = (Vec::new(), BTreeSet::new(), vec![reader]);
    while let Some(Location { block, index }) = pending.pop() {
        if let Some(index) = function.blocks[block].instructions[..index].iter().rposition(writes) {
            found.push(Location { block, index });
            continue;
        }
        for &block in cfg.predecessors[block].iter().filter(|block| seen.insert(**block)) {
            pending.push(Location { block, index: function.blocks[block].instructions.len() });
        }
    }
    found
}
