//! Calls and returns, which are where values are observed.

use std::sync::{Arc, LazyLock};

use copyproof_mir::{
    Instruction, Opcode, Operand, PhysReg, RegClass, RegMask, RegOperand, Shape, Unit, UnitSet,
};

use super::Builder;
use crate::pool::Storage;

/// The masks of calls, the standard one first.
static MASKS: LazyLock<[Arc<RegMask>; 7]> = LazyLock::new(|| {
    let mask = |name| RegMask::from_name(&format!("csr_aarch64_{name}")).expect("a known mask");
    [
        "aapcs",
        "aapcs_thisreturn",
        "aapcs_swifterror",
        "aapcs_swifttail",
        "aavpcs",
        "rt_mostregs",
        "rt_allregs",
    ]
    .map(|name| Arc::new(mask(name)))
});

impl Builder<'_> {
    pub(super) fn call(&mut self) {
        let unusual = Some(&MASKS[self.dice.below(MASKS.len())]).filter(|_| self.dice.chance(25));
        let mask = unusual.filter(|mask| self.config.dialect().has_mask(mask)).unwrap_or(&MASKS[0]);
        let keeps_vectors = self.mix.is_scalable() && self.dice.chance(50);
        let scalable = keeps_vectors.then(|| RegMask::from_name("csr_aarch64_sve_aapcs")).flatten();
        self.call_with(&scalable.map_or_else(|| mask.clone(), Arc::new), false);
    }

    /// A call that `throws` leaves its result to no variable, since the landing pad doesn't get it.
    pub(super) fn call_with(&mut self, mask: &Arc<RegMask>, throws: bool) {
        let mut call = if self.dice.chance(15) {
            let target = self.source(Shape::X, &[]);
            let target = self.fitted(target.operand, RegClass::of(Shape::X), true);
            Instruction::complete(Opcode::named("BLR"), vec![target.into()])
        } else {
            let callee = self.dice.pick(&["&ext", "&other"]);
            Instruction::complete(Opcode::named("BL"), vec![Operand::Symbol(callee.into())])
        };
        call.operands.insert(1, Operand::Mask(mask.clone()));
        let arguments = self.arguments(mask);
        call.operands.extend(self.export(arguments).into_iter().map(implicit_use));

        let shape = self.shape().times(1);
        let is_lost = |reg: &PhysReg| mask.kept_bits(reg.unit(0)) == 0;
        let result = if self.config.has_virtuals() {
            self.claim(shape, &mut UnitSet::default()).filter(is_lost).map(Storage::physical)
        } else {
            self.find(shape, |_, place| place.operand.phys().as_ref().is_some_and(is_lost))
        };
        let may_have_result = !throws || self.config.has_virtuals();
        let result = result.filter(|_| self.dice.chance(70) && may_have_result);
        call.operands.extend(result.map(|place| self.def(place).implicitly().into()));
        self.emit(call);
        self.state.forget(Unit::LR.into());
        if throws {
            self.label();
        }
        match result.filter(|_| self.config.has_virtuals()) {
            Some(result) if throws => {
                let copy = self.copy_of(result.operand, RegClass::of(shape));
                self.store(copy);
            }
            Some(result) => {
                let destination = self.destination(shape, &[]);
                self.emit_copy(destination, result.operand);
            }
            None => {}
        }
    }

    /// A few values, and most results that the call would otherwise destroy unread.
    fn arguments(&mut self, mask: &RegMask) -> Vec<Storage> {
        let mut arguments: Vec<Storage> = Vec::new();
        for _ in 0..self.dice.below(3) {
            let shape = self.available_shape();
            arguments.push(self.source(shape, &[]));
        }
        for unit in self.allocatable_units().filter(|unit| mask.kept_bits(*unit) == 0) {
            let content = self.state.of(unit.into());
            let Some(bits) = content.bits.filter(|bits| content.unread && *bits > 0) else {
                continue;
            };
            let value = Storage::physical(unit.register(bits));
            if value.is_apart_from(&arguments) && self.dice.chance(75) {
                arguments.push(value);
            }
        }
        arguments
    }

    /// Returns every result that nothing has read, and some other values.
    pub(super) fn leave(&mut self) {
        let mut values = self.virtual_results();
        for unit in self.allocatable_units() {
            let content = self.state.of(unit.into());
            let Some(bits) = content.bits else { continue };
            let pooled = self.pool.cells(unit.bank()).contains(&unit.into());
            if content.unread || pooled && self.dice.chance(self.mix.returned) {
                let whole = bits == 0 || self.dice.chance(self.mix.undefined);
                values.push(Storage::physical(if whole {
                    unit.whole()
                } else {
                    unit.register(bits)
                }));
            }
        }
        if self.mix.awaits_frame {
            let saved: Vec<_> = values
                .extract_if(.., |own| {
                    let unit = own.operand.phys().map(|reg| reg.unit(0));
                    unit.is_some_and(|unit| unit == Unit::LR || MASKS[0].kept_bits(unit) > 0)
                })
                .collect();
            saved
                .into_iter()
                .for_each(|own| _ = self.state.is_defined(&own.lanes).then(|| self.store(own)));
        }
        let mut exit = if let Some(target) =
            self.dice.chance(5).then(|| self.tail_callee()).flatten()
        {
            Instruction::complete(Opcode::named("TCRETURNri"), vec![target.into(), Operand::Imm(0)])
        } else if self.dice.chance(6) {
            let operands = vec![Operand::Symbol("&ext".into()), Operand::Imm(0)];
            Instruction::complete(Opcode::named("TCRETURNdi"), operands)
        } else {
            Instruction::complete(Opcode::named("RET_ReallyLR"), Vec::new())
        };
        exit.operands.extend(self.export(values).into_iter().map(implicit_use));
        self.emit(exit);
    }

    /// An address in one of the few registers that a tail call may go through.
    fn tail_callee(&mut self) -> Option<RegOperand> {
        let class = RegClass::from_name("tcgpr64").expect("a named class");
        let target = self.find(Shape::X, |this, place| {
            this.state.is_defined(&place.lanes)
                && place.operand.phys().is_none_or(|reg| class.contains(reg))
        })?;
        Some(self.fitted(target.operand, class, true))
    }

    /// The hardware registers in which results may lie. Virtual code leaves none there.
    fn allocatable_units(&self) -> impl Iterator<Item = Unit> + use<> {
        let all = if self.config.has_virtuals() { UnitSet::EMPTY } else { UnitSet::ALL };
        (all - self.reserved - self.counter_units().collect() - UnitSet::of(Unit::NZCV)).iter()
    }
}

fn implicit_use(reg: PhysReg) -> Operand {
    RegOperand::read(reg).implicitly().into()
}
