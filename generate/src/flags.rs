//! Adds what follows from a finished function: live-ins, `killed`, `dead` and `renamable`.

use copyproof_mir::analysis::{Cfg, Liveness, recompute_live_ins};
use copyproof_mir::{Abi, Function, Instruction, Reg, UnitSet};

use crate::Config;
use crate::dice::Dice;
use crate::mix::Mix;

pub(crate) fn annotate(function: &mut Function, config: &Config, mix: &Mix, dice: &mut Dice) {
    let abi = Abi::of(function, &config.abi);
    recompute_live_ins(function, &abi);
    // LLVM's selector leaves most of these flags to later analyses, so virtual code often has none.
    if mix.endings > 0 && (!config.has_virtuals() || dice.chance(50)) {
        let liveness = Liveness::of(function, &Cfg::of(function));
        // To LLVM a partial def reads the register, even where no lane of it is needed.
        let defs = function.instructions().flat_map(Instruction::defs);
        let pieced: Vec<Reg> = defs.filter(|def| def.sub.is_some()).map(|def| def.reg).collect();
        // Nor does anything mark virtual defs this early, and passes rarely take care of such marks.
        let marks_virtual_defs = dice.chance(15);
        liveness.set_flags(function, &abi, |operand| {
            let is_virtual_def = operand.is_def && operand.virt().is_some();
            (marks_virtual_defs || !is_virtual_def)
                && !pieced.contains(&operand.reg)
                && dice.chance(mix.endings)
        });
    }
    if !config.has_virtuals() {
        // Allocation lists the register that it assigned, however little of it is read.
        for reg in function.blocks.iter_mut().skip(1).flat_map(|block| &mut block.live_ins) {
            if dice.chance(mix.wide_live_ins) {
                *reg = reg.unit(0).whole();
            }
        }
        for instruction in function.instructions_mut().filter(|i| !i.is_debug()) {
            mark_renamable(instruction, abi.reserved, mix.renamable, dice);
        }
    }
}

pub(crate) fn mark_renamable(
    instruction: &mut Instruction,
    reserved: UnitSet,
    percent: u8,
    dice: &mut Dice,
) {
    for operand in instruction.regs_mut().filter(|operand| !operand.implicit) {
        operand.renamable = dice.chance(percent) && !operand.units().intersects(reserved);
    }
    // Tied operands come from one virtual register, so the allocator marks both or neither.
    for (def, used) in instruction.ties().collect::<Vec<_>>() {
        instruction.reg_mut(used).renamable = instruction.reg(def).renamable;
    }
}
