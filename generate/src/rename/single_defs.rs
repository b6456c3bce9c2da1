//! Gives each def in a block a value of its own, and turns partial defs into whole ones.

use copyproof_mir::{
    BlockId, Instruction, Opcode, Operand, Reg, RegClass, RegOperand, SubReg, VirtReg,
};
use smallvec::SmallVec;

use super::Renamer;

impl Renamer<'_> {
    pub(super) fn rename_block(&mut self, block: BlockId) {
        let instructions = std::mem::take(&mut self.function.blocks[block].instructions);
        self.output.reserve(instructions.len() + 8);
        for mut instruction in instructions {
            // Two `undef` reads of one register in one instruction agree, so they stay equal.
            let mut renamed: SmallVec<[(RegOperand, RegOperand); 4]> = SmallVec::new();
            for operand in instruction.regs_mut().filter(|operand| !operand.is_def) {
                let given = *operand;
                match renamed.iter().find(|(earlier, _)| *earlier == given) {
                    Some((_, known)) => *operand = *known,
                    None => self.rename_use(operand, block),
                }
                renamed.push((given, *operand));
            }
            if instruction.opcode != Opcode::COPY || !self.absorb_copy(&mut instruction, block) {
                self.rename_defs(instruction, block);
            }
        }
        self.function.blocks[block].instructions = std::mem::take(&mut self.output);
    }

    fn rename_use(&mut self, operand: &mut RegOperand, block: BlockId) {
        let Some(variable) = operand.virt() else { return };
        if operand.undef {
            *operand = RegOperand { sub: operand.sub, ..self.undefined(self.class_of(variable)) };
        } else {
            operand.reg = self.value_of(variable, block).into();
        }
    }

    /// A use of a new IMPLICIT_DEF. LLVM adds the `undef` flag halfway through its SSA passes.
    fn undefined(&mut self, class: RegClass) -> RegOperand {
        let value = self.new_value(class);
        // With that flag a register needs no def at all, which code that looks for one may forget.
        if self.dice.chance(self.omits_defs) {
            return RegOperand { undef: true, ..RegOperand::read(value) };
        }
        self.output
            .push(Instruction::new(Opcode::IMPLICIT_DEF, vec![RegOperand::write(value).into()]));
        RegOperand { undef: self.dice.chance(30), ..RegOperand::read(value) }
    }

    /// Deals with a copy that needs no COPY, and says whether this is one.
    fn absorb_copy(&mut self, copy: &mut Instruction, block: BlockId) -> bool {
        let (def, source) = (*copy.reg(0), *copy.reg(1));
        let (Some(variable), Some(value)) = (def.virt(), source.virt()) else { return false };
        let (to, from) = (self.class_of(variable), self.values[value.index()].class);
        if to.shape.bank != from.shape.bank {
            return false;
        }
        match (def.sub, source.sub) {
            (Some(_), _) => self.insert(def, source, block),
            (None, None)
                if !source.undef && from.is_subclass_of(to) && self.dice.chance(self.folds) =>
            {
                self.current.insert((block, variable), value);
            }
            (None, Some(index)) if self.dice.chance(self.extracts) => {
                let whole = RegOperand { sub: None, ..source };
                let operands = vec![def.into(), whole.into(), Operand::SubReg(index)];
                *copy = Instruction::new(Opcode::EXTRACT_SUBREG, operands);
                return false;
            }
            _ => return false,
        }
        true
    }

    fn rename_defs(&mut self, mut instruction: Instruction, block: BlockId) {
        let mut parts: SmallVec<[(RegOperand, VirtReg); 2]> = SmallVec::new();
        for def in instruction.regs_mut().filter(|operand| operand.is_def) {
            let Some(variable) = def.virt() else { continue };
            let class = self.class_of(variable);
            let value = self.new_value(def.sub.map_or(class, |index| part_class(class, index)));
            if def.sub.is_some() {
                parts.push((*def, value));
            } else {
                self.current.insert((block, variable), value);
            }
            *def = RegOperand { reg: Reg::Virt(value), sub: None, undef: false, ..*def };
        }
        self.output.push(instruction);
        parts.into_iter().for_each(|(def, value)| self.insert(def, RegOperand::read(value), block));
    }

    /// Makes a new value for the variable of which `def` writes a part.
    fn insert(&mut self, def: RegOperand, part: RegOperand, block: BlockId) {
        let (Some(variable), Some(index)) = (def.virt(), def.sub) else { return };
        let class = self.class_of(variable);
        let input = [part.into(), Operand::SubReg(index)];
        let fills_members = part_class(class, index).shape.bits == class.shape.bits;
        let (opcode, base) = if !def.undef {
            let old = self.value_of(variable, block);
            let open = self.output.last_mut().filter(|last| has_room(last, old, index));
            if let Some(sequence) = open.filter(|_| fills_members && part.virt() != Some(old)) {
                return sequence.operands.extend(input);
            }
            (Opcode::INSERT_SUBREG, Some(RegOperand::read(old)))
        } else if fills_members && self.dice.chance(70) {
            (Opcode::REG_SEQUENCE, None)
        } else {
            (Opcode::INSERT_SUBREG, Some(self.undefined(class)))
        };
        let value = self.new_value(class);
        self.current.insert((block, variable), value);
        let leading = [RegOperand::write(value)].into_iter().chain(base).map(Operand::from);
        self.output.push(Instruction::new(opcode, leading.chain(input).collect()));
    }
}

/// Whether `instruction` is the REG_SEQUENCE that makes `value`, and has left out part `index`.
fn has_room(instruction: &Instruction, value: VirtReg, index: SubReg) -> bool {
    let mut filled =
        instruction.operands.iter().filter_map(Operand::sub_reg).flat_map(SubReg::members);
    instruction.opcode == Opcode::REG_SEQUENCE
        && instruction.reg(0).virt() == Some(value)
        && !filled.any(|member| index.members().any(|wanted| wanted == member))
}

/// A class with a name that suits every operand which part `index` of a `whole` suits.
fn part_class(whole: RegClass, index: SubReg) -> RegClass {
    let part = whole.part(index).expect("the variable has this part");
    let (usual, stack) = (RegClass::of(part.shape), RegClass::with_stack_pointer(part.shape));
    let common = usual.intersection(stack).filter(|common| common.name().is_some());
    let choices = [common, Some(usual), Some(stack)].into_iter().flatten();
    choices.into_iter().find(|class| part.is_subclass_of(*class)).unwrap_or(usual)
}
