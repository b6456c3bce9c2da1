//! How one wrong operand in a large function is answered: `cargo bench --bench large_mutants -- COUNT SOURCE...`.
//!
//! With `KEEP=FOLDER`, each pair that isn't placed or isn't refuted is saved there.

mod real;

use std::collections::BTreeMap;
use std::path::Path;

use copyproof_harness::mir::{Form, Function, Location, verify};
use copyproof_harness::oracle::{Original, Settings, Verdict, judge};
use cpu_time::ProcessTime;
use rand::SeedableRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand_pcg::Pcg64Mcg;
use real::{another_register, real_pairs};

const FEWEST_INSTRUCTIONS: usize = 1000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1).filter(|arg| !arg.starts_with("--"));
    let count: u64 = args.next().ok_or("give a count and source files")?.parse()?;
    let mut pairs = real_pairs(args)?;
    pairs.retain(|[before, _]| before.instruction_count() > FEWEST_INSTRUCTIONS);
    let (mut seconds, mut verdicts, mut placed) = (Vec::new(), BTreeMap::<_, u64>::new(), 0);
    for number in 0..count {
        let (before, mutant, at) = mutant(&pairs, number).ok_or("no function is large enough")?;
        let start = ProcessTime::now();
        let judgement = judge(before, &mutant, &Settings::default());
        seconds.push(start.elapsed().as_secs_f64());
        *verdicts.entry(judgement.verdict.name()).or_default() += 1;
        let is_placed = judgement.first_difference.is_some_and(|first| first.locations[1] == at);
        placed += u64::from(is_placed);
        let is_refuted = matches!(judgement.verdict, Verdict::Miscompiled | Verdict::Suspect);
        if judgement.verdict != Verdict::Proved && !(is_placed && is_refuted) {
            let (verdict, wrong) = (judgement.verdict, mutant.show(&mutant[at]));
            println!(
                "{number}: {verdict}, placed: {is_placed}, {:.1} s: {wrong}",
                seconds[seconds.len() - 1]
            );
            if let Some(folder) = std::env::var_os("KEEP") {
                for (name, side) in [("before", before), ("after", &mutant)] {
                    std::fs::write(
                        Path::new(&folder).join(format!("{number}.{name}.mir")),
                        side.to_string(),
                    )?;
                }
            }
        }
    }
    seconds.sort_by(f64::total_cmp);
    let largest = pairs.iter().map(|[before, _]| before.instruction_count()).max().unwrap_or(0);
    println!(
        "{count} mutants of {} results with up to {largest} instructions: {verdicts:?}",
        pairs.len()
    );
    println!("{placed} have the changed instruction as their first difference");
    println!(
        "processor seconds: median {:.2}, most {:.2}",
        seconds[seconds.len() / 2],
        seconds[seconds.len() - 1]
    );
    Ok(())
}

/// An original, and a well-formed result in which the instruction at the given place reads a wrong register.
fn mutant(pairs: &[[Function; 2]], number: u64) -> Option<(&Function, Function, Location)> {
    let mut rng = Pcg64Mcg::seed_from_u64(number);
    loop {
        let [before, after] = pairs.choose(&mut rng)?;
        let Ok(original) = Original::check(before, Settings::default()) else { continue };
        let (at, right) = after.located().filter(|(_, own)| !own.is_debug()).choose(&mut rng)?;
        let mut mutant = after.clone();
        if another_register(&mut mutant, at, &mut rng).is_some()
            && mutant[at].defs().map(|def| def.reg).eq(right.defs().map(|def| def.reg))
            && [Form::Any, Form::TwoAddress].into_iter().all(|form| {
                verify(&mutant, original.abi(), form).len()
                    <= verify(after, original.abi(), form).len()
            })
        {
            return Some((before, mutant, at));
        }
    }
}
