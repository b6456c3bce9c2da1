//! Instructions and their operands.

use std::sync::Arc;

use crate::opcode::{IntegerOp, LogicOp, RegSpec, SecondOperand};
use crate::{BlockId, Opcode, Operation, PhysReg, RegMask, SubReg, Unit, UnitSet, VirtReg};

/// One machine instruction.
#[derive(Clone, Debug)]
pub struct Instruction {
    /// [`Opcode::UNKNOWN`] for any that is opaque.
    pub opcode: Opcode,
    /// In LLVM's order: explicit defs, other explicit operands, then the implicit ones.
    pub operands: Vec<Operand>,
    /// Such as `frame-setup` and `nsw`.
    pub flags: InstructionFlags,
    /// The opcode's name, where the table lacks it and `opcode` is [`Opcode::UNKNOWN`].
    pub unknown_name: Option<Arc<str>>,
    /// Debug locations, memory operands and the like, as they were read.
    pub trailer: Option<Arc<str>>,
    /// Where it was read. Generated instructions have no position.
    pub position: Option<Position>,
}

/// A place in a text, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// From 1.
    pub line: u32,
    /// From 1.
    pub column: u32,
}

/// One operand of an instruction.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A register that is read or written.
    Reg(RegOperand),
    /// `$noreg`
    NoReg,
    /// An integer.
    Imm(i64),
    /// `%bb.N`
    Block(BlockId),
    /// `%subreg.NAME`
    SubReg(SubReg),
    /// The registers that a call preserves.
    Mask(Arc<RegMask>),
    /// A global or external symbol.
    Symbol(Arc<str>),
    /// Anything else, as it was read: a stack object, an address, a system register.
    Text(Arc<str>),
}

/// A physical or a virtual register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reg {
    /// `$name`
    Phys(PhysReg),
    /// `%N` or `%name`
    Virt(VirtReg),
}

/// A register operand with its flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegOperand {
    /// The whole register.
    pub reg: Reg,
    /// The part of it that is meant.
    pub sub: Option<SubReg>,
    /// Whether it is written, and not read.
    pub is_def: bool,
    /// Whether the opcode has no place for it.
    pub implicit: bool,
    /// `killed` on a use, `dead` on a def: nothing reads the value afterwards.
    pub ends_value: bool,
    /// A use whose value doesn't matter, or a partial def that keeps nothing of the rest.
    pub undef: bool,
    /// A def that is written before the inputs are read.
    pub early_clobber: bool,
    /// Whether a pass may put another physical register in its place.
    pub renamable: bool,
}

/// The words that may stand before an opcode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct InstructionFlags(u32);

impl InstructionFlags {
    const NAMES: [&str; 23] = [
        "frame-setup",
        "frame-destroy",
        "nnan",
        "ninf",
        "nsz",
        "arcp",
        "contract",
        "afn",
        "reassoc",
        "nuw",
        "nsw",
        "exact",
        "nofpexcept",
        "nomerge",
        "unpredictable",
        "noconvergent",
        "nneg",
        "disjoint",
        "nusw",
        "samesign",
        "inbounds",
        "nonnull",
        "lr-split",
    ];
    /// `frame-setup`: part of the prologue.
    pub const FRAME_SETUP: Self = Self(1);
    /// `nuw`: no unsigned overflow.
    pub const NUW: Self = Self(1 << 9);
    /// `nsw`: no signed overflow.
    pub const NSW: Self = Self(1 << 10);
    /// `frame-setup` and `frame-destroy`.
    pub(crate) const OF_FRAME: [Self; 2] = [Self::FRAME_SETUP, Self::FRAME_DESTROY];
    pub(crate) const FRAME_DESTROY: Self = Self(2);
    pub(crate) const NO_EXCEPTION: Self = Self(1 << 12);
    /// A `{` follows: the next instructions are in a bundle with this one.
    pub(crate) const OPENS_BUNDLE: Self = Self(1 << 30);
    /// A `}` follows.
    pub(crate) const CLOSES_BUNDLE: Self = Self(1 << 31);

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        Self::NAMES.iter().position(|known| *known == name).map(|bit| Self(1 << bit))
    }

    pub(crate) fn names(self) -> impl Iterator<Item = &'static str> {
        let set = move |(bit, name): (usize, _)| self.has(Self(1 << bit)).then_some(name);
        Self::NAMES.into_iter().enumerate().filter_map(set)
    }

    /// Whether `flag` is set.
    pub fn has(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }

    /// Those of them that make a result poison when what they promise is false.
    pub fn promises(self) -> Self {
        // nuw, nsw and exact; then nneg, disjoint, nusw, samesign, inbounds and nonnull.
        Self(self.0 & (0b111 << 9 | 0b11_1111 << 16))
    }

    /// The promises, and the fast-math flags.
    pub fn assumptions(self) -> Self {
        Self(self.promises().0 | self.0 & 0b111_1111 << 2)
    }

    /// With `others` cleared.
    pub fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    /// Whether none is set.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Sets `flag`.
    pub fn set(&mut self, flag: Self) {
        self.0 |= flag.0;
    }
}

