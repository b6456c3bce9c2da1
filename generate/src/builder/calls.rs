//! Calls and returns, which are where values are observed.

use std::sync::{Arc, LazyLock};

use copyproof_mir::{Instruction, Opcode, Operand, PhysReg, RegMask, RegOperand, Shape, Unit};

use super::Builder;
use crate::pool::Place;

/// The masks of calls, each with the first LLVM version that is known to read it.
static MASKS: LazyLock<[(Arc<RegMask>, u32); 7]> = LazyLock::new(|| {
    let mask = |name| RegMask::from_name(&format!("csr_aarch64_{name}")).expect("a known mask");
    [
        ("aapcs", 13),
        ("aapcs_thisreturn", 13),
        ("aapcs_swifterror", 13),
        ("aapcs_swifttail", 13),
        ("aavpcs", 13),
        ("rt_mostregs", 13),
        ("rt_allregs", 19),
    ]
    .map(|(name, since)| (Arc::new(mask(name)), since))
});

impl Builder<'_> {
    pub(super) fn call(&mut self) {
        let unusual = Some(&MASKS[self.dice.below(MASKS.len())]).filter(|_| self.dice.chance(25));
        let (mask, _) =
            unusual.filter(|(_, since)| self.config.reaches(*since)).unwrap_or(&MASKS[0]);
        let mut call = if self.dice.chance(15) {
            let target = self.source(Shape::X, &[]);
            Instruction::complete(Opcode::named("BLR"), vec![target.operand.into()])
        } else {
            let callee = self.dice.pick(&["&ext", "&other"]);
            Instruction::complete(Opcode::named("BL"), vec![Operand::Symbol(callee.into())])
        };
        call.operands.insert(1, Operand::Mask(mask.clone()));

        // Results that the call would destroy unread make the best arguments.
        let doomed = |unit: &Unit| mask.kept_bits(*unit) == 0 && *unit != Unit::NZCV;
        let mut arguments: Vec<PhysReg> = Vec::new();
        for _ in 0..self.dice.below(3) {
            let shape = self.available_shape();
            arguments.extend(self.source(shape, &[]).operand.phys());
        }
        for unit in Unit::all().filter(doomed) {
            let content = self.state.of(unit.into());
            let named = arguments.iter().any(|reg| reg.units().contains(unit));
            if content.unread && content.bits > Some(0) && !named && self.dice.chance(75) {
                arguments.extend(content.bits.map(|bits| unit.register(bits)));
            }
        }
        call.operands.extend(arguments.into_iter().map(implicit_use));

        let shape = self.shape().times(1);
        let result = self.find(shape, |_, place| place.operand.units().iter().all(|u| doomed(&u)));
        if let Some(result) = result.filter(|_| self.dice.chance(70)) {
            let def = self.def(result);
            call.operands.push(def.implicitly().into());
        }
        self.emit(call);
        self.state.forget(Unit::LR.into());
    }

    /// Returns every result that nothing has read, and some other values.
    pub(super) fn leave(&mut self) {
        let mut values = Vec::new();
        for unit in Unit::all().filter(|unit| *unit != Unit::NZCV && !self.reserved.contains(*unit))
        {
            let content = self.state.of(unit.into());
            let Some(bits) = content.bits else { continue };
            let pooled = self.pool.cells(unit.bank()).contains(&unit.into());
            let is_fuel = self.fuel.iter().any(|fuel: &Place| fuel.first() == unit.into());
            if content.unread && !is_fuel || pooled && self.dice.chance(self.mix.returned) {
                let whole = bits == 0 || self.dice.chance(self.mix.undefined);
                values.push(if whole { unit.whole() } else { unit.register(bits) });
            }
        }
        let mut exit = if self.dice.chance(6) {
            let operands = vec![Operand::Symbol("&ext".into()), Operand::Imm(0)];
            Instruction::complete(Opcode::named("TCRETURNdi"), operands)
        } else {
            Instruction::complete(Opcode::named("RET_ReallyLR"), Vec::new())
        };
        exit.operands.extend(values.into_iter().map(implicit_use));
        self.emit(exit);
    }
}

fn implicit_use(reg: PhysReg) -> Operand {
    RegOperand::read(reg).implicitly().into()
}
