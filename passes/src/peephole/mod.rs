//! The copy rewriting of the peephole optimiser, on SSA form.
//!
//! A copy-like instruction often reads a value that was only copied there, perhaps through a tuple
//! or through the other register bank. Reading it from further up the chain leaves the steps in
//! between unread, and gives the coalescer a copy that it can remove.
//!
//! - [`transfer`] says which [`part`] of which register a copy-like instruction moves where;
//! - [`tracker`] follows a value back along those transfers, and plans new PHIs;
//! - [`zeros`] keeps it from bypassing a move whose zeroed upper bits are [`exposed`];
//! - [`rewrite`] gives each copy-like instruction the sources that the tracker finds;
//! - [`redundant`] then erases copies that repeat one in the same block.
//!
//! As in LLVM, instructions that become unread are left for dead-code elimination. The folds of
//! compares and branches that LLVM's pass also does are not about copies, and are not here.

mod exposed;
mod part;
mod redundant;
mod rewrite;
mod tracker;
mod transfer;
mod zeros;

use copyproof_mir::{Abi, Function, Instruction, VirtReg};
use rustc_hash::FxHashSet;

use crate::mechanism::{Counts, mechanisms};
use crate::{Fault, Options};

mechanisms! {
    RewriteCopy = "rewrite-copy": "A COPY reads an earlier source.",
    RewriteInsert = "rewrite-insert": "An INSERT_SUBREG inserts an earlier source.",
    RewriteExtract = "rewrite-extract": "An EXTRACT_SUBREG reads an earlier source.",
    ExtractToCopy = "extract-to-copy": "An EXTRACT_SUBREG becomes a COPY of a whole register.",
    RewriteSequence = "rewrite-sequence": "An input of a REG_SEQUENCE reads an earlier source.",
    MoveToCopy = "move-to-copy": "A move between banks becomes a COPY within one.",
    BuildPhi = "build-phi": "A new PHI joins values before they change bank.",
    FoldRepeat = "fold-repeat": "A second copy of a virtual register goes.",
    FoldReservedRead = "fold-reserved-read": "A second copy of a reserved register goes.",
    FoldReservedWrite = "fold-reserved-write": "A copy of a reserved register back to itself goes.",
}

pub(crate) fn run(function: &mut Function, abi: &Abi, options: &Options, counts: &Counts) {
    let mut prolonged = rewrite::rewrite_sources(function, abi, options, counts);
    prolonged.extend(redundant::fold_copies(function, abi, options, counts));
    if options.guards(Fault::PeepholeKeepKills) {
        clear_ending_flags(function, &prolonged);
    }
}

/// Takes `killed` and `dead` off registers that have gained readers. Finding their new last
/// readers would cost the length of every live range, and later passes do that anyway.
fn clear_ending_flags(function: &mut Function, prolonged: &FxHashSet<VirtReg>) {
    for operand in function.instructions_mut().flat_map(Instruction::regs_mut) {
        operand.ends_value &= operand.virt().is_none_or(|reg| !prolonged.contains(&reg));
    }
}