impl From<PhysReg> for Reg {
    fn from(reg: PhysReg) -> Self {
        Self::Phys(reg)
    }
}

impl From<VirtReg> for Reg {
    fn from(reg: VirtReg) -> Self {
        Self::Virt(reg)
    }
}

impl RegOperand {
    /// An explicit use with no flags.
    pub fn read(reg: impl Into<Reg>) -> Self {
        Self {
            reg: reg.into(),
            sub: None,
            is_def: false,
            implicit: false,
            ends_value: false,
            undef: false,
            early_clobber: false,
            renamable: false,
        }
    }

    /// An explicit def with no flags.
    pub fn write(reg: impl Into<Reg>) -> Self {
        Self { is_def: true, ..Self::read(reg) }
    }

    /// The same, as an implicit operand.
    pub fn implicitly(self) -> Self {
        Self { implicit: true, ..self }
    }

    /// The register, if it is physical.
    pub fn phys(&self) -> Option<PhysReg> {
        match self.reg {
            Reg::Phys(reg) => Some(reg),
            Reg::Virt(_) => None,
        }
    }

    /// The register, if it is virtual.
    pub fn virt(&self) -> Option<VirtReg> {
        match self.reg {
            Reg::Virt(reg) => Some(reg),
            Reg::Phys(_) => None,
        }
    }

    /// The hardware registers that it names. A virtual register names none.
    pub fn units(&self) -> UnitSet {
        self.phys().map_or(UnitSet::EMPTY, PhysReg::units)
    }

    /// Whether it is a use that takes its register's value.
    pub fn reads(&self) -> bool {
        !self.is_def && !self.undef
    }
}

impl From<RegOperand> for Operand {
    fn from(operand: RegOperand) -> Self {
        Self::Reg(operand)
    }
}

impl Operand {
    /// `None` for any other kind of operand.
    pub fn reg(&self) -> Option<&RegOperand> {
        if let Self::Reg(operand) = self { Some(operand) } else { None }
    }

    /// `None` for any other kind of operand.
    pub fn reg_mut(&mut self) -> Option<&mut RegOperand> {
        if let Self::Reg(operand) = self { Some(operand) } else { None }
    }

    /// `None` for any other kind of operand.
    pub fn imm(&self) -> Option<i64> {
        if let Self::Imm(value) = self { Some(*value) } else { None }
    }

    /// `None` for any other kind of operand.
    pub fn block(&self) -> Option<BlockId> {
        if let Self::Block(block) = self { Some(*block) } else { None }
    }

    /// `None` for any other kind of operand.
    pub fn mask(&self) -> Option<&Arc<RegMask>> {
        if let Self::Mask(mask) = self { Some(mask) } else { None }
    }

    /// `None` for any other kind of operand.
    pub fn sub_reg(&self) -> Option<SubReg> {
        if let Self::SubReg(index) = self { Some(*index) } else { None }
    }

    /// Whether it stands outside the opcode's fixed list of operands.
    pub fn is_implicit(&self) -> bool {
        matches!(self, Self::Mask(_) | Self::Reg(RegOperand { implicit: true, .. }))
            || matches!(self, Self::Text(text) if text.starts_with("implicit"))
    }
}

impl Instruction {
    /// With no flags and no memory operands.
    pub fn new(opcode: Opcode, operands: Vec<Operand>) -> Self {
        let flags = InstructionFlags::default();
        Self { opcode, operands, flags, unknown_name: None, trailer: None, position: None }
    }

    /// An instruction with `explicit` operands, and the implicit ones that its opcode requires.
    pub fn complete(opcode: Opcode, mut explicit: Vec<Operand>) -> Self {
        explicit.extend(opcode.facts().implicit.iter().map(|operand| Operand::Reg(*operand)));
        let mut instruction = Self::new(opcode, explicit);
        instruction.mark_early_clobbers();
        instruction
    }

    /// `destination = COPY source`
    pub fn copy(destination: RegOperand, source: RegOperand) -> Self {
        Self::new(Opcode::COPY, vec![destination.into(), source.into()])
    }

    /// Sets `early-clobber` wherever the opcode implies it, as LLVM does when it reads one.
    pub(crate) fn mark_early_clobbers(&mut self) {
        for index in 0..self.operands.len() {
            let implied = self.spec(index).is_some_and(|spec| spec.early_clobber);
            if let Some(operand) = self.operands[index].reg_mut() {
                operand.early_clobber |= implied;
            }
        }
    }

