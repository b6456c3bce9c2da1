//! The copies that still hold at one point of a block.

use copyproof_mir::analysis::Footprint;
use copyproof_mir::{Instruction, PhysReg, RegClass, RegMask, Shape, Unit, UnitSet};

use super::body::Name;
use super::context::Context;
use super::copy::{RegCopy, Upper};
use crate::Fault;

/// For each hardware register, the other one that it was copied from, while neither has changed.
///
/// A tuple copy is one link for each member. So a part of it outlives the rest, and copies of
/// neighbouring registers add up to a copy of their tuple.
pub(super) struct Tracker<'a> {
    context: &'a Context<'a>,
    links: [Option<Link>; Unit::COUNT],
    /// Registers that were last written by a copy from an `undef` source.
    undefined: UnitSet,
}

#[derive(Clone, Copy)]
struct Link {
    source: Unit,
    /// How many low bits are equal.
    bits: u8,
    upper: Upper,
    source_is_renamable: bool,
}

impl<'a> Tracker<'a> {
    pub(super) fn new(context: &'a Context) -> Self {
        Self { context, links: [None; Unit::COUNT], undefined: UnitSet::EMPTY }
    }

    /// The register that all of `reg` was copied from.
    pub(super) fn source_of(&self, reg: PhysReg) -> Option<Name> {
        let first = self.link(reg.unit(0))?.source;
        let shape = Shape { bank: first.bank(), ..reg.shape() };
        let source = PhysReg::new(shape, first.number());
        if !shape.exists() || shape.count > 1 && !RegClass::of(shape).contains(source) {
            return None;
        }
        let mut renamable = true;
        for (unit, from) in reg.members().zip(source.members()) {
            let link = self.link(unit).filter(|link| link.source == from)?;
            if link.bits < shape.bits {
                return None;
            }
            renamable &= link.source_is_renamable;
        }
        Some(Name { reg: source, renamable })
    }

    /// Whether a move zeroed the upper bits of `reg`, which says nothing about its source's.
    pub(super) fn is_zeroed(&self, reg: PhysReg) -> bool {
        reg.members().any(|unit| self.link(unit).is_some_and(|link| link.upper != Upper::Inherited))
    }

    pub(super) fn is_undefined(&self, reg: PhysReg) -> bool {
        self.undefined.contains_all(reg.units())
    }

    /// Whether the destination of `copy` already holds every bit that `copy` would define.
    pub(super) fn already_holds(&self, copy: &RegCopy) -> bool {
        let (destination, source) = (copy.destination.reg, copy.source.reg);
        let checks_width = self.context.guards(Fault::IgnoreCopyWidth);
        let copied = |to: Unit, from: Unit| {
            self.link(to).is_some_and(|link| {
                let narrower = checks_width && link.bits < source.shape().bits;
                link.source == from && link.upper == copy.upper && !narrower
            })
        };
        // A zeroing move changes even the register that its value came from.
        let only_copies = copy.upper == Upper::Inherited;
        let mut members = destination.members().zip(source.members());
        !copy.reads_undef
            && members.all(|(to, from)| {
                copied(to, from) || only_copies && (to == from || copied(from, to))
            })
    }

    /// Moves this point from just before `instruction` to just after it.
    pub(super) fn step(&mut self, instruction: &Instruction) {
        if let Some(mask) = instruction.mask().filter(|_| self.context.guards(Fault::IgnoreRegmask))
        {
            self.cross_call(mask);
        }
        let written = Footprint::of(instruction).defs - UnitSet::of(Unit::ZERO);
        self.forget(written);
        if let Some(copy) = self.context.as_copy(instruction) {
            self.record(&copy, written);
        }
    }

    fn link(&self, unit: Unit) -> Option<Link> {
        self.links[unit.index()]
    }

    fn cross_call(&mut self, mask: &RegMask) {
        for (unit, slot) in Unit::all().zip(&mut self.links) {
            *slot = slot.and_then(|link| {
                let (kept, source_kept) = (mask.kept_bits(unit), mask.kept_bits(link.source));
                let bits = link.bits.min(kept).min(source_kept);
                // Within a bank, upper zeros travel with a copy, so both must lose the same ones.
                let even = kept == source_kept || unit.bank() != link.source.bank();
                let zeros_kept = link.upper == Upper::Inherited || mask.keeps(unit.whole());
                (bits > 0 && even && zeros_kept).then_some(Link { bits, ..link })
            });
        }
    }

    fn forget(&mut self, written: UnitSet) {
        self.undefined = self.undefined - written;
        written.iter().for_each(|unit| self.links[unit.index()] = None);
        if self.context.guards(Fault::IgnoreSourceClobber) {
            for slot in &mut self.links {
                slot.take_if(|link| written.contains(link.source));
            }
        }
    }

    fn record(&mut self, copy: &RegCopy, written: UnitSet) {
        let (destination, source) = (copy.destination.reg, copy.source.reg);
        if self.context.is_reserved(destination) || !self.context.is_stable(source) {
            return;
        }
        if copy.reads_undef && self.context.guards(Fault::IgnoreUndefSource) {
            if copy.upper == Upper::Inherited {
                self.undefined |= destination.units();
            }
            return;
        }
        // A copy overwrites some of its own source if the tuples overlap, or by an implicit def.
        let members = destination.members().zip(source.members());
        for (to, from) in members.filter(|(_, from)| !written.contains(*from)) {
            self.links[to.index()] = Some(Link {
                source: from,
                bits: source.shape().bits,
                upper: copy.upper,
                source_is_renamable: copy.source.renamable,
            });
        }
    }
}
