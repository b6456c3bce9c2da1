//! A function, its analyses, and the edits of one sweep.

use copyproof_mir::{BlockId, Cell, Function, Instruction, VirtReg};
use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use super::groups::Groups;
use super::{Context, Mechanism, dead};
use crate::Fault;
use crate::analysis::{
    CopyLike, Intervals, Phase, Segment, Slot, Slots, Step, Value, Values, Versions,
};

/// Instructions keep their places until the draft is applied, so slots stay valid.
///
/// `versions`, `values` and `intervals` describe the function as the sweep found it. The ranges in
/// `groups` follow the edits: they may come to cover too much, but never too little.
pub(super) struct Draft<'a> {
    pub(super) function: &'a mut Function,
    pub(super) context: &'a Context<'a>,
    pub(super) slots: Slots,
    pub(super) versions: Versions,
    pub(super) values: Values,
    pub(super) intervals: Intervals,
    pub(super) groups: Groups,
    /// Instructions to insert before the terminators of a block.
    pub(super) appended: Vec<(BlockId, Instruction)>,
    erased: IndexVec<Step, bool>,
    is_edited: bool,
}

/// For each virtual register, the instructions that name it, in order.
pub(super) type Mentions = IndexVec<VirtReg, Vec<Step>>;

impl<'a> Draft<'a> {
    pub(super) fn of(function: &'a mut Function, context: &'a Context<'a>) -> Self {
        let slots = Slots::of(function);
        let versions = Versions::of(function, &context.cfg, &slots);
        let values = Values::of(&versions, &slots);
        let roots = dead::roots(function, context).into_iter().map(|at| slots.step(at));
        let intervals = Intervals::of(&context.cfg, &slots, &versions, roots);
        let mut groups = Groups::singletons(function);
        intervals.for_each_segment(function, &slots, (&versions, &values), |cell, segment| {
            groups.range_mut(cell).insert(segment);
        });
        let mut draft = Self {
            function,
            context,
            erased: index_vec![false; slots.step_count()],
            slots,
            versions,
            values,
            intervals,
            groups,
            appended: Vec::new(),
            is_edited: false,
        };
        dead::mark_undefined_reads(&mut draft);
        draft
    }

    /// Whether the safety condition that `fault` drops is in force.
    pub(super) fn guards(&self, fault: Fault) -> bool {
        self.context.options.guards(fault)
    }

    /// Counts an edit.
    pub(super) fn record(&mut self, mechanism: Mechanism) {
        self.context.counts.fire(mechanism);
        self.is_edited = true;
    }

    pub(super) fn is_edited(&self) -> bool {
        self.is_edited
    }

    pub(super) fn erase(&mut self, step: Step) {
        self.erased[step] = true;
        self.is_edited = true;
    }

    /// Whether the instruction is neither dead nor erased. Debug instructions count as dead.
    pub(super) fn stays(&self, step: Step) -> bool {
        self.intervals.needed[step] && !self.erased[step]
    }

    /// The copy at `step`, if it stays and keeps within one bank.
    pub(super) fn copy_at(&self, step: Step) -> Option<CopyLike> {
        let copy = self.stays(step).then(|| CopyLike::of(self.function, &self[step]))?;
        copy.filter(CopyLike::is_within_bank)
    }

    /// The steps of all such copies, in order.
    pub(super) fn copies(&self) -> Vec<Step> {
        let steps = self.function.located().map(|(at, _)| self.slots.step(at));
        steps.filter(|step| self.copy_at(*step).is_some()).collect()
    }

    pub(super) fn mentions(&self) -> Mentions {
        let mut mentions: Mentions = index_vec![Vec::new(); self.function.virtuals.len()];
        for (at, instruction) in self.function.located() {
            let step = self.slots.step(at);
            for reg in instruction.regs().filter_map(|operand| operand.virt()) {
                if mentions[reg].last() != Some(&step) {
                    mentions[reg].push(step);
                }
            }
        }
        mentions
    }

    /// The places of the operands of `step` that name `reg`.
    pub(super) fn operands_naming(&self, step: Step, reg: VirtReg) -> SmallVec<[usize; 4]> {
        let named = self[step].indexed_regs().filter(|(_, operand)| operand.virt() == Some(reg));
        named.map(|(index, _)| index).collect()
    }

    /// The last segment of `cell` up to `slot`, if that is in the same block and has `value`.
    /// Live or not, the lane then still holds the value at `slot`.
    pub(super) fn holder(&self, cell: Cell, slot: Slot, value: Value) -> Option<Segment> {
        let segment = self.latest_in_block(cell, slot)?;
        segment.value.is_some_and(|held| held.refines(value)).then_some(segment)
    }

    pub(super) fn latest_in_block(&self, cell: Cell, slot: Slot) -> Option<Segment> {
        let start = self.slots.start(self.slots.block(slot.step));
        self.groups.range(cell).latest(slot).filter(|segment| start <= segment.start).copied()
    }

    /// What is live in `cell` just before `step`.
    pub(super) fn value_before(&self, cell: Cell, step: Step) -> Option<Value> {
        self.groups.range(cell).at(step.at(Phase::Before))?.value
    }
}

impl std::ops::Index<Step> for Draft<'_> {
    type Output = Instruction;
    fn index(&self, step: Step) -> &Instruction {
        &self.function[self.slots.location(step)]
    }
}

impl std::ops::IndexMut<Step> for Draft<'_> {
    fn index_mut(&mut self, step: Step) -> &mut Instruction {
        &mut self.function[self.slots.location(step)]
    }
}
