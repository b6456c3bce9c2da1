//! Cuts a function loose from its file, so that llc can load it in a batch of strangers.

use copyproof_generate::{Config, shrink_candidates};
use copyproof_mir::{Function, Operand};
use copyproof_oracle::{Judgement, Original, Settings, Verdict};

/// How many ways to cut out what is outside the model are compared.
const CUTS: usize = 24;

/// `function` with nothing that refers to embedded IR.
pub(super) fn detach(mut function: Function) -> Function {
    function.declaration = Default::default();
    function.attributes.retain(|own| ["frameInfo", "stack", "fixedStack"].contains(&&*own.key));
    for attribute in &mut function.attributes {
        attribute.value = without_ir_keys(&attribute.value);
    }
    for block in &mut function.blocks {
        block.label = None;
        block.instructions.retain(|instruction| !instruction.is_debug());
    }
    for instruction in function.instructions_mut() {
        instruction.trailer = None;
        for operand in &mut instruction.operands {
            if let Operand::Symbol(text) | Operand::Text(text) = operand {
                *text = without_ir_names(text).into();
            }
        }
    }
    function
}

/// Blanks each key that names a variable or a stack object, in lines or in `{ flow: maps }`.
fn without_ir_keys(yaml: &str) -> String {
    let blank = |entry: &str| match entry.split_once(':') {
        Some((key, value)) if key.trim() == "name" || value.contains(['!', '%']) => {
            format!("{key}: ''{}", &entry[entry.trim_end_matches([',', '\n', '}']).len()..])
        }
        _ => entry.into(),
    };
    yaml.split_inclusive([',', '\n', '{', '}']).map(blank).collect()
}

/// A global becomes an external symbol, and `%stack.0.name` loses its name.
fn without_ir_names(operand: &str) -> String {
    match operand.strip_prefix("%stack.").and_then(|rest| rest.split_once('.')) {
        Some((number, _)) => format!("%stack.{number}"),
        None => operand.replacen('@', "&", 1),
    }
}

/// `function` if a pass of `config` may be given it. If it is outside the model, as much of it as
/// can be, with the reason for the cut.
pub(super) fn fit(
    function: &Function,
    config: &Config,
) -> Result<(Function, Option<Box<Judgement>>), Box<Judgement>> {
    let mut settings = Settings::default();
    (settings.abi, settings.forms) = (config.abi, [config.form; 2]);
    let refusal = |function: &Function| Original::check(function, settings.clone()).err();
    match refusal(function) {
        None => Ok((function.clone(), None)),
        Some(why) if why.verdict == Verdict::Unsupported => {
            let cuts = shrink_candidates(function, &config.abi, config.form).take(CUTS);
            match cuts.filter(|cut| refusal(cut).is_none()).max_by_key(Function::instruction_count)
            {
                Some(largest) => Ok((largest, Some(why))),
                None => Err(why),
            }
        }
        Some(why) => Err(why),
    }
}
