//! Rules that differ from one version of LLVM to the next, or that LLVM itself is lax about.
//!
//! Breaking one is no flaw by itself. It is one in a result, if the original has none like it.

use rustc_hash::FxHashSet;

use super::operands::is_in_class;
use super::{Diagnostic, Flaw, Problem};
use crate::analysis::{Cfg, Footprint};
use crate::{
    Abi, AbiOptions, Block, Function, Instruction, Location, Opcode, Operand, Operation, PhysReg,
    RegOperand, UnitSet,
};

/// A broken rule, and what tells it from others of the same opcode.
type Misfit = (Problem, usize);

/// What [`diagnose_change`] finds, in words.
pub fn new_misfit(original: &Function, result: &Function) -> Option<Flaw> {
    let abi = Abi::of(original, &AbiOptions::default());
    Some(diagnose_change(original, result, &abi)?.render(result))
}

/// The first such rule that `result` breaks and `original` keeps. Both must have a meaning.
pub fn diagnose_change(original: &Function, result: &Function, abi: &Abi) -> Option<Diagnostic> {
    if let Some(at) = call_that_lost_its_mask(original, result) {
        return Some(Diagnostic::at(at, Problem::LostMask));
    }
    let found = misfits(result, abi);
    if found.is_empty() {
        return None;
    }
    let kind = |function: &Function, (at, (problem, detail)): &(Location, Misfit)| {
        let opcode = match problem {
            Problem::BeforeLanding | Problem::UndefinedPhysical(_) => Opcode::UNKNOWN,
            _ => function[*at].opcode,
        };
        (opcode, problem.key().0, *detail)
    };
    let known: FxHashSet<_> =
        misfits(original, abi).iter().map(|own| kind(original, own)).collect();
    let (at, (problem, _)) = found.into_iter().find(|own| !known.contains(&kind(result, own)))?;
    Some(Diagnostic::at(at, problem))
}

/// Later passes take such a call to keep every register. One that a pass has made itself, to code that
/// it knows, needs no mask.
fn call_that_lost_its_mask(original: &Function, result: &Function) -> Option<Location> {
    let had_mask = |callee: &Operand| {
        let mut calls = original.instructions().filter(|own| own.operands.first() == Some(callee));
        callee.reg().is_none()
            && calls.next().is_some_and(|first| first.mask().is_some())
            && calls.all(|own| own.mask().is_some())
    };
    let mut bare = result.located().filter(|(_, own)| is_call(own) && own.mask().is_none());
    bare.find(|(_, own)| own.operands.first().is_some_and(had_mask)).map(|(at, _)| at)
}

fn is_call(instruction: &Instruction) -> bool {
    instruction.mask().is_some() || matches!(instruction.name(), "BL" | "BLR")
}

fn misfits(function: &Function, abi: &Abi) -> Vec<(Location, Misfit)> {
    let mut all = Vec::new();
    for (at, instruction) in function.located().filter(|(_, own)| !own.is_debug()) {
        let mut note = |problem, detail| all.push((at, (problem, detail)));
        check_shared_registers(function, instruction, &mut note);
        check_implicit_operands(instruction, &mut note);
        if instruction.opcode == Opcode::COPY {
            let [to, from] = [0, 1].map(|place| function.lanes(instruction.reg(place)));
            if !to.can_be_copied_from(&from) {
                note(Problem::ImpossibleCopy, 0);
            }
        } else if instruction.opcode.side_effects().is_some() {
            for (index, operand) in instruction.indexed_regs() {
                let is_outside = instruction
                    .spec(index)
                    .is_some_and(|spec| !is_in_class(function, spec.class, operand));
                if is_outside {
                    note(Problem::WrongOpaqueClass(*operand), index);
                }
            }
            for (index, classes) in instruction.assembly_classes() {
                let operand = instruction.reg(index);
                if classes.iter().all(|class| !is_in_class(function, *class, operand)) {
                    note(Problem::WrongOpaqueClass(*operand), index);
                }
            }
        }
    }
    for (block, contents) in function.blocks.iter_enumerated() {
        let early = skipped_on_arrival(contents);
        all.extend(early.map(|index| (Location { block, index }, (Problem::BeforeLanding, 0))));
        all.extend(intruders(contents).map(|(index, misfit)| (Location { block, index }, misfit)));
    }
    check_saved_live_ins(function, abi, &mut all);
    all
}

/// An instruction may write a result before it reads its inputs, even those that are `undef`.
fn check_shared_registers(
    function: &Function,
    instruction: &Instruction,
    note: &mut impl FnMut(Problem, usize),
) {
    // The instructions that copy or fill memory step through three registers, which must differ.
    let steps_through_memory = || {
        let name = instruction.name();
        let is_real = ["CPY", "SET"].iter().any(|start| name.starts_with(start));
        instruction.side_effects().is_some_and(|own| own.stores)
            && (is_real || name.starts_with("MOPS"))
    };
    for (index, def) in instruction.indexed_regs().filter(|(_, own)| own.is_def) {
        let is_early = def.early_clobber
            || instruction.opcode.has_early_clobber(index)
            || !def.implicit && steps_through_memory();
        let conflicts = |(place, other): &(usize, &RegOperand)| {
            !other.is_def
                && !other.implicit
                && function.lanes(def).overlaps(&function.lanes(other))
                && instruction.ties().all(|tie| tie != (index, *place))
        };
        if is_early && let Some((_, other)) = instruction.indexed_regs().find(conflicts) {
            note(Problem::Overlap([*def, *other]), index);
        }
    }
}

