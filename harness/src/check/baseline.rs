//! The llc that a target is compared with. What fails there too is old.

use std::sync::OnceLock;

use copyproof_mir::Module;
use copyproof_oracle::{Settings, Verdict};

use super::{Checked, Checker, alone};
use crate::error::{Error, Result};
use crate::target::{Chain, TargetChoice};

/// A crash that comes of a wild read doesn't come on every run.
const TRIES_FOR_A_CRASH: usize = 4;

/// It is opened when it is first needed.
#[derive(Debug)]
pub(crate) struct Baseline {
    choice: TargetChoice,
    chain: Chain,
    settings: Settings,
    /// `None` if it lacks the pass.
    opened: OnceLock<Option<Checker>>,
}

/// Whether `verdict` is a failure, and the baseline's is too. A baseline that runs out of time may only be slow, so
/// it excuses no wrong result. It does excuse a crash: one wild read ends either way, from run to run.
pub(crate) fn is_old(verdict: Verdict, baseline: Option<Verdict>) -> bool {
    let excuses = |own: Verdict| match own {
        Verdict::Hung => matches!(verdict, Verdict::Hung | Verdict::Crashed),
        _ => own.is_failure(),
    };
    verdict.is_failure() && baseline.is_some_and(excuses)
}

impl Checker {
    /// The same passes on the baseline. `None` if there is none, or it lacks a pass.
    pub(crate) fn on_baseline(&self) -> Result<Option<&Self>> {
        self.baseline.as_deref().map_or(Ok(None), Baseline::checker)
    }

    /// See [`Baseline::ask`].
    pub(crate) fn ask_baseline(&self, module: &Module, verdicts: &mut [Checked]) -> Result<()> {
        self.baseline.as_deref().map_or(Ok(()), |baseline| baseline.ask(module, verdicts))
    }
}

impl Baseline {
    pub(crate) fn new(choice: TargetChoice, chain: Chain, settings: Settings) -> Self {
        Self { choice, chain, settings, opened: OnceLock::new() }
    }

    /// Without the flags that it lacks.
    fn checker(&self) -> Result<Option<&Checker>> {
        let Self { choice, opened, .. } = self;
        if let Some(checker) = opened.get() {
            return Ok(checker.as_ref());
        }
        let with = |llc_args: &[String]| {
            let choice = TargetChoice { llc_args: llc_args.into(), ..choice.clone() };
            match Checker::new(&choice, self.chain.clone(), self.settings.clone()) {
                Err(Error::Unavailable(_) | Error::Usage(_)) => Ok(None),
                outcome => outcome.map(Some),
            }
        };
        let mut checker = with(&choice.llc_args)?;
        if checker.is_none() {
            let mut args = choice.llc_args.clone();
            args.retain(|arg| matches!(with(std::slice::from_ref(arg)), Ok(Some(_))));
            checker = with(&args)?;
        }
        Ok(opened.get_or_init(|| checker).as_ref())
    }

    /// Gives each failure among `verdicts`, which are those on `module`, its verdict on the baseline.
    pub(crate) fn ask(&self, module: &Module, verdicts: &mut [Checked]) -> Result<()> {
        let failing: Vec<_> =
            (0..verdicts.len()).filter(|at| verdicts[*at].judgement.verdict.is_failure()).collect();
        if failing.is_empty() {
            return Ok(());
        }
        let Some(baseline) = self.checker()? else {
            failing.into_iter().for_each(|at| verdicts[at].baseline = Some(Verdict::Unsupported));
            return Ok(());
        };
        let functions = failing.iter().map(|at| module.functions[*at].clone()).collect();
        let there =
            baseline.check(&Module { embedded_ir: module.embedded_ir.clone(), functions })?;
        for (at, there) in failing.into_iter().zip(there) {
            let checked = &mut verdicts[at];
            checked.baseline = Some(there.judgement.verdict);
            for _ in 1..TRIES_FOR_A_CRASH {
                if checked.judgement.verdict == Verdict::Crashed && !checked.is_old() {
                    checked.baseline =
                        baseline.check(&alone(module, at))?.pop().map(|own| own.judgement.verdict);
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_baseline_that_hangs_excuses_only_what_gives_no_result() {
        use Verdict::{Crashed, Hung, InvalidOutput, Miscompiled};
        let excused =
            [Hung, Crashed, InvalidOutput, Miscompiled].map(|own| is_old(own, Some(Hung)));
        assert_eq!(excused, [true, true, false, false]);
    }
}
