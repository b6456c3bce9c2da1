//! regalloc2's own loop: generate a function, allocate its registers and check the result.

use anyhow::{Result, anyhow};
use arbitrary::Unstructured;
use rand::{RngCore, SeedableRng, rngs::StdRng};
use regalloc2::checker::Checker;
use regalloc2::fuzzing::func::{Func, Options, machine_env};
use regalloc2::{Ctx, Function, RegallocOptions, run_with_ctx};

use crate::clock::own_seconds;

const SECONDS: f64 = 3.0;

pub(crate) fn instructions_per_second() -> Result<f64> {
    let (options, machine) = (Options { num_blocks: 1..=8, ..Options::DEFAULT }, machine_env());
    let (mut rng, mut bytes, mut context) = (StdRng::seed_from_u64(1), [0; 8192], Ctx::default());
    let (mut seconds, mut instructions) = (0.0, 0);
    while seconds < SECONDS {
        rng.fill_bytes(&mut bytes);
        let start = own_seconds();
        // Its generator refuses some bytes. That time isn't held against it.
        let generated = Func::arbitrary_with_options(&mut Unstructured::new(&bytes), &options);
        let Ok(function) = generated else { continue };
        let output = run_with_ctx(&function, &machine, &RegallocOptions::default(), &mut context)?;
        let mut checker = Checker::new(&function, &machine);
        checker.prepare(output);
        checker.run().map_err(|errors| anyhow!("{errors:?}"))?;
        instructions += function.num_insts();
        seconds += own_seconds() - start;
    }
    Ok(instructions as f64 / seconds)
}
