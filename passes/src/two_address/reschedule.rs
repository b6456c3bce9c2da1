//! Reorders a block so that an instruction is the last to read its tied input.

use copyproof_mir::{Instruction, Operand, Operation, Reg, RegOperand};

use super::{Mechanism, ties};
use crate::mechanism::Counts;
use crate::{Fault, Options};

/// How many instructions ahead the last read may be. The limit keeps the pass linear.
const REACH: usize = 12;

/// Moves the instruction at `index` below the last read of a tied input, or that read above it.
pub(super) fn end_tied_input(
    block: &mut [Instruction],
    index: usize,
    options: &Options,
    counts: &Counts,
) {
    let Some((input, distance)) = input_that_dies_soon(&block[index..]) else { return };
    let span = &mut block[index..=index + distance];
    let (tied, reader) = if may_sink(span, input, options) {
        counts.fire(Mechanism::Sink);
        span.rotate_left(1);
        drop_debug_values(span, distance);
        (distance, distance - 1)
    } else if may_hoist(span, input, options) {
        counts.fire(Mechanism::Hoist);
        span.rotate_right(1);
        drop_debug_values(span, 0);
        (1, 0)
    } else {
        return;
    };
    for (at, is_last) in [(reader, false), (tied, true)] {
        let reads = span[at].regs_mut().filter(|operand| operand.reads() && operand.reg == input);
        reads.for_each(|operand| operand.ends_value = is_last);
    }
}

/// A tied input that outlives the first instruction of `code`, and the place of its last read.
fn input_that_dies_soon(code: &[Instruction]) -> Option<(Reg, usize)> {
    let inputs = ties::unmet(&code[0]).map(|(_, used)| code[0].reg(used));
    let mut surviving = inputs.filter(|o| o.virt().is_some() && o.reads() && !o.ends_value);
    surviving.find_map(|input| Some((input.reg, last_read(code, input.reg)?)))
}

/// The place of the last read of `input` in `code`, if that is near and isn't a tie itself. Nothing
/// moves across a call, where it would change which registers must be saved.
fn last_read(code: &[Instruction], input: Reg) -> Option<usize> {
    let is_ordinary = |instruction: &Instruction| {
        let operation = instruction.operation();
        !operation.is_terminator() && !matches!(operation, Operation::Call | Operation::CallFrame)
    };
    let real = code.iter().enumerate().skip(1).filter(|(_, instruction)| !instruction.is_debug());
    let mut near = real.take(REACH).take_while(|(_, instruction)| is_ordinary(instruction));
    let (distance, reader) = near.find(|(_, instruction)| kills(instruction, input))?;
    ties::unmet(reader).all(|(_, used)| reader.reg(used).reg != input).then_some(distance)
}

fn may_sink(span: &[Instruction], input: Reg, options: &Options) -> bool {
    let (moved, crossed) = (&span[0], &span[1..]);
    // Nothing is gained if another input lives longer instead.
    let mut others = moved.reads().filter(|operand| operand.reg != input);
    !others.any(|other| crossed.iter().any(|instruction| kills(instruction, other.reg)))
        && may_cross(moved, crossed, options)
}

fn may_hoist(span: &[Instruction], input: Reg, options: &Options) -> bool {
    let (crossed, moved) = (&span[..span.len() - 1], &span[span.len() - 1]);
    !crossed[1..].iter().flat_map(Instruction::reads).any(|operand| operand.reg == input)
        && may_cross(moved, crossed, options)
}

/// Only a calculation on virtual registers moves, so its operands show all that it depends on.
fn may_cross(moved: &Instruction, crossed: &[Instruction], options: &Options) -> bool {
    let is_pure = match moved.operation() {
        Operation::Integer(_) | Operation::Vector(_) => true,
        Operation::Memory(_) => !options.guards(Fault::RescheduleIgnoreMemory),
        _ => false,
    };
    let is_fixed = |operand: &RegOperand| operand.phys().is_some_and(|reg| !reg.is_zero());
    let depends = |theirs: &RegOperand| {
        let mut shared =
            moved.regs().filter(|ours| ours.virt().is_some() && ours.reg == theirs.reg);
        shared.any(|ours| {
            theirs.is_def || ours.is_def && options.guards(Fault::RescheduleIgnoreReader)
        })
    };
    let real = crossed.iter().filter(|instruction| !instruction.is_debug());
    is_pure
        && !(moved.regs().any(is_fixed) && options.guards(Fault::RescheduleIgnoreFlags))
        && !real.flat_map(Instruction::regs).any(depends)
}

fn kills(instruction: &Instruction, reg: Reg) -> bool {
    instruction.reads().any(|operand| operand.reg == reg && operand.ends_value)
}

/// A debug instruction that `span[moved]` has crossed would see its results change.
fn drop_debug_values(span: &mut [Instruction], moved: usize) {
    let results: Vec<Reg> = span[moved].defs().map(|def| def.reg).collect();
    let debug = span.iter_mut().filter(|instruction| instruction.is_debug());
    for operand in debug.flat_map(|instruction| &mut instruction.operands) {
        if operand.reg().is_some_and(|operand| results.contains(&operand.reg)) {
            *operand = Operand::NoReg;
        }
    }
}
