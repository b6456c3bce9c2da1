//! Small changes of the kinds that a faulty pass makes, for testing that no wrong output is proved.
//!
//! A mutant needn't behave differently: the interpreter says which do.

pub(crate) mod instruction;
pub(crate) mod operand;
pub(crate) mod placement;

use arbitrary::Unstructured;
use copyproof_mir::analysis::recompute_live_ins;
use copyproof_mir::{
    Abi, AbiOptions, Form, Function, Instruction, Location, Opcode, RegOperand, Rule, verify,
};

use crate::shrink::layout::follow_branches;
use crate::shrink::repair::{
    clear_stale_flags, drop_dangling_debug_values, has_lanes, read_before_written,
};

/// `function` with one mistake in it, or `None` if the kind that was drawn fits nowhere.
///
/// Live-ins and flags are corrected to suit the mistake, so most mutants are well-formed. The
/// rest still have a meaning.
pub fn inject(function: &Function, options: &AbiOptions, u: &mut Unstructured) -> Option<Function> {
    let abi = Abi::of(function, options);
    if function.blocks.is_empty() || !has_lanes(function) {
        return None;
    }
    let (mutation, repair) = *u.choose(MUTATIONS).ok()?;
    let mut ill_formed = None;
    for _ in 0..ATTEMPTS {
        let mut mutant = function.clone();
        if mutation(&mut mutant, u).is_none() || !has_lanes(&mutant) {
            continue;
        }
        repair(&mut mutant, &abi);
        if mutant.same_code_as(function) {
            continue;
        }
        match verify(&mutant, &abi, Form::Any).first() {
            None => return Some(mutant),
            Some(flaw) if flaw.rule > Rule::ControlFlow => ill_formed = Some(mutant),
            Some(_) => {}
        }
    }
    ill_formed
}

/// How many places are tried before an ill-formed mutant will do.
const ATTEMPTS: usize = 4;

type Mutation = fn(&mut Function, &mut Unstructured) -> Option<()>;
type Repair = fn(&mut Function, &Abi);

/// Wrong registers and lost copies are the commonest faults, so they are listed twice.
const MUTATIONS: &[(Mutation, Repair)] = &[
    (operand::read_another_register, mend_liveness),
    (operand::read_another_register, mend_liveness),
    (operand::write_another_register, mend_liveness),
    (operand::take_another_lane, mend_liveness),
    (operand::change_immediate, mend_liveness),
    (operand::swap_operands, mend_liveness),
    (operand::add_undef, mend_liveness),
    (operand::change_phi_input, mend_liveness),
    (instruction::use_similar_opcode, mend_liveness),
    (instruction::change_width, mend_liveness),
    (instruction::narrow_copy, mend_liveness),
    (instruction::confuse_move_and_copy, mend_liveness),
    (instruction::promise_no_overflow, mend_liveness),
    (instruction::invert_condition, mend_liveness),
    (placement::lose_copy, mend_liveness),
    (placement::lose_instruction, mend_liveness),
    (placement::duplicate, mend_liveness),
    (placement::swap_neighbours, mend_liveness),
    (placement::move_across_edge, mend_liveness),
    (placement::change_target, mend_edges),
    (placement::swap_targets, mend_edges),
    (placement::drop_live_in, clear_stale_flags),
];

fn mend_edges(function: &mut Function, abi: &Abi) {
    follow_branches(function);
    mend_liveness(function, abi);
}

/// A virtual register that lost its def becomes undefined, as it would after a real fault.
pub(crate) fn mend_liveness(function: &mut Function, abi: &Abi) {
    let undefine =
        |reg| Instruction::new(Opcode::IMPLICIT_DEF, vec![RegOperand::write(reg).into()]);
    let defs: Vec<_> = read_before_written(function).into_iter().map(undefine).collect();
    function.blocks[Function::ENTRY].instructions.splice(..0, defs);
    drop_dangling_debug_values(function);
    recompute_live_ins(function, abi);
    clear_stale_flags(function, abi);
}

pub(crate) fn pick<T>(u: &mut Unstructured, items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    Some(items.swap_remove(u.choose_index(items.len()).ok()?))
}

/// The instructions that may change behaviour.
fn code(function: &Function) -> impl Iterator<Item = (Location, &Instruction)> {
    function.located().filter(|(_, instruction)| !instruction.is_debug())
}

pub(crate) fn pick_instruction(
    function: &Function,
    u: &mut Unstructured,
    wanted: impl Fn(&Instruction) -> bool,
) -> Option<Location> {
    pick(u, code(function).filter(|(_, instruction)| wanted(instruction)).map(|(at, _)| at))
}
