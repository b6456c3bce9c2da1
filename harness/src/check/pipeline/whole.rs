//! `--pass pipeline`: every machine pass from the end of instruction selection to emission.
//!
//! Each dump costs a compilation. Refinement is transitive, so a whole span of passes is proved from one
//! dump before it and one after it. Only where that fails is it split, for the functions that fail.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use copyproof_mir::{Function, Module};
use copyproof_oracle::{Judgement, Settings, Verdict};
use rayon::prelude::*;

use super::{Pipeline, Stage, add_objection};
use crate::check::dumps::{Wanted, check_dumps};
use crate::check::spans::{blame_earlier_stage, middle_of, settings_for, spans};
use crate::check::{Checked, OpenStage};
use crate::error::{Error, Result};
use crate::target::{Chain, Crash, Dump, Failure, Step};

struct Walk<'w> {
    pipeline: &'w Pipeline,
    steps: Vec<Step>,
    settings: &'w Settings,
    only: Option<&'w str>,
}

/// The verdict on one function in a span that starts at `place`. Unless it is a proof, the span is one step.
struct Leg {
    place: usize,
    function: Function,
    checked: Checked,
}

/// Where llc fails: at which step, how, and on which function if it tells.
struct Stop {
    place: usize,
    crash: Crash,
}

impl Pipeline {
    /// Each function, as the pass that decides its verdict gets it.
    pub(super) fn check_whole(
        &self,
        settings: &Settings,
        only: Option<&str>,
    ) -> Result<(Module, Vec<Checked>)> {
        if self.choice.exec.is_some() || self.choice.fault.is_some() || self.choice.custom.is_some()
        {
            return Err(Error::Usage(
                "--pass pipeline judges the passes of an llc or a clang".into(),
            ));
        }
        let walk = Walk { pipeline: self, steps: self.unit.steps(), settings, only };
        let (first, legs) = walk.run()?;
        let mut by_name = HashMap::<_, Vec<Leg>>::new();
        legs.into_iter()
            .for_each(|leg| by_name.entry(leg.function.name.clone()).or_default().push(leg));
        let decide = |own: &&crate::target::Listing| {
            walk.decide(&own.name, own.instructions, by_name.remove(&own.name).unwrap_or_default())
        };
        let (functions, verdicts) = first.listed(only).iter().map(decide).unzip();
        Ok((Module { functions, ..first.head.module() }, verdicts))
    }
}

