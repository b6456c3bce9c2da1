//! Brings a finished function back into its form, after some of its instructions were changed.

use std::collections::BTreeSet;
use std::ops::Range;

use copyproof_mir::{BlockId, Form, Function, Instruction, Reg, RegClass, Shape, VirtReg};

use super::Renamer;
use crate::dice::Dice;

/// Gives single defs to a `span` of `block` that treats SSA registers as variables. The rest of
/// the block reads the new values, and so does all other code where the old def is gone.
pub(crate) fn rename_span(
    function: &mut Function,
    block: BlockId,
    span: Range<usize>,
    dice: &mut Dice,
) -> Option<()> {
    let inside = function.blocks[block].instructions.drain(span.clone()).collect();
    let defs = function.instructions().flat_map(Instruction::defs);
    let lasting: BTreeSet<VirtReg> = defs.filter_map(|def| def.virt()).collect();
    let outside = std::mem::replace(&mut function.blocks[block].instructions, inside);

    let mut renamer = Renamer::new(function, dice);
    renamer.keep_values();
    renamer.current = renamer.function.virtuals.indices().map(|reg| ((block, reg), reg)).collect();
    renamer.rename_block(block);
    let Renamer { values, current, .. } = renamer;
    for value in &values[function.virtuals.len()..] {
        value.class.name()?;
        function.add_virtual(value.class);
    }

    let inside = std::mem::replace(&mut function.blocks[block].instructions, outside);
    for (id, contents) in function.blocks.iter_mut_enumerated() {
        for (index, instruction) in contents.instructions.iter_mut().enumerate() {
            let follows = id == block && index >= span.start;
            for operand in instruction.regs_mut().filter(|operand| !operand.is_def) {
                if let Some(reg) = operand.virt().filter(|reg| follows || !lasting.contains(reg)) {
                    operand.reg = Reg::Virt(current[&(block, reg)]);
                }
            }
        }
    }
    function.blocks[block].instructions.splice(span.start..span.start, inside);
    Some(())
}

/// Numbers the registers that are left. Outside SSA form, each web gets one of its own.
pub(crate) fn renumber(function: &mut Function, form: Form, dice: &mut Dice) {
    let mut renamer = Renamer::new(function, dice);
    if form == Form::TwoAddress {
        renamer.split_webs();
    } else {
        renamer.keep_values();
    }
    renamer.number_values();
}

impl Renamer<'_> {
    /// Makes each register the value of the same number.
    fn keep_values(&mut self) {
        for reg in self.function.virtuals.indices() {
            // No operand names a register that lacks a class.
            self.new_value(self.function.virtuals[reg].class.unwrap_or(RegClass::of(Shape::X)));
        }
    }
}
