//! The table of passes. A pass of llc needs one row here, and nothing anywhere else.

use copyproof_mir::Form::{Allocated, Any, NoPhis, Ssa, TwoAddress};

use super::pass::Analysis::{LaneIntervals, LiveVariables, Loops};
use super::pass::{PassInfo, PassKind};

/// Makes machine-cp take `ORR d, zr, s` for a copy.
pub(crate) const MOVES_ARE_COPIES: &str = "-mcp-use-is-copy-instr";

/// Stands for whatever made a result that came without the name of its pass.
pub(crate) static UNNAMED: PassInfo = PassInfo::new("unnamed", [Any, Any]);

/// In the order of LLVM's pipeline.
pub(super) static PASSES: &[PassInfo] = &[
    PassInfo::new("machine-cse", [Ssa, Ssa]),
    PassInfo {
        kind: PassKind::Peephole,
        switches: &["-aggressive-ext-opt"],
        ..PassInfo::new("peephole-opt", [Ssa, Ssa])
    },
    PassInfo {
        kind: PassKind::PhiElimination,
        // Only with these does it split edges.
        analyses: &[LiveVariables, Loops],
        switches: &["-phi-elim-split-all-critical-edges"],
        knobs: &[&["-no-phi-elim-live-out-early-exit"]],
        ..PassInfo::new("phi-node-elimination", [Ssa, NoPhis])
    },
    PassInfo {
        kind: PassKind::StrongPhiElimination,
        in_place_of: Some("phi-node-elimination"),
        ..PassInfo::new("strong-phi-elimination", [Ssa, NoPhis])
    },
    PassInfo {
        kind: PassKind::TwoAddress,
        aliases: &["two-address-instruction"],
        // Only with this does it reschedule.
        analyses: &[LiveVariables],
        knobs: &[&["-dataflow-edge-limit=16"]],
        ..PassInfo::new("twoaddressinstruction", [NoPhis, TwoAddress])
    },
    PassInfo {
        kind: PassKind::Coalescer,
        former_name: Some(("simple-register-coalescing", 16)),
        analyses: &[LaneIntervals],
        switches: &["-enable-subreg-liveness"],
        knobs: &[
            &["-join-globalcopies=false"],
            &["-join-splitedges"],
            &["-late-remat-update-threshold=0"],
            // It is off by default before LLVM 22, and on since.
            &["-terminal-rule", "-terminal-rule=false"],
        ],
        ..PassInfo::new("register-coalescer", [TwoAddress, TwoAddress])
    },
    PassInfo {
        kind: PassKind::MachineCp,
        switches: &["-enable-spill-copy-elim", MOVES_ARE_COPIES],
        // The last run comes after copies have become moves.
        instance_flag: Some((2, MOVES_ARE_COPIES)),
        ..PassInfo::new("machine-cp", [Allocated, Allocated])
    },
];
