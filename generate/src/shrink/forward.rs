//! Steps that delete an instruction by using one register in place of another.

use std::collections::HashMap;
use std::ops::Bound::{self, Excluded, Unbounded};
use std::ops::RangeBounds;

use copyproof_mir::{
    Function, Instruction, Location, Operation, PhysReg, Reg, RegClass, RegOperand, Shape, SubReg,
    VirtReg,
};

use super::Subject;
use super::edit::{Reduction, delete, delete_if, edit};

/// Replaces a virtual result with an input of its instruction, or with the first value of its
/// shape. Also lets a copy's source be written straight into its destination.
pub(super) fn virtual_registers(subject: &Subject) -> Vec<Reduction> {
    let function = &subject.function;
    let mut first_of_shape = HashMap::<Shape, RegOperand>::new();
    let mut edits = Vec::new();
    for (at, instruction) in function.located() {
        let Some(result) = instruction.defs().next().filter(|def| !def.implicit) else { continue };
        let mut substitute = |old: &RegOperand, new: &RegOperand| {
            let fits = old.sub.is_none() && function.shape(old) == function.shape(new);
            if let Some(old) = old.virt().filter(|_| fits && old.reg != new.reg) {
                let new = *new;
                edits.push(edit(move |function| {
                    delete(function, &[at]);
                    replace_virtual(function, old, new);
                }));
            }
        };
        let is_copy = instruction.operation() == Operation::Copy;
        let inputs = instruction.reads().filter(|input| is_copy || input.virt().is_some());
        inputs.for_each(|input| substitute(result, input));
        if is_copy && instruction.reg(1).reads() {
            substitute(instruction.reg(1), result);
        }
        if result.virt().is_some() && instruction.operation() != Operation::ImplicitDef {
            substitute(result, first_of_shape.entry(function.shape(result)).or_insert(*result));
        }
    }
    edits.reverse();
    edits
}

/// Puts `new`, or the matching part of it, wherever `old` stands.
fn replace_virtual(function: &mut Function, old: VirtReg, new: RegOperand) {
    let (whole, shape) = (function.whole_lanes(new.reg).shape, function.shape(&new));
    let offset = first_member(new.sub);
    for instruction in function.instructions_mut() {
        let takes_physical = instruction.operation() == Operation::Copy;
        for operand in instruction.regs_mut().filter(|operand| operand.reg == old.into()) {
            let part = operand.sub.and_then(|index| index.shape_within(shape)).unwrap_or(shape);
            let first = offset + first_member(operand.sub);
            match new.reg {
                Reg::Phys(reg) if takes_physical => {
                    let reg = PhysReg::new(part, reg.number() + first);
                    (operand.reg, operand.sub) = (reg.into(), None);
                    operand.undef &= !operand.is_def;
                }
                Reg::Phys(_) => {}
                Reg::Virt(_) if new.sub.is_none() => operand.reg = new.reg,
                Reg::Virt(_) => {
                    let Some(index) = SubReg::portable(whole, part, first) else { continue };
                    operand.undef = if operand.is_def { new.undef } else { operand.undef };
                    (operand.reg, operand.sub) = (new.reg, Some(index));
                }
            }
        }
    }
    let class = |reg: VirtReg| function.virtuals[reg].class;
    if let Some(reg) = new.virt()
        && let Some(common) = class(reg).zip(class(old)).and_then(|(a, b)| a.intersection(b))
    {
        set_class(function, reg, common);
    }
}

pub(super) fn first_member(index: Option<SubReg>) -> u8 {
    index.and_then(|index| index.members().next()).unwrap_or(0)
}

/// Leaves `reg` as it is if `class` has no name.
pub(super) fn set_class(function: &mut Function, reg: VirtReg, class: RegClass) {
    if let Some(name) = class.name() {
        let info = &mut function.virtuals[reg];
        (info.class, info.class_name) = (Some(class), name.into());
    }
}

/// Merges a physical result with an input: after the instruction, before it, or everywhere. The
/// last takes a link out of a chain of spills together with its reload.
pub(super) fn physical_registers(subject: &Subject) -> Vec<Reduction> {
    let free = |operand: &RegOperand| {
        operand
            .phys()
            .filter(|reg| !operand.implicit && !reg.units().intersects(subject.abi.reserved))
    };
    let mut edits = Vec::new();
    for (at, instruction) in subject.function.located() {
        let Some(result) = instruction.defs().find_map(free) else { continue };
        let is_peer = |input: &PhysReg| input.shape() == result.shape() && *input != result;
        for input in instruction.reads().filter_map(free).filter(is_peer) {
            edits.extend([
                merge(at, (Excluded(at), Unbounded), result, input),
                merge(at, (Unbounded, Excluded(at)), input, result),
                merge(at, (Unbounded, Unbounded), result, input),
                merge(at, (Unbounded, Unbounded), input, result),
            ]);
        }
    }
    edits
}

type Scope = (Bound<Location>, Bound<Location>);

/// Deletes the instruction `at`, and renames `old` and its parts to `new` within `scope`.
fn merge(at: Location, scope: Scope, old: PhysReg, new: PhysReg) -> Reduction {
    edit(move |function| {
        let within: Vec<Location> =
            function.located().map(|(at, _)| at).filter(|at| scope.contains(at)).collect();
        for place in within {
            for operand in function[place].regs_mut() {
                let Some(reg) = operand.phys() else { continue };
                let offset = old.members().position(|unit| unit == reg.unit(0));
                if let Some(offset) = offset.filter(|_| old.units().contains_all(reg.units())) {
                    operand.reg = PhysReg::new(reg.shape(), new.number() + offset as u8).into();
                }
            }
        }
        delete(function, &[at]);
        delete_if(function, |instruction| copies_to_itself(instruction, new));
    })
}

fn copies_to_itself(instruction: &Instruction, reg: PhysReg) -> bool {
    instruction.operation() == Operation::Copy && instruction.regs().all(|o| o.phys() == Some(reg))
}
