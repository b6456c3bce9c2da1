//! Proves that one function refines another, for every input and every trip count.
//!
//! 1. [`pairing`] cuts both functions into segments that run in step.
//! 2. [`build`] turns each into the shared value [`graph`].
//! 3. [`obligations`] lists what must agree: effects, branch conditions and the addresses of loads.
//! 4. [`search`] proves those claims backwards, and has [`solve`] ask Z3 where structure differs.
//! 5. [`audit`], on request, has Z3 check every segment of the result.
//!
//! A failed proof refutes nothing: it only says where it got stuck, and [`locate`] where that began.
//!
#![doc = include_str!("soundness.md")]

mod algebra;
mod audit;
mod build;
mod claim;
mod debug;
mod dominance;
mod evaluate;
mod facts;
mod graph;
mod locate;
mod merges;
mod obligations;
mod pairing;
mod plan;
mod provenance;
mod relation;
mod samples;
mod schedule;
mod search;
mod solve;
mod timeline;
mod twins;
mod zero_test;

use copyproof_mir::{Function, Location};

use self::audit::Objection;
use self::build::{Behaviour, Behaviours, Notes, build};
use self::dominance::Layout;
use self::graph::Graph;
use self::locate::Locator;
pub(crate) use self::locate::Parting;
use self::obligations::{Obligation, Subject, obligations};
use self::pairing::{Ending, Segments, Sides};
use self::plan::Pairing;
use self::provenance::Provenance;
use self::schedule::{Forwarded, Schedule};
use self::search::Search;
pub(crate) use self::search::Solving;
use self::twins::Twins;
use crate::Obstacle;
use crate::budget::Budget;
use crate::machine::{Pin, Program};
use crate::verdict::BlockRelation;

/// How many doubtful branches are tried the other way round.
const MOST_FLIPS: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct Effort<'e> {
    /// What to ask Z3 where structure differs. With all of it, doubtful branches are tried both ways.
    pub(crate) solving: Solving,
    pub(crate) budget: &'e Budget,
    /// With this, Z3 checks every segment of the finished proof.
    pub(crate) audit: Option<&'e Budget>,
    pub(crate) relation: bool,
}

pub(crate) struct Proof {
    pub(crate) audit: Audit,
    pub(crate) relation: Vec<BlockRelation>,
    /// About debug instructions, which no proof depends on.
    pub(crate) warnings: Vec<crate::verdict::StaleDebugValue>,
}

/// What Z3 made of a finished proof. Each objection names its place.
pub(crate) enum Audit {
    NoObjection,
    Undecided(String),
    Refuted(String),
}

/// Where on each side a proof got stuck, and on what.
pub(crate) struct Gap {
    pub(crate) at: Sides<Location>,
    pub(crate) obstacle: Obstacle,
    /// The same in words.
    problem: String,
}

impl Gap {
    pub(crate) fn describe(&self, original: &Function) -> String {
        format!("{} {}", self.problem, place(original, self.at[0]))
    }
}

/// A proof, or why there is none.
pub(crate) fn prove(programs: Sides<Program>, effort: Effort) -> Result<Proof, Gap> {
    let functions = programs.map(|program| program.function);
    let attempt = |pairing: Pairing| {
        let segments = pairing.pair(functions, &[]).map_err(|gap| (false, gap))?;
        let doubtful = doubtful_branches(&segments);
        prove_paired(programs, segments, effort).or_else(|gap| {
            let mut flips: Vec<_> = doubtful.iter().take(MOST_FLIPS).map(|at| vec![*at]).collect();
            flips.extend((doubtful.len() > 1).then_some(doubtful));
            let flipped =
                flips.iter().filter(|_| effort.solving == Solving::All).find_map(|flipped| {
                    prove_paired(programs, pairing.pair(functions, flipped).ok()?, effort).ok()
                });
            flipped.ok_or((true, gap))
        })
    };
    let (is_paired, mut gap) = match attempt(Pairing::Joins) {
        Ok(proof) => return Ok(proof),
        Err(failed) => failed,
    };
    // These know better where graphs of different shapes part. The first that pairs them has the last word.
    let mut is_settled = false;
    for pairing in Pairing::others(functions, is_paired) {
        match attempt(pairing) {
            Ok(proof) => return Ok(proof),
            Err((pairs, own)) if !is_settled && pairs >= is_paired => {
                (is_settled, gap) = (pairs, own)
            }
            Err(_) => {}
        }
    }
    Err(gap)
}

