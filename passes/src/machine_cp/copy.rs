//! Recognises the instructions that copy one physical register to another.

use copyproof_mir::{Instruction, Operation, PhysReg, RegOperand, Shape};

use super::body::Name;
use super::context::Context;
use crate::Fault;

/// A `COPY`, or a move that stands for one. Its destination is operand 0.
#[derive(Clone, Copy)]
pub(super) struct RegCopy {
    pub(super) destination: Name,
    pub(super) source: Name,
    pub(super) source_operand: usize,
    pub(super) reads_undef: bool,
    pub(super) has_implicit_operands: bool,
    pub(super) upper: Upper,
}

/// What a copy leaves in the bits of its hardware registers that it doesn't name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Upper {
    /// Zeros if a real narrow write zeroed the source's, and otherwise undefined bits.
    Inherited,
    /// Zeros: it is a W move. `declared` is whether an `implicit-def` tells later passes so.
    Zeroed { declared: bool },
}

impl Context<'_> {
    pub(super) fn as_copy(&self, instruction: &Instruction) -> Option<RegCopy> {
        // A widened move reads a part of its `undef` source after all, which no copy does.
        let is_move = self.options.moves_are_copies
            && instruction.is_move()
            && instruction.reg(1).reads()
            && instruction.vouched_bits(instruction.reg(2)).is_none();
        if !is_move && instruction.operation() != Operation::Copy {
            return None;
        }
        let name = |operand: &RegOperand| {
            let reg = operand.phys()?;
            Some(Name { reg, renamable: operand.renamable && !self.is_reserved(reg) })
        };
        let source_operand = if is_move { 2 } else { 1 };
        let (destination, source) = (name(instruction.reg(0))?, instruction.reg(source_operand));
        let zeroes = is_move && destination.reg.shape() == Shape::W;
        let upper = if zeroes && self.guards(Fault::IgnoreZeroingMove) {
            let whole = Some(destination.reg.unit(0).whole());
            Upper::Zeroed { declared: instruction.defs().any(|def| def.phys() == whole) }
        } else {
            Upper::Inherited
        };
        Some(RegCopy {
            destination,
            source: name(source)?,
            source_operand,
            reads_undef: source.undef,
            has_implicit_operands: instruction.regs().any(|operand| operand.implicit),
            upper,
        })
    }

    /// The copy, if all that `instruction` does is move a value between unreserved registers.
    pub(super) fn as_plain_copy(&self, instruction: &Instruction) -> Option<RegCopy> {
        self.as_copy(instruction).filter(|copy| {
            let reserved =
                self.is_reserved(copy.destination.reg) || self.is_reserved(copy.source.reg);
            !reserved && !copy.reads_undef && !copy.has_implicit_operands
        })
    }
}

/// The register that lies in `to` as `part` lies in `from`. `None` if `part` sticks out of `from`.
pub(super) fn corresponding_part(part: PhysReg, from: PhysReg, to: PhysReg) -> Option<PhysReg> {
    Some(PhysReg::new(part.shape(), to.number() + from.offset_of(part)?))
}
