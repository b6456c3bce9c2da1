//! Changes which input of a bitwise select is tied.
//!
//! BSL, BIT and BIF all compute `mask & set | !mask & clear`, and each ties another of the three.
//! They are the only opcodes in the table whose tied input can trade places.

use std::cmp::Reverse;

use copyproof_mir::opcode::VectorKind;
use copyproof_mir::{Instruction, Opcode, Operation, RegOperand};

use super::Mechanism;
use crate::mechanism::Counts;
use crate::{Fault, Options};

/// One of the three instructions.
struct Select {
    stem: &'static str,
    kind: VectorKind,
    /// The places of the operands `mask`, `set` and `clear`.
    places: [usize; 3],
}

const TIED: usize = 1;

/// In the order of the inputs that they tie.
const SELECTS: [Select; 3] = [
    Select { stem: "BSL", kind: VectorKind::BitSelect, places: [TIED, 2, 3] },
    Select { stem: "BIF", kind: VectorKind::BitInsert { invert: true }, places: [3, TIED, 2] },
    Select { stem: "BIT", kind: VectorKind::BitInsert { invert: false }, places: [3, 2, TIED] },
];

/// Ties the input whose copy is likeliest to be unneeded, if `instruction` offers a choice.
pub(super) fn tie_dying_input(instruction: &mut Instruction, options: &Options, counts: &Counts) {
    let Operation::Vector(op) = instruction.operation() else { return };
    let Some(old) = SELECTS.iter().find(|select| select.kind == op.kind) else { return };
    let inputs = old.places.map(|place| *instruction.reg(place));
    let merit = |input: &RegOperand| merit(input, instruction.reg(0));
    let (best, new) = (inputs.iter().zip(&SELECTS))
        .min_by_key(|(input, _)| Reverse(merit(input)))
        .expect("there are three inputs");
    if merit(best) <= merit(instruction.reg(TIED)) {
        return;
    }
    counts.fire(Mechanism::Commute);
    if options.guards(Fault::CommuteKeepOpcode) {
        instruction.opcode = Opcode::named(&instruction.name().replace(old.stem, new.stem));
    }
    for (place, input) in new.places.into_iter().zip(inputs) {
        *instruction.reg_mut(place) = input;
    }
}

/// It is best if `input` needs no copy at all, and next best if it dies at its copy.
fn merit(input: &RegOperand, result: &RegOperand) -> (bool, bool) {
    let is_free = input.undef || (input.reg, input.sub) == (result.reg, result.sub);
    (is_free, !is_free && input.ends_value && input.virt().is_some())
}
