//! Parts of registers, in a form that composes without a table of sub-register indices.

use copyproof_mir::{Bank, Function, Reg, RegClass, RegOperand, Shape, SubReg};

/// The low `bits` of some members of a register. It need not have a name in MIR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Part {
    pub(super) reg: Reg,
    pub(super) bank: Bank,
    pub(super) bits: u8,
    /// Bit `n` is set when it covers member `n`.
    members: u8,
}

impl Part {
    /// What `operand` names.
    pub(super) fn of(function: &Function, operand: &RegOperand) -> Self {
        let Shape { bank, bits, count } = function.whole_lanes(operand.reg).shape;
        let whole = Self { reg: operand.reg, bank, bits, members: (1 << count) - 1 };
        operand.sub.map_or(whole, |index| whole.select(index))
    }

    /// The part of this part that `index` names.
    pub(super) fn select(self, index: SubReg) -> Self {
        let shape = index.shape_within(self.shape()).expect("the verifier checks indices");
        let members = index.members().filter_map(|place| self.members().nth(place.into()));
        Self { bits: shape.bits, members: members.map(|member| 1 << member).sum(), ..self }
    }

    /// Where this part came from, if it lies in `to` and `to` is a copy of `from`.
    pub(super) fn before_copy(self, to: Self, from: Self) -> Self {
        let pairs = to.members().zip(from.members()).filter(|(to, _)| self.members >> to & 1 == 1);
        Self { bits: self.bits, members: pairs.map(|(_, from)| 1 << from).sum(), ..from }
    }

    /// As many members, counted from the register's first.
    pub(super) fn at_start(self) -> Self {
        Self { members: (1 << self.shape().count) - 1, ..self }
    }

    pub(super) fn shares_member_with(self, other: Self) -> bool {
        self.members & other.members != 0
    }

    pub(super) fn has_members_of(self, other: Self) -> bool {
        other.members & !self.members == 0
    }

    pub(super) fn shape(self) -> Shape {
        Shape { bank: self.bank, bits: self.bits, count: self.members.count_ones() as u8 }
    }

    /// A use of exactly this part, if there is a way to write one.
    pub(super) fn operand(self, function: &Function) -> Option<RegOperand> {
        let (whole, read) = (function.whole_lanes(self.reg).shape, RegOperand::read(self.reg));
        if self.shape() == whole {
            return Some(read);
        }
        let index = SubReg::newest(whole, self.shape(), self.first())?;
        let is_exact = read.virt().is_some() && index.members().eq(self.members());
        is_exact.then_some(RegOperand { sub: Some(index), ..read })
    }

    /// Whether the two could be given the same hardware registers, so that a copy between them
    /// costs nothing.
    pub(super) fn can_coalesce_with(self, other: Self, function: &Function) -> bool {
        let from_first = |part: Self| function.whole_lanes(part.reg).shape.count - part.first();
        // Lined up on these parts, the two registers must fit in one tuple.
        let span = self.first().max(other.first()) + from_first(self).max(from_first(other));
        let classes = self.class(function).zip(other.class(function));
        span <= LONGEST_TUPLE && classes.is_some_and(|(a, b)| a.intersection(b).is_some())
    }

    fn class(self, function: &Function) -> Option<RegClass> {
        let operand = self.operand(function)?;
        let Some(reg) = operand.virt() else { return Some(RegClass::of(self.shape())) };
        let whole = function.virtuals[reg].class?;
        operand.sub.map_or(Some(whole), |index| whole.part(index))
    }

    fn first(self) -> u8 {
        self.members.trailing_zeros() as u8
    }

    fn members(self) -> impl Iterator<Item = u8> {
        (0..LONGEST_TUPLE).filter(move |member| self.members >> member & 1 == 1)
    }
}

const LONGEST_TUPLE: u8 = 4;
