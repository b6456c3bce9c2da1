//! All of memory in a concrete run: what the inputs say, under what has been stored since the
//! latest call.

use rustc_hash::FxHashMap;

use super::Inputs;

#[derive(Default)]
pub(crate) struct Memory {
    pub(crate) calls: u32,
    /// By address over eight. Each word has its bits and its mask of undefined ones.
    stored: FxHashMap<u64, [u64; 2]>,
}

/// The part of an access that lies in one aligned word.
struct Part {
    word: u64,
    /// Its lowest bit in the word and in the value.
    lowest: [u32; 2],
    /// Its bits in the word.
    mask: u64,
}

impl Memory {
    pub(crate) fn call(&mut self) {
        self.calls += 1;
        self.stored.clear();
    }

    #[cfg(feature = "unicorn")]
    pub(crate) fn reset(&mut self) {
        self.calls = 0;
        self.stored.clear();
    }

    /// The bits of up to sixteen bytes, and those of them that are undefined.
    pub(crate) fn read(&self, inputs: &Inputs, start: u64, bytes: u8) -> [u128; 2] {
        parts(start, bytes).fold([0; 2], |all, Part { word, lowest, mask }| {
            let stored = self.stored.get(&word).copied();
            let held = stored.unwrap_or_else(|| [inputs.memory_word(self.calls, word), 0]);
            [0, 1].map(|at| all[at] | u128::from((held[at] & mask) >> lowest[0]) << lowest[1])
        })
    }

    pub(crate) fn write(&mut self, inputs: &Inputs, start: u64, bytes: u8, value: [u128; 2]) {
        for Part { word, lowest, mask } in parts(start, bytes) {
            let initial = || [inputs.memory_word(self.calls, word), 0];
            for (held, new) in self.stored.entry(word).or_insert_with(initial).iter_mut().zip(value)
            {
                *held = *held & !mask | ((new >> lowest[1]) as u64) << lowest[0] & mask;
            }
        }
    }
}

fn parts(start: u64, bytes: u8) -> impl Iterator<Item = Part> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let address = start.wrapping_add(u64::from(done));
        let skipped = (address % 8) as u32;
        let count = Some((u32::from(bytes) - done).min(8 - skipped)).filter(|count| *count > 0)?;
        let mask = u64::MAX >> (64 - 8 * count) << (8 * skipped);
        let part = Part { word: address / 8, lowest: [8 * skipped, 8 * done], mask };
        done += count;
        Some(part)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_access_is_its_bytes_at_any_alignment_and_across_zero() {
        let (inputs, value) = (Inputs::default(), [u128::MAX / 241, u128::MAX / 239]);
        for start in (-20..8).map(|start: i64| start as u64) {
            let (mut whole, mut bytewise) = (Memory::default(), Memory::default());
            whole.write(&inputs, start, 16, value);
            for offset in 0..16 {
                let byte = value.map(|part| part >> (8 * offset));
                bytewise.write(&inputs, start.wrapping_add(offset), 1, byte);
            }
            assert_eq!((&whole.stored, whole.read(&inputs, start, 16)), (&bytewise.stored, value));
            for outside in [start.wrapping_sub(1), start.wrapping_add(16)] {
                let untouched = Memory::default().read(&inputs, outside, 1);
                assert_eq!(whole.read(&inputs, outside, 1), untouched);
            }
        }
    }
}
