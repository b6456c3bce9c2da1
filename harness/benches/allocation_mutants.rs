//! The prover's soundness on wrong spills: `cargo bench --bench allocation_mutants -- COUNT`.
//!
//! Puts one mistake into an allocation by the newest llc, and asks the prover and the interpreter apart.

use std::collections::BTreeMap;

use copyproof_harness::mir::analysis::SpillSlots;
use copyproof_harness::mir::{
    Form, Function, Instruction, Location, Module, Opcode, Operand, PhysReg, Shape, verify,
};
use copyproof_harness::oracle::{Original, Settings, Verdict};
use copyproof_harness::{Checker, Llc, TargetChoice, generate};
use rand::SeedableRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

const FUNCTIONS_FOR_EACH: usize = 600;

type Mutation = fn(&mut Function, &mut Pcg64Mcg) -> Option<()>;
const MUTATIONS: [(&str, Mutation); 6] = [
    ("Another slot", another_slot),
    ("A lost spill", |function, rng| lose(function, true, rng)),
    ("A lost reload", |function, rng| lose(function, false, rng)),
    ("A narrower spill", |function, rng| narrow(function, true, rng)),
    ("A narrower reload", |function, rng| narrow(function, false, rng)),
    ("A clobbered register", clobber),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let count: u64 = std::env::args().find_map(|arg| arg.parse().ok()).unwrap_or(10_000);
    let (mut target, mut pairs) = (TargetChoice::default(), Vec::new());
    target.llc = Some(Llc::installed().next().ok_or("no llc is installed")?.path);
    target.llc_args = vec!["-mattr=+sve".into()];
    let mut settings = Settings::default();
    settings.add_llc_args(&target.llc_args);
    settings.forms = [Form::TwoAddress, Form::Allocated];
    for allocator in ["greedy", "regallocbasic", "regallocfast"] {
        let functions = generate(&target, &allocator.parse()?, 1)?.take(FUNCTIONS_FOR_EACH);
        let module = Module { embedded_ir: None, functions: functions.collect() };
        let verdicts =
            Checker::new(&target, allocator.parse()?, settings.clone())?.check(&module)?;
        let spills = |after: &Function| SpillSlots::of(after).accesses().next().is_some();
        let right = module.functions.into_iter().zip(verdicts).filter_map(|(before, checked)| {
            let is_right = checked.judgement.verdict == Verdict::Proved;
            Some([before, checked.after.filter(|after| is_right && spills(after))?])
        });
        let earlier = pairs.len();
        pairs.extend(right);
        println!("{allocator}: {} of {FUNCTIONS_FOR_EACH} spill", pairs.len() - earlier);
    }
    let outcomes: Vec<_> =
        (0..count).into_par_iter().map(|number| judge_mutant(&pairs, &settings, number)).collect();
    let mut tally = BTreeMap::<_, [u64; 3]>::new();
    outcomes.into_iter().for_each(|(kind, column)| tally.entry(kind).or_default()[column] += 1);
    println!("\n| Mistake | Told apart | Proved | Neither |\n|---|---|---|---|");
    for (kind, [told_apart, proved, neither]) in tally {
        println!("| {kind} | {told_apart} | {proved} | {neither} |");
    }
    Ok(())
}

/// The kind of mutant, and its column of the table.
fn judge_mutant(
    pairs: &[[Function; 2]],
    settings: &Settings,
    number: u64,
) -> (&'static str, usize) {
    let mut rng = Pcg64Mcg::seed_from_u64(number);
    let (kind, mutate) = MUTATIONS[number as usize % MUTATIONS.len()];
    loop {
        let [before, after] = pairs.choose(&mut rng).expect("something was spilled");
        let Ok(original) = Original::check(before, settings.clone()) else { continue };
        let mut mutant = after.clone();
        let has_meaning = |mutant: &Function| {
            verify(mutant, original.abi(), Form::Any).iter().all(|flaw| flaw.rule.leaves_meaning())
        };
        if mutate(&mut mutant, &mut rng).is_some() && has_meaning(&mutant) {
            return match original.cross_examine(&mutant) {
                (Some(difference), true) => panic!("{difference}, yet proved:\n{before}{mutant}"),
                (Some(_), false) => (kind, 0),
                (None, true) => (kind, 1),
                (None, false) => (kind, 2),
            };
        }
    }
}

/// The place of a spill, or of a reload.
fn access(function: &Function, stores: bool, rng: &mut Pcg64Mcg) -> Option<Location> {
    let slots = SpillSlots::of(function);
    let places = function.located().map(|(at, _)| at);
    places.filter(|at| slots.at(*at).is_some_and(|own| own.stores == stores)).choose(rng)
}

fn another_slot(function: &mut Function, rng: &mut Pcg64Mcg) -> Option<()> {
    let at = access(function, *[true, false].choose(rng)?, rng)?;
    let (slots, objects) = (SpillSlots::of(function), function.frame().objects);
    let old = objects.iter().find(|own| Some(own.id) == slots.at(at).map(|own| own.object))?;
    let others = objects.iter().filter(|own| own.id != old.id && slots.contains(own.id));
    let new = others.filter(|own| own.size >= old.size && own.stack_id == old.stack_id);
    let [old, new] = [old.id, new.choose(rng)?.id].map(|id| id.to_string());
    let instruction = &mut function[at];
    *instruction.operands.iter_mut().find(|own| own.is_stack_object())? =
        Operand::Text((*new).into());
    instruction.trailer = instruction.trailer.as_ref().map(|text| text.replace(&old, &new).into());
    Some(())
}

fn lose(function: &mut Function, stores: bool, rng: &mut Pcg64Mcg) -> Option<()> {
    let at = access(function, stores, rng)?;
    function.blocks[at.block].instructions.remove(at.index);
    Some(())
}

fn narrow(function: &mut Function, stores: bool, rng: &mut Pcg64Mcg) -> Option<()> {
    let at = access(function, stores, rng)?;
    let (name, reg) = (function[at].name(), function[at].regs().next()?.phys()?);
    let (letter, shape) = match name.get(3..)? {
        "Xui" => ('W', Shape::W),
        "Qui" => ('D', Shape::D),
        "Dui" => ('S', Shape::S),
        _ => return None,
    };
    function[at].opcode = Opcode::named(&format!("{}{letter}ui", &name[..3]));
    function[at].reg_mut(0).reg = PhysReg::new(shape, reg.number()).into();
    Some(())
}

/// Repeats a reload into another register that the function uses.
fn clobber(function: &mut Function, rng: &mut Pcg64Mcg) -> Option<()> {
    let at = access(function, false, rng)?;
    let mut repeat = function[at].clone();
    let old = repeat.regs().next()?.phys()?;
    let written = function.instructions().flat_map(Instruction::defs).filter(|def| def.renamable);
    let others = written.filter_map(|def| def.phys()).filter(|reg| reg.shape() == old.shape());
    repeat.reg_mut(0).reg = others.filter(|reg| *reg != old).choose(rng)?.into();
    function.blocks[at.block].instructions.insert(at.index, repeat);
    Some(())
}
