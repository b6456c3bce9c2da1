//! Proves claims backwards, from what is observed to what is given.
//!
//! Each claim is a goal that some [`Step`] reduces to other claims. A goal counts as true until all
//! its steps have failed, so what is left standing at the end is a set of claims that support one
//! another. `soundness.md` says why that is an induction over time, and not a circle.

use std::collections::BinaryHeap;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::claim::{Claim, Claims};
use super::graph::{Access, Graph, Node, NodeId, UNDEFINED};
use super::pairing::Segments;
use super::samples::Samples;
use super::solve::Query;
use super::{algebra, zero_test};
use crate::budget::Budget;
use crate::machine::{Input, Place, UndefAliases};

index_vec::define_index_type! {
    pub(super) struct GoalId = u32;
}

/// How many nodes one split may rewrite. Without a limit, a loop makes ever larger ones.
const REWRITES_PER_SPLIT: u32 = 12;

/// Through how many joins operations may be carried, one after another. Each join multiplies them.
const MOST_CARRIES: u8 = 2;

/// How often a constant may change sides, one after another. A loop would move it for ever.
const MOST_SHIFTS: u8 = 6;

/// What it costs to find the guesses about one claim, in the units of a [`Budget`].
const COST_OF_GUESSING: usize = 30;

/// The ways to prove a goal, in the order in which they are tried.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    /// The same operation on inputs that refine.
    Congruent,
    Commuted,
    /// The claim holds on every edge into the latest join that it depends on.
    Split,
    /// Both are the same sum of terms that refine, the same constant, or the same test.
    Algebraic,
    /// The original's value is never defined.
    NeverDefined,
    /// Z3 derives it from claims about its parts.
    Solved,
    /// The same, for operations that the solver alone can relate across a join.
    LateSplit,
    Failed,
}

/// Which goals may be put to Z3.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Solving {
    None,
    /// Not the guesses about a query's parts. Most are false, and each has guesses of its own.
    Needed,
    All,
}

/// What a goal passes on to its premises.
#[derive(Clone, Copy, Default)]
struct Origin {
    /// Whether it comes of a late split. Another would unroll a loop, and so on without end.
    is_unrolled: bool,
    /// Whether it comes of a guess, and so must do without Z3.
    is_guess: bool,
    /// How many splits on the way here have rewritten an operation.
    carries: u8,
    /// How many algebraic steps on the way here have moved a constant from one side to the other.
    shifts: u8,
}

pub(super) struct Goal {
    pub(super) claim: Claim,
    pub(super) step: Step,
    /// The claims that `step` rests on. Those of a split are one for each predecessor.
    pub(super) premises: Claims,
    origin: Origin,
    /// Goals that took this one as a premise at some time, and the step that they were at.
    dependents: SmallVec<[(GoalId, Step); 2]>,
}

pub(super) struct Search<'p> {
    pub(super) graph: &'p mut Graph,
    segments: &'p Segments,
    pub(super) goals: IndexVec<GoalId, Goal>,
    /// A claim that fails as a guess gets a second goal if it turns out to be needed.
    known: FxHashMap<(Claim, bool), GoalId>,
    solving: Solving,
    samples: Samples<'p>,
    /// Whether the latest algebraic step has moved a constant.
    has_shifted: bool,
    /// Goals whose step has yet to be taken.
    pending: Vec<GoalId>,
    /// Goals that wait for Z3, the one about the earliest nodes first.
    unsolved: BinaryHeap<std::cmp::Reverse<(NodeId, NodeId, GoalId)>>,
    most_goals: usize,
    /// For Z3, and for the trials that come before it.
    budget: &'p Budget,
}

impl Step {
    fn next(self) -> Self {
        match self {
            Self::Congruent => Self::Commuted,
            Self::Commuted => Self::Split,
            Self::Split => Self::Algebraic,
            Self::Algebraic => Self::NeverDefined,
            Self::NeverDefined => Self::Solved,
            Self::Solved => Self::LateSplit,
            Self::LateSplit | Self::Failed => Self::Failed,
        }
    }
}

impl<'p> Search<'p> {
    pub(super) fn new(
        graph: &'p mut Graph,
        segments: &'p Segments,
        solving: Solving,
        budget: &'p Budget,
    ) -> Self {
        Self {
            solving,
            samples: Samples::new(segments),
            has_shifted: false,
            most_goals: 2000 + (50 * graph.len()).min(100_000) + 4 * graph.len(),
            budget,
            goals: IndexVec::with_capacity(graph.len() / 4),
            known: FxHashMap::with_capacity_and_hasher(graph.len() / 4, Default::default()),
            graph,
            segments,
            pending: Vec::new(),
            unsolved: BinaryHeap::new(),
        }
    }

