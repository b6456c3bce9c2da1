//! Congruence classes: the registers that PHIs connect, and that are to become one.

use std::cmp::Reverse;
use std::sync::Arc;

use copyproof_mir::{BlockId, RegClass, VirtInfo, VirtReg};
use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use super::{Context, Mechanism};
use crate::Fault;
use crate::analysis::{Loops, UnionFind};

/// A class is named by the member that represented it when it was formed.
pub(super) struct Classes {
    /// `None` for a register that has no class, or has been isolated.
    class_of: IndexVec<VirtReg, Option<VirtReg>>,
    /// For each class, a register class that suits all its members.
    constraints: IndexVec<VirtReg, VirtInfo>,
    /// The weight of the copies that isolating each register would bring back.
    costs: IndexVec<VirtReg, u32>,
}

/// A copy that is unneeded if its two registers are merged.
struct Affinity {
    carrier: VirtReg,
    other: VirtReg,
    weight: u32,
}

impl Classes {
    pub(super) fn of(context: &Context, loops: &Loops) -> Self {
        let count = context.function.virtuals.len();
        let mut classes = Self {
            class_of: index_vec![None; count],
            constraints: context.function.virtuals.clone(),
            costs: index_vec![0; count],
        };
        let mut sets = UnionFind::new(count);
        let mut phi_blocks: IndexVec<VirtReg, FxHashSet<BlockId>> =
            index_vec![FxHashSet::default(); count];
        context.phis.iter().for_each(|phi| _ = phi_blocks[phi.carrier].insert(phi.block));
        for Affinity { carrier, other, weight } in affinities(context, loops) {
            let mut pair = [sets.find(other), sets.find(carrier)];
            pair.sort_by_key(|class| phi_blocks[*class].len());
            let [small, large] = pair;
            if small != large {
                // Two PHIs of one block are bound to interfere, and most of their webs with them.
                if !phi_blocks[small].is_disjoint(&phi_blocks[large])
                    || !classes.constrain(large, small, context)
                {
                    continue;
                }
                let moved = std::mem::take(&mut phi_blocks[small]);
                phi_blocks[large].extend(moved);
                sets.merge_into(small, large);
            }
            classes.costs[carrier] += weight;
            classes.costs[other] += weight;
        }
        for (reg, cost) in classes.costs.iter_enumerated() {
            classes.class_of[reg] = (*cost > 0).then(|| sets.find(reg));
        }
        classes
    }

    pub(super) fn class_of(&self, reg: VirtReg) -> Option<VirtReg> {
        self.class_of[reg]
    }

    pub(super) fn constraint(&self, class: VirtReg) -> &VirtInfo {
        &self.constraints[class]
    }

    pub(super) fn cost_of_isolating(&self, reg: VirtReg) -> u32 {
        self.costs[reg]
    }

    pub(super) fn isolate(&mut self, reg: VirtReg) {
        self.class_of[reg] = None;
    }

    /// Makes the register class of `kept` suit `absorbed` too, and says whether it could.
    fn constrain(&mut self, kept: VirtReg, absorbed: VirtReg, context: &Context) -> bool {
        let (ours, theirs) = (&self.constraints[kept], &self.constraints[absorbed]);
        let Some((class, class_name)) = common_class(ours, theirs) else { return false };
        if ours.class != theirs.class && context.options.guards(Fault::StrongIgnoreRegisterClass) {
            context.counts.fire(Mechanism::NarrowClass);
            let constraint = &mut self.constraints[kept];
            (constraint.class, constraint.class_name) = (Some(class), class_name);
        }
        true
    }
}

/// Results come first. Inputs follow by loop depth, so that a refused union hits a cold copy.
fn affinities(context: &Context, loops: &Loops) -> Vec<Affinity> {
    let weight = |block| 1 + loops.depth(block);
    let (mut results, mut inputs) = (Vec::new(), Vec::new());
    for phi in context.phis.iter().filter(|phi| !phi.inputs.is_empty()) {
        let carrier = phi.carrier;
        results.push(Affinity { carrier, other: phi.result, weight: weight(phi.block) });
        for input in &phi.inputs {
            // An input that lives on beside the result can't share its register.
            let dying = input.whole().filter(|reg| !context.liveness.is_live_in(*reg, phi.block));
            inputs.extend(dying.map(|other| Affinity {
                carrier,
                other,
                weight: weight(input.from),
            }));
        }
    }
    inputs.sort_by_key(|affinity| Reverse(affinity.weight));
    results.extend(inputs);
    results
}

/// The registers that both may take, if there are any and LLVM has a name for them.
fn common_class(a: &VirtInfo, b: &VirtInfo) -> Option<(RegClass, Arc<str>)> {
    let common = a.class?.intersection(b.class?)?;
    let spelled = [a, b].into_iter().find(|info| info.class == Some(common));
    let name = spelled.map(|info| info.class_name.clone());
    Some((common, name.or_else(|| common.name().map(Arc::from))?))
}
