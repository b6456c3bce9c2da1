//! The register coalescer: removes copies from two-address code by giving both ends one register.
//!
//! The work is done in sweeps. Each reads live intervals with value numbers, makes all the edits of
//! one kind in a [`Draft`], and leaves it to [`rewrite`] to apply them together. So no interval is
//! ever repaired, and no operand is renamed more than once in a sweep.
//!
//! - [`join`] merges two virtual registers whose lanes never need to hold different values;
//! - [`reserved`] replaces a virtual register by a reserved physical one;
//! - [`redundant`] erases a copy whose destination holds the value already, on all or most paths;
//! - [`commute`] ties a def to the operand that its result is copied back to;
//! - [`remat`] repeats a cheap def in place of a copy of its result.
//!
//! Dead code and undefined values have no intervals, so they stand in the way of nothing and every
//! rewrite drops them. At the end, [`classes`] widens what is narrower than it need be, and
//! [`hints`] tells the allocator about the copies that are left.

mod classes;
mod commute;
mod dead;
mod debug;
mod draft;
mod groups;
mod hints;
mod join;
mod redundant;
mod remat;
mod reserved;
mod rewrite;

use copyproof_mir::analysis::Cfg;
use copyproof_mir::{Abi, Function};

use crate::analysis::{Dominators, Loops, UnionFind};
use crate::mechanism::{Counts, mechanisms};
use crate::{Options, properties};
use draft::Draft;

mechanisms! {
    Join = "join": "Two virtual registers of one shape become one.",
    JoinPart = "join-part": "A virtual register becomes a part of a larger one.",
    EraseSameValue = "erase-same-value": "A copy goes because a join puts its value in place.",
    ConstrainClass = "constrain-class": "A join narrows a class to suit both sides.",
    InflateClass = "inflate-class": "A class widens to what its operands accept.",
    JoinReservedSource = "join-reserved-source": "Uses read the reserved register that was copied.",
    JoinReservedDestination = "join-reserved-destination": "A def writes a reserved register.",
    AdjustBack = "adjust-back": "A copy back to a register that still holds the value goes.",
    HoistPartialRedundancy = "hoist-partial-redundancy": "A copy leaves the paths that repeat it.",
    CommuteDef = "commute-def": "A tied def is commuted onto the destination of its copy.",
    Rematerialise = "rematerialise": "A cheap def is repeated in place of a copy.",
    EraseDead = "erase-dead": "An instruction whose result is unread or undefined goes.",
    EraseImplicitDef = "erase-implicit-def": "An IMPLICIT_DEF that no path needs goes.",
    MarkUndef = "mark-undef": "A read of lanes that nothing defines becomes `undef`.",
    DropDebugValue = "drop-debug-value": "A debug operand whose value is gone becomes `$noreg`.",
    Hint = "hint": "A register gets a preferred register.",
}

/// Joins come first because the others lengthen live ranges or add instructions.
const SWEEPS: [fn(&mut Draft); 5] =
    [join::sweep, reserved::sweep, redundant::sweep, commute::sweep, remat::sweep];

/// One sweep opens chances for another, but few are left after this many turns of each.
const MOST_ROUNDS: usize = 4;

/// What holds throughout the pass. It never changes the control flow.
struct Context<'a> {
    abi: &'a Abi,
    options: &'a Options,
    counts: &'a Counts,
    cfg: Cfg,
    loops: Loops,
}

pub(crate) fn run(function: &mut Function, abi: &Abi, options: &Options, counts: &Counts) {
    let cfg = Cfg::of(function);
    let loops = Loops::of(&cfg, &Dominators::of(&cfg));
    let context = Context { abi, options, counts, cfg, loops };
    let mut successors = UnionFind::new(function.virtuals.len());
    let mut draft = Draft::of(function, &context);
    let mut idle = 0;
    for sweep in SWEEPS.iter().cycle().take(MOST_ROUNDS * SWEEPS.len()) {
        sweep(&mut draft);
        idle += 1;
        if draft.is_edited() {
            rewrite::apply(draft, &mut successors);
            draft = Draft::of(function, &context);
            idle = 0;
        } else if idle == SWEEPS.len() {
            break;
        }
    }
    rewrite::apply(draft, &mut successors);
    classes::inflate(function, &context);
    hints::declare(function, &mut successors, &context);
    properties::leave_ssa(function);
}
