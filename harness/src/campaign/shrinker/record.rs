//! Makes the case file of a failure that has been shrunk.

use copyproof_oracle::Verdict;

use super::{Hit, Shrinker};
use crate::campaign::Campaign;
use crate::campaign::folder::Rank;
use crate::check::{Case, Checker, Symptom, verdict_on};
use crate::error::Result;
use crate::target::{TargetChoice, is_harmless, is_interrupted};

impl Shrinker<'_> {
    /// True too where that would take long, or can't be told.
    fn repeats(&self, checker: &Checker, Hit { function, checked, .. }: &Hit) -> bool {
        if checked.judgement.verdict == Verdict::Hung || checker.target.is_in_process() {
            return true;
        }
        let again = checker.check_one(function, self.running.shrinking_deadline());
        again.ok().flatten().is_none_or(|again| again.judgement.verdict.is_failure())
    }

    pub(super) fn record(&self, failure: &Hit, origin: Option<Rank>) -> Result<String> {
        let Hit { function, checked, options } = failure;
        let rank = origin.unwrap_or_else(|| Rank::of(options, function, function.body()));
        let (checker, mut checked) = (self.checkers.hasty(options)?, [checked.clone()]);
        match checker.ask_baseline(&function.clone().into(), &mut checked) {
            Err(_) if is_interrupted() => {}
            outcome => outcome?,
        }
        let [checked] = &checked;
        let case = Case::record(Default::default(), &checker, function.clone().into(), checked);
        let (finding, is_new) = self.running.record(
            self.with_known_ir(self.with_listed_flags(case, failure), failure)?,
            checked,
            rank,
        )?;
        if is_new && !finding.known && !self.repeats(&checker, failure) {
            self.running.progress.warned(&format!(
                "{} did not fail when it was run again: the target's answers vary, and the \
                 case holds the one that was seen",
                finding.id
            ));
        }
        Ok(finding.id)
    }

    /// `case` without those of the user's flags that a file may not give llc, unless the failure needs them.
    fn with_listed_flags(&self, mut case: Case, failure: &Hit) -> Case {
        let Campaign { target, settings, .. } = self.running.campaign;
        let header = case.header.as_mut().expect("it has just been recorded");
        let Some(llc) =
            target.llc.as_ref().filter(|_| !header.llc_args.iter().all(|arg| is_harmless(arg)))
        else {
            return case;
        };
        let llc_args: Vec<_> =
            header.llc_args.iter().filter(|arg| is_harmless(arg)).cloned().collect();
        let choice =
            TargetChoice { llc_args, timeout: self.checkers.patience, ..target.on_llc(llc) };
        let again = verdict_on(&choice, &header.chain, settings, &case.module);
        if again.is_ok_and(|own| Symptom::of(&own) == Symptom::of(&failure.checked)) {
            header.llc_args = choice.llc_args;
        }
        case
    }

    /// `case` with the LLVM IR of a known case of the same cause, and with the flags that this needs. The write-up
    /// then tries that IR on this llc.
    fn with_known_ir(&self, case: Case, failure: &Hit) -> Result<Case> {
        let ids = case.finding_ids();
        let known = self
            .running
            .with_ir
            .get(&ids[0])
            .filter(|_| self.running.campaign.target.llc.is_some());
        let Some((known, own)) = known.zip(case.header.as_ref()) else { return Ok(case) };
        let is_new = |arg: &&String| is_harmless(arg) && !own.llc_args.contains(arg);
        let options: Vec<_> =
            failure.options.iter().chain(known.llc_args.iter().filter(is_new)).cloned().collect();
        let Ok(checker) = self.checkers.hasty(&options) else { return Ok(case) };
        let Some(checked) =
            checker.check_one(&failure.function, self.running.shrinking_deadline())?
        else {
            return Ok(case);
        };
        let mut raised =
            Case::record(case.path.clone(), &checker, failure.function.clone().into(), &checked);
        raised.header.iter_mut().for_each(|header| header.ir.clone_from(&known.ir));
        Ok(if raised.finding_ids() == ids { raised } else { case })
    }
}
