//! Folds chains of spills and reloads between registers, which eviction leaves behind.
//!
//! ```text
//! b = COPY c
//! c = COPY d      b = COPY d
//! ...         =>  ...
//! d = COPY c      d = COPY b
//! c = COPY b
//! ```
//!
//! The outer pair frees `c` only so that the inner pair can use it. If nothing else touches `b` or
//! `c` meanwhile, and `b` is dead afterwards, the inner pair can use `b` instead. Inner reloads come
//! first, so a longer chain collapses from the inside out.

use copyproof_mir::analysis::Footprint;
use copyproof_mir::{PhysReg, Unit, UnitSet};

use super::Mechanism;
use super::body::Body;
use super::context::Context;
use super::copy::{RegCopy, Upper};
use crate::Fault;

pub(super) fn fold_chains(body: &mut Body, context: &Context) {
    let live_after = live_after_each(body, context);
    let mut defined = body.boundary.defined_on_entry;
    let mut chains = Chains {
        context,
        touches: std::array::from_fn(|_| Vec::new()),
        links: vec![None; live_after.len()],
    };
    for at in body.indices() {
        let Some(instruction) = body.get(at) else { continue };
        chains.links[at] =
            context.as_plain_copy(instruction).filter(|copy| can_link(copy, defined));
        defined = context.defined_after(instruction, defined);
        match chains.nest_ending_at(at, live_after[at]) {
            Some(nest) => {
                context.counts.fire(Mechanism::FoldSpillChain);
                chains.fold(body, &nest);
            }
            None => chains.note_touches(body, at),
        }
    }
}

fn live_after_each(body: &Body, context: &Context) -> Vec<UnitSet> {
    let mut live = body.boundary.live_out;
    let mut all = vec![UnitSet::EMPTY; body.indices().len()];
    for at in body.indices().rev() {
        all[at] = live;
        live = body.get(at).map_or(live, |instruction| context.live_before(instruction, live));
    }
    all
}

/// A reload defines all of a tuple, so it can't go unless all of it was defined at the spill.
fn can_link(copy: &RegCopy, defined: UnitSet) -> bool {
    let source = copy.source.reg.units();
    copy.upper == Upper::Inherited
        && defined.contains_all(source)
        && !source.intersects(copy.destination.reg.units())
}

struct Chains<'a> {
    context: &'a Context<'a>,
    /// For each hardware register, the instructions so far that read or may change it.
    touches: [Vec<usize>; Unit::COUNT],
    /// For each instruction so far, its copy if that could be part of a chain.
    links: Vec<Option<RegCopy>>,
}

/// `slot = COPY saved`, and a later `saved = COPY slot`.
struct SpillAndReload {
    spill_at: usize,
    reload_at: usize,
    spill: RegCopy,
    reload: RegCopy,
}

/// Two pairs, where the inner one's slot is the register that the outer one saves.
struct Nest {
    outer: SpillAndReload,
    inner: SpillAndReload,
}

impl Chains<'_> {
    fn nest_ending_at(&self, at: usize, live_after: UnitSet) -> Option<Nest> {
        let reload = self.links[at]?;
        let (slot, saved) = (reload.source.reg, reload.destination.reg);
        let outer = self.pair(self.recent_touch(slot, 0)?, at)?;
        let inner = self.pair(self.recent_touch(saved, 1)?, self.recent_touch(saved, 0)?)?;
        let nested = inner.spill.destination.reg == saved && outer.spill_at < inner.spill_at;
        let borrowed = self.context.guards(Fault::SpillIgnoreBorrower)
            && self.recent_touch(saved, 2) != Some(outer.spill_at);
        let renamable = inner.spill.destination.renamable && inner.reload.source.renamable;
        let slot_is_free = slot.shape() == saved.shape() && !slot.units().intersects(live_after);
        (nested && !borrowed && renamable && slot_is_free).then_some(Nest { outer, inner })
    }

    fn pair(&self, spill_at: usize, reload_at: usize) -> Option<SpillAndReload> {
        let (spill, reload) = (self.links[spill_at]?, self.links[reload_at]?);
        let mirrored = spill.destination.reg == reload.source.reg
            && spill.source.reg == reload.destination.reg;
        mirrored.then_some(SpillAndReload { spill_at, reload_at, spill, reload })
    }

    /// The instruction that touched `reg` last but `skipped`, if all its members agree on that.
    fn recent_touch(&self, reg: PhysReg, skipped: usize) -> Option<usize> {
        let touch = |unit: Unit| self.touches[unit.index()].iter().nth_back(skipped).copied();
        touch(reg.unit(0)).filter(|at| reg.members().all(|unit| touch(unit) == Some(*at)))
    }

    fn fold(&mut self, body: &mut Body, Nest { outer, inner }: &Nest) {
        let (slot, saved) = (outer.spill.destination, outer.spill.source);
        body.erase(outer.spill_at);
        body.erase(outer.reload_at);
        body.rename(inner.spill_at, 0, slot);
        body.rename(inner.reload_at, inner.reload.source_operand, slot);

        // Make the record read as if the block had always been so, for the next pair outwards.
        self.links[inner.spill_at] = Some(RegCopy { destination: slot, ..inner.spill });
        self.links[inner.reload_at] = Some(RegCopy { source: slot, ..inner.reload });
        for unit in saved.reg.members().chain(slot.reg.members()) {
            while self.touches[unit.index()].pop_if(|at| *at >= outer.spill_at).is_some() {}
        }
        for unit in slot.reg.members() {
            self.touches[unit.index()].extend([inner.spill_at, inner.reload_at]);
        }
    }

    fn note_touches(&mut self, body: &Body, at: usize) {
        let footprint = Footprint::of(&body[at]);
        let mut changes = footprint.changes;
        if !self.context.guards(Fault::SpillIgnoreWiderDef) {
            let wider = body[at].defs().filter_map(|def| def.phys()).filter(|def| {
                let last = self.recent_touch(*def, 0).and_then(|at| self.links[at]);
                last.is_some_and(|copy| copy.source.reg.shape().bits < def.shape().bits)
            });
            changes = wider.fold(changes, |changes, def| changes - def.units());
        }
        (footprint.reads | changes).iter().for_each(|unit| self.touches[unit.index()].push(at));
    }
}
