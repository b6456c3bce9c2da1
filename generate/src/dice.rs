//! Turns input bytes into choices.

use arbitrary::Unstructured;

/// The choices of one step of generation.
///
/// Every step takes the same number of bytes, however many choices it makes. A changed byte so
/// alters its own step, and leaves all later steps the bytes that they had.
pub(crate) struct Dice {
    record: [u8; Self::RECORD],
    rolled: usize,
    /// Supplies the choices that outnumber the record's bytes.
    overflow: u64,
}

impl Dice {
    pub(crate) const RECORD: usize = 16;

    /// Takes the next record. Exhausted input reads as zeros.
    pub(crate) fn take(u: &mut Unstructured) -> Self {
        let mut record = [0; Self::RECORD];
        u.fill_buffer(&mut record).expect("short input is padded");
        let whole = u128::from_le_bytes(record);
        Self { record, rolled: 0, overflow: whole as u64 ^ (whole >> 64) as u64 }
    }

    /// Choices that follow from the next record, which stays for its own step.
    pub(crate) fn peek(u: &Unstructured) -> Self {
        let next = u.peek_bytes(Self::RECORD).unwrap_or_default();
        Self { rolled: Self::RECORD, ..Self::take(&mut Unstructured::new(next)) }
    }

    pub(crate) fn byte(&mut self) -> u8 {
        self.rolled += 1;
        self.record.get(self.rolled - 1).copied().unwrap_or_else(|| {
            self.overflow = self.overflow.wrapping_mul(0xd134_2543_de82_ef95).wrapping_add(1);
            (self.overflow >> 56) as u8
        })
    }

    pub(crate) fn word(&mut self) -> u64 {
        u64::from_le_bytes(std::array::from_fn(|_| self.byte()))
    }

    /// A number below `limit`, which must be from 1 to 65,536.
    pub(crate) fn below(&mut self, limit: usize) -> usize {
        let high = usize::from(self.byte()) << 8;
        let low = if limit > 64 { usize::from(self.byte()) } else { 0 };
        ((high | low) * limit) >> 16
    }

    /// A number from `min` to `max`, both included.
    pub(crate) fn between(&mut self, min: u8, max: u8) -> u8 {
        min + self.below(usize::from(max - min) + 1) as u8
    }

    /// True `percent` times in a hundred. A zero byte is false, unless `percent` is 100.
    pub(crate) fn chance(&mut self, percent: u8) -> bool {
        usize::from(!self.byte()) * 100 / 256 < usize::from(percent)
    }

    /// One of `options`, which must not be empty.
    pub(crate) fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }
}
