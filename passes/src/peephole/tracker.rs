//! The value tracker: follows a part of a register back to where it was copied from.
//!
//! In SSA form a def dominates its uses and is never overwritten, so every virtual register on the
//! way still holds the value wherever the last one does. The search takes the earliest source
//! that can be coalesced with the destination. It follows the chains as they were before any
//! rewriting, since a step that one copy has bypassed may be the only one in another's bank.
//!
//! A PHI in the wrong bank ends the chain, unless each of its inputs has such a source. Then a
//! *twin* of that PHI can join those sources in the right bank.

use copyproof_mir::{BlockId, Function, Location, Operation, Reg, RegOperand, VirtReg};
use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::part::Part;
use super::transfer::Transfer;
use super::zeros::Zeros;
use crate::{Fault, Options};

/// Bounds the work of one search, and ends it on a cycle of copies in unreachable code.
const STEP_LIMIT: usize = 128;

/// A value that is being followed: where it is, and what its source must promise.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Trail {
    pub(super) part: Part,
    pub(super) zeros: Zeros,
}

#[derive(Clone, Copy)]
pub(super) enum Source {
    /// A register of the function, and what it was found to promise.
    Existing(RegOperand, Zeros),
    /// The twin of the PHI at which this trail arrived.
    Twin(Trail),
}

/// A PHI that must be built before a [`Source::Twin`] can be read.
pub(super) struct TwinPlan {
    pub(super) trail: Trail,
    pub(super) block: BlockId,
    pub(super) inputs: Vec<(Source, BlockId)>,
}

/// What searches in one function share.
pub(super) struct Tracker<'a> {
    options: &'a Options,
    origins: IndexVec<VirtReg, Option<Origin>>,
    /// The twins that have been built.
    pub(super) twins: FxHashMap<Trail, VirtReg>,
}

/// Where a register is explicitly defined, and what that instruction moved to begin with.
#[derive(Clone)]
struct Origin {
    at: Location,
    transfers: Vec<Transfer>,
}

struct Search<'a> {
    tracker: &'a Tracker<'a>,
    function: &'a Function,
    destination: Part,
    steps_left: usize,
    plans: Vec<TwinPlan>,
}

impl<'a> Tracker<'a> {
    /// Instructions may change while it is in use, but must stay in their places.
    pub(super) fn new(function: &Function, options: &'a Options) -> Self {
        let mut origins = index_vec![None; function.virtuals.len()];
        for (at, instruction) in function.located() {
            let results = instruction.defs().filter(|def| !def.implicit);
            for reg in results.filter_map(RegOperand::virt) {
                let transfers = Transfer::all_of(function, instruction);
                origins[reg] = Some(Origin { at, transfers });
            }
        }
        Self { options, origins, twins: FxHashMap::default() }
    }

    /// An earlier source than the one that `transfer` has, with the twins that it depends on.
    pub(super) fn find(
        &self,
        function: &Function,
        transfer: &Transfer,
        zeros: Zeros,
    ) -> Option<(Source, Vec<TwinPlan>)> {
        let (destination, plans) = (transfer.to, Vec::new());
        let mut search =
            Search { tracker: self, function, destination, steps_left: STEP_LIMIT, plans };
        let source = search.beyond(Trail { part: transfer.from, zeros })?;
        Some((source, search.plans))
    }

    fn origin(&self, reg: Reg) -> Option<&Origin> {
        let Reg::Virt(reg) = reg else { return None };
        self.origins[reg].as_ref()
    }
}

impl Search<'_> {
    /// The earliest source further up than `trail`.
    fn beyond(&mut self, trail: Trail) -> Option<Source> {
        let Origin { at, transfers } = self.tracker.origin(trail.part.reg)?;
        self.steps_left = self.steps_left.checked_sub(transfers.len())?;
        let transfer = match self.function[*at].operation() {
            Operation::Phi if transfers.len() > 1 && self.guards(Fault::TrackFirstPhiInput) => {
                return self.twin(trail, *at, transfers);
            }
            Operation::InsertSubreg if !self.guards(Fault::TrackPastInsert) => transfers.first(),
            Operation::Phi => transfers.first(),
            _ => transfers.iter().rfind(|transfer| transfer.to.shares_member_with(trail.part)),
        };
        self.through(trail, transfer?)
    }

    /// The earliest source further up than `transfer`, or else its own if that will do.
    fn through(&mut self, trail: Trail, transfer: &Transfer) -> Option<Source> {
        let Transfer { to, mut from, .. } = *transfer;
        let truncates = to.bits < trail.part.bits;
        // Nothing says that a physical register keeps its value until the destination is written.
        let is_physical = matches!(from.reg, Reg::Phys(_));
        if !to.has_members_of(trail.part)
            || truncates && self.guards(Fault::TrackThroughTruncation)
            || transfer.is_undef
            || is_physical && self.guards(Fault::TrackPhysicalSource)
        {
            return None;
        }
        if !self.guards(Fault::TrackDropSubregister) {
            from = from.at_start();
        }
        let trail =
            Trail { part: trail.part.before_copy(to, from), zeros: trail.zeros.before(transfer) };
        self.beyond(trail).or_else(|| self.accept(trail))
    }

    fn accept(&self, Trail { part, zeros }: Trail) -> Option<Source> {
        // The def as it is now: a move that has become a COPY no longer zeroes anything.
        let def = self.tracker.origin(part.reg).map(|origin| &self.function[origin.at]);
        let has_zeros = zeros.are_met_by(def, self.function.whole_lanes(part.reg).shape.bits);
        if !has_zeros && self.guards(Fault::TrackLoseZeros)
            || !part.can_coalesce_with(self.destination, self.function)
        {
            return None;
        }
        Some(Source::Existing(part.operand(self.function)?, zeros))
    }

    /// Plans the twin of `phi`, if it is in the wrong bank and each of its `edges` has a source.
    fn twin(&mut self, trail: Trail, phi: Location, edges: &[Transfer]) -> Option<Source> {
        if trail.part.bank == self.destination.bank {
            return None;
        }
        // A loop leads back to a twin that is still being planned, which then feeds itself.
        let is_planned = self.plans.iter().any(|plan| plan.trail == trail);
        if !is_planned && !self.tracker.twins.contains_key(&trail) {
            let place = self.plans.len();
            self.plans.push(TwinPlan { trail, block: phi.block, inputs: Vec::new() });
            for (edge, (_, predecessor)) in edges.iter().zip(self.function[phi].incoming()) {
                let Some(source) = self.through(trail, edge) else {
                    // The plans made since may rest on this one.
                    self.plans.truncate(place);
                    return None;
                };
                self.plans[place].inputs.push((source, predecessor));
            }
        }
        Some(Source::Twin(trail))
    }

    fn guards(&self, fault: Fault) -> bool {
        self.tracker.options.guards(fault)
    }
}
