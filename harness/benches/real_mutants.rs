//! Whether proofs about real code are empty: `cargo bench --bench real_mutants -- COUNT SOURCE...`.
//!
//! Puts one mistake into a result from llc's pipeline, and asks the prover and the interpreter
//! apart. Prints each mutant that is proved, for a reader to see that it is equivalent.

use std::collections::BTreeMap;

use copyproof_harness::mir::{
    Form, Function, Instruction, Location, Operand, Operation, RegOperand, verify,
};
use copyproof_harness::oracle::{Original, Settings};
use copyproof_harness::{Chain, Frontend, Llc, Pipeline, Source, TargetChoice};
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

/// Larger functions would take most of the time.
const MOST_INSTRUCTIONS: usize = 250;

/// How far from its place another register is looked for, and how much is printed around it.
const NEIGHBOURS: usize = 6;

type Mutation = fn(&mut Function, Location, &mut Pcg64Mcg) -> Option<()>;
const MUTATIONS: [(&str, Mutation); 3] = [
    ("another register", another_register),
    ("a lost copy", lose_copy),
    ("another offset", another_offset),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1).filter(|arg| !arg.starts_with("--"));
    let count: u64 = args.next().ok_or("give a count and source files")?.parse()?;
    let pairs = real_pairs(args)?;
    let outcomes: Vec<_> =
        (0..count).into_par_iter().map(|number| judge_mutant(&pairs, number)).collect();
    let mut tally = BTreeMap::<_, u64>::new();
    for (kind, is_told_apart, proved) in outcomes {
        proved.iter().for_each(|text| println!("{text}"));
        *tally.entry((kind, proved.is_some(), is_told_apart)).or_default() += 1;
    }
    println!("{count} mutants of {} results; none is both told apart and proved", pairs.len());
    for ((kind, is_proved, is_told_apart), count) in tally {
        println!("{count:>7}  {kind:<17} proved: {is_proved:<5}  told apart: {is_told_apart}");
    }
    Ok(())
}

fn real_pairs(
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
    pairs.retain(|[before, _]| before.instruction_count() <= MOST_INSTRUCTIONS);
    Ok(pairs)
}

/// The kind of mutant, whether the interpreter tells it from the original, and its text if it is proved.
fn judge_mutant(pairs: &[[Function; 2]], number: u64) -> (&'static str, bool, Option<String>) {
    let (mut rng, (kind, mutate)) =
        (Pcg64Mcg::seed_from_u64(number), MUTATIONS[number as usize % 3]);
    loop {
        let [before, after] = pairs.choose(&mut rng).expect("a pass changed something");
        let Ok(original) = Original::check(before, Settings::default()) else { continue };
        let Some((at, _)) = after.located().filter(|(_, i)| !i.is_debug()).choose(&mut rng) else {
            continue;
        };
        let mut mutant = after.clone();
        if mutate(&mut mutant, at, &mut rng).is_none()
            || !verify(&mutant, original.abi(), Form::Any)
                .iter()
                .all(|flaw| flaw.rule.leaves_meaning())
        {
            continue;
        }
        let (difference, is_proved) = original.cross_examine(&mutant);
        let text = is_proved.then(|| describe(number, [after, &mutant], at));
        assert!(text.is_none() || difference.is_none(), "{difference:?}, yet proved:\n{text:?}");
        return (kind, difference.is_some(), text);
    }
}

fn describe(number: u64, sides: [&Function; 2], at: Location) -> String {
    let [right, mutant] = sides.map(|function| {
        let block = &function.blocks[at.block];
        block.instructions.iter().map(|i| format!("{}\n", function.show(i))).collect::<String>()
    });
    let mut options = diffy::DiffOptions::new();
    let patch = options.set_context_len(NEIGHBOURS).create_patch(&right, &mutant).to_string();
    let changes: Vec<_> = patch.lines().skip(3).collect();
    format!(
        "mutant {number}, {} bb.{}:\n{}\n",
        sides[0].name,
        sides[0].blocks[at.block].number,
        changes.join("\n")
    )
}

fn another_register(function: &mut Function, at: Location, rng: &mut Pcg64Mcg) -> Option<()> {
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

fn lose_copy(function: &mut Function, at: Location, _: &mut Pcg64Mcg) -> Option<()> {
    let is_copy = function[at].operation() == Operation::Copy;
    is_copy.then(|| _ = function.blocks[at.block].instructions.remove(at.index))
}

fn another_offset(function: &mut Function, at: Location, rng: &mut Pcg64Mcg) -> Option<()> {
    let instruction = &mut function[at];
    let is_opaque_access =
        instruction.side_effects().is_some_and(|effects| effects.loads || effects.stores);
    let is_access = matches!(instruction.operation(), Operation::Memory(_)) || is_opaque_access;
    let offset =
        instruction.operands.iter_mut().rfind(|operand| is_access && operand.imm().is_some())?;
    *offset = Operand::Imm(offset.imm()? + if rng.random() { 1 } else { -1 });
    Some(())
}
