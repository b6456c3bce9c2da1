//! Strong PHI elimination, after Budimlić et al., "Fast copy coalescing and live-range
//! identification" (2002): assume that no PHI needs a copy, and give up only where that fails.
//!
//! - [`unread`] sets aside the PHIs that nothing needs;
//! - [`classes`] joins each PHI's carrier, inputs and result in a congruence class;
//! - [`interference`] walks the dominator tree once, and isolates a register or a PHI wherever a
//!   class would have to hold two values;
//! - [`merge`] renames what is left of each class to one register.
//!
//! Copies then remain only between a carrier and what was kept apart from it. No edge is split.

mod classes;
mod interference;
mod merge;
mod unread;

use copyproof_mir::analysis::Cfg;
use copyproof_mir::{Abi, Function};

use crate::analysis::{Dominators, Loops};
use crate::fresh::FreshRegisters;
use crate::mechanism::{Counts, mechanisms};
use crate::phi::{Phi, PhiLiveness, insert_copies, take_phis};
use crate::{Options, properties};
use classes::Classes;
use merge::Names;

mechanisms! {
    MergeRegister = "merge-register": "An input or a result becomes its PHI's carrier.",
    DropUnread = "drop-unread": "A PHI that nothing needs becomes an IMPLICIT_DEF.",
    NarrowClass = "narrow-class": "Registers of different register classes are joined.",
    IsolateRegister = "isolate-register": "A register leaves its congruence class.",
    IsolatePhi = "isolate-phi": "A PHI's carrier leaves its congruence class.",
    BreakCycle = "break-cycle": "Copies that swap registers go through a new one.",
    EraseIdentity = "erase-identity": "A copy between two merged registers goes.",
    DropDebugValue = "drop-debug-value": "A debug value that a merge may overwrite is dropped.",
}

/// The function without its PHIs, and what is known of it.
struct Context<'a> {
    function: &'a Function,
    phis: &'a [Phi],
    liveness: &'a PhiLiveness<'a>,
    options: &'a Options,
    counts: &'a Counts,
}

pub(crate) fn run(function: &mut Function, _: &Abi, options: &Options, counts: &Counts) {
    let cfg = Cfg::of(function);
    let mut fresh = FreshRegisters::of(function);
    let mut phis = take_phis(function, &cfg, &mut fresh, options);
    unread::drop_inputs(function, &mut phis, counts);
    let dominators = Dominators::of(&cfg);
    let liveness = PhiLiveness::of(function, &cfg, &phis);

    let context = Context { function, phis: &phis, liveness: &liveness, options, counts };
    let mut classes = Classes::of(&context, &Loops::of(&cfg, &dominators));
    let occupants = interference::split_classes(&mut classes, &dominators, &context);

    let names = Names::choose(function, &phis, &classes, counts);
    names.rename_instructions(function, &liveness, counts);
    names.rename_phis(&mut phis, &occupants);
    for _ in 0..insert_copies(function, &phis, &mut fresh, options) {
        counts.fire(Mechanism::BreakCycle);
    }
    properties::leave_ssa(function);
}
