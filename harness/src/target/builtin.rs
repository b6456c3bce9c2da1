//! Our own passes as a target.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use copyproof_oracle::Original;
use copyproof_passes::{Fault, Options};

use super::Outcome;
use crate::case::flag_parts;
use crate::{Chain, Error, Pass, Result};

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
    if let Some(pass) = chain.passes().iter().find(|pass| pass.builtin().is_none()) {
        return Err(Error::Unavailable(format!(
            "there is no built-in {}: name an llc with --llc",
            pass.name()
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

pub(super) fn run(passes: &[Pass], original: &Original, options: &Options) -> Outcome {
    let transform = || {
        let mut function = original.function().clone();
        for pass in passes.iter().filter_map(|pass| pass.builtin()) {
            pass.run(&mut function, original.abi(), options);
        }
        function
    };
    match catch_unwind(AssertUnwindSafe(transform)) {
        Ok(function) => Outcome::Output(function, None),
        Err(panic) => Outcome::Crashed(format!("the pass panicked: {}", panic_message(&*panic))),
    }
}

pub(crate) fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
}
