//! Z3: bit vectors as terms, and queries whose answers repeat.

use std::hash::BuildHasher;
use std::sync::{LazyLock, Mutex};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use z3::ast::{Ast, BV, Bool, Dynamic};
use z3::{Config, FuncDecl, Model, Params, SatResult, Solver, Sort, StatisticsValue, Tactic};

use crate::budget::Budget;
use crate::value::{Bits, Concrete, Fingerprint, low_mask};

/// The work that one query may take. A resource limit gives the same answer on every run, which
/// a timeout doesn't. A million units are about a second.
#[derive(Clone, Copy)]
pub(crate) enum Patience {
    /// For one of many queries, of which any may fail.
    Brief = 100_000,
    /// For a query that has a fallback.
    Short = 700_000,
    Long = 4_000_000,
}

/// What it costs to make a context, and to set up a query, in the units of a [`Budget`].
const COST_OF_A_CONTEXT: usize = 4000;
const COST_OF_A_QUERY: usize = 1000;

/// On real code, no query of more gates than this has been seen to give an input in its time.
const MOST_GATES: u32 = 150_000;

/// How many answers are remembered. They take about 100 bytes each.
const MOST_ANSWERS: usize = 100_000;

/// The version of the Z3 library that is loaded.
pub fn z3_version() -> String {
    z3::full_version().trim_start_matches("Z3 ").into()
}

/// Runs `work` in a Z3 context of its own, so that earlier queries can't sway its answers.
pub(crate) fn in_fresh_context<R: Send + Sync>(
    budget: &Budget,
    work: impl FnOnce() -> R + Send + Sync,
) -> R {
    budget.spend(COST_OF_A_CONTEXT);
    z3::with_z3_config(&Config::new(), work)
}

/// A bit vector for Z3. Constants are folded here, which keeps most undefined-bit masks out of
/// the queries altogether.
#[derive(Clone)]
pub(crate) enum Term {
    Constant(Concrete),
    Symbolic {
        ast: BV,
        width: u8,
        /// The most additions, multiplications and divisions on one path down from it.
        depth: u32,
        /// The same as another term plus a constant, where it was made so.
        sum: Option<(BV, u128)>,
    },
}

pub(crate) enum Answer {
    Impossible,
    Possible(Solution),
    Unknown,
}

pub(crate) struct Solution(Model);

/// Asks whether the one-bit `condition` can be set.
pub(crate) fn satisfy(condition: &Term, patience: Patience, budget: &Budget) -> Answer {
    if budget.is_spent() {
        return Answer::Unknown;
    }
    // This answers easy queries some thirty times faster than Z3's default solver.
    let tactics = ["simplify", "solve-eqs", "smt"].map(Tactic::new);
    let solver = tactics[0].and_then(&tactics[1]).and_then(&tactics[2]).solver();
    let mut params = Params::new();
    params.set_u32("rlimit", budget.left().min(patience as u64) as u32);
    // Z3 would otherwise swap the handler of SIGINT for each query, which threads can't share.
    params.set_bool("ctrl_c", false);
    solver.set_params(&params);
    solver.assert(condition.is_set());
    let (start, answer) = (work_done(&solver), solver.check());
    budget.spend(COST_OF_A_QUERY + work_done(&solver).saturating_sub(start));
    match answer {
        SatResult::Unsat => Answer::Impossible,
        SatResult::Sat => {
            solver.get_model().map_or(Answer::Unknown, |m| Answer::Possible(Solution(m)))
        }
        SatResult::Unknown => Answer::Unknown,
    }
}

/// Whether the one-bit `condition`, whose fingerprint is `key`, can never be set.
///
/// A pass makes the same few rewrites again and again, so answers are remembered. Each costs `budget`
/// what it did the first time, so that no verdict depends on what was judged before.
pub(crate) fn is_impossible(
    key: Fingerprint,
    budget: &Budget,
    condition: impl FnOnce() -> Term + Send + Sync,
) -> bool {
    static ANSWERS: LazyLock<Mutex<FxHashMap<Fingerprint, (bool, u64)>>> =
        LazyLock::new(Mutex::default);
    let answers = || ANSWERS.lock().expect("nothing panics with the lock held");
    let start = budget.left();
    if let Some((answer, cost)) = answers().get(&key).filter(|(_, cost)| *cost < start) {
        budget.spend(*cost as usize);
        return *answer;
    }
    let answer = in_fresh_context(budget, || {
        matches!(satisfy(&condition(), Patience::Long, budget), Answer::Impossible)
    });
    if !budget.is_spent() {
        let mut answers = answers();
        if answers.len() >= MOST_ANSWERS {
            answers.clear();
        }
        answers.insert(key, (answer, start - budget.left()));
    }
    answer
}

/// By all queries of the context so far.
fn work_done(solver: &Solver) -> usize {
    match solver.get_statistics().value("rlimit count") {
        Some(StatisticsValue::UInt(count)) => count as usize,
        Some(StatisticsValue::Double(count)) => count as usize,
        None => 0,
    }
}

