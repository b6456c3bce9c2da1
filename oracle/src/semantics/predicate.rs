//! The little of SVE's predicates that has an exact meaning: enough to see that a PTEST repeats
//! the flags of the instruction before it.
//!
//! A test looks at 64 bits here, as it does for vectors of 512 bits. That speaks for every length.
//! These operations treat all elements alike, and a test looks at three: the first active one, the
//! last, and any one that is set. So two tests that differ at some length differ on six elements.

use crate::value::{Bits, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum PredicateOp {
    /// True for each element of so many bytes.
    AllTrue(u8),
    And,
    /// The flags of PTEST, from the governing predicate and the tested one.
    Test,
    /// The same, where only the flag of this bit is promised.
    TestFor(u8),
}

pub(super) fn evaluate<B: Bits>(op: PredicateOp, inputs: &[Value<B>]) -> Value<B> {
    match (op, inputs) {
        (PredicateOp::AllTrue(bytes), []) => Value::constant(128, u128::MAX / ((1 << bytes) - 1)),
        (PredicateOp::And, [a, b]) => a.and(b),
        (PredicateOp::Test, [active, tested]) => {
            let [active, tested] = [active, tested].map(|own| own.resize(64, false));
            let (active, tested) = (&active, &tested);
            let (set, clear) = (active.and(tested), active.and(&tested.not()));
            let first = set.and(&active.negate()).is_zero().not();
            // The two share no bit, so the greater has the last active element.
            let last = clear.less_than(&set, false);
            first.concat(&set.is_zero()).concat(&last.not()).concat(&Value::zero(1))
        }
        (PredicateOp::TestFor(bit), _) => {
            Value::undefined(4).insert(bit, &evaluate(PredicateOp::Test, inputs).bit(bit))
        }
        _ => unreachable!("{op:?} does not take {} inputs", inputs.len()),
    }
}