    /// The opcode's, even if that is opaque.
    pub fn name(&self) -> &str {
        self.unknown_name.as_deref().unwrap_or(&self.opcode.facts().name)
    }

    /// What its opcode does.
    pub fn operation(&self) -> Operation {
        self.opcode.facts().operation
    }

    /// Whether it only describes a variable or a label.
    pub fn is_debug(&self) -> bool {
        self.opcode.is_debug()
    }

    /// The operands before the first implicit one.
    pub fn explicit(&self) -> &[Operand] {
        let count = self.operands.iter().take_while(|operand| !operand.is_implicit()).count();
        &self.operands[..count]
    }

    /// Its register operands, explicit and implicit.
    pub fn regs(&self) -> impl Iterator<Item = &RegOperand> + Clone {
        self.operands.iter().filter_map(Operand::reg)
    }

    /// Its register operands, explicit and implicit.
    pub fn regs_mut(&mut self) -> impl Iterator<Item = &mut RegOperand> {
        self.operands.iter_mut().filter_map(Operand::reg_mut)
    }

    /// The register operands with their places in `operands`.
    pub fn indexed_regs(&self) -> impl Iterator<Item = (usize, &RegOperand)> + Clone {
        self.operands.iter().enumerate().filter_map(|(at, operand)| Some((at, operand.reg()?)))
    }

    /// Those of them that are written.
    pub fn defs(&self) -> impl Iterator<Item = &RegOperand> + Clone {
        self.regs().filter(|operand| operand.is_def)
    }

    /// A call writes the link register even if it doesn't say so, and masks preserve that.
    pub fn unnamed_defs(&self) -> UnitSet {
        let is_call = match self.operation() {
            // SMSTART and SMSTOP have a mask too, and leave `$lr` alone.
            Operation::Unknown => {
                self.mask().is_some() && self.opcode.side_effects().is_some_and(|own| own.calls)
            }
            operation => matches!(operation, Operation::Call),
        };
        if is_call { UnitSet::of(Unit::LR) } else { UnitSet::EMPTY }
    }

    /// The uses that take a value: neither `undef` nor in a debug instruction.
    pub fn reads(&self) -> impl Iterator<Item = &RegOperand> + Clone {
        let real = !self.is_debug();
        self.regs().filter(move |operand| real && operand.reads())
    }

    /// Operand `index`, which the caller knows to be a register: verified functions keep to
    /// their opcodes' operand lists.
    pub fn reg(&self, index: usize) -> &RegOperand {
        self.operands[index].reg().expect("the opcode has a register here")
    }

    /// Like [`Instruction::reg`], for changing it.
    pub fn reg_mut(&mut self, index: usize) -> &mut RegOperand {
        self.operands[index].reg_mut().expect("the opcode has a register here")
    }

    /// What the opcode demands of register operand `index`. Pseudo-instructions demand nothing.
    pub fn spec(&self, index: usize) -> Option<&'static RegSpec> {
        self.opcode.facts().operands.get(index)?.reg()
    }

    /// Whether operand `index` must name the same register as another operand.
    pub fn is_tied(&self, index: usize) -> bool {
        self.ties().any(|(def, used)| index == def || index == used)
    }

    /// Its register mask, if it has one.
    pub fn mask(&self) -> Option<&RegMask> {
        self.operands.iter().find_map(Operand::mask).map(|mask| &**mask)
    }

    /// The block that a branch goes to.
    pub fn target(&self) -> Option<BlockId> {
        let is_branch = matches!(self.operation(), Operation::Jump | Operation::Branch(_));
        self.operands.iter().filter(|_| is_branch).find_map(Operand::block)
    }

    /// The incoming values of a PHI, each with its predecessor.
    pub fn incoming(&self) -> impl Iterator<Item = (&RegOperand, BlockId)> {
        let pairs = self.operands.get(1..).unwrap_or_default().chunks_exact(2);
        pairs.filter_map(|pair| Some((pair[0].reg()?, pair[1].block()?)))
    }

    /// Whether it is `ORR d, zr, s` with no shift, which moves operand 2 to operand 0.
    pub fn is_move(&self) -> bool {
        let Operation::Integer(IntegerOp::Logic { op: LogicOp::Or, invert: false, second }) =
            self.operation()
        else {
            return false;
        };
        let from_zero = self.operands.get(1).and_then(Operand::reg).and_then(RegOperand::phys);
        let unshifted = self.explicit().get(3).is_none_or(|shift| shift.imm() == Some(0));
        second == SecondOperand::Shifted && unshifted && from_zero.is_some_and(PhysReg::is_zero)
    }

    /// The word that follows `key` in the trailer.
    pub fn trailing(&self, key: &str) -> Option<&str> {
        self.trailer
            .as_deref()
            .filter(|text| text.contains(key))?
            .split_once(key)?
            .1
            .split([' ', ','])
            .next()
    }
}
