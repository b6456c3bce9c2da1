//! One epoch of a campaign on LLVM IR: traces its functions, and turns their failures into findings.

use std::cell::RefCell;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Mutex;
use std::time::Instant;

use copyproof_ir::{Program, module};
use copyproof_mir::{Function, Location, Operation};
use copyproof_oracle::{Judgement, Verdict};

use super::IrSource;
use crate::campaign::dice::steady_hash;
use crate::campaign::feedback::Edit;
use crate::campaign::folder::Rank;
use crate::campaign::running::Running;
use crate::campaign::triage::{Budget, Presentation, Triage};
use crate::campaign::{Campaign, Stats, Tally};
use crate::check::{
    Case, Checked, Evidence, IrFailure, MirFailure, Symptom, Traced, Tracer, is_wrong_value,
};
use crate::error::Result;
use crate::target::Chain;

/// What a campaign on LLVM IR counts its functions under.
const PIPELINE: &str = "pipeline";

/// LLVM's verifier costs more than the rest of a compilation, so it gets one epoch in so many.
const VERIFY_EVERY: u64 = 3;

/// A batch ends once it has so many instructions of IR, which only mutants of large functions reach.
const INSTRUCTIONS_PER_BATCH: usize = 12_000;

/// Against the clock, the share of the time up to which a failure is shrunk as IR though no program is likely to
/// come of that.
const SHARE_FOR_LONG_SHOTS: f64 = 0.15;

/// The same for a finding that has a program, which may get a shorter one.
const SHARE_FOR_SMALLER_CASES: f64 = 0.1;

struct Epoch<'e> {
    running: &'e Running<'e>,
    triage: &'e Mutex<Triage>,
    /// The findings for which this epoch has had evidence from source.
    shown: RefCell<HashSet<String>>,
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
    let twin = source.twin_of(campaign, &tracer)?.filter(|_| running.skips_what_is_alike(round));
    let (own_triage, verifies) = (Mutex::default(), round.is_multiple_of(VERIFY_EVERY));
    let triage = running.shared_triage.as_ref().unwrap_or(&own_triage);
    let (epoch, mut left) = (Epoch { running, triage, shown: RefCell::default() }, indices);
    while !left.is_empty() {
        if running.is_over() {
            return Ok(false);
        }
        let (mut batch, mut programs, mut size) = (Stats::default(), Vec::new(), 0);
        let first = left.start;
        while size < INSTRUCTIONS_PER_BATCH
            && let Some(index) = left.next()
        {
            let make = || source.program(campaign, &tracer.compiler.args, index);
            programs.push(batch.timing("generating", make));
            size += programs[programs.len() - 1].instruction_count();
        }
        if let Some(twin) = &twin {
            let compare =
                || tracer.agreements(twin, &programs.iter().collect::<Vec<_>>(), verifies);
            let mut agreements = batch.timing("transforming and judging", compare)?.into_iter();
            programs.retain(|_| agreements.next() == Some(false));
        }
        let mut tally = epoch.run_batch(&tracer, programs, verifies, &mut batch)?;
        tally.same_as_baseline = left.start - first - tally.functions;
        tally.mutated = (first..left.start).filter(|index| source.is_mutant(*index)).count() as u64;
        batch.passes.insert(PIPELINE.into(), tally);
        running.announce(&batch);
        stats.add(&batch);
    }
    Ok(true)
}

fn unselected(flags: &[String], reason: &str, program: &Program) -> String {
    format!(
        "; RUN: llc {} %s\n; {}\n{}",
        flags.join(" "),
        reason.replace(char::is_control, " "),
        module([program])
    )
}

