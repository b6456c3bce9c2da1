//! Arithmetic on one lane. Unless it says otherwise, `None` is poison.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use crate::instruction::{Binary, Cast, Flag, Predicate, Update};
use crate::types::{Type, mask, signed};

/// The wrapped result, and whether it overflows as unsigned and as signed.
pub(super) fn overflowing(op: Binary, bits: u32, a: u128, b: u128) -> (u128, [bool; 2]) {
    let (x, y) = (signed(a, bits), signed(b, bits));
    let (wrapped, unsigned, exact) = match op {
        Binary::Add => (a.wrapping_add(b), a.checked_add(b), x.checked_add(y)),
        Binary::Sub => (a.wrapping_sub(b), a.checked_sub(b), x.checked_sub(y)),
        _ => (a.wrapping_mul(b), a.checked_mul(b), x.checked_mul(y)),
    };
    let wrapped = wrapped & mask(bits);
    (wrapped, [unsigned != Some(wrapped), exact != Some(signed(wrapped, bits))])
}

/// The outer `None` is undefined behaviour.
pub(super) fn binary(
    op: Binary,
    ty: &Type,
    flags: &[Flag],
    inputs: &[Option<u128>],
) -> Option<Option<u128>> {
    use Binary::*;
    let bits = ty.bits();
    if matches!(op, Udiv | Urem | Sdiv | Srem) {
        let (dividend, divisor) = (inputs[0], inputs[1].filter(|divisor| *divisor != 0)?);
        let may_overflow =
            divisor == mask(bits) && dividend.is_none_or(|own| own == 1 << (bits - 1));
        if matches!(op, Sdiv | Srem) && may_overflow {
            return None;
        }
    }
    let Some((a, b)) = inputs[0].zip(inputs[1]) else { return Some(None) };
    if matches!(op, Shl | Lshr | Ashr) && b >= bits.into() {
        return Some(None);
    }
    let (x, y) = (signed(a, bits), signed(b, bits));
    let (result, broken): (u128, &[(Flag, bool)]) = match op {
        Add | Sub | Mul => {
            let (result, [unsigned, signed]) = overflowing(op, bits, a, b);
            (result, &[(Flag::Nuw, unsigned), (Flag::Nsw, signed)])
        }
        Shl => {
            let result = a << b & mask(bits);
            (result, &[(Flag::Nuw, result >> b != a), (Flag::Nsw, signed(result, bits) >> b != x)])
        }
        Lshr => (a >> b, &[(Flag::Exact, a >> b << b != a)]),
        Ashr => ((x >> b) as u128, &[(Flag::Exact, a >> b << b != a)]),
        Udiv => (a / b, &[(Flag::Exact, a % b != 0)]),
        Sdiv => ((x / y) as u128, &[(Flag::Exact, x % y != 0)]),
        Urem => (a % b, &[]),
        Srem => ((x % y) as u128, &[]),
        And => (a & b, &[]),
        Or => (a | b, &[(Flag::Disjoint, a & b != 0)]),
        Xor => (a ^ b, &[]),
        Fadd | Fsub | Fmul | Fdiv => return Some(float_binary(op, bits, a, b)),
    };
    let is_poison = broken.iter().any(|(flag, is_broken)| *is_broken && flags.contains(flag));
    Some((!is_poison).then_some(result & mask(bits)))
}

/// A `double` has enough bits that rounding its result again gives the right `float`.
fn float_binary(op: Binary, bits: u32, a: u128, b: u128) -> Option<u128> {
    let (a, b) = (decode(a, bits)?, decode(b, bits)?);
    let result = match op {
        Binary::Fadd => a + b,
        Binary::Fsub => a - b,
        Binary::Fmul => a * b,
        _ => a / b,
    };
    encode(result, bits)
}

/// A `half` is only ever moved.
fn decode(value: u128, bits: u32) -> Option<f64> {
    match bits {
        32 => Some(f32::from_bits(value as u32).into()),
        64 => Some(f64::from_bits(value as u64)),
        _ => None,
    }
}

fn encode(value: f64, bits: u32) -> Option<u128> {
    match bits {
        _ if value.is_nan() => None,
        32 => Some((value as f32).to_bits().into()),
        64 => Some(value.to_bits().into()),
        _ => None,
    }
}

pub(super) fn compare(how: Predicate, ty: &Type, inputs: &[u128]) -> Option<u128> {
    use Predicate::*;
    let (a, b, bits) = (inputs[0], inputs[1], ty.bits());
    let order = match (ty, how) {
        (Type::Float(_), _) => decode(a, bits)?.partial_cmp(&decode(b, bits)?),
        (_, Sgt | Sge | Slt | Sle) => Some(signed(a, bits).cmp(&signed(b, bits))),
        _ => Some(a.cmp(&b)),
    };
    let accepted: &[Ordering] = match how {
        Eq | Oeq | Ueq => &[Equal],
        Ne | One | Une => &[Less, Greater],
        Ugt | Sgt | Ogt => &[Greater],
        Uge | Sge | Oge => &[Greater, Equal],
        Ult | Slt | Olt => &[Less],
        Ule | Sle | Ole => &[Less, Equal],
        Ord => &[Less, Equal, Greater],
        Uno => &[],
    };
    let accepts_nan = matches!(how, Ueq | Une | Ugt | Uge | Ult | Ule | Uno);
    Some(order.map_or(accepts_nan, |order| accepted.contains(&order)).into())
}

pub(super) fn cast(how: Cast, [from, to]: [&Type; 2], flags: &[Flag], value: u128) -> Option<u128> {
    let (old, new) = (from.bits(), to.bits());
    let (number, kept) = (signed(value, old), value & mask(new));
    let is_poison = flags.contains(&Flag::Nneg) && number < 0
        || flags.contains(&Flag::Nuw) && kept != value
        || flags.contains(&Flag::Nsw) && signed(kept, new) != number;
    match how {
        _ if is_poison => None,
        Cast::Sext => Some(number as u128 & mask(new)),
        Cast::Fpext | Cast::Fptrunc => encode(decode(value, old)?, new),
        Cast::Sitofp if new == 32 => encode((number as f32).into(), new),
        Cast::Uitofp if new == 32 => encode((value as f32).into(), new),
        Cast::Sitofp => encode(number as f64, new),
        Cast::Uitofp => encode(value as f64, new),
        Cast::Fptosi => {
            let (whole, limit) = (decode(value, old)?.trunc(), f64::from(new - 1).exp2());
            (-limit..limit).contains(&whole).then_some(whole as i128 as u128 & mask(new))
        }
        Cast::Fptoui => {
            let whole = decode(value, old)?.trunc();
            (0.0..f64::from(new).exp2()).contains(&whole).then_some(whole as u128)
        }
        Cast::Trunc | Cast::Zext | Cast::Bitcast | Cast::Ptrtoint | Cast::Inttoptr => Some(kept),
    }
}

pub(super) fn update(op: Update, bits: u32, old: u128, value: u128) -> u128 {
    let key = |own: &u128| signed(*own, bits);
    let result = match op {
        Update::Xchg => value,
        Update::Add => old.wrapping_add(value),
        Update::Sub => old.wrapping_sub(value),
        Update::And => old & value,
        Update::Nand => !(old & value),
        Update::Or => old | value,
        Update::Xor => old ^ value,
        Update::Max => std::cmp::max_by_key(old, value, key),
        Update::Min => std::cmp::min_by_key(old, value, key),
        Update::Umax => old.max(value),
        Update::Umin => old.min(value),
    };
    result & mask(bits)
}
