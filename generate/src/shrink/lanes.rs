//! Steps that take members out of tuples.

use std::collections::BTreeSet;

use copyproof_mir::{
    Bank, Function, Instruction, Opcode, Operand, Operation, PhysReg, Reg, RegClass, RegOperand,
    Shape, SubReg, VirtReg,
};

use super::Subject;
use super::edit::{Reduction, edit};
use super::forward::set_class;
use super::layout::retain_pairs;
use super::replace::part;
use super::sweep::has_effect;

/// Drops one member from every tuple of a shape, and then from each tuple alone.
pub(super) fn drop_members(subject: &Subject) -> Vec<Reduction> {
    let function = &subject.function;
    let (mut shapes, mut tuples) = (BTreeSet::new(), Vec::new());
    for operand in function.instructions().flat_map(Instruction::regs) {
        let Some(lanes) = function.try_lanes(&RegOperand::read(operand.reg)) else { continue };
        let shape = lanes.shape;
        if shape.bank == Bank::Vector && shape.count > 1 {
            shapes.insert(shape);
            if !tuples.contains(&(shape, Some(operand.reg))) {
                tuples.push((shape, Some(operand.reg)));
            }
        }
    }
    let groups = shapes.into_iter().rev().map(|shape| (shape, None)).chain(tuples);
    let cuts = groups.flat_map(|(shape, only)| {
        (0..shape.count).rev().map(move |member| Cut { shape, only, member })
    });
    cuts.map(|cut| edit(move |function| cut.apply(function))).collect()
}

/// The removal of `member` from the tuples of `shape`, or from `only` one of them.
#[derive(Clone, Copy)]
struct Cut {
    shape: Shape,
    only: Option<Reg>,
    member: u8,
}

impl Cut {
    fn apply(self, function: &mut Function) {
        let old = function.clone();
        let virtuals: Vec<VirtReg> =
            old.virtuals.indices().filter(|reg| self.affects(&old, (*reg).into())).collect();
        virtuals.into_iter().for_each(|reg| set_class(function, reg, RegClass::of(self.shorter())));
        for (id, block) in old.blocks.iter_enumerated() {
            let rewritten =
                block.instructions.iter().filter_map(|i| self.rewrite(&old, function, i));
            function.blocks[id].instructions = rewritten.collect();
        }
    }

    fn shorter(self) -> Shape {
        self.shape.times(self.shape.count - 1)
    }

    fn affects(self, old: &Function, reg: Reg) -> bool {
        let shape = old.try_lanes(&RegOperand::read(reg)).map(|lanes| lanes.shape);
        shape == Some(self.shape) && self.only.is_none_or(|only| only == reg)
    }

    /// What `instruction` of `old` becomes in `new`. `None` if it needed the lost member.
    fn rewrite(self, old: &Function, new: &Function, from: &Instruction) -> Option<Instruction> {
        if !from.regs().any(|operand| self.affects(old, operand.reg)) {
            return Some(from.clone());
        }
        let mut instruction = from.clone();
        let indexed = match from.operation() {
            Operation::ExtractSubreg => from.regs().nth(1),
            _ => from.regs().next(),
        };
        if indexed.is_some_and(|operand| self.affects(old, operand.reg)) {
            let is_lost = |o: &Operand| o.sub_reg().is_some_and(|i| self.index(i).is_none());
            if from.operation() == Operation::RegSequence {
                retain_pairs(&mut instruction, |pair| !is_lost(&pair[1]));
            } else if from.operation() == Operation::InsertSubreg && is_lost(&from.operands[3]) {
                (instruction.opcode, instruction.operands) =
                    (Opcode::COPY, from.operands[..2].into());
            }
            self.rewrite_indices(&mut instruction)?;
        }
        for operand in instruction.regs_mut().filter(|operand| self.affects(old, operand.reg)) {
            match (operand.reg, operand.sub) {
                (Reg::Phys(reg), _) => {
                    let first = reg.number() + u8::from(self.member == 0);
                    operand.reg = PhysReg::new(self.shorter(), first).into();
                }
                (_, Some(index)) => operand.sub = self.index(index)?,
                (_, None) => {}
            }
            operand.undef &= !operand.is_def || operand.sub.is_some();
        }
        self.refit(new, instruction)
    }

