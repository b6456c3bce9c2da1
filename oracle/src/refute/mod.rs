//! Looks for an input on which two functions differ.
//!
//! Chosen and random inputs come first, then [`concolic`] search. Whatever proposes an input, it
//! counts only once the interpreter has replayed it as a [`Trial`].

mod concolic;
mod symbolic;

use std::sync::Arc;

use copyproof_mir::Operand;

pub(crate) use self::concolic::search;
use crate::execute::{Difference, Inputs, Run, first_difference, interpret, interpret_after};
use crate::machine::Program;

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
        let before = interpret(pair[0], &inputs, 1000 + 10 * length(pair[0]));
        // Enough for any result that takes the original's path, and far more besides.
        let fuel = (before.decisions.len() + 2) * length(pair[1]) + 8 * before.trace.steps;
        let after = interpret_after(&before, pair[1], &inputs, fuel + 2000);
        let difference = first_difference(&before.trace, &after.trace).filter(|_| !after.is_torn);
        Self { inputs, runs: [before, after], difference }
    }
}

/// The most steps that a path without a loop can take.
fn length(program: Program) -> usize {
    program.function.instruction_count() + program.function.blocks.len()
}

/// An endless series of trials, the same for the same seed.
pub(crate) fn trials(pair: Pair, seed: u64) -> impl Iterator<Item = Trial> {
    let dictionary = dictionary(pair);
    (0..).map(move |trial| Trial::run(pair, Inputs::for_trial(seed, trial, dictionary.clone())))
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
