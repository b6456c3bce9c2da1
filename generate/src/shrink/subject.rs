//! The function being shrunk, and the tests that its candidates must pass.

use std::collections::BTreeSet;

use copyproof_mir::analysis::{Cfg, Liveness, recompute_live_ins};
use copyproof_mir::{
    Abi, AbiOptions, Form, Function, Instruction, RegOperand, Rule, Unit, UnitSet, verify,
};

use super::attributes::drop_numbered_attributes;
use super::canonical::drop_unused_virtuals;
use super::definedness::UndefinedReads;
use super::edit::{Reduction, delete_if};
use super::layout::{drop_spelled_jumps, follow_branches, spell_out_jumps};
use super::loops::spin_risk;
use super::measure::Size;
use super::repair::{has_lanes, is_optional, repair};
use super::sweep::{sweep, unread};
use super::tag::Tag;

pub(super) struct Subject {
    /// What edits start from: tagged, within the model, and with no block that falls through.
    pub(super) function: Function,
    pub(super) options: AbiOptions,
    pub(super) abi: Abi,
    pub(super) form: Form,
    pub(super) undefined: UndefinedReads,
    /// The physical registers that may be live into a block other than the entry.
    pub(super) may_cross_blocks: UnitSet,
    unread: BTreeSet<Tag>,
    size: Size,
    spin_risk: usize,
    stray_defs: usize,
    late_defs: usize,
    tag_count: usize,
}

/// Which unneeded instructions are deleted after an edit.
#[derive(Clone, Copy)]
pub(super) enum Sweep {
    All,
    /// Those that had a reader before the edit.
    Orphans,
    Nothing,
}

impl Subject {
    /// `None` if no repair would give `original` a meaning.
    pub(super) fn new(original: &Function, options: &AbiOptions, form: Form) -> Option<Self> {
        original.blocks.first()?;
        let abi = Abi::of(original, options);
        let mut function = original.clone();
        Tag::clear(&mut function);
        Tag::assign(&mut function, 0);
        let readable = without_unknown_lanes(&function, &abi);
        spell_out_jumps(&mut function);
        drop_unmodelled(&mut function, &abi)?;
        drop_numbered_attributes(&mut function);
        let mut may_cross_blocks = UnitSet::ALL;
        if original.instructions().flat_map(Instruction::regs).any(|o| o.virt().is_some()) {
            // Before allocation, LLVM expects allocatable registers to stay within their block.
            let declared = original.blocks.iter().skip(1).flat_map(|b| b.live_in_units().iter());
            may_cross_blocks = declared.chain([Unit::NZCV]).collect();
        }
        Some(Self {
            options: *options,
            form,
            undefined: UndefinedReads::of(&readable, &abi),
            may_cross_blocks,
            unread: unread(&readable, &abi),
            size: Size::of(original),
            spin_risk: spin_risk(&function),
            stray_defs: stray_implicit_defs(&function),
            late_defs: late_defs(&readable),
            tag_count: original.instruction_count(),
            function,
            abi,
        })
    }

    pub(super) fn candidate(&self, edit: &Reduction, extent: Sweep) -> Option<Function> {
        let mut function = self.function.clone();
        edit(&mut function);
        follow_branches(&mut function);
        drop_spelled_jumps(&mut function);
        if !has_lanes(&function) {
            return None;
        }
        self.tag_new_instructions(&mut function);
        match extent {
            Sweep::All => sweep(&mut function, &self.abi, &BTreeSet::new()),
            Sweep::Orphans => sweep(&mut function, &self.abi, &self.unread),
            Sweep::Nothing => {}
        }
        repair(&mut function, self)?;
        drop_unused_virtuals(&mut function);
        Tag::clear(&mut function);
        let is_no_odder = spin_risk(&function) <= self.spin_risk
            && stray_implicit_defs(&function) <= self.stray_defs
            && late_defs(&function) <= self.late_defs;
        (Size::of(&function) < self.size && is_no_odder).then_some(function)
    }

    pub(super) fn tag_new_instructions(&self, function: &mut Function) {
        let used = function.instructions().filter_map(|i| Some(i.position?.line as usize + 1));
        Tag::assign(function, used.fold(self.tag_count, usize::max));
    }
}

