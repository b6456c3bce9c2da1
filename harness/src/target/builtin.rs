//! Our own passes as a target.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use copyproof_mir::{Abi, Function};
use copyproof_passes::{Fault, Options};

use super::{Outcome, Remarks};
use crate::case::flag_parts;
use crate::{Chain, Error, PassKind, Result};

pub(crate) const MOVES_ARE_COPIES: &str = "-mcp-use-is-copy-instr";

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
    if let Some(fault) =
        fault.filter(|fault| chain.passes().iter().all(|pass| pass.name() != fault.pass()))
    {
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

pub(super) fn run(pass: PassKind, input: &Function, abi: &Abi, options: &Options) -> Outcome {
    if let Some(feature) = beyond_builtin_passes(input) {
        return Outcome::Declined(format!("the built-in passes don't take {feature}; an llc does"));
    }
    in_process(input, |function| pass.builtin().run(function, abi, options))
}

fn beyond_builtin_passes(function: &Function) -> Option<&'static str> {
    let has_lane_masks =
        function.blocks.iter().any(|block| block.live_registers().count() > block.live_ins.len());
    let in_code = function.located().find_map(|(at, instruction)| match instruction.name() {
        "BUNDLE" => Some("bundles"),
        _ if instruction.is_assembly() => Some("inline assembly"),
        _ => function.forks_at(at).then_some("exceptions or indirect jumps"),
    });
    in_code
        .or(function.uses_scalable_registers().then_some("SVE registers"))
        .or(has_lane_masks.then_some("live-ins with lane masks"))
}

/// Has `transform` change a copy of `original`, and say which mechanisms fired.
pub(super) fn in_process(
    original: &Function,
    transform: impl FnOnce(&mut Function) -> Vec<u32>,
) -> Outcome {
    let mut function = original.clone();
    match catch_unwind(AssertUnwindSafe(|| transform(&mut function))) {
        Ok(fired) => Outcome::Output(function, Remarks { fired, ..Remarks::default() }),
        Err(panic) => Outcome::Crashed(format!("the pass panicked: {}", panic_message(&*panic))),
    }
}

pub(crate) fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
}
