//! `shrink-wrap` chooses the blocks for the prologue and the epilogue. All that needs the frame must lie between them.

use rustc_hash::FxHashSet;

use super::frame_access::{frame_accesses, names_frame};
use super::{Bridge, Refusal, Result, doubt};
use crate::abi::callee_saved;
use crate::analysis::Footprint;
use crate::{Diagnostic, Function, Location, Operand, Operation, Problem, Unit, UnitSet};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Phase {
    Before,
    Inside,
    After,
}

impl Bridge<'_> {
    pub(super) fn wrap(&mut self) -> Result {
        let is_wrapped = |side: &Function| {
            side.attribute("frameInfo").is_some_and(|info| info.contains("bb."))
                && side.frame().is_shrink_wrapped()
        };
        let [original, result] = self.sides();
        if is_wrapped(result) && !is_wrapped(original) && !result.has_prologue() {
            check(result)?;
            self.functions[1].to_mut().forget_shrink_wrapping();
        }
        Ok(())
    }
}

fn check(function: &Function) -> Result {
    let [saves, restores] = function.frame().wrap_points;
    let Some(kept) = callee_saved(function).map(|mask| UnitSet::ALL - mask.destroyed()) else {
        return doubt("is shrink-wrapped under a calling convention that isn't modelled");
    };
    let saved = kept - UnitSet::of(Unit::SP) - UnitSet::of(Unit::ZERO);
    let through_pointers = frame_accesses(function);
    let (mut pending, mut seen) = (vec![(Function::ENTRY, Phase::Before)], FxHashSet::default());
    while let Some((id, mut phase)) = pending.pop() {
        if !seen.insert((id, phase)) {
            continue;
        }
        let block = &function.blocks[id];
        let outside = |index| {
            let at = Location { block: id, index };
            Err(Refusal::Flaw(Diagnostic::at(at, Problem::OutsideFrame)))
        };
        if saves.contains(&block.number)
            && std::mem::replace(&mut phase, Phase::Inside) != Phase::Before
        {
            return doubt("may run its prologue twice");
        } else if saves.contains(&block.number)
            && function.declaration.probes_stack()
            && block.live_in_units().contains(Unit::NZCV)
        {
            return doubt("has live flags where its prologue may probe the stack");
        }
        let epilogue = restores.contains(&block.number).then(|| block.first_terminator());
        for index in 0..=block.instructions.len() {
            if epilogue == Some(index)
                && std::mem::replace(&mut phase, Phase::After) != Phase::Inside
            {
                return doubt("may run its epilogue without its prologue");
            }
            let Some(own) = block.instructions.get(index).filter(|own| !own.is_debug()) else {
                continue;
            };
            let Footprint { reads, defs, .. } = Footprint::of(own);
            let leaves = matches!(own.operation(), Operation::Return | Operation::TailCall);
            let needs_frame = matches!(own.operation(), Operation::Call | Operation::CallFrame)
                || own.operands.iter().any(Operand::is_stack_object)
                || names_frame(own)
                || own.has_code() && defs.intersects(saved);
            match phase {
                Phase::Inside if leaves => return doubt("may return without its epilogue"),
                Phase::Inside => {}
                _ if needs_frame => return outside(index),
                Phase::After if !leaves && reads.intersects(saved) => return outside(index),
                _ if through_pointers.contains(&Location { block: id, index }) => {
                    return doubt(
                        "may reach its frame through a pointer once the epilogue has run",
                    );
                }
                _ => {}
            }
            if function.forks_at(Location { block: id, index }) {
                pending.extend(function.side_exits(id).into_iter().map(|to| (to, phase)));
            }
        }
        pending.extend(function.plain_successors(id).map(|to| (to, phase)));
    }
    Ok(())
}
