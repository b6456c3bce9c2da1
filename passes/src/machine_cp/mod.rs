//! Machine copy propagation: removes copies between physical registers, one block at a time.
//!
//! Each step is one walk over the block, with a bounded amount of work for each instruction:
//!
//! - [`spill`] shortens chains of nested spills and reloads;
//! - [`backward`] makes a def write straight to the register that its result is copied to;
//! - [`forward`] makes uses read a copy's source, and erases copies that change nothing;
//! - [`dead`] erases copies whose results nothing reads.
//!
//! The steps neither trust nor maintain `killed` and `dead`, and they never see a debug
//! instruction. [`flags`] and [`debug`] put both right afterwards.
//!
//! Everything is tracked by hardware register ([`copyproof_mir::Unit`]), so sub-registers and
//! tuples need no cases of their own. Live-in lists stay as they are: they may come to list too
//! much, but never too little.

mod backward;
mod body;
mod constraints;
mod context;
mod copy;
mod dead;
mod debug;
mod flags;
mod forward;
mod liveness;
mod spill;
mod tracker;

use copyproof_mir::{Abi, Function};

use crate::Options;
use crate::mechanism::{Counts, mechanisms};
use body::Body;
use context::Context;
use liveness::Boundary;

mechanisms! {
    ForwardUse = "forward-use": "A use reads a copy's source.",
    ForwardUndef = "forward-undef": "A use of a copy of nothing becomes `undef`.",
    EraseRedundant = "erase-redundant": "A copy that changes nothing goes.",
    EraseDead = "erase-dead": "A copy that nothing reads goes.",
    RetargetDef = "retarget-def": "A def writes straight to the destination of its copy.",
    FoldSpillChain = "fold-spill-chain": "A spill and its reload leave a chain.",
}

/// If `function` doesn't track liveness, every register counts as live at the end of every block.
pub(crate) fn run(function: &mut Function, abi: &Abi, options: &Options, counts: &Counts) {
    let context = Context::new(function, abi, options, counts);
    for id in function.blocks.indices() {
        let boundary = Boundary::of(function, id, &context);
        let instructions = &mut function.blocks[id].instructions;
        if !instructions.iter().any(|instruction| context.as_copy(instruction).is_some()) {
            continue;
        }
        let mut body = Body::new(instructions, boundary);
        remove_copies(&mut body, &context);
        if body.is_edited() {
            flags::clear_stale(&mut body, &context);
            debug::repoint_users(instructions, &body, &context);
            body.write_back(instructions);
        }
    }
}

fn remove_copies(body: &mut Body, context: &Context) {
    // Forwarding comes late because it lengthens the lives of sources, which hides both spill
    // chains and defs that could be retargeted.
    if !context.options.keep_spill_chains {
        spill::fold_chains(body, context);
    }
    backward::retarget_defs(body, context);
    forward::propagate(body, context);
    dead::erase_unread(body, context);
    // Erased copies no longer stand between a def and its own copy.
    backward::retarget_defs(body, context);
}
