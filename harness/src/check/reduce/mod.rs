//! Shrinks a failing function, one step at a time, for as long as it fails in the same way.

use std::sync::Arc;
use std::time::Instant;

use copyproof_generate::{canonical, shrink_around, shrink_candidates, standalone};
use copyproof_mir::{Function, Location, Module};
use copyproof_oracle::{Oracle, Side, Verdict};

use super::{Checked, Checker, Symptom};
use crate::error::Result;
use crate::target::{Failure, RunOptions};

/// How many instructions' worth of candidates go into one run of a program, which costs much to
/// start and little for each function.
const INSTRUCTIONS_PER_ROUND: usize = 1500;

/// Larger functions are first cut down to the surroundings of their failure.
const FOCUS_FROM: usize = 150;

/// The smallest module found that fails as the last function of `module` does in `checked`, with
/// its verdict. Every step is run and judged afresh, so the result is well-formed.
///
/// A function that is `unproved`, or `suspect` for its opaque instructions, may become
/// `miscompiled` on the way. One that the baseline gets right stays so, unless it has the cause of an old failure.
pub fn reduce(
    checker: &Checker,
    module: Module,
    checked: Checked,
    deadline: Option<Instant>,
) -> Result<(Module, Checked)> {
    reduce_with_progress(checker, module, checked, deadline, &|_| ())
}

/// The same, and `progress` gets the size of each smaller function.
pub fn reduce_with_progress(
    checker: &Checker,
    mut module: Module,
    mut checked: Checked,
    deadline: Option<Instant>,
    progress: &dyn Fn(usize),
) -> Result<(Module, Checked)> {
    module = checked.respelt.take().map_or(module, |respelt| *respelt);
    let Some(mut function) = module.functions.pop() else { return Ok((module, checked)) };
    checker.respell(&mut function);
    let start = Reducer {
        checker,
        embedded_ir: module.embedded_ir,
        deadline,
        progress,
        always_verifies: false,
        stays_new: false,
        function,
        checked,
    };
    let mut reducer = start.clone().run_twice_if_refused()?;
    if reducer.checked.is_old() && !start.is_old(&start.function, &start.checked)? {
        // It may have slipped from a new bug to an old one.
        let new = Reducer { stays_new: true, ..start }.run_twice_if_refused()?;
        if new.id() != reducer.id() {
            reducer = new;
        }
    }
    Ok((
        Module { embedded_ir: reducer.embedded_ir, functions: vec![reducer.function] },
        reducer.checked,
    ))
}

#[derive(Clone)]
struct Reducer<'r> {
    checker: &'r Checker,
    embedded_ir: Option<Arc<str>>,
    deadline: Option<Instant>,
    progress: &'r dyn Fn(usize),
    always_verifies: bool,
    /// Whether a candidate must not fail on the baseline.
    stays_new: bool,
    function: Function,
    checked: Checked,
}

