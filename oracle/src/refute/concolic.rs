//! Has Z3 find the inputs that chance won't: along one path of the original at a time, an input
//! that makes the functions differ, and then inputs that lead down other paths.

use std::collections::VecDeque;

use copyproof_mir::Location;
use rustc_hash::FxHashSet;

use super::symbolic::SymbolicRun;
use super::{Pair, Trial};
use crate::budget::Budget;
use crate::execute::observed_pair;
use crate::smt::{Answer, Patience, Term, in_fresh_context, satisfy};
use crate::value::Bits;

/// How many queries one search makes at most.
const MOST_QUERIES: u32 = 96;

/// What a step on Z3's terms costs, in the units of a [`Budget`].
const COST_OF_A_STEP: usize = 30;

/// Deeper arithmetic can cost Z3 minutes and gigabytes.
const MOST_DEPTH: u32 = 64;

/// How many turns of one path are tried the other way before other paths get their go, besides
/// those never seen to go that way.
const REVISITS_PER_PATH: usize = 4;

type Path = Vec<(Location, bool)>;

struct Explorer<'f> {
    pair: Pair<'f>,
    /// Each with whether its own path has been searched for a difference.
    queue: VecDeque<(Trial, bool)>,
    queued: FxHashSet<Path>,
    /// Beginnings of paths that some input has taken, or that Z3 has been asked for.
    tried: FxHashSet<Path>,
    covered: FxHashSet<(Location, bool)>,
    queries_left: u32,
    budget: &'f Budget,
}

/// A trial that shows a difference, starting from `seeds`, which don't.
pub(crate) fn search(pair: Pair, mut seeds: Vec<Trial>, budget: &Budget) -> Option<Trial> {
    let mut explorer = Explorer {
        pair,
        queue: VecDeque::new(),
        queued: FxHashSet::default(),
        tried: FxHashSet::default(),
        covered: FxHashSet::default(),
        queries_left: MOST_QUERIES,
        budget,
    };
    seeds.sort_by_key(|trial| trial.runs[0].trace.steps);
    seeds.into_iter().for_each(|trial| explorer.enqueue(trial));
    while explorer.queries_left > 0 && !budget.is_spent() {
        let (trial, is_searched) = explorer.queue.pop_front()?;
        if let Some(found) = in_fresh_context(budget, || explorer.explore(trial, is_searched)) {
            return Some(found);
        }
    }
    None
}

impl Explorer<'_> {
    /// A path that takes a branch in a new direction goes first.
    fn enqueue(&mut self, trial: Trial) {
        const LONGEST: usize = 64;
        let path: Path = trial.runs[0].decisions.iter().take(LONGEST).copied().collect();
        self.tried.extend((1..=path.len()).map(|turns| path[..turns].to_vec()));
        let known = self.covered.len();
        self.covered.extend(&path);
        match self.queued.insert(path) {
            true if self.covered.len() > known => self.queue.push_front((trial, false)),
            true => self.queue.push_back((trial, false)),
            false => {}
        }
    }

    fn explore(&mut self, trial: Trial, is_searched: bool) -> Option<Trial> {
        let fuel = 200 + 2 * self.pair[0].length();
        let runs =
            [0, 1].map(|side| SymbolicRun::along(self.pair[side], &trial.runs[side], fuel << side));
        let [before, after] = &runs;
        self.budget.spend(COST_OF_A_STEP * (before.trace.steps + after.trace.steps));
        let all = |turns: &[[Term; 2]]| {
            turns.iter().fold(Term::constant(1, 1), |all, [same, _]| all.and(same))
        };
        let (on_path, in_step) =
            (all(&before.turns), all(&after.turns[..after.turns.len().min(before.turns.len())]));
        let differences = [in_step.and(&any_value_lost(before, after)), in_step.not()];
        for wanted in differences.into_iter().filter(|_| !is_searched) {
            match self.propose(&trial, &runs, &on_path.and(&wanted)) {
                Some(found) if found.difference.is_some() => return Some(found),
                _ => {}
            }
        }
        let mut revisits = 0;
        for (turn, [_, other_way]) in before.turns.iter().enumerate() {
            let mut path = trial.runs[0].decisions[..=turn].to_vec();
            path[turn].1 ^= true;
            let is_revisit = self.covered.contains(&path[turn]);
            if is_revisit && revisits == REVISITS_PER_PATH || !self.tried.insert(path) {
                continue;
            }
            revisits += usize::from(is_revisit);
            match self.propose(&trial, &runs, &all(&before.turns[..turn]).and(other_way)) {
                Some(found) if found.difference.is_some() => return Some(found),
                found => found.into_iter().for_each(|trial| self.enqueue(trial)),
            }
        }
        if revisits == REVISITS_PER_PATH {
            self.queue.push_back((trial, true));
        }
        None
    }

    /// Asks Z3 for an input that sets `condition`, and replays it.
    fn propose(
        &mut self,
        base: &Trial,
        runs: &[SymbolicRun; 2],
        condition: &Term,
    ) -> Option<Trial> {
        if self.budget.is_spent()
            || condition.as_constant() == Some(0)
            || condition.is_too_hard(MOST_DEPTH, self.budget)
        {
            return None;
        }
        self.queries_left = self.queries_left.checked_sub(1)?;
        match satisfy(condition, Patience::Short, self.budget) {
            Answer::Possible(solution) => {
                let mut inputs = base.inputs.clone();
                runs.iter().for_each(|run| run.adopt(&solution, &mut inputs));
                return Some(Trial::run(self.pair, inputs).charged_to(self.budget));
            }
            Answer::Unknown | Answer::Impossible => {}
        }
        None
    }
}

fn any_value_lost(before: &SymbolicRun, after: &SymbolicRun) -> Term {
    let mut lost = Term::constant(1, 0);
    let effects = before.trace.effects.iter().zip(&after.trace.effects);
    for (expected, actual) in
        effects.take_while(|(expected, actual)| expected.kind.acts_like(&actual.kind))
    {
        for observation in &expected.observations {
            let (wanted, found) = observed_pair(observation, expected, actual);
            lost = lost.or(&wanted.lost_in(&found).is_nonzero());
        }
    }
    lost
}
