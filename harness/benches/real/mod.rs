//! Results from llc's pipeline, and a mistake to put into them.

use copyproof_harness::mir::{Function, Instruction, Location, RegOperand};
use copyproof_harness::oracle::Settings;
use copyproof_harness::{Chain, Frontend, Llc, Pipeline, Source, TargetChoice};
use rand::seq::IteratorRandom;
use rand_pcg::Pcg64Mcg;

/// How far from its place another register is looked for.
pub(crate) const NEIGHBOURS: usize = 6;

/// Each function that a pass changes in these sources, and its result.
pub(crate) fn real_pairs(
    paths: impl Iterator<Item = String>,
) -> Result<Vec<[Function; 2]>, Box<dyn std::error::Error>> {
    let (mut choice, mut frontend, mut pairs) =
        (TargetChoice::default(), Frontend::default(), Vec::new());
    choice.llc = Some(Llc::installed().next().ok_or("no llc is installed")?.path);
    frontend.flags =
        ["-fPIC", "-march=armv8.4-a+sve+aes+fp16", "-I/usr/include/csmith"].map(Into::into).into();
    for path in paths {
        for source in Source::all_in(path.as_ref())?.ok_or("give source files, not MIR")? {
            let pipeline = Pipeline::open(&source, &frontend, &choice)?;
            for stage in
                choice.passes().into_iter().flat_map(|pass| pipeline.stages(&Chain::from(pass)))
            {
                let (module, verdicts) = pipeline.check(&stage, &Settings::default(), None)?;
                let changed = module
                    .functions
                    .into_iter()
                    .zip(verdicts)
                    .filter(|(_, checked)| checked.changed);
                pairs
                    .extend(changed.filter_map(|(before, checked)| Some([before, checked.after?])));
            }
        }
    }
    Ok(pairs)
}

pub(crate) fn another_register(
    function: &mut Function,
    at: Location,
    rng: &mut Pcg64Mcg,
) -> Option<()> {
    let (index, old) = function[at].indexed_regs().filter(|(_, o)| !o.implicit).choose(rng)?;
    let near =
        function.blocks[at.block].instructions.iter().skip(at.index.saturating_sub(NEIGHBOURS));
    let others = near.take(2 * NEIGHBOURS).filter(|i| !i.is_debug()).flat_map(Instruction::regs);
    let fits = |new: &&RegOperand| {
        (new.reg, new.sub) != (old.reg, old.sub) && function.shape(new) == function.shape(old)
    };
    let new = others.filter(fits).choose(rng).map(|new| RegOperand {
        reg: new.reg,
        sub: new.sub,
        ..*old
    })?;
    *function[at].reg_mut(index) = new;
    Some(())
}
