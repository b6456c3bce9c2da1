//! Asks Z3 about one claim whose two sides differ in structure.
//!
//! Only the few operations nearest to the claim go into the query. What lies behind them is an
//! unknown, tied to the other side's by claims that the search proves in its own way.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use super::claim::Claim;
use super::evaluate::{Evaluator, Unknown};
use super::graph::{Graph, Node, NodeId};
use crate::budget::Budget;
use crate::execute::Inputs;
use crate::smt::{Term, is_impossible};
use crate::value::{Bits, Concrete, Fingerprint};

/// How many operations deep each side is opened, and how many nodes it may have. Two folds
/// can meet in one claim: a select of a compare of a select of a compare.
const DEPTH: u8 = 6;
const MOST_NODES: usize = 24;

/// A false claim usually fails on one of these many concrete inputs, far sooner than in Z3.
const TRIALS: u64 = 36;

/// What each of those costs, in the units of a [`Budget`].
const COST_OF_A_TRIAL: usize = 10;

pub(super) struct Query<'g> {
    graph: &'g Graph,
    claim: Claim,
    cones: [Cone; 2],
}

/// The nodes that a value is computed from.
type Cone = BTreeMap<NodeId, Member>;

#[derive(Clone, Copy)]
struct Member {
    /// The bits of it that are read.
    start: u8,
    end: u8,
    /// How many operations lie between it and the root.
    depth: u8,
    has_inputs_here: bool,
}

impl<'g> Query<'g> {
    pub(super) fn new(graph: &'g Graph, claim: Claim) -> Self {
        let cones =
            [claim.before, claim.after].map(|root| cone(graph, root, claim.start, claim.end));
        Self { graph, claim, cones }
    }

    /// Claims about parts of the two sides that may well be true.
    pub(super) fn guesses(&self) -> Vec<Claim> {
        let [ours, theirs] = &self.cones;
        let mut all = Vec::new();
        for (&after, read) in theirs.iter().filter(|(id, _)| !ours.contains_key(id)) {
            for (&before, known) in
                ours.iter().filter(|(before, _)| self.are_alike(**before, after))
            {
                let guess = Claim {
                    before,
                    after,
                    start: read.start.max(known.start),
                    end: read.end.min(known.end),
                };
                // Leaving out the claim's own nodes keeps the argument from being a circle.
                if guess.start < guess.end
                    && (before, after) != (self.claim.before, self.claim.after)
                {
                    all.push(guess);
                }
            }
        }
        all
    }

    fn are_alike(&self, before: NodeId, after: NodeId) -> bool {
        match (&self.graph[before], &self.graph[after]) {
            (Node::Undefined, _) | (_, Node::Undefined) => false,
            (Node::Phi { .. }, Node::Phi { .. }) => true,
            (Node::Phi { .. }, _) => self.graph.def_point(before) > self.graph.def_point(after),
            (_, Node::Phi { .. }) => self.graph.def_point(before) < self.graph.def_point(after),
            (Node::Load(..), Node::Load(..)) => self.graph.read_alike(before, after),
            (Node::Computed(ours, ..), Node::Computed(theirs, ..)) => ours.is_refined_by(theirs),
            _ => false,
        }
    }

    /// Whether the claim is true whenever `premises` are.
    pub(super) fn follows_from(&self, premises: &[Claim], budget: &Budget) -> bool {
        // What the sides have in common needs opening only when, say, one side takes its flags.
        // Each operation that is opened makes the query far slower, so the nearest come first.
        let common = self
            .cones
            .iter()
            .flatten()
            .filter(|(id, m)| m.has_inputs_here && self.is_common(**id, premises));
        let limits: BTreeSet<u8> = common.map(|(_, member)| member.depth + 1).collect();
        [0].into_iter().chain(limits).any(|open_common| {
            if budget.is_spent() || !self.survives_trials(premises, open_common, budget) {
                return false;
            }
            let key = self.refutation(premises, open_common, Fingerprint::variable);
            let variable = |number, width| Term::variable(&format!("v{number}"), width);
            let condition = || self.refutation(premises, open_common, variable);
            budget.once(key, || is_impossible(key, budget, condition))
        })
    }

