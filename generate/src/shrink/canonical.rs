//! One spelling for functions that differ only in their names.

use std::collections::BTreeMap;

use copyproof_mir::{
    Abi, AbiOptions, Bank, Form, Function, Instruction, Operand, PhysReg, Reg, RegMask, Rule, Unit,
    UnitSet, VirtReg, verify,
};

use super::attributes::{drop_numbered_attributes, is_needed};

/// `function` with its blocks and virtual registers numbered in order of appearance, and its
/// physical registers renamed to the lowest of their kinds.
///
/// A bank whose renaming would add a flaw keeps its registers.
pub fn canonical(function: &Function, options: &AbiOptions) -> Function {
    let mut result = function.clone();
    drop_numbered_attributes(&mut result);
    drop_unused_virtuals(&mut result);
    for (reg, info) in result.virtuals.iter_mut_enumerated() {
        info.name = reg.index().to_string().into();
    }
    if !is_needed(&result, "jumpTable") {
        result.blocks.iter_mut_enumerated().for_each(|(id, block)| block.number = id.raw());
    }
    let abi = Abi::of(function, options);
    let flaws = |function: &Function| -> Vec<Rule> {
        let flaws = verify(function, &Abi::of(function, options), Form::Any);
        flaws.iter().map(|flaw| flaw.rule).collect()
    };
    let known = flaws(&result);
    // What the verifier can't model may have constraints that it doesn't know.
    if known.iter().all(|rule| rule.leaves_meaning()) {
        for bank in [Bank::General, Bank::Vector] {
            let renamed = rename_bank(&result, &abi, bank).filter(|new| flaws(new) == known);
            result = renamed.unwrap_or(result);
        }
    }
    result
        .blocks
        .iter_mut()
        .for_each(|block| block.live_ins.sort_by_key(|reg| (reg.unit(0), *reg)));
    result
}

/// Keeps the virtual registers that the code names, in order of appearance.
pub(super) fn drop_unused_virtuals(function: &mut Function) {
    let old = std::mem::take(&mut function.virtuals);
    let mut new_ids: Vec<Option<VirtReg>> = vec![None; old.len()];
    let instructions = function.blocks.iter_mut().flat_map(|block| &mut block.instructions);
    for operand in instructions.flat_map(Instruction::regs_mut) {
        if let Reg::Virt(reg) = &mut operand.reg {
            let info = &old[*reg];
            *reg =
                *new_ids[reg.index()].get_or_insert_with(|| function.virtuals.push(info.clone()));
        }
    }
}

fn rename_bank(function: &Function, abi: &Abi, bank: Bank) -> Option<Function> {
    let named = function.instructions().flat_map(Instruction::regs).filter_map(|o| o.phys());
    let live_ins = function.blocks.iter().flat_map(|block| block.live_ins.iter().copied());
    let regs: Vec<PhysReg> = named.chain(live_ins).filter(|r| r.shape().bank == bank).collect();
    let new_units = lowest_units(&regs, &Kinds::of(function, abi))?;
    let rename = |reg: &mut PhysReg| {
        if let Some(unit) = new_units.get(&reg.unit(0)) {
            *reg = PhysReg::new(reg.shape(), unit.number());
        }
    };
    let mut renamed = function.clone();
    renamed.blocks.iter_mut().flat_map(|block| &mut block.live_ins).for_each(rename);
    for operand in renamed.instructions_mut().flat_map(Instruction::regs_mut) {
        if let Reg::Phys(reg) = &mut operand.reg {
            rename(reg);
        }
    }
    Some(renamed)
}

/// Moves each run of registers that tuples tie together to the lowest free run of its kinds.
fn lowest_units(regs: &[PhysReg], kinds: &Kinds) -> Option<BTreeMap<Unit, Unit>> {
    let tied_to_previous: UnitSet = regs.iter().flat_map(|reg| reg.members().skip(1)).collect();
    let (mut new_units, mut taken) = (BTreeMap::new(), UnitSet::EMPTY);
    for reg in regs {
        if new_units.contains_key(&reg.unit(0)) {
            continue;
        }
        let run = run_around(reg.unit(0), tied_to_previous)?;
        let bank = reg.shape().bank;
        let stride = if bank == Bank::General { run.len() } else { 1 };
        let last_start = if bank == Bank::General { 33 - run.len() as u8 } else { 31 };
        let target = (0..=last_start).step_by(stride).find_map(|start| {
            let target: Vec<Unit> = (start..).take(run.len()).map(|n| Unit::new(bank, n)).collect();
            let fits = |(old, new): (&Unit, &Unit)| !taken.contains(*new) && kinds.same(*old, *new);
            run.iter().zip(&target).all(fits).then_some(target)
        })?;
        taken |= target.iter().copied().collect();
        new_units.extend(run.into_iter().zip(target));
    }
    Some(new_units)
}

/// `None` if tuples tie the whole bank into a ring.
fn run_around(unit: Unit, tied_to_previous: UnitSet) -> Option<Vec<Unit>> {
    let wrap = if unit.bank() == Bank::General { 33 } else { 32 };
    let step = |from: Unit, by: u8| Unit::new(from.bank(), (from.number() + by) % wrap);
    let mut backwards = (0..wrap).map(|back| step(unit, wrap - back));
    let start = backwards.find(|unit| !tied_to_previous.contains(*unit))?;
    let rest = (1..wrap).map(|by| step(start, by)).take_while(|u| tied_to_previous.contains(*u));
    Some([start].into_iter().chain(rest).collect())
}

/// What tells hardware registers apart in one function.
struct Kinds {
    fixed: UnitSet,
    masks: Vec<RegMask>,
}

impl Kinds {
    fn of(function: &Function, abi: &Abi) -> Self {
        let mut masks = vec![RegMask::standard()];
        for operand in function.instructions().flat_map(|instruction| &instruction.operands) {
            if let Operand::Mask(mask) = operand
                && !masks.contains(mask)
            {
                masks.push(RegMask::clone(mask));
            }
        }
        Self { fixed: abi.reserved | UnitSet::of(Unit::FP) | UnitSet::of(Unit::LR), masks }
    }

    fn same(&self, a: Unit, b: Unit) -> bool {
        let movable = !self.fixed.contains(a) && !self.fixed.contains(b);
        a == b || movable && self.masks.iter().all(|mask| mask.kept_bits(a) == mask.kept_bits(b))
    }
}
