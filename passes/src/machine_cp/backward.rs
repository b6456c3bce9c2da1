//! Makes a def write straight to the register that its result is copied to.
//!
//! ```text
//! $x8 = ADDXri $x1, 5, 0      $x0 = ADDXri $x1, 5, 0
//! $x2 = ADDXrr $x8, $x1   =>  $x2 = ADDXrr $x0, $x1
//! $x0 = COPY killed $x8
//! ```
//!
//! Walking upwards, a copy that ends its source's life becomes a candidate, until the source's def
//! is found or something else touches either register. So no two candidates share a register:
//! there are few of them, and applying one can't spoil another.

use copyproof_mir::analysis::Footprint;
use copyproof_mir::{Instruction, PhysReg, UnitSet};
use smallvec::SmallVec;

use super::Mechanism;
use super::body::{Body, Name};
use super::context::Context;
use super::copy::{RegCopy, Upper, corresponding_part};
use crate::Fault;

pub(super) fn retarget_defs(body: &mut Body, context: &Context) {
    let mut live = body.boundary.live_out;
    let mut candidates: Vec<Candidate> = Vec::new();
    for at in body.indices().rev() {
        let Some(instruction) = body.get(at) else { continue };
        let footprint = Footprint::of(instruction);
        candidates.retain_mut(|candidate| {
            let (destination, source) = (candidate.copy.destination, candidate.copy.source);
            let units = destination.reg.units() | source.reg.units();
            if !units.intersects(footprint.changes) {
                return !units.intersects(footprint.reads)
                    || candidate.adopt_readers(at, &body[at], context);
            }
            if let Some(def) = candidate.retargetable_def(&body[at], context) {
                context.counts.fire(Mechanism::RetargetDef);
                candidate.apply(body, at, def);
                live = (live - source.reg.units()) | destination.reg.units();
            }
            false
        });
        candidates.extend(Candidate::new(at, &body[at], live, context));
        live = context.live_before(&body[at], live);
    }
}

struct Candidate {
    at: usize,
    copy: RegCopy,
    readers: SmallVec<[Reader; 2]>,
}

/// A use of the copy's source above the copy, and the part of the destination that replaces it.
struct Reader {
    at: usize,
    operand: usize,
    replacement: PhysReg,
}

impl Candidate {
    fn new(at: usize, instruction: &Instruction, live: UnitSet, context: &Context) -> Option<Self> {
        let copy = context.as_plain_copy(instruction)?;
        let (destination, source) = (copy.destination.reg, copy.source.reg);
        let ends_source = !(source.units() - destination.units()).intersects(live);
        let same_bank = destination.shape() == source.shape();
        let suitable = copy.source.renamable && destination != source && same_bank && ends_source;
        suitable.then(|| Self { at, copy, readers: SmallVec::new() })
    }

    /// Notes the reads of the source in `instruction`. False if one of them can't be renamed, or
    /// if the destination's old value is read.
    fn adopt_readers(&mut self, at: usize, instruction: &Instruction, context: &Context) -> bool {
        let (destination, source) = (self.copy.destination.reg, self.copy.source.reg);
        for (operand, used) in instruction.indexed_regs().filter(|(_, used)| used.reads()) {
            let Some(reg) = used.phys() else { continue };
            if !reg.units().intersects(source.units()) {
                let blocks = reg.units().intersects(destination.units());
                if blocks && context.guards(Fault::BackwardIgnoreDestinationRead) {
                    return false;
                }
            } else if reg == source || context.guards(Fault::BackwardIgnoreMemberRead) {
                let part = corresponding_part(reg, source, destination);
                match part.filter(|part| context.may_rename(instruction, operand, *part)) {
                    Some(replacement) => self.readers.push(Reader { at, operand, replacement }),
                    None => return false,
                }
            }
        }
        true
    }

    /// The operand of `instruction` that defines the source, if it can take the destination.
    fn retargetable_def(&self, instruction: &Instruction, context: &Context) -> Option<usize> {
        let (destination, source) = (self.copy.destination.reg, self.copy.source.reg);
        let mut defs = instruction
            .indexed_regs()
            .filter(|(_, operand)| operand.is_def && operand.units().intersects(source.units()));
        let (index, def) = defs.next()?;
        let exact = def.phys() == Some(source) && defs.next().is_none();
        // Only a real instruction can take over the zeroing that a W move did.
        let keeps_zeros = self.copy.upper == Upper::Inherited || instruction.spec(index).is_some();
        (exact && keeps_zeros && context.may_rename(instruction, index, destination))
            .then_some(index)
    }

    fn apply(&self, body: &mut Body, def_at: usize, def: usize) {
        let destination = self.copy.destination;
        body.rename(def_at, def, destination);
        for reader in &self.readers {
            body.rename(reader.at, reader.operand, Name { reg: reader.replacement, ..destination });
        }
        body.erase(self.at);
    }
}