fn doubtful_branches(segments: &Segments) -> Vec<Location> {
    let doubtful = segments
        .iter()
        .filter(|segment| matches!(segment.end, Ending::Branch { doubtful: true, .. }));
    doubtful.map(|segment| segment.last[0]).collect()
}

/// Where the two functions part, if they aren't proved equal. `budget` is for Z3.
pub(crate) fn locate(programs: Sides<Program>, budget: &Budget) -> Option<Parting> {
    let functions = programs.map(|program| program.function);
    let at_gap = |gap: Gap| Some(Parting { at: gap.at, route: vec![gap.at[0]], is_in_step: false });
    let joins = Pairing::Joins.pair(functions, &[]);
    let mut others = Pairing::others(functions, joins.is_ok()).into_iter();
    let layout = match others.find_map(|own| own.pair(functions, &[]).ok()).map_or(joins, Ok) {
        Ok(segments) => Layout::of(segments),
        Err(gap) => return at_gap(gap),
    };
    let notes = Notes { provenance: true, facts: facts::may_matter(functions), ..Notes::default() };
    let Built { mut graph, behaviours, provenances: sides, obligations, doubt } =
        match build_both(programs, &layout, notes, schedule::may_matter(programs, &layout)) {
            Ok(built) => built,
            Err(gap) => return at_gap(gap),
        };
    let mut search = Search::new(&mut graph, &layout.segments, Solving::Needed, budget);
    let is_open = |own: &&Obligation| {
        !own.alternatives.iter().any(|all| all.iter().all(|claim| search.prove(*claim)))
    };
    let failed: Vec<_> = obligations.iter().filter(is_open).collect();
    let Some(first) = failed.first() else { return at_gap(doubt?) };
    let first = gap_at(first, &layout, functions[0], &behaviours[0][first.segment]);
    let sides = [sides[0].as_ref()?, sides[1].as_ref()?];
    let locator = Locator::new(&mut search, &layout, sides, Twins::of(functions, sides));
    locator.locate(&failed).or_else(|| at_gap(first))
}

/// Both functions in one graph, and what must be shown of them.
struct Built {
    graph: Graph,
    behaviours: Sides<Behaviours>,
    provenances: Sides<Option<Provenance>>,
    obligations: Vec<Obligation>,
    /// What is left open even if all of those are met.
    doubt: Option<Gap>,
}

/// With `reorders`, plain accesses may have changed places.
fn build_both(
    programs: Sides<Program>,
    layout: &Layout,
    notes: Notes,
    reorders: bool,
) -> Result<Built, Gap> {
    let (states, mut forwarded) =
        (merges::merged_states(programs[0], layout), Forwarded::default());
    loop {
        let mut graph = Graph::new(programs[0].function.instruction_count());
        let notes = Notes { reorders: reorders.then_some(&forwarded), ..notes };
        let [(before, ours), (after, theirs)] =
            [0, 1].map(|side| build(programs[side], side, (layout, &states), &mut graph, notes));
        let behaviours = [before, after];
        let mut schedule = Schedule::of(programs, &mut graph, layout, &behaviours);
        // Only the schedule tells which loads need their values from stores, so those take a second round.
        if forwarded.is_empty() && !schedule.forwarded.is_empty() {
            forwarded = schedule.forwarded;
            continue;
        }
        schedule.mismatch.take().map_or(Ok(()), Err)?;
        let doubt = schedule.doubt.take();
        let obligations = obligations(programs, &graph, layout, &behaviours, schedule)?;
        return Ok(Built { graph, behaviours, provenances: [ours, theirs], obligations, doubt });
    }
}