impl Walk<'_> {
    /// The first dump, and the verdicts in any order.
    fn run(&self) -> Result<(Arc<Dump>, Vec<Leg>)> {
        let end = self.steps.len();
        let mut places: Vec<_> = spans(&self.steps, 0..end).iter().map(|span| span.start).collect();
        let (verified, dumps) = rayon::join(
            || self.dump(end, true),
            || {
                places
                    .par_iter()
                    .with_max_len(1)
                    .map(|place| self.dump(*place, false))
                    .collect::<Result<Vec<_>>>()
            },
        );
        let (mut last, dumps) = (verified?, dumps?);
        let objection = match &last {
            Err(crash @ (Failure::ResultRejected(_) | Failure::OriginalRejected(_), _)) => {
                let stop = self.locate(crash.clone(), true)?;
                last = self.dump(end, false)?;
                Some(stop)
            }
            _ => None,
        };
        let crash =
            last.as_ref().err().map(|crash| self.locate(crash.clone(), false)).transpose()?;
        let reach = crash.as_ref().map_or(end, |stop| stop.place);
        let mut dumps: Vec<_> = places
            .iter()
            .zip(dumps)
            .filter_map(|(place, dump)| Some((*place, dump.ok()?)))
            .collect();
        dumps.retain(|(place, _)| *place < reach);
        dumps.push((
            reach,
            last.map_or_else(|_| self.pipeline.unit.dump_or_error(&self.steps, reach), Ok)?,
        ));
        places = dumps.iter().map(|(place, _)| *place).collect();
        let settle = |number: usize| {
            self.settle(
                places[number - 1]..places[number],
                [&dumps[number - 1].1, &dumps[number].1],
                None,
            )
        };
        let legs: Result<Vec<_>> =
            (1..dumps.len()).into_par_iter().with_max_len(1).map(settle).collect();
        let mut legs: Vec<_> = legs?.into_iter().flatten().collect();
        objection.into_iter().try_for_each(|stop| self.add_objection(stop, &mut legs))?;
        if let Some(stop) = crash {
            legs.extend(self.stopped(stop, &dumps[dumps.len() - 1].1)?);
        }
        Ok((dumps.swap_remove(0).1, legs))
    }

    fn dump(&self, place: usize, verifies: bool) -> Result<std::result::Result<Arc<Dump>, Crash>> {
        self.pipeline.unit.dump_at(&self.steps, place, verifies)
    }

    /// Finds the step at which `crash` comes, given that it does by the end.
    fn locate(&self, mut crash: Crash, verifies: bool) -> Result<Stop> {
        let mut open = 0..self.steps.len();
        while open.len() > 1 {
            let middle = open.start.midpoint(open.end);
            match self.dump(middle, verifies)? {
                Ok(_) => open.start = middle,
                Err(earlier) => (open.end, crash) = (middle, earlier),
            }
        }
        if open.start == 0
            && verifies
            && let Err((Failure::ResultRejected(words), name)) = self.dump(0, true)?
        {
            crash = (Failure::OriginalRejected(words), name);
        }
        Ok(Stop { place: open.start, crash })
    }

    /// The verdicts on the functions named `among`, or on all, from the start of `span` to its end.
    fn settle(
        &self,
        span: Range<usize>,
        dumps: [&Dump; 2],
        among: Option<&HashSet<String>>,
    ) -> Result<Vec<Leg>> {
        let (pipeline, Step { pass, instance }) = (self.pipeline, self.steps[span.start]);
        let settings = settings_for(self.settings, &self.steps, &span, pipeline.unit.args());
        let (wanted, passes) = (Wanted { only: self.only, among, drops_proved: true }, [pass]);
        let passes = if span.len() == 1 { &passes[..] } else { &[] };
        let (module, mut verdicts) = check_dumps(dumps, passes, &settings, wanted, |_| false)?;
        if span.len() == 1 {
            pipeline.allow_for_allocator(pass, &settings, &mut verdicts)?;
            let stage = Stage { chain: Chain::of(passes), instance };
            pipeline.allow_for_hidden_lanes(&stage, &settings, &module, &mut verdicts)?;
        }
        let legs = module.functions.into_iter().zip(verdicts);
        let legs = legs.map(|(function, checked)| Leg { place: span.start, function, checked });
        let (mut legs, open): (Vec<_>, Vec<_>) =
            legs.partition(|leg| span.len() == 1 || leg.checked.is_proved());
        let open: HashSet<_> = open.into_iter().map(|leg| leg.function.name).collect();
        if !open.is_empty() {
            let middle = middle_of(&self.steps, &span);
            let between = pipeline.unit.dump_or_error(&self.steps, middle)?;
            let (first, second) = rayon::join(
                || self.settle(span.start..middle, [dumps[0], &between], Some(&open)),
                || self.settle(middle..span.end, [&between, dumps[1]], Some(&open)),
            );
            legs.extend(first?.into_iter().chain(second?));
        }
        Ok(legs)
    }

    /// LLVM's verifier stops at its first objection, so the module's later functions go without it.
    fn add_objection(
        &self,
        Stop { place, crash: (failure, name) }: Stop,
        legs: &mut Vec<Leg>,
    ) -> Result<()> {
        let Some(name) = name.filter(|name| self.only.is_none_or(|only| only == name)) else {
            return Ok(());
        };
        let is_own = |leg: &&mut Leg| {
            leg.place == place && leg.function.name == name && !leg.checked.is_proved()
        };
        match legs.iter_mut().find(is_own) {
            Some(leg) => add_objection(&mut leg.checked, &failure),
            None => {
                let before =
                    self.pipeline.unit.dump_or_error(&self.steps, place)?.module(Some(&name))?;
                let leg =
                    |function| Leg { place, function, checked: Checked::bare(failure.judgement()) };
                legs.extend(before.functions.into_iter().map(leg));
            }
        }
        Ok(())
    }

    /// One function costs all the others the rest of the pipeline. `last` is what the step gets.
    fn stopped(
        &self,
        Stop { place, crash: (failure, name) }: Stop,
        last: &Dump,
    ) -> Result<Vec<Leg>> {
        let leg = |function: Function| {
            let judgement = match name.as_ref().filter(|name| **name != function.name) {
                None => failure.judgement(),
                Some(name) => Judgement::new(
                    Verdict::Unproved,
                    format!("llc gets no further, since it fails on {name}"),
                ),
            };
            Leg { place, function, checked: Checked::bare(judgement) }
        };
        Ok(last.module(self.only)?.functions.into_iter().map(leg).collect())
    }

    /// The function `name` of so many instructions, and the verdict on all its `legs` together.
    fn decide(&self, name: &str, size: usize, mut legs: Vec<Leg>) -> (Function, Checked) {
        let changed = legs.iter().any(|leg| leg.checked.changed);
        let mut oracles = legs
            .iter()
            .map(|leg| &leg.checked.judgement.confirmed_by)
            .min_by_key(|own| own.len())
            .cloned();
        legs.retain(|leg| !leg.checked.is_proved());
        legs.iter_mut().for_each(|leg| blame_earlier_stage(&mut leg.checked.judgement));
        legs.sort_by_key(|leg| leg.place);
        let open_stages = legs.iter().map(|Leg { place, checked, .. }| {
            let (Step { pass, instance }, Judgement { verdict, reason, .. }) =
                (self.steps[*place], &checked.judgement);
            OpenStage { pass: pass.name, instance, verdict: *verdict, reason: reason.clone() }
        });
        let open_stages = open_stages.collect();
        let Some(Leg { place, function, mut checked }) =
            legs.into_iter().min_by_key(|leg| leg.checked.rank())
        else {
            let mut proved = Checked::bare(Judgement::new(Verdict::Proved, ""));
            proved.judgement.confirmed_by = oracles.take().unwrap_or_default();
            return (Function::new(name), Checked { changed, size: Some(size), ..proved });
        };
        let Step { pass, instance } = self.steps[place];
        let position = checked.judgement.position.take().filter(|_| checked.is_about_original);
        let in_dump =
            position.map(|at| self.pipeline.unit.place_in_dump_at(&self.steps, place, at));
        checked.blame(pass);
        (
            function,
            Checked {
                changed,
                open_stages,
                in_dump,
                instance: Some(instance),
                size: Some(size),
                ..checked
            },
        )
    }
}
