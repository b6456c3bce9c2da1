//! Whether two functions are the same apart from numbering and the layout of their text.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::{Block, Function, Instruction, Operand, Operation, Reg, RegOperand, VirtReg};

impl Function {
    /// Whether both have the same edges between their blocks, which stand in the same order.
    pub fn has_shape_of(&self, other: &Self) -> bool {
        self.blocks.len() == other.blocks.len()
            && self.blocks.indices().all(|id| self.successors(id) == other.successors(id))
    }

    /// Whether `other` has the same code, up to the numbers of blocks and virtual registers.
    pub fn same_code_as(&self, other: &Self) -> bool {
        let mut matcher = Matcher { functions: [self, other], partners: Default::default() };
        self.blocks.len() == other.blocks.len()
            && self.blocks.iter().zip(&other.blocks).all(|(a, b)| matcher.blocks(a, b))
            && self.blocks.indices().all(|id| self.fallthrough(id) == other.fallthrough(id))
    }

    /// The same, and in all else that the text of its blocks says. This needs no meaning of either.
    pub fn is_identical_to(&self, other: &Self) -> bool {
        fn texts(block: &Block) -> impl Iterator<Item = impl PartialEq> {
            block.instructions.iter().map(|own| {
                let directive =
                    own.trailer.as_deref().filter(|_| own.operation() == Operation::Annotation);
                let words = directive.map(|text| {
                    text.split("debug-location").next().unwrap_or(text).trim_matches([' ', ','])
                });
                let accesses = own.memory_operands().map(|access| {
                    (access.size, access.loads, access.stores, access.alignment.or(access.size))
                });
                (words, own.access_promises(|object| object), accesses.collect::<Vec<_>>())
            })
        }
        let sorted = |block: &Block| block.other_live_ins.iter().cloned().collect::<BTreeSet<_>>();
        // A register within an operand that is kept as text escapes the matching of names.
        let names_register = |operand: &Operand| matches!(operand, Operand::Text(text) if text.contains('%') && !operand.is_symbolic());
        let names = |side: &Self| {
            let used = side.instructions().flat_map(Instruction::regs).filter_map(RegOperand::virt);
            used.map(|reg| side.virtuals[reg].name.clone()).collect::<Vec<_>>()
        };
        let has_hidden = self.instructions().flat_map(|own| &own.operands).any(names_register);
        self.same_code_as(other)
            && self.with_stack_names_of(self).same_code_as(&other.with_stack_names_of(self))
            && (!has_hidden || names(self) == names(other))
            && self.blocks.iter_enumerated().zip(&other.blocks).all(|((id, a), b)| {
                let successors = |side: &Self| {
                    let named = side.blocks[id].named_blocks();
                    side.declared_successors(id).chain(named).collect::<BTreeSet<_>>()
                };
                let are_spelt_alike =
                    a.instructions.iter().zip(&b.instructions).all(|(a, b)| a.trailer == b.trailer);
                (are_spelt_alike || texts(a).eq(texts(b)))
                    && sorted(a) == sorted(b)
                    && successors(self) == successors(other)
            })
            && self.jump_tables() == other.jump_tables()
    }

    /// The same, and each instruction is spelt alike and finds the same frame.
    pub fn is_repeated_by(&self, other: &Self) -> bool {
        let has_same_frame =
            || Self::FRAME_KEYS.iter().all(|key| self.attribute(key) == other.attribute(key));
        self.instructions().map(|own| &own.trailer).eq(other.instructions().map(|own| &own.trailer))
            && self.is_identical_to(other)
            && self.tracks_liveness == other.tracks_liveness
            && self
                .blocks
                .iter()
                .map(|own| &own.label)
                .eq(other.blocks.iter().map(|own| &own.label))
            && (has_same_frame() || !self.uses_stack_objects())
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
            && (a.trailer == b.trailer || a.ordering() == b.ordering())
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
