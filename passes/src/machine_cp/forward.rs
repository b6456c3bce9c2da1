//! Makes uses read the source of a copy, and erases copies that change nothing.
//!
//! ```text
//! $x8 = COPY $x1              $x8 = COPY $x1
//! $x0 = ADDXri $x8, 1, 0  =>  $x0 = ADDXri $x1, 1, 0
//! $x1 = COPY $x8
//! ```

use copyproof_mir::analysis::Footprint;
use copyproof_mir::{Operation, PhysReg, Unit, UnitSet};

use super::Mechanism;
use super::body::Body;
use super::context::Context;
use super::tracker::Tracker;

pub(super) fn propagate(body: &mut Body, context: &Context) {
    let defined = body.boundary.defined_on_entry;
    let mut walk = Walk { body, context, tracker: Tracker::new(context), defined };
    for at in walk.body.indices() {
        if walk.body.get(at).is_some() {
            walk.visit(at);
        }
    }
}

struct Walk<'a> {
    body: &'a mut Body,
    context: &'a Context<'a>,
    tracker: Tracker<'a>,
    /// The registers that may be read here. A tuple copy can be legal without all of its source.
    defined: UnitSet,
}

impl Walk<'_> {
    fn visit(&mut self, at: usize) {
        if self.is_redundant(at) {
            return self.erase(at);
        }
        for operand in 0..self.body[at].explicit().len() {
            self.forward_use(at, operand);
        }
        // With its new source, a copy may repeat another one.
        if self.is_redundant(at) {
            return self.erase(at);
        }
        self.tracker.step(&self.body[at]);
        self.defined = self.context.defined_after(&self.body[at], self.defined);
    }

    fn erase(&mut self, at: usize) {
        self.context.counts.fire(Mechanism::EraseRedundant);
        self.body.erase(at);
    }

    fn is_redundant(&self, at: usize) -> bool {
        let instruction = &self.body[at];
        self.context.as_copy(instruction).is_some_and(|copy| {
            // Its implicit defs give no values, but later reads may need them as defs.
            let defs = Footprint::of(instruction).defs;
            let erasable = self.defined - self.context.abi.reserved - UnitSet::of(Unit::NZCV);
            erasable.contains_all(defs) && self.tracker.already_holds(&copy)
        })
    }

    fn forward_use(&mut self, at: usize, operand: usize) {
        let instruction = &self.body[at];
        let read = instruction.operands[operand].reg().filter(|used| used.reads());
        let Some(reg) = read.and_then(|used| used.phys()) else { return };
        if self.tracker.is_undefined(reg) && self.context.is_renamable(instruction, operand) {
            // There is no value to forward, but saying so frees the copy just as well.
            let used = self.body.operand_mut(at, operand);
            (used.undef, used.ends_value) = (true, false);
            return self.context.counts.fire(Mechanism::ForwardUndef);
        }
        let Some(source) = self.tracker.source_of(reg) else { return };
        // To later passes, a move that doesn't declare its zeros is a copy too.
        let is_bare_move = instruction.is_move() && instruction.defs().all(|def| !def.implicit);
        let is_copy = instruction.operation() == Operation::Copy || is_bare_move;
        let becomes_move =
            source.reg == PhysReg::WZR && operand == 1 && instruction.name().starts_with("ORRW");
        let loses_zeros = is_copy && self.tracker.is_zeroed(reg) || becomes_move;
        // Under an implicit def, it is the read that keeps a register alive.
        let is_kept =
            instruction.defs().any(|def| def.implicit && def.units().intersects(reg.units()));
        if !loses_zeros
            && !is_kept
            && source.reg.units().intersects(self.defined)
            && self.context.may_rename(instruction, operand, source.reg)
        {
            self.context.counts.fire(Mechanism::ForwardUse);
            self.body.rename(at, operand, source);
        }
    }
}
