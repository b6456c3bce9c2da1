//! Gives each web of a variable, the defs and reads that are connected, a register of its own.
//!
//! LLVM's live intervals must be connected. Real code keeps that rule because it comes from SSA.

use copyproof_mir::analysis::Cfg;
use copyproof_mir::{BlockId, Instruction, RegOperand, VirtReg};

use super::Renamer;

impl Renamer<'_> {
    pub(super) fn split_webs(&mut self) {
        for block in self.function.blocks.indices() {
            let mut instructions = std::mem::take(&mut self.function.blocks[block].instructions);
            instructions.iter_mut().for_each(|instruction| self.assign_webs(instruction, block));
            self.function.blocks[block].instructions = instructions;
        }
        let cfg = Cfg::of(self.function);
        while let Some((placeholder, block, variable)) = self.pending.pop() {
            for from in &cfg.predecessors[block] {
                let reaching = self.value_of(variable, *from);
                let (a, b) = (self.resolve(placeholder), self.resolve(reaching));
                if a != b {
                    self.values[a.index()].same_as = Some(b);
                }
            }
        }
    }

    fn assign_webs(&mut self, instruction: &mut Instruction, block: BlockId) {
        let keeps_rest = |def: &&RegOperand| def.sub.is_some() && !def.undef;
        for def in instruction.defs() {
            let Some(variable) = def.virt() else { continue };
            // An instruction that reads the old value joins the new one to its web.
            let mut readers = instruction.reads().chain(instruction.defs().filter(keeps_rest));
            if !readers.any(|reader| reader.reg == def.reg) {
                self.begin_web(variable, block);
            }
        }
        let is_debug = instruction.is_debug();
        for operand in instruction.regs_mut() {
            let Some(variable) = operand.virt() else { continue };
            let takes_value = operand.is_def || !operand.undef && !is_debug;
            let web = if takes_value || self.current.contains_key(&(block, variable)) {
                self.value_of(variable, block)
            } else {
                operand.undef = true;
                self.new_value(self.class_of(variable))
            };
            operand.reg = web.into();
        }
    }

    fn begin_web(&mut self, variable: VirtReg, block: BlockId) {
        let web = self.new_value(self.class_of(variable));
        self.current.insert((block, variable), web);
    }
}
