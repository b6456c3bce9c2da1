//! Our own passes as a target.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use copyproof_mir::{Abi, Block, Function, Instruction, Operand, Operation, PhysReg};
use copyproof_oracle::Original;
use copyproof_passes::{Fault, Options};

use super::pass::unknown_pass;
use super::{Chain, Failure, Outcome, PassRef, Remarks, flag_parts};
use crate::error::{Error, Result};

/// Whether `arg`, a flag of llc, means something to the built-in passes too.
pub(crate) fn understands(arg: &str) -> bool {
    apply(arg, &mut Options::default())
}

fn apply(arg: &str, options: &mut Options) -> bool {
    let (name, value) = flag_parts(arg);
    let is_on = !matches!(value, Some("0" | "false"));
    match name {
        "mcp-use-is-copy-instr" => options.moves_are_copies = is_on,
        "enable-spill-copy-elim" => options.keep_spill_chains = !is_on,
        // These say which registers are reserved.
        "mattr" | "mtriple" | "frame-pointer" => {}
        _ => return false,
    }
    true
}

pub(super) fn options(chain: &Chain, args: &[String], fault: Option<Fault>) -> Result<Options> {
    if let Some(pass) = chain.rows().iter().find(|pass| pass.builtin().is_none()) {
        return Err(Error::Usage(match pass.is_modelled() {
            true => format!("{} is not built in: name an llc with --llc", pass.name),
            false => {
                format!("{}, and those that aren't built in need --llc", unknown_pass(pass.name))
            }
        }));
    }
    if let Some(fault) = fault.filter(|fault| chain.names().all(|name| name != fault.pass())) {
        return Err(Error::Usage(format!(
            "the fault {} is in {}, not in {chain}",
            fault.name(),
            fault.pass()
        )));
    }
    let mut options = Options { fault, ..Options::default() };
    match args.iter().find(|arg| !apply(arg, &mut options)) {
        Some(arg) => Err(Error::Usage(format!(
            "the built-in passes have no option `{arg}`: name an llc with --llc"
        ))),
        None => Ok(options),
    }
}

/// A pass in this process relies on the model, and so gets nothing that is outside it.
pub(super) fn unless_unmodelled(original: &Original, run: impl FnOnce() -> Outcome) -> Outcome {
    match original.unsupported() {
        Some(_) => Outcome::Failed(Failure::Declined("what is outside the model")),
        None => run(),
    }
}

pub(super) fn run(pass: PassRef, input: &Function, abi: &Abi, options: &Options) -> Outcome {
    if let Some(feature) = beyond_builtin_passes(input) {
        return Outcome::Failed(Failure::Declined(feature));
    }
    let pass = pass.builtin().expect("`options` refuses the other passes");
    in_process(input, |function| pass.run(function, abi, options))
}

fn beyond_builtin_passes(function: &Function) -> Option<&'static str> {
    let has_lane_masks =
        function.blocks.iter().any(|block| block.live_registers().count() > block.live_ins.len());
    let is_unusual = |operand: &copyproof_mir::RegOperand| {
        operand.phys().is_some_and(PhysReg::is_strided)
            || function.whole_lanes(operand.reg).cells().len() > 4
    };
    let in_code = function.located().find_map(|(at, instruction)| match instruction.name() {
        "BUNDLE" => Some("bundles"),
        "STATEPOINT" => Some("statepoints"),
        _ if instruction.operation() == Operation::Call && instruction.mask().is_none() => {
            Some("calls without a mask")
        }
        _ if instruction.operation() == Operation::Copy
            && instruction.regs().any(|own| own.phys() == Some(PhysReg::NZCV)) =>
        {
            Some("copies of the flags")
        }
        _ if instruction.regs().any(is_unusual) => {
            Some("strided tuples or those of eight registers")
        }
        _ if instruction.is_assembly() => Some("inline assembly"),
        _ if needs_upper_half(instruction) => Some("operands for the upper half of a register"),
        _ => function.forks_at(at).then_some("exceptions or indirect jumps"),
    });
    in_code
        .or(function.uses_scalable_registers().then_some("SVE registers"))
        .or(function.blocks.iter().any(Block::is_funclet).then_some("funclets"))
        .or(has_lane_masks.then_some("live-ins with lane masks"))
}

/// A read of such a half changes nothing for them, unless the instruction ends the whole register.
fn needs_upper_half(instruction: &Instruction) -> bool {
    let mut halves = instruction.operands.iter().filter_map(Operand::upper_half);
    halves.any(|half| half.is_def || instruction.defs().any(|def| def.implicit))
}

/// Has `transform` change a copy of `original`, and say which mechanisms fired.
pub(super) fn in_process(
    original: &Function,
    transform: impl FnOnce(&mut Function) -> Vec<u32>,
) -> Outcome {
    let mut function = original.clone();
    match catch_unwind(AssertUnwindSafe(|| transform(&mut function))) {
        Ok(fired) => Outcome::Output(function, Remarks { fired, ..Remarks::default() }),
        Err(panic) => Outcome::Failed(Failure::Panicked(panic_message(&*panic).into())),
    }
}

pub(crate) fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
}
