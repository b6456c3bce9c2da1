//! Gives each tied input the register of its result.

use copyproof_mir::{Instruction, Operand, RegOperand};

use super::{Lowering, Mechanism};
use crate::Fault;

/// The places of the tied defs and uses that name different registers.
pub(super) fn unmet(instruction: &Instruction) -> impl Iterator<Item = (usize, usize)> {
    let place = |index| (instruction.reg(index).reg, instruction.reg(index).sub);
    instruction.opcode.facts().ties().filter(move |(def, used)| place(*def) != place(*used))
}

impl Lowering<'_> {
    pub(super) fn lower_ties(&mut self, mut instruction: Instruction) {
        let mut copies_out = Vec::new();
        for (def, used) in unmet(&instruction).collect::<Vec<_>>() {
            let result = *instruction.reg(def);
            if let Some(detour) = self.detour(&mut instruction, def, used) {
                self.counts.fire(Mechanism::Detour);
                copies_out.push(divert(&mut instruction, def, result, detour));
            }
            self.tie(&mut instruction, def, used);
        }
        self.output.push(instruction);
        self.output.extend(copies_out);
    }

    /// A new register for the result at `def`, if its own can't take the input ahead of time.
    fn detour(
        &mut self,
        instruction: &mut Instruction,
        def: usize,
        used: usize,
    ) -> Option<RegOperand> {
        let (result, input) = (*instruction.reg(def), *instruction.reg(used));
        let is_twin = |other: &RegOperand| !other.is_def && other.undef && other.reg == input.reg;
        // `undef` reads of one register agree, so they must all move to the same new one.
        if let Some(reg) = input.virt().filter(|_| input.undef)
            && instruction.regs().filter(|other| is_twin(other)).count() > 1
        {
            let shared = self.fresh.like(self.function, reg);
            instruction.regs_mut().filter(|o| is_twin(o)).for_each(|twin| twin.reg = shared.into());
            return Some(RegOperand { sub: input.sub, ..RegOperand::read(shared) });
        }
        let is_read = input.reads() && instruction.reads().any(|other| other.reg == result.reg);
        let is_whole_virtual = result.virt().is_some() && result.sub.is_none();
        let class = instruction.spec(def)?.class;
        (is_read || !is_whole_virtual)
            .then(|| RegOperand::read(self.fresh.in_class(self.function, class)))
    }

    fn tie(&mut self, instruction: &mut Instruction, def: usize, used: usize) {
        let (result, input) = (*instruction.reg(def), *instruction.reg(used));
        let tied =
            RegOperand { sub: result.sub, undef: input.undef, ..RegOperand::read(result.reg) };
        *instruction.reg_mut(used) = tied;
        if input.undef {
            return self.counts.fire(Mechanism::TieUndef);
        }
        self.counts.fire(Mechanism::CopyTied);
        self.output.push(Instruction::copy(RegOperand::write(result.reg), input));
        if !result.early_clobber || !self.options.guards(Fault::TwoAddressIgnoreEarlyClobber) {
            self.reuse_copy(instruction, input, tied);
        }
    }

    /// Makes other reads of `input` read its `copy`, so that the two needn't be live together.
    fn reuse_copy(&self, instruction: &mut Instruction, input: RegOperand, copy: RegOperand) {
        let class = copy.virt().and_then(|reg| self.function.virtuals[reg].class);
        for index in 0..instruction.operands.len() {
            let fits = instruction.spec(index).zip(class).is_some_and(|(spec, class)| {
                spec.tied_to.is_none() && class.is_subclass_of(spec.class)
            });
            if fits && instruction.operands[index] == Operand::Reg(input) {
                self.counts.fire(Mechanism::ReuseCopy);
                *instruction.reg_mut(index) = copy;
            }
        }
    }
}

/// Makes operand `def` write `detour`, and returns the copy from there to `result`.
fn divert(
    instruction: &mut Instruction,
    def: usize,
    mut result: RegOperand,
    detour: RegOperand,
) -> Instruction {
    let early_clobber = std::mem::take(&mut result.early_clobber);
    *instruction.reg_mut(def) =
        RegOperand { is_def: true, undef: detour.sub.is_some(), early_clobber, ..detour };
    // The copy comes late, and must not discard a part that the instruction itself writes.
    result.undef &= instruction.defs().all(|other| other.reg != result.reg);
    Instruction::copy(RegOperand { ends_value: false, ..result }, detour)
}
