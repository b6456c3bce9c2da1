//! Links one of llc's object files by itself, and runs it in Unicorn.

use std::collections::HashMap;

use copyproof_oracle::Image;
use object::elf::*;
use object::{
    Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionFlags,
};

const PAGE: usize = 4096;
const LARGEST: u64 = 16 << 20;

/// The functions that llc may call by itself, as loops that count `x2` down. Any other call faults.
const LIBRARY: [(&str, &[u32]); 2] = [
    // cbz x2, end; sub x2, x2, #1; strb w1, [x0, x2]; b start; ret
    ("memset", &[0xb400_0082, 0xd100_0442, 0x3822_6801, 0x17ff_fffd, 0xd65f_03c0]),
    // cbz x2, end; sub x2, x2, #1; ldrb w3, [x1, x2]; strb w3, [x0, x2]; b start; ret
    ("memcpy", &[0xb400_00a2, 0xd100_0442, 0x3862_6823, 0x3822_6803, 0x17ff_fffc, 0xd65f_03c0]),
];

pub(super) struct Linked {
    image: Image,
    symbols: HashMap<String, u64>,
    /// Where the data start, and what they hold at first.
    data: (u64, Vec<u8>),
}

fn end_of(memory: &[u8]) -> u64 {
    Image::BASE + memory.len() as u64
}

impl Linked {
    /// `None` if it needs more than a static program without a library does.
    pub(super) fn of(object: &[u8]) -> Option<Self> {
        let file = object::File::parse(object).ok()?;
        // The first word is an undefined instruction, and stands for each missing symbol.
        let (mut memory, mut symbols, mut starts) = (vec![0; 4], HashMap::new(), HashMap::new());
        for (name, words) in LIBRARY {
            symbols.insert(name.to_string(), end_of(&memory));
            memory.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        }
        let mut data = 0;
        for is_written in [false, true] {
            memory.resize(memory.len().next_multiple_of(PAGE), 0);
            data = memory.len();
            for section in file.sections() {
                let SectionFlags::Elf { sh_flags } = section.flags() else { return None };
                let has = |flag: u32| sh_flags & u64::from(flag) != 0;
                // Nothing throws, so the tables for unwinding can go.
                let is_for_unwinding = [".eh_frame", ".gcc_except_table"]
                    .iter()
                    .any(|own| section.name().is_ok_and(|name| name.starts_with(own)));
                if has(SHF_ALLOC) && has(SHF_WRITE) == is_written && !is_for_unwinding {
                    let start =
                        memory.len().next_multiple_of(section.align().clamp(1, LARGEST) as usize);
                    memory.resize(start, 0);
                    starts.insert(section.index(), end_of(&memory));
                    memory.extend(section.data().ok()?);
                    memory.resize(
                        start + (section.size() <= LARGEST).then(|| section.size())? as usize,
                        0,
                    );
                }
            }
        }
        let address = |symbol: &object::Symbol| {
            Some(starts.get(&symbol.section_index()?)? + symbol.address())
        };
        symbols.extend(
            file.symbols().filter_map(|own| Some((own.name().ok()?.into(), address(&own)?))),
        );
        for (section, start) in
            file.sections().filter_map(|own| starts.get(&own.index()).map(|start| (own, start)))
        {
            for (offset, relocation) in section.relocations() {
                let (RelocationTarget::Symbol(index), RelocationFlags::Elf { r_type }) =
                    (relocation.target(), relocation.flags())
                else {
                    return None;
                };
                let symbol = file.symbol_by_index(index).ok()?;
                let target = address(&symbol).or_else(|| symbols.get(symbol.name().ok()?).copied());
                let target = target.unwrap_or(Image::BASE).wrapping_add_signed(relocation.addend());
                relocate(&mut memory, r_type, start + offset, target)?;
            }
        }
        let data = (Image::BASE + data as u64, memory[data..].to_vec());
        Some(Self { image: Image::new(&memory)?, symbols, data })
    }

    pub(super) fn address_of(&self, symbol: &str) -> Option<u64> {
        self.symbols.get(symbol).copied()
    }

    /// Runs `main` afresh, with these bytes at these symbols. `None` if it faults or doesn't end.
    pub(super) fn run(&mut self, input: &[(&str, Vec<u8>)], garbage: u8) -> Option<u32> {
        self.image.write(self.data.0, &self.data.1)?;
        for (symbol, bytes) in input {
            self.image.write(self.address_of(symbol)?, bytes)?;
        }
        self.image.call(self.address_of("main")?, garbage)
    }

    pub(super) fn read(&self, symbol: &str, offset: usize, count: usize) -> Option<Vec<u8>> {
        self.image.read(self.address_of(symbol)? + offset as u64, count)
    }
}

/// Makes the word at `place` refer to `target`.
fn relocate(memory: &mut [u8], kind: u32, place: u64, target: u64) -> Option<()> {
    let distance = target.wrapping_sub(place);
    let split = |value: u64| (value & 3) << 29 | (value >> 2 & 0x7_ffff) << 5;
    let low = |scale: u32| (target & 0xfff) >> scale << 10;
    let (size, bits) = match kind {
        R_AARCH64_ABS64 => (8, target),
        R_AARCH64_PREL32 => (4, distance),
        R_AARCH64_CALL26 | R_AARCH64_JUMP26 => (4, distance >> 2 & 0x3ff_ffff),
        R_AARCH64_CONDBR19 => (4, (distance >> 2 & 0x7_ffff) << 5),
        R_AARCH64_ADR_PREL_LO21 => (4, split(distance)),
        R_AARCH64_ADR_PREL_PG_HI21 => (4, split((target >> 12).wrapping_sub(place >> 12))),
        R_AARCH64_ADD_ABS_LO12_NC | R_AARCH64_LDST8_ABS_LO12_NC => (4, low(0)),
        R_AARCH64_LDST16_ABS_LO12_NC => (4, low(1)),
        R_AARCH64_LDST32_ABS_LO12_NC => (4, low(2)),
        R_AARCH64_LDST64_ABS_LO12_NC => (4, low(3)),
        R_AARCH64_LDST128_ABS_LO12_NC => (4, low(4)),
        _ => return None,
    };
    let bytes = memory.get_mut((place - Image::BASE) as usize..)?.get_mut(..size)?;
    bytes.iter_mut().zip(bits.to_le_bytes()).for_each(|(byte, own)| *byte |= own);
    Some(())
}