impl Solution {
    pub(crate) fn value_of(&self, term: &Term) -> u128 {
        let piece = |lowest: u8| {
            let piece = term.extract(lowest, (term.width() - lowest).min(64)).ast();
            let number = self.0.eval(&piece, true).and_then(|value| value.as_u64());
            u128::from(number.unwrap_or_default()) << lowest
        };
        (0..term.width()).step_by(64).map(piece).sum()
    }
}

impl Term {
    /// The variable called `name`. One name is one variable within a context.
    pub(crate) fn variable(name: &str, width: u8) -> Self {
        Self::derived(BV::new_const(name, width.into()), width, &[])
    }

    /// The unknown function called `name`, applied to `self`.
    pub(crate) fn apply(&self, name: &str, width: u8) -> Self {
        let (domain, range) = (Sort::bitvector(self.width().into()), Sort::bitvector(width.into()));
        let result = FuncDecl::new(name, &[&domain], &range).apply(&[&self.ast()]);
        Self::derived(result.as_bv().expect("the range is a bit vector"), width, &[self])
    }

    /// Like [`Self::apply`], but Z3 isn't told that terms of equal value give the same.
    pub(crate) fn variable_for(&self, name: &str, width: u8) -> Self {
        Self::variable(&format!("{name} at {}", FxBuildHasher.hash_one(self.split())), width)
    }

    /// One bit: whether the two differ.
    pub(crate) fn differs_from(&self, other: &Self) -> Self {
        match self.plainly_differs_from(other) {
            Some(differs) => Self::constant(1, differs.into()),
            None => Self::from_bool(&self.ast().eq(other.ast()).not(), &[self, other]),
        }
    }

    /// Whether the two differ, if that can be told without Z3.
    pub(crate) fn plainly_differs_from(&self, other: &Self) -> Option<bool> {
        let ((ours, a), (theirs, b)) = (self.split(), other.split());
        (ours == theirs).then_some(a != b)
    }

    /// As an unknown part and a constant. Most addresses are told apart by that alone.
    fn split(&self) -> (Option<&BV>, u128) {
        match self {
            Self::Constant(number) => (None, number.value),
            Self::Symbolic { sum: Some((base, offset)), .. } => (Some(base), *offset),
            Self::Symbolic { ast, .. } => (Some(ast), 0),
        }
    }

    /// How deep its arithmetic is. Z3 turns arithmetic into gates without heeding its limit.
    fn depth(&self) -> u32 {
        if let Self::Symbolic { depth, .. } = self { *depth } else { 0 }
    }

    /// Whether Z3 may spend minutes on it, without heeding its limit.
    pub(crate) fn is_too_hard(&self, most_depth: u32, budget: &Budget) -> bool {
        self.depth() > most_depth || self.is_too_large(budget)
    }

    /// Whether it comes to more than [`MOST_GATES`].
    fn is_too_large(&self, budget: &Budget) -> bool {
        let (mut seen, mut open, mut gates) = (FxHashSet::default(), vec![self.ast().into()], 0);
        while let Some(node) = open.pop().filter(|_| gates <= MOST_GATES) {
            if seen.insert(Dynamic::clone(&node)) {
                let inputs = node.children();
                let width = inputs.last().and_then(Dynamic::as_bv).map_or(1, |own| own.get_size());
                // The numbers of these kinds vary with Z3's version, and their names don't.
                gates += match &*node.decl().name() {
                    "bvmul" | "bvudiv" => width * width,
                    "extract" | "concat" => 0,
                    _ => width,
                };
                open.extend(inputs);
            }
        }
        budget.spend(seen.len());
        gates > MOST_GATES
    }

    fn derived(ast: BV, width: u8, inputs: &[&Self]) -> Self {
        let depth = inputs.iter().map(|input| input.depth()).max().unwrap_or(0);
        Self::Symbolic { ast, width, depth, sum: None }
    }

    fn deeper(mut self) -> Self {
        if let Self::Symbolic { depth, .. } = &mut self {
            *depth += 1;
        }
        self
    }

    fn ast(&self) -> BV {
        match self {
            Self::Symbolic { ast, .. } => ast.clone(),
            Self::Constant(_) if self.width() > 64 => {
                self.extract(64, self.width() - 64).ast().concat(self.extract(0, 64).ast())
            }
            Self::Constant(number) => BV::from_u64(number.value as u64, self.width().into()),
        }
    }

    fn is_set(&self) -> Bool {
        self.ast().eq(BV::from_u64(1, 1))
    }

    fn from_bool(condition: &Bool, inputs: &[&Self]) -> Self {
        Self::derived(condition.ite(&BV::from_u64(1, 1), &BV::from_u64(0, 1)), 1, inputs)
    }

