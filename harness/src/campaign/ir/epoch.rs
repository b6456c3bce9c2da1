//! One epoch of a campaign on LLVM IR: traces its functions, and turns their failures into findings.

use std::ops::Range;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use copyproof_ir::{Program, module};
use copyproof_oracle::Verdict;

use super::IrSource;
use crate::campaign::folder::Rank;
use crate::campaign::running::Running;
use crate::campaign::triage::{Budget, Presentation, Triage};
use crate::campaign::{Campaign, Stats, Tally};
use crate::check::{Case, Evidence, IrFailure, MirFailure, Symptom, Traced, is_wrong_value};
use crate::error::Result;
use crate::target::Chain;

/// What a campaign on LLVM IR counts its functions under.
const PIPELINE: &str = "pipeline";

/// LLVM's verifier costs more than the rest of a compilation, so it gets one epoch in so many.
const VERIFY_EVERY: u64 = 3;

/// Against the clock, the share of the time up to which a failure is shrunk as IR though no program is likely to
/// come of that.
const SHARE_FOR_LONG_SHOTS: f64 = 0.15;

struct Epoch<'e> {
    running: &'e Running<'e>,
    triage: &'e Mutex<Triage>,
}

/// Adds to `stats` as it goes, and says whether it got through all of `indices`.
pub(crate) fn run_epoch(
    running: &Running,
    source: &IrSource,
    round: u64,
    indices: Range<u64>,
    stats: &mut Stats,
) -> Result<bool> {
    let campaign = &Campaign { seed: running.seed, ..running.campaign.clone() };
    let tracer = source.tracer(campaign, source.flags(campaign, round))?;
    let make = |index| source.program(campaign, &tracer.compiler.args, index);
    let programs: Vec<_> = stats.timing("generating", || indices.clone().map(make).collect());
    let verifies = round.is_multiple_of(VERIFY_EVERY);
    let all = stats.timing("transforming and judging", || {
        tracer.trace(&programs.iter().collect::<Vec<_>>(), verifies)
    })?;
    let (own_triage, mut tally, mut failures) = (Mutex::default(), Tally::default(), Vec::new());
    let epoch = Epoch { running, triage: running.shared_triage.as_ref().unwrap_or(&own_triage) };
    for ((index, program), Traced { step, original, checked }) in indices.zip(programs).zip(all) {
        tally.count(&original, &checked);
        tally.count_features(&original);
        tally.mutated += u64::from(source.is_mutant(index));
        match step.map(|step| IrFailure {
            tracer: tracer.clone(),
            program: program.clone(),
            step,
            checked: checked.clone(),
        }) {
            Some(failure) if checked.judgement.verdict.is_failure() => failures.push(failure),
            Some(doubt) => epoch.keep_undecided(&doubt, &original)?,
            None if checked.judgement.verdict == Verdict::Proved => {}
            None => running.folder().keep_unselected(&unselected(
                &tracer.compiler.args,
                &checked.judgement.reason,
                &program,
            ))?,
        }
    }
    // A wrong value matters most, and a small function shrinks soonest.
    failures.sort_by_key(|own| (own.checked.judgement.verdict, own.program.instruction_count()));
    for failure in failures {
        let id = stats.timing("shrinking", || epoch.bucket(failure))?;
        *stats.hits.entry(id).or_default() += 1;
    }
    stats.passes.insert(PIPELINE.into(), tally);
    running.announce(stats);
    running.keep_up_with_write_ups().map(|()| true)
}

fn unselected(flags: &[String], reason: &str, program: &Program) -> String {
    format!(
        "; RUN: llc {} %s\n; {}\n{}",
        flags.join(" "),
        reason.replace(char::is_control, " "),
        module([program])
    )
}

impl MirFailure {
    fn id(&self) -> String {
        Symptom::of(&self.checked).id(
            &self.checker.chain,
            &self.module.functions[0],
            self.checked.after.as_ref(),
        )
    }
}

impl Epoch<'_> {
    fn keep_undecided(&self, doubt: &IrFailure, original: &copyproof_mir::Function) -> Result<()> {
        let case = |path| {
            let mir = doubt.as_mir(&self.running.campaign.target, false, None)?;
            Ok(mir.map(|own| Case::record(path, &own.checker, own.module, &own.checked)))
        };
        self.running.folder().keep_undecided(
            &Chain::of(&[doubt.step.pass]),
            original,
            &doubt.checked,
            case,
        )
    }

    /// The id of the finding that `failure` counts as a hit of. Shrinking it as MIR tells that soonest. It is
    /// shrunk as IR too unless that finding has IR that is as good.
    fn bucket(&self, failure: IrFailure) -> Result<String> {
        let (running, start, chain) =
            (self.running, Instant::now(), Chain::of(&[failure.step.pass]));
        let (campaign, deadline) = (running.campaign, running.shrinking_deadline());
        let triage = || self.triage.lock().expect("no worker panics with the lock held");
        let budget = match running.end {
            None => Budget::Counted,
            Some(_) if running.is_over() => Budget::Timed(Duration::ZERO),
            Some(_) => Budget::Timed(running.effort()),
        };
        let (symptom, verdict) =
            (Presentation::of(&chain, &failure.checked), failure.checked.judgement.verdict);
        if let Some(id) = triage().guess(&symptom, &[], budget) {
            return Ok(id);
        }
        let shrinks = campaign.reduce && verdict != Verdict::Hung;
        let Some(mir) = failure.as_mir(&campaign.target, shrinks, deadline)? else {
            return Ok(Symptom::of(&failure.checked).id(
                &chain,
                &copyproof_mir::Function::new(""),
                None,
            ));
        };
        let mut id = mir.id();
        let best = running.folder().findings.rank(&id);
        let is_wanted = match (budget, best) {
            (Budget::Counted, _) | (_, None) => true,
            (Budget::Timed(_), Some(best)) if best.is_from_source() => {
                best.instructions() > failure.program.instruction_count().min(12)
                    && triage().has_room_for_repeats(budget)
            }
            (Budget::Timed(effort), Some(_)) => {
                !is_wrong_value(verdict)
                    || failure.is_shown()?
                    || triage().has_spent_less_than(effort.mul_f64(SHARE_FOR_LONG_SHOTS))
            }
        };
        if is_wanted {
            let smaller = if shrinks {
                failure.clone().shrink(&campaign.target.llc_args, deadline)?
            } else {
                failure.clone()
            };
            let again =
                if shrinks { smaller.as_mir(&campaign.target, true, deadline)? } else { None };
            id = match again {
                Some(again) => self.record(&smaller, &again)?,
                None => self.record(&failure, &mir)?,
            };
        }
        triage().learn(symptom, &id, &[], start.elapsed());
        Ok(id)
    }

    fn record(&self, failure: &IrFailure, mir: &MirFailure) -> Result<String> {
        let case = failure.case(Default::default(), mir)?;
        let is_shown =
            case.header.as_ref().is_some_and(|header| header.evidence == Some(Evidence::Source));
        let rank = Rank::of_ir(&failure.tracer.compiler.args, &failure.program, is_shown);
        Ok(self.running.record(case, &mir.checked, rank)?.0.id)
    }
}
