//! Plain PHI elimination: every PHI keeps its carrier, and the coalescer is left to remove the
//! copies. Critical edges are split where that would let it remove one more.

mod choose;
mod split;

use copyproof_mir::analysis::Cfg;
use copyproof_mir::{Abi, Function};
use rustc_hash::FxHashMap;

use crate::fresh::FreshRegisters;
use crate::mechanism::{Counts, mechanisms};
use crate::phi::{Phi, insert_copies, take_phis};
use crate::{Fault, Options, properties};

mechanisms! {
    CopyInput = "copy-input": "A predecessor copies a PHI's input to its carrier.",
    UndefineInput = "undefine-input": "An input with no value becomes an IMPLICIT_DEF.",
    UndefineResult = "undefine-result": "A PHI of no values becomes an IMPLICIT_DEF.",
    ShareCarrier = "share-carrier": "A PHI uses the carrier of an equal one.",
    SplitEdge = "split-edge": "An edge is split, so that an input dies at its copy.",
    SplitLoopExit = "split-loop-exit": "An edge is split, so that a copy stays out of a loop.",
}

pub(crate) fn run(function: &mut Function, _: &Abi, options: &Options, counts: &Counts) {
    let cfg = Cfg::of(function);
    let mut fresh = FreshRegisters::of(function);
    let mut phis = take_phis(function, &cfg, &mut fresh, options);
    let edges = choose::edges_to_split(function, &cfg, &phis, counts);
    let layout = split::split_edges(function, &mut phis, &edges, options);
    assign_carriers(function, &mut phis, options, counts);
    insert_copies(function, &phis, &mut fresh, options);
    function.reorder_blocks(&layout);
    properties::leave_ssa(function);
}

/// PHIs that take the same inputs from the same blocks need only one carrier between them.
fn assign_carriers(function: &Function, phis: &mut [Phi], options: &Options, counts: &Counts) {
    let mut carriers = FxHashMap::default();
    for Phi { result, carrier, inputs, .. } in phis {
        if inputs.is_empty() {
            counts.fire(Mechanism::UndefineResult);
            continue;
        }
        if !options.guards(Fault::PhiSkipCarrier) {
            *carrier = *result;
        }
        let compared = if options.guards(Fault::PhiShareUnequal) { inputs.len() } else { 1 };
        let key = (function.virtuals[*result].class, &inputs[..compared]);
        let shared = *carriers.entry(key).or_insert(*carrier);
        if std::mem::replace(carrier, shared) != shared {
            counts.fire(Mechanism::ShareCarrier);
            continue;
        }
        for input in inputs.iter() {
            counts.fire(input.value.map_or(Mechanism::UndefineInput, |_| Mechanism::CopyInput));
        }
    }
}
