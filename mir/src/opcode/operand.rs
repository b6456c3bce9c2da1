//! What an opcode demands of each operand, and where the operand goes in its encoding.

use crate::{RegClass, Shape};

/// What an opcode takes in one place.
#[derive(Clone, Copy, Debug)]
pub enum OperandSpec {
    /// A register.
    Reg(RegSpec),
    /// An immediate.
    Imm(ImmSpec),
    /// A branch target, encoded as a signed offset in words.
    Block(ImmSpec),
    /// A symbol. In an opaque opcode, anything but a register.
    Symbol,
}

/// The demands on a register operand.
#[derive(Clone, Copy, Debug)]
pub struct RegSpec {
    /// The class that it must be in.
    pub class: RegClass,
    /// Whether it is written.
    pub is_def: bool,
    /// On a use: the def that must be the same register.
    pub tied_to: Option<u8>,
    /// Whether it is written before the inputs are read.
    pub early_clobber: bool,
    /// What its value is used for.
    pub role: Role,
    /// The lowest bit of its five-bit field.
    pub field: u8,
}

/// What a memory instruction does with a register. Other instructions have only data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Anything else.
    Data,
    /// The base address, or its new value.
    Base,
    /// What is added to the base.
    Offset,
}

/// The demands on an immediate operand.
#[derive(Clone, Copy, Debug)]
pub struct ImmSpec {
    /// The values that can be encoded.
    pub legal: Legal,
    /// The encoding holds the value divided by this.
    divisor: i64,
    /// The lowest bit and the width of the fields that hold it, lowest first.
    fields: [(u8, u8); 2],
}

/// The values that an immediate may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Legal {
    /// Multiples of `step` from `min` to `max`.
    Range {
        /// The least.
        min: i64,
        /// The greatest.
        max: i64,
        /// What each is a multiple of.
        step: i64,
    },
    /// `kind << 6 | amount`, for the first `kinds` of LSL, LSR, ASR and ROR.
    Shift {
        /// The width of what is shifted.
        bits: u8,
        /// How many kinds of shift are allowed.
        kinds: u8,
    },
    /// `kind << 3 | amount`. The kinds UXTX and SXTX are for 64-bit sources alone.
    Extend {
        /// Whether the source is a 64-bit register.
        wide: bool,
    },
    /// A bitmask immediate in its `N:immr:imms` form.
    Logical {
        /// The width of the operation.
        bits: u8,
    },
}

impl OperandSpec {
    /// `None` for any other kind of operand.
    pub fn reg(&self) -> Option<&RegSpec> {
        if let Self::Reg(spec) = self { Some(spec) } else { None }
    }
}

impl Legal {
    /// Whether `value` can be encoded.
    pub fn allows(self, value: i64) -> bool {
        match self {
            Self::Range { min, max, step } => (min..=max).contains(&value) && value % step == 0,
            Self::Shift { bits, kinds } => {
                (0..i64::from(kinds)).contains(&(value >> 6)) && value & 63 < i64::from(bits)
            }
            Self::Extend { wide } => {
                (0..64).contains(&value) && value & 7 <= 4 && (value >> 3 & 3 == 3) == wide
            }
            Self::Logical { bits } => decode_logical_immediate(value, bits).is_some(),
        }
    }
}

/// The `bits`-wide mask that a bitmask immediate stands for: a rotated run of ones, repeated.
pub fn decode_logical_immediate(encoded: i64, bits: u8) -> Option<u64> {
    let encoded = u32::try_from(encoded).ok().filter(|encoded| *encoded < 1 << 13)?;
    let (n, rotation, imms) = (encoded >> 12, encoded >> 6 & 63, encoded & 63);
    let period = 1 << (n << 6 | !imms & 63).checked_ilog2()?;
    let ones = imms % period + 1;
    if period > u32::from(bits) || ones == period {
        return None;
    }
    let repeated =
        (0..64).step_by(period as usize).fold(0, |all, at| all | ((1u64 << ones) - 1) << at);
    Some(repeated.rotate_right(rotation) >> (64 - bits))
}

impl ImmSpec {
    /// The bits that `value` sets in the machine word. `None` if it isn't legal.
    pub fn encode(&self, value: i64) -> Option<u32> {
        if !self.legal.allows(value) {
            return None;
        }
        let mut rest = value / self.divisor;
        let mut word = 0;
        for (lowest, width) in self.fields {
            word |= ((rest & ((1 << width) - 1)) as u32) << lowest;
            rest >>= width;
        }
        Some(word)
    }

    pub(super) fn new(legal: Legal) -> Self {
        let divisor = if let Legal::Range { step, .. } = legal { step } else { 1 };
        Self { legal, divisor, fields: [(0, 0); 2] }
    }

    pub(super) fn at(self, lowest: u8, width: u8) -> OperandSpec {
        self.split((lowest, width), (0, 0))
    }

    pub(super) fn split(self, low: (u8, u8), high: (u8, u8)) -> OperandSpec {
        OperandSpec::Imm(Self { fields: [low, high], ..self })
    }

    pub(super) fn negated(self) -> Self {
        Self { divisor: -self.divisor, ..self }
    }

    pub(super) fn unencoded(self) -> OperandSpec {
        OperandSpec::Imm(self)
    }
}

pub(super) const RD: u8 = 0;
pub(super) const RN: u8 = 5;
pub(super) const RA: u8 = 10;
pub(super) const RM: u8 = 16;

impl RegSpec {
    pub(super) fn read(shape: Shape, field: u8) -> Self {
        let class = RegClass::of(shape);
        Self { class, is_def: false, tied_to: None, early_clobber: false, role: Role::Data, field }
    }

    /// The same, where register 31 is the stack pointer.
    pub(super) fn or_sp(self) -> Self {
        Self { class: RegClass::with_stack_pointer(self.class.shape), ..self }
    }

    pub(super) fn written(self) -> OperandSpec {
        OperandSpec::Reg(Self { is_def: true, ..self })
    }

    pub(super) fn tied(self, def: u8) -> OperandSpec {
        OperandSpec::Reg(Self { tied_to: Some(def), ..self })
    }
}

pub(super) fn def(shape: Shape) -> OperandSpec {
    RegSpec::read(shape, RD).written()
}

pub(super) fn src(shape: Shape, field: u8) -> OperandSpec {
    OperandSpec::Reg(RegSpec::read(shape, field))
}

pub(super) fn src_or_sp(shape: Shape) -> OperandSpec {
    OperandSpec::Reg(RegSpec::read(shape, RN).or_sp())
}

/// The old value of the result.
pub(super) fn old(shape: Shape) -> OperandSpec {
    RegSpec::read(shape, RD).tied(0)
}

pub(super) fn stepped(min: i64, max: i64, step: i64) -> ImmSpec {
    ImmSpec::new(Legal::Range { min, max, step })
}

pub(super) fn range(min: i64, max: i64) -> ImmSpec {
    stepped(min, max, 1)
}

pub(super) fn unsigned(lowest: u8, width: u8) -> OperandSpec {
    range(0, (1 << width) - 1).at(lowest, width)
}

pub(super) fn signed(lowest: u8, width: u8) -> OperandSpec {
    range(-(1 << (width - 1)), (1 << (width - 1)) - 1).at(lowest, width)
}

pub(super) fn label(lowest: u8, width: u8) -> OperandSpec {
    let reach = 1 << (width - 1);
    OperandSpec::Block(ImmSpec { fields: [(lowest, width), (0, 0)], ..range(-reach, reach - 1) })
}
