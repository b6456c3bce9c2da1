//! Whether two functions are the same apart from numbering and the layout of their text.

use rustc_hash::FxHashMap;

use crate::{Block, Function, Instruction, Operand, Reg, RegOperand, VirtReg};

impl Function {
    /// Whether `other` has the same code, up to the numbers of blocks and virtual registers.
    pub fn same_code_as(&self, other: &Self) -> bool {
        let mut matcher = Matcher { functions: [self, other], partners: Default::default() };
        self.blocks.len() == other.blocks.len()
            && self.blocks.iter().zip(&other.blocks).all(|(a, b)| matcher.blocks(a, b))
            && self.blocks.indices().all(|id| self.fallthrough(id) == other.fallthrough(id))
    }
}

struct Matcher<'f> {
    functions: [&'f Function; 2],
    /// Each side's virtual registers, mapped to the other's.
    partners: [FxHashMap<VirtReg, VirtReg>; 2],
}

impl Matcher<'_> {
    fn blocks(&mut self, a: &Block, b: &Block) -> bool {
        let within = |a: &Block, b: &Block| a.live_ins.iter().all(|reg| b.live_ins.contains(reg));
        within(a, b)
            && within(b, a)
            && a.instructions.len() == b.instructions.len()
            && a.instructions.iter().zip(&b.instructions).all(|(a, b)| self.instructions(a, b))
    }

    fn instructions(&mut self, a: &Instruction, b: &Instruction) -> bool {
        (a.opcode, a.flags, &a.unknown_name) == (b.opcode, b.flags, &b.unknown_name)
            && a.ordering() == b.ordering()
            && a.operands.len() == b.operands.len()
            && a.operands.iter().zip(&b.operands).all(|(a, b)| self.operands(a, b))
    }

    fn operands(&mut self, a: &Operand, b: &Operand) -> bool {
        match (a, b) {
            (Operand::Reg(a), Operand::Reg(b)) => {
                *a == RegOperand { reg: a.reg, ..*b } && self.registers(a.reg, b.reg)
            }
            _ => a == b,
        }
    }

    fn registers(&mut self, a: Reg, b: Reg) -> bool {
        let (Reg::Virt(a), Reg::Virt(b)) = (a, b) else { return a == b };
        self.functions[0].virtuals[a].class_name == self.functions[1].virtuals[b].class_name
            && *self.partners[0].entry(a).or_insert(b) == b
            && *self.partners[1].entry(b).or_insert(a) == a
    }
}
