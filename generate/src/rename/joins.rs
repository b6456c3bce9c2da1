//! Connects the values that blocks start with to those that their predecessors end with.

use copyproof_mir::analysis::Cfg;
use copyproof_mir::{BlockId, Instruction, Opcode, Operand, RegOperand, VirtReg};

use super::Renamer;
use crate::Aim;

struct Phi {
    block: BlockId,
    result: VirtReg,
    incoming: Vec<(VirtReg, BlockId)>,
}

impl Renamer<'_> {
    /// With `dominators` there are no PHIs: a block sees the values of its immediate dominator.
    pub(super) fn join_blocks(&mut self, dominators: Option<&[BlockId]>, aim: Aim) {
        let cfg = Cfg::of(self.function);
        let mut phis = Vec::new();
        while let Some((result, block, variable)) = self.pending.pop() {
            let sources = dominators.map_or(&cfg.predecessors[block][..], |all| {
                std::slice::from_ref(&all[block.index()])
            });
            let incoming = sources.iter().map(|from| (self.value_of(variable, *from), *from));
            phis.push(Phi { block, result, incoming: incoming.collect() });
        }
        // Loop-closed form and simplified branches leave PHIs that have nothing to choose.
        let chances = match aim {
            Aim::IdlePhis => [0, 30, 60, 100],
            Aim::Conditions => [0; 4],
            _ => [0, 0, 0, 30],
        };
        let idle = if dominators.is_none() { self.dice.pick(&chances) } else { 0 };
        // LLVM keeps the results of `asm goto` out of PHIs, since no copy fits on that edge.
        let is_plain = |phi: &Phi| self.function.blocks[phi.block].label.is_none();
        let kept: Vec<Phi> =
            phis.extract_if(.., |phi| self.dice.chance(idle) && is_plain(phi)).collect();
        // Each removal may leave another PHI with one input.
        let mut count = usize::MAX;
        while phis.len() < count {
            count = phis.len();
            phis.retain(|phi| !self.bypass(phi));
        }
        for phi in phis.into_iter().chain(kept) {
            let mut operands = vec![RegOperand::write(phi.result).into()];
            for (value, from) in phi.incoming {
                operands.extend([self.input(value, from).into(), Operand::Block(from)]);
            }
            let instructions = &mut self.function.blocks[phi.block].instructions;
            instructions.insert(0, Instruction::new(Opcode::PHI, operands));
        }
    }

    /// Makes `phi` another name for its input, and says so, if it has only one besides itself.
    fn bypass(&mut self, phi: &Phi) -> bool {
        let inputs = phi.incoming.iter().map(|(value, _)| self.resolve(*value));
        let mut others = inputs.filter(|value| *value != phi.result);
        let only = others.next().filter(|first| others.all(|other| other == *first));
        self.values[phi.result.index()].same_as = only;
        only.is_some()
    }

    /// How a PHI names `value`. It may look past a copy, and so take a part or another class.
    fn input(&mut self, value: VirtReg, from: BlockId) -> RegOperand {
        let (plain, bank) = (RegOperand::read(value), self.values[value.index()].class.shape.bank);
        let defines = |i: &&Instruction| i.defs().any(|def| def.virt() == Some(value));
        let Some(def) = self.function.blocks[from].instructions.iter().rfind(defines) else {
            return plain;
        };
        let is_in_bank = |reg: VirtReg| self.values[reg.index()].class.shape.bank == bank;
        match def.opcode {
            Opcode::IMPLICIT_DEF => RegOperand { undef: self.dice.chance(40), ..plain },
            Opcode::COPY if def.reg(1).virt().is_some_and(is_in_bank) && self.dice.chance(25) => {
                *def.reg(1)
            }
            _ => plain,
        }
    }
}
