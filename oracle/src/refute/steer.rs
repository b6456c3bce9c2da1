//! Looks for an input that takes the original along a route: to the place where a proof failed, on to
//! where that would be seen, and then to a call or a return.
//!
//! It runs the original, finds the first branch that leads away from the next place, and has Z3 change
//! the few inputs that decide that branch. Then it runs it again. Random inputs would seldom get that
//! far into a large function, and a search of all paths would take too long.
//!
//! As a last resort, a branch on the way to the first place is forced where it can't be turned, and
//! so is one further on that keeps a loop going.

use std::collections::VecDeque;

use copyproof_mir::analysis::Cfg;
use copyproof_mir::{Block, BlockId, Function, Instruction, Location, Operation, PhysReg};
use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use super::traced::{Traced, TracedWorld, Translation};
use super::{Pair, Trial, dictionary};
use crate::budget::Budget;
use crate::execute::{Decoded, End, Inputs, Trace, execute, observed_pair, way_number};
use crate::machine::{Next, Place, Program};
use crate::smt::{Answer, Patience, in_fresh_context, satisfy};
use crate::value::Bits;

/// How many random inputs it starts from at most.
const MOST_STARTS: u64 = 48;

/// How many steps a run looks beyond the part of the path that is settled, at first.
const LOOKAHEAD: usize = 200;

/// How often one branch may refuse to go the other way before it is left alone.
const MOST_REFUSALS: u32 = 3;

/// How many values are made to differ at the end of a route, one after another.
const MOST_PROVOKED: usize = 6;

/// A long route is thinned to its two ends.
const MOST_PLACES: usize = 12;

/// What a traced step, and a term for Z3, cost in the units of a [`Budget`].
const COST_OF_A_STEP: usize = 3;
const COST_OF_A_TERM: usize = 6;

/// Deeper arithmetic can cost Z3 minutes and gigabytes.
const MOST_DEPTH: u32 = 24;

const UNREACHABLE: u32 = u32::MAX;

/// A place to pass, and how many edges lie between each block and it.
struct Goal {
    /// `None` for any call or return.
    at: Option<Location>,
    distances: IndexVec<BlockId, u32>,
}

/// A traced run.
struct Path {
    /// Each instruction that ran, and how many effects there had been by its end.
    steps: Vec<(Location, usize)>,
    conditions: Vec<Traced>,
    addresses: Vec<Traced>,
    trace: Trace<Traced>,
}

struct Driver<'d> {
    pair: Pair<'d>,
    cfg: &'d Cfg,
    goals: &'d [Goal],
    budget: &'d Budget,
    inputs: Inputs,
    /// Whether it takes the shortest way at once, and not only when it meets a branch again.
    is_hasty: bool,
    may_force: bool,
    /// Whether it forces a branch without asking Z3 first.
    is_blunt: bool,
    /// What it must leave of the budget for other starts.
    reserve: u64,
    /// The steps before this one stay as they are.
    settled: usize,
    refusals: FxHashMap<Location, u32>,
}

enum Progress {
    Turned,
    /// The run ended, and so many goals were met. The first was at this step.
    Stopped(usize, usize),
}

/// A trial that shows a difference. `route` is in the original.
pub(crate) fn steer(
    pair: Pair,
    route: &[Location],
    may_force: bool,
    budget: &Budget,
) -> Option<Trial> {
    let (function, dictionary) = (pair[0].function, dictionary(pair));
    let cfg = Cfg::of(function);
    let mut places = route.to_vec();
    places.retain(|at| at.index < function.blocks[at.block].instructions.len());
    if places.len() > MOST_PLACES {
        places.drain(MOST_PLACES / 2..places.len() - MOST_PLACES / 2);
    }
    let goals = places.into_iter().map(Some).chain([None]).map(|at| Goal::new(function, &cfg, at));
    let goals: Vec<_> = goals.collect();
    let share = budget.left() / if may_force { 6 } else { 2 };
    in_fresh_context(budget, || {
        (0..MOST_STARTS).take_while(|_| !budget.is_spent()).find_map(|start| {
            // Random values tell registers apart best, and small ones make loops end.
            let trial = [0, 2, 0, 0, 2, 0][start as usize % 6] + 4 * start;
            let (inputs, refusals) =
                (Inputs::for_trial(2, trial, dictionary.clone()), FxHashMap::default());
            let is_hasty = (start % 2 == 1) != may_force;
            Driver {
                pair,
                cfg: &cfg,
                goals: &goals,
                budget,
                inputs,
                is_hasty,
                may_force,
                is_blunt: may_force && start % 4 >= 2,
                reserve: budget.left().saturating_sub(share),
                settled: 0,
                refusals,
            }
            .drive()
        })
    })
}

fn is_seen(instruction: &Instruction) -> bool {
    matches!(instruction.operation(), Operation::Call | Operation::TailCall | Operation::Return)
}

