//! Counts how often each of a pass's mechanisms fires. One that generated functions never reach
//! is a defect in the pass or in the generator.

use std::cell::Cell;

/// Declares a pass's `Mechanism` enum and its `NAMES`, from lines of `Variant = "name": "what"`.
macro_rules! mechanisms {
    ($($variant:ident = $name:literal: $description:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        enum Mechanism {
            $(#[doc = $description] $variant,)*
        }

        pub(crate) const MECHANISMS: &[&str] = &[$($name),*];

        impl From<Mechanism> for usize {
            fn from(mechanism: Mechanism) -> usize {
                mechanism as usize
            }
        }
    };
}

pub(crate) use mechanisms;

/// The counts of one run of one pass, in the order of its mechanisms.
pub(crate) struct Counts(Vec<Cell<u32>>);

impl Counts {
    pub(crate) fn new(mechanisms: usize) -> Self {
        Self(vec![Cell::new(0); mechanisms])
    }

    pub(crate) fn fire(&self, mechanism: impl Into<usize>) {
        self.0[mechanism.into()].update(|count| count + 1);
    }

    pub(crate) fn into_vec(self) -> Vec<u32> {
        self.0.into_iter().map(Cell::into_inner).collect()
    }
}
