//! What kind of thing each opcode does. Opcodes that differ only in width share an operation.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
// A plain tag makes the commonest test, for a variant with no fields, one comparison.
#[repr(u8)]
pub enum Operation {
    /// An opaque opcode, which [`crate::Instruction::conduct`] says more about.
    Unknown,
    Copy,
    ImplicitDef,
    Kill,
    Phi,
    InsertSubreg,
    ExtractSubreg,
    SubregToReg,
    RegSequence,
    Debug,
    /// Unwinding information or the head of a bundle, which changes no register.
    Annotation,
    /// The start or the end of a call sequence.
    CallFrame,
    Integer(IntegerOp),
    Vector(VectorOp),
    Memory(MemoryOp),
    /// To a block, or if it names none, through a register.
    Jump,
    Branch(BranchOp),
    Call,
    TailCall,
    Return,
}

impl Operation {
    /// Whether control never passes to the next instruction.
    pub fn is_barrier(self) -> bool {
        matches!(self, Self::Jump | Self::TailCall | Self::Return)
    }

    pub fn is_terminator(self) -> bool {
        self.is_barrier() || matches!(self, Self::Branch(_))
    }
}

/// A conditional branch. `inverted` ones are taken when the tested bits are not zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BranchOp {
    Flags,
    Zero { inverted: bool },
    BitZero { inverted: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntegerOp {
    Arithmetic {
        subtract: bool,
        second: SecondOperand,
    },
    WithCarry {
        subtract: bool,
    },
    Logic {
        op: LogicOp,
        invert: bool,
        second: SecondOperand,
    },
    /// MOVZ, or MOVN when inverted.
    MoveWide {
        invert: bool,
    },
    MoveKeep,
    MoveImmediate,
    /// FMOV between registers of one width.
    MoveBits,
    Bitfield(BitfieldOp),
    /// EXTR: a window into two registers laid side by side.
    Extract,
    Shift(ShiftOp),
    Divide {
        signed: bool,
    },
    /// Factors narrower than the result are extended as `signed` says.
    MultiplyAdd {
        subtract: bool,
        signed: bool,
    },
    MultiplyHigh {
        signed: bool,
    },
    /// CSEL, CSINC, CSINV and CSNEG, by what they do to their second operand.
    Select {
        invert: bool,
        increment: bool,
    },
    ConditionalCompare {
        subtract: bool,
    },
    LeadingZeros,
    LeadingSigns,
    /// Reverses the `element`-bit pieces within each `container` bits.
    Reverse {
        element: u8,
        container: u8,
    },
}

/// How the second operand of an arithmetic or logical instruction is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SecondOperand {
    Immediate,
    /// A register with a shift. The `rr` forms leave the shift out.
    Shifted,
    Extended,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LogicOp {
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BitfieldOp {
    Signed,
    Insert,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ShiftOp {
    Left,
    Right,
    SignedRight,
    Rotate,
}

/// A NEON operation on elements of `element` bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VectorOp {
    pub kind: VectorKind,
    pub element: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorKind {
    Lanewise(LaneOp),
    /// A [`LaneOp`] whose result is added to, or subtracted from, the tied operand.
    Accumulate {
        op: LaneOp,
        subtract: bool,
    },
    Logic {
        op: LogicOp,
        invert: bool,
    },
    Not,
    /// BSL: the tied operand chooses between the other two.
    BitSelect,
    /// BIT, or BIF when inverted: the last operand chooses the bits to insert.
    BitInsert {
        invert: bool,
    },
    /// SLI and SRI.
    ShiftInsert(ShiftOp),
    Zip {
        upper: bool,
    },
    Unzip {
        odd: bool,
    },
    Transpose {
        odd: bool,
    },
    /// EXT: a window of bytes into two registers laid side by side.
    Window,
    /// XTN and XTN2. `element` is the narrow width, as it is for `Widen`.
    Narrow {
        upper: bool,
    },
    Widen {
        signed: bool,
        upper: bool,
    },
    /// INS, from a general register or from a lane.
    Insert,
    /// UMOV, SMOV and the scalar DUP.
    ReadLane {
        signed: bool,
    },
    /// DUP, from a general register or from a lane.
    Broadcast,
    /// TBL, or TBX when it keeps old bytes.
    Lookup {
        keep: bool,
    },
    /// MOVI in which each bit of the immediate fills a byte.
    MoveByteMask,
    /// MOVI or MVNI with a shifted byte.
    MoveImmediate {
        invert: bool,
    },
    /// ORR with a shifted byte, or BIC when it clears.
    ModifyImmediate {
        clear: bool,
    },
}

/// What is done to each element, or each pair of elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LaneOp {
    Add,
    Subtract,
    Multiply,
    Equal,
    Test,
    Greater {
        signed: bool,
        or_equal: bool,
    },
    Extreme {
        signed: bool,
        minimum: bool,
    },
    Distance {
        signed: bool,
    },
    Negate,
    Absolute,
    /// By the instruction's immediate.
    Shift(ShiftOp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryOp {
    pub store: bool,
    pub addressing: Addressing,
    pub layout: Layout,
    /// How many registers it transfers, counting each member of a tuple.
    pub registers: u8,
    /// How many bytes of memory belong to each of them.
    pub bytes: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Addressing {
    /// The base plus the last immediate times `scale`.
    Offset {
        scale: u8,
    },
    /// The same, and the address is written back.
    PreIndex {
        scale: u8,
    },
    /// The base; the base plus the scaled immediate is written back.
    PostIndex {
        scale: u8,
    },
    /// The base plus a register, with immediates that say whether to sign-extend and to scale it.
    Indexed,
    Base,
    /// The base, which then advances by a register, or by the size of the access if that is `$xzr`.
    BaseThenAdvance,
}

/// How bytes in memory map to registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    /// One register after another, extended or cut to fit.
    Plain { signed: bool },
    /// Element 0 of each register, then element 1 of each, and so on.
    Interleaved { element: u8 },
    /// One lane of each register, chosen by the first immediate.
    Lane,
    /// One element for each register, copied to all its lanes.
    Replicated,
}

impl MemoryOp {
    pub fn size(self) -> u8 {
        self.registers * self.bytes
    }

    pub fn writes_back(self) -> bool {
        use Addressing::{BaseThenAdvance, PostIndex, PreIndex};
        matches!(self.addressing, PreIndex { .. } | PostIndex { .. } | BaseThenAdvance)
    }
}

impl From<IntegerOp> for Operation {
    fn from(op: IntegerOp) -> Self {
        Self::Integer(op)
    }
}

impl From<VectorOp> for Operation {
    fn from(op: VectorOp) -> Self {
        Self::Vector(op)
    }
}

impl From<MemoryOp> for Operation {
    fn from(op: MemoryOp) -> Self {
        Self::Memory(op)
    }
}