impl Reducer<'_> {
    fn run_twice_if_refused(self) -> Result<Self> {
        let mut done = self.clone().run()?;
        if done.is_refused()? {
            done = Self { always_verifies: true, ..self }.run()?;
        }
        done.checker
            .ask_baseline(&done.module(&done.function), std::slice::from_mut(&mut done.checked))?;
        Ok(done)
    }

    fn module(&self, function: &Function) -> Module {
        Module { embedded_ir: self.embedded_ir.clone(), functions: vec![function.clone()] }
    }

    fn id(&self) -> String {
        Symptom::of(&self.checked).id(
            &self.checker.chain,
            &self.function,
            self.checked.after.as_ref(),
        )
    }

    fn is_old(&self, function: &Function, checked: &Checked) -> Result<bool> {
        let function = Function { name: self.function.name.clone(), ..function.clone() };
        let mut verdicts = [Checked::bare(checked.judgement.clone())];
        self.checker.ask_baseline(&self.module(&function), &mut verdicts)?;
        Ok(verdicts[0].is_old())
    }

    fn run(mut self) -> Result<Self> {
        self.drop_embedded_ir()?;
        while !self.is_late() && self.take_a_step()? {
            (self.progress)(self.function.instruction_count());
        }
        self.drop_embedded_ir()?;
        let tidy = canonical(&self.function, &self.checker.settings.abi);
        self.adopt_first(vec![tidy])?;
        Ok(self)
    }

    /// LLVM's verifier would abort on the results of many candidates, and can't overrule these
    /// verdicts.
    fn skips_verifier(&self) -> bool {
        let judgement = &self.checked.judgement;
        let is_ours = judgement.verdict == Verdict::Miscompiled
            || judgement.verdict == Verdict::InvalidOutput && judgement.rule.is_some();
        is_ours && !self.always_verifies
    }

    /// With lanes tracked, that verifier also checks the original, and refuses some that ours takes.
    fn is_refused(&self) -> Result<bool> {
        if !self.skips_verifier() || !self.checker.target.tracks_lanes_in(&self.function) {
            return Ok(false);
        }
        let all = self.checker.check(&self.module(&self.function))?;
        Ok(all.iter().any(|checked| checked.judgement.verdict == Verdict::InvalidInput))
    }

    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn drop_embedded_ir(&mut self) -> Result<()> {
        let Some(ir) = self.embedded_ir.take() else { return Ok(()) };
        let mut candidates = vec![standalone(&self.function)];
        // The built-in passes don't read the IR, and so can't tell whether llc would miss it.
        if !self.checker.target.is_in_process() {
            candidates.push(Function { declaration: Default::default(), ..self.function.clone() });
        }
        if !self.adopt_first(candidates)? {
            self.embedded_ir = Some(ir);
        }
        Ok(())
    }

    /// The place in the original that the verdict speaks of.
    fn focus(&self) -> Option<Location> {
        if let Some(first) = &self.checked.judgement.first_difference
            && self.checked.is_about_original
        {
            return Some(first.locations[0]);
        }
        let (spot, blocks) = (self.checked.judgement.spot?, &self.function.blocks);
        let is_first_stage =
            self.checked.stage.is_none_or(|pass| pass == self.checker.chain.rows()[0]);
        if spot.side == Side::Original && is_first_stage {
            return Some(spot.location);
        }
        // The place is in another function, which has most of its blocks in common with this one.
        let block = blocks.position(|block| Some(block.number) == self.checked.judgement.block)?;
        Some(Location { block, index: spot.location.index.min(blocks[block].instructions.len()) })
    }

    fn take_a_step(&mut self) -> Result<bool> {
        let current = self.function.clone();
        // Embedded IR ties a function to its name, so only one candidate fits in a run.
        let one_by_one = self.checker.target.is_in_process() || self.embedded_ir.is_some();
        let round = if one_by_one {
            1
        } else {
            let size = current.instruction_count() + 1;
            (INSTRUCTIONS_PER_ROUND / size).max(if size > FOCUS_FROM { 4 } else { 16 })
        };
        let (abi, form) = (&self.checker.settings.abi, self.checker.chain.input_form());
        let focus = self.focus().filter(|_| current.instruction_count() > FOCUS_FROM);
        let focused = focus.into_iter().flat_map(|focus| shrink_around(&current, abi, form, focus));
        let blind = std::iter::once_with(|| shrink_candidates(&current, abi, form)).flatten();
        let mut candidates = focused.chain(blind);
        loop {
            let in_time = candidates.by_ref().take_while(|_| !self.is_late());
            let some: Vec<_> = in_time.take(round).collect();
            if some.is_empty() || self.is_late() {
                return Ok(false);
            }
            if self.adopt_first(some)? {
                return Ok(true);
            }
        }
    }

    /// Moves on to the first of `candidates` that fails in the same way, if one does.
    fn adopt_first(&mut self, mut candidates: Vec<Function>) -> Result<bool> {
        if self.is_late() {
            return Ok(false);
        }
        for (number, candidate) in candidates.iter_mut().enumerate().skip(1) {
            candidate.name = format!("{}.{number}", self.function.name);
        }
        candidates.iter_mut().for_each(|candidate| self.checker.respell(candidate));
        let symptom = Symptom::of(&self.checked);
        let is_same_death = |failure: &Failure| {
            Symptom::new(failure.verdict(), self.checked.stage, &failure.cause()) == symptom
        };
        let options = RunOptions {
            embedded_ir: self.embedded_ir.as_deref(),
            without_verifier: self.skips_verifier(),
            deadline: self.deadline,
            stop_at: Some(&is_same_death),
        };
        let transformed =
            self.checker.transform(&candidates, |_| self.checker.settings.clone(), options)?;
        let judged = transformed.into_iter().enumerate().take_while(|_| !self.is_late());
        let mut judged = judged.filter_map(|(index, one)| Some((index, self.checker.judge(one)?)));
        let is_wanted = |(index, checked): &(usize, Checked)| {
            self.is_same(checked)
                && (!self.stays_new
                    || matches!(self.is_old(&candidates[*index], checked), Ok(false)))
        };
        let Some((index, mut checked)) = judged.find(is_wanted) else {
            return Ok(false);
        };
        drop(judged);
        let name = self.function.name.clone();
        checked.after.iter_mut().for_each(|after| after.name.clone_from(&name));
        (self.function, self.checked) =
            (Function { name, ..candidates.swap_remove(index) }, checked);
        Ok(true)
    }

    fn is_same(&self, candidate: &Checked) -> bool {
        let (old, new) = (&self.checked.judgement, &candidate.judgement);
        // A wrong value that the hardware shows must not shrink to one that it doesn't.
        let keeps_hardware = new.confirmed_by.contains(&Oracle::Unicorn)
            || !old.confirmed_by.contains(&Oracle::Unicorn);
        let is_alike = match (old.verdict, new.verdict) {
            (Verdict::Unproved, Verdict::Unproved | Verdict::Suspect | Verdict::Miscompiled) => {
                true
            }
            (Verdict::Suspect, Verdict::Miscompiled) => old.guessed.is_some(),
            _ => Symptom::of(candidate) == Symptom::of(&self.checked),
        };
        is_alike && keeps_hardware && self.checked.stage == candidate.stage
    }
}
