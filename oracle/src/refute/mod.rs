//! Looks for an input on which two functions differ.
//!
//! Chosen and random inputs come first, then one that is [`steer`]ed to where a proof failed, then
//! [`concolic`] search of all paths. Whatever proposes an input, it
//! counts only once the interpreter has replayed it as a [`Trial`].

mod concolic;
mod steer;
mod symbolic;
mod traced;

use std::sync::Arc;

use copyproof_mir::Operand;

pub(crate) use self::concolic::search;
pub(crate) use self::steer::steer;
use crate::budget::Budget;
use crate::execute::{
    Decoded, Difference, Inputs, Run, first_difference, interpret, interpret_after,
    rests_on_aliasing, rests_on_leeway,
};
use crate::machine::{Garbage, Program};

/// A function of up to so many instructions gets fuel for ten trips through all of them.
const LONG: usize = 2000;

/// The original and the result.
pub(crate) type Pair<'f> = [Program<'f>; 2];

/// Both functions, run in the interpreter on one input.
pub(crate) struct Trial {
    pub(crate) inputs: Inputs,
    pub(crate) runs: [Run; 2],
    pub(crate) difference: Option<Difference>,
}

impl Trial {
    pub(crate) fn run(pair: Pair, inputs: Inputs) -> Self {
        Self::run_decoded(&pair.map(Decoded::of), inputs)
    }

    fn run_decoded(code: &[Decoded; 2], inputs: Inputs) -> Self {
        let pair = code.each_ref().map(|side| side.program);
        let lengths = pair.map(|side| side.length());
        let before =
            interpret(&code[0], &inputs, 1000 + 10 * lengths[0].min(LONG) + 2 * lengths[0]);
        // Enough for any result that takes the original's path, unless it is far slower.
        let fuel = 16 * before.trace.steps + 2 * lengths[1] + 2000;
        let after = interpret_after(&before, &code[1], &inputs, fuel);
        let differs = |run: &Run| {
            first_difference(&before.trace, &run.trace, &inputs).filter(|_| !run.is_torn)
        };
        // Masks can lose track of a bit, so one that is undefined must also be wrong for some garbage.
        let is_wrong_with = |garbage| {
            differs(&interpret_after(
                &before,
                &Decoded::of(Program { garbage: Some(garbage), ..pair[1] }),
                &inputs,
                fuel,
            ))
            .is_some()
        };
        let fillings = [Garbage::Random(0), Garbage::Ones, Garbage::Zeros, Garbage::Random(1)];
        let is_exact = !after.trace.has_used_garbage || pair[1].is_blind;
        let functions = pair.map(|side| side.function);
        let difference = differs(&after)
            .filter(|_| is_exact || fillings.into_iter().any(is_wrong_with))
            .filter(|_| !rests_on_aliasing(functions, [&before.trace, &after.trace]))
            .filter(|_| !rests_on_leeway(pair, [&before.trace, &after.trace], &inputs));
        Self { inputs, runs: [before, after], difference }
    }

    pub(crate) fn charged_to(self, budget: &Budget) -> Self {
        budget.spend(20 + (self.runs[0].trace.steps + self.runs[1].trace.steps) / 2);
        self
    }
}

/// An endless series of trials, the same for the same seed.
pub(crate) fn trials(pair: Pair, seed: u64) -> impl Iterator<Item = Trial> {
    let (dictionary, code) = (dictionary(pair), pair.map(Decoded::of));
    (0..).map(move |trial| {
        Trial::run_decoded(&code, Inputs::for_trial(seed, trial, dictionary.clone()))
    })
}

/// The functions' immediates, and the values nearest to them as numbers and as bit positions.
fn dictionary(pair: Pair) -> Arc<[u64]> {
    let operands = pair[0].function.instructions().flat_map(|instruction| &instruction.operands);
    let near = |value: i64| {
        [
            value,
            value.wrapping_neg(),
            value.wrapping_add(1),
            value.wrapping_sub(1),
            1 << (value & 63),
        ]
    };
    operands.filter_map(Operand::imm).flat_map(near).map(|value| value as u64).collect()
}