fn prove_paired(
    programs: Sides<Program>,
    segments: Segments,
    effort: Effort,
) -> Result<Proof, Gap> {
    let layout = Layout::of(segments);
    let attempt = |facts, reorders| {
        let notes = Notes { states: effort.relation, facts, ..Notes::default() };
        prove_with(programs, &layout, build_both(programs, &layout, notes, reorders)?, effort)
    };
    // Facts may hide that two registers agree, and a schedule that a load has only left its block. So a
    // pair that fails with either gets a try without.
    let has_branch = layout.segments.iter().any(|own| own.arm.is_some());
    let has_facts = has_branch && facts::may_matter(programs.map(|side| side.function));
    let reorders = schedule::may_matter(programs, &layout);
    let mut ways =
        vec![(has_facts, reorders), (false, reorders), (has_facts, false), (false, false)];
    ways.sort_by_key(|(facts, reorders)| (!reorders, !facts));
    ways.dedup();
    attempt(ways[0].0, ways[0].1).or_else(|gap| {
        ways.extend((!reorders && schedule::may_forward(programs)).then_some((false, true)));
        ways[1..].iter().find_map(|(facts, reorders)| attempt(*facts, *reorders).ok()).ok_or(gap)
    })
}

fn prove_with(
    programs: Sides<Program>,
    layout: &Layout,
    Built { mut graph, behaviours, obligations, doubt, .. }: Built,
    effort: Effort,
) -> Result<Proof, Gap> {
    let original = programs[0].function;
    let meet_all = |search: &mut Search| {
        let mut roots = Vec::new();
        for obligation in &obligations {
            let mut alternatives = obligation.alternatives.iter();
            let proved =
                alternatives.find(|claims| claims.iter().all(|claim| search.prove(*claim)));
            let proved = proved.ok_or_else(|| {
                gap_at(obligation, layout, original, &behaviours[0][obligation.segment])
            })?;
            roots.extend(proved.iter().map(|claim| (obligation.segment, *claim)));
        }
        Ok(roots)
    };
    let solving = if effort.solving == Solving::All { Solving::Needed } else { effort.solving };
    let mut search = Search::new(&mut graph, &layout.segments, solving, effort.budget);
    let mut roots = meet_all(&mut search);
    if roots.is_err() && solving != effort.solving {
        search = Search::new(&mut graph, &layout.segments, Solving::All, effort.budget);
        roots = meet_all(&mut search);
    }
    let roots: Vec<_> = roots?;
    doubt.map_or(Ok(()), Err)?;
    let end_of = |segment: pairing::SegmentId| place(original, layout.segments[segment].last[0]);
    let audit = match effort.audit.map(|budget| audit::audit(&search, layout, &roots, budget)) {
        None | Some(Ok(())) => Audit::NoObjection,
        Some(Err(Objection::Undecided(segment))) => Audit::Undecided(end_of(segment)),
        Some(Err(Objection::Refuted(segment))) => Audit::Refuted(end_of(segment)),
    };
    let relation = if effort.relation {
        relation::describe(programs, &behaviours, &search)
    } else {
        Vec::new()
    };
    let warnings = debug::warnings(programs.map(|side| side.function), &behaviours, &mut search);
    Ok(Proof { audit, relation, warnings })
}

fn gap_at(
    obligation: &Obligation,
    layout: &Layout,
    original: &Function,
    behaviour: &Behaviour,
) -> Gap {
    let (obstacle, problem) = match obligation.subject {
        Subject::Condition => {
            (Obstacle::Condition, "no proof that both branch the same way".into())
        }
        Subject::Load => {
            (Obstacle::Load, "no proof that the original also makes each load of the result".into())
        }
        Subject::Store => {
            (Obstacle::Value, "no proof that both store the same to one address".into())
        }
        Subject::Pinned(_, pin) => {
            let problem = match pin {
                Pin::Raises => "no proof that both raise the same floating-point exceptions",
                Pin::Probes => "no proof that the result makes the load that probes memory",
                Pin::InMode(_) => "the result runs an instruction in another streaming mode",
            };
            (Obstacle::Effects, problem.into())
        }
        Subject::Observation { effect, index } => {
            let effect = &behaviour.effects[effect];
            let what = effect.observations[index].describe(original);
            (Obstacle::Value, format!("no proof that {what} is kept at the {}", effect.kind.noun()))
        }
    };
    let in_result = obligation.in_result.unwrap_or(layout.segments[obligation.segment].last[1]);
    Gap { at: [obligation.at, in_result], obstacle, problem }
}

fn place(function: &Function, at: Location) -> String {
    format!("in bb.{}", function.blocks[at.block].number)
}
