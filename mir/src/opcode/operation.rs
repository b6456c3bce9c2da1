//! What kind of thing each opcode does. Opcodes that differ only in width share an operation.

/// What an opcode does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
// A plain tag makes the commonest test, for a variant with no fields, one comparison.
#[repr(u8)]
pub enum Operation {
    /// An opaque opcode, which [`crate::Instruction::side_effects`] says more about.
    Unknown,
    /// COPY.
    Copy,
    /// IMPLICIT_DEF: its result is undefined.
    ImplicitDef,
    /// KILL: changes only what is live.
    Kill,
    /// PHI.
    Phi,
    /// INSERT_SUBREG: a register with one part replaced.
    InsertSubreg,
    /// EXTRACT_SUBREG: one part of a register.
    ExtractSubreg,
    /// SUBREG_TO_REG: a value as the low part of a wider register.
    SubregToReg,
    /// REG_SEQUENCE: a tuple, from its members.
    RegSequence,
    /// DBG_VALUE and its like.
    Debug,
    /// Unwinding information or the head of a bundle, which changes no register.
    Annotation,
    /// The start or the end of a call sequence.
    CallFrame,
    /// Arithmetic on general registers.
    Integer(IntegerOp),
    /// Integer NEON.
    Vector(VectorOp),
    /// A load or a store.
    Memory(MemoryOp),
    /// To a block, or if it names none, through a register.
    Jump,
    /// To a block, on a condition.
    Branch(BranchOp),
    /// BL or BLR.
    Call,
    /// A call that takes the place of the return.
    TailCall,
    /// The return.
    Return,
}

impl Operation {
    /// Whether control never passes to the next instruction.
    pub fn is_barrier(self) -> bool {
        matches!(self, Self::Jump | Self::TailCall | Self::Return)
    }

    /// Whether it may stand only at the end of a block.
    pub fn is_terminator(self) -> bool {
        self.is_barrier() || matches!(self, Self::Branch(_))
    }
}

/// A conditional branch. `inverted` ones are taken when the tested bits are not zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BranchOp {
    /// B.cond.
    Flags,
    /// CBZ and CBNZ.
    Zero {
        /// CBNZ.
        inverted: bool,
    },
    /// TBZ and TBNZ.
    BitZero {
        /// TBNZ.
        inverted: bool,
    },
}

/// An operation on general registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntegerOp {
    /// ADD and SUB, with or without flags.
    Arithmetic {
        /// SUB.
        subtract: bool,
        /// The form of the second operand.
        second: SecondOperand,
    },
    /// ADC and SBC.
    WithCarry {
        /// SBC.
        subtract: bool,
    },
    /// AND, ORR and EOR, and BIC, ORN and EON.
    Logic {
        /// What is done to each bit.
        op: LogicOp,
        /// Whether the second operand is inverted first.
        invert: bool,
        /// The form of the second operand.
        second: SecondOperand,
    },
    /// MOVZ, or MOVN when inverted.
    MoveWide {
        /// MOVN.
        invert: bool,
    },
    /// MOVK.
    MoveKeep,
    /// MOVi32imm and MOVi64imm.
    MoveImmediate,
    /// FMOV between registers of one width.
    MoveBits,
    /// SBFM, BFM and UBFM.
    Bitfield(BitfieldOp),
    /// EXTR: a window into two registers laid side by side.
    Extract,
    /// By a register.
    Shift(ShiftOp),
    /// SDIV and UDIV.
    Divide {
        /// SDIV.
        signed: bool,
    },
    /// Factors narrower than the result are extended as `signed` says.
    MultiplyAdd {
        /// Whether the product is subtracted.
        subtract: bool,
        /// Whether narrow factors are sign-extended.
        signed: bool,
    },
    /// SMULH and UMULH.
    MultiplyHigh {
        /// SMULH.
        signed: bool,
    },
    /// CSEL, CSINC, CSINV and CSNEG, by what they do to their second operand.
    Select {
        /// Whether its bits are inverted.
        invert: bool,
        /// Whether one is added after that.
        increment: bool,
    },
    /// CCMN and CCMP.
    ConditionalCompare {
        /// CCMP.
        subtract: bool,
    },
    /// CLZ.
    LeadingZeros,
    /// CLS.
    LeadingSigns,
    /// Reverses the `element`-bit pieces within each `container` bits.
    Reverse {
        /// In bits.
        element: u8,
        /// In bits.
        container: u8,
    },
}

/// How the second operand of an arithmetic or logical instruction is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SecondOperand {
    /// A constant.
    Immediate,
    /// A register with a shift. The `rr` forms leave the shift out.
    Shifted,
    /// A register that is extended and then shifted.
    Extended,
}

/// What is done to each pair of bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LogicOp {
    /// Both.
    And,
    /// Either.
    Or,
    /// Just one.
    Xor,
}

/// What becomes of the bits outside a moved field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BitfieldOp {
    /// Those above it copy its sign.
    Signed,
    /// They stay as they were.
    Insert,
    /// They are zero.
    Unsigned,
}

