//! Analyses that several passes share.

mod copy_like;
mod intervals;
mod live_range;
mod loops;
mod slots;
mod union_find;
mod values;
mod versions;

pub(crate) use copy_like::CopyLike;
pub(crate) use copyproof_mir::analysis::Dominators;
pub(crate) use intervals::Intervals;
pub(crate) use live_range::{LiveRange, Segment};
pub(crate) use loops::Loops;
pub(crate) use slots::{Phase, Slot, Slots, Step};
pub(crate) use union_find::UnionFind;
pub(crate) use values::{Value, Values};
pub(crate) use versions::{Source, VersionId, Versions, overwrites, virtual_cells};

/// The graph of `count` blocks that has these edges.
#[cfg(test)]
fn graph(
    count: usize,
    edges: impl Iterator<Item = (usize, usize)>,
) -> copyproof_mir::analysis::Cfg {
    use copyproof_mir::{Function, Instruction, Opcode, Operand};

    let mut function = Function::new("f");
    for _ in 0..count {
        let id = function.add_block();
        function.blocks[id].listed_successors = Some(Vec::new());
    }
    for (from, to) in edges {
        let branch = Instruction::new(Opcode::named("Bcc"), vec![Operand::Block(to.into())]);
        function.blocks[from].instructions.push(branch);
    }
    copyproof_mir::analysis::Cfg::of(&function)
}
