//! What LLVM does to code before it tracks liveness lane by lane.

use std::collections::BTreeSet;

use arbitrary::Unstructured;
use copyproof_mir::analysis::Cfg;
use copyproof_mir::{Cell, Form, Function, Instruction};

use crate::dice::Dice;
use crate::rename::renumber;
use crate::shrink::attributes::drop_numbered_attributes;

/// Marks `undef` each read of lanes that no def reaches, in a function in two-address form.
///
/// With sub-register liveness on, LLVM's verifier rejects such a read that lacks the flag.
pub fn mark_undefined_lanes(function: &mut Function) {
    if function.instructions().flat_map(Instruction::regs).any(|o| function.try_lanes(o).is_none())
    {
        return;
    }
    let cfg = Cfg::of(function);
    let mut entries = vec![BTreeSet::new(); function.blocks.len()];
    let mut pending: BTreeSet<_> = function.blocks.indices().collect();
    while let Some(id) = pending.pop_first() {
        let mut reached = entries[id.index()].clone();
        function.blocks[id].instructions.iter().for_each(|i| advance(function, i, &mut reached));
        for next in &cfg.successors[id] {
            if !reached.is_subset(&entries[next.index()]) {
                entries[next.index()].extend(&reached);
                pending.insert(*next);
            }
        }
    }
    let mut unreached = Vec::new();
    for (at, instruction) in function.located().filter(|(_, i)| !i.is_debug()) {
        let reached = &mut entries[at.block.index()];
        let reads = instruction.indexed_regs().filter(|(_, o)| o.reads() && o.virt().is_some());
        let lost =
            reads.filter(|(_, o)| !function.lanes(o).cells().iter().any(|c| reached.contains(c)));
        unreached.extend(lost.map(|(index, _)| (at, index)));
        advance(function, instruction, reached);
    }
    for (at, index) in &unreached {
        let operand = function[*at].reg_mut(*index);
        (operand.undef, operand.ends_value) = (true, false);
    }
    if !unreached.is_empty() {
        // Such a read may have been all that joined two defs.
        drop_numbered_attributes(function);
        renumber(function, Form::TwoAddress, &mut Dice::take(&mut Unstructured::new(&[])));
    }
}

/// Moves past `instruction` the set of cells that some def reaches.
fn advance(function: &Function, instruction: &Instruction, reached: &mut BTreeSet<Cell>) {
    for def in instruction.defs().filter(|def| def.virt().is_some()) {
        if def.undef {
            function.whole_lanes(def.reg).cells().iter().for_each(|cell| _ = reached.remove(cell));
        }
        reached.extend(function.lanes(def).cells());
    }
}
