//! Makes a user's function fit to be given to a pass.

use copyproof_generate::{Config, shrink_candidates};
use copyproof_mir::Function;
use copyproof_oracle::{Judgement, Original, Settings, Verdict};

/// How many ways to cut out what is outside the model are compared.
const CUTS: usize = 24;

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
