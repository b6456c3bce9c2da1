//! Whether proofs about real code are empty: `cargo bench --bench real_mutants -- COUNT SOURCE...`.
//!
//! Puts one mistake into a result from llc's pipeline, and asks the prover and the interpreter
//! apart. Prints each mutant that is proved, for a reader to see that it is equivalent.

mod real;

use std::collections::BTreeMap;

use copyproof_harness::mir::{Form, Function, Location, Operand, Operation, verify};
use copyproof_harness::oracle::{Original, Settings};
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;
use real::{NEIGHBOURS, another_register, real_pairs};

/// Larger functions would take most of the time.
const MOST_INSTRUCTIONS: usize = 250;

type Mutation = fn(&mut Function, Location, &mut Pcg64Mcg) -> Option<()>;
const MUTATIONS: [(&str, Mutation); 3] = [
    ("another register", another_register),
    ("a lost copy", lose_copy),
    ("another offset", another_offset),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1).filter(|arg| !arg.starts_with("--"));
    let count: u64 = args.next().ok_or("give a count and source files")?.parse()?;
    let mut pairs = real_pairs(args)?;
    pairs.retain(|[before, _]| before.instruction_count() <= MOST_INSTRUCTIONS);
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
