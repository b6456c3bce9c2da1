//! Puts new blocks on edges.

use std::collections::BTreeSet;

use copyproof_mir::{Block, BlockId, Function, Instruction, Opcode, Operand};
use rustc_hash::FxHashMap;

use crate::phi::Phi;
use crate::{Fault, Options};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Edge {
    pub(super) from: BlockId,
    pub(super) to: BlockId,
}

/// Appends a block for each of `edges`, so that block ids stay valid. Control flow is right again
/// once the blocks are put in the order that this returns, where each follows its predecessor.
pub(super) fn split_edges(
    function: &mut Function,
    phis: &mut [Phi],
    edges: &BTreeSet<Edge>,
    options: &Options,
) -> Vec<BlockId> {
    let mut numbers = unused_numbers(function);
    let mut edges = edges.iter().copied().peekable();
    let mut middles = FxHashMap::default();
    let mut layout = Vec::new();
    for from in function.blocks.indices() {
        layout.push(from);
        let mut fallthrough = function.fallthrough(from);
        let mut own: Vec<Edge> = std::iter::from_fn(|| edges.next_if(|e| e.from == from)).collect();
        // The block on the edge that falls through comes first, and so needs no jump to it.
        own.sort_by_key(|edge| Some(edge.to) != fallthrough);
        let mut last = from;
        for edge in own {
            let middle = function.blocks.push(Block {
                number: numbers.next().expect("there are more numbers than blocks"),
                ..Block::default()
            });
            if options.guards(Fault::SplitDropLiveIns) {
                function.blocks[middle].live_ins = function.blocks[edge.to].live_ins.clone();
            }
            redirect(&mut function.blocks[from], edge.to, middle);
            let displaced = fallthrough.replace(edge.to).filter(|next| *next != edge.to);
            if options.guards(Fault::SplitIgnoreFallthrough) {
                function.blocks[last].instructions.extend(displaced.map(jump));
            }
            middles.insert(edge, middle);
            layout.push(middle);
            last = middle;
        }
        let distant = fallthrough.filter(|next| *next != from + 1);
        function.blocks[last].instructions.extend(distant.map(jump));
    }
    for Phi { block, inputs, .. } in phis {
        for input in inputs {
            let middle = middles.get(&Edge { from: input.from, to: *block });
            input.from = middle.copied().unwrap_or(input.from);
        }
    }
    layout
}

fn unused_numbers(function: &Function) -> impl Iterator<Item = u32> + use<> {
    let used: BTreeSet<u32> = function.blocks.iter().map(|block| block.number).collect();
    (0..).filter(move |number| !used.contains(number))
}

fn redirect(block: &mut Block, old: BlockId, new: BlockId) {
    let start = block.first_terminator();
    let operands = block.instructions[start..].iter_mut().flat_map(|branch| &mut branch.operands);
    operands.filter(|o| o.block() == Some(old)).for_each(|target| *target = Operand::Block(new));
    let listed = block.listed_successors.iter_mut().flatten();
    listed.filter(|(target, _)| *target == old).for_each(|(target, _)| *target = new);
}

fn jump(target: BlockId) -> Instruction {
    Instruction::new(Opcode::named("B"), vec![Operand::Block(target)])
}
