//! Analyses that several passes share.

mod dominators;
mod loops;
mod union_find;

pub(crate) use dominators::Dominators;
pub(crate) use loops::Loops;
pub(crate) use union_find::UnionFind;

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