/// The kinds of shift.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ShiftOp {
    /// LSL.
    Left,
    /// LSR.
    Right,
    /// ASR.
    SignedRight,
    /// ROR.
    Rotate,
}

/// A NEON operation on elements of `element` bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VectorOp {
    /// What it does.
    pub kind: VectorKind,
    /// In bits.
    pub element: u8,
}

/// An integer NEON operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorKind {
    /// The same on each element.
    Lanewise(LaneOp),
    /// A [`LaneOp`] whose result is added to, or subtracted from, the tied operand.
    Accumulate {
        /// What is computed.
        op: LaneOp,
        /// Whether it is subtracted.
        subtract: bool,
    },
    /// AND, ORR and EOR, and BIC and ORN.
    Logic {
        /// What is done to each bit.
        op: LogicOp,
        /// Whether the second operand is inverted first.
        invert: bool,
    },
    /// MVN.
    Not,
    /// BSL: the tied operand chooses between the other two.
    BitSelect,
    /// BIT, or BIF when inverted: the last operand chooses the bits to insert.
    BitInsert {
        /// BIF.
        invert: bool,
    },
    /// SLI and SRI.
    ShiftInsert(ShiftOp),
    /// ZIP1 and ZIP2.
    Zip {
        /// ZIP2.
        upper: bool,
    },
    /// UZP1 and UZP2.
    Unzip {
        /// UZP2.
        odd: bool,
    },
    /// TRN1 and TRN2.
    Transpose {
        /// TRN2.
        odd: bool,
    },
    /// EXT: a window of bytes into two registers laid side by side.
    Window,
    /// XTN and XTN2. `element` is the narrow width, as it is for `Widen`.
    Narrow {
        /// XTN2.
        upper: bool,
    },
    /// SSHLL and USHLL.
    Widen {
        /// SSHLL.
        signed: bool,
        /// Whether it takes the upper half of its source.
        upper: bool,
    },
    /// INS, from a general register or from a lane.
    Insert,
    /// UMOV, SMOV and the scalar DUP.
    ReadLane {
        /// SMOV.
        signed: bool,
    },
    /// DUP, from a general register or from a lane.
    Broadcast,
    /// TBL, or TBX when it keeps old bytes.
    Lookup {
        /// TBX.
        keep: bool,
    },
    /// MOVI in which each bit of the immediate fills a byte.
    MoveByteMask,
    /// MOVI or MVNI with a shifted byte.
    MoveImmediate {
        /// MVNI.
        invert: bool,
    },
    /// ORR with a shifted byte, or BIC when it clears.
    ModifyImmediate {
        /// BIC.
        clear: bool,
    },
}

/// What is done to each element, or each pair of elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LaneOp {
    /// ADD.
    Add,
    /// SUB.
    Subtract,
    /// MUL.
    Multiply,
    /// CMEQ.
    Equal,
    /// CMTST.
    Test,
    /// CMGT, CMGE, CMHI and CMHS.
    Greater {
        /// Whether the elements have signs.
        signed: bool,
        /// Whether equal ones pass.
        or_equal: bool,
    },
    /// SMAX, SMIN, UMAX and UMIN.
    Extreme {
        /// Whether the elements have signs.
        signed: bool,
        /// Whether it takes the lesser.
        minimum: bool,
    },
    /// SABD and UABD.
    Distance {
        /// SABD.
        signed: bool,
    },
    /// NEG.
    Negate,
    /// ABS.
    Absolute,
    /// By the instruction's immediate.
    Shift(ShiftOp),
}

/// A load or a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryOp {
    /// Whether it writes memory.
    pub store: bool,
    /// How the address is found.
    pub addressing: Addressing,
    /// Which bytes go where.
    pub layout: Layout,
    /// How many registers it transfers, counting each member of a tuple.
    pub registers: u8,
    /// How many bytes of memory belong to each of them.
    pub bytes: u8,
}

/// How an address is found, and what becomes of the base register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Addressing {
    /// The base plus the last immediate times `scale`.
    Offset {
        /// In bytes.
        scale: u8,
    },
    /// The same, and the address is written back.
    PreIndex {
        /// In bytes.
        scale: u8,
    },
    /// The base; the base plus the scaled immediate is written back.
    PostIndex {
        /// In bytes.
        scale: u8,
    },
    /// The base plus a register, with immediates that say whether to sign-extend and to scale it.
    Indexed,
    /// The base alone.
    Base,
    /// The base, which then advances by a register, or by the size of the access if that is `$xzr`.
    BaseThenAdvance,
}

/// How bytes in memory map to registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    /// One register after another, extended or cut to fit.
    Plain {
        /// Whether a load sign-extends.
        signed: bool,
    },
    /// Element 0 of each register, then element 1 of each, and so on.
    Interleaved {
        /// The size of one.
        element: u8,
    },
    /// One lane of each register, chosen by the first immediate.
    Lane,
    /// One element for each register, copied to all its lanes.
    Replicated,
}

impl MemoryOp {
    /// How many bytes it transfers.
    pub fn size(self) -> u8 {
        self.registers * self.bytes
    }

    /// Whether it changes its base register.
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
