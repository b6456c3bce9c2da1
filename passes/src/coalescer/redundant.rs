//! Removes copies whose registers can't be joined, but whose destination has the value already.
//!
//! ```text
//! %a = COPY %b            bb.1: %b = COPY %a
//! ...                           ...
//! %b = COPY %a                  %a = COPY %b; branch to bb.1
//! ```
//!
//! On the left, the old value of `%b` only has to live longer. On the right the same is true along
//! the back edge, so the first copy moves to the predecessor that still needs it.

use copyproof_mir::{BlockId, Cell, Function};
use smallvec::SmallVec;

use super::{Draft, Mechanism};
use crate::Fault;
use crate::analysis::{Phase, Segment, Slot, Source, Step, Value, VersionId};

/// Segments to add to the ranges of some lanes.
type Extensions = SmallVec<[(Cell, Segment); 4]>;

pub(super) fn sweep(draft: &mut Draft) {
    for step in draft.copies() {
        if draft[step].reg(0).virt().is_none() {
            continue;
        }
        if let Some(extensions) = adjust_back(draft, step) {
            remove(draft, step, extensions, Mechanism::AdjustBack);
        } else if let Some((extensions, lacking)) = hoist(draft, step) {
            draft.appended.extend(lacking.map(|block| (block, draft[step].clone())));
            remove(draft, step, extensions, Mechanism::HoistPartialRedundancy);
        }
    }
}

fn remove(draft: &mut Draft, step: Step, extensions: Extensions, mechanism: Mechanism) {
    for (cell, segment) in extensions {
        draft.groups.range_mut(cell).insert(segment);
    }
    draft.erase(step);
    draft.record(mechanism);
}

fn adjust_back(draft: &Draft, step: Step) -> Option<Extensions> {
    let keep = |id: VersionId| {
        let version = &draft.versions.all[id];
        keep_until(draft, version.cell, draft.values[id], step.at(Phase::Before), version.start)
    };
    live_results(draft, step).map(keep).collect()
}

/// What the copy's removal needs, and the one predecessor that must do the copy instead, if any.
fn hoist(draft: &Draft, step: Step) -> Option<(Extensions, Option<BlockId>)> {
    let Draft { context, slots, versions, values, groups, .. } = draft;
    let block = slots.block(step);
    let head = slots.start(block)..step.at(Phase::Write);
    let destination = draft[step].reg(0);
    let lanes = &groups[destination.virt()?].lanes;
    let is_unused = lanes.iter().all(|lane| lane.is_free(head.clone()));
    if block == Function::ENTRY || destination.sub.is_some() || !is_unused {
        return None;
    }
    let mut incoming = SmallVec::<[_; 4]>::new();
    let mut extensions = Extensions::new();
    for id in live_results(draft, step) {
        let version = &versions.all[id];
        let Source::Copy { from, .. } = version.source else { return None };
        let Source::Entry(inputs) = &versions.all[from].source else { return None };
        incoming.push((version, inputs));
        extensions.push((version.cell, Segment::keeping(values[id], head.clone())));
    }
    let predecessors = &context.cfg.predecessors[block];
    let mut lacking = None;
    for (edge, &from) in predecessors.iter().enumerate() {
        let (tail, end) = (slots.tail(from), slots.end(from));
        let kept = incoming.iter().map(|(version, inputs)| {
            keep_until(draft, version.cell, values[inputs[edge]].cut_to(version.bits), tail, end)
        });
        if let Some(kept) = kept.collect::<Option<Extensions>>() {
            extensions.extend(kept);
            continue;
        }
        // With one successor, it runs no more often than the copy's own block.
        let has_room = context.cfg.successors[from].len() == 1
            && lanes.iter().all(|lane| lane.is_free(tail..end));
        if !has_room || predecessors.len() == 1 || lacking.replace(from).is_some() {
            return None;
        }
    }
    Some((extensions, lacking.filter(|_| draft.guards(Fault::HoistIgnoreLackingPath))))
}

fn live_results<'d>(draft: &'d Draft, step: Step) -> impl Iterator<Item = VersionId> + 'd {
    draft.versions.writes(step).iter().copied().filter(|id| draft.intervals.is_live(*id))
}

/// The segment that keeps `cell` live up to `end`, if it holds `value` at `slot`.
fn keep_until(
    draft: &Draft,
    cell: Cell,
    value: Value,
    slot: Slot,
    end: Slot,
) -> Option<(Cell, Segment)> {
    let holder = match draft.guards(Fault::AdjustIgnoreOverwrite) {
        true => draft.holder(cell, slot, value)?,
        false => draft.latest_in_block(cell, slot)?,
    };
    Some((cell, Segment::keeping(value, holder.end..end)))
}
