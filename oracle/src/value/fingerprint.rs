//! Bit vectors as hashes of the formulas that make them.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::{Bits, Concrete};

/// Two are equal only if the same operations made them from the same constants and variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fingerprint {
    Constant(Concrete),
    Formula { hash: [u64; 2], width: u8 },
}

impl Fingerprint {
    pub(crate) fn variable(number: usize, width: u8) -> Self {
        Self::formula(("variable", number), width)
    }

    fn formula(parts: impl Hash, width: u8) -> Self {
        let mut hasher = DefaultHasher::new();
        (parts, width).hash(&mut hasher);
        let first = hasher.finish();
        hasher.write_u8(1);
        Self::Formula { hash: [first, hasher.finish()], width }
    }

    fn unary(&self, name: impl Hash, width: u8, fold: impl Fn(&Concrete) -> Concrete) -> Self {
        match self {
            Self::Constant(number) => Self::Constant(fold(number)),
            Self::Formula { .. } => Self::formula((name, self), width),
        }
    }

    fn binary(
        &self,
        other: &Self,
        (name, width): (&str, u8),
        fold: fn(&Concrete, &Concrete) -> Concrete,
    ) -> Self {
        match (self, other) {
            (Self::Constant(a), Self::Constant(b)) => Self::Constant(fold(a, b)),
            _ => Self::formula((name, self, other), width),
        }
    }
}

impl Bits for Fingerprint {
    fn constant(width: u8, value: u128) -> Self {
        Self::Constant(Concrete::constant(width, value))
    }

    fn as_constant(&self) -> Option<u128> {
        if let Self::Constant(number) = self { Some(number.value) } else { None }
    }

    fn width(&self) -> u8 {
        match self {
            Self::Constant(number) => number.width(),
            Self::Formula { width, .. } => *width,
        }
    }

    fn extract(&self, lowest: u8, width: u8) -> Self {
        self.unary(("extract", lowest), width, |own| own.extract(lowest, width))
    }

    fn concat(&self, low: &Self) -> Self {
        self.binary(low, ("concat", self.width() + low.width()), Concrete::concat)
    }

    fn sign_extend(&self, width: u8) -> Self {
        self.unary("sign extend", width, |own| own.sign_extend(width))
    }

    fn not(&self) -> Self {
        self.unary("not", self.width(), Concrete::not)
    }

    fn and(&self, other: &Self) -> Self {
        self.binary(other, ("and", self.width()), Concrete::and)
    }

    fn or(&self, other: &Self) -> Self {
        self.binary(other, ("or", self.width()), Concrete::or)
    }

    fn xor(&self, other: &Self) -> Self {
        self.binary(other, ("xor", self.width()), Concrete::xor)
    }

    fn add(&self, other: &Self) -> Self {
        self.binary(other, ("add", self.width()), Concrete::add)
    }

    fn multiply(&self, other: &Self) -> Self {
        self.binary(other, ("multiply", self.width()), Concrete::multiply)
    }

    fn divide(&self, other: &Self) -> Self {
        self.binary(other, ("divide", self.width()), Concrete::divide)
    }

    fn is_nonzero(&self) -> Self {
        self.unary("is nonzero", 1, Concrete::is_nonzero)
    }

    fn below(&self, other: &Self) -> Self {
        self.binary(other, ("below", 1), Concrete::below)
    }

    fn choose(&self, then: &Self, otherwise: &Self) -> Self {
        match self.as_constant() {
            Some(0) => *otherwise,
            Some(_) => *then,
            None => Self::formula(("choose", self, then, otherwise), then.width()),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn formulas_that_differ_in_anything_have_different_fingerprints() {
        let [a, b] = [0, 1].map(|number| Fingerprint::variable(number, 8));
        let [one, two] = [1, 2].map(|value| Fingerprint::constant(8, value));
        let mut all = vec![a, b, one, a.not(), a.extract(0, 4), a.extract(1, 4), a.extract(0, 5)];
        all.extend([a.sign_extend(9), a.sign_extend(10), a.is_nonzero()]);
        for (x, y) in [(a, b), (b, a), (a, one), (a, two)] {
            all.extend([x.and(&y), x.or(&y), x.xor(&y), x.add(&y), x.multiply(&y), x.divide(&y)]);
            all.extend([x.concat(&y), x.below(&y), a.is_nonzero().choose(&x, &y)]);
        }
        assert_eq!(all.iter().collect::<HashSet<_>>().len(), all.len());
        assert_eq!(a.add(&one), a.add(&one));
    }
}