    /// One bit: whether the premises hold and the claim doesn't. Its variables are numbered as they
    /// come up, so that it is the same formula wherever the same operations meet.
    fn refutation<B: Bits>(
        &self,
        premises: &[Claim],
        open_common: u8,
        variable: fn(usize, u8) -> B,
    ) -> B {
        let met = RefCell::new(Vec::new());
        let unknown = |id, unknown| {
            let mut met = met.borrow_mut();
            let number = met.iter().position(|own| *own == (id, unknown)).unwrap_or(met.len());
            if number == met.len() {
                met.push((id, unknown));
            }
            variable(number, 128)
        };
        let [agree, broken] = self.test(premises, open_common, &unknown);
        agree.and(&broken)
    }

    /// Whether the claim holds on each concrete trial that fits the premises, and some trial does.
    /// Premises that none fits are guesses that are about to fall.
    fn survives_trials(&self, premises: &[Claim], open_common: u8, budget: &Budget) -> bool {
        // Values that one value refines must agree, which random ones never would.
        let leader = |id: NodeId| {
            let after = premises.iter().find(|premise| premise.before == id)?.after;
            premises.iter().find(|premise| premise.after == after).map(|first| first.before)
        };
        let outcomes = (0..TRIALS).map(|trial| {
            budget.spend(COST_OF_A_TRIAL);
            let inputs = Inputs::for_trial(0, trial, Default::default());
            // Sums of bytes don't overflow, which under `nsw` would make any claim true.
            let kept = if trial % 3 != 0 { u128::MAX } else { 0xff };
            let sample = |id, unknown| {
                let value = match unknown {
                    Unknown::Bits => inputs.wide(leader(id).unwrap_or(id)) & kept,
                    Unknown::Mask => 0,
                    Unknown::Garbage(_) => inputs.wide((id, unknown)),
                };
                Concrete::constant(128, value)
            };
            self.test(premises, open_common, &sample).map(|bit| bit.value == 1)
        });
        let mut fitting = outcomes.filter(|[agree, _]| *agree).peekable();
        fitting.peek().is_some() && fitting.all(|[_, broken]| !broken)
    }

    fn is_common(&self, id: NodeId, premises: &[Claim]) -> bool {
        self.cones.iter().all(|cone| cone.contains_key(&id))
            || premises.iter().any(|premise| premise.before == id)
    }

    /// What the sides have in common is opened where its depth is less than `open_common`.
    fn test<B: Bits>(
        &self,
        premises: &[Claim],
        open_common: u8,
        unknown: &dyn Fn(NodeId, Unknown) -> B,
    ) -> [B; 2] {
        let opens = |id: NodeId| {
            let members = self.cones.each_ref().map(|cone| cone.get(&id));
            let is_near = members.iter().flatten().any(|member| member.depth < open_common);
            let is_stood_for = premises.iter().any(|premise| premise.after == id);
            members.iter().flatten().any(|member| member.has_inputs_here)
                && !is_stood_for
                && (is_near || !self.is_common(id, premises))
        };
        let given = |id| premises.iter().copied().filter(|premise| premise.after == id).collect();
        let mut evaluator = Evaluator::new(self.graph, &opens, &given, unknown);
        evaluator.fills = true;
        evaluator.test(&[self.claim])
    }
}

fn cone(graph: &Graph, root: NodeId, start: u8, end: u8) -> Cone {
    let mut cone = Cone::new();
    let mut pending = std::collections::VecDeque::from([(root, start, end, 0)]);
    while let Some((id, start, end, depth)) = pending.pop_front() {
        let id = graph.within(id, start, end);
        if let Node::Splice { low, bits, high } = graph[id] {
            pending.extend([(low, start, bits, depth), (high, bits, end, depth)]);
            continue;
        }
        let has_room = depth < DEPTH && cone.len() < MOST_NODES;
        let member = cone.entry(id).or_insert(Member { start, end, depth, has_inputs_here: false });
        (member.start, member.end) = (member.start.min(start), member.end.max(end));
        if let Node::Computed(computation, inputs, _) = &graph[id]
            && has_room
            && !computation.is_beyond_solver()
            && !std::mem::replace(&mut member.has_inputs_here, true)
        {
            // What only chooses among flags costs Z3 next to nothing.
            let depth = depth + u8::from(inputs.iter().any(|input| input.bits > 4));
            pending.extend(inputs.iter().map(|input| (input.word, 0, input.bits, depth)));
        }
    }
    cone
}
