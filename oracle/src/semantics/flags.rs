//! The condition flags, and the branches that test them or a register.

use copyproof_mir::opcode::BranchOp;

use crate::value::{Bits, Value};

/// The place of the carry in NZCV.
pub(super) const CARRY: u8 = 1;

/// A sum with what the flags need of it. They cost more than the sum, and most sums have no use for them.
pub(super) struct Sum<B> {
    pub(super) result: Value<B>,
    addends: [Value<B>; 2],
    carry_in: Value<B>,
}

impl<B: Bits> Sum<B> {
    /// `a + b + carry`, or `a + !b + carry` to subtract. Without a carry, a plain sum or difference.
    pub(super) fn of(a: &Value<B>, b: &Value<B>, subtract: bool, carry: Option<&Value<B>>) -> Self {
        let b = if subtract { b.not() } else { b.clone() };
        let carry_in = carry.cloned().unwrap_or_else(|| Value::constant(1, subtract.into()));
        Self { result: a.add_with_carry(&b, &carry_in), addends: [a.clone(), b], carry_in }
    }

    pub(super) fn carry(&self) -> Value<B> {
        let [a, b] = self.addends.each_ref().map(|own| own.resize(own.width() + 1, false));
        a.add_with_carry(&b, &self.carry_in).sign()
    }

    pub(super) fn overflow(&self) -> Value<B> {
        let [a, b] = self.addends.each_ref().map(|own| own.sign().xor(&self.result.sign()));
        a.and(&b)
    }

    pub(super) fn flags(&self) -> Value<B> {
        sign_and_zero(&self.result).concat(&self.carry()).concat(&self.overflow())
    }
}

pub(super) fn of_logic<B: Bits>(result: &Value<B>) -> Value<B> {
    sign_and_zero(result).concat(&Value::zero(2))
}

fn sign_and_zero<B: Bits>(result: &Value<B>) -> Value<B> {
    result.sign().concat(&result.is_zero())
}

pub(super) fn is_taken<B: Bits>(op: BranchOp, immediate: u8, tested: &Value<B>) -> Value<B> {
    let (holds, inverted) = match op {
        BranchOp::Flags => {
            (even_condition(immediate / 2, tested), immediate % 2 == 1 && immediate != 15)
        }
        BranchOp::Zero { inverted } => (tested.is_zero(), inverted),
        BranchOp::BitZero { inverted } => (tested.bit(immediate).not(), inverted),
    };
    if inverted { holds.not() } else { holds }
}

/// EQ, HS, MI, VS, HI, GE, GT and AL. Each odd condition code but NV inverts the one before it.
fn even_condition<B: Bits>(pair: u8, flags: &Value<B>) -> Value<B> {
    let [v, c, z, n] = [0, CARRY, 2, 3].map(|bit| flags.bit(bit));
    match pair {
        0 => z,
        1 => c,
        2 => n,
        3 => v,
        4 => c.and(&z.not()),
        5 => n.xor(&v).not(),
        6 => n.xor(&v).or(&z).not(),
        _ => Value::constant(1, 1),
    }
}
