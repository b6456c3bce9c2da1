//! Changes which input of a bitwise select is tied.

use std::cmp::Reverse;

use copyproof_mir::{Instruction, RegOperand};

use super::Mechanism;
use crate::mechanism::Counts;
use crate::{Fault, Options, select};

/// Ties the input whose copy is likeliest to be unneeded, if `instruction` offers a choice.
pub(super) fn tie_dying_input(instruction: &mut Instruction, options: &Options, counts: &Counts) {
    let Some(inputs) = select::inputs(instruction) else { return };
    let merit = |input: &RegOperand| merit(input, instruction.reg(0));
    let (role, best) = (inputs.iter().enumerate())
        .min_by_key(|(_, input)| Reverse(merit(input)))
        .expect("there are three inputs");
    if merit(best) <= merit(instruction.reg(select::TIED)) {
        return;
    }
    counts.fire(Mechanism::Commute);
    let old = instruction.opcode;
    select::tie(instruction, inputs, role);
    if !options.guards(Fault::CommuteKeepOpcode) {
        instruction.opcode = old;
    }
}

/// It is best if `input` needs no copy at all, and next best if it dies at its copy.
fn merit(input: &RegOperand, result: &RegOperand) -> (bool, bool) {
    let is_free = input.undef || (input.reg, input.sub) == (result.reg, result.sub);
    (is_free, !is_free && input.ends_value && input.virt().is_some())
}
