//! Machine code for functions with virtual registers.
//!
//! Every cell but the flags gets sixteen bytes of memory. An instruction loads its operands' whole
//! cells into scratch registers, runs on those, and stores whole cells back, so it is still the
//! hardware that decides what happens to the upper bits. No register allocator is involved.
//!
//! Code with stack objects runs in this way too, which leaves a register free for their addresses. The
//! private spill slots lie in a frame behind the cells, and their spills and reloads are the real ones.

use copyproof_mir::{Bank, Cell, Function, Instruction, PhysReg, RegOperand, Shape, Unit};

use crate::encode::{assemble, emit};
use crate::transfer::Transfers;

pub(super) const SLOT_BYTES: usize = 16;

/// Holds the address of slot 0.
pub(super) const BASE: PhysReg = PhysReg::new(Shape::X, 28);
const FAR_BASE: PhysReg = PhysReg::new(Shape::X, 27);

/// Holds the address of the stack object that the next instruction names.
pub(super) const OBJECT: PhysReg = PhysReg::new(Shape::X, 26);

/// The slots that `function` needs: its cells, and as many again to stage parallel copies.
pub(super) fn count(function: &Function) -> usize {
    2 * Cell::count(function.virtuals.len())
}

pub(super) fn emit_instruction(
    function: &Function,
    instruction: &Instruction,
    offset: i64,
    code: &mut Vec<u32>,
) -> Option<()> {
    if let Some(transfers) = Transfers::of(function, instruction) {
        return emit_transfers(function, &transfers, code);
    }
    let mut renamed = Instruction::new(instruction.opcode, instruction.explicit().to_vec());
    for operand in renamed.operands.iter_mut().filter(|operand| operand.is_stack_object()) {
        *operand = RegOperand::read(OBJECT).into();
    }
    let mut stores = Vec::new();
    for (index, operand) in instruction.indexed_regs().filter(|(_, operand)| !operand.implicit) {
        let (lanes, spec) = (function.lanes(operand), instruction.spec(index)?);
        if operand.phys().is_some_and(PhysReg::is_zero) {
            continue;
        }
        let owner = spec.tied_to.unwrap_or(index as u8);
        let scratch = PhysReg::new(lanes.shape, 4 * owner);
        *renamed.reg_mut(index) = RegOperand::read(scratch);
        for (cell, unit) in lanes.cells().iter().zip(scratch.members()) {
            let words = if operand.is_def { &mut stores } else { &mut *code };
            access(operand.is_def, unit.whole(), cell.index(), words)?;
        }
    }
    emit(&renamed, offset, code)?;
    code.append(&mut stores);
    Some(())
}

/// Points [`OBJECT`] so many bytes above slot 0.
pub(super) fn emit_address(offset: usize, code: &mut Vec<u32>) -> Option<()> {
    code.push(assemble("ADDXri", &[OBJECT, BASE], &[offset as i64 >> 12, 12])?);
    code.push(assemble("ADDXri", &[OBJECT, OBJECT], &[offset as i64 % 4096, 0])?);
    Some(())
}

/// Each copy is a narrow move, which is one of the lowerings that a COPY may get.
pub(super) fn emit_transfers(
    function: &Function,
    transfers: &Transfers,
    code: &mut Vec<u32>,
) -> Option<()> {
    let scratch = Unit::new(Bank::Vector, 0);
    let moves = transfers.0.iter().filter(|transfer| transfer.to != Unit::ZERO.into());
    let moves: Vec<_> =
        moves.filter_map(|t| Some((t.from?.index(), t.to.index(), t.shape.bits))).collect();
    let mut emit_move = |from, to, bits| {
        access(false, scratch.register(bits), from, code)?;
        access(true, scratch.whole(), to, code)
    };
    if let [(from, to, bits)] = moves[..] {
        return emit_move(from, to, bits);
    }
    let staged = || moves.iter().zip(Cell::count(function.virtuals.len())..);
    staged().try_for_each(|((from, _, bits), stage)| emit_move(*from, stage, *bits))?;
    staged().try_for_each(|((_, to, _), stage)| emit_move(stage, *to, 128))
}

fn access(store: bool, reg: PhysReg, slot: usize, code: &mut Vec<u32>) -> Option<()> {
    let name = match (store, reg.shape()) {
        (true, Shape::X) => "STRXui",
        (true, _) => "STRQui",
        (false, Shape::X) => "LDRXui",
        (false, Shape::B) => "LDRBui",
        (false, Shape::H) => "LDRHui",
        (false, Shape::S) => "LDRSui",
        (false, Shape::D) => "LDRDui",
        (false, _) => "LDRQui",
    };
    let offset = (slot * SLOT_BYTES) as i64;
    let base = if offset < 4096 { BASE } else { FAR_BASE };
    if base == FAR_BASE {
        code.push(assemble("ADDXri", &[FAR_BASE, BASE], &[offset >> 12, 12])?);
    }
    code.push(assemble(name, &[reg, base], &[offset % 4096 / i64::from(reg.shape().bits / 8)])?);
    Some(())
}
