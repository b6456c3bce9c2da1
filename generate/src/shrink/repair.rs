//! Turns an edited function into a well-formed one, or gives up.

use std::collections::BTreeSet;

use copyproof_mir::analysis::{Cfg, Liveness, recompute_live_ins};
use copyproof_mir::{
    Abi, Bank, Cell, Flaw, Function, Instruction, Opcode, Operand, Operation, PhysReg, Reg,
    RegOperand, Rule, Shape, UnitSet, VirtReg, verify,
};

use super::Subject;
use super::definedness::UndefinedReads;
use super::tag::Tag;

/// Each round follows lost values one instruction further, or mends one kind of flaw.
const ROUNDS: usize = 8;

/// Gives each read a value or removes it, and corrects live-ins and flags.
pub(super) fn repair(function: &mut Function, subject: &Subject) -> Option<()> {
    for _ in 0..ROUNDS {
        drop_broken_call_frames(function);
        let abi = Abi::of(function, &subject.options);
        recompute_live_ins(function, &abi);
        if supply_virtuals(function, &abi) {
            subject.tag_new_instructions(function);
            recompute_live_ins(function, &abi);
        }
        for block in function.blocks.iter_mut().skip(1) {
            block.live_ins.retain(|reg| subject.may_cross_blocks.contains_all(reg.units()));
        }
        let lost = UndefinedReads::of(function, &abi).beyond(&subject.undefined);
        if !lost.is_empty() {
            drop_reads(function, &lost)?;
            continue;
        }
        drop_dangling_debug_values(function);
        keep_pieced_registers_alive(function);
        let flaws = verify(function, &abi, subject.form);
        if flaws.is_empty() {
            return Some(());
        }
        mend(function, &abi, &flaws)?;
    }
    None
}

/// Whether the analyses can take `function`: they need the lanes of every operand.
pub(crate) fn has_lanes(function: &Function) -> bool {
    let code = function.instructions().filter(|instruction| !instruction.is_debug());
    code.flat_map(Instruction::regs).all(|operand| function.try_lanes(operand).is_some())
}

fn mend(function: &mut Function, abi: &Abi, flaws: &[Flaw]) -> Option<()> {
    for flaw in flaws.iter().filter(|flaw| !flaw.rule.is_stale_flag()) {
        // A partial def that has become its register's first has no other lanes to keep.
        let culprit = function.instructions_mut().find(|i| Tag::of(i) == Tag::at(flaw.position));
        let mut operands = culprit.filter(|_| flaw.rule == Rule::UndefinedRead)?.regs_mut();
        operands.find(|o| o.is_def && o.sub.is_some() && !o.undef)?.undef = true;
    }
    clear_stale_flags(function, abi);
    Some(())
}

pub(crate) fn clear_stale_flags(function: &mut Function, abi: &Abi) {
    for operand in function.instructions_mut().flat_map(Instruction::regs_mut) {
        operand.renamable &= operand.phys().is_some() && !operand.units().intersects(abi.reserved);
    }
    Liveness::of(function, &Cfg::of(function)).set_flags(function, abi, |o| o.ends_value);
}

/// To LLVM a partial def reads its register even where it keeps no lane, so `killed` or `dead`
/// before one is wrong. It also takes such a flag on a part for one on the whole register.
pub(crate) fn keep_pieced_registers_alive(function: &mut Function) {
    let defs = function.instructions().flat_map(Instruction::defs);
    let partial = defs.filter(|def| def.sub.is_some() && !def.undef);
    let pieced: BTreeSet<VirtReg> = partial.filter_map(RegOperand::virt).collect();
    let mut readers = vec![0; function.virtuals.len()];
    let reads = function.instructions().flat_map(Instruction::reads);
    reads.filter_map(RegOperand::virt).for_each(|reg| readers[reg.index()] += 1);
    for operand in function.instructions_mut().flat_map(Instruction::regs_mut) {
        let is_pieced = operand.virt().is_some_and(|reg| pieced.contains(&reg));
        let is_alone =
            !operand.is_def && operand.virt().is_some_and(|reg| readers[reg.index()] == 1);
        operand.ends_value &= !is_pieced && (operand.sub.is_none() || is_alone);
    }
}