/// Later passes know what an instruction reads and writes only from its operands.
fn check_implicit_operands(instruction: &Instruction, note: &mut impl FnMut(Problem, usize)) {
    let is_call = matches!(instruction.operation(), Operation::Call | Operation::TailCall);
    if !is_call && instruction.opcode.side_effects().is_none() {
        return;
    }
    for (place, required) in instruction.opcode.facts().implicit.iter().enumerate() {
        let is_masked =
            instruction.mask().is_some_and(|mask| mask.destroyed().contains_all(required.units()));
        let covers = |own: &RegOperand| {
            own.is_def == required.is_def && own.units().contains_all(required.units())
        };
        match required.is_def {
            _ if instruction.regs().any(covers) => {}
            true if is_masked => {}
            true => note(Problem::HiddenDef(*required), place),
            false => note(Problem::MissingImplicit(*required), place),
        }
    }
}

/// The place of code that stands before the label where the unwinder arrives, or before the
/// instruction that an indirect branch must land on.
fn skipped_on_arrival(block: &Block) -> Option<usize> {
    // An allocator may put reloads before any def of a virtual register.
    let counts = |own: &Instruction| {
        own.has_code()
            || own.opcode == Opcode::IMPLICIT_DEF && own.regs().any(|def| def.virt().is_some())
    };
    let mut code = block
        .instructions
        .iter()
        .enumerate()
        .filter(|(_, own)| own.is_arrival(block) || counts(own));
    let (first, _) = code.next().filter(|(_, own)| !own.is_arrival(block))?;
    // One after a call is for a second return.
    let mut before_call = code.take_while(|(_, own)| !is_call(own));
    (!is_call(&block.instructions[first]) && before_call.any(|(_, own)| own.is_arrival(block)))
        .then_some(first)
}

/// The places of code that stands between a call and the BTI for its second return.
fn intruders(block: &Block) -> impl Iterator<Item = (usize, Misfit)> {
    let (mut previous, mut after_call) = (None::<&Instruction>, None);
    block.instructions.iter().enumerate().filter(|(_, own)| own.has_code()).filter_map(
        move |(index, own)| {
            let earlier = previous.replace(own)?;
            if is_call(earlier) {
                after_call = Some(index);
            }
            let is_bti = own.name() == "HINT" && own.operands.first() == Some(&Operand::Imm(36));
            let first = after_call.take_if(|_| is_bti).filter(|first| *first != index)?;
            Some((first, (Problem::BeforeLanding, 1)))
        },
    )
}

/// Callee-saved registers are live everywhere only while they hold the caller's values. One that the
/// function uses needs live-ins like any other.
fn check_saved_live_ins(function: &Function, abi: &Abi, all: &mut Vec<(Location, Misfit)>) {
    let used = abi.always_live() - abi.reserved - abi.pristine - PhysReg::LR.units();
    if used.is_empty() || !function.tracks_liveness {
        return;
    }
    let cfg = Cfg::of(function);
    for (block, contents) in
        function.blocks.iter_enumerated().skip(1).filter(|(id, _)| cfg.reachable[*id])
    {
        let mut missing: UnitSet = used - contents.live_in_units();
        for (index, instruction) in contents.instructions.iter().enumerate() {
            let lacks =
                |own: &&RegOperand| own.phys().is_some() && missing.contains_all(own.units());
            if let Some(operand) = instruction.reads().find(lacks) {
                all.push((Location { block, index }, (Problem::UndefinedPhysical(*operand), 0)));
            }
            missing = missing - Footprint::of(instruction).defs;
        }
    }
}

impl Instruction {
    /// Whether it may become a word of machine code.
    pub fn has_code(&self) -> bool {
        use Operation::{Annotation, Debug, ImplicitDef, Kill, Phi};
        !matches!(self.operation(), Annotation | Debug | ImplicitDef | Kill | Phi)
            && self.side_effects().is_none_or(|effects| !effects.is_marker)
    }

    /// Whether control that comes to `block` by no plain branch must meet it first: the label of a
    /// landing pad, a BTI, or one that signs the return address and so acts as a BTI.
    pub fn is_arrival(&self, block: &Block) -> bool {
        let hint = || self.operands.first().and_then(Operand::imm);
        self.operation() == Operation::Unknown
            && match self.name() {
                "HINT" => matches!(hint(), Some(25 | 27 | 32 | 34 | 36 | 38)),
                "EH_LABEL" => block.is_landing_pad(),
                name => matches!(name, "PACIASP" | "PACIBSP" | "PATCHABLE_FUNCTION_ENTER"),
            }
    }
}
