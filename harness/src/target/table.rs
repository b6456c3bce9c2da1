//! The table of passes. A pass of llc needs one row here, and nothing anywhere else.

use copyproof_generate::Aim;
use copyproof_mir::Form::{Allocated, Any, NoPhis, Ssa, TwoAddress};

use super::pass::Analysis::{EarlyIntervals, LaneIntervals, LiveVariables, Loops, OutOfSsa};
use super::pass::{PassInfo, PassKind};

/// Makes machine-cp take `ORR d, zr, s` for a copy.
pub(crate) const MOVES_ARE_COPIES: &str = "-mcp-use-is-copy-instr";

/// Has llc's pipeline compute live intervals before two-address lowering.
pub(super) const EARLY_INTERVALS: &str = "-early-live-intervals";

/// Gives the registers that an allocator has chosen to the code.
pub(super) const REWRITER: &str = "virtregrewriter";

const TRACK_LANES: &str = "-enable-subreg-liveness";
const SVE: &str = "-mattr=+sve";

/// Leaves an allocator seven general registers.
const RESERVE_MOST: &str = "-mattr=+reserve-x2,+reserve-x3,+reserve-x4,+reserve-x5,+reserve-x6,\
    +reserve-x7,+reserve-x9,+reserve-x10,+reserve-x11,+reserve-x12,+reserve-x13,+reserve-x14,\
    +reserve-x15,+reserve-x18,+reserve-x20,+reserve-x21,+reserve-x22,+reserve-x23,+reserve-x24,\
    +reserve-x25,+reserve-x26,+reserve-x27,+reserve-x28";

/// What all three allocators have in common.
const fn allocator(name: &'static str) -> PassInfo {
    PassInfo {
        starts_span: true,
        switches: &[RESERVE_MOST, SVE],
        knobs: &[&["-mtriple=aarch64_be-linux-gnu"], &["-mattr=+sve2p1"]],
        ..PassInfo::aimed(name, [TwoAddress, Allocated], Aim::Pressure)
    }
}

/// Stands for whatever made a result that came without the name of its pass.
pub(crate) static UNNAMED: PassInfo = PassInfo::new("unnamed", [Any, Any]);

/// Stands for all that llc runs after instruction selection.
pub(crate) static PIPELINE: PassInfo = PassInfo::new("pipeline", [Ssa, Allocated]);

