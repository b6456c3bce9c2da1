//! Finds the branch at which the result leaves the original's path, and what each side tests there.

use std::collections::HashSet;

use copyproof_mir::{Function, Location, Operation, PhysReg, Unit};

use crate::execute::{ConcreteWorld, Decoded, End, Execution, execute};
use crate::machine::{Machine, Next, Program};
use crate::refute::{Pair, Trial};
use crate::value::Known;
use crate::verdict::TakenBranch;

/// A block that a run has entered, and the last conditional branch before that. A run that ends at a branch
/// on an undefined value enters no block.
type Turn = (Option<u32>, Option<(Location, Vec<(String, Known)>)>);

/// No more of a path is compared.
const MOST_STEPS: usize = 20_000;

pub(super) fn parting_branches(pair: Pair, trial: &Trial) -> Option<[TakenBranch; 2]> {
    let [ours, theirs] =
        pair.map(|side| side.function.blocks.iter().map(|own| own.number).collect::<HashSet<_>>());
    if ours.len() == 1 {
        return None;
    }
    let shared = &ours & &theirs;
    let [first, second] =
        [0, 1].map(|side| path(pair[side], trial, trial.runs[side].trace.steps, &shared));
    let (first, second) = first.into_iter().zip(second).find(|(a, b)| a.0 != b.0)?;
    let taken = |function: &Function, (next_block, branch): Turn| {
        let (at, values) = branch?;
        let instruction = function.show(&function[at]).to_string();
        Some(TakenBranch {
            block: function.blocks[at.block].number,
            instruction,
            values,
            next_block,
        })
    };
    Some([taken(pair[0].function, first)?, taken(pair[1].function, second)?])
}

/// The way of `program` through the blocks that both sides have.
fn path(program: Program, trial: &Trial, steps: usize, shared: &HashSet<u32>) -> Vec<Turn> {
    let function = program.function;
    let (mut turns, mut previous, mut branch) = (Vec::new(), None, None);
    let (mut compared, mut upcoming) = (Vec::new(), Vec::new());
    let trace = execute(
        &Decoded::of(program),
        &mut ConcreteWorld::new(&trial.inputs),
        steps.min(MOST_STEPS),
        |at, machine| {
            let number = function.blocks[at.block].number;
            let is_entered = previous
                .is_none_or(|last: Location| last.block != at.block || last.index >= at.index);
            if is_entered && shared.contains(&number) {
                turns.push((Some(number), branch.take()));
            }
            // An instruction may overwrite what it has read, so that is noted a step ahead where it can be.
            let reads = if is_entered {
                read(function, at, machine)
            } else {
                std::mem::take(&mut upcoming)
            };
            if function[at].defs().any(|def| def.phys() == Some(PhysReg::NZCV)) {
                compared = reads;
            } else if matches!(Next::at(function, at), Next::Branch(_)) {
                let on_flags = function[at].opcode.facts().reads_flags();
                branch = Some((at, [if on_flags { &compared[..] } else { &[] }, &reads].concat()));
            }
            (previous, upcoming) =
                (Some(at), read(function, Location { index: at.index + 1, ..at }, machine));
        },
    );
    if trace.end == End::UndefinedBranch {
        turns.push((None, Some((trace.last, upcoming))));
    }
    turns
}

/// What the registers hold now that a compare or a branch at `at` reads.
fn read(
    function: &Function,
    at: Location,
    machine: &Execution<ConcreteWorld>,
) -> Vec<(String, Known)> {
    let instruction = function.blocks[at.block].instructions.get(at.index);
    let tests = instruction.filter(|own| {
        own.opcode.facts().sets_flags() || matches!(own.operation(), Operation::Branch(_))
    });
    let mut all = Vec::new();
    for lanes in tests.iter().flat_map(|own| own.reads()).map(|operand| function.lanes(operand)) {
        for cell in lanes.cells().iter().filter(|cell| cell.unit() != Some(Unit::ZERO)) {
            let bits = lanes.shape.bits.min(128);
            all.push((
                function.cell_name(*cell, bits),
                Known::from(&machine.slot(*cell).value.extract(0, bits)),
            ));
        }
    }
    all
}
