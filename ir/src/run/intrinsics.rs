//! LLVM's intrinsics for integers, memory and named registers.

use super::scalar::{overflowing, update};
use super::{Datum, Machine};
use crate::instruction::{Binary, Instruction, Update, Value};
use crate::types::{mask, signed};

impl Machine<'_> {
    /// `name` follows `llvm.`.
    pub(super) fn intrinsic(
        &mut self,
        name: &str,
        call: &Instruction,
        inputs: &[Datum],
    ) -> Option<Datum> {
        let words: Vec<_> = name.split('.').collect();
        let first = call.operands.first()?;
        let (bits, address) = (first.ty.scalar().bits(), |own: &Datum| Some(own.bits()? as u64));
        match (&words[..], inputs) {
            (["aarch64", "neon", name, ..], _) => self.neon(name, call, inputs),
            (["read_register" | "read_volatile_register" | "write_register", ..], _) => {
                let Value::Register(register) = &first.value else { return None };
                let content = self.registers.entry(register.clone()).or_insert(Datum::Poison);
                inputs.get(1).into_iter().for_each(|written| content.clone_from(written));
                Some(content.clone())
            }
            (["lifetime", edge, ..], [.., object]) => {
                self.memory.set_alive(address(object)?, *edge == "start").map(|()| Datum::Poison)
            }
            (["memset", ..], [to, byte, count, _]) => {
                let count =
                    self.memory.read(address(to)?)?.get(..count.bits()?.try_into().ok()?)?.len();
                let bytes = vec![byte.bits().map(|own| own as u8); count];
                self.memory.write(address(to)?, &bytes).map(|()| Datum::Poison)
            }
            ([kind @ ("memcpy" | "memmove"), ..], [to, from, count, _]) => {
                let (to, from, count) = (address(to)?, address(from)?, address(count)?);
                let bytes = self.memory.read(from)?.get(..count as usize)?.to_vec();
                let overlaps = *kind == "memcpy" && (1..count).contains(&to.abs_diff(from));
                (!overlaps).then(|| self.memory.write(to, &bytes))?.map(|()| Datum::Poison)
            }
            ([name, "with", "overflow", ..], _) => {
                let (is_signed, op) = (name.starts_with('s'), name.get(1..)?.parse().ok()?);
                let part = |index| {
                    Datum::by_defined_lanes(inputs, |own| {
                        let (result, overflows) = overflowing(op, bits, own[0], own[1]);
                        Some([result, overflows[usize::from(is_signed)].into()][index])
                    })
                };
                Some(Datum::Members(vec![part(0)?, part(1)?]))
            }
            ([name @ ("sadd" | "uadd" | "ssub" | "usub"), "sat", ..], _) => {
                let op = name[1..].parse().ok()?;
                Datum::by_defined_lanes(inputs, |own| {
                    Some(saturating(op, name.starts_with('s'), bits, own))
                })
            }
            (["vector", "reduce", name, ..], [vector]) => {
                let op = extremum(name).or(name.parse().ok())?;
                let mut lanes = vector.members().iter().map(Datum::bits);
                let first = lanes.next()?;
                Some(lanes.fold(first, |all, own| Some(update(op, bits, all?, own?))).into())
            }
            ([name, ..], _) => {
                let compute = of_one_lane(name, bits)?;
                Datum::by_defined_lanes(inputs, |own| Some(compute(own)? & mask(bits)))
            }
            _ => None,
        }
    }
}

fn extremum(name: &str) -> Option<Update> {
    match name {
        "smax" => Some(Update::Max),
        "smin" => Some(Update::Min),
        "umax" => Some(Update::Umax),
        "umin" => Some(Update::Umin),
        _ => None,
    }
}

fn saturating(op: Binary, is_signed: bool, bits: u32, inputs: &[u128]) -> u128 {
    match (overflowing(op, bits, inputs[0], inputs[1]), is_signed) {
        ((_, [true, _]), false) => {
            if op == Binary::Add {
                mask(bits)
            } else {
                0
            }
        }
        ((_, [_, true]), true) => mask(bits - 1) + u128::from(signed(inputs[0], bits) < 0),
        ((result, _), _) => result,
    }
}

type Lane = Box<dyn Fn(&[u128]) -> Option<u128>>;

/// The second input of `abs`, `ctlz` and `cttz` makes one value poison.
fn of_one_lane(name: &str, bits: u32) -> Option<Lane> {
    let spare = 128 - bits;
    let unless =
        |own: &[u128], value: u128| (own[0] != value || own.get(1) == Some(&0)).then_some(own[0]);
    let funnel = move |own: &[u128], by: u32| {
        Some(own[0].unbounded_shl(by) | own.get(1)?.unbounded_shr(bits - by))
    };
    let amount = move |own: &[u128]| Some((own.get(2)? % u128::from(bits)) as u32);
    Some(match name {
        "abs" => {
            Box::new(move |own| Some(signed(unless(own, 1 << (bits - 1))?, bits).unsigned_abs()))
        }
        "ctlz" => Box::new(move |own| Some((unless(own, 0)?.leading_zeros() - spare).into())),
        "cttz" => Box::new(move |own| Some(unless(own, 0)?.trailing_zeros().min(bits).into())),
        "ctpop" => Box::new(|own| Some(own[0].count_ones().into())),
        "bswap" => Box::new(move |own| Some(own[0].swap_bytes() >> spare)),
        "bitreverse" => Box::new(move |own| Some(own[0].reverse_bits() >> spare)),
        "fabs" => Box::new(move |own| Some(own[0] & mask(bits - 1))),
        "fshl" => Box::new(move |own| funnel(own, amount(own)?)),
        "fshr" => Box::new(move |own| funnel(own, bits - amount(own)?)),
        _ => {
            let op = extremum(name)?;
            Box::new(move |own| Some(update(op, bits, own[0], *own.get(1)?)))
        }
    })
}
