//! The bitwise selects, which are the only opcodes in the table whose tied input can trade places.
//!
//! BSL, BIT and BIF all compute `mask & set | !mask & clear`, and each ties another of the three.

use copyproof_mir::opcode::VectorKind;
use copyproof_mir::{Instruction, Opcode, Operation, RegOperand};

/// The place of the tied input.
pub(crate) const TIED: usize = 1;

/// The inputs `mask`, `set` and `clear`, if `instruction` is a select.
pub(crate) fn inputs(instruction: &Instruction) -> Option<[RegOperand; 3]> {
    let Operation::Vector(op) = instruction.operation() else { return None };
    let form = FORMS.iter().find(|form| form.kind == op.kind)?;
    Some(form.places.map(|place| *instruction.reg(place)))
}

/// Turns a select with these `inputs` into the form that ties `inputs[role]`.
pub(crate) fn tie(select: &mut Instruction, inputs: [RegOperand; 3], role: usize) {
    let Form { stem, places, .. } = FORMS[role];
    select.opcode = Opcode::named(&format!("{stem}{}", &select.name()[stem.len()..]));
    for (place, input) in places.into_iter().zip(inputs) {
        *select.reg_mut(place) = input;
    }
}

struct Form {
    stem: &'static str,
    kind: VectorKind,
    /// The places of the operands `mask`, `set` and `clear`.
    places: [usize; 3],
}

/// In the order of the inputs that they tie.
const FORMS: [Form; 3] = [
    Form { stem: "BSL", kind: VectorKind::BitSelect, places: [TIED, 2, 3] },
    Form { stem: "BIF", kind: VectorKind::BitInsert { invert: true }, places: [3, TIED, 2] },
    Form { stem: "BIT", kind: VectorKind::BitInsert { invert: false }, places: [3, 2, TIED] },
];