/// Implicit defs that enclose no explicit def of their instruction. Allocation leaves none, so a
/// case that rests on one would be dismissed.
pub(crate) fn stray_implicit_defs(function: &Function) -> usize {
    let strays = |instruction: &Instruction| {
        let explicit = instruction.defs().filter(|def| !def.implicit);
        let optional = instruction.defs().filter(|def| is_optional(instruction.opcode, def));
        optional
            .filter(|def| !explicit.clone().any(|part| def.units().contains_all(part.units())))
            .count()
    };
    function.instructions().filter(|i| i.mask().is_none()).map(strays).sum()
}

/// How many defs after a call that throws, or an `asm goto`, are of a register that is needed where that
/// leads. LLVM takes every edge to leave from the end of its block, and so can't say which value goes.
pub(crate) fn late_defs(function: &Function) -> usize {
    let forks: Vec<_> = function.located().filter(|(at, _)| function.forks_at(*at)).collect();
    if forks.is_empty() {
        return 0;
    }
    let (liveness, mut count) = (Liveness::of(function, &Cfg::of(function)), 0);
    for (at, fork) in forks {
        for (_, to) in function.fork(at).ways {
            let (block, mut live) = (&function.blocks[to], liveness.at_end(to));
            block.instructions.iter().rev().for_each(|own| live.step_back(function, own));
            let is_needed = |def: &&RegOperand| match def.virt() {
                Some(_) => {
                    function.whole_lanes(def.reg).cells().iter().any(|own| live.contains(*own))
                        // To LLVM a partial def reads its register, even where it keeps no lane.
                        || def.sub.is_some() && !def.undef
                }
                None => def.units().intersects(block.live_in_units()),
            };
            // A landing pad gets none of the call's results.
            let lost = fork.defs().filter(|def| def.virt().is_some() && block.is_landing_pad());
            let later = function.blocks[at.block].instructions[at.index + 1..].iter();
            count += later.flat_map(Instruction::defs).chain(lost).filter(is_needed).count();
        }
    }
    count
}

/// `function` as the analyses can take it: with live-ins, and without the operands of classes
/// that are outside the model.
fn without_unknown_lanes(function: &Function, abi: &Abi) -> Function {
    let mut readable = function.clone();
    let lacks_lanes = |operand: &RegOperand| function.try_lanes(operand).is_none();
    for instruction in readable.instructions_mut() {
        instruction.operands.retain(|operand| !operand.reg().is_some_and(lacks_lanes));
    }
    delete_if(&mut readable, |instruction| instruction.operands.is_empty());
    if !function.tracks_liveness {
        recompute_live_ins(&mut readable, abi);
    }
    readable
}

/// Deletes what would make every candidate fail to verify.
fn drop_unmodelled(function: &mut Function, abi: &Abi) -> Option<()> {
    loop {
        let flaws = verify(function, abi, Form::Any);
        let grave = flaws.iter().filter(|flaw| flaw.rule <= Rule::Operands);
        let doomed: BTreeSet<Tag> = grave.map(|flaw| Tag::at(flaw.position)).collect();
        if doomed.is_empty() {
            return Some(());
        }
        let before = (function.instruction_count(), function.blocks.len());
        let mut had_live_ins = false;
        for block in &mut function.blocks {
            had_live_ins |= !std::mem::take(&mut block.other_live_ins).is_empty();
            block.instructions.retain(|i| i.position.is_none() || !doomed.contains(&Tag::of(i)));
        }
        follow_branches(function);
        spell_out_jumps(function);
        if !had_live_ins && (function.instruction_count(), function.blocks.len()) == before {
            return None;
        }
    }
}

#[cfg(test)]
mod tests {
    use copyproof_mir::parse;

    use super::*;

    #[test]
    fn a_def_after_a_throwing_call_is_late_if_the_pad_or_the_def_itself_reads_the_register() {
        let late = |def: &str, read: &str| {
            let text = format!(
                "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    successors: %bb.1, %bb.2\n    \
                 %0:qq = IMPLICIT_DEF\n    %1:qq = IMPLICIT_DEF\n    \
                 BL &g, csr_aarch64_aapcs, implicit-def $lr, implicit $sp, implicit-def $q0\n    \
                 {def} = COPY $q0\n  bb.1:\n    RET_ReallyLR\n  bb.2 (landing-pad):\n    \
                 $q0 = COPY {read}\n    RET_ReallyLR implicit $q0\n...\n"
            );
            late_defs(&parse(&text).unwrap().functions[0])
        };
        assert_eq!(late("undef %0.qsub1", "%0.qsub1"), 1);
        assert_eq!(late("%0.qsub1", "%1.qsub0"), 1);
        assert_eq!(late("undef %0.qsub1", "%1.qsub0"), 0);
    }
}
