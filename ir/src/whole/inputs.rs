//! Chooses inputs: plain ones, edges, the function's own constants, and what a caller suggests.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::Whole;
use crate::instruction::{Name, Operand, Value};
use crate::run::Datum;
use crate::types::{I8, Type, mask, signed};

/// How many of the first inputs have nothing but the caller's hints or zeros.
pub(super) const PLAIN_INPUTS: usize = 2;

/// The first value of each of a program's input globals.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input(pub(super) Vec<(Name, Operand)>);

impl Input {
    /// The symbol and the bytes of each, given the address of any other symbol.
    pub fn bytes(&self, address_of: &dyn Fn(&str) -> Option<u64>) -> Vec<(&str, Vec<u8>)> {
        let encode = |Operand { ty, value }: &Operand| {
            let bytes = Datum::of(ty, value, address_of).and_then(|datum| datum.to_bytes(ty));
            bytes.into_iter().flatten().map(Option::unwrap_or_default).collect()
        };
        self.0.iter().map(|(name, operand)| (&**name, encode(operand))).collect()
    }

    /// How many globals it has.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The same with global number `index` all zero.
    pub fn zeroing(&self, index: usize) -> Self {
        let mut simpler = self.clone();
        simpler.0[index].1.value = Value::Zero;
        simpler
    }
}

struct Chooser {
    dice: Pcg64Mcg,
    /// Values that are likely to matter. Each that is chosen joins them, so that some inputs are equal.
    likely: Vec<u128>,
    /// The chance of one of those.
    liking: f64,
}

impl Whole {
    /// An endless series that is always the same. `hints` are values that may matter, such as those of a
    /// counterexample's registers.
    pub fn inputs(&self, hints: &[u128]) -> impl Iterator<Item = Input> + use<'_> {
        let mut likely = vec![0, 0, 1, 2, u128::MAX];
        likely.extend(hints);
        for operand in self.functions[0].operands().filter(|own| own.ty.bits() > 1) {
            if let Value::Bits(bits) = operand.value {
                likely.extend(
                    [-1, 0, 0, 1]
                        .map(|step| signed(bits, operand.ty.bits()).wrapping_add(step) as u128),
                );
            }
        }
        (0..).map(move |number: usize| {
            let mut chooser = Chooser {
                dice: Pcg64Mcg::seed_from_u64(number as u64),
                likely: if number < PLAIN_INPUTS { vec![number as u128] } else { likely.clone() },
                liking: if number < PLAIN_INPUTS { 1.0 } else { [0.2, 0.6, 0.9][number % 3] },
            };
            let choose = |(place, buffer): &(usize, Option<Operand>)| {
                let global = &self.globals[*place];
                let ty = global.initial.ty.clone();
                let value = match buffer {
                    Some(buffer) if number < PLAIN_INPUTS || chooser.dice.random_bool(0.8) => {
                        buffer.value.clone()
                    }
                    _ => chooser.value(&ty),
                };
                (global.name.clone(), Operand { ty, value })
            };
            Input(self.inputs.iter().map(choose).collect())
        })
    }
}

impl Chooser {
    fn value(&mut self, ty: &Type) -> Value {
        match ty {
            Type::Pointer => Value::Zero,
            Type::Array(count, element) if **element == I8 => {
                let words = std::iter::repeat_with(|| (self.bits(64) as u64).to_le_bytes());
                Value::Bytes(words.flatten().take(*count).collect())
            }
            _ if ty.count().is_some() => {
                Value::Members(ty.members().map(|own| self.value(own)).collect())
            }
            _ => Value::Bits(self.bits(ty.bits())),
        }
    }

    fn bits(&mut self, width: u32) -> u128 {
        let bits = match self.dice.random_range(0..6) {
            _ if self.dice.random_bool(self.liking) => {
                *self.likely.choose(&mut self.dice).expect("zero is there")
            }
            0 => 1 << self.dice.random_range(0..width),
            1 => mask(self.dice.random_range(0..=width)),
            2 => self.dice.random_range(0..16),
            _ => self.dice.random(),
        };
        if self.liking < 1.0 && width > 8 && self.likely.len() < 64 {
            self.likely.push(bits);
        }
        bits & mask(width)
    }
}
