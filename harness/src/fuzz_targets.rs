//! The checks behind the libFuzzer targets. The tests run them too.
//!
//! Each takes the fuzzer's bytes. A failure comes back as text for a person: MIR, not bytes.

use arbitrary::Unstructured;
use copyproof_generate::{Config, function, mutate};
use copyproof_mir::{Abi, AbiOptions, Form, Function, parse, verify};
use copyproof_oracle::{Original, RunOptions, Settings, Verdict, judge, run};
use copyproof_passes::Fault;

use crate::target::MOVES_ARE_COPIES;
use crate::{Case, Chain, Checked, Checker, Pass, TargetChoice, explanation, reduce};

/// The fuzz targets whose inputs aren't for a pass.
pub(crate) const OTHER_TARGETS: [&str; 3] = ["parser", "emulator", "soundness"];

/// Names a seeded fault for [`pass`] to switch on.
const FAULT_VARIABLE: &str = "COPYPROOF_FAULT";

const FORMS: [Form; 4] = [Form::Allocated, Form::Ssa, Form::NoPhis, Form::TwoAddress];

type Outcome = Result<(), String>;

/// The built-in passes named in `chain` turn the function into one that is proved.
pub fn pass(chain: &str, bytes: &[u8]) -> Outcome {
    let chain: Chain = chain.parse()?;
    let (mut choice, function) = decode(&chain, bytes);
    if let Ok(name) = std::env::var(FAULT_VARIABLE) {
        choice.fault = Some(
            Fault::from_name(&name).ok_or(format!("{FAULT_VARIABLE} names no fault: `{name}`"))?,
        );
    }
    let check = || {
        let checker = Checker::new(&choice, chain, Settings::default())?;
        let mut transformed = checker.transform(
            std::slice::from_ref(&function),
            |_| checker.settings.clone(),
            Default::default(),
        )?;
        let checked = transformed.pop().and_then(|one| checker.judge(one));
        let Some(checked) = checked.filter(|checked| checked.judgement.verdict != Verdict::Proved)
        else {
            return Ok(None);
        };
        let (module, checked) = reduce(&checker, function.into(), checked, None)?;
        let account = account(&module.functions[0], &checked);
        let case = Case::record("case.mir".into(), &checker, module, &checked);
        crate::Result::Ok(Some(format!("{account}\nAs a case file:\n\n{}", case.text())))
    };
    check().map_err(|error| error.to_string())?.map_or(Ok(()), Err)
}

/// The options and the function that `bytes` stand for.
pub(crate) fn decode(chain: &Chain, bytes: &[u8]) -> (TargetChoice, Function) {
    let mut u = Unstructured::new(bytes);
    let llc_args =
        u.arbitrary().unwrap_or(false).then(|| MOVES_ARE_COPIES.into()).into_iter().collect();
    (TargetChoice { llc_args, ..TargetChoice::default() }, generate(chain.input_form(), &mut u))
}

/// No text makes the parser, the verifier or the oracles panic, and what is printed reads back
/// the same. Bytes that aren't text edit a generated function's text.
pub fn parser(bytes: &[u8]) -> Outcome {
    let text = str::from_utf8(bytes)
        .map_or_else(|_| damaged_text(&mut Unstructured::new(bytes)), String::from);
    let Ok(module) = parse(&text) else { return Ok(()) };
    let printed = module.to_string();
    let again =
        parse(&printed).map_err(|error| format!("{error}, in what was printed:\n{printed}"))?;
    if again.to_string() != printed {
        return Err(format!("this prints differently once it is read back:\n{printed}"));
    }
    for (function, twin) in module.functions.iter().zip(&again.functions) {
        let judgement = judge(function, twin, &Settings::default());
        if judgement.verdict.is_failure() {
            return Err(format!(
                "{} against itself: {}\n{function}",
                judgement.verdict, judgement.reason
            ));
        }
    }
    Ok(())
}

fn damaged_text(u: &mut Unstructured) -> String {
    let edits: [(u16, u16, u8); 2] = u.arbitrary().unwrap_or_default();
    let text = generate(any_form(u), u).to_string();
    let mut words: Vec<&str> = text.split_inclusive([' ', ',', ':', '.']).collect();
    for (to, from, kind) in edits {
        let [to, from] = [to, from].map(|place| usize::from(place) % words.len());
        match kind % 3 {
            0 => words[to] = "",
            1 => words[to] = words[from],
            _ => words.insert(to, words[from]),
        }
    }
    words.concat()
}

/// Unicorn agrees with the interpreter on every defined bit that a function shows.
pub fn emulator(bytes: &[u8]) -> Outcome {
    let mut u = Unstructured::new(bytes);
    let mut options = RunOptions::default();
    (options.seed, options.most_steps) = (u.arbitrary().unwrap_or_default(), 100_000);
    let values: [u128; 4] = u.arbitrary().unwrap_or_default();
    let function = generate(any_form(&mut u), &mut u);
    let singles = function.blocks[Function::ENTRY].live_ins.iter().map(|reg| reg.unit(0).whole());
    options.registers.extend(singles.zip(values));
    let report = run(&function, &Abi::of(&function, &AbiOptions::default()), &options);
    report.conflict.map_or(Ok(()), |conflict| Err(format!("{conflict}\n{function}")))
}

/// No mutant of a right result is proved if the interpreter can tell it from the original.
pub fn soundness(bytes: &[u8]) -> Outcome {
    let mut u = Unstructured::new(bytes);
    let mutation: [u8; 32] = u.arbitrary().unwrap_or_default();
    let form = any_form(&mut u);
    let before = generate(form, &mut u);
    let mut after = before.clone();
    let fitting: Vec<_> = Pass::ALL
        .iter()
        .filter(|pass| pass.forms()[0] == form)
        .filter_map(|pass| pass.builtin())
        .collect();
    if let Some(pass) = fitting.get(usize::from(mutation[31]) % fitting.len().max(1)) {
        pass.run(&mut after, &Abi::of(&before, &AbiOptions::default()), &Default::default());
    }
    mutant(&before, &after, &mutation).map(drop)
}

/// Mutates `after`, a right result for `before`. Says whether the interpreter tells the mutant
/// apart, and whether it is proved, and fails if both. `None` if there is no executable mutant.
pub fn mutant(
    before: &Function,
    after: &Function,
    bytes: &[u8],
) -> Result<Option<[bool; 2]>, String> {
    let Ok(original) = Original::check(before, Settings::default()) else { return Ok(None) };
    let mutant = mutate(after, &AbiOptions::default(), &mut Unstructured::new(bytes));
    let has_meaning = |mutant: &Function| {
        verify(mutant, original.abi(), Form::Any).iter().all(|flaw| flaw.rule.leaves_meaning())
    };
    let Some(mutant) = mutant.filter(has_meaning) else { return Ok(None) };
    let (difference, is_proved) = original.cross_examine(&mutant);
    match difference {
        Some(reason) if is_proved => {
            Err(format!("this pair is proved, but {reason}:\n{before}{mutant}"))
        }
        _ => Ok(Some([difference.is_some(), is_proved])),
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