/// In the order of LLVM's pipeline.
pub(super) static PASSES: &[PassInfo] = &[
    PassInfo {
        switches: &["-tail-dup-size=8"],
        ..PassInfo::aimed("early-tailduplication", [Ssa, Ssa], Aim::Tails)
    },
    PassInfo::aimed("opt-phis", [Ssa, Ssa], Aim::IdlePhis),
    PassInfo::aimed("stack-coloring", [Ssa, Ssa], Aim::Objects),
    PassInfo::aimed("localstackalloc", [Ssa, Ssa], Aim::Objects),
    PassInfo::aimed("aarch64-condopt", [Ssa, Ssa], Aim::Conditions),
    PassInfo {
        needs: &["-aarch64-stress-ccmp"],
        ..PassInfo::aimed("aarch64-ccmp", [Ssa, Ssa], Aim::Conditions)
    },
    PassInfo { knows_opaque: true, ..PassInfo::aimed("machine-combiner", [Ssa, Ssa], Aim::Sums) },
    PassInfo::aimed("aarch64-cond-br-tuning", [Ssa, Ssa], Aim::Tests),
    PassInfo {
        needs: &["-stress-early-ifcvt"],
        ..PassInfo::aimed("early-ifcvt", [Ssa, Ssa], Aim::Conditions)
    },
    PassInfo {
        starts_span: true,
        switches: &["-hoist-cheap-insts", SVE],
        knobs: &[&["-avoid-speculation=false"], &["-disable-hoisting-to-hotter-blocks=none"]],
        ..PassInfo::aimed("early-machinelicm", [Ssa, Ssa], Aim::Hoisting)
    },
    PassInfo {
        switches: &["-aggressive-machine-cse", SVE],
        ..PassInfo::aimed("machine-cse", [Ssa, Ssa], Aim::Repeats)
    },
    PassInfo {
        switches: &["-machine-sink-split-probability-threshold=100", SVE],
        knobs: &[&["-sink-insts-to-avoid-spills"], &["-machine-sink-bfi=false"]],
        ..PassInfo::aimed("machine-sink", [Ssa, Ssa], Aim::Sinking)
    },
    PassInfo {
        kind: PassKind::Peephole,
        switches: &["-aggressive-ext-opt"],
        ..PassInfo::new("peephole-opt", [Ssa, Ssa])
    },
    PassInfo::aimed("dead-mi-elimination", [Ssa, Ssa], Aim::Tests),
    PassInfo::aimed("aarch64-mi-peephole-opt", [Ssa, Ssa], Aim::Idioms),
    PassInfo::aimed("aarch64-dead-defs", [Ssa, Ssa], Aim::Tests),
    PassInfo {
        needs: &[TRACK_LANES],
        switches: &[SVE],
        ..PassInfo::aimed("detect-dead-lanes", [Ssa, Ssa], Aim::Lanes)
    },
    PassInfo {
        switches: &[TRACK_LANES],
        ..PassInfo::aimed("init-undef", [Ssa, Ssa], Aim::Undefined)
    },
    PassInfo {
        aliases: &["process-imp-defs"],
        ..PassInfo::aimed("processimpdefs", [Ssa, Ssa], Aim::Undefined)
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
        // Only with one of these does it reschedule.
        analyses: &[EarlyIntervals, LiveVariables],
        switches: &[EARLY_INTERVALS],
        knobs: &[&["-dataflow-edge-limit=16"]],
        ..PassInfo::new("twoaddressinstruction", [NoPhis, TwoAddress])
    },
    PassInfo {
        kind: PassKind::Coalescer,
        former_name: Some(("simple-register-coalescing", 16)),
        analyses: &[LaneIntervals],
        switches: &[TRACK_LANES],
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
        analyses: &[LaneIntervals],
        needs: &[TRACK_LANES],
        switches: &[SVE],
        ..PassInfo::aimed("rename-independent-subregs", [TwoAddress, TwoAddress], Aim::Lanes)
    },
    PassInfo {
        analyses: &[LaneIntervals],
        knows_opaque: true,
        switches: &[TRACK_LANES],
        knobs: &[&["-misched=ilpmax", "-misched=ilpmin"]],
        ..PassInfo::aimed("machine-scheduler", [TwoAddress, TwoAddress], Aim::Accesses)
    },
    PassInfo {
        analyses: &[LaneIntervals],
        is_rewritten: true,
        knobs: &[
            &["-mtriple=aarch64_be-linux-gnu"],
            &["-mattr=+sve2p1"],
            &[TRACK_LANES],
            &["-split-spill-mode=size", "-split-spill-mode=default"],
            &["-greedy-reverse-local-assignment"],
            &["-regalloc-csr-first-time-cost=20"],
        ],
        ..allocator("greedy")
    },
    PassInfo {
        analyses: &[LaneIntervals],
        is_rewritten: true,
        selected_by: Some(("-regalloc=basic", "greedy")),
        knobs: &[&["-mtriple=aarch64_be-linux-gnu"], &["-mattr=+sve2p1"], &[TRACK_LANES]],
        ..allocator("regallocbasic")
    },
    allocator("regallocfast"),
    PassInfo {
        // Only the allocator can tell it where each slot is live.
        prelude: Some("greedy"),
        forms: [Allocated, Allocated],
        starts_span: false,
        ..allocator("stack-slot-coloring")
    },
    PassInfo {
        kind: PassKind::MachineCp,
        switches: &["-enable-spill-copy-elim", MOVES_ARE_COPIES],
        // The last run comes after copies have become moves.
        instance_flag: Some((2, MOVES_ARE_COPIES)),
        ..PassInfo::new("machine-cp", [Allocated, Allocated])
    },
    PassInfo {
        analyses: &[OutOfSsa],
        ..PassInfo::aimed("machinelicm", [Allocated, Allocated], Aim::Hoisting)
    },
    PassInfo {
        starts_span: true,
        ..PassInfo::aimed("aarch64-copyelim", [Allocated, Allocated], Aim::BranchFacts)
    },
    PassInfo {
        switches: &[SVE],
        ..PassInfo::aimed("postra-machine-sink", [Allocated, Allocated], Aim::Sinking)
    },
    PassInfo::aimed("shrink-wrap", [Allocated, Allocated], Aim::Frames),
    PassInfo {
        former_name: Some(("prologepilog", 22)),
        knobs: &[&["-frame-pointer=all"]],
        ..PassInfo::aimed("prolog-epilog", [Allocated, Allocated], Aim::Frames)
    },
    PassInfo {
        starts_span: true,
        ..PassInfo::aimed("machine-latecleanup", [Allocated, Allocated], Aim::Repeats)
    },
    PassInfo {
        switches: &["-tail-merge-size=1"],
        ..PassInfo::aimed("branch-folder", [Allocated, Allocated], Aim::Tails)
    },
    PassInfo {
        switches: &["-tail-dup-size=8"],
        ..PassInfo::aimed("tailduplication", [Allocated, Allocated], Aim::Tails)
    },
    PassInfo {
        aliases: &["post-ra-pseudos"],
        switches: &["-mattr=+sve2p1", "-mcpu=apple-m1"],
        // Each kind of core has its own cheapest way to move or zero a register.
        knobs: &[
            &["-force-streaming-compatible"],
            &["-mattr=+fullfp16"],
            &["-mattr=+zcm", "-mattr=+zcz"],
            &["-mattr=+zcm-gpr64", "-mattr=+zcm-gpr32"],
            &["-mattr=+zcm-fpr128", "-mattr=+zcm-fpr64"],
            &["-mattr=+zcz-gpr64", "-mattr=+zcz-gpr32"],
        ],
        ..PassInfo::aimed("postrapseudos", [Allocated, Allocated], Aim::Lowering)
    },
    PassInfo {
        knows_opaque: true,
        ..PassInfo::aimed("aarch64-expand-pseudo", [Allocated, Allocated], Aim::Pseudos)
    },
    PassInfo {
        starts_span: true,
        knows_opaque: true,
        ..PassInfo::aimed("aarch64-ldst-opt", [Allocated, Allocated], Aim::Accesses)
    },
    PassInfo {
        knows_opaque: true,
        switches: &["-enable-post-misched"],
        ..PassInfo::aimed("postmisched", [Allocated, Allocated], Aim::Accesses)
    },
    PassInfo {
        switches: &["-tail-dup-placement-threshold=8", "-tail-merge-size=1"],
        ..PassInfo::aimed("block-placement", [Allocated, Allocated], Aim::Tails)
    },
    PassInfo {
        needs: &[
            "-aarch64-tbz-offset-bits=4",
            "-aarch64-cbz-offset-bits=4",
            "-aarch64-bcc-offset-bits=4",
        ],
        ..PassInfo::aimed("branch-relaxation", [Allocated, Allocated], Aim::Tails)
    },
    PassInfo::aimed("aarch64-jump-tables", [Allocated, Allocated], Aim::Tables),
];
