//! Puts a function's blocks back in order after its branches have changed.

use copyproof_mir::analysis::Cfg;
use copyproof_mir::{BlockId, Function, Instruction, Opcode, Operand, Operation};

pub(crate) fn jump(target: BlockId) -> Instruction {
    Instruction::new(Opcode::named("B"), vec![Operand::Block(target)])
}

/// Ends each block that falls through with a jump, so that edits needn't mind the layout.
pub(super) fn spell_out_jumps(function: &mut Function) {
    for id in function.blocks.indices() {
        let fallthrough = function.fallthrough(id).map(jump);
        function.blocks[id].instructions.extend(fallthrough);
    }
}

/// Removes the untagged jumps that lead to the next block.
pub(super) fn drop_spelled_jumps(function: &mut Function) {
    for (id, block) in function.blocks.iter_mut_enumerated() {
        block.instructions.pop_if(|last| {
            let is_spelled = last.position.is_none() && last.operation() == Operation::Jump;
            is_spelled && last.target() == Some(id + 1)
        });
    }
}

/// Removes unreachable blocks, and the successors and PHI inputs of edges that are gone.
pub(crate) fn follow_branches(function: &mut Function) {
    let cfg = Cfg::of(function);
    for (id, block) in function.blocks.iter_mut_enumerated() {
        let actual = &cfg.successors[id];
        block.listed_successors.take_if(|listed| {
            listed.len() != actual.len() || listed.iter().any(|(to, _)| !actual.contains(to))
        });
        let is_edge = |from: BlockId| cfg.reachable[from] && cfg.predecessors[id].contains(&from);
        let phis = block.phis().len();
        for phi in &mut block.instructions[..phis] {
            retain_pairs(phi, |pair| pair[1].block().is_some_and(is_edge));
        }
    }
    let kept: Vec<BlockId> = function.blocks.indices().filter(|id| cfg.reachable[*id]).collect();
    let names_lost_block = |operand: &Operand| operand.block().is_some_and(|id| !cfg.reachable[id]);
    for block in &mut function.blocks {
        block.instructions.retain(|i| !i.operands.iter().any(names_lost_block));
    }
    function.reorder_blocks(&kept);
}

/// Filters the pairs of operands that follow the result of a PHI or a REG_SEQUENCE.
pub(super) fn retain_pairs(instruction: &mut Instruction, keep: impl Fn(&[Operand]) -> bool) {
    let pairs = instruction.operands.split_off(instruction.operands.len().min(1));
    instruction.operands.extend(pairs.chunks_exact(2).filter(|pair| keep(pair)).flatten().cloned());
}
