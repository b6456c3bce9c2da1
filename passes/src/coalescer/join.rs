//! Joins the two virtual registers of a copy.
//!
//! At every point, a lane of a group must hold something that will do for each member that is live
//! there. Only a write can break that, so the test is about writes alone: one that meets a live lane
//! of the other side must be a copy that the join makes needless. Values that meet at a label need
//! no test, since a conflict between them shows in some predecessor.

use std::cmp::Reverse;

use copyproof_mir::{Cell, RegClass, Shape};
use rustc_hash::FxHashSet;

use super::groups::{GroupLane, Layout};
use super::{Draft, Mechanism, classes};
use crate::Fault;
use crate::analysis::{LiveRange, Phase, Segment, Source, Step, VersionId};

pub(super) fn sweep(draft: &mut Draft) {
    let mut copies = draft.copies();
    // One join may rule out another, so the copies that run most often choose first.
    copies.sort_by_key(|step| Reverse(draft.context.loops.depth(draft.slots.block(*step))));
    let mut refused = FxHashSet::default();
    for step in copies {
        let Some(copy) = draft.copy_at(step) else { continue };
        if copy.def.virt().and(copy.source.virt()).is_none() {
            continue;
        }
        let [to, from] = [copy.to, copy.from].map(|lanes| draft.groups.place(lanes.cells()[0]));
        let Some(layout) = lay_out(draft, to, from) else {
            if to == from && draft.groups[to.leader].class.is_some() {
                draft.erase(step);
            }
            continue;
        };
        let key = layout.sides.map(|side| (side.leader, side.lane));
        if !refused.contains(&key) && !try_join(draft, step, layout) {
            refused.insert(key);
        }
    }
}

/// The smallest register in which lanes `to` and `from` of two groups coincide.
fn lay_out(draft: &Draft, to: GroupLane, from: GroupLane) -> Option<Layout> {
    if to.leader == from.leader {
        return None;
    }
    let meeting = to.lane.max(from.lane);
    let mut sides = [from, to].map(|side| GroupLane { lane: meeting - side.lane, ..side });
    sides.sort_by_key(|side| Reverse(draft.groups[side.leader].weight()));
    let part = |side: GroupLane| Some((draft.groups[side.leader].class?, side.lane));
    let parts = [part(sides[0])?, part(sides[1])?];
    let [(a, a_first), (b, b_first)] = parts.map(|(class, first)| (class.shape, first));
    let count = (a_first + a.count).max(b_first + b.count);
    let shape = Shape { bits: a.bits.max(b.bits), count, ..a };
    let whole = parts.into_iter().map(|(class, _)| class).find(|class| class.shape == shape);
    let widest = whole.or(shape.exists().then(|| RegClass::of(shape)))?;
    let class = parts
        .into_iter()
        .try_fold(widest, |class, (part, first)| classes::constrain(class, first, part))?;
    let class = if draft.guards(Fault::JoinIgnoreClass) { class } else { widest };
    classes::name(class).map(|_| Layout { class, sides })
}

fn try_join(draft: &mut Draft, copy: Step, layout: Layout) -> bool {
    let trial = Trial { draft, layout };
    let is_undefined = |id: &VersionId| !draft.versions.all[*id].is_defined;
    let unchecked = !draft.guards(Fault::JoinIgnoreDefinedLanes)
        && draft.versions.writes(copy).iter().any(is_undefined);
    let Some(needless) = trial.resolve_conflicts().or(unchecked.then(Vec::new)) else {
        return false;
    };
    let old = layout.sides.map(|side| draft.groups[side.leader].class);
    let same_shape = old.iter().flatten().all(|class| class.shape == layout.class.shape);
    draft.record(if same_shape { Mechanism::Join } else { Mechanism::JoinPart });
    if old.iter().flatten().any(|class| class.shape == layout.class.shape && *class != layout.class)
    {
        draft.record(Mechanism::ConstrainClass);
    }
    draft.groups.merge(layout);
    draft.erase(copy);
    for step in needless {
        if draft.stays(step) {
            draft.erase(step);
            draft.record(Mechanism::EraseSameValue);
        }
    }
    true
}

/// Two groups, seen as if they were joined.
struct Trial<'a> {
    draft: &'a Draft<'a>,
    layout: Layout,
}

impl Trial<'_> {
    /// The copies that must go with the join, or `None` if some other write forbids it.
    fn resolve_conflicts(&self) -> Option<Vec<Step>> {
        let [larger, smaller] = self.layout.sides;
        let mut needless = Vec::new();
        for lane in 0..self.layout.class.shape.count {
            let Some((ours, theirs)) = self.range(smaller, lane).zip(self.range(larger, lane))
            else {
                continue;
            };
            for one in ours.segments() {
                for other in theirs.overlapping(one.start..one.end) {
                    for (write, _) in [(one, other), (other, one)]
                        .into_iter()
                        .filter(|(write, live)| self.clobbers(write, live))
                    {
                        needless.push(Some(write.start.step).filter(|s| self.is_needless(*s))?);
                    }
                }
            }
        }
        Some(needless)
    }

    /// Whether `write` starts with an instruction that overwrites `live`, which overlaps it.
    fn clobbers(&self, write: &Segment, live: &Segment) -> bool {
        let step = write.start.step;
        let is_dead = write.end == step.at(Phase::After);
        let is_only_input = live.end == step.at(Phase::Write);
        write.is_written
            && live.start <= write.start
            && self.draft.stays(step)
            && (!is_dead || self.draft.guards(Fault::JoinIgnoreDeadDef))
            && (!is_only_input || self.draft.guards(Fault::JoinIgnoreEarlyClobber))
    }

    /// Whether `step` is a copy, each of whose live results would be in place without it.
    fn is_needless(&self, step: Step) -> bool {
        let Draft { versions, values, intervals, .. } = self.draft;
        let mut live = versions.writes(step).iter().filter(|id| intervals.is_live(**id));
        self.draft.copy_at(step).is_some()
            && live.all(|id| {
                let version = &versions.all[*id];
                let Source::Copy { from, .. } = version.source else { return false };
                let lane = self.lane_of(version.cell);
                let ranges = self.layout.sides.map(|side| self.range(side, lane?));
                let before = step.at(Phase::Before);
                let mut held = ranges.into_iter().filter_map(|range| range?.at(before)?.value);
                self.lane_of(versions.all[from].cell) == lane
                    || held.any(|held| {
                        held.refines(values[*id]) || !self.draft.guards(Fault::JoinIgnoreValue)
                    })
            })
    }

    /// The lane of the joined register that `cell` would be, if it is in either group.
    fn lane_of(&self, cell: Cell) -> Option<u8> {
        let place = self.draft.groups.place(cell);
        let side = self.layout.sides.into_iter().find(|side| side.leader == place.leader)?;
        Some(side.lane + place.lane)
    }

    /// What one side would put in `lane` of the joined register.
    fn range(&self, side: GroupLane, lane: u8) -> Option<&LiveRange> {
        self.draft.groups[side.leader].lanes.get(usize::from(lane.checked_sub(side.lane)?))
    }
}
