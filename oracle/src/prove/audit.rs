//! Has Z3 check a finished proof, one segment at a time.
//!
//! The search's claims serve only as a proposed relation. For each segment Z3 gets the relation on
//! entry and the operations within, and must derive all that is observed and the relation on exit.
//! It takes no notice of which nodes are shared, or of what the search concluded about operations.

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use super::claim::Claim;
use super::dominance::Layout;
use super::evaluate::{Evaluator, z3_unknown};
use super::graph::{Graph, Node, NodeId};
use super::pairing::SegmentId;
use super::search::{Goal, Search, Step};
use crate::budget::Budget;
use crate::machine::UndefAliases;
use crate::smt::{Answer, Patience, in_fresh_context, satisfy};

pub(super) enum Objection {
    Refuted(SegmentId),
    Undecided(SegmentId),
}

/// The parts of a proof that belong to one segment.
#[derive(Clone, Default)]
struct Share<'p> {
    /// What is observed in it, and the relation at the join that it leads to.
    required: Vec<Claim>,
    /// The goals about values that are defined in it.
    goals: Vec<&'p Goal>,
}

/// Checks the proof of `roots`, each of which must hold in its segment.
pub(super) fn audit(
    search: &Search,
    layout: &Layout,
    roots: &[(SegmentId, Claim)],
    budget: &Budget,
) -> Result<(), Objection> {
    let graph = &*search.graph;
    let mut shares: IndexVec<SegmentId, Share> =
        index_vec![Share::default(); layout.segments.len()];
    let mut about: FxHashMap<NodeId, Vec<&Goal>> = FxHashMap::default();
    for &(segment, claim) in roots {
        // A hoisted load is held against one that the original makes further on.
        let home = claim.def_point(graph).segment;
        shares[if layout.dominates(home, segment) { segment } else { home }].required.push(claim);
    }
    for goal in used_goals(search, roots) {
        let home = goal.claim.def_point(graph).segment;
        shares[home].goals.push(goal);
        about.entry(goal.claim.after).or_default().push(goal);
        let edges = layout.segments[home].predecessors.iter().filter(|_| is_split(goal));
        edges.zip(&goal.premises).for_each(|(from, claim)| shares[*from].required.push(*claim));
    }
    in_fresh_context(budget, || {
        shares.iter_enumerated().try_for_each(|(segment, share)| {
            let auditor = Auditor { graph, layout, about: &about, segment, share };
            // Where the operations are too much for Z3, it gets them as unknown functions.
            let mut answers = [true, false].into_iter().map(|exact| auditor.ask(exact, budget));
            match answers.find(|answer| !matches!(answer, Answer::Unknown)) {
                Some(Answer::Impossible) => Ok(()),
                Some(_) => Err(Objection::Refuted(segment)),
                None => Err(Objection::Undecided(segment)),
            }
        })
    })
}

fn used_goals<'p>(search: &'p Search, roots: &[(SegmentId, Claim)]) -> Vec<&'p Goal> {
    let (mut seen, mut used) = (FxHashSet::default(), Vec::new());
    let mut pending: Vec<Claim> = roots.iter().map(|(_, claim)| *claim).collect();
    while let Some(claim) = pending.pop() {
        for id in search.goals_of(claim).into_iter().flatten().filter(|id| seen.insert(*id)) {
            used.push(&search.goals[id]);
            pending.extend(&search.goals[id].premises);
        }
    }
    used
}

fn is_split(goal: &Goal) -> bool {
    matches!(goal.step, Step::Split | Step::LateSplit)
}

struct Auditor<'a> {
    graph: &'a Graph,
    layout: &'a Layout,
    about: &'a FxHashMap<NodeId, Vec<&'a Goal>>,
    segment: SegmentId,
    share: &'a Share<'a>,
}

impl Auditor<'_> {
    fn ask(&self, exact: bool, budget: &Budget) -> Answer {
        let can_open = |id: NodeId| match &self.graph[id] {
            Node::Computed(computation, _, UndefAliases::NONE) if exact => {
                !computation.is_beyond_solver() && !computation.has_doubtful_promise()
            }
            _ => false,
        };
        // Z3 derives a goal itself where it can see both sides' operations. Otherwise the goal is
        // given, and its premises are required.
        let is_derived = |goal: &Goal| match goal.step {
            Step::Congruent | Step::Commuted => {
                can_open(goal.claim.before) && can_open(goal.claim.after)
            }
            step => step == Step::NeverDefined,
        };
        let (mut required, mut compared) = (self.share.required.clone(), FxHashSet::default());
        for goal in self.share.goals.iter().filter(|goal| !is_split(goal)) {
            if is_derived(goal) {
                required.push(goal.claim);
                compared.extend([goal.claim.before, goal.claim.after]);
            } else {
                required.extend(&goal.premises);
            }
        }
        let opens = |id| {
            can_open(id)
                && (self.graph.def_point(id).segment == self.segment || compared.contains(&id))
        };
        let given = |id| {
            let applies = |goal: &&&Goal| match goal.claim.def_point(self.graph).segment {
                home if home == self.segment => !is_derived(goal),
                home => self.layout.dominates(home, self.segment),
            };
            self.about
                .get(&id)
                .into_iter()
                .flatten()
                .filter(applies)
                .map(|goal| goal.claim)
                .collect()
        };
        let refutation =
            Evaluator::new(self.graph, &opens, &given, &z3_unknown).refutation(&required);
        satisfy(&refutation, if exact { Patience::Short } else { Patience::Long }, budget)
    }
}
