//! Follows functions through llc's pipeline, and finds the pass that is to blame for each.
//!
//! Each dump costs a compilation. Refinement is transitive, so a whole *span* of passes is proved from
//! one dump before it and one after it. Only where that fails is it split, for the functions that fail.

use std::ops::Range;

use copyproof_ir::Program;
use copyproof_mir::Function;
use copyproof_oracle::{Judgement, Settings, Verdict, judge};

use crate::check::Checked;
use crate::check::checked::{guarded, within_model};
use crate::check::hidden::{ALLOCATION, judge_from_allocator, needs_allocator_s_input};
use crate::check::spans::{blame_earlier_stage, settings_for, spans};
use crate::error::{Error, Result};
use crate::target::{Compiler, Failure, Llc, PassRef, Step, TargetChoice};

/// Judges some of the passes of one compiler.
#[derive(Clone)]
pub(crate) struct Tracer {
    pub(crate) compiler: Compiler,
    pub(crate) judged: Vec<PassRef>,
    pub(crate) settings: Settings,
}

/// The verdict on one function's way through the pipeline.
pub(crate) struct Traced {
    /// The one that decides, unless the verdict is a proof or llc fails in instruction selection.
    pub(crate) step: Option<Step>,
    /// What that gets, or else the first dump.
    pub(crate) original: Function,
    pub(crate) checked: Checked,
}

/// One of the programs, by its number, on its way through a span.
struct Passage {
    number: usize,
    before: Function,
    after: Function,
}

impl Traced {
    /// A failure outranks a doubt, and the graver failure the lesser. Of two alike, the earlier counts.
    fn weigh(&mut self, other: Self) {
        let changed = self.checked.changed || other.checked.changed;
        let rank = |own: &Self| own.checked.rank();
        if rank(&other) < rank(self)
            || self.original.blocks.is_empty() && rank(&other) == rank(self) && self.step.is_none()
        {
            *self = other;
        }
        self.checked.changed = changed;
    }
}

impl Tracer {
    fn is_judged(&self, place: usize) -> bool {
        self.judged.contains(&self.compiler.steps[place].pass)
    }

    /// Each starts and ends with a pass that is judged.
    pub(crate) fn spans(&self) -> Vec<Range<usize>> {
        let judged = |span: Range<usize>| {
            let mut places = span.filter(|place| self.is_judged(*place));
            let first = places.next()?;
            Some(first..places.next_back().unwrap_or(first) + 1)
        };
        let steps = &self.compiler.steps;
        spans(steps, 0..steps.len()).into_iter().filter_map(judged).collect()
    }

    /// If `choice` has a baseline: the verdict on `program` in its pipeline, for the pass of `step` or else for all.
    pub(crate) fn on_baseline(
        &self,
        choice: &TargetChoice,
        program: &Program,
        step: Option<Step>,
        here: &Checked,
    ) -> Result<Option<Verdict>> {
        let Some(path) = &choice.baseline else { return Ok(None) };
        let compiler =
            match Compiler::open(Llc::open(path)?, self.compiler.args.clone(), choice.timeout) {
                Err(Error::Unavailable(_)) => return Ok(Some(Verdict::Unsupported)),
                compiler => compiler?,
            };
        let judged = step.map_or(self.judged.clone(), |step| vec![step.pass]);
        let tracer = Self { compiler, judged, settings: self.settings.clone() };
        let verifies = here.judgement.verdict == Verdict::InvalidOutput;
        Ok(tracer.trace(&[program], verifies)?.pop().map(|own| own.checked.judgement.verdict))
    }

    /// For each of `programs`, whether `other` has made the same of it by the last pass that is judged.
    pub(crate) fn agreements(
        &self,
        other: &Compiler,
        programs: &[&Program],
        verifies: bool,
    ) -> Result<Vec<bool>> {
        let last = self.spans().last().map(|span| self.compiler.steps[span.end - 1]);
        let dumps = |compiler: &Compiler| match last.and_then(|step| compiler.place_of(step)) {
            Some(place) => compiler.dumps(programs, place + 1, verifies),
            None => Ok(Vec::new()),
        };
        let (ours, theirs) = (dumps(&self.compiler)?, dumps(other)?);
        let agree = |number| match (ours.get(number), theirs.get(number)) {
            (Some(Ok(ours)), Some(Ok(theirs))) => Function::is_identical_to(ours, theirs),
            (Some(Err(ours)), Some(Err(theirs))) => Failure::cause(ours) == Failure::cause(theirs),
            _ => false,
        };
        Ok((0..programs.len()).map(agree).collect())
    }

