//! Proves that one function refines another, for every input and every trip count.
//!
//! 1. [`pairing`] cuts both functions into segments that run in step.
//! 2. [`build`] turns each into the shared value [`graph`].
//! 3. [`claim`] lists what must agree: effects, branch conditions and the addresses of loads.
//! 4. [`search`] proves those claims backwards, and has [`solve`] ask Z3 where structure differs.
//! 5. [`audit`], on request, has Z3 check every segment of the result.
//!
//! A failed proof refutes nothing: it only says where it got stuck.
//!
#![doc = include_str!("soundness.md")]

mod audit;
mod build;
mod claim;
mod debug;
mod dominance;
mod evaluate;
mod graph;
mod merges;
mod pairing;
mod relation;
mod search;
mod solve;

use copyproof_mir::{Function, Location};

use self::audit::Objection;
use self::build::{Behaviour, Layout, build};
use self::claim::{Obligation, Subject};
use self::dominance::Dominance;
use self::graph::Graph;
use self::pairing::{Ending, Segments, Sides};
use self::search::{Search, Solving};
use crate::Obstacle;
use crate::machine::Program;
use crate::verdict::BlockRelation;

/// How many doubtful branches are tried the other way round.
const MOST_FLIPS: usize = 4;

#[derive(Clone, Copy, Default)]
pub(crate) struct Effort {
    /// Ask Z3 where structure differs.
    pub(crate) solver: bool,
    /// Have Z3 check every segment of the finished proof.
    pub(crate) audit: bool,
    pub(crate) relation: bool,
}

pub(crate) struct Proof {
    pub(crate) audit: Audit,
    pub(crate) relation: Vec<BlockRelation>,
    /// About debug instructions, which no proof depends on.
    pub(crate) warnings: Vec<String>,
}

/// What Z3 made of a finished proof. Each objection names its place.
pub(crate) enum Audit {
    NoObjection,
    Undecided(String),
    Refuted(String),
}

/// Where in the original a proof got stuck, and on what.
pub(crate) struct Gap {
    pub(crate) at: Location,
    pub(crate) obstacle: Obstacle,
    /// The same in words.
    problem: String,
}

impl Gap {
    pub(crate) fn describe(&self, original: &Function) -> String {
        format!("{} {}", self.problem, place(original, self.at))
    }
}

/// A proof, or why there is none.
pub(crate) fn prove(programs: Sides<Program>, effort: Effort) -> Result<Proof, Gap> {
    let functions = programs.map(|program| program.function);
    let (segments, gap) = pairing::pair(functions, &[]);
    let doubtful = doubtful_branches(&segments);
    let gap = match gap.map_or_else(|| prove_paired(programs, segments, effort), Err) {
        Ok(proof) => return Ok(proof),
        Err(gap) => gap,
    };
    let mut flips: Vec<Vec<Location>> =
        doubtful.iter().take(MOST_FLIPS).map(|at| vec![*at]).collect();
    flips.extend((doubtful.len() > 1).then_some(doubtful));
    let flipped = flips.iter().filter(|_| effort.solver).find_map(|flipped| {
        let (segments, gap) = pairing::pair(functions, flipped);
        gap.is_none().then(|| prove_paired(programs, segments, effort).ok())?
    });
    flipped.ok_or(gap)
}

fn doubtful_branches(segments: &Segments) -> Vec<Location> {
    let doubtful = segments
        .iter()
        .filter(|segment| matches!(segment.end, Ending::Branch { doubtful: true, .. }));
    doubtful.map(|segment| segment.last[0]).collect()
}

fn prove_paired(
    programs: Sides<Program>,
    segments: Segments,
    effort: Effort,
) -> Result<Proof, Gap> {
    let original = programs[0].function;
    let layout = Layout { dominance: Dominance::of(&segments), segments };
    let mut graph = Graph::new(original.instruction_count());
    let behaviours =
        [0, 1].map(|side| build(programs[side], side, &layout, &mut graph, effort.relation));
    let obligations = claim::obligations(&layout.segments, &behaviours)?;
    let meet_all = |search: &mut Search| {
        let mut roots = Vec::new();
        for obligation in &obligations {
            let mut alternatives = obligation.alternatives.iter();
            let proved =
                alternatives.find(|claims| claims.iter().all(|claim| search.prove(*claim)));
            let proved = proved
                .ok_or_else(|| gap_at(obligation, original, &behaviours[0][obligation.segment]))?;
            roots.extend(proved.iter().map(|claim| (obligation.segment, *claim)));
        }
        Ok(roots)
    };
    let solving = if effort.solver { Solving::Needed } else { Solving::None };
    let mut search = Search::new(&mut graph, &layout.segments, solving);
    let mut roots = meet_all(&mut search);
    if roots.is_err() && effort.solver {
        search = Search::new(&mut graph, &layout.segments, Solving::All);
        roots = meet_all(&mut search);
    }
    let roots: Vec<_> = roots?;
    let end_of = |segment: pairing::SegmentId| place(original, layout.segments[segment].last[0]);
    let audit = match effort.audit.then(|| audit::audit(&search, &layout, &roots)) {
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

fn gap_at(obligation: &Obligation, original: &Function, behaviour: &Behaviour) -> Gap {
    let (obstacle, problem) = match obligation.subject {
        Subject::Condition => {
            (Obstacle::Condition, "no proof that both branch the same way".into())
        }
        Subject::Load => {
            (Obstacle::Load, "no proof that the original also makes each load of the result".into())
        }
        Subject::Observation { effect, index } => {
            let effect = &behaviour.effects[effect];
            let what = effect.observations[index].describe(original);
            (Obstacle::Value, format!("no proof that {what} is kept at the {}", effect.kind.noun()))
        }
    };
    Gap { at: obligation.at, obstacle, problem }
}

fn place(function: &Function, at: Location) -> String {
    format!("in bb.{}", function.blocks[at.block].number)
}
