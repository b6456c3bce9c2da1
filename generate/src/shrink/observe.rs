//! Steps that observe less, or observe it sooner.

use copyproof_mir::{
    Bank, Function, Instruction, Location, Opcode, Operand, Operation, RegOperand, UnitSet,
};

use super::Subject;
use super::edit::{Reduction, delete, edit, halvings, places, spread};
use super::repair::{argument_register, is_optional};
use super::sweep::has_effect;

/// How many values and places the bold steps try. The finer steps get to the rest.
const BOLD_LIMIT: usize = 12;

/// An operand's place in its function.
type Slot = (Location, usize);

/// Keeps one store, argument or return operand, so that the sweep leaves its backward slice.
pub(super) fn keep_one_value(subject: &Subject) -> Vec<Reduction> {
    let function = &subject.function;
    let is_store = |i: &Instruction| matches!(i.operation(), Operation::Memory(op) if op.store);
    let stores = places(function, is_store).into_iter().map(|at| (at, 0));
    let observed: Vec<Slot> = observed_operands(function).into_iter().chain(stores).collect();
    let chosen: Vec<Slot> = spread(observed, BOLD_LIMIT).collect();
    let slice = |kept: Slot, keep_calls: bool| {
        edit(move |function| {
            let mut others = observed_operands(function);
            others.retain(|slot| *slot != kept);
            drop_operands(function, &others);
            let mut effects = places(function, |i| {
                let is_call = matches!(i.operation(), Operation::Call | Operation::CallFrame);
                has_effect(i) && !i.operation().is_terminator() && !(is_call && keep_calls)
            });
            effects.retain(|at| *at != kept.0);
            delete(function, &effects);
        })
    };
    let slices = |keep_calls| chosen.iter().map(move |kept| slice(*kept, keep_calls));
    slices(false).chain(slices(true)).collect()
}

/// Drops return operands, call arguments and results, and other optional operands.
pub(super) fn drop_implicit_operands(subject: &Subject) -> Vec<Reduction> {
    let optional = optional_operands(&subject.function);
    halvings(&optional).map(|slots| edit(move |function| drop_operands(function, &slots))).collect()
}

fn optional_operands(function: &Function) -> Vec<Slot> {
    let slots = function.located().flat_map(|(at, instruction)| {
        let optional =
            instruction.indexed_regs().filter(|(_, o)| is_optional(instruction.opcode, o));
        optional.map(move |(index, _)| (at, index))
    });
    slots.collect()
}

fn observed_operands(function: &Function) -> Vec<Slot> {
    let mut slots = optional_operands(function);
    slots.retain(|(at, index)| has_effect(&function[*at]) && !function[*at].reg(*index).is_def);
    slots
}

/// `slots` must be in order.
fn drop_operands(function: &mut Function, slots: &[Slot]) {
    for (at, index) in slots.iter().rev() {
        function[*at].remove_operand(*index);
    }
}

/// Cuts the function off at a few of its observers, and returns all that the observer read.
pub(super) fn return_early_coarsely(subject: &Subject) -> Vec<Reduction> {
    let function = &subject.function;
    let observers = places(function, |i| has_effect(i) && i.operation() != Operation::Return);
    let cut = |at| return_at(subject, at, observable(subject, function[at].reads()));
    spread(observers, BOLD_LIMIT).map(cut).collect()
}

/// Returns one input of an instruction in its place, or its results right after it.
pub(super) fn return_early(subject: &Subject) -> Vec<Reduction> {
    let mut edits = Vec::new();
    for (at, instruction) in subject.function.located() {
        let operation = instruction.operation();
        if matches!(operation, Operation::Phi | Operation::Debug | Operation::Return) {
            continue;
        }
        let inputs = observable(subject, instruction.reads());
        edits.extend(inputs.into_iter().map(|input| return_at(subject, at, vec![input])));
        if !operation.is_terminator() {
            let after = Location { index: at.index + 1, ..at };
            edits.push(return_at(subject, after, observable(subject, instruction.defs())));
        }
    }
    edits
}

/// Plain reads of those `operands` that a return could take.
fn observable<'i>(
    subject: &Subject,
    operands: impl Iterator<Item = &'i RegOperand>,
) -> Vec<RegOperand> {
    let mut values = Vec::new();
    for operand in operands.filter(|operand| !operand.units().intersects(subject.abi.reserved)) {
        let value = RegOperand { sub: operand.sub, ..RegOperand::read(operand.reg) };
        if subject.function.shape(&value).bank != Bank::Flags && !values.contains(&value) {
            values.push(value);
        }
    }
    values
}

/// Replaces the rest of a block, from `at` on, with a return of `values`.
fn return_at(subject: &Subject, at: Location, values: Vec<RegOperand>) -> Reduction {
    let reserved = subject.abi.reserved;
    edit(move |function| {
        let mut taken = values.iter().fold(UnitSet::EMPTY, |all, value| all | value.units());
        let (mut tail, mut returned) = (Vec::new(), Vec::<Operand>::new());
        for value in &values {
            let carrier = || argument_register(function.shape(value), taken, reserved);
            let Some(reg) = value.phys().or_else(carrier) else { continue };
            if value.virt().is_some() {
                tail.push(Instruction::copy(RegOperand::write(reg), *value));
            }
            taken |= reg.units();
            returned.push(RegOperand::read(reg).implicitly().into());
        }
        tail.push(Instruction::new(Opcode::named("RET_ReallyLR"), returned));
        let block = &mut function.blocks[at.block];
        let start = at.index.min(block.first_terminator());
        block.instructions.splice(start.., tail);
    })
}
