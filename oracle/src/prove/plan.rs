//! The ways in which a pair may run in step, likeliest first. Any one that gives a proof will do.

use copyproof_mir::{Function, Instruction, Location, Operation};

use super::Gap;
use super::pairing::{Guide, Segments, Sides, pair_decisions, pair_joins};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pairing {
    /// Each join of one side has its own in the other.
    Joins,
    /// Each branch has, apart from those that the guide lets the result do without.
    Decisions(Option<Guide>),
}

impl Pairing {
    /// The original's branches in `flipped` get the other guess.
    pub(super) fn pair(
        self,
        functions: Sides<&Function>,
        flipped: &[Location],
    ) -> Result<Segments, Gap> {
        match self {
            Self::Joins => pair_joins(functions, flipped),
            Self::Decisions(guide) => pair_decisions(functions, guide, flipped),
        }
    }

    /// Those to try once [`Self::Joins`] has given no proof. `is_paired` says whether it gave segments.
    pub(super) fn others(functions: Sides<&Function>, is_paired: bool) -> Vec<Self> {
        let [original, result] = functions;
        let is_branch = |own: &&Instruction| matches!(own.operation(), Operation::Branch(_));
        let [old, new] = functions.map(|side| side.instructions().filter(is_branch).count());
        let is_virtual =
            original.instructions().flat_map(Instruction::regs).any(|own| own.virt().is_some());
        // Before allocation, no pass moves code across a join.
        if is_paired && (is_virtual || original.has_shape_of(result)) {
            return Vec::new();
        }
        let is_in_order = original.blocks.iter_enumerated().all(|(id, own)| own.number == id.raw());
        let guides =
            [Some(Guide::Numbers), (!is_in_order).then_some(Guide::Places), Some(Guide::Fewest)];
        let guided = guides.into_iter().filter(|guide| guide.is_some() && is_virtual && old > new);
        guided.chain([None]).map(Self::Decisions).collect()
    }
}