    /// With `verifies`, LLVM's verifier runs after every pass as well.
    pub(crate) fn trace(&self, programs: &[&Program], verifies: bool) -> Result<Vec<Traced>> {
        let proved = || Checked::bare(Judgement::new(Verdict::Proved, ""));
        let start = |own: &&Program| Traced {
            step: None,
            original: Function::new(own.name()),
            checked: proved(),
        };
        let mut all: Vec<_> = programs.iter().map(start).collect();
        // How far llc gets with each. The last span comes first, to find that out.
        let mut reach = vec![usize::MAX; programs.len()];
        let mut found = Vec::new();
        for (turn, span) in self.spans().into_iter().rev().enumerate() {
            let numbers: Vec<_> =
                (0..programs.len()).filter(|own| reach[*own] >= span.end).collect();
            let chosen: Vec<_> = numbers.iter().map(|number| programs[*number]).collect();
            let mut ends = self.compiler.dumps(&chosen, span.end, verifies && turn == 0)?;
            for (number, end) in numbers.iter().zip(&mut ends) {
                let Err(failure) = end else { continue };
                let is_objection = matches!(failure, Failure::ResultRejected(_));
                let (place, traced) = self.locate(programs[*number], span.end, failure)?;
                found.extend(traced.map(|traced| (*number, place, traced)));
                if is_objection {
                    *end = self.compiler.dumps(&[programs[*number]], span.end, false)?.remove(0);
                }
                if end.is_err() {
                    reach[*number] = place;
                }
            }
            let ends: Vec<_> = numbers
                .into_iter()
                .zip(ends)
                .filter_map(|(number, end)| Some((number, end.ok()?)))
                .collect();
            let chosen: Vec<_> = ends.iter().map(|(number, _)| programs[*number]).collect();
            let starts = self.compiler.dumps(&chosen, span.start, false)?;
            let mut passages = Vec::new();
            for ((number, after), before) in ends.into_iter().zip(starts) {
                match before {
                    Ok(before) => passages.push(Passage { number, before, after }),
                    Err(failure) => found.push((
                        number,
                        span.start,
                        self.unprinted(span.start, after, &failure),
                    )),
                }
            }
            self.split(programs, span, passages, &mut found)?;
        }
        found.sort_by_key(|(number, place, _)| (*number, *place));
        found.into_iter().for_each(|(number, _, traced)| all[number].weigh(traced));
        Ok(all)
    }

    /// The verdict where llc gets past `place`, but gives no dump of it that can be read.
    fn unprinted(&self, place: usize, original: Function, failure: &Failure) -> Traced {
        let name = self.compiler.steps[place].pass.name;
        let reason = format!("llc gives no dump from before {name}: {failure}");
        let judgement = Judgement::because(Verdict::Unsupported, failure.cause(), reason);
        Traced { step: None, original, checked: Checked::bare(judgement) }
    }

    /// Adds the verdicts on `passages` to `found`, each with its program's number and its place.
    fn split(
        &self,
        programs: &[&Program],
        span: Range<usize>,
        passages: Vec<Passage>,
        found: &mut Vec<(usize, usize, Traced)>,
    ) -> Result<()> {
        if !span.clone().any(|place| self.is_judged(place)) {
            return Ok(());
        }
        let mut failing = Vec::new();
        for Passage { number, before, after } in passages {
            let mut checked = self.judge(span.clone(), &before, after);
            if span.len() == 1 {
                self.allow_for_allocator(programs[number], span.start, &mut checked)?;
            }
            match checked.after {
                Some(after) if span.len() > 1 && checked.judgement.verdict != Verdict::Proved => {
                    failing.push(Passage { number, before, after })
                }
                _ => {
                    let step = (checked.judgement.verdict != Verdict::Proved)
                        .then(|| self.compiler.steps[span.start]);
                    found.push((number, span.start, Traced { step, original: before, checked }));
                }
            }
        }
        if failing.is_empty() {
            return Ok(());
        }
        let (middle, chosen) =
            (self.cut(&span), failing.iter().map(|own| programs[own.number]).collect::<Vec<_>>());
        let (mut first, mut second) = (Vec::new(), Vec::new());
        for (Passage { number, before, after }, between) in
            failing.into_iter().zip(self.compiler.dumps(&chosen, middle, false)?)
        {
            match between {
                Ok(between) => {
                    first.push(Passage { number, before, after: between.clone() });
                    second.push(Passage { number, before: between, after });
                }
                Err(failure) => {
                    found.push((number, middle, self.unprinted(middle, before, &failure)))
                }
            }
        }
        self.split(programs, span.start..middle, first, found)?;
        self.split(programs, middle..span.end, second, found)
    }

