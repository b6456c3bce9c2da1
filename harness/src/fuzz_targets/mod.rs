//! The checks behind the libFuzzer targets. The tests run them too.
//!
//! Each takes the fuzzer's bytes. A failure comes back as text for a person: MIR, not bytes.

mod readers;

use arbitrary::Unstructured;
use copyproof_generate::{Config, function, inject, stretched};
use copyproof_mir::{Abi, AbiOptions, Form, Function, verify};
use copyproof_oracle::{Original, RunOptions, Settings, Verdict, run};
use copyproof_passes::Fault;

pub use self::readers::{campaign, header, parser};
use crate::check::{Case, Checked, Checker, decode_input, reduce};
use crate::report::explanation;
use crate::target::PassKind;

/// Names a seeded fault for [`pass`] to switch on.
const FAULT_VARIABLE: &str = "COPYPROOF_FAULT";

const FORMS: [Form; 4] = [Form::Allocated, Form::Ssa, Form::NoPhis, Form::TwoAddress];

type Outcome = Result<(), String>;

/// The built-in pass of the fuzz target named `target` leaves a function that is proved. The
/// target `chain` runs every pass from SSA form to coalesced code.
pub fn pass(target: &str, bytes: &[u8]) -> Outcome {
    let (chain, mut choice, function) =
        decode_input(target, bytes).ok_or(format!("`{target}` runs no pass"))?;
    if let Ok(name) = std::env::var(FAULT_VARIABLE) {
        choice.fault = Some(
            Fault::from_name(&name).ok_or(format!("{FAULT_VARIABLE} names no fault: `{name}`"))?,
        );
    }
    let check = || {
        let checker = Checker::new(&choice, chain, Settings::default())?;
        let checked = checker.check_one(&function, None)?;
        let Some(checked) = checked.filter(|checked| checked.judgement.verdict != Verdict::Proved)
        else {
            return Ok(None);
        };
        let (module, checked) = reduce(&checker, function.into(), checked, None)?;
        let account = account(&module.functions[0], &checked);
        let case = Case::record("case.mir".into(), &checker, module, &checked);
        crate::error::Result::Ok(Some(format!("{account}\nAs a case file:\n\n{}", case.text())))
    };
    check().map_err(|error| error.to_string())?.map_or(Ok(()), Err)
}

/// Unicorn agrees with the interpreter on every defined bit that a function shows.
pub fn emulator(bytes: &[u8]) -> Outcome {
    let bytes = stretched(bytes);
    let mut u = Unstructured::new(&bytes);
    let mut options = RunOptions::default();
    (options.seed, options.most_steps) = (u.arbitrary().unwrap_or_default(), 100_000);
    let values: [u128; 4] = u.arbitrary().unwrap_or_default();
    let function = generate(any_form(&mut u), &mut u);
    let singles = function.blocks[Function::ENTRY].live_ins.iter().map(|reg| reg.unit(0).whole());
    options.registers.extend(singles.zip(values));
    let report = run(&function, &Abi::of(&function, &AbiOptions::default()), &options);
    report.conflict.map_or(Ok(()), |conflict| Err(format!("{conflict}\n{function}")))
}

/// What the oracles make of one mutant, each by itself.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Mutant {
    /// Whether the interpreter finds an input on which it differs from the original.
    pub is_told_apart: bool,
    /// Whether the prover proves it.
    pub is_proved: bool,
}

/// Mutates a built-in pass's result, and fails if the mutant is proved although the interpreter
/// tells it from the original. `None` if the mutation leaves nothing that can be run.
pub fn mutant(bytes: &[u8]) -> Result<Option<Mutant>, String> {
    let bytes = stretched(bytes);
    let mut u = Unstructured::new(&bytes);
    let mutation: [u8; 32] = u.arbitrary().unwrap_or_default();
    let pass = u.choose(PassKind::ALL).copied().unwrap_or(PassKind::MachineCp).info();
    let before = generate(pass.forms[0], &mut u);
    let original = Original::check(&before, Settings::default())
        .map_err(|refusal| format!("{}\n{before}", refusal.reason))?;
    let mut after = before.clone();
    let builtin = pass.builtin().expect("each kind in ALL is built in");
    builtin.run(&mut after, original.abi(), &Default::default());
    let mutant = inject(&after, &AbiOptions::default(), &mut Unstructured::new(&mutation));
    let has_meaning = |mutant: &Function| {
        verify(mutant, original.abi(), Form::Any).iter().all(|flaw| flaw.rule.leaves_meaning())
    };
    let Some(mutant) = mutant.filter(has_meaning) else { return Ok(None) };
    match original.cross_examine(&mutant) {
        (Some(reason), true) => {
            Err(format!("this pair is proved, but {reason}:\n{before}{mutant}"))
        }
        (difference, is_proved) => {
            Ok(Some(Mutant { is_told_apart: difference.is_some(), is_proved }))
        }
    }
}

fn any_form(u: &mut Unstructured) -> Form {
    u.choose(&FORMS).copied().unwrap_or(Form::Allocated)
}

fn generate(form: Form, u: &mut Unstructured) -> Function {
    function("f", &Config { form, llvm_version: None, abi: AbiOptions::default() }, u)
}

fn account(function: &Function, checked: &Checked) -> String {
    format!(
        "{}: {}\n{}",
        checked.judgement.verdict,
        checked.judgement.reason,
        explanation(function, checked)
    )
}