impl Goal {
    fn new(function: &Function, cfg: &Cfg, at: Option<Location>) -> Self {
        let mut distances = index_vec![UNREACHABLE; function.blocks.len()];
        let is_there = |id: &BlockId| {
            at.map_or_else(
                || function.blocks[*id].instructions.iter().any(is_seen),
                |at| at.block == *id,
            )
        };
        let mut pending: VecDeque<_> =
            function.blocks.indices().filter(is_there).map(|id| (id, 0)).collect();
        while let Some((id, distance)) = pending.pop_front() {
            if distances[id] == UNREACHABLE {
                distances[id] = distance;
                pending.extend(cfg.predecessors[id].iter().map(|from| (*from, distance + 1)));
            }
        }
        Self { at, distances }
    }

    fn is_met(&self, function: &Function, step: Location) -> bool {
        // A PHI or a jump is not a step of its own.
        self.at.map_or_else(
            || is_seen(&function[step]),
            |at| {
                step.block == at.block
                    && (step.index >= at.index || function[step].operation().is_terminator())
            },
        )
    }
}

impl Driver<'_> {
    fn run(&self, program: Program, fuel: usize) -> Path {
        let (mut world, mut steps) = (TracedWorld::new(&self.inputs), Vec::new());
        let trace = execute(&Decoded::of(program), &mut world, fuel, |at, machine| {
            steps.push((at, machine.effect_count()))
        });
        self.budget.spend(20 + COST_OF_A_STEP * trace.steps);
        Path { steps, conditions: world.conditions, addresses: world.addresses, trace }
    }

    fn drive(mut self) -> Option<Trial> {
        let most_fuel = 1000 + 4 * self.pair[0].length();
        let (mut ahead, mut provoked) = (LOOKAHEAD, 0);
        while self.budget.left() > self.reserve {
            let fuel = most_fuel.min(2 * self.settled + ahead);
            let path = self.run(self.pair[0], fuel);
            let Progress::Stopped(met, first) = self.turn(&path) else { continue };
            if met < self.goals.len() && path.trace.end == End::OutOfFuel && fuel < most_fuel {
                ahead *= 4;
                continue;
            }
            let trial = (met > 0)
                .then(|| Trial::run(self.pair, self.inputs.clone()).charged_to(self.budget))?;
            if trial.difference.is_some() {
                return Some(trial);
            }
            provoked += 1;
            if provoked > MOST_PROVOKED || !self.provoke(&path, first, fuel) {
                break;
            }
        }
        None
    }

    /// Changes the inputs at the first branch of `path` that leads the wrong way and can be turned.
    fn turn(&mut self, path: &Path) -> Progress {
        let function = self.pair[0].function;
        let (mut met, mut first, mut branches, mut forks) = (0, 0, 0, 0);
        let mut visited = FxHashSet::default();
        for (number, &(at, _)) in path.steps.iter().enumerate() {
            while self.goals.get(met).is_some_and(|goal| goal.is_met(function, at)) {
                first = if met == 0 { number } else { first };
                met += 1;
                visited.clear();
            }
            let Some(goal) = self.goals.get(met) else { break };
            let next = Next::at(function, at);
            if !matches!(next, Next::Branch(_) | Next::Fork) {
                continue;
            }
            (branches, forks) =
                if next == Next::Fork { (branches, forks + 1) } else { (branches + 1, forks) };
            let is_repeat = !visited.insert(at);
            if number < self.settled || self.refusals.get(&at) >= Some(&MOST_REFUSALS) {
                continue;
            }
            let is_better = |other: u32, taken: u32| {
                other < taken && (taken == UNREACHABLE || is_repeat || self.is_hasty)
            };
            // How far the goal is if control doesn't leave for any of `ways`.
            let onwards = |ways: &[BlockId]| {
                let others = self.cfg.successors[at.block].iter().filter(|to| !ways.contains(to));
                let is_ahead =
                    goal.at.is_some_and(|own| own.block == at.block && own.index > at.index);
                if is_ahead {
                    0
                } else {
                    others.map(|to| goal.distances[*to]).min().unwrap_or(UNREACHABLE)
                }
            };
            if let Next::Branch(target) = next {
                let condition = &path.conditions[branches - 1];
                let mut distances = [onwards(&[target]), goal.distances[target]];
                distances.rotate_left(condition.value.value as usize);
                if !is_better(distances[1], distances[0]) {
                    continue;
                }
                let other_way =
                    if condition.value.value == 1 { condition.not() } else { condition.clone() };
                let may_force = self.may_force && (met == 0 || is_repeat) && !self.may_rely_on(at);
                let has_refused = may_force && (self.is_blunt || self.refusals.contains_key(&at));
                if has_refused || !self.bring_about(&other_way, path, branches - 1) {
                    let refusals = self.refusals.entry(at).or_default();
                    if !may_force {
                        *refusals += 1;
                        continue;
                    }
                    self.inputs.forced.insert(branches - 1);
                }
            } else {
                // The world chooses, so it may as well choose the best way.
                let fork = function.fork(at);
                self.budget.spend(fork.ways.len());
                let ways =
                    (0..fork.ways.len()).map(|way| (goal.distances[fork.ways[way].1], Some(way)));
                let targets: Vec<_> = fork.ways.iter().map(|(_, to)| *to).collect();
                let best = fork
                    .may_continue
                    .then(|| (onwards(&targets), None))
                    .into_iter()
                    .chain(ways)
                    .min();
                let way = way_number(&fork, best.and_then(|(_, way)| way));
                if self.inputs.results.insert((forks, Place::Way), way) == Some(way) {
                    continue;
                }
            }
            self.settled = number + 1;
            return Progress::Turned;
        }
        Progress::Stopped(met, first)
    }

    /// Whether a constant is gone from a block that `branch` leads to. The pass may have known from the
    /// branch that its register holds it already.
    fn may_rely_on(&self, branch: Location) -> bool {
        let is_constant = |own: &&Instruction| {
            own.defs().next().is_some()
                && own.reads().all(|read| read.phys().is_some_and(PhysReg::is_zero))
        };
        let [before, after] = self.pair.map(|side| &side.function.blocks);
        let constants = |block: &Block| block.instructions.iter().filter(is_constant).count();
        self.pair[1].function.virtuals.is_empty()
            && self.cfg.successors[branch.block]
                .iter()
                .any(|to| after.get(*to).map_or(0, constants) < constants(&before[*to]))
    }

    /// The two sides may compute different things, and get equal values by chance. This changes the
    /// inputs so that the first such two after step `first` differ.
    fn provoke(&mut self, before: &Path, first: usize, fuel: usize) -> bool {
        let (function, after) = (self.pair[0].function, self.run(self.pair[1], 2 * fuel));
        let (mut branches, mut effects, mut tries) = (0, 0, 0);
        for (number, &(at, effects_by_now)) in before.steps.iter().enumerate() {
            let mut wanted = Vec::new();
            let pairs = before
                .trace
                .effects
                .iter()
                .zip(&after.trace.effects)
                .take(effects_by_now)
                .skip(effects);
            for (expected, actual) in
                pairs.filter(|(a, b)| number >= first && a.kind.acts_like(&b.kind))
            {
                let values =
                    expected.observations.iter().map(|seen| observed_pair(seen, expected, actual));
                let unlike = values
                    .filter(|(ours, theirs)| ours.bits().identity() != theirs.bits().identity());
                wanted.extend(unlike.map(|(ours, theirs)| ours.lost_in(&theirs).is_nonzero()));
            }
            let earlier = branches;
            if matches!(Next::at(function, at), Next::Branch(_)) {
                let pair = before.conditions.get(branches).zip(after.conditions.get(branches));
                let unlike = pair.filter(|(ours, theirs)| {
                    number >= first && ours.identity() != theirs.identity()
                });
                wanted.extend(unlike.map(|(ours, theirs)| ours.xor(theirs)));
                branches += 1;
            }
            effects = effects_by_now;
            // One that differs already has come to nothing.
            for condition in wanted.iter().filter(|own| own.value.value == 0) {
                tries += 1;
                if self.bring_about(condition, before, earlier) {
                    self.settled = number + 1;
                    return true;
                } else if tries == MOST_PROVOKED {
                    return false;
                }
            }
        }
        false
    }

    /// Changes the inputs so that the one bit `condition` is set, and the first `branches` of `path` go
    /// as they did. Inputs that an address depends on change only if the others can't do it.
    fn bring_about(&mut self, condition: &Traced, path: &Path, branches: usize) -> bool {
        let (mut seen, mut all, mut pointers) = Default::default();
        condition.find_atoms(&mut seen, &mut all);
        seen.clear();
        if all.is_empty() || self.budget.left() <= self.reserve {
            return false;
        }
        path.addresses.iter().for_each(|address| address.find_atoms(&mut seen, &mut pointers));
        self.budget.spend(seen.len() / 8);
        let plain: FxHashSet<_> = all.difference(&pointers).copied().collect();
        let choices =
            [(!plain.is_empty()).then_some(&plain), (plain.len() < all.len()).then_some(&all)];
        choices.into_iter().flatten().any(|free| {
            let (mut known, mut translation) = (FxHashMap::default(), Translation::new(free));
            let mut wanted = translation.term(condition);
            for earlier in
                path.conditions[..branches].iter().filter(|own| own.depends_on(free, &mut known))
            {
                let term = translation.term(earlier);
                wanted = wanted.and(&if earlier.value.value == 1 { term } else { term.not() });
            }
            self.budget.spend(known.len() / 8 + COST_OF_A_TERM * translation.size());
            if wanted.as_constant().is_some() || wanted.is_too_hard(MOST_DEPTH, self.budget) {
                return false;
            }
            let Answer::Possible(solution) = satisfy(&wanted, Patience::Brief, self.budget) else {
                return false;
            };
            translation
                .variables
                .iter()
                .for_each(|(atom, own)| atom.set(&mut self.inputs, solution.value_of(own)));
            true
        })
    }
}