/// Copies an argument register into each virtual register that is read before it is written.
/// Says whether there was one.
fn supply_virtuals(function: &mut Function, abi: &Abi) -> bool {
    let mut taken = function.blocks[Function::ENTRY].live_in_units();
    let mut copies = Vec::new();
    for reg in read_before_written(function) {
        let shape = function.whole_lanes(reg.into()).shape;
        if let Some(source) = argument_register(shape, taken, abi.reserved) {
            taken |= source.units();
            copies.push(Instruction::copy(RegOperand::write(reg), RegOperand::read(source)));
        }
    }
    let supplied = !copies.is_empty();
    function.blocks[Function::ENTRY].instructions.splice(..0, copies);
    supplied
}

pub(crate) fn read_before_written(function: &Function) -> Vec<VirtReg> {
    let mut live = Liveness::of(function, &Cfg::of(function)).at_end(Function::ENTRY);
    let entry = &function.blocks[Function::ENTRY].instructions;
    entry.iter().rev().for_each(|instruction| live.step_back(function, instruction));
    let is_live =
        |reg: &VirtReg| (0..4).any(|member| live.contains(Cell::of_virtual(*reg, member)));
    function.virtuals.indices().filter(is_live).collect()
}

/// The lowest register of `shape` that isn't `taken`, or else one that is. Distinct values show
/// more mistakes than equal ones.
pub(super) fn argument_register(
    shape: Shape,
    taken: UnitSet,
    reserved: UnitSet,
) -> Option<PhysReg> {
    let numbers = match shape.bank {
        Bank::General => (0..16).step_by(shape.count.into()),
        Bank::Vector => (0..32).step_by(1),
        Bank::Flags => return None,
    };
    let regs = numbers.map(|number| PhysReg::new(shape, number));
    let usable = regs.filter(|reg| !reg.units().intersects(reserved));
    usable.min_by_key(|reg| reg.units().intersects(taken))
}

/// Removes each `lost` read: the operand if it is optional, or else its instruction.
fn drop_reads(function: &mut Function, lost: &BTreeSet<(Tag, Cell)>) -> Option<()> {
    for id in function.blocks.indices() {
        let mut kept = Vec::new();
        for mut instruction in std::mem::take(&mut function.blocks[id].instructions) {
            let (tag, is_phi) = (Tag::of(&instruction), instruction.operation() == Operation::Phi);
            let is_lost = |operand: &RegOperand| {
                let Some(lanes) = function.try_lanes(operand) else { return false };
                operand.is_def == is_phi && lanes.cells().iter().any(|c| lost.contains(&(tag, *c)))
            };
            let opcode = instruction.opcode;
            let goes = |operand: &RegOperand| is_optional(opcode, operand) && is_lost(operand);
            instruction.operands.retain(|operand| !operand.reg().is_some_and(goes));
            if !instruction.regs().any(is_lost) {
                kept.push(instruction);
            } else if instruction.operation().is_terminator() {
                return None;
            }
        }
        function.blocks[id].instructions = kept;
    }
    Some(())
}

/// Whether `operand` is an implicit one that `opcode` can do without.
pub(crate) fn is_optional(opcode: Opcode, operand: &RegOperand) -> bool {
    let same = |other: &RegOperand| (other.reg, other.is_def) == (operand.reg, operand.is_def);
    operand.implicit && !opcode.facts().implicit.iter().any(same)
}

/// LLVM's verifier wants each call sequence to be opened once and closed once.
fn drop_broken_call_frames(function: &mut Function) {
    let is_frame = |instruction: &Instruction| instruction.operation() == Operation::CallFrame;
    for block in &mut function.blocks {
        let marks: Vec<_> = block.instructions.iter().filter(|i| is_frame(i)).collect();
        let is_pair = |pair: &[&Instruction]| match pair {
            [open, close] => {
                let size = |mark: &Instruction| mark.operands.first().and_then(Operand::imm);
                (open.name(), close.name()) == ("ADJCALLSTACKDOWN", "ADJCALLSTACKUP")
                    && size(open) == size(close)
            }
            _ => false,
        };
        if !marks.chunks(2).all(is_pair) {
            block.instructions.retain(|instruction| !is_frame(instruction));
        }
    }
}

/// A virtual register that only debug instructions name would be printed without a class.
pub(crate) fn drop_dangling_debug_values(function: &mut Function) {
    let defs = function.instructions().flat_map(Instruction::defs);
    let defined: BTreeSet<VirtReg> = defs.filter_map(RegOperand::virt).collect();
    let dangles =
        |operand: &RegOperand| matches!(operand.reg, Reg::Virt(r) if !defined.contains(&r));
    for block in &mut function.blocks {
        block.instructions.retain(|i| !(i.is_debug() && i.regs().any(dangles)));
    }
}
