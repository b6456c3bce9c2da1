//! Which reads may see undefined bits.
//!
//! Many passes may do as they like with an undefined value, so a step that makes one could swap
//! the failure at hand for another. The verifier is no help here: it accepts a read of a register
//! of which any part is defined.

use std::collections::{BTreeMap, BTreeSet};

use copyproof_mir::analysis::{Cfg, Liveness};
use copyproof_mir::{Abi, Cell, Function, Instruction, RegOperand};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::defined_bits::State;
use super::tag::Tag;

/// How many bits each instruction finds undefined in each cell that it reads.
pub(crate) struct UndefinedReads(FxHashMap<Tag, Reads>);

/// In the order of their cells.
type Reads = SmallVec<[(Cell, Missing); 4]>;

/// Undefined bits on the worst path, and on the best.
type Missing = [u8; 2];

impl UndefinedReads {
    /// Every register operand of `function` must have lanes.
    pub(crate) fn of(function: &Function, abi: &Abi) -> Self {
        let cfg = Cfg::of(function);
        let liveness = Liveness::of(function, &cfg);
        let mut reads = Self(FxHashMap::with_capacity_and_hasher(
            function.instruction_count(),
            Default::default(),
        ));
        let mut starts = BTreeMap::from([(Function::ENTRY, State::at_entry(function, abi))]);
        let mut pending = BTreeSet::from([Function::ENTRY]);
        // The last visit to a block has its final state, and overwrites what the others noted.
        while let Some(id) = pending.pop_first() {
            let (block, mut state) = (&function.blocks[id], starts[&id].clone());
            for phi in block.phis() {
                let result = phi.defs().map(|def| (def, false));
                reads.note(function, phi, result, &state);
            }
            for instruction in &block.instructions[block.phis().len()..] {
                let uses = instruction.regs().filter(|o| !o.is_def && !instruction.is_debug());
                reads.note(function, instruction, uses.map(|o| (o, o.undef)), &state);
                state.step(function, instruction);
            }
            let live = liveness.at_end(id);
            state.forget_dead_virtuals(&live);
            for &next in &cfg.successors[id] {
                let mut arriving = state.along_edge(function, abi, id, next);
                if let Some(known) = starts.get(&next) {
                    arriving.join(known);
                }
                if starts.get(&next) != Some(&arriving) {
                    starts.insert(next, arriving);
                    pending.insert(next);
                }
            }
        }
        reads
    }

    fn note<'i>(
        &mut self,
        function: &Function,
        instruction: &Instruction,
        operands: impl Iterator<Item = (&'i RegOperand, bool)>,
        state: &State,
    ) {
        let mut cells = Reads::new();
        for (operand, is_undef) in operands {
            let lanes = function.lanes(operand);
            for &cell in lanes.cells() {
                let defined = if is_undef { [0; 2] } else { state.low_bits(cell) };
                let missing = defined.map(|bits| lanes.shape.bits.saturating_sub(bits));
                match cells.binary_search_by_key(&cell, |(known, _)| *known) {
                    Ok(at) => cells[at].1 = missing.max(cells[at].1),
                    Err(at) => cells.insert(at, (cell, missing)),
                }
            }
        }
        self.0.insert(Tag::of(instruction), cells);
    }

    /// The reads that see more undefined bits than they did in `original`.
    pub(crate) fn beyond(&self, original: &Self) -> BTreeSet<(Tag, Cell)> {
        let mut worse = BTreeSet::new();
        for (tag, cells) in self.0.iter().filter(|(_, cells)| cells.iter().any(is_undefined)) {
            let before = original.0.get(tag);
            // A read that has moved to another cell may be as undefined as the one that it was.
            let mut vacated: Vec<Missing> = (before.into_iter().flatten())
                .filter_map(|(cell, missing)| {
                    missing_in(cells, *cell).is_none().then_some(*missing)
                })
                .collect();
            for (cell, now) in cells.iter().filter(|read| is_undefined(read)) {
                let covers = |was: &Missing| now[0] <= was[0] && now[1] <= was[1];
                let excused = match before.and_then(|before| missing_in(before, *cell)) {
                    Some(was) => {
                        covers(was)
                            || before.and_then(|b| moved_down(*cell, b, cells)).is_some_and(covers)
                    }
                    None => vacated.iter().position(covers).map(|at| vacated.remove(at)).is_some(),
                };
                if !excused {
                    worse.insert((*tag, *cell));
                }
            }
        }
        worse
    }
}

/// What was missing from the next member of `cell`'s tuple, if the tuple has lost a member since.
fn moved_down<'r>(cell: Cell, before: &'r Reads, now: &Reads) -> Option<&'r Missing> {
    let (reg, member) = cell.member_of()?;
    let mut later = (member + 1..4).map(|member| Cell::of_virtual(reg, member));
    later.find(|cell| missing_in(before, *cell).is_some() && missing_in(now, *cell).is_none())?;
    missing_in(before, Cell::of_virtual(reg, member + 1))
}

fn missing_in(reads: &Reads, cell: Cell) -> Option<&Missing> {
    reads.iter().find_map(|(known, missing)| (*known == cell).then_some(missing))
}

fn is_undefined((_, missing): &(Cell, Missing)) -> bool {
    *missing != [0, 0]
}