    /// Whether `claim` can be proved. The answer is final: no goal changes once all are settled.
    pub(super) fn prove(&mut self, claim: Claim) -> bool {
        let parts = self.adopt(claim, Origin::default());
        loop {
            if let Some(id) = self.pending.pop() {
                self.advance(id);
            } else if let Some(std::cmp::Reverse((.., id))) = self.unsolved.pop() {
                self.solve(id);
            } else {
                return parts.iter().all(|id| self.goals[*id].step != Step::Failed);
            }
        }
    }

    /// The goals that stand for `claim`. `None` for a part that has none.
    pub(super) fn goals_of(&self, claim: Claim) -> SmallVec<[Option<GoalId>; 2]> {
        let mut parts = SmallVec::new();
        claim.for_each_part(self.graph, &mut |part| parts.push(self.standing_goal(part)));
        parts
    }

    fn standing_goal(&self, claim: Claim) -> Option<GoalId> {
        let mut goals =
            [false, true].into_iter().filter_map(|is_guess| self.known.get(&(claim, is_guess)));
        goals.find(|id| self.goals[**id].step != Step::Failed).copied()
    }

    /// Whether `claim` is among those that stand.
    pub(super) fn stands(&self, claim: Claim) -> bool {
        self.goals_of(claim).iter().all(Option::is_some)
    }

    fn adopt(&mut self, claim: Claim, origin: Origin) -> SmallVec<[GoalId; 2]> {
        let mut parts = SmallVec::new();
        claim.for_each_part(self.graph, &mut |claim| {
            let is_known_needed = || self.known.contains_key(&(claim, false));
            let key = (claim, origin.is_guess && !is_known_needed());
            parts.push(*self.known.entry(key).or_insert_with(|| {
                let step =
                    if self.goals.len() < self.most_goals { Step::Congruent } else { Step::Failed };
                self.pending.push(self.goals.next_idx());
                self.goals.push(Goal {
                    claim,
                    step,
                    premises: Claims::new(),
                    origin,
                    dependents: SmallVec::new(),
                })
            }));
        });
        parts
    }

    fn origin_of_premises(&self, id: GoalId) -> Origin {
        let Goal { claim, step, origin, .. } = self.goals[id];
        let is_split = matches!(step, Step::Split | Step::LateSplit);
        Origin {
            carries: origin.carries + u8::from(is_split && self.carries_operation(claim)),
            shifts: origin.shifts + u8::from(step == Step::Algebraic && self.has_shifted),
            is_unrolled: origin.is_unrolled || step == Step::LateSplit,
            is_guess: origin.is_guess || step == Step::Solved && self.solving != Solving::All,
        }
    }

    /// Whether to split `claim` would rewrite an operation, and not only choose the inputs of PHIs.
    fn carries_operation(&self, claim: Claim) -> bool {
        [claim.before, claim.after].into_iter().any(|side| {
            !matches!(self.graph[side], Node::Phi { .. })
                && self.graph.def_point(side) == claim.def_point(self.graph)
        })
    }

    /// Makes `id` rest on `premises`, unless one is known to be false.
    fn rest_on(&mut self, id: GoalId, premises: Claims) -> bool {
        let (step, origin) = (self.goals[id].step, self.origin_of_premises(id));
        let parts: SmallVec<[GoalId; 4]> =
            premises.iter().flat_map(|claim| self.adopt(*claim, origin)).collect();
        if parts.iter().any(|part| self.goals[*part].step == Step::Failed) {
            return false;
        }
        parts.into_iter().for_each(|part| self.goals[part].dependents.push((id, step)));
        self.goals[id].premises = premises;
        true
    }