    /// Where the members of `index` are afterwards: `Some(None)` if they are all that is left,
    /// and `None` if they are gone.
    fn index(self, index: SubReg) -> Option<Option<SubReg>> {
        let kept = index.members().filter(|member| *member != self.member);
        let kept: Vec<u8> = kept.map(|member| member - u8::from(member > self.member)).collect();
        let part = index.shape_within(self.shape)?.times(kept.len() as u8);
        let first = *kept.first()?;
        if part == self.shorter() {
            return Some(None);
        }
        SubReg::portable(self.shorter(), part, first).map(Some)
    }

    fn rewrite_indices(self, instruction: &mut Instruction) -> Option<()> {
        for at in 1..instruction.operands.len() {
            let Some(index) = instruction.operands[at].sub_reg() else { continue };
            let Some(index) = self.index(index)? else {
                let operands =
                    vec![instruction.operands[0].clone(), instruction.operands[at - 1].clone()];
                (instruction.opcode, instruction.operands) = (Opcode::COPY, operands);
                break;
            };
            instruction.operands[at] = Operand::SubReg(index);
        }
        Some(())
    }

    /// Makes the two sides of a copy agree, or picks the opcode for the shorter tuple.
    fn refit(self, new: &Function, mut instruction: Instruction) -> Option<Instruction> {
        if instruction.operation() == Operation::Copy {
            let shape = |at: usize| Some(new.try_lanes(instruction.reg(at))?.shape);
            let shapes = [shape(0)?, shape(1)?];
            if shapes[0].count != shapes[1].count {
                let longer = usize::from(shapes[1].count > shapes[0].count);
                let first = u8::from(self.member == 0);
                *instruction.reg_mut(longer) =
                    part(new, instruction.reg(longer), shapes[1 - longer], first)?;
            }
        } else if let Some(opcode) = with_shorter_list(instruction.opcode, self.shape) {
            instruction.opcode = opcode;
            instruction.trailer = None;
        }
        Some(instruction)
    }
}

/// The like of `opcode` for a list with one register fewer: LD2Twov2d for LD3Threev2d.
fn with_shorter_list(opcode: Opcode, list: Shape) -> Option<Opcode> {
    const WORDS: [&str; 5] = ["", "One", "Two", "Three", "Four"];
    let (facts, count) = (opcode.facts(), usize::from(list.count));
    facts.operands.iter().find(|spec| spec.reg().is_some_and(|spec| spec.class.shape == list))?;
    let renamed = ["LD", "ST"].iter().fold(facts.name.clone(), |name, stem| {
        name.replace(&format!("{stem}{count}"), &format!("{stem}{}", count - 1))
    });
    Opcode::from_name(&renamed.replace(WORDS[count], WORDS[count - 1]))
}

/// Makes one copy of a tuple, or one observer of it, take fewer members.
pub(super) fn narrow_operands(subject: &Subject) -> Vec<Reduction> {
    let function = &subject.function;
    let mut edits = Vec::new();
    for (at, instruction) in function.located() {
        let implicit = instruction.indexed_regs().filter(|(_, operand)| operand.implicit);
        let groups: Vec<Vec<usize>> = match instruction.operation() {
            Operation::Copy => vec![vec![0, 1]],
            _ if has_effect(instruction) => implicit.map(|(index, _)| vec![index]).collect(),
            _ => Vec::new(),
        };
        for group in groups {
            let whole = function.shape(instruction.reg(group[0]));
            let runs = (1..whole.count).flat_map(|n| (0..=whole.count - n).map(move |at| (n, at)));
            for (count, first) in runs {
                let group = group.clone();
                edits.push(edit(move |function| {
                    for &index in &group {
                        let old = *function[at].reg(index);
                        let new = part(function, &old, whole.times(count), first);
                        *function[at].reg_mut(index) = new.unwrap_or(old);
                    }
                }));
            }
        }
    }
    edits
}
