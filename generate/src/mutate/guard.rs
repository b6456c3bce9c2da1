//! What a neighbour must keep beyond the verifier's rules, to be an input that LLVM could meet.

use copyproof_mir::opcode::BranchOp;
use copyproof_mir::{
    Abi, Bank, Block, Form, Function, Instruction, Operand, Operation, RegOperand, Rule, SubReg,
    Unit, UnitSet, verify,
};

use super::loop_control::LoopControl;
use crate::Config;
use crate::instance::must_differ;
use crate::shrink::definedness::UndefinedReads;
use crate::shrink::subject::{late_defs, stray_implicit_defs};
use crate::shrink::tag::Tag;

pub(super) struct Guard {
    undefined: UndefinedReads,
    loops: LoopControl,
}

impl Guard {
    /// Tags the instructions of `function`, so that they are known again after an edit.
    pub(super) fn tag_and_watch(function: &mut Function, abi: &Abi) -> Self {
        Tag::clear(function);
        Tag::assign(function, 0);
        Self { undefined: UndefinedReads::of(function, abi), loops: LoopControl::of(function) }
    }

    /// With `tolerant`, more undefined bits may flow through copies and into returns.
    pub(super) fn allows(
        &self,
        original: &Function,
        edited: &Function,
        config: &Config,
        abi: &Abi,
        tolerant: bool,
    ) -> bool {
        let is_sound = |flaw: &copyproof_mir::Flaw| flaw.rule > Rule::Form;
        verify(edited, abi, config.form).iter().all(is_sound)
            && keeps_instructions_plausible(original, edited, config)
            && stray_implicit_defs(edited) <= stray_implicit_defs(original)
            && keeps_live_ins_plausible(original, edited, config)
            && throwing_blocks(edited).eq(throwing_blocks(original))
            && late_defs(edited) <= late_defs(original)
            && LoopControl::of(edited) == self.loops
            && UndefinedReads::of(edited, abi).beyond(&self.undefined).iter().all(|(tag, _)| {
                tolerant && edited.instructions().any(|i| Tag::of(i) == *tag && only_moves_bits(i))
            })
    }
}

fn only_moves_bits(instruction: &Instruction) -> bool {
    use Operation::*;
    matches!(
        instruction.operation(),
        Copy | Phi | InsertSubreg | ExtractSubreg | RegSequence | Return
    )
}

/// For each block that leads to a landing pad, whether it has a call that could take it there.
fn throwing_blocks(function: &Function) -> impl Iterator<Item = bool> {
    let leads_to_pad = |block: &&Block| {
        block
            .listed_successors
            .iter()
            .flatten()
            .any(|(to, _)| function.blocks[*to].is_landing_pad())
    };
    function.blocks.iter().filter(leads_to_pad).map(|block| block.throwing_call().is_some())
}

/// Flags don't enter a function, and before allocation only they cross from block to block.
fn keeps_live_ins_plausible(original: &Function, edited: &Function, config: &Config) -> bool {
    let flags = UnitSet::of(Unit::NZCV);
    original.blocks.iter().zip(&edited.blocks).enumerate().all(|(index, (old, new))| {
        let gained = new.live_in_units() - old.live_in_units();
        match index {
            0 => !gained.intersects(flags),
            _ => config.form == Form::Allocated || flags.contains_all(gained),
        }
    })
}

/// Instructions whose rules we don't know are as they were, and the changed ones keep theirs.
fn keeps_instructions_plausible(original: &Function, edited: &Function, config: &Config) -> bool {
    let olds: Vec<&Instruction> = original.instructions().collect();
    let plain = |operand: &Operand| match operand.reg() {
        Some(reg) => RegOperand { ends_value: false, ..*reg }.into(),
        None => operand.clone(),
    };
    let frames = |function: &Function| -> Vec<_> {
        let marks = function.located().filter(|(_, i)| i.operation() == Operation::CallFrame);
        marks.map(|(at, mark)| (at.block, Tag::of(mark), mark.operands[0].imm())).collect()
    };
    frames(original) == frames(edited)
        && edited.instructions().all(|new| {
            let Some(old) = new.position.and_then(|tag| olds.get(tag.line as usize)) else {
                return is_plausible(edited, new, config);
            };
            let same = old.opcode == new.opcode
                && old.operands.iter().map(plain).eq(new.operands.iter().map(plain));
            let is_rigid =
                matches!(new.operation(), Operation::Kill | Operation::Unknown | Operation::Call);
            same || !is_rigid && is_plausible(edited, new, config)
        })
}

fn is_plausible(function: &Function, instruction: &Instruction, config: &Config) -> bool {
    let facts = instruction.opcode.facts();
    let explicit = || instruction.indexed_regs().filter(|(index, _)| *index < facts.operands.len());
    let is_unpredictable = explicit().any(|(a, first)| {
        let overlaps = |second| function.lanes(first).overlaps(&function.lanes(second));
        explicit().any(|(b, second)| a < b && must_differ(facts, a, b) && overlaps(second))
    });
    let names = |unit| instruction.regs().any(|operand| operand.units().contains(unit));
    let is_odd = match instruction.operation() {
        // LLVM inverts the two conditions that always hold into each other.
        Operation::Branch(BranchOp::Flags) => instruction.operands[0].imm() >= Some(14),
        Operation::Copy => {
            let is_wide = |o: &RegOperand| {
                function.shape(o).bank == Bank::General && !function.shape(o).is_narrow()
            };
            names(Unit::SP) && (names(Unit::ZERO) || !instruction.regs().all(is_wide))
                || instruction.reg(0).units().contains(Unit::ZERO)
        }
        Operation::RegSequence => {
            let indices = instruction.operands.iter().filter_map(Operand::sub_reg);
            let members: Vec<u8> = indices.flat_map(SubReg::members).collect();
            (1..members.len()).any(|at| members[..at].contains(&members[at]))
        }
        Operation::ImplicitDef => names(Unit::SP) || names(Unit::ZERO),
        _ => false,
    };
    config.dialect().has_opcode(instruction.opcode) && !is_unpredictable && !is_odd
}