    /// Takes the first step of `id` that is still open, or tells its dependents that none is.
    fn advance(&mut self, id: GoalId) {
        loop {
            let Goal { claim, step, origin, .. } = self.goals[id];
            let may_solve =
                self.solving != Solving::None && !self.budget.is_spent() && !origin.is_guess;
            let has_phi = [claim.before, claim.after]
                .iter()
                .any(|side| matches!(self.graph[*side], Node::Phi { .. }));
            let premises = match step {
                Step::Congruent => congruence(self.graph, claim, false),
                Step::Commuted => congruence(self.graph, claim, true),
                Step::Split | Step::LateSplit
                    if (origin.is_guess || origin.carries == MOST_CARRIES)
                        && self.carries_operation(claim) =>
                {
                    None
                }
                Step::Split if has_phi => self.split(claim),
                Step::LateSplit if !has_phi && !origin.is_unrolled && may_solve => {
                    self.split(claim)
                }
                Step::Algebraic => {
                    let found = zero_test::premise(self.graph, claim)
                        .map(|own| ([own].into_iter().collect(), false))
                        .or_else(|| algebra::premises(self.graph, &mut self.samples, claim));
                    self.has_shifted = found.as_ref().is_some_and(|(_, shifts)| *shifts);
                    found
                        .filter(|(_, shifts)| !shifts || origin.shifts < MOST_SHIFTS)
                        .map(|(claims, _)| claims)
                }
                Step::NeverDefined if claim.after != UNDEFINED => {
                    Some([Claim { after: UNDEFINED, ..claim }].into_iter().collect())
                }
                Step::Solved if may_solve => {
                    let origin = self.origin_of_premises(id);
                    self.budget.spend(COST_OF_GUESSING);
                    // Settle what can be said about its parts first.
                    Query::new(self.graph, claim)
                        .guesses()
                        .into_iter()
                        .for_each(|guess| _ = self.adopt(guess, origin));
                    return self.unsolved.push(std::cmp::Reverse((claim.after, claim.before, id)));
                }
                Step::Failed => return self.withdraw(id),
                _ => None,
            };
            if premises.is_some_and(|premises| self.rest_on(id, premises)) {
                return;
            }
            self.goals[id].step = step.next();
        }
    }

    fn withdraw(&mut self, failed: GoalId) {
        for (id, step) in std::mem::take(&mut self.goals[failed].dependents) {
            let goal = &mut self.goals[id];
            // A goal that has no premises is already waiting for its next turn.
            if goal.step == step && !std::mem::take(&mut goal.premises).is_empty() {
                // Z3 may get by with fewer premises.
                goal.step = if step == Step::Solved { step } else { step.next() };
                self.pending.push(id);
            }
        }
    }

    fn solve(&mut self, id: GoalId) {
        let query = Query::new(self.graph, self.goals[id].claim);
        let premises: Claims =
            query.guesses().into_iter().filter(|guess| self.stands(*guess)).collect();
        if !(query.follows_from(&premises, self.budget) && self.rest_on(id, premises)) {
            self.goals[id].step = Step::Solved.next();
            self.pending.push(id);
        }
    }

    fn split(&mut self, claim: Claim) -> Option<Claims> {
        // A value defined inside the join's segment has no meaning on the edges into it: carried
        // back, the last trip's value would pass for this trip's.
        let join = Some(claim.def_point(self.graph)).filter(|def_point| !def_point.inside)?;
        let on_edge = |from: &_| {
            let mut budget = REWRITES_PER_SPLIT;
            let before = self.graph.carry_back(claim.before, join, *from, &mut budget)?;
            Some(Claim {
                before,
                after: self.graph.carry_back(claim.after, join, *from, &mut budget)?,
                ..claim
            })
        };
        self.segments[join.segment].predecessors.iter().map(on_edge).collect()
    }
}

/// The claims about inputs from which `claim` follows, because operations are monotone.
fn congruence(graph: &mut Graph, claim: Claim, commuted: bool) -> Option<Claims> {
    match (&graph[claim.before], &graph[claim.after]) {
        _ if commuted && !matches!(graph[claim.before], Node::Computed(..)) => None,
        (&Node::Load(ours, before), &Node::Load(theirs, after)) if ours.bytes > 0 => {
            let common = ours.offset.min(theirs.offset);
            let is_alike = graph.read_alike(claim.before, claim.after);
            let mut start = |address, offset: u8| graph.offset(address, (offset - common).into());
            let same_address =
                || Claim::low_bits(start(before, ours.offset), start(after, theirs.offset), 64);
            is_alike.then(same_address).map(|claim| [claim].into_iter().collect())
        }
        (Node::Computed(ours, before, aliases), Node::Computed(theirs, after, kept)) => {
            if !ours.is_refined_by(theirs)
                || before.len() != after.len()
                || !aliases.are_kept_by(*kept)
            {
                return None;
            }
            let mut after = after.clone();
            if commuted {
                let (first, second) =
                    theirs.commuting_inputs().filter(|_| *aliases == UndefAliases::NONE)?;
                after.swap(first, second);
            }
            let refines = |(a, b): (&Input<NodeId>, &Input<NodeId>)| {
                (a.bits == b.bits).then(|| Claim::low_bits(a.word, b.word, a.bits))
            };
            before.iter().zip(&after).map(refines).collect()
        }
        // All of memory, as two opaque loads see it.
        (Node::Load(Access { bytes: 0, .. }, _) | Node::CallResult(_, Place::State(_)), _) => {
            graph.read_alike(claim.before, claim.after).then(Claims::new)
        }
        _ => None,
    }
}
