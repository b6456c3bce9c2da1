//! The values that a function finds in its registers and memory, and gets from its callees.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::Arc;

use copyproof_mir::Unit;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::machine::Place;

/// One complete environment. Whatever isn't set explicitly follows from the seed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Inputs {
    seed: u64,
    style: Style,
    /// Values worth trying, taken from the functions' immediates.
    dictionary: Arc<[u64]>,
    pub(crate) arguments: FxHashMap<Unit, u128>,
    /// By the number of calls so far, and the address.
    pub(crate) memory: FxHashMap<(u32, u64), u8>,
    /// By the number of calls so far, this one included. For a way, that is the number of forks.
    pub(crate) results: FxHashMap<(u32, Place), u128>,
    /// What an opaque instruction gives, by what it would give otherwise.
    pub(crate) made_up: FxHashMap<u128, u128>,
    /// The branches that go against their condition, by how many run before each. With any, this is no
    /// longer an input that a program could have.
    pub(crate) forced: BTreeSet<usize>,
}

#[derive(Clone, Copy, Debug, Default)]
enum Style {
    /// Every value differs from every other, which shows a wrong register best.
    #[default]
    Random,
    /// Edge values and the dictionary's, which reach the rarer side of a branch.
    Edges,
    /// 0 to 3, which makes comparisons come out equal and loops end.
    Small,
}

const EDGES: [u64; 12] = [
    0,
    1,
    u64::MAX,
    0x7f,
    0x80,
    0x7fff_ffff,
    0x8000_0000,
    0xffff_ffff,
    1 << 32,
    i64::MAX as u64,
    1 << 63,
    0xffff_ffff_0000_0000,
];

impl Inputs {
    /// The environment for trial number `trial`. The styles take turns.
    pub(crate) fn for_trial(seed: u64, trial: u64, dictionary: Arc<[u64]>) -> Self {
        let style = [Style::Random, Style::Edges, Style::Small, Style::Edges][trial as usize % 4];
        Self { seed: mix(seed ^ mix(trial)), style, dictionary, ..Self::default() }
    }

    pub(crate) fn argument(&self, unit: Unit) -> u128 {
        self.arguments.get(&unit).copied().unwrap_or_else(|| match unit {
            Unit::SP => u128::from(mix(self.seed) >> 17 & !15),
            _ => self.wide(unit),
        })
    }

    pub(crate) fn result(&self, calls: u32, place: Place) -> u128 {
        self.results.get(&(calls, place)).copied().unwrap_or_else(|| self.wide((calls, place)))
    }

    /// The eight bytes from address `8 * word`.
    pub(super) fn memory_word(&self, calls: u32, word: u64) -> u64 {
        let mut bytes = self.word((calls, word)).to_le_bytes();
        for (offset, byte) in (0..).zip(&mut bytes).take_while(|_| !self.memory.is_empty()) {
            *byte = *self.memory.get(&(calls, 8 * word + offset)).unwrap_or(byte);
        }
        u64::from_le_bytes(bytes)
    }

    /// A 128-bit value that depends on `key` alone.
    pub(crate) fn wide(&self, key: impl Hash) -> u128 {
        u128::from(self.word((&key, true))) << 64 | u128::from(self.word((&key, false)))
    }

    /// The same, but never an edge value: two keys must not meet by chance.
    pub(super) fn random(&self, key: impl Hash) -> u128 {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one((self.seed, key));
        u128::from(mix(hash)) << 64 | u128::from(hash)
    }

    fn word(&self, key: impl Hash) -> u64 {
        let random = mix(self.seed ^ mix(FxBuildHasher.hash_one(key)));
        let pick = |values: &[u64]| values[(random >> 8) as usize % values.len()];
        match (self.style, random % 4) {
            (Style::Random, _) => random,
            (Style::Small, small) => small,
            (Style::Edges, 0) => mix(random),
            (Style::Edges, 1) if !self.dictionary.is_empty() => pick(&self.dictionary),
            (Style::Edges, _) => pick(&EDGES),
        }
    }
}

/// The finaliser of SplitMix64.
fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}
