//! Real instructions, drawn from the opcode table.

use copyproof_mir::opcode::{OperandSpec, RegSpec, Role};
use copyproof_mir::{
    Instruction, Opcode, Operand, Operation, PhysReg, RegClass, RegOperand, Shape,
};
use smallvec::{SmallVec, smallvec};

use super::{Builder, letter};
use crate::catalog::{self, Family};
use crate::immediate::immediate;
use crate::instance::must_differ;
use crate::pool::Storage;

/// The register operands chosen so far, by their places in the instruction.
type Chosen = SmallVec<[Option<Storage>; 6]>;

impl Builder<'_> {
    pub(super) fn machine_step(&mut self, family: Family) {
        let shape = self.shape();
        let opcode = catalog::opcode(family, shape, self.config, &mut self.dice);
        self.machine(opcode, None);
    }

    /// Emits `opcode` with operands of its own choosing. A given `result` gets a defined value.
    pub(super) fn machine(&mut self, opcode: Opcode, result: Option<Storage>) {
        let facts = opcode.facts();
        if facts.reads_flags() {
            self.ensure_flags();
        }
        let specs = || facts.operands.iter().enumerate().filter_map(|(at, s)| Some((at, s.reg()?)));
        let mut chosen: Chosen = smallvec![None; facts.operands.len()];
        let is_ssa = self.config.is_ssa();
        let is_def = |index: usize| facts.operands[index].reg().is_some_and(|spec| spec.is_def);
        let rivals = |chosen: &Chosen, index| -> SmallVec<[Storage; 4]> {
            let others = (0..chosen.len()).filter(|other| must_differ(facts, index, *other));
            // In SSA form a def is a new register, even if its variable is an input too.
            let others = others.filter(|other| !is_ssa || is_def(index) == is_def(*other));
            others.filter_map(|other| chosen[other]).collect()
        };
        for (index, spec) in specs().filter(|(_, spec)| !spec.is_def) {
            let repeated = self.repeated_input(opcode, spec, &chosen);
            chosen[index] = Some(repeated.unwrap_or_else(|| {
                self.input(opcode, spec, &rivals(&chosen, index), result.is_some())
            }));
        }
        // The inputs are about to be read, which frees them to take the result.
        for place in chosen.iter().flatten() {
            place.lanes.cells().iter().for_each(|cell| self.state.of_mut(*cell).unread = false);
        }
        for (index, spec) in specs().filter(|(_, spec)| spec.is_def) {
            let tie = facts.ties().find(|(def, _)| *def == index && !is_ssa);
            chosen[index] = Some(match tie.and_then(|(_, used)| chosen[used]).or(result) {
                Some(place) => place,
                None if facts.sets_flags() && self.dice.chance(30) => zero(spec.class.shape),
                None => self.destination(spec.class.shape, &rivals(&chosen, index)),
            });
        }
        let tied = facts.ties().find_map(|(_, used)| chosen[used]);
        let operands = facts.operands.iter().zip(chosen).map(|pair| match pair {
            (OperandSpec::Imm(spec), _) => Operand::Imm(immediate(spec.legal, &mut self.dice)),
            (_, place) => place.expect("straight-line opcodes take no labels").operand.into(),
        });
        let operands = operands.collect();
        self.emit_fitted(Instruction::complete(opcode, operands));
        // A tie is hardest to lower when its input is wanted again.
        if let Some(tied) =
            tied.filter(|tied| is_ssa && tied.operand.reads() && self.dice.chance(50))
        {
            tied.lanes.cells().iter().for_each(|cell| self.state.of_mut(*cell).unread = true);
        }
    }

    /// Before ties are lowered, one register may be both a tied input and another.
    fn repeated_input(
        &mut self,
        opcode: Opcode,
        spec: &RegSpec,
        chosen: &Chosen,
    ) -> Option<Storage> {
        let suits =
            |place: &Storage| place.operand.virt().is_some() && place.shape() == spec.class.shape;
        let earlier = chosen.iter().flatten().copied().find(suits)?;
        let has_open_tie = self.config.is_ssa() && opcode.facts().ties().next().is_some();
        (has_open_tie && self.dice.chance(if earlier.operand.undef { 60 } else { 10 }))
            .then_some(earlier)
    }

    fn input(
        &mut self,
        opcode: Opcode,
        spec: &RegSpec,
        avoid: &[Storage],
        relied_on: bool,
    ) -> Storage {
        let shape = spec.class.shape;
        // LLVM spells a post-index by the size of the access with the zero register.
        let percent = if spec.role == Role::Offset { 30 } else { self.mix.special };
        let pushes = spec.role == Role::Base && !self.config.has_virtuals() && self.mix.moves_frame;
        if (spec.tied_to.is_none() || pushes) && self.dice.chance(percent) {
            let special = [PhysReg::XZR, PhysReg::WZR, PhysReg::SP];
            if let Some(reg) = special.into_iter().find(|reg| spec.class.contains(*reg)) {
                return Storage::physical(reg);
            }
        }
        // An undefined address ends a run, and undefined bytes in memory could become one.
        let is_access = matches!(opcode.facts().operation, Operation::Memory(_));
        let strict = relied_on || is_access && (spec.role != Role::Data || spec.tied_to.is_none());
        // Real code starts a vector by inserting a lane into nothing.
        let starts_value = spec.tied_to.is_some() && self.config.is_ssa();
        let percent = if starts_value { self.mix.undefined * 2 } else { self.mix.undefined / 3 };
        self.loose_source(shape, avoid, if strict { 0 } else { percent })
    }

    /// Emits `name` with `result` as its one def.
    pub(super) fn produce(&mut self, name: &str, result: Storage, inputs: &[Operand]) {
        let operands = [&[result.operand.into()], inputs].concat();
        self.emit_fitted(Instruction::complete(Opcode::named(name), operands));
    }

    /// Emits a real instruction whose register operands are all still plain uses. Those that its
    /// opcode writes become defs, and those of the wrong class pass through temporaries.
    pub(super) fn emit_fitted(&mut self, mut instruction: Instruction) {
        let facts = instruction.opcode.facts();
        let mut results: SmallVec<[(Storage, RegOperand); 2]> = SmallVec::new();
        // Uses come after defs, and a tied def follows its use into a temporary.
        for index in (0..facts.operands.len()).rev() {
            let Some(spec) = instruction.spec(index) else { continue };
            let Some(given) = instruction.operands[index].reg() else { continue };
            let given = RegOperand { early_clobber: false, ..*given };
            let tie = facts.ties().find(|(def, _)| *def == index && !self.config.is_ssa());
            let mut operand = match tie {
                Some((_, used)) => *instruction.reg(used),
                None => self.fitted(given, spec.class, !spec.is_def),
            };
            if spec.is_def {
                if operand.reg != given.reg {
                    let temporary = RegOperand::read(operand.reg);
                    results.push((Storage::of(&self.function, given), temporary));
                }
                operand = self.def(Storage::of(&self.function, operand));
            }
            *instruction.reg_mut(index) =
                RegOperand { early_clobber: spec.early_clobber, ..operand };
        }
        self.add_super_registers(&mut instruction);
        self.add_scratch(&mut instruction);
        self.add_memory_operand(&mut instruction);
        self.remember(&instruction);
        self.emit(instruction);
        results.into_iter().for_each(|(place, temporary)| self.emit_copy(place, temporary));
    }

    /// `operand`, or a temporary of class `wanted`. If it is to be `read`, that holds its value.
    pub(super) fn fitted(
        &mut self,
        operand: RegOperand,
        wanted: RegClass,
        read: bool,
    ) -> RegOperand {
        let Some(whole) = operand.virt().and_then(|reg| self.function.virtuals[reg].class) else {
            // The selector reaches the zero register through a copy.
            let is_zero = read && operand.phys().is_some_and(PhysReg::is_zero);
            if is_zero && self.config.has_virtuals() && self.dice.chance(self.mix.temporaries) {
                return self.copy_of(operand, wanted).operand;
            }
            return operand;
        };
        let class = operand.sub.map_or(Some(whole), |index| whole.part(index));
        let fits = class.is_some_and(|class| class.is_subclass_of(wanted));
        // Real code has few sub-register operands, so they need a temporary more often.
        let percent = self.mix.temporaries / if operand.sub.is_some() { 1 } else { 3 };
        if fits && !self.dice.chance(percent) {
            return operand;
        }
        if read { self.copy_of(operand, wanted) } else { self.temporary(wanted) }.operand
    }

    /// A temporary that holds the value of `operand`.
    pub(super) fn copy_of(&mut self, operand: RegOperand, class: RegClass) -> Storage {
        let temporary = self.temporary(class);
        self.emit_copy(temporary, operand);
        temporary
    }

    /// A virtual register outside the pool.
    pub(super) fn temporary(&mut self, class: RegClass) -> Storage {
        let reg = self.function.add_virtual(class);
        Storage::of(&self.function, RegOperand::read(reg))
    }

    pub(super) fn ensure_flags(&mut self) {
        if !self.state.is_defined(&PhysReg::NZCV.lanes()) {
            let shape = self.general_shape();
            let inputs = [(); 2].map(|()| self.source(shape, &[]).operand.into());
            self.produce(&format!("SUBS{}rr", letter(shape)), zero(shape), &inputs);
        }
    }
}

pub(super) fn zero(shape: Shape) -> Storage {
    Storage::physical(if shape == Shape::W { PhysReg::WZR } else { PhysReg::XZR })
}