/// The kinds of instruction at which the two sides part. Failures that share those mostly share a cause.
fn telltale(original: &Function, checked: &Checked) -> Option<Edit> {
    let kind = |function: &Function, at: Location| {
        let instruction = function.blocks.get(at.block)?.instructions.get(at.index)?;
        Some(match instruction.operation() {
            Operation::Memory(op) => format!("{:?}", op.addressing),
            _ => instruction.name().replace(|c: char| c.is_ascii_digit() || "WX".contains(c), ""),
        })
    };
    let [before, after] = checked.judgement.first_difference.as_ref()?.locations;
    Some(steady_hash((kind(original, before), kind(checked.after.as_ref()?, after))))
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
    fn run_batch(
        &self,
        tracer: &Tracer,
        programs: Vec<Program>,
        verifies: bool,
        stats: &mut Stats,
    ) -> Result<Tally> {
        let all = stats.timing("transforming and judging", || {
            tracer.trace(&programs.iter().collect::<Vec<_>>(), verifies)
        })?;
        let (mut tally, mut failures) = (Tally::default(), Vec::new());
        let target = &self.running.campaign.target;
        for (program, Traced { step, original, mut checked }) in programs.into_iter().zip(all) {
            if checked.judgement.verdict != Verdict::Proved {
                checked.baseline = stats.timing("transforming and judging", || {
                    tracer.on_baseline(target, &program, step, &checked)
                })?;
            }
            tally.count(&original, &checked);
            tally.count_features(&original);
            let Judgement { verdict, reason, .. } = &checked.judgement;
            match step {
                _ if *verdict == Verdict::Proved || checked.is_old_doubt() => {}
                None => {
                    let text = unselected(&tracer.compiler.args, reason, &program);
                    self.running.folder().keep_unselected(&text)?
                }
                Some(step) => {
                    let is_failure = verdict.is_failure();
                    let failure = IrFailure { tracer: tracer.clone(), program, step, checked };
                    match is_failure {
                        true => failures.push((failure, original)),
                        false => self.keep_undecided(&failure, &original)?,
                    }
                }
            }
        }
        // A wrong value matters most, and a small function shrinks soonest.
        failures.sort_by_key(|(own, _)| {
            (own.checked.judgement.verdict, own.program.instruction_count())
        });
        for (failure, original) in failures {
            let id = stats.timing("shrinking", || self.bucket(failure, &original))?;
            id.into_iter().for_each(|id| *stats.hits.entry(id).or_default() += 1);
        }
        Ok(tally)
    }

    fn keep_undecided(&self, doubt: &IrFailure, original: &Function) -> Result<()> {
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
    /// shrunk as IR too unless that finding has IR that is as good. `None` if llc doesn't get as far a second time.
    fn bucket(&self, failure: IrFailure, original: &Function) -> Result<Option<String>> {
        let (running, start, chain) =
            (self.running, Instant::now(), Chain::of(&[failure.step.pass]));
        let (campaign, deadline) = (running.campaign, running.shrinking_deadline());
        let triage = || self.triage.lock().expect("no worker panics with the lock held");
        let budget = running.shrinking_budget();
        let (symptom, verdict) =
            (Presentation::of(&chain, &failure.checked), failure.checked.judgement.verdict);
        let telltale = Vec::from_iter(telltale(original, &failure.checked));
        if let Some(id) = triage().guess(&symptom, &telltale, budget) {
            return Ok(Some(id));
        }
        let shrinks = campaign.reduce && verdict != Verdict::Hung;
        let Some(mir) = failure.as_mir(&campaign.target, shrinks, deadline)? else {
            running.progress.warned(&format!(
                "{chain} is {verdict} on a function for which llc gives no MIR by itself"
            ));
            return Ok(None);
        };
        let mut id = mir.id();
        let best = running.folder().findings.rank(&id);
        let is_wanted = match (budget, best) {
            // With a count, nothing outside the epoch may matter.
            (Budget::Counted, _) => {
                !triage().has_met(&id) || is_wrong_value(verdict) && !self.has_shown(&id)
            }
            (_, None) => true,
            _ if mir.checked.is_old() => false,
            (_, Some(best)) if best.is_old => true,
            (Budget::Timed(effort), Some(best)) if best.is_from_source() => {
                best.instructions() > failure.program.instruction_count().min(12)
                    && triage().has_spent_less_than(effort.mul_f64(SHARE_FOR_SMALLER_CASES))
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
            id = match again.filter(|again| mir.checked.is_old() || !again.checked.is_old()) {
                Some(again) => self.record(&smaller, &again)?,
                None => self.record(&failure, &mir)?,
            };
        }
        triage().learn(symptom, &id, &telltale, start.elapsed());
        Ok(Some(id))
    }

    fn has_shown(&self, id: &str) -> bool {
        self.shown.borrow().contains(id)
    }

    fn record(&self, failure: &IrFailure, mir: &MirFailure) -> Result<String> {
        let case = failure.case(Default::default(), mir)?;
        let is_shown =
            case.header.as_ref().is_some_and(|header| header.evidence == Some(Evidence::Source));
        self.shown.borrow_mut().extend(is_shown.then(|| mir.id()));
        let rank = Rank::of_ir(&failure.tracer.compiler.args, &failure.program, is_shown);
        Ok(self.running.record(case, &mir.checked, rank)?.0.id)
    }
}