    /// See [`needs_allocator_s_input`].
    fn allow_for_allocator(
        &self,
        program: &Program,
        place: usize,
        checked: &mut Checked,
    ) -> Result<()> {
        let steps = &self.compiler.steps;
        if needs_allocator_s_input(steps[place].pass, &checked.judgement)
            && let Some(start) = steps[..place].iter().rposition(|own| own.pass.forms == ALLOCATION)
            && let Some(Ok(unallocated)) = self.compiler.dumps(&[program], start, false)?.pop()
            && let Some(result) = &checked.after
        {
            let settings = self.settings_for(&(start..place + 1));
            checked.judgement =
                judge_from_allocator([&unallocated, result], &settings, checked.judgement.clone());
        }
        Ok(())
    }

    /// Where to split `span`: near its middle, and if possible where judged passes meet others.
    fn cut(&self, span: &Range<usize>) -> usize {
        let middle = span.start.midpoint(span.end);
        let cost = |place: &usize| {
            (self.is_judged(place - 1) == self.is_judged(*place), place.abs_diff(middle))
        };
        (span.start + 1..span.end).min_by_key(cost).unwrap_or(middle)
    }

    /// The settings for the steps of `span`.
    pub(super) fn settings_for(&self, span: &Range<usize>) -> Settings {
        settings_for(&self.settings, &self.compiler.steps, span, &self.compiler.args)
    }

    /// A span of several steps is only proved or not.
    pub(super) fn judge(&self, span: Range<usize>, before: &Function, after: Function) -> Checked {
        let settings = self.settings_for(&span);
        let judgement = guarded(|| judge(before, &after, &settings));
        let passes = [self.compiler.steps[span.start].pass];
        let mut judgement =
            if span.len() == 1 { within_model(&passes, judgement) } else { judgement };
        blame_earlier_stage(&mut judgement);
        let mut checked = Checked::new(judgement, before, Some(after));
        checked.instance = Some(self.compiler.steps[span.start].instance);
        checked
    }

    /// The last place that llc reaches with `program`, which `failure` keeps from `end`, and the verdict. There
    /// is none for an objection to a pass that isn't judged.
    fn locate(
        &self,
        program: &Program,
        end: usize,
        failure: &Failure,
    ) -> Result<(usize, Option<Traced>)> {
        let verifies = matches!(failure, Failure::ResultRejected(_));
        let dump =
            |place| self.compiler.dumps(&[program], place, verifies).map(|mut all| all.remove(0));
        let Ok(mut original) = dump(0)? else {
            let reason = format!("in instruction selection, which is not judged: {failure}");
            let checked =
                Checked::bare(Judgement::because(Verdict::Unsupported, failure.cause(), reason));
            let traced = Traced { step: None, original: Function::new(program.name()), checked };
            return Ok((0, (!verifies).then_some(traced)));
        };
        let (mut good, mut bad) = (0, end);
        while bad - good > 1 {
            match dump(good.midpoint(bad))? {
                Ok(function) => (original, good) = (function, good.midpoint(bad)),
                Err(_) => bad = good.midpoint(bad),
            }
        }
        let (step, mut checked) = (self.compiler.steps[good], Checked::bare(failure.judgement()));
        checked.instance = Some(step.instance);
        if !self.is_judged(good) {
            checked.judgement.verdict = Verdict::Unsupported;
            checked.judgement.reason =
                format!("in {}, which is not judged: {failure}", step.pass.name);
        }
        Ok((
            good,
            (self.is_judged(good) || !verifies).then_some(Traced {
                step: Some(step),
                original,
                checked,
            }),
        ))
    }
}
