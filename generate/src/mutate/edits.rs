//! The edits that lead from a function to its neighbours.

use arbitrary::Unstructured;
use copyproof_mir::{Bank, Function, Instruction, Location, Opcode, Operation, RegOperand, Shape};

use crate::Config;
use crate::builder::{Task, resume};
use crate::dice::Dice;
use crate::inject::instruction::{self, resized};
use crate::inject::placement::{self, can_move};
use crate::inject::{operand, pick, pick_instruction};
use crate::mix::Mix;
use crate::rename::rename_span;

type Mutation = fn(&mut Function, &Config, &mut Unstructured) -> Option<()>;

/// An edit is listed as often as it is worth trying. The small ones are a faulty pass's mistakes.
pub(super) const EDITS: &[Mutation] = &[
    insert,
    insert,
    insert,
    insert,
    replace,
    replace,
    splice,
    splice,
    review_copy,
    review_copy,
    |f, _, u| operand::read_another_register(f, u),
    |f, _, u| operand::read_another_register(f, u),
    |f, _, u| operand::read_another_register(f, u),
    |f, _, u| operand::write_another_register(f, u),
    |f, _, u| operand::take_another_lane(f, u),
    |f, _, u| operand::take_another_lane(f, u),
    |f, _, u| operand::change_immediate(f, u),
    |f, _, u| operand::swap_operands(f, u),
    |f, _, u| operand::add_undef(f, u),
    |f, _, u| operand::change_phi_input(f, u),
    |f, _, u| instruction::use_similar_opcode(f, u),
    |f, _, u| instruction::change_width(f, u),
    |f, _, u| instruction::confuse_move_and_copy(f, u),
    |f, _, u| instruction::invert_condition(f, u),
    |f, _, u| placement::lose_instruction(f, u),
    |f, _, u| placement::lose_instruction(f, u),
    |f, _, u| placement::lose_instruction(f, u),
    |f, _, u| placement::swap_neighbours(f, u),
    |f, _, u| placement::move_across_edge(f, u),
];

/// Adds a step of the generator, which works on the registers around it.
fn insert(function: &mut Function, config: &Config, u: &mut Unstructured) -> Option<()> {
    let at = gap(function, u)?;
    let after = build(function, at, Task::Step, config, u)?;
    if u.ratio(1, 2).ok()? {
        let last = function.blocks[at.block].first_terminator().min(after + 3);
        let at = Location { index: pick(u, after..=last)?, ..at };
        build(function, at, Task::Observe, config, u)?;
    }
    Some(())
}

/// Makes an instruction's result in another way.
fn replace(function: &mut Function, config: &Config, u: &mut Unstructured) -> Option<()> {
    let has_result = |i: &Instruction| i.defs().next().is_some_and(|def| !def.implicit);
    let at = pick_instruction(function, u, |i| can_move(i) && has_result(i))?;
    let def = *function.blocks[at.block].instructions.remove(at.index).defs().next()?;
    build(function, at, Task::Remake(def), config, u).map(drop)
}

/// Repeats a run of instructions somewhere else.
fn splice(function: &mut Function, config: &Config, u: &mut Unstructured) -> Option<()> {
    let from = pick_instruction(function, u, can_move)?;
    let run = function.blocks[from.block].instructions[from.index..].iter();
    let run = run.take_while(|i| can_move(i)).take(pick(u, [1, 1, 2, 3, 5])?);
    let run: Vec<_> = run.map(|i| Instruction { position: None, ..i.clone() }).collect();
    let (to, length) = (gap(function, u)?, run.len());
    function.blocks[to.block].instructions.splice(to.index..to.index, run);
    keep_form(function, to, length, config, u).map(drop)
}

/// Copies more or fewer bits or members of the same registers.
fn review_copy(function: &mut Function, config: &Config, u: &mut Unstructured) -> Option<()> {
    let at = pick_instruction(function, u, |i| i.opcode == Opcode::COPY)?;
    let [to, from] = [0, 1].map(|index| *function[at].reg(index));
    let old = function.shape(&to);
    let sizes = [old.bits / 2, old.bits.saturating_mul(2)].map(|bits| Shape { bits, ..old });
    let counts = [old.count - 1, old.count + 1].map(|count| old.times(count));
    let suits = |new: &Shape| new.exists() && (new.bank == Bank::Vector || new.count == 1);
    let shape = pick(u, sizes.into_iter().chain(counts).filter(suits))?;
    let copy = Instruction::copy(resized(function, &to, shape)?, resized(function, &from, shape)?);
    // Beside the old copy, the new one makes two views of one value.
    let kept = usize::from(u.ratio(1, 2).ok()?);
    function.blocks[at.block].instructions.splice(at.index + kept..=at.index, [copy]);
    keep_form(function, Location { index: at.index + kept, ..at }, 1, config, u).map(drop)
}

/// A place before which code may be inserted.
fn gap(function: &Function, u: &mut Unstructured) -> Option<Location> {
    let gaps = function.blocks.iter_enumerated().flat_map(|(block, contents)| {
        (contents.phis().len()..=contents.first_terminator())
            .map(move |index| Location { block, index })
    });
    pick(u, gaps)
}

/// Has the builder do `task` before `at`, and returns the index that follows its work.
fn build(
    function: &mut Function,
    at: Location,
    task: Task,
    config: &Config,
    u: &mut Unstructured,
) -> Option<usize> {
    let (mut mix, mut dice) = (Mix::draw(config.form, u), Dice::take(u));
    let earlier = function.blocks[at.block].instructions[..at.index].iter().rev();
    let defs = earlier.filter(|i| i.operation() != Operation::Call).flat_map(Instruction::defs);
    let latest: Option<&RegOperand> = defs.take(3).nth(dice.below(3));
    if let Some(def) = latest {
        mix.focus_on(function.shape(def), &mut dice);
    }
    let length = resume(function, at, task, (config, &mix), dice);
    keep_form(function, at, length, config, u)
}

/// Renames the `length` new instructions at `at` if the form asks for it, and returns their end.
fn keep_form(
    function: &mut Function,
    at: Location,
    length: usize,
    config: &Config,
    u: &mut Unstructured,
) -> Option<usize> {
    let following = function.blocks[at.block].instructions.len() - at.index - length;
    if config.is_ssa() {
        let mut new = function.blocks[at.block].instructions[at.index..][..length].iter();
        new.all(|i| i.regs().all(|operand| function.try_lanes(operand).is_some())).then_some(())?;
        rename_span(function, at.block, at.index..at.index + length, &mut Dice::take(u))?;
    }
    Some(function.blocks[at.block].instructions.len() - following)
}
