//! Mistakes in one instruction's operands.

use arbitrary::Unstructured;
use copyproof_mir::opcode::OperandSpec;
use copyproof_mir::{
    Bank, Function, Instruction, Location, Operand, Operation, PhysReg, Reg, RegClass, RegOperand,
    Shape, SubReg,
};

use super::{code, pick, pick_instruction};

pub(crate) fn read_another_register(function: &mut Function, u: &mut Unstructured) -> Option<()> {
    let (at, index) = pick_register(function, u, |i, o| !o.is_def && is_chosen_freely(i, o))?;
    replace_register(function, u, at, index)
}

pub(crate) fn write_another_register(function: &mut Function, u: &mut Unstructured) -> Option<()> {
    let (at, index) = pick_register(function, u, |_, operand| operand.is_def && !operand.implicit)?;
    replace_register(function, u, at, index)
}

fn is_chosen_freely(instruction: &Instruction, operand: &RegOperand) -> bool {
    let is_required = |required: &RegOperand| operand.implicit && required.reg == operand.reg;
    !instruction.opcode.facts().implicit.iter().any(is_required)
}

/// Puts another register that the function names in place of an operand and its tied partner.
fn replace_register(
    function: &mut Function,
    u: &mut Unstructured,
    at: Location,
    index: usize,
) -> Option<()> {
    let old = function[at].reg(index).reg;
    let class = function[at].spec(index).map(|spec| spec.class);
    // Earlier registers hold values here; later ones would mostly read as undefined.
    let earlier = code(function).take_while(|(place, _)| *place <= at);
    let named = earlier.flat_map(|(_, instruction)| instruction.regs()).map(|o| o.reg);
    let peers = named.filter_map(|other| peer(function, old, other, class));
    let new = pick(u, peers.filter(|new| *new != old))?;
    let instruction = &mut function[at];
    let partners = instruction.opcode.facts().ties().filter(|tie| tie.0 == index || tie.1 == index);
    for index in partners.flat_map(|(def, used)| [def, used]).chain([index]) {
        let operand = instruction.operands.get_mut(index).and_then(Operand::reg_mut);
        operand.into_iter().filter(|operand| operand.reg == old).for_each(|o| o.reg = new);
    }
    Some(())
}

/// The view of `other` that can stand where `old` does.
fn peer(function: &Function, old: Reg, other: Reg, class: Option<RegClass>) -> Option<Reg> {
    match (old, other) {
        (Reg::Phys(old), Reg::Phys(other)) if old.shape().bank == other.shape().bank => {
            let new = PhysReg::new(old.shape(), other.number());
            class.unwrap_or(RegClass::of(old.shape())).contains(new).then_some(new.into())
        }
        (Reg::Virt(old), Reg::Virt(new)) => {
            let (old, class) = (function.virtuals[old].class?, function.virtuals[new].class?);
            class.is_subclass_of(old).then_some(other)
        }
        _ => None,
    }
}

/// Takes other members of a tuple: by another sub-register index, or the next physical tuple.
pub(crate) fn take_another_lane(function: &mut Function, u: &mut Unstructured) -> Option<()> {
    let mut choices = Vec::new();
    for (at, instruction) in code(function) {
        for (index, operand) in instruction.operands.iter().enumerate() {
            let others = other_lanes(function, instruction, operand);
            choices.extend(others.into_iter().map(|other| (at, index, other)));
        }
    }
    let (at, index, other) = pick(u, choices)?;
    function[at].operands[index] = other;
    Some(())
}

fn other_lanes(function: &Function, instruction: &Instruction, operand: &Operand) -> Vec<Operand> {
    match *operand {
        Operand::SubReg(index) => {
            let shapes = instruction.regs().map(|operand| function.shape(operand));
            let whole = shapes.max_by_key(|shape| shape.count);
            whole
                .into_iter()
                .flat_map(|whole| other_indices(whole, index))
                .map(Operand::SubReg)
                .collect()
        }
        Operand::Reg(old @ RegOperand { sub: Some(index), .. }) => {
            let others = other_indices(function.whole_lanes(old.reg).shape, index);
            others.map(|other| RegOperand { sub: Some(other), ..old }.into()).collect()
        }
        Operand::Reg(old @ RegOperand { reg: Reg::Phys(reg), .. })
            if reg.shape().bank == Bank::Vector && reg.shape().count > 1 =>
        {
            let shifted = |by| PhysReg::new(reg.shape(), reg.number() + by).into();
            [1, 31].map(|by| RegOperand { reg: shifted(by), ..old }.into()).into()
        }
        _ => Vec::new(),
    }
}

