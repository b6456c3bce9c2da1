//! Live intervals, with one live range for each lane of a virtual register.
//!
//! Liveness spreads back from the instructions that must stay, and through copies lane by lane.
//! So a lane is not live where it is undefined on every path, nor where only dead code reads it.

use copyproof_mir::analysis::Cfg;
use copyproof_mir::{BlockId, Cell, Function};
use index_vec::{IndexVec, index_vec};

use super::{Phase, Segment, Slot, Slots, Source, Step, Values, VersionId, Versions};

pub(crate) struct Intervals {
    /// How far each version is live, if it is at all.
    ends: IndexVec<VersionId, Option<Slot>>,
    /// The instructions that must stay, and those that write something live.
    pub(crate) needed: IndexVec<Step, bool>,
    /// Blocks at whose end a lane is undefined, although it is live in a successor.
    pub(crate) undefined_exits: Vec<(BlockId, Cell)>,
}

struct Builder<'a> {
    versions: &'a Versions,
    intervals: Intervals,
    /// Live versions whose sources have not been made live yet.
    pending: Vec<VersionId>,
}

impl Intervals {
    pub(crate) fn of(
        cfg: &Cfg,
        slots: &Slots,
        versions: &Versions,
        roots: impl IntoIterator<Item = Step>,
    ) -> Self {
        let intervals = Self {
            ends: index_vec![None; versions.all.len()],
            needed: index_vec![false; slots.step_count()],
            undefined_exits: Vec::new(),
        };
        let mut builder = Builder { versions, intervals, pending: Vec::new() };
        roots.into_iter().for_each(|step| builder.need(step));
        while let Some(id) = builder.pending.pop() {
            let version = &versions.all[id];
            let step = version.start.step;
            match &version.source {
                Source::Entry(inputs) => {
                    for (input, block) in inputs.iter().zip(&cfg.predecessors[slots.block(step)]) {
                        builder.extend(*input, slots.end(*block));
                        if !versions.all[*input].is_defined {
                            builder.intervals.undefined_exits.push((*block, version.cell));
                        }
                    }
                }
                Source::Copy { from, .. } => {
                    builder.intervals.needed[step] = true;
                    builder.extend(*from, end_of_read(versions, step, *from));
                }
                Source::Computed | Source::Nothing => builder.need(step),
            }
        }
        builder.intervals
    }

    pub(crate) fn is_live(&self, version: VersionId) -> bool {
        self.ends[version].is_some()
    }

    /// Whether `version` is still live at `slot`, which comes after its start.
    pub(crate) fn reaches(&self, version: VersionId, slot: Slot) -> bool {
        self.ends[version].is_some_and(|end| slot < end)
    }

    /// Visits the segments of every lane: where it is live, and where it is only clobbered.
    pub(crate) fn for_each_segment(
        &self,
        function: &Function,
        slots: &Slots,
        (versions, values): (&Versions, &Values),
        mut visit: impl FnMut(Cell, Segment),
    ) {
        for (at, instruction) in function.located() {
            let step = slots.step(at);
            if !self.needed[step] {
                continue;
            }
            // An early-clobber def must stay clear even of the undefined lanes of an input.
            if instruction.defs().any(|def| def.early_clobber) {
                let read = versions.reads(step).iter().map(|read| read.version);
                for id in read.filter(|id| !versions.all[*id].is_defined) {
                    let (start, end) = (step.at(Phase::Early), end_of_read(versions, step, id));
                    let segment = Segment { start, end, value: None, is_written: false };
                    visit(versions.all[id].cell, segment);
                }
            }
            for &id in versions.writes(step).iter().filter(|id| !self.is_live(**id)) {
                let version = &versions.all[id];
                let value = matches!(version.source, Source::Computed).then(|| values[id]);
                let (start, end) = (version.start, step.at(Phase::After));
                visit(version.cell, Segment { start, end, value, is_written: true });
            }
        }
        for (id, version) in versions.all.iter_enumerated() {
            let Some(end) = self.ends[id] else { continue };
            let is_written = !matches!(version.source, Source::Entry(_));
            let segment = Segment::keeping(values[id], version.start..end);
            visit(version.cell, Segment { is_written, ..segment });
        }
    }
}

/// A read lasts until the results are written, or until an early-clobber def that is tied to it.
fn end_of_read(versions: &Versions, step: Step, read: VersionId) -> Slot {
    let mut written = versions.writes(step).iter().map(|id| &versions.all[*id]);
    let successor = written.find(|version| version.cell == versions.all[read].cell);
    successor.map_or(step.at(Phase::Write), |version| version.start)
}

impl Builder<'_> {
    fn need(&mut self, step: Step) {
        if !std::mem::replace(&mut self.intervals.needed[step], true) {
            for read in self.versions.reads(step) {
                self.extend(read.version, end_of_read(self.versions, step, read.version));
            }
        }
    }

    fn extend(&mut self, version: VersionId, until: Slot) {
        if self.versions.all[version].is_defined {
            let end = &mut self.intervals.ends[version];
            if end.is_none() {
                self.pending.push(version);
            }
            *end = Some(until).max(*end);
        }
    }
}