    /// A commutative operation with a `neutral` constant, and perhaps an `absorbing` one.
    fn combine(
        &self,
        other: &Self,
        (neutral, absorbing): (u128, Option<u128>),
        fold: fn(&Concrete, &Concrete) -> Concrete,
        build: fn(&BV, BV) -> BV,
    ) -> Self {
        let is =
            |number: &Concrete, special: u128| number.value == special & low_mask(self.width());
        match (self, other) {
            (Self::Constant(a), Self::Constant(b)) => Self::Constant(fold(a, b)),
            (Self::Constant(number), term) | (term, Self::Constant(number))
                if is(number, neutral) =>
            {
                term.clone()
            }
            (Self::Constant(number), _) | (_, Self::Constant(number))
                if absorbing.is_some_and(|absorbing| is(number, absorbing)) =>
            {
                Self::Constant(*number)
            }
            _ => Self::derived(build(&self.ast(), other.ast()), self.width(), &[self, other]),
        }
    }
}

impl Bits for Term {
    fn constant(width: u8, value: u128) -> Self {
        Self::Constant(Concrete::constant(width, value))
    }

    fn as_constant(&self) -> Option<u128> {
        if let Self::Constant(number) = self { Some(number.value) } else { None }
    }

    fn width(&self) -> u8 {
        match self {
            Self::Constant(number) => number.width(),
            Self::Symbolic { width, .. } => *width,
        }
    }

    fn extract(&self, lowest: u8, width: u8) -> Self {
        match self {
            Self::Constant(number) => Self::Constant(number.extract(lowest, width)),
            Self::Symbolic { width: whole, .. } if width == *whole => self.clone(),
            Self::Symbolic { ast, .. } => Self::derived(
                ast.extract((lowest + width - 1).into(), lowest.into()),
                width,
                &[self],
            ),
        }
    }

    fn concat(&self, low: &Self) -> Self {
        match (self, low) {
            (Self::Constant(high), Self::Constant(low)) => Self::Constant(high.concat(low)),
            _ => Self::derived(
                self.ast().concat(low.ast()),
                self.width() + low.width(),
                &[self, low],
            ),
        }
    }

    fn sign_extend(&self, width: u8) -> Self {
        match self {
            Self::Constant(number) => Self::Constant(number.sign_extend(width)),
            Self::Symbolic { ast, width: old, .. } => {
                Self::derived(ast.sign_ext((width - old).into()), width, &[self])
            }
        }
    }

    fn not(&self) -> Self {
        match self {
            Self::Constant(number) => Self::Constant(number.not()),
            Self::Symbolic { ast, width, .. } => Self::derived(ast.bvnot(), *width, &[self]),
        }
    }

    fn and(&self, other: &Self) -> Self {
        self.combine(other, (u128::MAX, Some(0)), Concrete::and, |a, b| a.bvand(b))
    }

    fn or(&self, other: &Self) -> Self {
        self.combine(other, (0, Some(u128::MAX)), Concrete::or, |a, b| a.bvor(b))
    }

    fn xor(&self, other: &Self) -> Self {
        self.combine(other, (0, None), Concrete::xor, |a, b| a.bvxor(b))
    }

    fn add(&self, other: &Self) -> Self {
        let mut total = self.combine(other, (0, None), Concrete::add, |a, b| a.bvadd(b));
        if let (Self::Symbolic { sum, .. }, (Some(base), offset), Some(step)) =
            (&mut total, self.split(), other.as_constant())
        {
            *sum = Some((base.clone(), offset.wrapping_add(step) & low_mask(self.width())));
        }
        if other.as_constant() == Some(0) { total } else { total.deeper() }
    }

    fn multiply(&self, other: &Self) -> Self {
        self.combine(other, (1, Some(0)), Concrete::multiply, |a, b| a.bvmul(b)).deeper()
    }

    fn divide(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Constant(a), Self::Constant(b)) => Self::Constant(a.divide(b)),
            _ => {
                Self::derived(self.ast().bvudiv(other.ast()), self.width(), &[self, other]).deeper()
            }
        }
    }

    fn is_nonzero(&self) -> Self {
        self.differs_from(&Self::constant(self.width(), 0))
    }

    fn below(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Constant(a), Self::Constant(b)) => Self::Constant(a.below(b)),
            _ => Self::from_bool(&self.ast().bvult(other.ast()), &[self, other]),
        }
    }

    fn choose(&self, then: &Self, otherwise: &Self) -> Self {
        match (self.as_constant(), then, otherwise) {
            (Some(0), ..) => otherwise.clone(),
            (Some(_), ..) => then.clone(),
            (None, Self::Constant(a), Self::Constant(b)) if a == b => then.clone(),
            _ => Self::derived(
                self.is_set().ite(&then.ast(), &otherwise.ast()),
                then.width(),
                &[self, then, otherwise],
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::budget::Work;

    #[test]
    fn a_wide_query_is_too_large_however_shallow_and_shared_terms_count_once() {
        let budget = Budget::new(Work::Exploring, 0, 1);
        let is_too_large = |different: usize| {
            in_fresh_context(&budget, || {
                let factor = |n: usize| Term::variable(&(n % different).to_string(), 64);
                let products = (0..60).map(|n| factor(n).multiply(&factor(n + 1)));
                let all = products.reduce(|all, next| all.xor(&next)).unwrap();
                assert_eq!(all.depth(), 1);
                all.is_too_large(&budget)
            })
        };
        assert!(is_too_large(60) && !is_too_large(3));
    }
}