fn other_indices(whole: Shape, index: SubReg) -> impl Iterator<Item = SubReg> {
    let firsts = (0..whole.count).filter(move |first| index.members().next() != Some(*first));
    firsts.filter_map(move |first| SubReg::portable(whole, index.shape_within(whole)?, first))
}

/// Moves an immediate by one step, or flips one of its bits.
pub(crate) fn change_immediate(function: &mut Function, u: &mut Unstructured) -> Option<()> {
    let changeable = code(function).filter(|(_, i)| i.operation() != Operation::CallFrame);
    let immediates = changeable.flat_map(|(at, instruction)| {
        let specs = instruction.opcode.facts().operands.iter().zip(&instruction.operands);
        specs.enumerate().filter_map(move |(index, pair)| match pair {
            (OperandSpec::Imm(spec), Operand::Imm(value)) => Some((at, index, spec.legal, *value)),
            _ => None,
        })
    });
    let (at, index, legal, old) = pick(u, immediates)?;
    let steps = [1, -1, 12, -12].map(|step| old.wrapping_add(step));
    let near = steps.into_iter().chain((0..64).map(|bit| old ^ 1 << bit));
    function[at].operands[index] = Operand::Imm(pick(u, near.filter(|new| legal.allows(*new)))?);
    Some(())
}

/// Swaps two inputs of one size, whether or not the instruction commutes.
pub(crate) fn swap_operands(function: &mut Function, u: &mut Unstructured) -> Option<()> {
    let mut pairs = Vec::new();
    for (at, instruction) in code(function) {
        let inputs = instruction.indexed_regs().filter(|(_, o)| !o.is_def && !o.implicit);
        for (first, a) in inputs.clone() {
            let fits = |b: &RegOperand| {
                function.shape(a) == function.shape(b) && (a.reg, a.sub) != (b.reg, b.sub)
            };
            let later = inputs.clone().filter(|(second, b)| *second > first && fits(b));
            pairs.extend(later.map(|(second, _)| (at, first, second)));
        }
    }
    let (at, first, second) = pick(u, pairs)?;
    function[at].operands.swap(first, second);
    Some(())
}

/// Claims that a use takes no value, or that a partial def keeps no lanes.
pub(crate) fn add_undef(function: &mut Function, u: &mut Unstructured) -> Option<()> {
    let takes_flag = |instruction: &Instruction, operand: &RegOperand| {
        let reads = !operand.is_def || operand.sub.is_some();
        reads && !operand.undef && is_chosen_freely(instruction, operand)
    };
    let (at, index) = pick_register(function, u, takes_flag)?;
    function[at].reg_mut(index).undef = true;
    Some(())
}

/// Gives a PHI the input of another PHI in its block, or of another of its edges, or swaps the two.
pub(crate) fn change_phi_input(function: &mut Function, u: &mut Unstructured) -> Option<()> {
    let at = pick_instruction(function, u, |i| i.operation() == Operation::Phi)?;
    let (index, old) = pick(u, function[at].indexed_regs().skip(1).map(|(i, o)| (i, *o)))?;
    let phis = function.blocks[at.block].phis().iter().enumerate();
    let inputs = phis.flat_map(|(phi, i)| i.indexed_regs().skip(1).map(move |(n, o)| (phi, n, *o)));
    let fits = |new: &RegOperand| function.shape(new) == function.shape(&old) && *new != old;
    let (phi, other, new) = pick(u, inputs.filter(|(.., new)| fits(new)))?;
    *function[at].reg_mut(index) = new;
    if u.arbitrary().ok()? {
        *function[Location { index: phi, ..at }].reg_mut(other) = old;
    }
    Some(())
}

fn pick_register(
    function: &Function,
    u: &mut Unstructured,
    wanted: impl Fn(&Instruction, &RegOperand) -> bool,
) -> Option<(Location, usize)> {
    let all = code(function).flat_map(|(at, i)| i.indexed_regs().map(move |(n, o)| (at, n, i, o)));
    pick(u, all.filter(|(.., i, operand)| wanted(i, operand)).map(|(at, index, ..)| (at, index)))
}
