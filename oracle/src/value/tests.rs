//! Checks every operation on every partly undefined three-bit operand.

use copyproof_mir::opcode::ShiftOp;

use super::{Bits, Concrete, Value};

type V = Value<Concrete>;
type Binary = fn(&V, &V) -> V;

const WIDTH: u8 = 3;

/// Operations that leave a bit undefined only if the hardware could give it either value.
const EXACT: &[(&str, Binary)] = &[
    ("and", V::and),
    ("or", V::or),
    ("xor", V::xor),
    ("add", V::add),
    ("subtract", V::subtract),
    ("carry", |a, b| a.add_with_carry(&V::constant(WIDTH, 3), &b.bit(0))),
    ("is_zero", |a, _| a.is_zero()),
    ("below", |a, b| a.less_than(b, false)),
    ("less", |a, b| a.less_than(b, true)),
    ("choose", |a, b| a.bit(0).choose(&a.extract(1, 2), &b.extract(1, 2))),
    ("extend", |a, _| a.resize(5, true)),
];

const APPROXIMATE: &[(&str, Binary)] = &[
    ("multiply", V::multiply),
    ("divide", V::divide),
    ("absolute", |a, _| a.absolute()),
    ("shift", |a, b| a.shift_by(ShiftOp::SignedRight, b)),
    ("poison", |a, b| a.poisoned_by(&b.bit(0))),
];

fn values() -> impl Iterator<Item = V> + Clone {
    let pairs = (0..8).flat_map(|bits| (0..8).map(move |mask| (bits, mask)));
    let canonical = pairs.filter(|(bits, mask)| bits & mask == 0);
    canonical.map(|(bits, mask)| {
        V::new(Concrete::constant(WIDTH, bits), Concrete::constant(WIDTH, mask))
    })
}

fn refinements(of: &V) -> impl Iterator<Item = V> + Clone {
    values().filter(|value| of.lost_in(value).value == 0)
}

fn results_when_refined(operation: Binary, a: &V, b: &V) -> Vec<V> {
    refinements(a).flat_map(|a| refinements(b).map(move |b| operation(&a, &b))).collect()
}

#[test]
fn every_operation_is_monotone() {
    for (name, operation) in EXACT.iter().chain(APPROXIMATE) {
        for (a, b) in values().flat_map(|a| values().map(move |b| (a.clone(), b))) {
            let result = operation(&a, &b);
            for refined in results_when_refined(*operation, &a, &b) {
                assert_eq!(result.lost_in(&refined).value, 0, "{name} of {a:?} and {b:?}");
            }
        }
    }
}

#[test]
fn exact_operations_spread_no_further_than_hardware() {
    for (name, operation) in EXACT {
        for (a, b) in values().flat_map(|a| values().map(move |b| (a.clone(), b))) {
            let possible = results_when_refined(*operation, &a, &b);
            let ever =
                |bits: fn(&V) -> u128| possible.iter().fold(0, |all, value| all | bits(value));
            let varies = ever(|value| value.bits.value) & ever(|value| value.not().bits.value);
            assert_eq!(operation(&a, &b).undefined.value, varies, "{name} of {a:?} and {b:?}");
        }
    }
}
