//! The prover's soundness on the passes that do more than rewrite registers:
//! `cargo bench --bench pipeline_mutants -- COUNT [SOURCE...]`.
//!
//! Puts one mistake into a proved result of the newest llc, and asks the prover and the interpreter apart.
//! The functions are generated ones, and those of the sources.

use std::error::Error;

use arbitrary::Unstructured;
use copyproof_generate::inject;
use copyproof_harness::mir::{Form, Function, Module, verify};
use copyproof_harness::oracle::{Original, Settings, Verdict};
use copyproof_harness::{
    Chain, Checked, Checker, Frontend, Llc, Pipeline, Source, TargetChoice, generate,
};
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

const GROUPS: [(&str, &[&str]); 4] = [
    ("Memory", &["machine-scheduler", "postmisched", "aarch64-ldst-opt"]),
    (
        "Control flow",
        &[
            "branch-folder",
            "early-tailduplication",
            "tailduplication",
            "block-placement",
            "early-ifcvt",
            "aarch64-ccmp",
            "aarch64-condopt",
            "branch-relaxation",
            "aarch64-jump-tables",
        ],
    ),
    ("Pseudo-instructions", &["aarch64-expand-pseudo", "machine-combiner"]),
    ("Frames", &["stack-coloring", "localstackalloc", "shrink-wrap", "prolog-epilog"]),
];

/// Without these, some passes leave most generated functions alone.
const EAGER: [&str; 3] =
    ["-aarch64-stress-ccmp", "-stress-early-ifcvt", "-aarch64-tbz-offset-bits=4"];

const FUNCTIONS_FOR_EACH: usize = 400;

/// In a longer function, most mistakes would be far from what the pass has done.
const MOST_INSTRUCTIONS: usize = 300;

type Pair = [Function; 2];

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|own| !own.starts_with('-')).collect();
    let count: u64 = arguments.first().map_or(Ok(10_000), |own| own.parse())?;
    let (mut target, mut frontend, mut units) =
        (TargetChoice::default(), Frontend::default(), Vec::new());
    target.llc = Some(Llc::installed().next().ok_or("no llc is installed")?.path);
    frontend.flags =
        ["-march=armv8.4-a+sve+aes+fp16", "-I/usr/include/csmith"].map(Into::into).into();
    for path in arguments.iter().skip(1) {
        for source in Source::all_in(path.as_ref())?.ok_or("give source files, not MIR")? {
            units.push(Pipeline::open(&source, &frontend, &target)?);
        }
    }
    target.llc_args = EAGER.map(Into::into).into();
    println!("| Group | Pairs | Told apart | Proved | Neither |\n|---|---|---|---|---|");
    for (group, passes) in GROUPS {
        let pairs = passes.iter().map(|pass| right_pairs(&pass.parse()?, &target, &units));
        let mut pairs = pairs.collect::<Result<Vec<_>, _>>()?;
        pairs.retain(|own| !own.is_empty());
        let columns: Vec<_> =
            (0..count).into_par_iter().map(|number| judge_mutant(&pairs, number)).collect();
        let [told_apart, proved, neither] =
            [0, 1, 2].map(|column| columns.iter().filter(|own| **own == column).count());
        println!(
            "| {group} | {} | {told_apart} | {proved} | {neither} |",
            pairs.iter().flatten().count()
        );
    }
    Ok(())
}

fn right_pairs(
    pass: &Chain,
    target: &TargetChoice,
    units: &[Pipeline],
) -> Result<Vec<Pair>, Box<dyn Error>> {
    let functions = generate(target, pass, 1)?.take(FUNCTIONS_FOR_EACH).collect();
    let (module, mut settings) = (Module { embedded_ir: None, functions }, Settings::default());
    (settings.refutes, settings.locates) = (false, false);
    let verdicts = Checker::new(target, pass.clone(), settings.clone())?.check(&module)?;
    let mut all = vec![(module, verdicts)];
    for unit in units {
        for stage in unit.stages(pass) {
            all.push(unit.check(&stage, &settings, None)?);
        }
    }
    let right = |(before, checked): (Function, Checked)| {
        let is_fit = checked.judgement.verdict == Verdict::Proved
            && before.instruction_count() <= MOST_INSTRUCTIONS;
        Some([before, checked.after.filter(|_| is_fit && checked.changed)?])
    };
    Ok(all
        .into_iter()
        .flat_map(|(module, verdicts)| module.functions.into_iter().zip(verdicts))
        .filter_map(right)
        .collect())
}

/// Its column of the table. `pairs` are those of each pass.
fn judge_mutant(pairs: &[Vec<Pair>], number: u64) -> usize {
    let (mut rng, settings) = (Pcg64Mcg::seed_from_u64(number), Settings::default());
    loop {
        let [before, after] =
            pairs[number as usize % pairs.len()].choose(&mut rng).expect("none is empty");
        let Ok(original) = Original::check(before, settings.clone()) else { continue };
        let bytes: [u8; 64] = rng.random();
        let mutant = match rng.random_ratio(1, 8) {
            true => misplace_object(after, &mut rng),
            false => inject(after, &settings.abi, &mut Unstructured::new(&bytes)),
        };
        let has_meaning = |mutant: &Function| {
            verify(mutant, original.abi(), Form::Any).iter().all(|flaw| flaw.rule.leaves_meaning())
        };
        let Some(mutant) = mutant.filter(has_meaning) else { continue };
        return match original.cross_examine(&mutant) {
            (Some(difference), true) => panic!("{difference}, yet proved:\n{before}{mutant}"),
            (Some(_), false) => 0,
            (None, true) => 1,
            (None, false) => 2,
        };
    }
}

/// Changes a number that says where a stack object lies, or how large it or the frame is.
fn misplace_object(function: &Function, rng: &mut Pcg64Mcg) -> Option<Function> {
    let mut mutant = function.clone();
    let about_frame =
        mutant.attributes.iter_mut().filter(|own| own.key == "stack" || own.key == "frameInfo");
    let text = &mut about_frame.choose(rng)?.value;
    let keys = ["offset:", "size:", "stackSize:"];
    let starts =
        keys.iter().flat_map(|key| text.match_indices(key).map(|(at, key)| at + key.len()));
    let start = starts.choose(rng)?;
    let end = start + text[start..].find([',', '\n', '}'])?;
    let number = text[start..end].trim().parse::<i64>().ok()?;
    let other =
        Some(number + [-16, -8, 8, 16].choose(rng)?).filter(|own| (*own < 0) == (number < 0))?;
    text.replace_range(start..end, &format!(" {other}"));
    Some(mutant)
}
