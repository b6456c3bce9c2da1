//! Renames variables, which are written at will, to suit the form that was asked for.
//!
//! Each block is renamed on its own, with a placeholder for what a variable holds at its start.
//! In SSA form the placeholders then become PHIs, or other names for the one value that reaches
//! them. Folding some copies away on the way makes PHIs swap values, and outlive their own
//! successors. In two-address form a placeholder merges all the values that reach it.

mod joins;
mod single_defs;
mod span;
mod webs;

use std::collections::BTreeMap;

use copyproof_mir::{BlockId, Form, Function, Instruction, Reg, RegClass, VirtInfo, VirtReg};

use crate::Aim;
use crate::dice::Dice;
use crate::plan::{PlannedBlock, dominators};
pub(crate) use span::{rename_span, renumber};

struct Renamer<'a> {
    /// Its `virtuals` are the variables until the end, although renamed operands index `values`.
    function: &'a mut Function,
    dice: &'a mut Dice,
    values: Vec<Value>,
    /// What each variable holds at the end of a block, or at the point that renaming has reached.
    current: BTreeMap<(BlockId, VirtReg), VirtReg>,
    /// The placeholders that still lack a meaning, each with its block and variable.
    pending: Vec<(VirtReg, BlockId, VirtReg)>,
    /// The renamed instructions of the block at hand.
    output: Vec<Instruction>,
    /// The chance in percent that a copy between variables leaves no instruction.
    folds: u8,
    /// The chance in percent that a copy of a sub-register is spelled EXTRACT_SUBREG.
    extracts: u8,
    /// The chance in percent that an undefined value has no IMPLICIT_DEF.
    omits_defs: u8,
}

struct Value {
    class: RegClass,
    same_as: Option<VirtReg>,
}

pub(crate) fn rename(
    function: &mut Function,
    (form, aim): (Form, Aim),
    plan: &[PlannedBlock],
    dice: &mut Dice,
) {
    let mut renamer = Renamer::new(function, dice);
    if matches!(form, Form::Ssa | Form::NoPhis) {
        renamer.function.blocks.indices().for_each(|block| renamer.rename_block(block));
        renamer.join_blocks((form == Form::NoPhis).then(|| dominators(plan)).as_deref(), aim);
    } else {
        renamer.split_webs();
    }
    renamer.number_values();
}

impl<'a> Renamer<'a> {
    fn new(function: &'a mut Function, dice: &'a mut Dice) -> Self {
        Self {
            folds: dice.pick(&[0, 50, 100]),
            extracts: dice.pick(&[0, 0, 0, 0, 0, 40]),
            omits_defs: if dice.chance(8) { 50 } else { 0 },
            function,
            dice,
            values: Vec::new(),
            current: BTreeMap::new(),
            pending: Vec::new(),
            output: Vec::new(),
        }
    }

    fn new_value(&mut self, class: RegClass) -> VirtReg {
        self.values.push(Value { class, same_as: None });
        VirtReg::new(self.values.len() - 1)
    }

    fn class_of(&self, variable: VirtReg) -> RegClass {
        self.function.virtuals[variable].class.expect("variables have modelled classes")
    }

    fn value_of(&mut self, variable: VirtReg, block: BlockId) -> VirtReg {
        if let Some(value) = self.current.get(&(block, variable)) {
            return *value;
        }
        let placeholder = self.new_value(self.class_of(variable));
        self.current.insert((block, variable), placeholder);
        self.pending.push((placeholder, block, variable));
        placeholder
    }

    fn resolve(&self, mut value: VirtReg) -> VirtReg {
        while let Some(other) = self.values[value.index()].same_as {
            value = other;
        }
        value
    }

    /// Replaces the variables by the values that are left, numbered in order of appearance.
    fn number_values(&mut self) {
        let mut blocks = std::mem::take(&mut self.function.blocks);
        let variables = std::mem::take(&mut self.function.virtuals);
        let mut numbers = vec![None; self.values.len()];
        let instructions = blocks.iter_mut().flat_map(|block| &mut block.instructions);
        for operand in instructions.flat_map(Instruction::regs_mut) {
            let Some(value) = operand.virt().map(|value| self.resolve(value).index()) else {
                continue;
            };
            let class = self.values[value].class;
            let number = numbers[value].get_or_insert_with(|| {
                // Real code has classes that only TableGen has a name for.
                let mut models = variables.iter().filter(|_| class.name().is_none());
                let Some(model) = models.find(|info| info.class == Some(class)) else {
                    return self.function.add_virtual(class);
                };
                let name = self.function.virtuals.len().to_string().into();
                self.function.virtuals.push(VirtInfo { name, ..model.clone() })
            });
            operand.reg = Reg::Virt(*number);
        }
        self.function.blocks = blocks;
    }
}
