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
    let (start, mut instructions) = (own_seconds(), 0);
    while own_seconds() - start < SECONDS {
        rng.fill_bytes(&mut bytes);
        let function = Func::arbitrary_with_options(&mut Unstructured::new(&bytes), &options)?;
        let output = run_with_ctx(&function, &machine, &RegallocOptions::default(), &mut context)?;
        let mut checker = Checker::new(&function, &machine);
        checker.prepare(output);
        checker.run().map_err(|errors| anyhow!("{errors:?}"))?;
        instructions += function.num_insts();
    }
    Ok(instructions as f64 / (own_seconds() - start))
}
